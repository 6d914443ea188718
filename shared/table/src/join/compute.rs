//! Works out the cells that one join adds, in one pass over each table.
//!
//! Rows that get the same cells share a slot: one for each key, or for each key and date when only earlier rows count.

use arrow_array::{StringArray, UInt32Array};
use assay_contracts::joining::{Added, Join, Matched, Measure};
use assay_contracts::profile::{ColumnProfile, ColumnType};
use chrono::DateTime;
use foldhash::{HashMap, HashMapExt};

use super::keys::{Code, MAX_KEYS, Side, position};
use super::table::Table;
use crate::typing::cell;
use crate::{Error, Result, text_key, thousands};

/// Slots times added columns, for one join.
const MAX_CELLS: usize = 50_000_000;

pub(super) struct Computed {
    /// For each row. Null where the key or the date is missing.
    pub slots: UInt32Array,
    /// A cell for each slot.
    pub columns: Vec<StringArray>,
    pub matched: Matched,
    pub used: Matched,
    /// The rows of the other table that went into some cell.
    pub counted: u64,
    /// Each looked-up column in which some keys have two values, and how many keys do.
    pub conflicts: Vec<(String, u64)>,
}

/// The key and the date of each slot, sorted.
struct Slots {
    keys: HashMap<Code, u32>,
    rows_by_key: Vec<u64>,
    slots: Vec<(u32, f64)>,
    of_rows: UInt32Array,
}

impl Slots {
    /// `by_day` drops the time from the limit: a row dated only by its day may be later than any moment in it.
    fn of(side: &Side, limit: Option<&ColumnProfile>, by_day: bool) -> Result<Self> {
        let (mut keys, mut rows_by_key, mut rows) = (HashMap::new(), Vec::new(), Vec::new());
        side.scan(&Vec::from_iter(limit.map(|column| column.name.as_str())), |code, cells| {
            let next = keys.len() as u32;
            let key = code.map(|code| *keys.entry(code).or_insert(next));
            rows_by_key.resize(keys.len(), 0);
            key.into_iter().for_each(|key| rows_by_key[key as usize] += 1);
            let until = limit.map_or(Some(f64::INFINITY), |column| position(cells[0], column, ColumnType::Datetime));
            rows.push(key.zip(until.map(|days| if by_day { days.floor() } else { days })));
            keys.len() <= MAX_KEYS
        })?;
        side.check_size(keys.len())?;
        let mut slots: Vec<(u32, f64)> = rows.iter().flatten().copied().collect();
        slots.sort_unstable_by(|left, right| left.0.cmp(&right.0).then(left.1.total_cmp(&right.1)));
        slots.dedup();
        slots.shrink_to_fit();
        let of_rows = rows.iter().map(|row| row.map(|row| slots.partition_point(|slot| *slot < row) as u32)).collect();
        Ok(Self { keys, rows_by_key, slots, of_rows })
    }

    /// The first slot of this key that counts a row of this date. The later ones inherit from it.
    fn first_after(&self, key: u32, date: f64) -> Option<usize> {
        let at = self.slots.partition_point(|slot| *slot <= (key, date));
        self.slots.get(at).is_some_and(|slot| slot.0 == key).then_some(at)
    }
}

pub(super) fn compute(left: &Table, right: &Table, join: &Join) -> Result<Computed> {
    let (mut own, mut other) = (Side { table: left, columns: Vec::new() }, Side { table: right, columns: Vec::new() });
    for key in &join.keys {
        own.columns.push((left.column(&key.column)?, key.compared));
        other.columns.push((right.column(&key.other)?, key.compared));
    }
    let limit = join.before.as_ref().map(|name| left.column(name)).transpose()?;
    let date = join.dated_by.as_ref().filter(|_| limit.is_some()).map(|name| right.column(name)).transpose()?;
    let slots = Slots::of(&own, limit, date.is_some_and(|column| column.kind == ColumnType::Date))?;
    if slots.slots.len() * join.columns.len() > MAX_CELLS {
        return Err(Error::Unusable(format!(
            "Joining \"{}\" to \"{}\" would hold more than {} cells in memory. Remove the columns of \"{0}\" that do not \
             matter, or use fewer rows.",
            right.name,
            left.name,
            thousands(MAX_CELLS as u64)
        )));
    }
    let gatherers = join.columns.iter().map(|added| Gatherer::new(added, right, slots.slots.len()));
    let mut gatherers = gatherers.collect::<Result<Vec<_>>>()?;
    // A count reads no column, so any will do for it.
    let sources = gatherers.iter().map(|gatherer| gatherer.source.unwrap_or(other.columns[0].0));
    let names: Vec<&str> = sources.chain(date).map(|column| column.name.as_str()).collect();

    let (mut found, mut used, mut counted) = (vec![false; slots.keys.len()], 0, 0);
    other.scan(&names, |code, cells| {
        let Some(key) = code.and_then(|code| slots.keys.get(&code).copied()) else { return true };
        found[key as usize] = true;
        used += 1;
        let when = date.map_or(Some(0.0), |column| position(cells[cells.len() - 1], column, ColumnType::Datetime));
        if let Some(slot) = when.and_then(|when| slots.first_after(key, when)) {
            counted += 1;
            gatherers.iter_mut().zip(cells).for_each(|(gatherer, text)| gatherer.observe(slot, text));
        }
        true
    })?;
    let matched = slots.rows_by_key.iter().zip(found).filter(|(_, found)| *found).map(|(rows, _)| rows).sum();
    Ok(Computed {
        conflicts: gatherers.iter().filter_map(Gatherer::conflicts).collect(),
        columns: gatherers.into_iter().map(|gatherer| gatherer.finish(&slots.slots)).collect(),
        slots: slots.of_rows,
        matched: Matched { rows: matched, of: left.profile.rows },
        used: Matched { rows: used, of: right.profile.rows },
        counted,
    })
}

