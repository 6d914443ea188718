//! The raw table with its columns converted, and the record of what that cost.

use std::collections::BTreeMap;

use assay_contracts::profile::{ColumnType, Format, ROW_ID};
use assay_table::{CellChange, Column, Frame, Result, convert};

use crate::changes::{ChangeLog, Rule};

#[derive(Clone, Debug)]
pub(crate) struct Typed {
    /// Every row, in the file's order, so a row's position is its id.
    pub frame: Frame,
    pub kinds: BTreeMap<String, ColumnType>,
    pub log: ChangeLog,
}

impl Typed {
    /// No columns yet but the row id.
    pub fn new(raw: &Frame) -> Result<Self> {
        Ok(Self { frame: raw.select(&[ROW_ID])?, kinds: BTreeMap::new(), log: ChangeLog::default() })
    }

    pub fn convert(&mut self, name: &str, raw: &Column, kind: ColumnType, format: &Format) -> Result<()> {
        let converted = convert(raw, kind, format)?;
        let rows: Vec<usize> = converted.blanked.iter().map(|(row, _)| *row).collect();
        for ((row, absence), before) in converted.blanked.into_iter().zip(raw.take(&rows)?.texts()?) {
            self.log.add(name, absence.into(), CellChange { row, before, after: None });
        }
        self.set(name, converted.column, converted.kind)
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

    /// Takes over the columns of a recipe's result, which has every row in order, and logs each changed cell.
    pub fn adopt(&mut self, cleaned: &Frame) -> Result<()> {
        for name in cleaned.names().into_iter().filter(|name| *name != ROW_ID) {
            let (after, kind) = (cleaned.column(name)?, self.kinds[name]);
            for change in assay_table::diff(self.frame.column(name)?, after)? {
                self.log.add(name, Rule::of(&change, kind), change);
            }
            self.set(name, after.clone(), kind)?;
        }
        Ok(())
    }
}
