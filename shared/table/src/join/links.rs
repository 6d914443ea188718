//! Finds the keys between tables, from names and from values.
//!
//! The less two names say, the more the values must: whole numbers overlap by chance, and codes do not.

use std::collections::BTreeMap;

use assay_contracts::joining::{Comparison, Key};
use assay_contracts::profile::{ColumnProfile, ColumnType, Hint};

use super::TELLING;
use super::flags::Given;
use super::keys::{self, MAX_KEYS, Side};
use super::names::{self, Kinship};
use super::table::Table;
use crate::{Error, Result};

/// After stacking. Every pair of them is examined.
const MAX_TABLES: usize = 50;
/// A key of several columns is sought among this many, and has at most three.
const COMPOSITE_AMONG: usize = 6;
/// Columns with unrelated names are compared in full only if these first rows match.
const PROBED_ROWS: u64 = 500;

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub tables: [usize; 2],
    /// `column` is in the first table.
    pub keys: Vec<Key>,
    /// Whether a key has one row, on each side.
    pub single: [bool; 2],
    pub given: bool,
    kinship: Kinship,
    /// The keys that both sides have.
    shared: usize,
    /// The share of each side's keys that the other has.
    contained: [f64; 2],
}

pub(super) struct Links {
    /// The surest first.
    pub found: Vec<Link>,
    /// Columns that look related but make no key, each with the reason.
    pub declined: Vec<(Link, &'static str)>,
}

impl Link {
    /// The same link, seen from `table`.
    pub fn from(&self, table: usize) -> Option<Self> {
        let mut link = self.tables.contains(&table).then(|| self.clone())?;
        if link.tables[0] != table {
            link.tables.reverse();
            link.single.reverse();
            link.contained.reverse();
            link.keys.iter_mut().for_each(|key| std::mem::swap(&mut key.column, &mut key.other));
        }
        Some(link)
    }

    fn rank(&self) -> impl Ord + use<> {
        std::cmp::Reverse((self.given, self.single.contains(&true), self.kinship, self.shared))
    }

    fn overlap(&self) -> f64 {
        self.contained[0].max(self.contained[1])
    }

    /// Both lead to the same column from different ones, as an origin and a destination do.
    fn is_parallel(&self, other: &Self) -> bool {
        let ([one], [two]) = (&self.keys[..], &other.keys[..]) else { return false };
        (self.single[1] && !other.single[0] && one.other == two.other)
            || (self.single[0] && !other.single[1] && one.column == two.column)
    }
}

pub(super) fn find(tables: &[Table], given: &Given) -> Result<Links> {
    if tables.len() > MAX_TABLES {
        return Err(Error::Unusable(format!(
            "The input holds {} different tables, and at most {MAX_TABLES} are joined. Name fewer files, or choose one \
             table with --sheet.",
            tables.len()
        )));
    }
    let mut search = Search { tables, loosest: BTreeMap::new(), declined: Vec::new() };
    let mut found = Vec::new();
    for pair in (0..tables.len()).flat_map(|second| (0..second).map(move |first| [first, second])) {
        found.extend(match given.keys.get(&pair) {
            Some(columns) => search.as_given(pair, columns)?,
            None => search.discover(pair)?,
        });
    }
    found.sort_by_key(Link::rank);
    Ok(Links { found, declined: search.declined })
}

type Columns<'a> = [&'a ColumnProfile; 2];

