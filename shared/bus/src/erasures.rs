//! The broker's part in an erasure: telling every process to drop its copies, and removing dead letters.

use anyhow::Result;
use assay_contracts::TenantId;
use assay_contracts::envelope::Context;
use async_nats::jetstream::stream::RawMessageErrorKind;
use futures::StreamExt;
use futures::stream::BoxStream;

use crate::Bus;
use crate::wire::DEAD_STREAM;

const PREFIX: &str = "assay.erased.";

impl Bus {
    pub async fn announce_erasure(&self, tenant: &TenantId) -> Result<()> {
        self.client.publish(format!("{PREFIX}{tenant}"), Vec::new().into()).await?;
        Ok(self.client.flush().await?)
    }

    /// Each tenant that has just had artifacts removed. Like any notice, one can be missed.
    pub async fn erasures(&self) -> Result<BoxStream<'static, TenantId>> {
        let messages = self.client.subscribe(format!("{PREFIX}*")).await?;
        Ok(messages.filter_map(|message| async move { message.subject.strip_prefix(PREFIX)?.parse().ok() }).boxed())
    }

    /// A letter holds only ids, but its reason is an error's text, which may quote data.
    pub async fn remove_dead_letters(&self, is_erased: impl Fn(&Context) -> bool) -> Result<()> {
        let stream = self.jetstream.get_stream(DEAD_STREAM).await?;
        let state = &stream.cached_info().state;
        for number in state.first_sequence.max(1)..=state.last_sequence {
            match stream.get_raw_message(number).await {
                Ok(letter) if rmp_serde::from_slice(&letter.payload).is_ok_and(|context| is_erased(&context)) => {
                    stream.delete_message(number).await?;
                }
                Err(error) if error.kind() != RawMessageErrorKind::NoMessageFound => return Err(error.into()),
                _ => {}
            }
        }
        Ok(())
    }
}
