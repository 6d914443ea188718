//! A claim that can be tested: the target differs between the groups that these columns make.

use assay_contracts::modeling::Problem;
use assay_contracts::profile::ColumnType;
use serde::{Deserialize, Serialize};

const MOST_CUTS: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hypothesis {
    factors: Vec<Factor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Factor {
    column: String,
    /// The upper ends of ranges; with none, the ranges are quantiles.
    #[serde(default)]
    cuts: Vec<f64>,
}

impl Hypothesis {
    /// The family that is fixed before looking at any row.
    pub fn each_input(problem: &Problem) -> Vec<Self> {
        let inputs = problem.inputs.iter().filter(|input| input.kind != ColumnType::Text);
        inputs.map(|input| Self { factors: vec![Factor { column: input.name.clone(), cuts: Vec::new() }] }).collect()
    }

    /// For one that a model wrote. The error is for the model to read.
    pub fn check(&self, problem: &Problem) -> Result<(), String> {
        match self.factors.as_slice() {
            [only] if only.cuts.is_empty() => return Err("one column without cuts has been tested already".to_owned()),
            [_] => {}
            [first, second] if first.column != second.column => {}
            _ => return Err("a hypothesis needs one factor, or two with different columns".to_owned()),
        }
        for Factor { column, cuts } in &self.factors {
            let input = problem.inputs.iter().find(|input| input.name == *column && input.kind != ColumnType::Text);
            let kind = input.ok_or("a factor's column must be an input whose type is not text")?.kind;
            if !cuts.is_empty() && !matches!(kind, ColumnType::Integer | ColumnType::Float) {
                return Err(format!("`{column}` is not a number, so it takes no cuts"));
            }
            if cuts.len() > MOST_CUTS || !cuts.is_sorted_by(|lower, upper| lower < upper) {
                return Err(format!("`{column}` may have up to {MOST_CUTS} cuts, in rising order"));
            }
        }
        Ok(())
    }
}
