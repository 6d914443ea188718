//! Subjects, and messages as bytes.

use anyhow::Result;
use assay_contracts::envelope::{Envelope, Payload, Queue, SCHEMA_VERSION};
use assay_contracts::{CallId, TenantId};
use serde::{Deserialize, Serialize};

pub const WORK_STREAM: &str = "ASSAY_WORK";
pub const DEAD_STREAM: &str = "ASSAY_DEAD";
pub(crate) const WORK_PREFIX: &str = "assay.work";
pub(crate) const DEAD_PREFIX: &str = "assay.dead";

pub fn work_subject(queue: Queue) -> String {
    format!("{WORK_PREFIX}.{}", queue.name())
}

/// Named after the call, so whoever finishes it answers everyone who asked. With the queue in it, the broker can
/// let only the callee answer.
pub(crate) fn inbox(queue: Queue, tenant: &TenantId, call: &CallId) -> String {
    format!("assay.reply.{}.{tenant}.{call}", queue.name())
}

/// A message that is ready to publish, now or from an outbox.
#[derive(Clone, Debug)]
pub struct Outgoing {
    pub subject: String,
    pub message_id: String,
    pub traceparent: Option<String>,
    pub body: Vec<u8>,
}

impl Outgoing {
    pub fn new<P: Payload>(envelope: &Envelope<P>) -> Result<Self> {
        Ok(Self {
            subject: work_subject(envelope.payload.queue()),
            message_id: envelope.id.to_string(),
            traceparent: assay_telemetry::trace::current_traceparent(),
            body: encode(envelope)?,
        })
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(rmp_serde::to_vec_named(value)?)
}

/// The error says why the message must be set aside.
pub(crate) fn decode<P: Payload>(body: &[u8]) -> Result<Envelope<P>, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let malformed = |error| format!("malformed: {error}");
    let Versioned { version } = rmp_serde::from_slice(body).map_err(malformed)?;
    if version != SCHEMA_VERSION {
        return Err(format!("parked: schema version {version} is unknown to this worker; redrive it after upgrading"));
    }
    rmp_serde::from_slice(body).map_err(malformed)
}

#[cfg(test)]
mod tests {
    use assay_contracts::RunId;
    use assay_contracts::control::Command;
    use assay_contracts::envelope::Context;

    use super::*;

    fn message() -> Envelope<Command> {
        let command = Command::List { prefix: Some("ab".into()), before: None, limit: 3 };
        Envelope::new(Context::outside_stage(TenantId::local(), RunId::random()), command)
    }

    #[test]
    fn a_message_survives_the_wire() {
        let sent = message();
        assert_eq!(decode::<Command>(&encode(&sent).unwrap()).unwrap(), sent);
    }

    #[test]
    fn a_newer_message_is_parked_and_a_broken_one_is_malformed() {
        let newer = encode(&Envelope { version: SCHEMA_VERSION + 1, ..message() }).unwrap();
        assert!(decode::<Command>(&newer).unwrap_err().starts_with("parked"));
        let whole = encode(&message()).unwrap();
        for length in 0..whole.len() {
            assert!(decode::<Command>(&whole[..length]).unwrap_err().starts_with("malformed"));
        }
    }
}
