//! A choice between two readings of a column.

/// Cells that allow only the first reading, only the second, or both with different results.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Votes {
    pub first: u64,
    pub second: u64,
    pub open: u64,
}

impl Votes {
    pub fn cast<T: PartialEq>(&mut self, first: Option<T>, second: Option<T>, times: u64) {
        match (first, second) {
            (Some(_), None) => self.first += times,
            (None, Some(_)) => self.second += times,
            (first, second) => self.open += times * u64::from(first != second),
        }
    }

    /// Whether the first reading wins; None when nothing tells.
    pub fn verdict(self) -> Option<bool> {
        (self.first != self.second).then_some(self.first > self.second)
    }

    /// The cells that rule out the reading that was chosen.
    pub fn against(self, first: bool) -> u64 {
        if first { self.second } else { self.first }
    }
}
