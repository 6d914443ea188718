//! Counts distinct values in bounded memory.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Keeps the smallest hashes. The count is exact up to `capacity`, and within about `1 / sqrt(capacity)` beyond it.
#[derive(Debug)]
pub(super) struct Distinct {
    smallest: BTreeSet<u64>,
    capacity: usize,
    overflowed: bool,
}

impl Distinct {
    pub fn new(capacity: usize) -> Self {
        Self { smallest: BTreeSet::new(), capacity, overflowed: false }
    }

    pub fn insert(&mut self, value: impl Hash) {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        let hash = hasher.finish();
        if self.overflowed && self.smallest.last().is_some_and(|largest| hash > *largest) {
            return;
        }
        if self.smallest.insert(hash) && self.smallest.len() > self.capacity {
            self.smallest.pop_last();
            self.overflowed = true;
        }
    }

    pub fn count(&self) -> u64 {
        match self.smallest.last() {
            Some(largest) if self.overflowed => ((self.capacity - 1) as f64 * u64::MAX as f64 / *largest as f64) as u64,
            _ => self.smallest.len() as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_when_small_and_close_when_large() {
        let mut distinct = Distinct::new(1024);
        (0..3000).for_each(|value| distinct.insert(value % 1024));
        assert_eq!(distinct.count(), 1024);
        (0..20_000).for_each(|value| distinct.insert(value));
        assert!(distinct.count().abs_diff(20_000) < 2000);
    }
}
