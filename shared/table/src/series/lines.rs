//! Each series' value in each period, and the series together.

use assay_contracts::plan::Aggregate;

use super::clock::quantile;

/// A sum of readings is unknown in a period with less than this share of the usual number.
const ENOUGH_READINGS: f64 = 0.75;
/// Below this share it is plainly short; a month's length or its working days vary less.
const FULL_READINGS: f64 = 0.86;
/// A sum of series is unknown where more than this share of it had to be carried forward.
const MOST_CARRIED: f64 = 0.2;
const LEAST_SILENCE: usize = 4;

/// One for each period; None where it is unknown, or before the series starts.
pub type Values = Vec<Option<f64>>;

#[derive(Clone, Copy)]
pub enum Rule {
    /// No rows means zero.
    SumOfEvents,
    SumOfReadings,
    Mean,
}

impl Rule {
    pub fn new(aggregate: Aggregate, are_events: bool) -> Self {
        match aggregate {
            Aggregate::Mean => Self::Mean,
            Aggregate::Count => Self::SumOfEvents,
            Aggregate::Sum if are_events => Self::SumOfEvents,
            Aggregate::Sum => Self::SumOfReadings,
        }
    }

    /// `cells` are each row's period and value.
    pub fn values(self, cells: impl IntoIterator<Item = (usize, f64)>, periods: usize) -> Values {
        let mut tallies = vec![(0.0, 0.0); periods];
        for (period, value) in cells {
            tallies[period] = (tallies[period].0 + value, tallies[period].1 + 1.0);
        }
        let first = tallies.iter().position(|(_, rows)| *rows > 0.0).unwrap_or(periods);
        let usual = quantile(tallies.iter().map(|(_, rows)| *rows).filter(|rows| *rows > 0.0), 0.5);
        let value = |(period, (sum, rows)): (usize, &(f64, f64))| match self {
            Self::SumOfEvents => (period >= first).then_some(*sum),
            Self::SumOfReadings => (*rows > 0.0 && *rows >= ENOUGH_READINGS * usual).then_some(*sum),
            Self::Mean => (*rows > 0.0).then(|| sum / rows),
        };
        tallies.iter().enumerate().map(value).collect()
    }
}

/// The periods whose sum of readings is used although some are missing from it.
pub fn short_periods(cells: &[(usize, f64)]) -> Vec<usize> {
    let periods = Vec::from_iter(cells.chunk_by(|left, right| left.0 == right.0));
    let usual = quantile(periods.iter().map(|cells| cells.len() as f64), 0.5);
    // A month has four weekly readings or five.
    let is_short = |rows: f64| usual > 5.0 && (ENOUGH_READINGS * usual..FULL_READINGS * usual).contains(&rows);
    periods.iter().filter(|cells| is_short(cells.len() as f64)).map(|cells| cells[0].0).collect()
}

/// Whether a series has been zero or absent for far longer than it ever was before.
pub fn has_stopped(values: &[Option<f64>]) -> bool {
    let silences = values.split(|value| value.is_some_and(|value| value != 0.0)).skip(1).map(<[_]>::len);
    let mut silences = Vec::from_iter(silences);
    let Some(last) = silences.pop() else { return true };
    last >= LEAST_SILENCE && last > 2 * silences.into_iter().max().unwrap_or_default()
}

/// A series that has stopped adds nothing from then on.
pub fn closed(mut values: Values) -> Values {
    if has_stopped(&values)
        && let Some(last) = values.iter().rposition(Option::is_some)
    {
        values[last + 1..].fill(Some(0.0));
    }
    values
}

/// Adds series up. A gap in one is bridged by its last value, which uses nothing from the future.
pub struct Sum {
    /// The sum, the size of what was known, and the size of what was carried.
    periods: Vec<Option<[f64; 3]>>,
}

impl Sum {
    pub fn new(periods: usize) -> Self {
        Self { periods: vec![None; periods] }
    }

    pub fn add(&mut self, values: &[Option<f64>]) {
        let mut last = None;
        for (period, value) in self.periods.iter_mut().zip(values) {
            last = value.or(last);
            if let Some(last) = last {
                let tally = period.get_or_insert_default();
                tally[0] += last;
                // The floor makes a carried zero count as something unknown.
                tally[if value.is_some() { 1 } else { 2 }] += last.abs().max(1e-300);
            }
        }
    }

    pub fn values(&self) -> Values {
        let known = |[sum, known, carried]: [f64; 3]| (carried <= MOST_CARRIED * (known + carried)).then_some(sum);
        self.periods.iter().map(|period| period.and_then(known)).collect()
    }

    /// The periods whose sum is given, but holds a carried value.
    pub fn bridged(&self) -> usize {
        let both = self.periods.iter().zip(self.values());
        both.filter(|(period, value)| value.is_some() && period.is_some_and(|[.., carried]| carried > 0.0)).count()
    }
}
