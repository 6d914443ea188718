//! Sends the notifications that wait in the database, at least once each. Any number of replicas may run it.

mod compose;
mod email;
mod guard;
mod webhook;
mod wording;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use assay_artifacts::Store;
use assay_bus::{Shutdown, now};
use assay_contracts::Millis;
use assay_contracts::channel::ChannelKind;
use assay_db::audit::{self, Act};
use assay_db::entities::channel;
use assay_db::entities::delivery::{ActiveModel, Column, Entity, Model};
use assay_db::oversight::PENDING;
use assay_db::{Database, Sealer, people};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Set};
use tokio::task::JoinSet;
use url::Url;

use self::email::Mailer;
use self::guard::Guard;
use self::webhook::Endpoint;
use crate::ApprovalSettings;

const POLL: Duration = Duration::from_secs(1);
const TIDY_PERIOD: Duration = Duration::from_secs(3600);
const AT_ONCE: usize = 16;
const LONGEST_ATTEMPT: Duration = Duration::from_secs(20);
const MINUTE: Millis = 60_000;
const HOUR: Millis = 60 * MINUTE;
/// After this, an attempt's replica is taken for dead.
const LEASE: Millis = MINUTE;
/// Before each retry: the schedule that Standard Webhooks suggests.
const PAUSES: [Millis; 9] =
    [5000, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, 24 * HOUR];
/// Older news is not sent.
const STALE: Millis = 7 * 24 * HOUR;
const KEPT: Millis = 30 * 24 * HOUR;

/// Why an attempt delivered nothing. The tenant reads the reason.
enum Setback {
    Passing(String),
    Final(String),
    /// The receiver wants no more.
    Gone,
    /// There is no longer a reason to send it.
    Moot,
}

pub struct Notifier {
    database: Database,
    store: Store,
    /// With no slash at its end.
    public_url: String,
    guard: Guard,
    mailer: Option<Mailer>,
    sealer: Option<Sealer>,
}

impl Notifier {
    /// None if the operator has not asked for notifications.
    pub fn new(
        settings: &ApprovalSettings,
        database: Database,
        store: Store,
        sealer: Option<Sealer>,
    ) -> Result<Option<Self>> {
        let Some(public_url) = &settings.public_url else { return Ok(None) };
        let is_base = |url: Url| matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none();
        ensure!(
            Url::parse(public_url).is_ok_and(is_base),
            "ASSAY_PUBLIC_URL must be https://HOST, where people reach Assay"
        );
        let mailer = settings.smtp_url.as_ref().map(|url| Mailer::new(url, settings.mail_from.as_deref()));
        Ok(Some(Self {
            database,
            store,
            public_url: public_url.trim_end_matches('/').to_owned(),
            guard: Guard::new(&settings.allow_networks)?,
            mailer: mailer.transpose()?,
            sealer,
        }))
    }

    pub async fn serve(self, shutdown: Shutdown) {
        let (this, mut attempts, mut tidied) = (Arc::new(self), JoinSet::new(), None::<Instant>);
        loop {
            while attempts.try_join_next().is_some() {}
            let is_untidy = tidied.is_none_or(|at| at.elapsed() > TIDY_PERIOD);
            match this.take_due(AT_ONCE - attempts.len(), is_untidy).await {
                Ok(due) => due.into_iter().for_each(|delivery| drop(attempts.spawn(this.clone().attempt(delivery)))),
                Err(error) => tracing::warn!("notifications will be looked for again: {error:#}"),
            }
            tidied = if is_untidy { Some(Instant::now()) } else { tidied };
            let one_ends = async {
                if attempts.join_next().await.is_none() {
                    std::future::pending().await
                }
            };
            if !shutdown.pause(POLL, one_ends).await {
                break;
            }
        }
        tokio::select! { _ = attempts.join_all() => {}, () = shutdown.aborted() => {} }
    }

    /// Each is leased by moving its time on, so that one replica has it.
    async fn take_due(&self, most: usize, is_untidy: bool) -> Result<Vec<Model>> {
        let (database, now, mut taken) = (&*self.database, now(), Vec::new());
        if is_untidy {
            Entity::delete_many().filter(Column::CreatedAt.lt(now - KEPT)).exec(database).await?;
        }
        let due = Entity::find().filter(Column::DueAt.lte(now)).order_by_asc(Column::DueAt).limit(most as u64);
        for delivery in due.all(database).await? {
            let lease = Entity::update_many()
                .set(ActiveModel { due_at: Set(Some(now + LEASE)), ..Default::default() })
                .filter(Column::Id.eq(&delivery.id))
                .filter(Column::DueAt.eq(delivery.due_at));
            if lease.exec(database).await?.rows_affected == 1 {
                taken.push(delivery);
            }
        }
        Ok(taken)
    }

