//! Which built-in candidates the budget buys, and on how many rows. Counts decide that, never the clock.

use crate::learners::Boosting::{Deep, FromLine, Randomised, Shallow, Usual, WithHistory, WithPairs};
use crate::learners::Learner::{Additive, Boosted, Discriminant, ExtraTrees, Linear, Network, Process, RandomForest};
use crate::learners::{Learner, Shape};

/// Rows times columns that cross-validation may use, for each second of the budget.
const CELLS_A_SECOND: f64 = 50_000.0;
const FEWEST_SEARCH_ROWS: usize = 3000;
/// The winner is fitted twice where a candidate is fitted once for each fold, so it can afford more rows.
const FINAL_ROWS_PER_SEARCH_ROW: usize = 3;
/// One of the boosted trees' two final fits may take this share of the budget.
const FINAL_SHARE: f64 = 0.5;
/// The cells that a final fit can hold in a job's memory, several times over.
const MOST_FINAL_CELLS: f64 = 30e6;
/// Starting a job, reading its tables, and storing what it wrote.
const SECONDS_A_JOB: f64 = 0.09;
/// Rows that the winner predicts to explain itself, besides the table's own.
const EXPLAINING_ROWS: f64 = 30_000.0;
/// Below this many rows, smooth learners tend to beat trees, so they are bought first.
const SMALL_TABLE: usize = 2500;

#[derive(Clone, Debug, PartialEq)]
pub struct Size {
    pub search_rows: usize,
    /// For the usual boosted trees.
    pub final_rows: usize,
    /// For the other built-in learners.
    pub slow_final_rows: usize,
    learners: Vec<Learner>,
}

impl Size {
    pub fn new(budget_seconds: u32, rows: usize, shape: &Shape) -> Self {
        let budget = f64::from(budget_seconds.max(1));
        // Even a row of one input takes some work.
        let row_cells = shape.columns.max(8.0) * (shape.outputs() / 2.0).ceil();
        let search_rows = ((budget * CELLS_A_SECOND / row_cells) as usize).max(FEWEST_SEARCH_ROWS);
        let searched = rows.clamp(1, search_rows);
        let cost = |learner: Learner| {
            let shares: &[f64] = if shape.forward { &[0.2, 0.4, 0.6, 0.8] } else { &[0.8; 5] };
            let fits =
                shares.iter().map(|share| SECONDS_A_JOB + learner.seconds_to_fit(shape, share * searched as f64));
            // About half of the candidates end up in the blend.
            fits.sum::<f64>() + learner.seconds_to_predict(shape, rows as f64 + EXPLAINING_ROWS) / 2.0
        };
        // Seconds of one core. Two cores share them, and a small budget leaves room for the final fits as well.
        let allowance = budget * (0.6 + 0.025 * budget).min(1.2);
        let rounds = ((budget * 7e6 / (searched as f64 * row_cells)) as usize).clamp(50, 170);
        let mut learners = vec![Boosted { kind: Usual, rounds, checks: 1 }, Additive { trend: false }];
        for wish in wishes(searched, rows > search_rows, shape) {
            let mut wanted = learners.clone();
            match wanted.iter_mut().find(|learner| learner.name() == wish.name()) {
                Some(weaker) => *weaker = wish,
                None => wanted.push(wish),
            }
            if wanted.iter().copied().map(cost).sum::<f64>() <= allowance {
                learners = wanted;
            }
        }

        let slow_final_rows = search_rows.saturating_mul(FINAL_ROWS_PER_SEARCH_ROW);
        let affordable = |rows: &usize| {
            let rows = *rows as f64;
            rows * row_cells <= MOST_FINAL_CELLS && learners[0].seconds_to_fit(shape, rows) <= FINAL_SHARE * budget
        };
        let larger = (FINAL_ROWS_PER_SEARCH_ROW..).map(|times| search_rows.saturating_mul(times));
        let final_rows = larger.take_while(affordable).last().unwrap_or(slow_final_rows);
        Self { search_rows, final_rows, slow_final_rows, learners }
    }

    /// Each candidate's name and Python.
    pub fn candidates(&self) -> Vec<(&'static str, String)> {
        let others = self.learners[1..].iter().map(|other| (other.name(), other.source(Some(self.slow_final_rows))));
        [(self.learners[0].name(), self.boosted_trees())].into_iter().chain(others).collect()
    }

