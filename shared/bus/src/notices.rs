//! Live news of runs, over core NATS: never stored, and safe to miss.

use std::collections::VecDeque;

use anyhow::Result;
use assay_contracts::notice::Notice;
use assay_contracts::{RunId, TenantId};
use futures::StreamExt;
use futures::stream::BoxStream;
use tokio::sync::watch;

use crate::{Bus, wire};

/// Cancelled runs are remembered so that their queued work is skipped too.
const REMEMBERED_CANCELLATIONS: usize = 4096;

fn subject(tenant: &str, run: &str, topic: &str) -> String {
    format!("assay.notice.{tenant}.{run}.{topic}")
}

impl Bus {
    pub async fn notify(&self, tenant: &TenantId, run: &RunId, notice: &Notice) {
        let topic = if *notice == Notice::Cancelled { "cancelled" } else { "news" };
        if let Ok(body) = wire::encode(notice) {
            let _ = self.client.publish(subject(tenant.as_str(), run.as_str(), topic), body.into()).await;
        }
    }

    /// The notices of one run, or of all the tenant's runs.
    pub async fn notices(&self, tenant: &TenantId, run: Option<&RunId>) -> Result<BoxStream<'static, Notice>> {
        let messages = self.client.subscribe(subject(tenant.as_str(), run.map_or("*", RunId::as_str), "*")).await?;
        Ok(messages.filter_map(|message| async move { rmp_serde::from_slice(&message.payload).ok() }).boxed())
    }
}

#[derive(Clone)]
pub(crate) struct Cancellations {
    subjects: watch::Receiver<VecDeque<String>>,
}

impl Cancellations {
    pub async fn watch(client: &async_nats::Client) -> Result<Self> {
        let mut messages = client.subscribe(subject("*", "*", "cancelled")).await?;
        let (sender, subjects) = watch::channel(VecDeque::new());
        tokio::spawn(async move {
            loop {
                let message = tokio::select! {
                    Some(message) = messages.next() => message,
                    () = sender.closed() => return,
                };
                sender.send_modify(|subjects| {
                    subjects.push_front(message.subject.to_string());
                    subjects.truncate(REMEMBERED_CANCELLATIONS);
                });
            }
        });
        Ok(Self { subjects })
    }

    /// Finishes when the run is, or already was, cancelled.
    pub async fn of(&self, tenant: &TenantId, run: &RunId) {
        let wanted = subject(tenant.as_str(), run.as_str(), "cancelled");
        if self.subjects.clone().wait_for(|subjects| subjects.contains(&wanted)).await.is_err() {
            std::future::pending().await
        }
    }
}
