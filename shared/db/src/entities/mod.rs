//! One module for each table. Times are milliseconds since the Unix epoch.

/// No table declares a relation: services never join each other's.
macro_rules! standalone_table {
    () => {
        #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
        pub enum Relation {}

        impl ActiveModelBehavior for ActiveModel {}
    };
}

pub mod account;
pub mod api_key;
pub mod artifact;
pub mod audit_actor;
pub mod audit_entry;
pub mod audit_head;
pub mod call;
pub mod channel;
pub mod conversation;
pub mod conversation_origin;
pub mod dataset;
pub mod decision_link;
pub mod delivery;
pub mod edge;
pub mod event;
pub mod hold;
pub mod idempotency;
pub mod ledger;
pub mod memory;
pub mod memory_key;
pub mod outbox;
pub mod policy;
pub mod publication;
pub mod reply;
pub mod request;
pub mod retraction;
pub mod rollout;
pub mod run;
pub mod session;
pub mod sign_in_link;
pub mod source;
pub mod tenant;
pub mod tombstone;
pub mod tool;
pub mod tool_call;
pub mod turn;
pub mod turn_step;
pub mod usage;
pub mod user;
