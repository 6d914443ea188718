//! A claim that can be tested: the target differs between the groups that these columns make.

use assay_contracts::exploration::Pattern;
use assay_contracts::inquiry::Derived;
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

    pub fn about(column: &str) -> Self {
        Self { factors: vec![Factor::whole(column)], pattern: Pattern::Groups }
    }

    pub fn each_input(problem: &Problem) -> Vec<Self> {
        let grouped = problem.inputs.iter().filter(|input| input.kind != ColumnType::Text);
        grouped.map(|input| Self::about(&input.name)).collect()
    }

    pub fn names(&self, column: &str) -> bool {
        self.factors.iter().any(|factor| factor.column == column)
    }

    pub fn has_same_columns(&self, other: &Self) -> bool {
        self.factors.len() == other.factors.len() && self.factors.iter().all(|factor| other.names(&factor.column))
    }

    /// For one that an inquiry wrote; `derived` are among the problem's inputs. The error is for its author to read.
    pub fn check(&self, problem: &Problem, derived: &[Derived]) -> Result<(), String> {
        match self.factors.as_slice() {
            [only] if only.cuts.is_empty() && !derived.iter().any(|made| made.name == only.column) => {
                return Err("one input without cuts has been tested already".to_owned());
            }
            [_] => {}
            [first, second] if first.column != second.column => {}
            _ => return Err("a hypothesis needs one factor, or two with different columns".to_owned()),
        }
        for Factor { column, cuts } in &self.factors {
            let input = problem.inputs.iter().find(|input| input.name == *column && input.kind != ColumnType::Text);
            let kind = input.ok_or("a factor's column must be derived, or an input whose type is not text")?.kind;
            if !cuts.is_empty() && !matches!(kind, ColumnType::Integer | ColumnType::Float) {
                return Err(format!("{column:?} is not a number, so it takes no cuts"));
            }
            if cuts.len() > MOST_CUTS || !cuts.is_sorted_by(|lower, upper| lower < upper) {
                return Err(format!("{column:?} may have up to {MOST_CUTS} cuts, in rising order"));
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

#[cfg(test)]
pub mod tests {
    use serde_json::{Value, json};

    use super::*;

    pub fn problem() -> Problem {
        let inputs = [("pm10", "float"), ("town", "category"), ("notes", "text"), ("7", "integer")];
        let inputs = inputs.map(|(name, kind)| json!({"name": name, "type": kind}));
        let fields = json!({"target": "ill", "classes": ["no", "yes"], "inputs": inputs, "split": "random", "seed": 0});
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_suggested_hypothesis_is_new_and_testable() {
        let proposed = |factors: Value| {
            serde_json::from_value::<Hypothesis>(json!({"factors": factors})).unwrap().check(&problem(), &[]).is_ok()
        };
        assert!(proposed(json!([{"column": "pm10", "cuts": [20, 50]}])));
        assert!(proposed(json!([{"column": "pm10"}, {"column": "town"}])));
        for factors in [
            json!([]),
            json!([{"column": "pm10"}]),
            json!([{"column": "pm10", "cuts": [50, 20]}]),
            json!([{"column": "town", "cuts": [1]}]),
            json!([{"column": "town"}, {"column": "town"}]),
            json!([{"column": "town"}, {"column": "notes"}]),
            json!([{"column": "town"}, {"column": "ill"}]),
        ] {
            assert!(!proposed(factors.clone()), "{factors}");
        }
    }
}
