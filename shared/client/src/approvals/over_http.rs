//! Approvals over a server's HTTP API.

use anyhow::Result;
use assay_contracts::api::Page;
use assay_contracts::approval::LeaseAction;
use assay_contracts::control::RunView;
use assay_contracts::correction::{Correction, EditRequest};
use assay_contracts::oversight::{ApprovalRequest, InboxItem, LeaseRequest, Pending, ReleaseRequest};
use assay_contracts::{Digest, RunId};
use async_trait::async_trait;
use serde_json::json;

use super::Approvals;
use crate::HttpClient;

#[async_trait]
impl Approvals for HttpClient {
    async fn inbox(&self, limit: u32) -> Result<Vec<InboxItem>> {
        Ok(self.json::<Page<InboxItem>>(|| self.get("approvals").query(&[("limit", limit)])).await?.items)
    }

    async fn approval_request(&self, run: &RunId, _by: &str) -> Result<Option<ApprovalRequest>> {
        self.json(|| self.get(&format!("runs/{run}/approval"))).await
    }

    async fn lease(&self, run: &RunId, subject: &Digest, _by: &str, action: LeaseAction) -> Result<Pending> {
        let subject = subject.clone();
        let (route, body) = match action {
            LeaseAction::Claim | LeaseAction::Secure => ("claim", json!(LeaseRequest { subject })),
            LeaseAction::Renew => ("renew", json!(LeaseRequest { subject })),
            LeaseAction::Release | LeaseAction::Revoke => {
                ("release", json!(ReleaseRequest { subject, force: action == LeaseAction::Revoke }))
            }
        };
        self.json(|| self.post(&format!("runs/{run}/{route}")).json(&body)).await
    }

    async fn edit(&self, run: &RunId, subject: &Digest, _by: &str, corrections: &[Correction]) -> Result<RunView> {
        let body = EditRequest { subject: subject.clone(), corrections: corrections.to_vec() };
        self.json(|| self.post(&format!("runs/{run}/edit")).json(&body)).await
    }
}
