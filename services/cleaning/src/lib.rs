//! Reads, profiles, splits and cleans the dataset.
//!
//! Rust types the cells, normalises the target and splits the rows. The built-in repairs and then a recipe in Python,
//! neither of which sees the target, mend the other columns, and Rust logs every changed cell.

mod caveats;
mod changes;
mod clean_file;
mod cleaner;
mod craft;
mod destination;
mod gaps;
mod gates;
mod masking;
mod memory;
mod novelty;
mod playbook;
mod profiler;
mod recipe;
mod repair;
mod replay;
mod roles;
mod splitting;
mod spread;
mod target;
#[cfg(test)]
mod testing;
mod typed;

use assay_agent::StageError;

pub use clean_file::{CleanOptions, CleanedFile, clean_file};
pub use cleaner::Cleaner;
pub use profiler::Profiler;
pub use replay::{Replayed, replay};

/// A user's file that is no part of a run.
#[derive(Clone, Debug)]
pub struct NewFile {
    pub path: std::path::PathBuf,
    /// What messages call it.
    pub name: String,
}

/// Tells the user's faults from the service's.
fn explained(error: assay_table::Error) -> StageError {
    match error {
        assay_table::Error::Unusable(text) => StageError::BadInput(text),
        other => other.into(),
    }
}

/// `"a", "b" and 3 more`.
fn listed(items: impl IntoIterator<Item = String>) -> String {
    const SHOWN: usize = 5;
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > SHOWN + 1 {
        let more = items.split_off(SHOWN).len();
        items.push(format!("{} more", assay_table::thousands(more as u64)));
    }
    match items.split_last() {
        Some((last, first)) if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}
