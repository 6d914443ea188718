//! Moves a value back from the end of the cell on its left, as when a separator was lost: `Bath UK` beside a gap.

use std::collections::{BTreeSet, HashSet};

use assay_table::Result;
use serde::{Deserialize, Serialize};

use super::{Scope, Subject};
use crate::changes::Rule;
use crate::typed::Typed;

const FEWEST_SPILLS: usize = 3;
const MOST_VALUES: usize = 5000;
/// Where the right column has a value, at most this share of the left cells may end in one. More is a way of writing.
const MOST_LOOKALIKES: f64 = 0.01;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Spill {
    left: String,
    right: String,
    /// What the right column holds.
    values: BTreeSet<String>,
    /// Left values that end like a spill and are whole as they are: they occur beside a value too.
    whole: BTreeSet<String>,
}

pub(super) fn fit(training: &Typed, subjects: &[Subject]) -> Result<Vec<Spill>> {
    let mut spills = Vec::new();
    for (left, right) in subjects.iter().zip(subjects.iter().skip(1)) {
        // The log shows the left cell, so it must not hold the right one's personal value.
        let may_mend = left.scope.min(right.scope) == Scope::Everything && left.is_personal >= right.is_personal;
        let (lefts, rights) = (training.frame.column(&left.name)?, training.frame.column(&right.name)?);
        if let Some((heads, tails)) = lefts.strs().zip(rights.strs()).filter(|_| may_mend && rights.missing() > 0) {
            spills.extend(examine(left, right, &Vec::from_iter(heads.zip(tails))));
        }
    }
    Ok(spills)
}

fn examine(left: &Subject, right: &Subject, rows: &[(Option<&str>, Option<&str>)]) -> Option<Spill> {
    let values: HashSet<&str> = rows.iter().filter_map(|(_, tail)| Some((*tail)?.trim())).collect();
    let values = (values.len() <= MOST_VALUES).then(|| values.into_iter().map(String::from).collect())?;
    let mut spill = Spill { left: left.name.clone(), right: right.name.clone(), values, whole: BTreeSet::new() };
    let cells = |beside_value: bool| {
        rows.iter().filter(move |(_, tail)| tail.is_some() == beside_value).filter_map(|(head, _)| *head)
    };
    let heads: Vec<&str> = cells(false).filter_map(|cell| Some(spill.parts(cell)?.0)).collect();
    if heads.len() < FEWEST_SPILLS {
        return None;
    }
    let usual: HashSet<&str> = cells(true).map(str::trim).collect();
    let lookalikes: Vec<&str> = cells(true).filter(|cell| spill.parts(cell).is_some()).collect();
    let is_borne_out = 3 * heads.iter().filter(|head| usual.contains(*head)).count() >= heads.len()
        && lookalikes.len() as f64 <= MOST_LOOKALIKES * cells(true).count() as f64;
    spill.whole = lookalikes.into_iter().map(String::from).collect();
    is_borne_out.then_some(spill)
}

impl Spill {
    pub fn reads(&self) -> [&str; 2] {
        [&self.left, &self.right]
    }

    /// The longest ending that is a value of the right column, and what comes before it.
    fn parts<'a>(&self, cell: &'a str) -> Option<(&'a str, &'a str)> {
        let is_separator = |c: char| c.is_whitespace() || ",;|".contains(c);
        let parts = |(at, separator): (usize, &str)| {
            (cell[..at].trim_end_matches(is_separator).trim_start(), cell[at + separator.len()..].trim())
        };
        let mut splits = cell.match_indices(is_separator).map(parts);
        splits.find(|(head, tail)| !head.is_empty() && self.values.contains(*tail) && !self.whole.contains(cell))
    }

    pub fn apply(&self, typed: &mut Typed) -> Result<()> {
        let (Ok(left), Ok(right)) = (typed.frame.column(&self.left).cloned(), typed.frame.column(&self.right)) else {
            return Ok(());
        };
        let beside_gaps = left.strs().into_iter().flatten().enumerate().filter(|(row, _)| !right.has_value(*row));
        let found: Vec<_> = beside_gaps.filter_map(|(row, cell)| Some((row, self.parts(cell?)?))).collect();
        typed.edit(&self.left, found.iter().map(|(row, (head, _))| (*row, Rule::Spilt, Some(*head))))?;
        typed.edit(&self.right, found.iter().map(|(row, (_, tail))| (*row, Rule::Spilt, Some(*tail))))
    }
}
