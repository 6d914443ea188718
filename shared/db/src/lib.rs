//! Database entities, migrations, the outbox and call leases.
//!
//! Each table belongs to one service, which [`entities`] names; no other may change it. The exception is
//! [`erasure`], which deletes from all of them as the registry directs.

pub mod audit;
mod calls;
mod database;
pub mod entities;
pub mod erasure;
pub mod hold;
mod migrations;
mod outage;
pub mod outbox;
pub mod oversight;
pub mod people;
pub mod reachable;
mod registry;
pub mod resealing;
pub mod rollouts;
mod scope;
mod sealing;
mod sql;
pub mod tenancy;

pub use calls::{Calls, LEASE_RENEWAL, Turn, lease_end};
pub use database::Database;
pub use outage::is_outage;
pub use scope::Scope;
pub use sealing::Sealer;
