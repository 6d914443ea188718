//! The arithmetic of a breakdown: what a set of rows contributes, and what it would if it were ordinary.

use std::iter::Sum;
use std::ops::{Add, Sub};

use assay_contracts::breakdown::{Amounts, Shift, Sought};
use assay_contracts::plan::Aggregate;

/// Fewer rows say too little about their own spread.
const FEWEST_TO_TEST: f64 = 5.0;

/// Sums over the rows of one period.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub rows: f64,
    pub total: f64,
    squares: f64,
    losses: f64,
    losing_rows: f64,
}

/// Unless a change is sought, every row is `after`.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub before: Sums,
    pub after: Sums,
}

impl Sums {
    pub fn mean(&self) -> f64 {
        if self.rows > 0.0 { self.total / self.rows } else { 0.0 }
    }

    /// The total, ignoring signs.
    pub fn size(&self) -> f64 {
        self.total - 2.0 * self.losses
    }

    fn variance(&self) -> f64 {
        ((self.squares - self.total * self.mean()) / (self.rows - 1.0).max(1.0)).max(0.0)
    }

    fn plus(self, other: Self, sign: f64) -> Self {
        Self {
            rows: self.rows + sign * other.rows,
            total: self.total + sign * other.total,
            squares: self.squares + sign * other.squares,
            losses: self.losses + sign * other.losses,
            losing_rows: self.losing_rows + sign * other.losing_rows,
        }
    }
}

impl Tally {
    pub fn count(&mut self, value: f64, is_earlier: bool) {
        let sums = if is_earlier { &mut self.before } else { &mut self.after };
        sums.rows += 1.0;
        sums.total += value;
        sums.squares += value * value;
        sums.losses += value.min(0.0);
        sums.losing_rows += f64::from(value < 0.0);
    }

    pub fn rows(&self) -> f64 {
        self.before.rows + self.after.rows
    }

    fn growth(&self) -> f64 {
        self.after.total - self.before.total
    }

    fn change_in_mean(&self) -> f64 {
        self.after.mean() - self.before.mean()
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { before: self.before.plus(other.before, 1.0), after: self.after.plus(other.after, 1.0) }
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { before: self.before.plus(other.before, -1.0), after: self.after.plus(other.after, -1.0) }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), Add::add)
    }
}

pub struct Lens {
    pub sought: Sought,
    /// A count is a sum of ones.
    pub aggregate: Aggregate,
    pub whole: Tally,
}

impl Lens {
    /// 1 if large contributions are sought, and -1 if small ones.
    pub fn direction(&self) -> f64 {
        match self.sought {
            Sought::High => 1.0,
            Sought::Change if self.contribution(&self.whole) >= 0.0 => 1.0,
            _ => -1.0,
        }
    }

    /// What one unit of the measure in one row adds to a contribution.
    pub fn weight(&self, is_earlier: bool) -> f64 {
        let (sign, period) = if is_earlier { (-1.0, &self.whole.before) } else { (1.0, &self.whole.after) };
        if self.aggregate == Aggregate::Sum { sign } else { sign / period.rows.max(1.0) }
    }

    /// The size of all rows' contributions, against which rounding is judged.
    pub fn scale(&self) -> f64 {
        self.weight(false) * self.whole.after.size() - self.weight(true) * self.whole.before.size()
    }

    /// Means are measured from the overall one, or a segment would contribute merely by being large.
    fn origin(&self) -> f64 {
        match (self.aggregate, self.sought) {
            (Aggregate::Sum | Aggregate::Count, _) => 0.0,
            (Aggregate::Mean, Sought::Change) => self.whole.before.mean(),
            (Aggregate::Mean, _) => self.whole.after.mean(),
        }
    }

    pub fn contribution(&self, part: &Tally) -> f64 {
        let beyond = |sums: &Sums| sums.total - sums.rows * self.origin();
        self.weight(false) * beyond(&part.after) + self.weight(true) * beyond(&part.before)
    }

