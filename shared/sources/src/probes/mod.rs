//! Small queries that explain a suspicious result: a join that repeated rows, or a filter that is misspelled.

mod joins;
mod scope;
mod spellings;
#[cfg(test)]
pub(crate) mod tests;

use crate::{Disclosure, Rows};

/// Of each kind, for one query.
const MOST_PROBES: usize = 4;

/// Run `sql` like any other query, and give its rows to [`Probe::evidence`]. One that fails shows nothing.
#[derive(Clone, Debug)]
pub struct Probe {
    pub sql: String,
    suspicion: Suspicion,
}

#[derive(Clone, Debug)]
enum Suspicion {
    Repeats(joins::Repeats),
    Misspelling(spellings::Misspelling),
}

impl Probe {
    /// None when the suspicion was unfounded.
    pub fn evidence(&self, rows: &Rows, disclosure: Disclosure) -> Option<String> {
        match &self.suspicion {
            Suspicion::Repeats(repeats) => repeats.evidence(rows),
            Suspicion::Misspelling(misspelling) => misspelling.evidence(rows, disclosure),
        }
    }
}
