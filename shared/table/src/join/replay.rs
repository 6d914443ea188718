//! Makes a run's joins again, on new files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use assay_contracts::joining::{Added, JoinKind, Joining, SourceTable};
use assay_contracts::profile::{Format, Profile};

use super::compute::compute;
use super::extend::Addition;
use super::table::Table;
use super::view::MAX_DEPTH;
use super::{Joiner, disclose};
use crate::{Error, Result};

/// A table is one of the run's if it has this share of that one's columns, or its name and some of them.
const LIKENESS: f64 = 0.5;

struct Replay<'a> {
    joiner: &'a Joiner<'a>,
    joining: &'a Joining,
    /// By their names in the run.
    tables: BTreeMap<&'a str, Table>,
    notes: Vec<String>,
}

impl Joiner<'_> {
    /// The raw table and its profile, whose notes hold the warnings. A table may be absent if none of the `needed`
    /// columns comes from it, or if the rows have those columns already. `known` is as for [`crate::Import`].
    pub fn replay(
        &self,
        joining: Option<&Joining>,
        known: &BTreeMap<String, Format>,
        needed: &[String],
    ) -> Result<(PathBuf, Profile)> {
        let Some(joining) = joining else {
            if self.files.len() != 1 {
                return Err(Error::Unusable(
                    "The run analysed one table, so there is nothing to join. Name one file.".into(),
                ));
            }
            return self.read(0, self.reading.sheet.clone(), "", known).map(|table| (table.raw, table.profile));
        };
        let mut replay = Replay { joiner: self, joining, tables: BTreeMap::new(), notes: Vec::new() };
        replay.recognise(known)?;
        let base = replay.tables.get(joining.rows_of.as_str()).cloned().ok_or_else(|| {
            let columns = joining.tables.iter().take(1).flat_map(|shape| &shape.columns).map(String::as_str);
            Error::Unusable(format!(
                "The model scores rows of \"{}\", and no file holds that table. Add a file with its columns: {}.",
                joining.rows_of,
                disclose::listed(columns)
            ))
        })?;
        let Table { raw, mut profile, .. } = replay.complete(&joining.rows_of, &base, needed, 0)?;
        profile.notes.extend(replay.notes);
        Ok((raw, profile))
    }
}

/// How well `table` fits `shape`, if at all.
fn likeness(table: &Table, shape: &SourceTable) -> Option<f64> {
    let columns = shape.columns.iter().filter(|name| Some(*name) != shape.part_column.as_ref());
    let shared = columns.clone().filter(|name| table.find(name).is_some()).count() as f64;
    let is_named = [&shape.name].into_iter().chain(&shape.parts).any(|name| name.eq_ignore_ascii_case(&table.name));
    let (of_shape, of_table) = (shared / columns.count() as f64, shared / table.profile.columns.len() as f64);
    let fits = shared > 0.0 && (is_named || of_shape >= LIKENESS || (shared > 1.0 && of_table == 1.0));
    fits.then(|| of_shape + of_table + f64::from(u8::from(is_named)))
}

