//! Wire and artifact types, with no I/O.
//!
//! Messages ([`envelope`], [`stage`], [`job`], [`llm`], [`control`], [`approval`]) hold only ids and digests.
//! Everything that may contain a user's data is an artifact: a JSON document in the store.

pub mod answer;
pub mod api;
pub mod appraisal;
pub mod approval;
pub mod audit;
pub mod breakdown;
pub mod budget;
pub mod caveat;
pub mod channel;
pub mod cleaning;
pub mod condition;
pub mod control;
pub mod conversation;
pub mod correction;
pub mod envelope;
pub mod erasure;
pub mod exploration;
pub mod feedback;
pub mod folder;
pub mod forecasting;
pub mod fork;
mod ids;
pub mod inquiry;
pub mod job;
pub mod joining;
pub mod journal;
pub mod library;
pub mod lineage;
pub mod llm;
pub mod memory;
pub mod modeling;
pub mod notice;
pub mod outputs;
pub mod oversight;
pub mod plan;
pub mod prediction;
pub mod profile;
pub mod reading;
pub mod record;
pub mod report;
pub mod request;
pub mod result;
pub mod schemas;
pub mod search;
pub mod segmentation;
mod signing;
pub mod source;
pub mod spec;
pub mod stage;
pub mod team;
pub mod tool;
pub mod usage;
pub mod wording;

pub use ids::{CallId, Digest, InvalidId, MemoryId, MessageId, RunId, SourceName, TenantId, TraceId};

/// Milliseconds since the Unix epoch.
pub type Millis = i64;
