//! Predictions that have passed their checks, the truth, and the loss between them.

use anyhow::{Context, Result};
use assay_contracts::modeling::Problem;
use assay_contracts::profile::ROW_ID;
use assay_table::Frame;

/// No row costs more than a probability of one in a million would.
pub const LEAST_PROBABILITY: f64 = 1e-6;
const SUM_TOLERANCE: f64 = 1e-4;
const RELOAD_TOLERANCE: f64 = 1e-5;

/// For each row, a probability for each class or one predicted value.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    pub width: usize,
    /// Row after row.
    pub values: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Truth {
    /// Positions among the classes.
    Classes(Vec<usize>),
    Numbers(Vec<f64>),
}

impl Scores {
    /// Checks a job's table against the rows that were asked for. The error is for the job's author to read.
    pub fn read(table: &Frame, ids: &[i64], classes: usize) -> Result<Self, String> {
        if table.row_ids().ok().as_deref() != Some(ids) {
            return Err("the predictions are not for the rows that were asked for, in their order".to_owned());
        }
        let column = |name: String| table.numbers(&name).map_err(|_| format!("the predictions lack numbers in {name}"));
        let columns = column_names(classes).into_iter().map(column).collect::<Result<Vec<_>, _>>()?;
        let cells = (0..ids.len()).flat_map(|row| columns.iter().map(move |column| column[row]));
        let values = cells.map(|cell| cell.filter(|value| value.is_finite())).collect::<Option<_>>();
        let scores = Self { width: columns.len(), values: values.ok_or("a prediction is missing or infinite")? };
        let is_distribution =
            |row: &[f64]| row.iter().all(|p| *p >= 0.0) && (row.iter().sum::<f64>() - 1.0).abs() <= SUM_TOLERANCE;
        if classes > 0 && !scores.rows().all(is_distribution) {
            return Err("a row's probabilities are negative, or do not add up to one".to_owned());
        }
        Ok(if classes > 0 { scores.normalised() } else { scores })
    }

