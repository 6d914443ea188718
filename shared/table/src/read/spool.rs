//! Keeps a table's filled cells on disk until its whole shape is known.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;

use super::scratch::Scratch;
use super::{Declared, unusable};
use crate::{Result, parse_number};

pub(super) const MAX_CELL_BYTES: usize = 1 << 22;

#[derive(Debug, Default)]
pub(super) struct Cell {
    pub row: u64,
    pub column: usize,
    /// The file stores it as a number, so a point in `text` is a decimal point.
    pub is_number: bool,
    pub text: String,
}

/// What one column holds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub cells: u64,
    numbers: bool,
    /// Some text spells a number with a point or a comma, whose meaning is still open.
    marked_text: bool,
}

pub(super) struct Spool {
    file: Scratch,
    path: PathBuf,
    pub columns: Vec<Tally>,
}

impl Spool {
    pub fn new() -> Result<Self> {
        let mut file = Scratch::new()?;
        Ok(Self { path: file.finish()?, file, columns: Vec::new() })
    }

    pub fn push(&mut self, row: u64, column: usize, is_number: bool, text: &str) -> Result<()> {
        if text.len() > MAX_CELL_BYTES {
            let most = MAX_CELL_BYTES >> 20;
            return Err(unusable(format!("has a cell of more than {most} MB in row {}. Shorten it.", row + 1)));
        }
        if column >= self.columns.len() {
            self.columns.resize(column + 1, Tally::default());
        }
        let tally = &mut self.columns[column];
        tally.cells += 1;
        tally.numbers |= is_number;
        if !is_number && !tally.marked_text {
            tally.marked_text = is_marked_amount(text);
        }
        // 64 bits of row, 32 of column, 31 of length and the flag.
        let head = u128::from(row) << 64 | (column as u128) << 32 | (text.len() as u128) << 1 | u128::from(is_number);
        self.file.write(&head.to_le_bytes())?;
        self.file.write(text.as_bytes())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.file.finish().map(drop)
    }

    pub fn declared(&self, column: usize) -> Option<Declared> {
        self.columns.get(column).filter(|tally| tally.numbers && !tally.marked_text).map(|_| Declared::Numbers)
    }

    /// Where a column may be read with a decimal comma, the number 1.234 is spelled `1.2340`, which has one reading.
    pub fn spelling<'a>(&self, cell: &'a Cell) -> Cow<'a, str> {
        let at_risk = cell.is_number && self.columns[cell.column].marked_text;
        let like_thousands = |(whole, fraction): (&str, &str)| {
            whole.trim_start_matches('-').len() <= 3
                && fraction.len() == 3
                && fraction.bytes().all(|byte| byte.is_ascii_digit())
        };
        if at_risk && cell.text.split_once('.').is_some_and(like_thousands) {
            format!("{}0", cell.text).into()
        } else {
            cell.text.as_str().into()
        }
    }

    /// The cells, in the order in which they were pushed.
    pub fn replay(&self, mut visit: impl FnMut(&Cell) -> Result<()>) -> Result<()> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(&self.path)?);
        let (mut head, mut bytes) = ([0; 16], Vec::new());
        while !file.fill_buf()?.is_empty() {
            file.read_exact(&mut head)?;
            let head = u128::from_le_bytes(head);
            bytes.resize((head as u32 >> 1) as usize, 0);
            file.read_exact(&mut bytes)?;
            let text = String::from_utf8(bytes).map_err(io::Error::other)?;
            let (row, column) = ((head >> 64) as u64, (head >> 32) as u32 as usize);
            let cell = Cell { row, column, is_number: head & 1 == 1, text };
            visit(&cell)?;
            bytes = cell.text.into_bytes();
        }
        Ok(())
    }
}

/// `1,5`, `€ 1.200` or `2,5 kg`.
fn is_marked_amount(text: &str) -> bool {
    let is_mark = |pair: &[u8]| matches!(pair, [b'.' | b',', b'0'..=b'9']);
    let starts_as_number =
        || text.trim_start_matches([' ', '-', '+']).starts_with(|first: char| first.is_ascii_digit());
    text.as_bytes().windows(2).any(is_mark) && (starts_as_number() || parse_number(text).is_some())
}
