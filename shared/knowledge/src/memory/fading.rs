//! How strong a memory is, which decides what is recalled and what is evicted.

use std::num::NonZeroU32;

use assay_contracts::Millis;
use assay_contracts::memory::Importance;
use serde::Deserialize;

/// Weaker ones are not recalled.
pub const FADED: f64 = 0.05;
/// Age alone halves a memory this many times more slowly than disuse.
const AGEING: f64 = 8.0;
const DAY: f64 = 86_400_000.0;

/// The `[memory]` part of `assay.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemorySettings {
    /// For each user, and for the team.
    pub most_for_an_owner: NonZeroU32,
    /// Of disuse.
    pub half_life_days: NonZeroU32,
    /// The cosine from which an embedding counts as a match.
    pub least_similarity: f64,
}

impl Default for MemorySettings {
    fn default() -> Self {
        let count = |number| NonZeroU32::new(number).expect("not zero");
        Self { most_for_an_owner: count(200), half_life_days: count(120), least_similarity: 0.2 }
    }
}

impl MemorySettings {
    pub(super) fn strength(&self, importance: Importance, written: Millis, used: Option<Millis>, now: Millis) -> f64 {
        let weight = match importance {
            Importance::Low => 0.5,
            Importance::Normal => 1.0,
            Importance::High => 2.0,
            Importance::Pinned => return 4.0,
        };
        let half_lives = |since: Millis| (now - since).max(0) as f64 / DAY / f64::from(self.half_life_days.get());
        weight * 0.5f64.powf(half_lives(written.max(used.unwrap_or(written))) + half_lives(written) / AGEING)
    }
}
