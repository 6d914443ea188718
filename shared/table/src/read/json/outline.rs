//! Finds the tables inside a JSON object, in one pass and without keeping its rows.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::parser::{Cursor, Position, Scalar};
use crate::Result;
use crate::read::MAX_COLUMNS;

/// The largest are kept.
const MAX_TABLES: usize = 100;
/// An object of this many like objects is a table, even if they hold tables of their own.
const KEYED_ROWS: usize = 10;
const ROW_KEYS: [&str; 3] = ["data", "rows", "values"];

#[derive(Debug)]
pub(super) enum Layout {
    /// Whatever is at the top of the file, one value after another.
    Stream,
    /// A list of objects or of lists.
    Rows(Position),
    /// Lists of values, with the names and the row labels apart.
    Split {
        names: Position,
        labels: Option<Position>,
        rows: Position,
    },
    /// For each column a list, or an object from row labels to values.
    Columns(Vec<(String, Position)>),
    /// An object from row labels to rows.
    Keyed(Position),
    TooWide,
}

#[derive(Debug)]
pub(super) struct Table {
    /// The keys that lead to it, joined by points.
    pub name: String,
    pub layout: Layout,
    bytes: u64,
}

/// What a value is like.
#[derive(Default)]
pub(super) struct Outline {
    /// `[`, `{`, or 0 for a scalar.
    open: u8,
    length: usize,
    /// How many entries are lists, and how many objects.
    lists: usize,
    objects: usize,
    /// A bit for each kind of scalar among the entries, null aside.
    scalars: u8,
    keys_hash: u64,
    first_key: String,
    /// Every key is a number or a date.
    labelled: bool,
    pub tables: Vec<Table>,
    /// It holds only lists of values, but their lengths differ.
    pub uneven: bool,
}

struct Entry {
    key: String,
    start: Position,
    outline: Outline,
}

impl Outline {
    pub fn of(parser: &mut Cursor, name: &str) -> Result<Self> {
        let (open, start) = (parser.peek()?, parser.position());
        let mut outline = Self { open: open.unwrap_or_default(), ..Self::default() };
        let layout = match open {
            Some(b'[') => outline.list(parser)?.then_some(Layout::Rows(start)),
            Some(b'{') => outline.object(parser, name, start)?,
            _ => {
                let kind = parser.scalar()?;
                return Ok(Self { scalars: u8::from(kind != Scalar::Null) << kind as u8, ..Self::default() });
            }
        };
        if let Some(layout) = layout {
            let bytes = parser.position().offset - start.offset;
            outline.tables = vec![Table { name: name.to_owned(), layout, bytes }];
        }
        Ok(outline)
    }

    fn count(&mut self, open: Option<u8>) {
        self.length += 1;
        self.lists += usize::from(open == Some(b'['));
        self.objects += usize::from(open == Some(b'{'));
    }

    /// Returns whether it holds rows.
    fn list(&mut self, parser: &mut Cursor) -> Result<bool> {
        parser.enter()?;
        while parser.next_element()? {
            self.count(parser.peek()?);
            parser.skip()?;
        }
        Ok(!self.is_flat())
    }

    fn is_flat(&self) -> bool {
        (self.lists + self.objects) * 2 <= self.length
    }

    /// Returns the layout if the object is a table; otherwise `tables` has those inside it.
    fn object(&mut self, parser: &mut Cursor, name: &str, start: Position) -> Result<Option<Layout>> {
        let (mut entries, mut hasher) = (Vec::<Entry>::new(), DefaultHasher::new());
        self.labelled = true;
        parser.enter()?;
        while parser.next_key()? {
            parser.text.hash(&mut hasher);
            self.labelled &= is_label(&parser.text);
            self.count(parser.peek()?);
            if entries.len() > MAX_COLUMNS {
                parser.skip()?;
                continue;
            }
            let (key, start) = (parser.text.clone(), parser.position());
            let mut outline = Self::of(parser, &if name.is_empty() { key.clone() } else { format!("{name}.{key}") })?;
            self.scalars |= if outline.open == 0 { outline.scalars } else { 0 };
            if !outline.tables.is_empty() {
                self.tables.append(&mut outline.tables);
                self.tables.sort_by_key(|table| Reverse(table.bytes));
                self.tables.truncate(MAX_TABLES);
            }
            entries.push(Entry { key, start, outline });
        }
        self.keys_hash = hasher.finish();
        self.first_key = entries.first().map(|entry| entry.key.clone()).unwrap_or_default();
        if entries.iter().any(|entry| entry.key == "data" && entry.outline.open == b'[') {
            // A Table Schema describes the rows beside it.
            self.tables.retain(|table| !table.name.ends_with("schema.fields"));
        }
        Ok(split(&entries).or_else(|| self.column_lists(&entries)).or_else(|| self.objects(&entries, start)))
    }

    fn column_lists(&mut self, entries: &[Entry]) -> Option<Layout> {
        let lists: Vec<&Entry> = entries.iter().filter(|entry| entry.outline.open == b'[').collect();
        let flat = lists.iter().filter(|entry| entry.outline.is_flat()).count();
        let length = lists.first()?.outline.length;
        let even = lists.iter().all(|entry| entry.outline.length == length);
        self.uneven = !even && flat == entries.len();
        let are_columns = flat * 2 > entries.len() || (flat > 1 && flat == lists.len() && length > entries.len());
        (even && length > 0 && are_columns).then(|| columns(&lists, self.lists))
    }

    fn objects(&self, entries: &[Entry], start: Position) -> Option<Layout> {
        let first = &entries.first()?.outline;
        if self.objects < self.length || (!self.tables.is_empty() && !self.labelled && self.length < KEYED_ROWS) {
            return None;
        }
        let inner = || entries.iter().map(|entry| &entry.outline);
        // A column holds one kind of value; a row seldom does.
        let are_columns = match (first.labelled, self.labelled) {
            (true, false) => true,
            (false, true) => false,
            _ => first.length > self.length && self.length > 1 && inner().all(|own| own.scalars.count_ones() <= 1),
        };
        if are_columns && first.length > 0 && inner().all(|own| own.keys_hash == first.keys_hash) {
            return Some(columns(&entries.iter().collect::<Vec<_>>(), self.length));
        }
        let alike = inner().filter(|own| own.first_key == first.first_key).count();
        (self.labelled || self.length >= KEYED_ROWS || (alike > 1 && alike * 2 > self.length))
            .then_some(Layout::Keyed(start))
    }
}

fn split(entries: &[Entry]) -> Option<Layout> {
    let list = |keys: &[&str]| {
        entries.iter().find(|entry| entry.outline.open == b'[' && keys.contains(&entry.key.to_lowercase().as_str()))
    };
    let (names, rows) = (list(&["columns", "fields", "header", "headers"])?, list(&ROW_KEYS)?);
    let labels = list(&["index"]).filter(|labels| labels.outline.length == rows.outline.length);
    (rows.outline.lists == rows.outline.length).then(|| Layout::Split {
        names: names.start,
        labels: labels.map(|labels| labels.start),
        rows: rows.start,
    })
}

fn columns(entries: &[&Entry], count: usize) -> Layout {
    if count > MAX_COLUMNS {
        return Layout::TooWide;
    }
    Layout::Columns(entries.iter().map(|entry| (entry.key.clone(), entry.start)).collect())
}

fn is_label(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_digit())
        && key.bytes().all(|byte| byte.is_ascii_digit() || b"-:. TZ+".contains(&byte))
}
