//! Counts distinct values in bounded memory.

use std::hash::{BuildHasher, Hash};

use foldhash::HashSet;
use foldhash::quality::FixedState;

/// They give an error of about 0.8%.
const MAX_REGISTERS: usize = 1 << 14;

/// Exact up to a capacity, and a HyperLogLog estimate beyond it.
#[derive(Debug)]
pub(super) struct Distinct {
    capacity: usize,
    hashes: HashSet<u64>,
    /// Empty while the count is exact.
    registers: Vec<u8>,
}

/// The same in every run.
#[inline]
pub(super) fn hash(value: impl Hash) -> u64 {
    // Numbers differ in few bits, which one round of the hash does not spread enough for an estimate.
    FixedState::default().hash_one(FixedState::default().hash_one(value))
}

impl Distinct {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, hashes: HashSet::default(), registers: Vec::new() }
    }

    #[inline(always)]
    pub fn insert(&mut self, value: impl Hash) {
        let hash = hash(value);
        if !self.registers.is_empty() {
            self.register(hash);
        } else if self.hashes.insert(hash) && self.hashes.len() > self.capacity {
            self.registers = vec![0; (8 * self.capacity).next_power_of_two().min(MAX_REGISTERS)];
            std::mem::take(&mut self.hashes).into_iter().for_each(|hash| self.register(hash));
        }
    }

    #[inline]
    fn register(&mut self, hash: u64) {
        let at = hash as usize & (self.registers.len() - 1);
        self.registers[at] = self.registers[at].max(hash.leading_zeros() as u8 + 1);
    }

    pub fn count(&self) -> u64 {
        if self.registers.is_empty() {
            return self.hashes.len() as u64;
        }
        let size = self.registers.len() as f64;
        let empty = self.registers.iter().filter(|rank| **rank == 0).count() as f64;
        let harmonic = 0.7213 * size * size / self.registers.iter().map(|rank| (-f64::from(*rank)).exp2()).sum::<f64>();
        let estimate = if harmonic < 2.5 * size && empty > 0.0 { size * (size / empty).ln() } else { harmonic };
        (estimate as u64).max(self.capacity as u64 + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_when_small_and_close_when_large() {
        let mut distinct = Distinct::new(2048);
        (0..5000).for_each(|value| distinct.insert(value % 2048));
        assert_eq!(distinct.count(), 2048);
        for count in [10_000, 100_000] {
            (0..count).for_each(|value| distinct.insert(value));
            assert!(distinct.count().abs_diff(count as u64) * 30 < count as u64, "{}", distinct.count());
        }
    }
}
