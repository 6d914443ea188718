//! Puts tables with the same columns, such as a sheet for each month, one below another.

use std::collections::{BTreeMap, BTreeSet};

use arrow_array::StringArray;
use assay_contracts::joining::JoinOptions;
use assay_contracts::profile::{ColumnProfile, Format, Profile};
use foldhash::{HashSet, HashSetExt};

use super::gather::Skipped;
use super::table::{Table, Writer, cell_options, describe};
use super::{Joiner, keys, names, qualified};
use crate::Result;
use crate::typing::cell;

const PART_COLUMN: &str = "source table";
/// Tables that differ in some columns must share this many, and four fifths of all.
const SHARED_COLUMNS: usize = 4;
/// A table is taken for an extract of another on the evidence of this many of its first rows.
const PROBED_ROWS: usize = 10_000;

impl Joiner<'_> {
    pub(super) fn stack_alike(
        &self,
        tables: Vec<Table>,
        options: &JoinOptions,
        skipped: &mut Vec<Skipped>,
    ) -> Result<Vec<Table>> {
        let mut groups: Vec<Vec<&Table>> = Vec::new();
        for table in &tables {
            let belongs = |group: &&mut Vec<&Table>| {
                are_alike(group[0], table) && !stand_apart([group[0], table], &tables, options)
            };
            match groups.iter_mut().find(belongs) {
                Some(group) if is_extract(table, group[0])? => {
                    let (name, whole) = (table.name.clone(), &group[0].name);
                    let note = format!("\"{name}\" is left out, because it repeats rows of \"{whole}\".");
                    skipped.push(Skipped { name, note });
                }
                Some(group) if is_extract(group[0], table)? => {
                    let name = std::mem::replace(&mut group[0], table).name.clone();
                    let note = format!("\"{name}\" is left out, because it repeats rows of \"{}\".", table.name);
                    skipped.push(Skipped { name, note });
                }
                Some(group) => group.push(table),
                None => groups.push(vec![table]),
            }
        }
        let mut stacked: Vec<Table> = Vec::new();
        for group in groups {
            let is_free = |name: &String| !tables.iter().chain(&stacked).any(|table| table.name == *name);
            stacked.push(match &group[..] {
                [only] => (*only).clone(),
                parts => self.stack(
                    parts,
                    &common_name(parts).filter(is_free).unwrap_or_else(|| span_name(parts)),
                    None,
                    &BTreeMap::new(),
                )?,
            });
        }
        Ok(stacked)
    }

    /// Columns are matched by name, and are blank where a part lacks them.
    pub(super) fn stack(
        &self,
        parts: &[&Table],
        name: &str,
        part_column: Option<&str>,
        known: &BTreeMap<String, Format>,
    ) -> Result<Table> {
        let mut names: Vec<&str> = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            let is_new = |name: &&str| !parts[..at].iter().any(|earlier| earlier.find(name).is_some());
            names.extend(part.column_names().into_iter().filter(is_new));
        }
        names.retain(|name| Some(*name) != part_column);
        let sources: Vec<Vec<&ColumnProfile>> =
            names.iter().map(|name| parts.iter().filter_map(|part| part.find(name)).collect()).collect();
        let respelled: Vec<bool> = sources.iter().map(|columns| formats_clash(columns)).collect();
        let own = names::unused(part_column.unwrap_or(PART_COLUMN), |name| names.contains(&name));
        let all: Vec<&str> = names.iter().copied().chain([own.as_str()]).collect();

        let raw = self.fresh_path();
        let mut writer = Writer::create(&raw, &all)?;
        for part in parts {
            let found: Vec<Option<&ColumnProfile>> = names.iter().map(|name| part.find(name)).collect();
            let present: Vec<&str> = found.iter().flatten().map(|column| column.name.as_str()).collect();
            for batch in part.batches(&present)? {
                let (rows, arrays) = batch?;
                let mut arrays = arrays.into_iter();
                let columns = found.iter().zip(&respelled).map(|(column, respelled)| {
                    match column.and_then(|column| Some((column, arrays.next()?))) {
                        Some((column, cells)) if *respelled => respell(&cells, column),
                        Some((_, cells)) => cells,
                        None => StringArray::new_null(rows),
                    }
                });
                writer.write(rows, columns.chain([StringArray::from(vec![part.name.as_str(); rows])]))?;
            }
        }
        writer.close()?;

        let mut known = known.clone();
        known.retain(|name, _| names.iter().zip(&respelled).any(|(own, respelled)| own == name && !respelled));
        for (at, name) in names.iter().enumerate().filter(|(at, _)| !respelled[*at]) {
            let unusual = sources[at].iter().find(|column| column.format != Format::default());
            known.extend(unusual.map(|column| ((*name).to_owned(), column.format.clone())));
        }
        let mut columns = describe(&raw, &all, &cell_options(self.reading), &known)?;
        for ((column, sources), respelled) in columns.iter_mut().zip(&sources).zip(respelled) {
            let is_open = sources.iter().all(|source| !source.assumptions.is_empty() && source.format == column.format);
            if respelled || (is_open && column.assumptions.is_empty()) {
                let all: BTreeSet<&String> = sources.iter().flat_map(|source| &source.assumptions).collect();
                column.assumptions = all.into_iter().cloned().collect();
            }
        }
        let notes =
            parts.iter().flat_map(|part| part.profile.notes.iter().map(|note| format!("In \"{}\": {note}", part.name)));
        let profile = Profile {
            rows: parts.iter().map(|part| part.profile.rows).sum(),
            columns,
            notes: notes.collect(),
            ..parts[0].profile.clone()
        };
        let part_names = parts.iter().map(|part| part.name.clone()).collect();
        Ok(Table { name: name.to_owned(), file: parts[0].file, raw, profile, parts: part_names })
    }
}

