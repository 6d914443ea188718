//! Request and reply over a work queue.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use assay_contracts::CallId;
use assay_contracts::envelope::{Context, Envelope, Payload};
use futures::StreamExt;

use crate::{Bus, now, wire};

const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(10);

impl Bus {
    /// Asks until there is an answer or the context's deadline passes. The callee must treat repeats as one request.
    pub async fn call<P: Payload>(&self, context: &Context, call: &CallId, payload: P) -> Result<P::Reply> {
        let mut inbox = self.client.subscribe(wire::inbox(payload.queue(), &context.tenant, call)).await?;
        let mut wait = FIRST_WAIT;
        loop {
            let envelope = Envelope { call: Some(call.clone()), ..Envelope::new(context.clone(), payload.clone()) };
            if let Err(error) = self.publish(&envelope).await {
                tracing::warn!("a call was not sent, and will be sent again: {error:#}");
            }
            if let Ok(reply) = tokio::time::timeout(wait, inbox.next()).await {
                let reply = reply.context("the connection to NATS was closed")?;
                return rmp_serde::from_slice(&reply.payload).context("a reply is malformed");
            }
            if context.deadline.is_some_and(|deadline| now() > deadline) {
                bail!("no service answered on the {} queue in time", payload.queue().name());
            }
            wait = (wait * 2).min(LONGEST_WAIT);
        }
    }

    /// A call that is safe to repeat in itself, so it needs no stable id.
    pub async fn request<P: Payload>(&self, context: &Context, patience: Duration, payload: P) -> Result<P::Reply> {
        let deadline = Some(now() + patience.as_millis() as i64);
        self.call(&Context { deadline, ..context.clone() }, &CallId::random(), payload).await
    }
}
