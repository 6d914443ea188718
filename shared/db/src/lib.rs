//! Database entities, migrations, the outbox and call leases.
//!
//! Each table belongs to one service, which [`entities`] names; no other may touch it.

mod calls;
mod database;
pub mod entities;
mod migrations;
pub mod outbox;
mod scope;

pub use calls::Calls;
pub use database::Database;
pub use scope::Scope;
