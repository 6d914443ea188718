//! The orchestrator's requests, and clients' decisions on them.

use anyhow::Result;
use assay_bus::{Delivery, Handler};
use assay_contracts::CallId;
use assay_contracts::approval::{Objection, Oversight, Review, ReviewReply};
use assay_contracts::control::{Signal, SignalReply};
use assay_contracts::envelope::Envelope;
use assay_db::audit;

use crate::requests::{self, Opening};
use crate::{Desk, links};

/// Keeps a reply under the broker's limit on a message.
const AUDIT_PAGE: u64 = 500;

impl Handler<Oversight> for Desk {
    async fn handle(&self, delivery: &Delivery<Oversight>) -> Result<Option<()>> {
        let Envelope { context, payload, .. } = &delivery.envelope;
        match payload {
            Oversight::Open { request, kind, pause, subject, spec, pauses } => {
                let opening = Opening { number: *request as i64, kind: *kind, pause: *pause, subject, spec, pauses };
                if !self.open(context, opening).await? {
                    return Ok(None);
                }
                // The run may have been cancelled since, with its withdrawal overtaking this message.
                let reply = self.bus.call(context, &CallId::random(), Signal::Opened { request: *request }).await?;
                if reply == SignalReply::Superseded {
                    let row = requests::numbered(&*self.database, context.run.as_str(), *request as i64).await?;
                    self.withdraw(row).await?;
                }
            }
            Oversight::Withdraw => {
                self.withdraw(requests::latest(&*self.database, &context.tenant, &context.run).await?).await?
            }
        }
        Ok(None)
    }
}

impl Handler<Review> for Desk {
    async fn handle(&self, delivery: &Delivery<Review>) -> Result<Option<ReviewReply>> {
        let Envelope { context, payload, .. } = &delivery.envelope;
        let (database, tenant, run) = (&*self.database, &context.tenant, &context.run);
        let outcome = match payload {
            Review::Decide(decision) => self.decide(tenant, run, decision).await?.map(|()| ReviewReply::Recorded),
            Review::Lease { subject, by, action } => match self.lease(tenant, run, subject, by, *action).await? {
                Ok(request) => Ok(ReviewReply::Pending { requests: self.describe(tenant, vec![request]).await? }),
                Err(why) => Err(why),
            },
            Review::Pending => {
                let open = requests::latest(database, tenant, run).await?.filter(requests::is_open);
                Ok(ReviewReply::Pending { requests: self.describe(tenant, Vec::from_iter(open)).await? })
            }
            Review::Inbox { after, limit } => {
                let open = requests::inbox(tenant, after.as_ref(), *limit).all(database).await?;
                Ok(ReviewReply::Pending { requests: self.describe(tenant, open).await? })
            }
            Review::Link { hash } => match links::follow(database, tenant, hash).await? {
                Some((person, request)) => {
                    Ok(ReviewReply::Link { person, request: self.describe(tenant, vec![request]).await?.remove(0) })
                }
                None => Err(Objection::DeadLink),
            },
            Review::Audit { after } => {
                Ok(ReviewReply::Audit { entries: audit::page(database, tenant, Some(run), *after, AUDIT_PAGE).await? })
            }
        };
        Ok(Some(outcome.unwrap_or_else(|why| ReviewReply::Refused { why })))
    }
}