impl Replay<'_> {
    /// Matches the new tables to the run's, by name and by columns.
    fn recognise(&mut self, known: &BTreeMap<String, Format>) -> Result<()> {
        let (joiner, shapes) = (self.joiner, &self.joining.tables);
        let gathered = joiner.gather(known)?;
        let mut groups: Vec<Vec<(f64, &Table)>> = vec![Vec::new(); shapes.len()];
        for table in &gathered.tables {
            let fits = shapes.iter().enumerate().filter_map(|(at, shape)| Some((at, likeness(table, shape)?)));
            let best = fits.rev().max_by(|left, right| left.1.total_cmp(&right.1));
            let was_left_out = self.joining.left_out.contains(&table.name);
            match best {
                // A lone table may be joined already, and so look like any of them.
                _ if gathered.tables.len() == 1
                    && shapes.first().is_some_and(|base| likeness(table, base).is_some()) =>
                {
                    groups[0].push((0.0, table));
                }
                Some((at, fit)) if !was_left_out => groups[at].push((fit, table)),
                _ if was_left_out => {}
                _ => {
                    self.notes.push(format!("\"{}\" is like none of the run's tables, so it is not used.", table.name))
                }
            }
        }
        for (shape, group) in shapes.iter().zip(groups).filter(|(_, group)| !group.is_empty()) {
            let best =
                group.iter().rev().max_by(|left, right| left.0.total_cmp(&right.0)).map_or(group[0].1, |it| it.1);
            let mut formats = known.clone();
            formats.extend(
                shape.columns.iter().map(|name| (name.clone(), shape.formats.get(name).cloned().unwrap_or_default())),
            );
            let mut parts = Vec::new();
            for (_, table) in group {
                if !super::stack::are_alike(best, table) {
                    self.notes.push(format!(
                        "\"{}\" is not used: \"{}\" is more like \"{}\".",
                        table.name, best.name, shape.name
                    ));
                // Two tables may each have a "date", spelled in its own way.
                } else if shape.columns.iter().any(|name| known.get(name) != formats.get(name)) {
                    parts.push(joiner.read(table.file, gathered.sheets[&table.name].clone(), &table.name, &formats)?);
                } else {
                    parts.push(table.clone());
                }
            }
            let has_part_column =
                |table: &Table| shape.part_column.as_ref().is_none_or(|name| table.find(name).is_some());
            let table = match &parts[..] {
                [only] if has_part_column(only) => only.clone(),
                _ => joiner.stack(&Vec::from_iter(&parts), &shape.name, shape.part_column.as_deref(), &formats)?,
            };
            self.tables.insert(&shape.name, table);
        }
        Ok(())
    }

    fn complete(&mut self, name: &str, left: &Table, needed: &[String], depth: usize) -> Result<Table> {
        let mut additions = Vec::new();
        for run in self.joining.joins.iter().filter(|join| join.into == name && depth < MAX_DEPTH) {
            let is_wanted = |added: &&Added| needed.contains(&added.name) && left.find(&added.name).is_none();
            let wanted: Vec<&Added> = run.columns.iter().filter(is_wanted).collect();
            let Some(right) = self.tables.get(run.table.as_str()).cloned() else {
                if wanted.is_empty() {
                    continue;
                }
                return Err(Error::Unusable(format!(
                    "The model needs the table \"{}\", for {}. Name its file too, or give one file that has those columns.",
                    run.table,
                    disclose::listed(wanted.iter().map(|added| added.name.as_str()))
                )));
            };
            let sources: Vec<String> = wanted.iter().filter_map(|added| added.source.clone()).collect();
            let right = self.complete(&run.table, &right, &sources, depth + 1)?;
            let mut join = run.clone();
            // What is wanted stays, so that its absence is an error.
            join.columns.retain(|added| {
                wanted.contains(&added) || added.source.as_ref().is_none_or(|source| right.find(source).is_some())
            });
            let computed = compute(left, &right, &join)?;
            (join.matched, join.used) = (computed.matched, computed.used);
            if !wanted.is_empty() {
                self.notes.extend(disclose::conflicts(&join, &computed.conflicts).map(|caveat| caveat.text));
                // A few new rows need few of the other table's, so only their own rate says anything.
                let allowance = if run.kind == JoinKind::Lookup { 1.0 } else { 0.5 };
                if join.matched.rate() < run.matched.rate() * allowance {
                    self.notes.push(format!(
                        "{} rows of \"{}\" have a match in \"{}\", against {} in the run. The rest are scored without it.",
                        join.matched.text(),
                        left.name,
                        right.name,
                        run.matched.text()
                    ));
                }
            }
            additions.push(Addition { join, table: right, computed });
        }
        self.joiner.extend(left, &additions)
    }
}