fn shared_columns<'a>(one: &'a Table, other: &'a Table) -> Vec<[&'a str; 2]> {
    one.column_names().into_iter().filter_map(|name| Some([name, other.find(name)?.name.as_str()])).collect()
}

pub(super) fn are_alike(one: &Table, other: &Table) -> bool {
    let shared = shared_columns(one, other).len();
    let all = (one.profile.columns.len() + other.profile.columns.len()).saturating_sub(shared);
    // Numbered columns of tables with no header say nothing about what they hold.
    let named = one.profile.columns.iter().any(|column| !column.name.starts_with("column_"));
    let same_kinds = || one.profile.columns.iter().map(|c| c.kind).eq(other.profile.columns.iter().map(|c| c.kind));
    (shared >= all || (shared >= SHARED_COLUMNS && shared * 5 >= all * 4)) && (named || same_kinds())
}

/// `regions(id, name)` and `brands(id, name)` are not one table, if another refers to either; nor are two that the
/// user joins.
fn stand_apart(pair: [&Table; 2], tables: &[Table], options: &JoinOptions) -> bool {
    let names_it =
        |flag: &str, table: &Table| flag.split('=').any(|side| qualified(side.trim(), &table.name).is_some());
    let outsiders = tables.iter().filter(|table| !are_alike(pair[0], table));
    let mut columns = outsiders.flat_map(|table| &table.profile.columns);
    options.on.iter().any(|flag| pair.iter().all(|table| names_it(flag, table)))
        || columns.any(|column| {
            names::points_to(&column.name, &pair[0].name) != names::points_to(&column.name, &pair[1].name)
        })
}

/// Whether `part` is a copy or a filtered view of `whole`, so that stacking would count rows twice.
fn is_extract(part: &Table, whole: &Table) -> Result<bool> {
    if part.profile.rows > whole.profile.rows {
        return Ok(false);
    }
    let (own, other): (Vec<&str>, Vec<&str>) = shared_columns(part, whole).into_iter().map(|[a, b]| (a, b)).unzip();
    let (mut unseen, mut rows) = (HashSet::new(), 0);
    part.scan(&own, |cells| {
        unseen.insert(keys::hash(cells));
        rows += 1;
        rows < PROBED_ROWS
    })?;
    let distinct = unseen.len();
    // Rows of a few coarse answers recur in any two tables.
    if distinct * 10 < rows * 9 {
        return Ok(false);
    }
    whole.scan(&other, |cells| {
        unseen.remove(&keys::hash(cells));
        !unseen.is_empty()
    })?;
    Ok(unseen.is_empty())
}

/// The parts show, each by its own cells, that they spell numbers or dates differently.
fn formats_clash(columns: &[&ColumnProfile]) -> bool {
    let mut sure = columns.iter().filter(|column| !column.kind.is_text() && column.assumptions.is_empty());
    sure.next().is_some_and(|first| sure.any(|column| column.format != first.format))
}

/// The unit stays, so that amounts in two units are never taken for the same.
fn respell(cells: &StringArray, column: &ColumnProfile) -> StringArray {
    let unit = column.unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
    let plain = |text: &str| {
        cell::read(text, column.kind, &column.format).map_or(text.to_owned(), |value| value.render() + &unit)
    };
    cells.iter().map(|text| text.map(plain)).collect()
}

/// `sales`, for `sales_2023` and `sales_2024`.
fn common_name(parts: &[&Table]) -> Option<String> {
    let first = parts[0].name.as_str();
    let ends = first.char_indices().filter(|(_, character)| !character.is_alphabetic()).map(|(at, _)| &first[..at]);
    let starts_all = |start: &&str| parts.iter().all(|part| part.name.starts_with(*start));
    let start = ends.rev().find(starts_all)?.trim_end_matches(|character: char| !character.is_alphabetic());
    (start.chars().count() > 1).then(|| start.to_owned())
}

fn span_name(parts: &[&Table]) -> String {
    format!("{} {} {}", parts[0].name, if parts.len() == 2 { "and" } else { "to" }, parts[parts.len() - 1].name)
}
