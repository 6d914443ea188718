//! A claim that can be tested: the target differs between the groups that these columns make.

use assay_contracts::exploration::Pattern;
use assay_contracts::modeling::{Input, Problem};
use assay_contracts::profile::ColumnType;
use serde::{Deserialize, Serialize};

const MOST_CUTS: usize = 4;
/// Every job reads the whole table, so a few large ones are quicker than many small ones.
const MOST_BRANCHES: usize = 3;
const FEWEST_IN_BRANCH: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hypothesis {
    pub factors: Vec<Factor>,
    /// A model may propose only groups.
    #[serde(skip_deserializing)]
    pub pattern: Pattern,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Factor {
    pub column: String,
    /// The upper ends of ranges; with none, the ranges are quantiles.
    #[serde(default)]
    cuts: Vec<f64>,
}

impl Factor {
    pub fn whole(column: &str) -> Self {
        Self { column: column.to_owned(), cuts: Vec::new() }
    }
}

impl Hypothesis {
    /// Those that are fixed before looking at any row, as named branches that run side by side.
    pub fn fixed(problem: &Problem) -> Vec<(String, Vec<Self>)> {
        let (mut each_input, mut over_time) = (Vec::new(), Vec::new());
        for input in problem.inputs.iter().filter(|input| input.kind != ColumnType::Text) {
            let about = |pattern: &Pattern| Self { factors: vec![Factor::whole(&input.name)], pattern: *pattern };
            match time_patterns(input).filter(|_| problem.time.as_ref() == Some(&input.name)) {
                Some(patterns) => over_time.extend(patterns.iter().map(about)),
                None => each_input.push(about(&Pattern::Groups)),
            }
        }
        let parts = each_input.chunks(each_input.len().div_ceil(MOST_BRANCHES).max(FEWEST_IN_BRANCH)).zip(1..);
        let parts = parts.map(|(part, number)| (format!("test each input, part {number}"), part.to_vec()));
        parts.chain((!over_time.is_empty()).then(|| ("test over time".to_owned(), over_time))).collect()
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

fn time_patterns(input: &Input) -> Option<&'static [Pattern]> {
    const ALL: &[Pattern] = &[Pattern::Trend, Pattern::Break, Pattern::Month, Pattern::Weekday, Pattern::Hour];
    match input.kind {
        ColumnType::Datetime => Some(ALL),
        ColumnType::Date => Some(&ALL[..4]),
        ColumnType::Integer | ColumnType::Float => Some(&ALL[..2]),
        _ => None,
    }
}
