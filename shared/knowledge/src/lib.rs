//! A tenant's memories and tools.
//!
//! The library service reads them for agents. The API changes them in its own process, so that no memory is ever in a
//! message.

pub mod memory;
pub mod search;
pub mod tools;

use assay_client::Refusal;

fn invalid(why: impl Into<String>) -> anyhow::Error {
    Refusal::Invalid(why.into()).into()
}
