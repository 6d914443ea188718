//! Leaves a failing model alone for a while, then lets one call find out whether it is back.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// One for each model.
pub struct Breakers {
    /// Calls, not requests: one bad moment would otherwise open it under parallel calls that a retry would save.
    most_failures: u32,
    rest: Duration,
    states: Mutex<HashMap<String, State>>,
}

#[derive(Default)]
struct State {
    failures: u32,
    open_until: Option<Instant>,
    is_probing: bool,
}

/// A call's leave to try the model. Dropping it gives no verdict.
pub struct Pass<'a> {
    breakers: &'a Breakers,
    model: &'a str,
    pub is_probe: bool,
}

impl Breakers {
    pub fn new(most_failures: u32, rest: Duration) -> Self {
        Self { most_failures, rest, states: Mutex::default() }
    }

    pub fn admit<'a>(&'a self, model: &'a str, now: Instant) -> Option<Pass<'a>> {
        let mut states = self.states();
        let state = states.entry(model.to_owned()).or_default();
        if state.open_until.is_some_and(|until| now < until || state.is_probing) {
            return None;
        }
        let is_probe = state.open_until.is_some();
        state.is_probing |= is_probe;
        Some(Pass { breakers: self, model, is_probe })
    }

    fn states(&self) -> MutexGuard<'_, HashMap<String, State>> {
        self.states.lock().expect("no holder panics")
    }
}

impl Pass<'_> {
    /// A refusal is an answer too. Returns whether the breaker is now open.
    pub fn record(&self, answered: bool, now: Instant) -> bool {
        let mut states = self.breakers.states();
        let state = states.entry(self.model.to_owned()).or_default();
        state.failures = if answered { 0 } else { state.failures.saturating_add(1) };
        state.open_until = (state.failures >= self.breakers.most_failures).then(|| now + self.breakers.rest);
        state.open_until.is_some()
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        if self.is_probe {
            self.breakers.states().entry(self.model.to_owned()).or_default().is_probing = false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_opens_on_failures_in_a_row_and_one_probe_at_a_time_may_close_it() {
        let (breakers, start) = (Breakers::new(2, Duration::from_secs(10)), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let opened =
            [false, true, false, false].map(|answered| breakers.admit("a", start).unwrap().record(answered, start));
        assert_eq!(opened, [false, false, false, true]);
        assert!(breakers.admit("a", at(9)).is_none() && breakers.admit("b", at(9)).is_some());

        let cancelled = breakers.admit("a", at(10)).unwrap();
        assert!(cancelled.is_probe && breakers.admit("a", at(10)).is_none());
        drop(cancelled);
        assert!(breakers.admit("a", at(11)).unwrap().record(false, at(11)));
        assert!(breakers.admit("a", at(20)).is_none());
        assert!(!breakers.admit("a", at(21)).unwrap().record(true, at(21)));
        assert!(!breakers.admit("a", at(21)).unwrap().is_probe);
    }
}