    /// How much more it contributes, in the direction sought, than its size accounts for.
    pub fn excess(&self, part: &Tally) -> f64 {
        let (whole, all) = (&self.whole, self.contribution(&self.whole));
        let expected = match (self.sought, self.aggregate) {
            (Sought::Loss, _) => all.min(0.0) * part.rows() / whole.rows(),
            (Sought::Change, Aggregate::Sum) if whole.before.size() > 0.0 => {
                all * part.before.size() / whole.before.size()
            }
            _ => all * part.rows() / whole.rows(),
        };
        self.direction() * (self.contribution(part) - expected)
    }

    /// How far `part` is, in the direction sought, from behaving as `others` do. None if they cannot be compared.
    pub fn gap(&self, part: &Tally, others: &Tally) -> Option<f64> {
        let is_in_both = |tally: &Tally| tally.before.rows > 0.0 && tally.after.rows > 0.0;
        let gap = match (self.sought, self.aggregate) {
            (Sought::Change, Aggregate::Sum) => (others.before.rows > 0.0 && others.before.size() > 0.0)
                .then(|| part.growth() - others.growth() * part.before.size() / others.before.size()),
            (Sought::Change, Aggregate::Mean) => (is_in_both(part) && is_in_both(others))
                .then(|| part.after.rows * (part.change_in_mean() - others.change_in_mean())),
            _ => (others.rows() > 0.0).then(|| part.after.total - part.after.rows * others.after.mean()),
        };
        gap.map(|gap| self.direction() * gap)
    }

    /// By how many standard errors `part` differs from the rest of `pool`.
    pub fn deviations(&self, part: &Tally, pool: &Tally) -> f64 {
        let others = *pool - *part;
        if part.rows().min(others.rows()) < FEWEST_TO_TEST {
            return 0.0;
        }
        let floor = 1e-9 * (pool.before.size() + pool.after.size()) / pool.rows();
        let ratio = |gap: f64, variance: f64| gap.abs() / variance.sqrt().max(floor).max(f64::MIN_POSITIVE);
        // The wider spread counts, so that a single huge row cannot make its segment stand out.
        let error =
            |own: &Sums, other: &Sums, usual: f64| own.variance().max(usual) / own.rows + other.variance() / other.rows;
        if self.sought != Sought::Change {
            let variance = error(&part.after, &others.after, others.after.variance());
            return ratio(part.after.mean() - others.after.mean(), variance);
        }
        let later = pool.after.rows / pool.rows();
        let spread = (later * (1.0 - later) * part.rows() * others.rows() / pool.rows()).sqrt();
        let in_rows = if spread > 0.0 { (part.after.rows - later * part.rows()).abs() / spread } else { 0.0 };
        let periods = [part.before, part.after, others.before, others.after];
        if periods.iter().any(|sums| sums.rows < FEWEST_TO_TEST) {
            return in_rows;
        }
        let grows = self.aggregate == Aggregate::Sum && pool.before.losing_rows == 0.0 && others.before.total > 0.0;
        let usual = others.change_in_mean() * if grows { part.before.mean() / others.before.mean() } else { 1.0 };
        // A handful of skewed rows can look steady by luck, so they borrow some of the others' spread.
        let borrowed = |own: &Sums, other: &Sums| error(own, other, other.variance() * FEWEST_TO_TEST / own.rows);
        let variance = borrowed(&part.before, &others.before) + borrowed(&part.after, &others.after);
        in_rows.max(ratio(part.change_in_mean() - usual, variance))
    }

    pub fn amounts(&self, part: &Tally) -> Amounts {
        let value = |sums: &Sums| match self.aggregate {
            Aggregate::Sum | Aggregate::Count => Some(sums.total),
            Aggregate::Mean => (sums.rows > 0.0).then(|| sums.mean()),
        };
        let (contribution, Tally { before, after }) = (self.contribution(part), part);
        let shift = (self.sought == Sought::Change).then(|| {
            let rate = if before.rows > 0.0 { self.weight(false) * after.rows * part.change_in_mean() } else { 0.0 };
            Shift {
                before: value(before),
                rows: [before.rows as u64, after.rows as u64],
                mix: contribution - rate,
                rate,
            }
        });
        Amounts {
            rows: part.rows() as u64,
            value: value(after),
            contribution,
            losses: after.losses,
            losing_rows: after.losing_rows as u64,
            shift,
        }
    }
}
