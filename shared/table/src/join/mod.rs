//! Makes one table of several: stacks those that are alike, finds the keys, and looks up or summarises.
//!
//! Every table is a raw Parquet file that is streamed. Only keys, and the cells to be added, are held in memory.

mod compute;
mod design;
mod disclose;
mod extend;
mod flags;
mod gather;
mod keys;
mod links;
mod names;
mod replay;
mod stack;
mod table;
#[cfg(test)]
mod tests;
mod view;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use assay_contracts::caveat::Caveat;
use assay_contracts::joining::{JoinOptions, Joining};
use assay_contracts::profile::Profile;
use assay_contracts::reading::ReadOptions;

pub use self::flags::qualified;
use self::table::Table;
use crate::{Error, Result, check_columns};

/// A table with fewer rows cannot be analysed, and a key with fewer values is a category.
const TELLING: u64 = 20;

/// A user's files on their way to one table.
pub struct Joiner<'a> {
    /// Each with what messages call it.
    files: Vec<(&'a Path, &'a str)>,
    reading: &'a ReadOptions,
    scratch: &'a Path,
    written: Cell<usize>,
}

/// One table's rows, with the columns that the others add.
#[derive(Debug)]
pub struct Joined {
    /// In the scratch folder.
    pub raw: PathBuf,
    pub profile: Profile,
    /// None for a lone table.
    pub joining: Option<Joining>,
    pub caveats: Vec<Caveat>,
}

impl<'a> Joiner<'a> {
    pub fn new(
        files: impl IntoIterator<Item = (&'a Path, &'a str)>,
        reading: &'a ReadOptions,
        scratch: &'a Path,
    ) -> Self {
        Self { files: files.into_iter().collect(), reading, scratch, written: Cell::new(0) }
    }

    /// The main table's view, then one for each other table that may hold the target. There is only one if the options
    /// or `target` settle whose rows are analysed.
    pub fn views(&self, options: &JoinOptions, target: Option<&str>) -> Result<(Joined, Vec<Joined>)> {
        let mut gathered = self.gather(&BTreeMap::new())?;
        check_columns(self.reading, gathered.tables.iter().flat_map(Table::column_names))?;
        gathered.tables = self.stack_alike(gathered.tables, options, &mut gathered.skipped)?;
        let tables = &gathered.tables;
        let given = flags::Given::read(tables, options)?;
        if let ([table], []) = (&tables[..], &gathered.skipped[..])
            && table.parts.is_empty()
        {
            let Table { raw, profile, .. } = table.clone();
            return Ok((Joined { raw, profile, joining: None, caveats: Vec::new() }, Vec::new()));
        }
        let links = links::find(tables, &given)?;
        let settled = given.rows_of.or_else(|| owner(tables, target?));
        let main = settled.or_else(|| tables.iter().position(can_be_analysed)).unwrap_or(0);
        let view = |base| self.view(&gathered, &links, &given, base);
        let (first, mut others) = (view(main)?, Vec::new());
        for base in (0..tables.len()).filter(|at| settled.is_none() && *at != main && can_be_analysed(&tables[*at])) {
            match view(base) {
                // A view that nobody asked for must not fail the run; `--rows-of` shows its fault.
                Err(Error::Unusable(_)) => {}
                other => others.push(other?),
            }
        }
        Ok((first, others))
    }

    fn fresh_path(&self) -> PathBuf {
        self.scratch.join(format!("table-{}.parquet", self.written.replace(self.written.get() + 1)))
    }
}

/// A list of keys, with or without a constant beside them, cannot.
fn can_be_analysed(table: &Table) -> bool {
    table.profile.rows >= TELLING && table.profile.columns.iter().filter(|column| column.distinct > 1).count() > 1
}

/// The first table in which `target` is a column that varies.
fn owner(tables: &[Table], target: &str) -> Option<usize> {
    let holds = |table: &Table, name: &str| table.find(name).is_some_and(|column| column.distinct > 1);
    let plain = || tables.iter().position(|table| can_be_analysed(table) && holds(table, target));
    plain().or_else(|| {
        tables.iter().position(|table| {
            can_be_analysed(table)
                && table.names().filter_map(|name| qualified(target, name)).any(|name| holds(table, name))
        })
    })
}