    pub fn normalised(mut self) -> Self {
        for row in self.values.chunks_mut(self.width) {
            let total: f64 = row.iter().sum();
            row.iter_mut().for_each(|probability| *probability /= total);
        }
        self
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn rows(&self) -> std::slice::Chunks<'_, f64> {
        self.values.chunks(self.width)
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    pub fn column(&self, position: usize) -> Vec<f64> {
        self.rows().map(|row| row[position]).collect()
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        Self { width: self.width, values: rows.iter().flat_map(|row| self.row(*row)).copied().collect() }
    }

    /// The rows of each part in turn. There is at least one part.
    pub fn concat(parts: Vec<Self>) -> Self {
        Self { width: parts[0].width, values: parts.into_iter().flat_map(|part| part.values).collect() }
    }

    /// The weighted sum of one part or more, which are for the same rows.
    pub fn weighted(parts: &[(f64, &Self)]) -> Self {
        let cell = |index: usize| parts.iter().map(|(weight, part)| weight * part.values[index]).sum();
        Self { width: parts[0].1.width, values: (0..parts[0].1.values.len()).map(cell).collect() }
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        let scale = self.values.iter().fold(0.0_f64, |largest, value| largest.max(value.abs()));
        let close = |(left, right): (&f64, &f64)| (left - right).abs() <= RELOAD_TOLERANCE * scale;
        self.values.len() == other.values.len() && self.values.iter().zip(&other.values).all(close)
    }

    /// A table of these columns alone.
    pub fn table(&self, ids: &[i64], columns: &[usize]) -> Result<Frame> {
        let mut table = Frame::new().with(ROW_ID, ids.to_vec())?;
        for position in columns {
            table = table.with(&position.to_string(), self.column(*position))?;
        }
        Ok(table)
    }
}

fn column_names(classes: usize) -> Vec<String> {
    if classes == 0 { vec!["value".to_owned()] } else { (0..classes).map(|class| format!("p{class}")).collect() }
}

/// The first class with the largest probability.
pub fn likeliest(row: &[f64]) -> usize {
    (0..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl Truth {
    pub fn read(table: &Frame, problem: &Problem) -> Result<Self> {
        let truth = if problem.classes.is_empty() {
            table.numbers(&problem.target)?.into_iter().collect::<Option<_>>().map(Self::Numbers)
        } else {
            let position =
                |label: Option<String>| problem.classes.iter().position(|class| Some(class) == label.as_ref());
            table.texts(&problem.target)?.into_iter().map(position).collect::<Option<_>>().map(Self::Classes)
        };
        truth.context("a labelled row has no usable target")
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        match self {
            Self::Classes(classes) => Self::Classes(rows.iter().map(|row| classes[*row]).collect()),
            Self::Numbers(numbers) => Self::Numbers(rows.iter().map(|row| numbers[*row]).collect()),
        }
    }

    /// The prediction that needs no inputs: the class shares, with half a row added to each, or the mean.
    pub fn usual(&self, classes: usize) -> Vec<f64> {
        match self {
            Self::Classes(labels) => {
                let mut counts = vec![0.5; classes];
                labels.iter().for_each(|class| counts[*class] += 1.0);
                counts.iter().map(|count| count / (labels.len() as f64 + 0.5 * classes as f64)).collect()
            }
            Self::Numbers(numbers) => vec![mean(numbers)],
        }
    }

    /// Each row's log loss or squared error.
    pub fn row_losses<'a>(&self, rows: impl Iterator<Item = &'a [f64]>) -> Vec<f64> {
        match self {
            Self::Classes(labels) => rows.zip(labels).map(|(row, is)| -row[*is].max(LEAST_PROBABILITY).ln()).collect(),
            Self::Numbers(numbers) => rows.zip(numbers).map(|(row, is)| (row[0] - is).powi(2)).collect(),
        }
    }

    /// Log loss, or root mean squared error, from [`Self::row_losses`].
    pub fn summarise(&self, row_losses: &[f64]) -> f64 {
        match self {
            Self::Classes(_) => mean(row_losses),
            Self::Numbers(_) => mean(row_losses).sqrt(),
        }
    }

    pub fn loss(&self, scores: &Scores) -> f64 {
        self.summarise(&self.row_losses(scores.rows()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(ids: [i64; 2], first: [f64; 2], second: [f64; 2]) -> Result<Scores, String> {
        let table = Frame::new().with(ROW_ID, ids.to_vec()).unwrap();
        Scores::read(&table.with("p0", first.to_vec()).unwrap().with("p1", second.to_vec()).unwrap(), &[3, 8], 2)
    }

    #[test]
    fn only_probabilities_for_the_right_rows_pass() {
        assert_eq!(read([3, 8], [0.25, 1.0], [0.75, 0.0]).unwrap().values, [0.25, 0.75, 1.0, 0.0]);
        assert!(read([8, 3], [0.25, 1.0], [0.75, 0.0]).unwrap_err().contains("rows"));
        assert!(read([3, 8], [f64::NAN, 1.0], [0.75, 0.0]).unwrap_err().contains("missing"));
        assert!(read([3, 8], [1.0, 1.0], [1.0, 0.0]).unwrap_err().contains("add up"));
        assert!(read([3, 8], [1.5, 1.0], [-0.5, 0.0]).unwrap_err().contains("negative"));
        assert!(Scores::read(&Frame::new().with(ROW_ID, vec![3_i64]).unwrap(), &[3], 0).unwrap_err().contains("value"));
    }

    #[test]
    fn losses_match_their_definitions() {
        let probabilities = Scores { width: 2, values: vec![0.9, 0.1, 0.2, 0.8, 1.0, 0.0] };
        let expected = -(0.9_f64.ln() + 0.8_f64.ln() + 1e-6_f64.ln()) / 3.0;
        assert!((Truth::Classes(vec![0, 1, 1]).loss(&probabilities) - expected).abs() < 1e-12);
        assert_eq!(Truth::Numbers(vec![1.0, 9.0]).loss(&Scores { width: 1, values: vec![2.0, 2.0] }), 5.0);
    }

    #[test]
    fn the_usual_prediction_rules_out_no_class() {
        assert_eq!(Truth::Classes(vec![0, 0, 0]).usual(2), [0.875, 0.125]);
    }
}
