//! The built-in learners: the Python that calls each, and what it is expected to cost.
//!
//! Costs are seconds of one core, fitted to the process times from `loadtests/models.py`. They only size the work.

use std::collections::BTreeSet;

use assay_contracts::modeling::Problem;
use assay_contracts::plan::SplitKind;
use assay_contracts::profile::ColumnType;
use assay_table::Frame;

const ROWS_LOOKED_AT: usize = 2000;
const TEXT_COLUMNS: u32 = 45;

/// What the cost of learning from a table depends on, besides its rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// Columns as trees see them.
    pub columns: f64,
    /// Columns once categories are indicators.
    pub width: f64,
    pub numbers: f64,
    pub texts: f64,
    /// Zero for a numeric target.
    pub classes: usize,
    /// Later rows are predicted from earlier ones.
    pub forward: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Learner {
    Linear,
    Additive { trend: bool },
    Discriminant,
    Process { centres: usize, tuning_rows: usize },
    Network { networks: usize, steps: usize },
    ExtraTrees { trees: usize },
    RandomForest { trees: usize },
    Boosted { kind: Boosting, rounds: usize, checks: usize },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Boosting {
    Usual,
    Shallow,
    Deep,
    Randomised,
    FromLine,
    WithPairs,
    WithHistory,
}

impl Shape {
    pub fn of(table: &Frame, problem: &Problem) -> anyhow::Result<Self> {
        let every = table.len().div_ceil(ROWS_LOOKED_AT).max(1);
        let some = table.take(&Vec::from_iter((0..table.len()).step_by(every)))?;
        let (classes, forward) = (problem.classes.len(), problem.split == SplitKind::Time);
        let mut shape = Self { columns: 0.0, width: 0.0, numbers: 0.0, texts: 0.0, classes, forward };
        for input in &problem.inputs {
            let (columns, width) = match input.kind {
                ColumnType::Category => match BTreeSet::from_iter(some.texts(&input.name)?).len() {
                    ..=2 => (1, 1),
                    levels @ ..=12 => (1, levels),
                    levels => (3, levels.min(30) + 2),
                },
                ColumnType::Text => (TEXT_COLUMNS, 60),
                ColumnType::Date | ColumnType::Datetime => (4, 25),
                _ => (1, 2),
            };
            shape.columns += f64::from(columns);
            shape.width += width as f64;
            shape.numbers += f64::from(matches!(input.kind, ColumnType::Integer | ColumnType::Float));
            shape.texts += f64::from(input.kind == ColumnType::Text);
        }
        Ok(shape)
    }

    /// Boosting grows a tree for each of several classes.
    pub fn outputs(&self) -> f64 {
        if self.classes > 2 { self.classes as f64 } else { 1.0 }
    }

    fn encoding(&self, rows: f64) -> f64 {
        (self.columns - self.texts * f64::from(TEXT_COLUMNS)) * (2e-3 + 2e-7 * rows) + self.texts * (0.04 + 8e-5 * rows)
    }

    fn penalised(&self, rows: f64, width: f64) -> f64 {
        let descent =
            if self.classes > 0 { 80.0 * (1e-4 + rows * (width + 60.0) * 4e-10 * self.outputs()) } else { 0.0 };
        descent + 1.5e-10 * width.powi(3) + rows * width * (2e-8 + 4e-11 * width)
    }
}

impl Learner {
    /// In the reader's words.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "Linear model",
            Self::Additive { trend: false } => "Additive model",
            Self::Additive { trend: true } => "Additive model with a trend and lags",
            Self::Discriminant => "Discriminant analysis",
            Self::Process { .. } => "Gaussian process",
            Self::Network { .. } => "Neural networks",
            Self::ExtraTrees { .. } => "Extra trees",
            Self::RandomForest { .. } => "Random forest",
            Self::Boosted { kind, .. } => match kind {
                Boosting::Usual => "Boosted trees",
                Boosting::Shallow => "Shallow boosted trees",
                Boosting::Deep => "Deep boosted trees",
                Boosting::Randomised => "Randomised boosted trees",
                Boosting::FromLine => "Boosted trees on a linear model",
                Boosting::WithPairs => "Boosted trees with ratios",
                Boosting::WithHistory => "Boosted trees with lags",
            },
        }
    }

    /// A whole job. With `most_rows`, it learns from a sample of a larger table.
    pub fn source(self, most_rows: Option<usize>) -> String {
        let (function, settings) = match self {
            Self::Linear => ("linear", String::new()),
            Self::Additive { trend } => ("additive", if trend { ", trend=True" } else { "" }.to_owned()),
            Self::Discriminant => ("discriminant", String::new()),
            Self::Process { centres, tuning_rows } => {
                ("gaussian_process", format!(", centres={centres}, tuning_rows={tuning_rows}"))
            }
            Self::Network { networks, steps } => ("neural_network", format!(", networks={networks}, steps={steps}")),
            Self::ExtraTrees { trees } => ("extra_trees", format!(", trees={trees}")),
            Self::RandomForest { trees } => ("random_forest", format!(", trees={trees}")),
            Self::Boosted { kind, rounds, checks } => {
                let (travel, extra) = match kind {
                    Boosting::Usual => (25.0, ""),
                    Boosting::Shallow => (45.0, ", shape=\"shallow\""),
                    Boosting::Deep => (20.0, ", shape=\"deep\", multiplicative=True"),
                    Boosting::Randomised => (35.0, ", shape=\"randomised\", multiplicative=True"),
                    Boosting::FromLine => (20.0, ", from_line=True"),
                    Boosting::WithPairs | Boosting::WithHistory => (25.0, ", multiplicative=True"),
                };
                let rate = (travel / rounds as f64).clamp(0.02, 0.15);
                ("boosted_trees", format!(", rounds={rounds}, learning_rate={rate:.3}, checks={checks}{extra}"))
            }
        };
        let wrapper = match self {
            Self::Boosted { kind: Boosting::WithPairs, .. } => Some("with_pairs"),
            Self::Boosted { kind: Boosting::WithHistory, .. } | Self::Additive { trend: true } => Some("with_history"),
            _ => None,
        };
        let (imports, call) = match wrapper {
            Some(wrapper) => (
                format!("{function}, {wrapper}"),
                format!("{wrapper}(data, lambda wider: {function}(wider{settings}))"),
            ),
            None => (function.to_owned(), format!("{function}(data{settings})")),
        };
        let sample = most_rows.map(|rows| format!(", most_rows={rows}")).unwrap_or_default();
        format!(
            "from assaykit.learners import {imports}
from assaykit.training import Training, run


def train(data: Training):
    return {call}


run(train{sample})
"
        )
    }

    /// For boosting and networks, the cost if early stopping comes fairly late.
    pub fn seconds_to_fit(self, shape: &Shape, rows: f64) -> f64 {
        let learning = match self {
            Self::Linear => shape.penalised(rows, shape.width),
            Self::Additive { .. } => shape.penalised(rows, 1.3 * shape.width + 9.0 * shape.numbers.min(60.0)),
            Self::Discriminant => shape.penalised(rows, shape.width) / 2.0,
            Self::Process { centres, tuning_rows } => {
                let (centres, tuned) = (rows.min(centres as f64), rows.min(tuning_rows as f64));
                let tuning = 20.0 * tuned * tuned * (2e-8 + 3e-11 * tuned + 1e-10 * shape.width);
                let closeness = rows * centres * (1.5e-8 + 3e-11 * centres);
                2.0 * (tuning + closeness + shape.penalised(rows, centres + shape.width))
            }
            Self::Network { networks, steps } => {
                (networks * steps) as f64 * (1.7e-4 + 1e-6 * shape.width) * (rows / 4000.0).clamp(0.6, 1.0)
            }
            Self::ExtraTrees { trees } | Self::RandomForest { trees } => {
                trees as f64 * (1e-3 + 5e-8 * rows * (shape.width.min(80.0) + 10.0))
            }
            Self::Boosted { kind, rounds, checks } => {
                let (depth, added, start) = match kind {
                    Boosting::Usual | Boosting::Randomised => (1.0, 0.0, 0.0),
                    Boosting::Shallow => (0.4, 0.0, 0.0),
                    Boosting::Deep => (2.0, 0.0, 0.0),
                    Boosting::FromLine => (0.8, 0.0, shape.encoding(rows) + shape.penalised(rows, shape.width)),
                    Boosting::WithPairs => (1.0, 6.0, 0.08),
                    Boosting::WithHistory => (1.0, 15.0, 0.05),
                };
                let columns = shape.columns + added + 10.0;
                let round = 7e-5 + depth * columns * (2.2e-7 * rows.sqrt() + 1e-9 * rows);
                // Class labels are noisy, so boosting stops sooner on them.
                let used = if shape.classes > 0 { 0.5 } else { 1.0 };
                start + used * (rounds * (checks + 1)) as f64 * round * shape.outputs()
            }
        };
        shape.encoding(rows) + learning
    }

    pub fn seconds_to_predict(self, shape: &Shape, rows: f64) -> f64 {
        let row = match self {
            Self::Linear | Self::Additive { .. } | Self::Discriminant => 2e-8 * (shape.width + 9.0 * shape.numbers),
            Self::Process { centres, .. } => 1.5e-8 * centres as f64,
            Self::Network { networks, .. } => 2e-6 * networks as f64,
            Self::ExtraTrees { trees } | Self::RandomForest { trees } => 1e-7 * trees as f64,
            Self::Boosted { rounds, .. } => 5e-8 * rounds as f64 * shape.outputs(),
        };
        rows * (row + 1e-7 * shape.columns + 3e-5 * shape.texts)
    }
}
