//! Whose turn it is: the rules of dispatch, on a count of what is queued and at work.

use std::collections::BTreeMap;

use assay_contracts::Millis;

use crate::Capacity;

#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub queued: i64,
    /// When the oldest queued run was created.
    pub oldest: Option<Millis>,
    pub working: i64,
    /// The tenant's own limit on runs at work.
    pub quota: Option<i64>,
}

/// The tenants that have runs in progress.
#[derive(Clone, Debug, Default)]
pub struct Backlog(pub BTreeMap<String, Load>);

impl Backlog {
    /// The first tenant after the last one served that has work waiting and room for it.
    pub fn next_tenant(&self, capacity: Capacity, last_served: &str) -> Option<&str> {
        let next = self.ready(capacity).min_by_key(|tenant| (*tenant <= last_served, *tenant));
        next.filter(|_| !self.is_full(capacity))
    }

    /// Whether a run that has finished a stage must queue for the next: behind another tenant that lacks only a free
    /// place, or behind an older run of its own.
    pub fn has_better_claim(&self, capacity: Capacity, tenant: &str, created_at: Millis) -> bool {
        self.0.get(tenant).and_then(|load| load.oldest).is_some_and(|oldest| oldest < created_at)
            || self.is_full(capacity) && self.ready(capacity).any(|other| other != tenant)
    }

    pub fn queued(&self, tenant: &str) -> i64 {
        self.0.get(tenant).map_or(0, |load| load.queued)
    }

    fn is_full(&self, capacity: Capacity) -> bool {
        self.0.values().map(|load| load.working).sum::<i64>() >= i64::from(capacity.total)
    }

    /// A run that comes back from a wait was not counted against the quota when others were let in, so it is here.
    fn ready(&self, capacity: Capacity) -> impl Iterator<Item = &str> {
        let has_room = move |load: &Load| load.working < load.quota.unwrap_or(i64::MAX).min(capacity.per_tenant.into());
        self.0.iter().filter(move |(_, load)| load.queued > 0 && has_room(load)).map(|(tenant, _)| tenant.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CAPACITY: Capacity = Capacity { total: 8, per_tenant: 3, queued_per_tenant: 10_000 };

    fn backlog(tenants: &[(&str, i64, i64)]) -> Backlog {
        let load = |queued, working| Load { queued, working, oldest: (queued > 0).then_some(100), quota: None };
        Backlog(tenants.iter().map(|&(name, queued, working)| (name.to_owned(), load(queued, working))).collect())
    }

    #[test]
    fn tenants_take_turns_within_their_caps_however_much_each_has_queued() {
        let mut backlog = backlog(&[("flood", 1000, 0), ("one", 5, 2), ("two", 5, 0)]);
        let mut served: Vec<String> = Vec::new();
        while let Some(tenant) = backlog.next_tenant(CAPACITY, served.last().map_or("", String::as_str)) {
            served.push(tenant.to_owned());
            backlog.0.get_mut(&served[served.len() - 1]).unwrap().working += 1;
        }
        assert_eq!(served, ["flood", "one", "two", "flood", "two", "flood"]);
    }

    #[test]
    fn a_run_keeps_its_place_unless_another_tenant_or_an_older_run_wants_it() {
        let roomy = backlog(&[("flood", 1000, 3), ("small", 0, 1)]);
        assert!(!roomy.has_better_claim(CAPACITY, "small", 200));
        assert!(!roomy.has_better_claim(CAPACITY, "flood", 99));
        assert!(roomy.has_better_claim(CAPACITY, "flood", 101));

        let full = backlog(&[("flood", 1000, 3), ("late", 1, 0), ("one", 0, 3), ("two", 0, 2)]);
        assert!(full.has_better_claim(CAPACITY, "flood", 99) && full.has_better_claim(CAPACITY, "two", 1));
        let capped = backlog(&[("flood", 1000, 3), ("one", 0, 3), ("two", 0, 2)]);
        assert!(!capped.has_better_claim(CAPACITY, "two", 1));
    }
}
