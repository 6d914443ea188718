//! Finds the tables and values that a question needs. It compares words, so it needs no model.

mod rank;
mod render;
#[cfg(test)]
mod tests;
pub(crate) mod values;
pub(crate) mod words;

use std::collections::{BTreeMap, BTreeSet};

use crate::{Catalogue, Column};
pub use values::Match;
use words::terms;

/// How much a term says about a table, by where it stands.
const IN_TABLE_NAME: f64 = 1.0;
const IN_COLUMN_NAME: f64 = 0.5;
const IN_TABLE_COMMENT: f64 = 0.5;
const IN_COLUMN_COMMENT: f64 = 0.25;
const IN_SCHEMA_NAME: f64 = 0.25;

/// What a prompt may show of the cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disclosure {
    /// None.
    Schema,
    /// None from a column that is personal, or has not been screened.
    Masked,
    Full,
}

impl Disclosure {
    pub(crate) fn shows(self, column: &Column) -> bool {
        self == Self::Full || (self == Self::Masked && column.personal == Some(false))
    }
}

/// What a question needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// Places in the catalogue, best first.
    pub tables: Vec<usize>,
    /// Values of those tables that the question mentions.
    pub matches: Vec<Match>,
    terms: Vec<String>,
}

pub struct Index<'a> {
    pub(crate) catalogue: &'a Catalogue,
    /// For each term, its weight in each table that has it.
    postings: BTreeMap<String, BTreeMap<usize, f64>>,
    /// For each table, those that a key joins it to.
    neighbours: Vec<BTreeSet<usize>>,
    values: Vec<values::Entry>,
}

impl<'a> Index<'a> {
    pub fn new(catalogue: &'a Catalogue) -> Self {
        let mut postings: BTreeMap<String, BTreeMap<usize, f64>> = BTreeMap::new();
        let mut neighbours = vec![BTreeSet::new(); catalogue.tables.len()];
        for (at, table) in catalogue.tables.iter().enumerate() {
            let mut add = |text: Option<&String>, weight: f64| {
                for term in text.map(|text| terms(text)).unwrap_or_default() {
                    let known = postings.entry(term).or_default().entry(at).or_default();
                    *known = known.max(weight);
                }
            };
            // `orders` is more about orders than `order_line_taxes` is.
            let share = 1.0 / terms(&table.name).len().max(1) as f64;
            add(Some(&table.name), IN_TABLE_NAME * (0.7 + 0.3 * share));
            add(table.schema.as_ref(), IN_SCHEMA_NAME);
            add(table.comment.as_ref(), IN_TABLE_COMMENT);
            for column in &table.columns {
                add(Some(&column.name), IN_COLUMN_NAME);
                add(column.comment.as_ref(), IN_COLUMN_COMMENT);
            }
            for parent in table.links.iter().filter_map(|link| catalogue.find(link.schema.as_deref(), &link.table)) {
                neighbours[at].insert(parent);
                neighbours[parent].insert(at);
            }
        }
        Self { catalogue, postings, neighbours, values: values::entries(catalogue) }
    }
}