#[derive(Clone, Default)]
enum Found {
    #[default]
    Nothing,
    One(Box<str>),
    Conflict,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    rows: u64,
    value: f64,
}

impl Tally {
    fn add(&mut self, other: Self, measure: &Measure) {
        self.value = match measure {
            _ if other.rows == 0 => self.value,
            _ if self.rows == 0 => other.value,
            Measure::Min => self.value.min(other.value),
            Measure::Max | Measure::Latest | Measure::DaysSinceLatest => self.value.max(other.value),
            _ => self.value + other.value,
        };
        self.rows += other.rows;
    }
}

/// Gathers one added column: cells if it is looked up, and otherwise tallies.
struct Gatherer<'a> {
    added: &'a Added,
    source: Option<&'a ColumnProfile>,
    /// The key of the value whose share is wanted.
    level: Option<String>,
    cells: Vec<Found>,
    tallies: Vec<Tally>,
}

fn value_key(text: &str, column: &ColumnProfile) -> Option<String> {
    cell::read(text, column.kind, &column.format).ok().map(|value| value.key())
}

impl<'a> Gatherer<'a> {
    fn new(added: &'a Added, table: &'a Table, slots: usize) -> Result<Self> {
        let source = added.source.as_ref().map(|name| table.column(name)).transpose()?;
        let level = match (&added.measure, source) {
            (Measure::Share { value }, Some(column)) => value_key(value, column),
            _ => None,
        };
        let (cells, tallies) = if added.measure == Measure::Value { (slots, 0) } else { (0, slots) };
        Ok(Self { added, source, level, cells: vec![Found::Nothing; cells], tallies: vec![Tally::default(); tallies] })
    }

    fn observe(&mut self, slot: usize, text: &str) {
        let value = match (&self.added.measure, self.source) {
            (Measure::Value, Some(column)) => return self.look_up(slot, text, column),
            (Measure::Value, None) => None,
            (_, None) => Some(1.0),
            (Measure::Share { .. }, Some(column)) => {
                value_key(text, column).map(|key| f64::from(u8::from(Some(key) == self.level)))
            }
            (Measure::Latest | Measure::DaysSinceLatest, Some(column)) => position(text, column, ColumnType::Datetime),
            (_, Some(column)) => position(text, column, ColumnType::Float),
        };
        if let Some(value) = value {
            self.tallies[slot].add(Tally { rows: 1, value }, &self.added.measure);
        }
    }

    fn look_up(&mut self, slot: usize, text: &str, column: &ColumnProfile) {
        let meaning = |text: &str| value_key(text, column).unwrap_or_else(|| text_key(text));
        self.cells[slot] = match &self.cells[slot] {
            _ if text.is_empty() => return,
            Found::Nothing => Found::One(text.into()),
            Found::One(known) if meaning(known) != meaning(text) => Found::Conflict,
            _ => return,
        };
    }

    fn conflicts(&self) -> Option<(String, u64)> {
        let keys = self.cells.iter().filter(|found| matches!(found, Found::Conflict)).count() as u64;
        (keys > 0).then(|| (self.added.name.clone(), keys))
    }

    fn finish(mut self, slots: &[(u32, f64)]) -> StringArray {
        let measure = &self.added.measure;
        if *measure == Measure::Value {
            return self
                .cells
                .iter()
                .map(|found| if let Found::One(text) = found { Some(&**text) } else { None })
                .collect();
        }
        for at in (1..slots.len()).filter(|at| slots[*at].0 == slots[at - 1].0) {
            let earlier = self.tallies[at - 1];
            self.tallies[at].add(earlier, measure);
        }
        let cell = |(Tally { rows, value }, (_, limit)): (&Tally, &(u32, f64))| match measure {
            Measure::Listed { present, absent } => Some(if *rows > 0 { present } else { absent }.clone()),
            Measure::Count => Some(rows.to_string()),
            Measure::Sum => number(*value),
            _ if *rows == 0 => None,
            Measure::Mean | Measure::Share { .. } => number(value / *rows as f64),
            Measure::Latest => {
                Some(DateTime::from_timestamp(value.floor() as i64 * 86_400, 0)?.date_naive().to_string())
            }
            Measure::DaysSinceLatest => number((limit - value).floor()),
            _ => number(*value),
        };
        self.tallies.iter().zip(slots).map(cell).collect()
    }
}

/// Rounded to 14 digits, so that a sum of prices does not end in the noise of binary fractions.
fn number(value: f64) -> Option<String> {
    let rounded: f64 = format!("{value:.13e}").parse().ok().filter(|value: &f64| value.is_finite())?;
    crate::column::spell(rounded + 0.0)
}