    async fn attempt(self: Arc<Self>, delivery: Model) {
        let outcome = match tokio::time::timeout(LONGEST_ATTEMPT, self.send(&delivery)).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(error)) => {
                tracing::warn!(id = delivery.id, "a notification was not put together: {error:#}");
                Err(Setback::Passing("the server could not put it together; its log has more".to_owned()))
            }
            Err(_) => Err(Setback::Passing("it did not answer in time".to_owned())),
        };
        if let Err(error) = self.conclude(&delivery, outcome).await {
            tracing::warn!(id = delivery.id, "a notification will be sent again: {error:#}");
        }
    }

    async fn send(&self, delivery: &Model) -> Result<Result<(), Setback>> {
        let channel = channel::Entity::find_by_id(&delivery.channel).one(&*self.database).await?;
        let is_wanted = |channel: &channel::Model| channel.disabled_at.is_none() && now() < delivery.created_at + STALE;
        let Some(channel) = channel.filter(is_wanted) else { return Ok(Err(Setback::Moot)) };
        let mut user = None;
        if let Some(name) = &delivery.user_name {
            user = people::find(&*self.database, &channel.tenant.parse()?, name).await?;
            if user.is_none() {
                return Ok(Err(Setback::Final("its user is disabled".to_owned())));
            }
        }
        let Some(notification) = self.compose(delivery, user.as_ref()).await? else { return Ok(Err(Setback::Moot)) };
        let body = match serde_json::from_str(&channel.kind)? {
            ChannelKind::Webhook => serde_json::to_string(&notification)?,
            ChannelKind::Slack => wording::slack(&notification),
            ChannelKind::Email => {
                let (subject, body) = wording::email(&notification);
                return Ok(match (&self.mailer, channel.address.or(user.and_then(|user| user.email))) {
                    (Some(mailer), Some(to)) => mailer.send(&to, &delivery.id, &subject, body).await,
                    (None, _) => Err(Setback::Passing("the operator has not set ASSAY_SMTP_URL".to_owned())),
                    (_, None) => Err(Setback::Passing("its user has no e-mail address".to_owned())),
                });
            }
        };
        Ok(match Endpoint::of(&channel, self.sealer.as_ref(), now()) {
            Some(endpoint) => endpoint.post(&self.guard, &delivery.id, body, now()).await,
            None => {
                Err(Setback::Passing("it cannot be decrypted; the operator should check ASSAY_SECRET_KEY".to_owned()))
            }
        })
    }

    async fn conclude(&self, delivery: &Model, outcome: Result<(), Setback>) -> Result<()> {
        let attempts = delivery.attempts + i64::from(!matches!(outcome, Err(Setback::Moot)));
        let (state, pause, error) = match outcome {
            Ok(()) => ("delivered", None, None),
            Err(Setback::Moot) => ("dropped", None, delivery.error.clone()),
            Err(Setback::Final(why)) => ("failed", None, Some(why)),
            Err(Setback::Passing(why)) => {
                let pause = PAUSES.get(delivery.attempts as usize);
                (if pause.is_some() { PENDING } else { "failed" }, pause, Some(why))
            }
            Err(Setback::Gone) => {
                self.disable(delivery).await?;
                ("failed", None, Some("it answered 410 Gone, so the channel is disabled".to_owned()))
            }
        };
        if let Some(why) = error.as_ref().filter(|_| state != "dropped") {
            tracing::warn!(id = delivery.id, channel = delivery.channel, attempts, state, "not delivered: {why}");
        }
        let changes = ActiveModel {
            state: Set(state.to_owned()),
            attempts: Set(attempts),
            due_at: Set(pause.map(|pause| now() + pause)),
            error: Set(error),
            ..Default::default()
        };
        Entity::update_many().set(changes).filter(Column::Id.eq(&delivery.id)).exec(&*self.database).await?;
        Ok(())
    }

    async fn disable(&self, delivery: &Model) -> Result<()> {
        let tenant = delivery.tenant.parse()?;
        let transaction = audit::begin(&self.database, &tenant).await?;
        let update = channel::Entity::update_many()
            .set(channel::ActiveModel { disabled_at: Set(Some(now())), ..Default::default() })
            .filter(channel::Column::Id.eq(&delivery.channel))
            .filter(channel::Column::DisabledAt.is_null());
        if update.exec(&transaction).await?.rows_affected == 1 {
            audit::append(&transaction, &tenant, Act::new("channel_disabled").about(&delivery.channel)).await?;
        }
        Ok(transaction.commit().await?)
    }
}
