//! Turns values into cells, and the keys that lead to them into columns.

use foldhash::HashMap;

use super::parser::{Cursor, Scalar};
use crate::read::spool::Spool;
use crate::read::{MAX_COLUMNS, choice, too_wide};
use crate::{Result, counted};

/// The row itself.
pub(super) const ROOT: usize = 0;
/// Keys that lead only to other keys count too.
const MAX_KEYS: usize = 4 * MAX_COLUMNS;

/// A path of keys. Its position in [`Flattener::keys`] is its column in the spool.
#[derive(Default)]
struct Key {
    name: String,
    children: HashMap<String, usize>,
    /// One past the last row that had it.
    seen: u64,
    has_lists: bool,
}

pub(super) struct Flattener {
    keys: Vec<Key>,
    pub cells: Spool,
    /// The number of rows that have ended.
    pub rows: u64,
    repeats: u64,
}

impl Flattener {
    pub fn new() -> Result<Self> {
        Ok(Self { keys: vec![Key::default()], cells: Spool::new()?, rows: 0, repeats: 0 })
    }

    /// A column that no key of a row can reach, so its name may repeat.
    pub fn column(&mut self, name: String) -> Result<usize> {
        if self.keys.len() > MAX_KEYS {
            return Err(too_wide());
        }
        self.keys.push(Key { name, ..Key::default() });
        Ok(self.keys.len() - 1)
    }

    fn child(&mut self, parent: usize, key: &str) -> Result<usize> {
        if let Some(child) = self.keys[parent].children.get(key) {
            return Ok(*child);
        }
        let above = &self.keys[parent].name;
        let child = self.column(if above.is_empty() { key.to_owned() } else { format!("{above}.{key}") })?;
        self.keys[parent].children.insert(key.to_owned(), child);
        Ok(child)
    }

    /// Reads the next value into the row in hand.
    pub fn value(&mut self, parser: &mut Cursor, column: usize) -> Result<()> {
        match parser.peek()? {
            Some(b'{') => {
                parser.enter()?;
                while parser.next_key()? {
                    let child = self.child(column, &parser.text)?;
                    self.repeats += u64::from(self.keys[child].seen > self.rows);
                    self.keys[child].seen = self.rows + 1;
                    self.value(parser, child)?;
                }
                Ok(())
            }
            Some(b'[') => {
                let mut json = String::new();
                parser.copy(&mut json)?;
                self.keys[column].has_lists = true;
                self.cells.push(self.rows, column, false, &json)
            }
            _ => match parser.scalar()? {
                Scalar::Null => Ok(()),
                kind => self.cells.push(self.rows, column, kind == Scalar::Number, &parser.text),
            },
        }
    }

    /// The columns and their names, in the order of first sight, with the keys of one object side by side.
    pub fn columns(&self) -> Vec<(usize, String)> {
        let mut is_nested = vec![false; self.keys.len()];
        self.keys[1..].iter().flat_map(|key| key.children.values()).for_each(|child| is_nested[*child] = true);
        let mut pending: Vec<usize> = (1..self.keys.len()).rev().filter(|at| !is_nested[*at]).collect();
        let mut columns = Vec::new();
        while let Some(at) = pending.pop() {
            let key = &self.keys[at];
            if key.children.is_empty() || self.cells.columns.get(at).is_some_and(|tally| tally.cells > 0) {
                columns.push((at, key.name.clone()));
            }
            let mut children: Vec<usize> = key.children.values().copied().collect();
            children.sort_unstable();
            pending.extend(children.into_iter().rev());
        }
        columns
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let with_lists: Vec<String> =
            self.keys.iter().filter(|key| key.has_lists).map(|key| key.name.clone()).collect();
        let repeats = counted(self.repeats, "key");
        [
            (!with_lists.is_empty())
                .then(|| format!("Lists in {} were kept as JSON text.", choice::listed(&with_lists))),
            (self.repeats > 0)
                .then(|| format!("{repeats} came twice in one record; the last value that is not null was kept.")),
        ]
        .into_iter()
        .flatten()
    }
}
