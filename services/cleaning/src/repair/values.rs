//! A column as codes and distinct values, with the text of cells that did not fit its type.

use std::collections::HashMap;

use assay_contracts::profile::ColumnType;
use assay_table::{Coded, Result, text_key};

use super::Subject;
use crate::typed::Typed;

/// With more distinct values than this share of its rows, a column repeats too little to show anything.
const MOST_DISTINCT: f64 = 0.7;

pub(super) struct Values {
    pub kind: ColumnType,
    /// For each row, a position in `distinct`, or [`Coded::GAP`].
    pub codes: Vec<u32>,
    pub distinct: Vec<Value>,
}

pub(super) struct Value {
    /// Shared by spellings that differ only in case or spacing.
    pub key: String,
    /// The commonest of them.
    pub text: String,
    /// How the file writes it, where that is not the key: `yes` for `true`.
    pub written: Option<String>,
    pub rows: usize,
    pub is_readable: bool,
}

impl Value {
    /// What a typo would resemble.
    pub fn looks(&self) -> &str {
        self.written.as_deref().unwrap_or(&self.key)
    }
}

impl Values {
    pub fn of(typed: &Typed, name: &str) -> Result<Self> {
        Self::from_codes(typed, name, typed.frame.column(name)?.coded()?)
    }

    /// None for a column that can neither determine another nor be determined.
    pub fn recurring(typed: &Typed, subject: &Subject) -> Result<Option<Self>> {
        let (name, column) = (&subject.name, typed.frame.column(&subject.name)?);
        if typed.kinds[name] == ColumnType::Float && column.missing() == 0 {
            return Ok(None);
        }
        let coded = column.coded()?;
        let recurs = coded.firsts.len() as f64 <= MOST_DISTINCT * (column.len() - column.missing()) as f64;
        recurs.then(|| Self::from_codes(typed, name, coded)).transpose()
    }

    fn from_codes(typed: &Typed, name: &str, Coded { mut codes, firsts }: Coded) -> Result<Self> {
        let (kind, unread) = (typed.kinds[name], typed.unread.get(name));
        let mut counts = vec![0; firsts.len()];
        codes.iter().filter(|code| **code != Coded::GAP).for_each(|code| counts[*code as usize] += 1);
        let texts = typed.frame.column(name)?.take(&firsts)?.texts()?;
        let written = unread.map(|unread| unread.raw.take(&firsts)?.texts()).transpose()?.unwrap_or_default();

        let (mut distinct, mut positions) = (Vec::<Value>::new(), HashMap::new());
        let mut place = |text: &str, written: Option<String>, rows: usize, is_readable: bool| {
            let key = if kind.is_text() || !is_readable { text_key(text) } else { text.to_owned() };
            let at = *positions.entry((key.clone(), is_readable)).or_insert_with(|| {
                distinct.push(Value { key, text: text.to_owned(), written, rows: 0, is_readable });
                distinct.len() - 1
            });
            distinct[at].rows += rows;
            at as u32
        };
        let mut commonest_first: Vec<usize> = (0..firsts.len()).collect();
        commonest_first.sort_by_key(|code| std::cmp::Reverse(counts[*code]));
        let mut merged = vec![0; firsts.len()];
        for code in commonest_first {
            let written = written.get(code).and_then(|text| text.as_deref().map(text_key));
            merged[code] = place(texts[code].as_deref().unwrap_or_default(), written, counts[code], true);
        }
        codes.iter_mut().filter(|code| **code != Coded::GAP).for_each(|code| *code = merged[*code as usize]);
        if let Some(unread) = unread {
            for (row, text) in unread.rows.iter().zip(unread.raw.take(&unread.rows)?.texts()?) {
                codes[*row] = place(text.as_deref().unwrap_or_default(), None, 1, false);
            }
        }
        Ok(Self { kind, codes, distinct })
    }

    pub fn at(&self, row: usize) -> Option<&Value> {
        self.distinct.get(self.codes[row] as usize)
    }

    /// The row's code, if it holds a value of the column's type.
    pub fn readable(&self, row: usize) -> Option<usize> {
        self.at(row).is_some_and(|value| value.is_readable).then(|| self.codes[row] as usize)
    }
}
