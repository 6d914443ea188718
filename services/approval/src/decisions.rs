//! Claims and decisions. Each names the digest that the person saw.

use anyhow::Result;
use assay_bus::now;
use assay_contracts::approval::{Decision, LeaseAction, Objection, Ruling};
use assay_contracts::budget::Limit;
use assay_contracts::oversight::{Pause, four_eyes_objection};
use assay_contracts::plan::Answer;
use assay_contracts::spec::RunSpec;
use assay_contracts::{Digest, Millis, RunId, TenantId};
use assay_db::audit::{self, Act};
use assay_db::entities::request::{ActiveModel, Column, Model};
use assay_db::oversight;
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, Set};

use crate::requests::{self, decision_of, lease_of};
use crate::rules::{LeaseChange, change_lease};
use crate::{Desk, links};

/// The inner error is a refusal.
type Judged<T> = Result<Result<T, Objection>>;

impl Desk {
    pub(crate) async fn decide(&self, tenant: &TenantId, run: &RunId, decision: &Decision) -> Judged<()> {
        let Some(seen) = about(&*self.database, tenant, run, &decision.subject).await? else {
            return Ok(Err(Objection::NotWaiting));
        };
        if decision.ruling == Ruling::Expired || !decision.ruling.settles(serde_json::from_str(&seen.kind)?) {
            return Ok(Err(Objection::NotWaiting));
        }
        // The store may be slow, so it is read before the tenant's lock is taken.
        let under_four_eyes = self.under_four_eyes(tenant, &seen, decision).await?;

        let transaction = audit::begin(&self.database, tenant).await?;
        let Some(request) = requests::numbered(&transaction, &seen.run, seen.number).await? else {
            return Ok(Err(Objection::NotWaiting));
        };
        // The first decision stands; its own repeat is told the same as it was.
        if decision_of(&request)?.as_ref() == Some(decision) {
            return Ok(Ok(()));
        }
        let (four_eyes, now) = (oversight::policy(&transaction, tenant).await?.four_eyes, now());
        let mut objection = why_closed(&request, now)?;
        if let Some(hash) = &decision.link {
            let link = links::follow(&transaction, tenant, hash).await?;
            if !link.is_some_and(|(person, target)| person == decision.by && target == request) {
                objection = Some(Objection::DeadLink);
            }
        }
        let objection = objection
            .or_else(|| lease_of(&request)?.objection(&decision.by, now))
            .or(under_four_eyes.filter(|_| four_eyes));
        if let Some(objection) = objection {
            return Ok(Err(objection));
        }
        requests::settle(&transaction, &request, decision).await?;
        transaction.commit().await?;
        self.decided.notify_one();
        Ok(Ok(()))
    }

    /// Anyone may stop their own work or correct it. Letting it go on, or spend more, takes a second person.
    async fn under_four_eyes(
        &self,
        tenant: &TenantId,
        request: &Model,
        decision: &Decision,
    ) -> Result<Option<Objection>> {
        let artifacts = self.store.tenant(tenant);
        let consents = match &decision.ruling {
            Ruling::Answered { answer } if requests::pause_of(request)? == Some(Pause::Overspend) => {
                Limit::parse(&artifacts.get_json::<Answer>(answer).await?.choice).is_some()
            }
            ruling => *ruling == Ruling::Approved,
        };
        if !consents {
            return Ok(None);
        }
        let spec: RunSpec = artifacts.get_json(&request.spec.parse()?).await?;
        Ok(four_eyes_objection(&spec, &decision.by, decision.automatic))
    }

    /// Returns the request as it then stands.
    pub(crate) async fn lease(
        &self,
        tenant: &TenantId,
        run: &RunId,
        subject: &Digest,
        by: &str,
        action: LeaseAction,
    ) -> Judged<Model> {
        let transaction = audit::begin(&self.database, tenant).await?;
        let Some(request) = about(&transaction, tenant, run, subject).await? else {
            return Ok(Err(Objection::NotWaiting));
        };
        let now = now();
        let change = match why_closed(&request, now)? {
            Some(objection) => Err(objection),
            None => change_lease(lease_of(&request).as_ref(), action, by, now),
        };
        let (word, holder) = match change {
            Err(objection) => return Ok(Err(objection)),
            Ok(LeaseChange::Unchanged) => return Ok(Ok(request)),
            Ok(LeaseChange::Taken) => ("claimed", Some(by.to_owned())),
            Ok(LeaseChange::Extended) => ("renewed", Some(by.to_owned())),
            Ok(LeaseChange::Ended) => ("released", None),
        };
        let length = 1000 * Millis::from(oversight::policy(&transaction, tenant).await?.lease_seconds);
        let leased_until = holder.as_ref().map(|_| now + length);
        let changes =
            ActiveModel { holder: Set(holder.clone()), leased_until: Set(leased_until), ..Default::default() };
        requests::amend(&transaction, &request, changes).await?;
        requests::record(&transaction, &request, Act::new(word).by(by)).await?;
        transaction.commit().await?;
        Ok(Ok(Model { holder, leased_until, ..request }))
    }
}

/// The run's latest request about `subject`.
async fn about(
    connection: &impl ConnectionTrait,
    tenant: &TenantId,
    run: &RunId,
    subject: &Digest,
) -> Result<Option<Model>> {
    Ok(requests::of_run(tenant, run).filter(Column::Subject.eq(subject.as_str())).one(connection).await?)
}

/// A request is past deciding from its deadline on, whether or not a sweep has seen it.
fn why_closed(request: &Model, now: Millis) -> Result<Option<Objection>> {
    Ok(match decision_of(request)? {
        Some(Decision { ruling: Ruling::Expired, .. }) => Some(Objection::Expired),
        Some(_) => Some(Objection::AlreadyDecided),
        None if !requests::is_open(request) => Some(Objection::NotWaiting),
        None => request.expires_at.is_some_and(|expires_at| now >= expires_at).then_some(Objection::Expired),
    })
}
