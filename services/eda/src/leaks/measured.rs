//! What the screening job measured on the training rows.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Measurements {
    pub rows: u64,
    /// Fewer than `rows` when there are copies or repeated entities.
    pub independent_rows: u64,
    pub columns: Vec<Measured>,
    pub formula: Option<Formula>,
    pub flags: Option<Flags>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Measured {
    pub column: String,
    pub duration: Option<Duration>,
    /// Guessing the target from the column.
    pub lookup: Lookup,
    /// The share of the classes' variance that the column's tenths, or its categories, explain.
    pub strength: f64,
    pub bands: Option<Bands>,
    pub sides: Vec<Side>,
    /// The rows whose value turns up with one class only.
    pub mark: Option<Mark>,
    /// The same for up to three words of a text.
    pub words: Option<Mark>,
    /// The lowest tenth of an amount that starts at zero, and the commoner class.
    pub floor: Option<Mark>,
    /// It moves by a fixed step with each row of the file.
    pub counts_rows: bool,
    /// The share of rows where it equals a numeric target.
    pub equal: Option<f64>,
    /// What the target of neighbouring rows leaves unexplained, over what earlier rows alone leave.
    pub shifted: Option<f64>,
    pub average: Option<Average>,
    /// The share of entities, or of moments, where it is their total of the target.
    pub total: f64,
}

/// Cross-validated: rows wrong, or a sum of squares of ranks.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Lookup {
    pub error: f64,
    pub baseline: f64,
}

impl Lookup {
    pub fn share(self) -> f64 {
        if self.baseline > 0.0 { self.error / self.baseline } else { 1.0 }
    }
}

/// Guessing the column's few values from a numeric target.
#[derive(Clone, Copy, Deserialize)]
pub struct Bands {
    pub lookup: Lookup,
    /// How much sparser the target is where two bands meet than in their middles.
    pub valley: f64,
}

/// Some rows, and how many of them are of one class.
#[derive(Deserialize)]
pub struct Mark {
    pub rows: u64,
    pub class: String,
    pub of_class: u64,
    pub class_rows: u64,
}

impl Mark {
    pub fn coverage(&self) -> f64 {
        self.of_class as f64 / self.class_rows as f64
    }

    /// The rows that the mark gets wrong, as a share of those that naming one side always would.
    pub fn error_share(&self, all: u64) -> f64 {
        (self.rows + self.class_rows - 2 * self.of_class) as f64 / self.class_rows.min(all - self.class_rows) as f64
    }
}

/// The rows where a column is filled in, or those where it is empty.
#[derive(Deserialize)]
pub struct Side {
    pub filled: bool,
    #[serde(flatten)]
    pub mark: Mark,
}

/// Columns of two values that each mark the same class, and the rows that any of them marks.
#[derive(Deserialize)]
pub struct Flags {
    pub columns: Vec<String>,
    pub mark: Mark,
}

/// How far the mean target of rows that share a value is from that value, over what sampling would give.
#[derive(Clone, Copy, Deserialize)]
pub struct Average {
    pub ratio: f64,
    pub p_value: f64,
}

#[derive(Deserialize)]
pub struct Formula {
    pub columns: Vec<String>,
    pub form: Form,
    pub matching: u64,
    /// Those where it applies: a product needs a target above zero.
    pub rows: u64,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Sum,
    WeightedSum,
    Product,
}

/// Of the rows that have both dates, those in which the target is the time from `since` to this column.
#[derive(Deserialize)]
pub struct Duration {
    pub since: String,
    pub matching: u64,
    pub rows: u64,
}
