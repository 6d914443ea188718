//! Real parts for tests: the built command, a real broker, and a scripted provider on loopback.

mod deployment;
mod nats;
mod provider;
mod server;
pub mod servers;
mod site;
pub mod tables;

use std::time::{Duration, Instant};

pub use deployment::Deployment;
pub use nats::Nats;
pub use provider::{Provider, Reply, Request};
pub use server::{Api, Expect, Server, http};
pub use site::{Done, Running, Site};

/// Only turns a hang into a failure; no test depends on how fast anything is.
pub const PATIENCE: Duration = Duration::from_secs(180);

pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}
