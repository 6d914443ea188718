//! Compares keys by meaning, and measures how two tables' keys overlap.

use std::hash::{BuildHasher, Hash};

use assay_contracts::joining::Comparison;
use assay_contracts::profile::{ColumnProfile, ColumnType};
use foldhash::quality::FixedState;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::table::Table;
use crate::typing::cell::{self, Absence, Value};
use crate::{Error, Result, plain_form, thousands};

/// Of one table, held in memory.
pub(super) const MAX_KEYS: usize = 20_000_000;

/// Wide enough that two keys never share one.
pub(super) type Code = u128;

pub(super) fn hash(value: impl Hash) -> Code {
    let half = |seed| Code::from(FixedState::with_seed(seed).hash_one((seed, &value)));
    (half(0x9e37_79b9_7f4a_7c15_u64) << 64) | half(0xc2b2_ae3d_27d4_eb4f)
}

/// A number itself, or a date in days.
pub(super) fn position(text: &str, column: &ColumnProfile, kind: ColumnType) -> Option<f64> {
    cell::read(text, kind, &column.format).ok()?.position()
}

/// The one spelling of all that compare equal. None for a missing key.
fn spelling(text: &str, column: &ColumnProfile, compared: Comparison) -> Option<String> {
    if let Comparison::Day | Comparison::Instant = compared {
        let days = position(text, column, ColumnType::Datetime)?;
        return Some(if compared == Comparison::Day { days.floor() } else { days }.to_string());
    }
    match cell::read(text, column.kind, &column.format) {
        Ok(Value::Number { whole: Some(whole), .. }) => return Some(whole.to_string()),
        Ok(number @ Value::Number { .. }) => return Some(number.render()),
        Err(absence) if absence != Absence::Unreadable => return None,
        _ if compared == Comparison::Exact => return Some(text.trim().to_owned()),
        _ => {}
    }
    let folded = plain_form(text).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let digits = folded.strip_suffix(".0").unwrap_or(&folded);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(folded);
    }
    let zeros = digits.len() - digits.trim_start_matches('0').len().max(1);
    Some(digits[if compared == Comparison::Unpadded { zeros } else { 0 }..].to_owned())
}

/// One table's side of a key.
pub(super) struct Side<'a> {
    pub table: &'a Table,
    pub columns: Vec<(&'a ColumnProfile, Comparison)>,
}

impl Side<'_> {
    /// Passes each row's key, and its cells in `others`, to `visit`, for as long as it returns true.
    pub fn scan(&self, others: &[&str], mut visit: impl FnMut(Option<Code>, &[&str]) -> bool) -> Result<()> {
        let own = self.columns.iter().map(|(column, _)| column.name.as_str());
        let names: Vec<&str> = own.chain(others.iter().copied()).collect();
        self.table.scan(&names, |cells| {
            let (key, rest) = cells.split_at(self.columns.len());
            let code = self.columns.iter().zip(key).try_fold(0, |code: Code, ((column, compared), text)| {
                Some(hash((code, spelling(text, column, *compared)?)))
            });
            visit(code, rest)
        })
    }

    /// The rows of each key.
    pub fn count(&self) -> Result<HashMap<Code, u64>> {
        self.check_size(self.columns.iter().map(|(column, _)| column.distinct as usize).max().unwrap_or(0))?;
        let mut rows = HashMap::new();
        self.scan(&[], |key, _| {
            if let Some(key) = key {
                *rows.entry(key).or_insert(0) += 1;
            }
            rows.len() <= MAX_KEYS
        })?;
        self.check_size(rows.len())?;
        Ok(rows)
    }

    pub fn check_size(&self, keys: usize) -> Result<()> {
        if keys <= MAX_KEYS {
            return Ok(());
        }
        let (name, most) = (&self.table.name, thousands(MAX_KEYS as u64));
        Err(Error::Unusable(format!(
            "\"{name}\" has more than {most} different keys, the most that a join holds. Use fewer rows, or join the \
             tables in a database first."
        )))
    }

    /// Whether at most `allowed` keys have rows that differ. Rows that are copies do not count.
    pub fn is_single(&self, rows: &HashMap<Code, u64>, allowed: usize) -> Result<bool> {
        if rows.values().filter(|rows| **rows > 1).count() <= allowed {
            return Ok(true);
        }
        let is_key = |name: &&str| self.columns.iter().any(|(column, _)| column.name == *name);
        let mut others = self.table.column_names();
        others.retain(|name| !is_key(name) && Some(*name) != self.table.part_column());
        let (mut firsts, mut conflicts) = (HashMap::new(), HashSet::default());
        self.scan(&others, |key, cells| {
            if let Some(key) = key.filter(|key| rows[key] > 1) {
                let content = hash(cells);
                if *firsts.entry(key).or_insert(content) != content {
                    conflicts.insert(key);
                }
            }
            conflicts.len() <= allowed
        })?;
        Ok(conflicts.len() <= allowed)
    }
}

/// The loosest comparison that keeps apart the things that this column tells apart.
pub(super) fn loosest(table: &Table, column: &ColumnProfile) -> Result<Comparison> {
    if column.kind.is_date() {
        return Ok(if column.kind == ColumnType::Date { Comparison::Day } else { Comparison::Instant });
    }
    if column.kind.is_number() {
        return Ok(Comparison::Unpadded);
    }
    let distinct = |compared| Ok::<_, Error>(Side { table, columns: vec![(column, compared)] }.count()?.len() as u64);
    let (exact, unpadded) = (distinct(Comparison::Exact)?, distinct(Comparison::Unpadded)?);
    if exact == unpadded {
        return Ok(Comparison::Unpadded);
    }
    let folded = distinct(Comparison::Folded)?;
    // Among repeated keys, another case is a slip. Where each row has its own key, `aB` and `Ab` are two.
    Ok(if folded < exact && exact + column.missing >= table.profile.rows {
        Comparison::Exact
    } else if unpadded < folded {
        Comparison::Folded
    } else {
        Comparison::Unpadded
    })
}

/// The comparison for two columns, given the loosest for each.
pub(super) fn between(one: Comparison, other: Comparison) -> Comparison {
    let is_date = |compared| matches!(compared, Comparison::Day | Comparison::Instant);
    if is_date(one) != is_date(other) { Comparison::Day } else { one.min(other) }
}
