//! The built-in repairs: those that weigh a whole column, or read one column to mend another.
//!
//! They are learnt from the training rows and then applied to each row alone, before any recipe. No recipe may read
//! across columns, so a language model has no way to move information between them.

mod dependencies;
mod discovery;
mod likeness;
pub(crate) mod placeholders;
mod spills;
mod typos;
mod values;
mod words;
mod zeros;

use std::collections::{BTreeMap, BTreeSet};

use assay_contracts::cleaning::Doubt;
use assay_contracts::profile::ColumnProfile;
use assay_table::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::dependencies::Dependency;
use self::placeholders::Placeholders;
use self::spills::Spill;
use self::typos::Vocabulary;
use self::values::Values;
use crate::typed::Typed;

/// A column that the repairs may read.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub name: String,
    pub scope: Scope,
    pub is_personal: bool,
    /// Values that the user or the reader has settled as not missing.
    pub real: Vec<String>,
}

impl Subject {
    pub fn new(column: &ColumnProfile, scope: Scope) -> Self {
        let real = column.format.not_missing.clone();
        Self { name: column.name.clone(), scope, is_personal: column.personal.is_some(), real }
    }
}

/// What may be done to a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    ReadOnly,
    Placeholders,
    Everything,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Repairs {
    placeholders: BTreeMap<String, Placeholders>,
    /// Text columns in which words such as `(null)` are gaps.
    worded: Vec<String>,
    spills: Vec<Spill>,
    /// By the column that they determine.
    dependencies: BTreeMap<String, Vec<Dependency>>,
    vocabularies: BTreeMap<String, Vocabulary>,
}

/// What was left alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Doubts {
    /// Numbers and dates that may stand for "missing". They can shift every figure, so they earn a caveat.
    pub placeholders: Vec<Doubt>,
    pub others: Vec<Doubt>,
}

impl Repairs {
    /// `subjects` are in the file's order.
    pub fn fit(mut training: Typed, subjects: &[Subject]) -> Result<Self> {
        let mut repairs = Self {
            placeholders: placeholders::fit(&training, subjects)?,
            worded: words::fit(&training, subjects)?,
            ..Self::default()
        };
        repairs.blank(&mut training)?;
        repairs.spills = spills::fit(&training, subjects)?;
        repairs.spills.iter().try_for_each(|spill| spill.apply(&mut training))?;

        let recurring = |subject| Ok(Values::recurring(&training, subject)?.map(|values| (subject, values)));
        let columns: Vec<_> = subjects.par_iter().filter_map(|s| recurring(s).transpose()).collect::<Result<_>>()?;
        repairs.dependencies = discovery::fit(&columns);
        for (subject, values) in &columns {
            if subject.scope == Scope::Everything && !subject.is_personal && values.kind.is_text() {
                let dependencies = repairs.dependencies.get(&subject.name).map_or(&[][..], Vec::as_slice);
                let vocabulary = Vocabulary::fit(values, dependencies);
                repairs.vocabularies.extend(vocabulary.map(|vocabulary| (subject.name.clone(), vocabulary)));
            }
        }
        Ok(repairs)
    }

    /// Every column that [`Self::apply`] reads to mend another.
    pub fn evidence(&self) -> BTreeSet<&str> {
        let dependencies = self.dependencies.values().flatten().flat_map(Dependency::reads);
        dependencies.chain(self.spills.iter().flat_map(Spill::reads)).collect()
    }

    /// A repair is passed over if `typed` lacks a column that it needs.
    pub fn apply(&self, typed: &mut Typed) -> Result<Doubts> {
        let mut doubts = self.blank(typed)?;
        self.spills.iter().try_for_each(|spill| spill.apply(typed))?;

        let mended: BTreeSet<&str> =
            self.dependencies.keys().chain(self.vocabularies.keys()).map(String::as_str).collect();
        let needed: Vec<&str> = (&mended | &self.evidence()).into_iter().filter(|name| typed.frame.has(name)).collect();
        // Read before anything is mended, so that no repair rests on another.
        let columns: BTreeMap<&str, Values> =
            needed.into_par_iter().map(|name| Ok((name, Values::of(typed, name)?))).collect::<Result<_>>()?;
        for (name, values) in columns.iter().filter(|(name, _)| mended.contains(*name)) {
            let dependencies = self.dependencies.get(*name).map_or(&[][..], Vec::as_slice);
            let (mut edits, conflicts) = dependencies::apply(name, dependencies, &columns);
            doubts.others.extend(conflicts);
            if let Some(vocabulary) = self.vocabularies.get(*name) {
                let is_exempt = |row| dependencies.iter().any(|dependency| dependency.is_exempt(row, &columns));
                doubts.others.extend(vocabulary.apply(name, values, is_exempt, &mut edits));
            }
            typed.edit(name, edits.into_iter().map(|(row, (rule, value))| (row, rule, Some(value))))?;
        }
        Ok(doubts)
    }

    fn blank(&self, typed: &mut Typed) -> Result<Doubts> {
        let mut doubts = Doubts::default();
        for (name, placeholders) in &self.placeholders {
            if typed.frame.has(name) {
                doubts.placeholders.extend(placeholders.apply(typed, name)?);
            }
        }
        for name in &self.worded {
            if typed.frame.has(name) {
                doubts.others.extend(words::apply(typed, name)?);
            }
        }
        Ok(doubts)
    }
}

/// None when there is no such cell.
pub(crate) fn doubt(column: &str, cells: usize, reason: impl Into<String>) -> Option<Doubt> {
    (cells > 0).then(|| Doubt { column: column.to_owned(), cells: cells as u64, reason: reason.into() })
}

#[cfg(test)]
mod tests;
