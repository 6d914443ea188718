//! Gives every column a usable name of its own.

use std::collections::{BTreeMap, BTreeSet};

use assay_contracts::cleaning::FOLD;
use assay_contracts::profile::ROW_ID;

use crate::counted;

/// More renamed columns than this are only counted.
const LISTED_RENAMES: u64 = 5;

pub(crate) struct Naming {
    /// The position in the file, and the name, of each column that is kept.
    pub columns: Vec<(usize, String)>,
    pub notes: Vec<String>,
}

impl Naming {
    /// `filled` says which columns hold anything; it covers the header and the widest row.
    pub fn new(header: &[String], filled: &[bool]) -> Self {
        let given: Vec<String> =
            (0..filled.len()).map(|at| header.get(at).map_or(String::new(), |name| tidy(name))).collect();
        let mut taken: BTreeSet<String> = [ROW_ID, FOLD].map(String::from).into();
        let (real, mut copies) = (given.iter().collect::<BTreeSet<_>>(), BTreeMap::new());
        let (mut columns, mut notes, mut unnamed, mut renamed) = (Vec::new(), Vec::new(), 0, 0);
        for (position, own) in given.iter().enumerate().filter(|(at, name)| filled[*at] || !name.is_empty()) {
            let stem = if own.is_empty() { format!("column_{}", position + 1) } else { own.clone() };
            let (mut name, copy) = (stem.clone(), copies.entry(stem.clone()).or_insert(1));
            // A made-up name must not take one that a later column really has.
            while taken.contains(&name) || (name != *own && real.contains(&name)) {
                *copy += 1;
                name = format!("{stem}_{copy}");
            }
            if own.is_empty() {
                unnamed += 1;
            } else if name != *own {
                renamed += 1;
                let note = format!("The name \"{own}\" is already in use, so column {} is \"{name}\".", position + 1);
                notes.extend((renamed <= LISTED_RENAMES).then_some(note));
            }
            taken.insert(name.clone());
            columns.push((position, name));
        }
        if renamed > LISTED_RENAMES {
            notes.push(format!(
                "Likewise numbered {} whose name is in use.",
                counted(renamed - LISTED_RENAMES, "more column")
            ));
        }
        if unnamed > 0 && !header.is_empty() {
            notes.push(format!("Numbered {} with no name.", counted(unnamed, "column")));
        }
        if columns.len() < filled.len() {
            let dropped = counted((filled.len() - columns.len()) as u64, "column");
            notes.push(format!("Skipped {dropped} with no name and no values."));
        }
        Self { columns, notes }
    }
}

pub(super) fn tidy(name: &str) -> String {
    let lines = name.split(|character: char| character.is_control() || "\u{feff}\u{200b}".contains(character));
    lines.map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_unique_and_real_names_win() {
        let header = [" a ", "a", "a_2", "", ROW_ID, "two\r\nlines", ""].map(String::from);
        let naming = Naming::new(&header, &[true, true, true, true, true, false, false]);
        let names: Vec<&str> = naming.columns.iter().map(|(_, name)| name.as_str()).collect();
        assert_eq!(names, ["a", "a_3", "a_2", "column_4", "__row___2", "two lines"]);
        assert_eq!(naming.notes.len(), 4);
    }
}
