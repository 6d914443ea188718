//! Mends a cell from another column that all but determines it, as a postcode does a town.

use std::collections::{BTreeMap, BTreeSet};

use assay_contracts::cleaning::Doubt;
use serde::{Deserialize, Serialize};

use super::doubt;
use super::likeness::slip;
use super::values::{Value, Values};
use crate::changes::Rule;

/// The rule and the new value, by row.
pub(super) type Edits<'a> = BTreeMap<usize, (Rule, &'a str)>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Dependency {
    /// The column that determines.
    pub on: String,
    /// By the key of that column's value. Only values that several training rows agree on.
    pub expected: BTreeMap<String, Expected>,
    /// Keys that are usual for some value of `on`. They are real wherever they occur.
    pub established: BTreeSet<String>,
    /// Values of other columns whose rows depart from the dependency as a rule, and so not by accident.
    pub exempt: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Expected {
    pub key: String,
    pub text: String,
    pub looks: String,
    /// Sure enough to stand in for a cell that says nothing.
    pub fills: bool,
}

/// A readable number or date is never a typo of another: prices change, and sources disagree.
pub(super) fn could_be_typo(values: &Values, value: &Value, looks: &str) -> bool {
    (values.kind.is_text() || !value.is_readable) && slip(value.looks(), looks).is_some()
}

impl Dependency {
    pub fn reads(&self) -> impl Iterator<Item = &str> {
        [&self.on].into_iter().chain(self.exempt.keys()).map(String::as_str)
    }

    pub fn is_exempt(&self, row: usize, columns: &BTreeMap<&str, Values>) -> bool {
        self.exempt.iter().any(|(name, keys)| {
            columns.get(name.as_str()).is_none_or(|other| other.at(row).is_some_and(|value| keys.contains(&value.key)))
        })
    }

    fn rule(&self, values: &Values, row: usize, expected: &Expected) -> Option<Rule> {
        match values.at(row) {
            Some(value) if value.is_readable && self.established.contains(&value.key) => None,
            Some(value) if could_be_typo(values, value, &expected.looks) => Some(Rule::DeterminedTypo),
            Some(value) if value.is_readable => None,
            _ => expected.fills.then_some(Rule::Determined),
        }
    }
}

/// A cell changes only if every dependency that knows its row expects the same value.
pub(super) fn apply<'a>(
    name: &str,
    dependencies: &'a [Dependency],
    columns: &BTreeMap<&str, Values>,
) -> (Edits<'a>, Option<Doubt>) {
    let values = &columns[name];
    let lookup = |dependency: &'a Dependency| {
        let keys = columns.get(dependency.on.as_str())?;
        let expected = keys.distinct.iter().map(|key| dependency.expected.get(&key.key).filter(|_| key.is_readable));
        Some((dependency, keys, Vec::from_iter(expected)))
    };
    let lookups: Vec<_> = dependencies.iter().filter_map(lookup).collect();
    let (mut edits, mut conflicts, mut witness) = (Edits::new(), 0, "");
    for row in 0..values.codes.len() {
        let mut votes = lookups.iter().filter_map(|(dependency, keys, expected)| {
            Some((*dependency, (*expected.get(keys.codes[row] as usize)?)?))
        });
        let held = values.at(row).filter(|value| value.is_readable);
        let Some((dependency, first)) = votes.clone().next() else { continue };
        if held.is_some_and(|held| held.key == first.key)
            || votes.clone().any(|(dependency, other)| other.key != first.key || dependency.is_exempt(row, columns))
        {
            continue;
        }
        let is_real = |held: &Value| dependencies.iter().any(|dependency| dependency.established.contains(&held.key));
        match votes.find_map(|(dependency, expected)| dependency.rule(values, row, expected)) {
            Some(rule) if !held.is_some_and(is_real) => _ = edits.insert(row, (rule, first.text.as_str())),
            _ if held.is_some() => (conflicts, witness) = (conflicts + 1, dependency.on.as_str()),
            _ => {}
        }
    }
    (edits, doubt(name, conflicts, format!("differs from nearly all other rows with the same \"{witness}\"")))
}
