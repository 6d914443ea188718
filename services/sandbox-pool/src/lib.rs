//! The only place where Python runs.
//!
//! A [`Pool`] keeps a warm Python parent for each tenant. For each job the parent forks a keeper, which confines the
//! job, watches it and reports back on a channel that the job never holds. See `docs/sandbox.md`.

mod cache;
mod cgroup;
mod channel;
mod debian;
mod isolation;
mod job;
mod launch;
mod log;
mod outputs;
mod parent;
mod pool;
mod request;
mod runtime;
mod seccomp;
mod service;
mod tool;
mod turns;
mod verdict;
mod workspace;

pub use cache::{cache_folder, find_program};
pub use debian::unpack_debian_package;
pub use isolation::{Isolation, Probe, Shortfall};
pub use pool::{Pool, PoolOptions};
pub use runtime::Runtime;
pub use service::serve;

/// Told, one sentence at a time, what a slow step is doing.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);
