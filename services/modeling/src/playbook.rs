//! The built-in candidates, and how much work the budget buys. Counts decide that, never the clock.

/// Rows times inputs that cross-validation may use, for each second of the budget.
const CELLS_A_SECOND: usize = 50_000;
const FEWEST_SEARCH_ROWS: usize = 3000;
/// The winner is fitted twice where a candidate is fitted once for each fold, so it can afford more rows.
const FINAL_ROWS_PER_SEARCH_ROW: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub search_rows: usize,
    pub final_rows: usize,
    rounds: usize,
    trees: usize,
}

impl Size {
    pub fn new(budget_seconds: u32, rows: usize, inputs: usize, classes: usize) -> Self {
        let budget = budget_seconds.max(1) as usize;
        // Boosting grows a tree for each class, and even a row of one input takes some work.
        let width = inputs.max(8) * if classes > 2 { classes.div_ceil(2) } else { 1 };
        let search_rows = (budget * CELLS_A_SECOND / width).max(FEWEST_SEARCH_ROWS);
        let cells = rows.clamp(1, search_rows) * width;
        Self {
            search_rows,
            final_rows: search_rows * FINAL_ROWS_PER_SEARCH_ROW,
            rounds: (budget * 7_000_000 / cells).clamp(50, 2000),
            trees: (budget * 800_000 / cells).clamp(20, (20 * budget).clamp(40, 300)),
        }
    }

    /// Each candidate's name and Python.
    pub fn candidates(&self) -> [(&'static str, String); 3] {
        [
            ("Extra trees", script("extra_trees", &format!(", trees={}", self.trees))),
            ("Boosted trees", self.boosted_trees()),
            ("Additive model", script("additive", "")),
        ]
    }

    pub fn boosted_trees(&self) -> String {
        let learning_rate = (25.0 / self.rounds as f64).clamp(0.03, 0.15);
        script("boosted_trees", &format!(", rounds={}, learning_rate={learning_rate:.3}", self.rounds))
    }
}

fn script(learner: &str, settings: &str) -> String {
    format!(
        "from assaykit.learners import Model, {learner}
from assaykit.training import Training, run


def train(data: Training) -> Model:
    return {learner}(data{settings})


run(train)
"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_larger_budget_buys_more_and_a_larger_table_is_sampled() {
        let (small, large) = (Size::new(2, 6000, 20, 2), Size::new(20, 6000, 20, 2));
        assert!(small.rounds < large.rounds && small.trees < large.trees && small.search_rows < large.search_rows);
        assert!(Size::new(10, 1_000_000, 20, 2).final_rows < 100_000);
        assert_eq!(Size::new(10, 1_000_000, 20, 2), Size::new(10, 50_000_000, 20, 2));
        assert!(Size::new(0, 0, 0, 0).rounds > 0);
    }
}
