//! What an approver can do beside responding: see what waits, claim it, and edit it.

mod corrections;
mod over_http;
mod over_nats;
mod summary;

use anyhow::Result;
use assay_contracts::approval::{LeaseAction, Objection};
use assay_contracts::control::RunView;
use assay_contracts::correction::Correction;
use assay_contracts::oversight::{ApprovalRequest, InboxItem, Pending};
use assay_contracts::wording::counted;
use assay_contracts::{Digest, RunId};
use async_trait::async_trait;

use crate::Refusal;

/// A server acts under its key's user, whatever `by` is.
#[async_trait]
pub trait Approvals: Send + Sync {
    /// Oldest first.
    async fn inbox(&self, limit: u32) -> Result<Vec<InboxItem>>;
    /// None if the run waits for nobody.
    async fn approval_request(&self, run: &RunId, by: &str) -> Result<Option<ApprovalRequest>>;
    async fn lease(&self, run: &RunId, subject: &Digest, by: &str, action: LeaseAction) -> Result<Pending>;
    /// Starts a fork with the corrections, which takes the run's place. Repeating it gives the same fork.
    async fn edit(&self, run: &RunId, subject: &Digest, by: &str, corrections: &[Correction]) -> Result<RunView>;
}

/// The objection in words, with its remedy.
fn refusal(run: &RunId, objection: &Objection) -> Refusal {
    match objection {
        Objection::NotWaiting => Refusal::Conflict(format!("run {run} does not wait on that; look at it again")),
        Objection::AlreadyDecided => Refusal::Conflict(format!("someone has already decided on run {run}")),
        Objection::Expired => Refusal::Conflict(format!(
            "the request of run {run} has expired; `assay fork {run}` takes its work up again"
        )),
        Objection::HeldByAnother { lease } => {
            let minutes = ((lease.until - assay_bus::now()).max(1) as u64).div_ceil(60_000);
            Refusal::Conflict(format!(
                "{} has claimed run {run} for another {}; wait, or have the claim released",
                lease.holder,
                counted(minutes, "minute")
            ))
        }
        Objection::LeaseLapsed => Refusal::Conflict(format!("your claim on run {run} has expired; claim it again")),
        Objection::NotHeld => Refusal::Conflict(format!("you have no claim on run {run}; claim it first")),
        Objection::OwnWork => Refusal::Forbidden(format!(
            "you started or edited run {run}, and the four-eyes rule needs someone else to approve it"
        )),
        Objection::Unread => Refusal::Forbidden(format!(
            "the four-eyes rule needs a person to read what run {run} waits on, so --yes cannot approve it"
        )),
        Objection::DeadLink => Refusal::Gone("this link has been used, has expired, or is not one of ours".to_owned()),
    }
}
