//! One cap on cost for trials that run side by side.
//!
//! Each is lent a share, which its own gateway enforces. What is spent and what is lent never add up to more than the cap.

/// Shares are whole millionths of a dollar, which a budget's message spells exactly.
const PARTS: f64 = 1e6;

pub(crate) struct Purse {
    cap: Option<f64>,
    pub spent: f64,
    lent: f64,
    borrowers: usize,
}

impl Purse {
    pub fn new(cap: Option<f64>) -> Self {
        Self { cap, spent: 0.0, lent: 0.0, borrowers: 0 }
    }

    /// An even part of what is free, for one of `jobs` at once. None when there is no cap.
    pub fn lend(&mut self, jobs: usize) -> Option<f64> {
        let free = (self.cap? - self.spent - self.lent).max(0.0);
        let share = (free / jobs.saturating_sub(self.borrowers).max(1) as f64 * PARTS).floor() / PARTS;
        self.lent += share;
        self.borrowers += 1;
        Some(share)
    }

    pub fn settle(&mut self, share: Option<f64>, spent: f64) {
        self.spent += spent;
        if let Some(share) = share {
            self.lent -= share;
            self.borrowers -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_never_add_up_to_more_than_is_left_and_change_is_lent_again() {
        let mut purse = Purse::new(Some(1.0));
        let (first, second) = (purse.lend(2), purse.lend(2));
        assert_eq!([first, second], [Some(0.5); 2]);
        purse.settle(first, 0.125);
        let third = purse.lend(2);
        assert_eq!(third, Some(0.375));
        purse.settle(second, 0.25);
        purse.settle(third, 0.375);
        assert_eq!((purse.lend(1), purse.spent), (Some(0.25), 0.75));
        assert_eq!(Purse::new(None).lend(2), None);
    }
}
