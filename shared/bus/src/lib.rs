//! NATS JetStream transport: one consume loop, calls and notices.

mod call;
mod connection;
mod consume;
mod dead_letters;
mod erasures;
mod notices;
mod outage;
mod shutdown;
pub mod wire;

use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

use assay_contracts::Millis;

pub use connection::{Bus, BusOptions, Storage};
pub use consume::{Delivery, Handler};
pub use dead_letters::DeadLetter;
pub use outage::outlast;
pub use shutdown::Shutdown;

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as Millis)
}

/// Whether a write failed for want of space. Trying again will not help until someone makes room.
pub fn is_disk_full(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| match cause.downcast_ref::<io::Error>() {
        Some(error) if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) => true,
        // SQLite and Parquet keep only the words.
        _ => ["disk is full", "No space left on device"].iter().any(|words| cause.to_string().contains(words)),
    })
}
