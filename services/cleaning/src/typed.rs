//! The raw table with its columns converted, and the record of every change to it.

use std::collections::BTreeMap;

use assay_contracts::profile::{ColumnType, Format, ROW_ID};
use assay_table::{Absence, Coded, Column, Frame, Result, changed_rows, convert};

use crate::changes::{ChangeLog, Rule};

#[derive(Clone, Debug)]
pub(crate) struct Typed {
    /// Every row, in the file's order, so a row's position is its id.
    pub frame: Frame,
    pub kinds: BTreeMap<String, ColumnType>,
    /// Only for columns with cells that did not fit their type.
    pub unread: BTreeMap<String, Unread>,
    pub log: ChangeLog,
}

#[derive(Clone, Debug)]
pub(crate) struct Unread {
    /// The whole column, as the file has it.
    pub raw: Column,
    /// Rising.
    pub rows: Vec<usize>,
}

impl Typed {
    /// No columns yet but the row id.
    pub fn new(raw: &Frame) -> Result<Self> {
        let frame = raw.select(&[ROW_ID])?;
        Ok(Self { frame, kinds: BTreeMap::new(), unread: BTreeMap::new(), log: ChangeLog::default() })
    }

    pub fn convert(&mut self, name: &str, raw: &Column, kind: ColumnType, format: &Format) -> Result<()> {
        let converted = convert(raw, kind, format)?;
        for absence in [Absence::Blank, Absence::Marker, Absence::Unreadable] {
            let rows = converted.blanked.iter().filter(|(_, why)| *why == absence).map(|(row, _)| *row);
            let rows: Vec<usize> = rows.collect();
            self.log.add(name, absence.into(), &rows, raw, &converted.column)?;
            if absence == Absence::Unreadable && !rows.is_empty() {
                self.unread.insert(name.to_owned(), Unread { raw: raw.clone(), rows });
            }
        }
        self.log.add(name, Rule::Unit, &converted.altered, raw, &converted.column)?;
        let numbers = (converted.kind == ColumnType::Float).then(|| converted.column.numbers()).flatten();
        self.set(name, converted.column, converted.kind)?;
        let infinite = numbers.into_iter().flatten().enumerate().filter(|(_, cell)| cell.is_some_and(f64::is_infinite));
        self.edit(name, infinite.map(|(row, _)| (row, Rule::Infinite, None)))
    }

    pub fn set(&mut self, name: &str, column: Column, kind: ColumnType) -> Result<()> {
        self.frame = std::mem::take(&mut self.frame).with(name, column)?;
        self.kinds.insert(name.to_owned(), kind);
        Ok(())
    }

    /// The row id and these columns.
    pub fn select<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Result<Frame> {
        self.frame.select(&[ROW_ID].into_iter().chain(names.into_iter().map(String::as_str)).collect::<Vec<_>>())
    }

    /// A copy of these columns and rising rows to learn from, with an empty log.
    pub fn excerpt<'a>(&self, names: impl IntoIterator<Item = &'a String>, rows: &[usize]) -> Result<Self> {
        let frame = self.select(names)?;
        let mut unread = BTreeMap::new();
        for (name, all) in self.unread.iter().filter(|(name, _)| frame.has(name)) {
            let kept = all.rows.iter().filter_map(|row| rows.binary_search(row).ok()).collect();
            unread.insert(name.clone(), Unread { raw: all.raw.take(rows)?, rows: kept });
        }
        let frame = if rows.len() == frame.len() { frame } else { frame.take(rows)? };
        Ok(Self { frame, kinds: self.kinds.clone(), unread, log: ChangeLog::default() })
    }

    /// Writes each value, spelled as [`Column::texts`] does, into its row, and logs it. Rows must rise.
    pub fn edit<'a>(
        &mut self,
        name: &str,
        edits: impl IntoIterator<Item = (usize, Rule, Option<&'a str>)>,
    ) -> Result<()> {
        let edits: Vec<_> = edits.into_iter().collect();
        if edits.is_empty() {
            return Ok(());
        }
        let Coded { codes, firsts } = Coded::of(edits.iter().map(|(.., value)| Some(value)));
        let cells: Vec<_> = edits.iter().zip(codes).map(|((row, ..), code)| (*row, code as usize)).collect();
        let before = self.frame.column(name)?;
        let after = before.patched(&cells, &Vec::from_iter(firsts.into_iter().map(|at| edits[at].2)))?;

        // A cell that was unreadable and is now mended gets one line in the log, from its text to its value.
        let unread = self.unread.get(name);
        let mut groups: BTreeMap<(Rule, bool), Vec<usize>> = BTreeMap::new();
        for (row, rule, _) in edits {
            let is_mended = rule.mends_text() && unread.is_some_and(|unread| unread.rows.binary_search(&row).is_ok());
            groups.entry((rule, is_mended)).or_default().push(row);
        }
        for ((rule, is_mended), rows) in groups {
            let raw = unread.filter(|_| is_mended).map(|unread| &unread.raw);
            self.log.add(name, rule, &rows, raw.unwrap_or(before), &after)?;
            if is_mended {
                self.log.retract(name, Rule::Unreadable, &rows)?;
            }
        }
        self.set(name, after, self.kinds[name])
    }

    /// Takes over the columns of a recipe's result, which has every row in order, and logs each changed cell.
    pub fn adopt(&mut self, cleaned: &Frame) -> Result<()> {
        for name in cleaned.names().into_iter().filter(|name| *name != ROW_ID) {
            let (before, after, kind) = (self.frame.column(name)?, cleaned.column(name)?, self.kinds[name]);
            let changed = changed_rows(before, after)?;
            if changed.is_empty() {
                continue;
            }
            for (rule, rows) in Rule::sort(&changed, before, after, |old, new| Rule::of(old, new, kind))? {
                self.log.add(name, rule, &rows, before, after)?;
            }
            self.set(name, after.clone(), kind)?;
        }
        Ok(())
    }
}
