//! What a delivery says. It is put together for each attempt, so the queue holds no text and no link.

use anyhow::{Context, Result};
use assay_contracts::channel::{Happening, Notification, NotificationData};
use assay_contracts::spec::RunSpec;
use assay_contracts::team::{Role, User};
use assay_contracts::{RunId, TenantId};
use assay_db::entities::{delivery, request};
use chrono::{DateTime, SecondsFormat};

use super::Notifier;
use crate::{links, requests};

impl Notifier {
    /// None if there is no longer a reason to send it.
    pub(super) async fn compose(
        &self,
        delivery: &delivery::Model,
        user: Option<&User>,
    ) -> Result<Option<Notification>> {
        let tenant: TenantId = delivery.tenant.parse()?;
        let happening = serde_json::from_str(&delivery.happening)?;
        let run = delivery.run.clone().map(RunId::try_from).transpose()?;
        let mut data = NotificationData {
            url: run.as_ref().map(|run| format!("{}/runs/{run}", self.public_url)),
            tenant,
            run,
            goal: None,
            pause: None,
            subject: None,
            decision: None,
            link: None,
        };
        if let Some(run) = &data.run {
            let request = match delivery.request {
                Some(number) => requests::numbered(&*self.database, run.as_str(), number).await?,
                None => requests::latest(&*self.database, &data.tenant, run).await?,
            };
            let asks = matches!(happening, Happening::Opened | Happening::Escalated);
            let Some(request) = request.filter(|request| !asks || requests::is_open(request)) else { return Ok(None) };
            let spec: RunSpec = self.store.tenant(&data.tenant).get_json(&request.spec.parse()?).await?;
            (data.goal, data.subject) = (Some(spec.goal), Some(request.subject.parse()?));
            data.pause = requests::pause_of(&request)?.filter(|_| delivery.request.is_some());
            if happening == Happening::Decided {
                data.decision = requests::decision_of(&request)?.map(|decision| decision.ruling.name().to_owned());
            }
            if let Some(user) = user.filter(|_| asks) {
                data.link = self.link(&request, user, &delivery.channel).await?;
            }
        }
        let at = DateTime::from_timestamp_millis(delivery.created_at).context("the delivery has no time")?;
        Ok(Some(Notification { happening, timestamp: at.to_rfc3339_opts(SecondsFormat::Millis, true), data }))
    }

    /// None for a user whose role could do nothing with it.
    async fn link(&self, request: &request::Model, user: &User, channel: &str) -> Result<Option<String>> {
        let is_approval = requests::pause_of(request)?.is_some_and(|pause| pause.stage().is_some());
        if user.role < if is_approval { Role::Approver } else { Role::Analyst } {
            return Ok(None);
        }
        let path = links::mint(&*self.database, request, &user.name, channel).await?;
        Ok(Some(format!("{}{path}", self.public_url)))
    }
}
