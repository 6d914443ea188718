//! The API's limits.

use std::num::NonZeroU32;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApiSettings {
    pub max_upload_mb: u32,
    /// For each tenant, on each replica.
    pub requests_per_second: NonZeroU32,
    pub burst: NonZeroU32,
    /// On each replica. One tenant may hold half of them.
    pub max_requests_in_flight: NonZeroU32,
    /// How long an erasure waits for cancelled workers to stop, and spares new artifacts that no row names yet.
    pub settle_seconds: NonZeroU32,
    /// Between garbage collections of one tenant.
    pub sweep_seconds: NonZeroU32,
}

impl Default for ApiSettings {
    fn default() -> Self {
        let count = |number| NonZeroU32::new(number).expect("not zero");
        Self {
            max_upload_mb: 10_240,
            requests_per_second: count(200),
            burst: count(2000),
            max_requests_in_flight: count(4000),
            settle_seconds: count(30),
            sweep_seconds: count(3600),
        }
    }
}
