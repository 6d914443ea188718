//! Writes a table with the columns that its joins add, and profiles those.

use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use assay_contracts::joining::{Added, Join, JoinKind, Measure};
use assay_contracts::profile::{ColumnProfile, Hint};
use assay_contracts::reading::{ColumnOptions, DecimalMark, ReadOptions};

use super::compute::Computed;
use super::table::{Table, Writer, describe};
use super::{Joiner, TELLING, names};
use crate::Result;

/// A join whose cells are ready.
pub(super) struct Addition {
    pub join: Join,
    pub table: Table,
    pub computed: Computed,
}

impl Joiner<'_> {
    /// An added column replaces one of the same name, which only a file given to `predict` can have.
    pub(super) fn extend(&self, base: &Table, additions: &[Addition]) -> Result<Table> {
        let added: Vec<(&Added, &Addition)> = additions
            .iter()
            .flat_map(|addition| addition.join.columns.iter().map(move |added| (added, addition)))
            .collect();
        let mut table = base.clone();
        if added.is_empty() {
            return Ok(table);
        }
        let new: Vec<&str> = added.iter().map(|(added, _)| added.name.as_str()).collect();
        let kept: Vec<&str> = base.column_names().into_iter().filter(|name| !new.contains(name)).collect();
        let only_new = self.fresh_path();
        table.raw = self.fresh_path();
        let mut whole = Writer::create(&table.raw, &[&kept[..], &new[..]].concat())?;
        let (mut part, mut start) = (Writer::create(&only_new, &new)?, 0);
        for batch in base.batches(&kept)? {
            let ((rows, own), mut cells) = (batch?, Vec::new());
            for Addition { computed, .. } in additions {
                let slots = computed.slots.slice(start, rows);
                for column in &computed.columns {
                    cells.push(arrow_select::take::take(column, &slots, None)?.as_string::<i32>().clone());
                }
            }
            start += rows;
            part.write(rows, cells.clone())?;
            whole.write(rows, own.into_iter().chain(cells))?;
        }
        whole.close()?;
        part.close()?;

        let sources: Vec<Option<&ColumnProfile>> =
            added.iter().map(|(added, from)| copied(added, &from.table)).collect();
        let (mut options, mut known) = (ReadOptions::default(), BTreeMap::new());
        for (name, source) in new.iter().zip(&sources) {
            options.columns.insert((*name).to_owned(), self.options_for(*source));
            known.insert((*name).to_owned(), source.map(|column| column.format.clone()).unwrap_or_default());
        }
        table.profile.columns.retain(|column| kept.contains(&column.name.as_str()));
        additions.iter().for_each(|addition| mark_keys(&mut table, addition));
        for (mut column, source) in describe(&only_new, &new, &options, &known)?.into_iter().zip(sources) {
            inherit(&mut column, source);
            table.profile.columns.push(column);
        }
        for Addition { table: other, .. } in additions {
            let notes = other.profile.notes.iter().map(|note| format!("In \"{}\": {note}", other.name));
            let notes: Vec<String> = notes.filter(|note| !table.profile.notes.contains(note)).collect();
            table.profile.notes.extend(notes);
        }
        // Its last column is no longer the one that names the parts.
        table.parts.clear();
        Ok(table)
    }

    /// A looked-up column is read as it was in its own table; a computed one as it was written here.
    fn options_for(&self, source: Option<&ColumnProfile>) -> ColumnOptions {
        let Some(source) = source else {
            return ColumnOptions { decimal: Some(DecimalMark::Point), personal: Some(false), ..Default::default() };
        };
        let mut own = self.reading.columns.get(&source.name).cloned().unwrap_or_default();
        own.kind = own.kind.or(Some(source.kind).filter(|kind| !kind.is_text()));
        own.decimal = own.decimal.or(self.reading.decimal);
        own.date_order = own.date_order.or(self.reading.date_order);
        own.missing.extend(self.reading.missing.iter().cloned());
        own.not_missing.extend(self.reading.not_missing.iter().cloned());
        own
    }
}

/// The column that `added` is a copy of.
fn copied<'a>(added: &Added, table: &'a Table) -> Option<&'a ColumnProfile> {
    table.find(added.source.as_ref().filter(|_| added.measure == Measure::Value)?)
}

/// Repeating a cell over many rows changes what it looks like, but not what it is.
fn inherit(column: &mut ColumnProfile, source: Option<&ColumnProfile>) {
    column.hints.retain(|hint| !matches!(hint, Hint::Identifier | Hint::Entity));
    column.assumptions = source.map(|source| source.assumptions.clone()).unwrap_or_default();
    let Some(source) = source else { return column.hints.clear() };
    let is_kept = |hint: &Hint| match hint {
        // The names of a handful of things are a category.
        Hint::Identifier | Hint::Entity => source.distinct >= TELLING,
        other => *other == Hint::MentionsPeople,
    };
    column.hints.extend(source.hints.iter().copied().filter(is_kept));
    column.hints.sort();
    column.hints.dedup();
    if source.personal.is_some() {
        make_personal(column, source);
    }
}

fn make_personal(column: &mut ColumnProfile, like: &ColumnProfile) {
    (column.personal, column.range, column.levels) = (like.personal, None, Vec::new());
}

/// A key with many values is no feature. If it recurs, its rows share what was joined to them, so they are an entity.
fn mark_keys(table: &mut Table, Addition { join, table: other, .. }: &Addition) {
    let rows = table.profile.rows;
    for key in &join.keys {
        let Some(column) = table.profile.columns.iter_mut().find(|column| column.name == key.column) else { continue };
        if let Some(twin) = other.find(&key.other).filter(|twin| twin.personal.is_some() && column.personal.is_none()) {
            make_personal(column, twin);
        }
        // An age that is looked up in a table of rates is still an amount.
        let is_amount = column.kind.is_number()
            && names::kinship([&table.name, &key.column], [&other.name, &key.other]) == names::Kinship::Alike;
        if column.distinct < TELLING || column.kind.is_date() || names::is_period(&column.name) || is_amount {
            continue;
        }
        column.hints.push(Hint::Identifier);
        if join.kind != JoinKind::Flag && column.distinct * 10 <= (rows - column.missing) * 9 {
            column.hints.push(Hint::Entity);
        }
        column.hints.sort();
        column.hints.dedup();
    }
}