    pub fn boosted_trees(&self) -> String {
        self.learners[0].source(None)
    }
}

/// What to buy, most useful first. A learner that comes again replaces its weaker self. The list ends where more work
/// stops helping, so a large budget is not spent.
fn wishes(rows: usize, sampled: bool, shape: &Shape) -> Vec<Learner> {
    // Few rows make one inner fold a poor judge of when to stop.
    let checks = if rows < 1200 { 3 } else { 1 + usize::from(rows < SMALL_TABLE) };
    let boosted = |kind, rounds| Boosted { kind, rounds, checks };
    let process = |centres, tuning_rows| Process { centres, tuning_rows };
    let network = |networks, steps| Network { networks, steps };
    let first = match (rows < SMALL_TABLE, sampled) {
        (true, _) => vec![process(400, 300), ExtraTrees { trees: 80 }, boosted(Randomised, 300), boosted(Usual, 300)],
        (false, false) => vec![boosted(Usual, 300), boosted(Randomised, 300), process(300, 350), network(2, 800)],
        (false, true) => vec![boosted(Usual, 300), boosted(Usual, 500), network(2, 1500), boosted(Randomised, 300)],
    };
    let rest = [
        boosted(WithPairs, 300),
        boosted(FromLine, 300),
        Discriminant,
        network(3, 1200),
        process(700, 500),
        ExtraTrees { trees: 100 },
        boosted(Shallow, 450),
        Linear,
        boosted(Randomised, 700),
        network(5, 2000),
        boosted(Usual, 700),
        boosted(Deep, 300),
        process(1200, 700),
        RandomForest { trees: 100 },
        ExtraTrees { trees: 250 },
        boosted(FromLine, 700),
        boosted(WithHistory, 700),
        boosted(WithPairs, 700),
        boosted(Deep, 700),
        boosted(Usual, 1250),
        network(10, 4000),
        process(2000, 1000),
    ];
    let suits = |learner: &Learner| match learner {
        Discriminant => shape.classes > 0 && rows < SMALL_TABLE,
        Linear => rows < SMALL_TABLE || shape.forward,
        Additive { trend: true } => shape.forward && !sampled,
        Boosted { kind: WithHistory, .. } => shape.forward && !sampled && shape.numbers > 0.0,
        Boosted { kind: WithPairs, .. } => shape.numbers > 1.0,
        _ => true,
    };
    let about_time = [boosted(WithHistory, 300), boosted(FromLine, 300), Additive { trend: true }];
    about_time.into_iter().filter(|_| shape.forward).chain(first).chain(rest).filter(suits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHAPE: Shape = Shape { columns: 20.0, width: 45.0, numbers: 10.0, texts: 0.0, classes: 2, forward: false };

    fn names(budget: u32, rows: usize, shape: Shape) -> Vec<&'static str> {
        Size::new(budget, rows, &shape).candidates().into_iter().map(|(name, _)| name).collect()
    }

    #[test]
    fn a_larger_budget_buys_more_until_more_would_not_help() {
        assert_eq!(names(0, 300, SHAPE), ["Boosted trees", "Additive model"]);
        let counts = [1, 10, 30].map(|budget| names(budget, 6000, SHAPE).len());
        assert!(counts[0] < counts[1] && counts[1] < counts[2], "{counts:?}");
        assert_eq!(Size::new(600, 500, &SHAPE).learners, Size::new(u32::MAX, 500, &SHAPE).learners);
    }

    #[test]
    fn a_large_table_is_sampled_and_boosting_gets_the_most_rows() {
        let size = Size::new(15, 1_000_000, &SHAPE);
        assert!(size.search_rows < size.slow_final_rows && size.slow_final_rows < size.final_rows, "{size:?}");
        assert!(size.final_rows < 1_000_000 && !size.boosted_trees().contains("most_rows"));
    }

    #[test]
    fn lags_and_trends_are_only_for_a_time_split() {
        let about_time = |name: &&str| name.contains("lags") || name.contains("trend");
        assert_eq!(names(60, 3000, SHAPE).into_iter().filter(about_time).count(), 0);
        assert_eq!(names(60, 3000, Shape { forward: true, ..SHAPE }).into_iter().filter(about_time).count(), 2);
    }
}