struct Search<'a> {
    tables: &'a [Table],
    loosest: BTreeMap<(usize, &'a str), Comparison>,
    declined: Vec<(Link, &'static str)>,
}

impl<'a> Search<'a> {
    fn as_given(&mut self, pair: [usize; 2], names: &[[String; 2]]) -> Result<Vec<Link>> {
        let [left, right] = pair.map(|at| &self.tables[at]);
        let columns = names.iter().map(|[one, other]| Ok([left.column(one)?, right.column(other)?]));
        let columns = columns.collect::<Result<Vec<Columns>>>()?;
        let parallel = (0..2).any(|side| names.iter().all(|name| name[side] == names[0][side]));
        let mut links = Vec::new();
        for key in columns.chunks(if parallel { 1 } else { columns.len() }) {
            let link = self.measure(pair, key, Kinship::Key)?;
            if link.shared == 0 {
                return Err(Error::Unusable(format!(
                    "--join matches no row: \"{}\" in \"{}\" and \"{}\" in \"{}\" have no key in common. Name other columns.",
                    key[0][0].name, left.name, key[0][1].name, right.name
                )));
            }
            links.push(Link { given: true, ..link });
        }
        Ok(links)
    }

    fn discover(&mut self, pair: [usize; 2]) -> Result<Vec<Link>> {
        let [left, right] = pair.map(|at| &self.tables[at]);
        let (mut links, mut parts, mut strangers) = (Vec::new(), Vec::new(), Vec::new());
        for columns in candidates(left).flat_map(|one| candidates(right).map(move |other| [one, other])) {
            let kinship = names::kinship([&left.name, &columns[0].name], [&right.name, &columns[1].name]);
            let is_fraction = columns.iter().any(|column| column.kind == ColumnType::Float);
            if columns[0].kind.is_date() != columns[1].kind.is_date() || (is_fraction && kinship != Kinship::Key) {
                continue;
            }
            if kinship == Kinship::None {
                strangers.push(columns);
                continue;
            }
            let link = self.measure(pair, &[columns], kinship)?;
            if link.overlap() >= 0.5 && kinship > Kinship::Generic {
                parts.push((kinship, columns));
            }
            match self.objection(&link, columns) {
                None => links.push(link),
                Some(why) if kinship != Kinship::Alike || link.shared > 0 => self.declined.push((link, why)),
                Some(_) => {}
            }
        }
        if !links.iter().any(|link| link.single.contains(&true)) {
            parts.sort_by_key(|(kinship, _)| std::cmp::Reverse(*kinship));
            let parts: Vec<Columns> = parts.into_iter().map(|(_, columns)| columns).take(COMPOSITE_AMONG).collect();
            links.extend(self.composite(pair, &parts)?);
        }
        if !links.iter().any(|link| link.single.contains(&true)) {
            links.extend(self.by_values(pair, &strangers)?);
        }
        links.sort_by_key(Link::rank);
        let best = links.first().cloned();
        links.retain(|link| best.as_ref().is_some_and(|best| best.keys == link.keys || best.is_parallel(link)));
        Ok(links)
    }

    /// Why two columns with related names are no key.
    fn objection(&self, link: &Link, columns: Columns) -> Option<&'static str> {
        let tables = link.tables.map(|at| &self.tables[at]);
        let leads = |side: usize| link.single[side] && tables[side].profile.columns[0].name == columns[side].name;
        let is_text = columns.iter().all(|column| column.kind.is_text());
        if link.overlap() < if link.kinship == Kinship::Key { 0.1 } else { 0.5 } {
            Some("too few of their values match")
        } else if !link.single.contains(&true) {
            (link.kinship != Kinship::Key).then_some("their values repeat on both sides")
        } else if link.kinship == Kinship::Key {
            None
        } else if link.kinship == Kinship::Generic && link.single == [true; 2] && columns.iter().all(|c| is_dense(c)) {
            Some("they may only number the rows")
        } else {
            let is_named = link.kinship == Kinship::Generic && names::is_key_name(&columns[0].name);
            (!(leads(0) || leads(1) || is_named || (is_text && link.shared > 2))).then_some("they may match by chance")
        }
    }

    /// The fewest columns that together tell the rows of one side apart.
    fn composite(&mut self, pair: [usize; 2], parts: &[Columns<'a>]) -> Result<Option<Link>> {
        let mut subsets: Vec<u32> =
            (0..1_u32 << parts.len()).filter(|set| (2..=3).contains(&set.count_ones())).collect();
        subsets.sort_by_key(|set| set.count_ones());
        for set in subsets {
            let key: Vec<Columns> = (0..parts.len()).filter(|at| set & (1 << at) != 0).map(|at| parts[at]).collect();
            let repeats = |at: usize| key[..at].iter().any(|other| (0..2).any(|side| other[side] == key[at][side]));
            let names_something = |[column, _]: &Columns| {
                !column.kind.is_number() || names::is_key_name(&column.name) || names::is_period(&column.name)
            };
            if (0..key.len()).any(repeats) || !key.iter().any(names_something) {
                continue;
            }
            let link = self.measure(pair, &key, Kinship::Key)?;
            if link.single.contains(&true) && link.overlap() >= 0.5 {
                return Ok(Some(link));
            }
        }
        Ok(None)
    }

    /// Columns with unrelated names: one must hold a code for each row, and nearly every value of the other.
    fn by_values(&mut self, pair: [usize; 2], strangers: &[Columns<'a>]) -> Result<Vec<Link>> {
        let (tables, mut links) = (pair.map(|at| &self.tables[at]), Vec::<Link>::new());
        for (own, other) in [(1, 0), (0, 1)] {
            let side = |at: usize, column| Side { table: tables[at], columns: vec![(column, Comparison::Unpadded)] };
            for key in candidates(tables[own]).filter(|column| holds_codes(tables[own], column)) {
                let rows = side(own, key).count()?;
                for columns in strangers.iter().filter(|columns| columns[own].name == key.name) {
                    let (mut seen, mut found) = (0, 0);
                    side(other, columns[other]).scan(&[], |code, _| {
                        seen += u64::from(code.is_some());
                        found += u64::from(code.is_some_and(|code| rows.contains_key(&code)));
                        seen < PROBED_ROWS
                    })?;
                    if found * 2 <= seen {
                        continue;
                    }
                    let link = self.measure(pair, &[*columns], Kinship::None)?;
                    let enough = if key.kind.is_text() { 4 } else { TELLING as usize };
                    let is_new = !links.iter().any(|known| known.keys == link.keys);
                    if link.single[own] && link.contained[other] >= 0.8 && link.shared >= enough && is_new {
                        links.push(link);
                    }
                }
            }
        }
        Ok(links)
    }

    fn measure(&mut self, pair: [usize; 2], key: &[Columns<'a>], kinship: Kinship) -> Result<Link> {
        let mut keys = Vec::new();
        for [one, other] in key {
            let compared = keys::between(self.loosest(pair[0], one)?, self.loosest(pair[1], other)?);
            keys.push(Key { column: one.name.clone(), other: other.name.clone(), compared });
        }
        let sides = [0, 1].map(|side| Side {
            table: &self.tables[pair[side]],
            columns: key.iter().zip(&keys).map(|(columns, key)| (columns[side], key.compared)).collect(),
        });
        let rows = [sides[0].count()?, sides[1].count()?];
        let shared = rows[0].keys().filter(|code| rows[1].contains_key(code)).count();
        let is_single = |at: usize| sides[at].is_single(&rows[at], slips_allowed(&sides[at], rows[at].len()));
        let single = if shared == 0 { [false; 2] } else { [is_single(0)?, is_single(1)?] };
        let contained = [0, 1].map(|side| shared as f64 / rows[side].len().max(1) as f64);
        Ok(Link { tables: pair, keys, single, given: false, kinship, shared, contained })
    }

    fn loosest(&mut self, table: usize, column: &'a ColumnProfile) -> Result<Comparison> {
        if let Some(known) = self.loosest.get(&(table, column.name.as_str())) {
            return Ok(*known);
        }
        let found = keys::loosest(&self.tables[table], column)?;
        self.loosest.insert((table, &column.name), found);
        Ok(found)
    }
}

fn candidates(table: &Table) -> impl Iterator<Item = &ColumnProfile> {
    table.profile.columns.iter().filter(|column| {
        let is_part = table.part_column() == Some(column.name.as_str());
        column.distinct > 0 && !is_part && !matches!(column.kind, ColumnType::Boolean | ColumnType::Time)
    })
}

/// Whole numbers so close together that any others of their size are among them.
fn is_dense(column: &ColumnProfile) -> bool {
    let ends = column.range.as_ref().and_then(|range| range.min.parse::<f64>().ok().zip(range.max.parse::<f64>().ok()));
    column.kind.is_number() && ends.is_none_or(|(least, greatest)| greatest - least < 10.0 * column.distinct as f64)
}

fn holds_codes(table: &Table, column: &ColumnProfile) -> bool {
    let is_unique = column.distinct * 10 >= table.profile.rows * 9 && column.distinct <= MAX_KEYS as u64;
    let is_named = names::is_key_name(&column.name) || table.profile.columns[0].name == column.name;
    let is_code = column.kind.is_text() && (is_named || column.has(Hint::Identifier) || column.personal.is_some());
    is_unique && (is_code || (column.kind == ColumnType::Integer && is_named && !is_dense(column)))
}

/// How many keys may have conflicting rows in a table that is still meant to have one row for each.
fn slips_allowed(side: &Side, keys: usize) -> usize {
    let table = side.table;
    let is_own =
        |name: &str| names::points_to(name, &table.name) || (names::is_generic(name) && names::is_key_name(name));
    let is_key = |column: &ColumnProfile| side.columns.iter().any(|(key, _)| key.name == column.name);
    let has_own_id = |column: &ColumnProfile| column.has(Hint::Identifier) && is_own(&column.name) && !is_key(column);
    match &side.columns[..] {
        _ if table.profile.columns.iter().any(has_own_id) => 0,
        [(column, _)] if is_own(&column.name) => keys / 10,
        _ => keys / 50,
    }
}
