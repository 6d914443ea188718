//! Messages that no worker could handle, kept for an operator.

use anyhow::{Context as _, Result};
use async_nats::HeaderMap;
use async_nats::jetstream::stream::RawMessageErrorKind;
use serde::Serialize;

use crate::Bus;
use crate::wire::{DEAD_PREFIX, DEAD_STREAM, WORK_PREFIX};

const REASON: &str = "Assay-Reason";
const LONGEST_REASON: usize = 500;

#[derive(Clone, Debug, Serialize)]
pub struct DeadLetter {
    /// Names the letter to [`Bus::redrive`].
    pub number: u64,
    pub queue: String,
    pub reason: String,
}

fn queue_of(subject: &str) -> &str {
    subject.rsplit('.').next().unwrap_or(subject)
}

impl Bus {
    pub(crate) async fn bury(&self, message: &async_nats::Message, reason: &str) -> Result<()> {
        let reason: String =
            reason.chars().map(|c| if c.is_control() { ' ' } else { c }).take(LONGEST_REASON).collect();
        let mut headers = HeaderMap::new();
        headers.insert(REASON, reason.as_str());
        self.store(&format!("{DEAD_PREFIX}.{}", queue_of(&message.subject)), headers, &message.payload).await
    }

    /// Oldest first.
    pub async fn dead_letters(&self, limit: usize) -> Result<Vec<DeadLetter>> {
        let stream = self.jetstream.get_stream(DEAD_STREAM).await?;
        let state = &stream.cached_info().state;
        let mut letters = Vec::new();
        for number in state.first_sequence.max(1)..=state.last_sequence {
            if letters.len() == limit {
                break;
            }
            match stream.get_raw_message(number).await {
                Ok(message) => {
                    let reason = message.headers.get(REASON).map(ToString::to_string).unwrap_or_default();
                    letters.push(DeadLetter { number, queue: queue_of(&message.subject).to_owned(), reason });
                }
                Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(letters)
    }

    /// Puts a dead letter back on its queue, with a fresh count of deliveries.
    pub async fn redrive(&self, number: u64) -> Result<()> {
        let stream = self.jetstream.get_stream(DEAD_STREAM).await?;
        let message =
            stream.get_raw_message(number).await.with_context(|| format!("there is no dead letter {number}"))?;
        self.store(&format!("{WORK_PREFIX}.{}", queue_of(&message.subject)), HeaderMap::new(), &message.payload)
            .await?;
        stream.delete_message(number).await?;
        Ok(())
    }
}
