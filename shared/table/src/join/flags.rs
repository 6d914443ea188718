//! `--rows-of` and `--join`, matched to the tables.

use std::collections::BTreeMap;

use assay_contracts::joining::{Join, JoinOptions};

use super::gather::stem;
use super::table::Table;
use crate::{Error, Result};

/// A table's position, and one of its columns.
pub(super) type Place = (usize, String);

#[derive(Default)]
pub(super) struct Given {
    pub rows_of: Option<usize>,
    /// The columns that are equal, by the positions of their tables, the earlier table first.
    pub keys: BTreeMap<[usize; 2], Vec<[String; 2]>>,
    /// A summarised table's date, and the date that its rows must precede, if any.
    pub limits: Vec<(Place, Option<Place>)>,
}

/// The `COLUMN` of `TABLE.COLUMN`, if `name` is that for this table.
pub fn qualified<'a>(name: &'a str, table: &str) -> Option<&'a str> {
    let is_table = |at: &usize| is_called(&name[..*at], table);
    name.match_indices('.').map(|(at, _)| at).rfind(is_table).map(|at| name[at + 1..].trim())
}

fn is_called(typed: &str, table: &str) -> bool {
    [typed.trim(), stem(typed, true)].iter().any(|name| name.to_lowercase() == table.to_lowercase())
}

impl Given {
    pub fn read(tables: &[Table], options: &JoinOptions) -> Result<Self> {
        let mut given = Self::default();
        if let Some(name) = &options.rows_of {
            let found = tables.iter().position(|table| table.names().any(|own| is_called(name, own)));
            given.rows_of = Some(found.ok_or_else(|| {
                Error::Unusable(format!("--rows-of names \"{name}\", but there is no such table. {}", choices(tables)))
            })?);
        }
        for flag in &options.on {
            given.add(tables, flag).map_err(|fault| Error::Unusable(format!("--join \"{flag}\" {fault}")))?;
        }
        Ok(given)
    }

    fn add(&mut self, tables: &[Table], flag: &str) -> std::result::Result<(), String> {
        let mut fault = "is not of the form TABLE.COLUMN=TABLE.COLUMN.".to_owned();
        // A column's name may hold either sign.
        for (at, sign) in flag.match_indices(['=', '<']) {
            let (left, right) = (flag[..at].trim(), flag[at + 1..].trim());
            let other = if sign == "<" && right == "any" { Ok(None) } else { place(tables, right).map(Some) };
            match (place(tables, left), other) {
                (Err(why), _) | (_, Err(why)) => fault = why,
                (Ok(one), Ok(Some(other))) if one.0 == other.0 => return Err("names one table twice. Name two.".into()),
                (Ok(one), Ok(Some(other))) if sign == "=" => {
                    let [one, other] = if one.0 < other.0 { [one, other] } else { [other, one] };
                    self.keys.entry([one.0, other.0]).or_default().push([one.1, other.1]);
                    return Ok(());
                }
                (Ok(one), Ok(other)) => {
                    let is_date = |(at, name): &Place| tables[*at].find(name).is_some_and(|found| found.kind.is_date());
                    if let Some((_, name)) = [&one].into_iter().chain(&other).find(|place| !is_date(place)) {
                        return Err(format!("compares \"{name}\", which does not hold dates. Name two dates."));
                    }
                    self.limits.push((one, other));
                    return Ok(());
                }
            }
        }
        Err(fault)
    }
}

fn place(tables: &[Table], name: &str) -> std::result::Result<Place, String> {
    let mut fault = format!("has \"{name}\", which does not start with a table's name and a dot. {}", choices(tables));
    for (at, table) in tables.iter().enumerate() {
        for column in table.names().filter_map(|own| qualified(name, own)) {
            if let Some(found) = table.find(column) {
                return Ok((at, found.name.clone()));
            }
            let own = super::disclose::listed(table.column_names());
            fault = format!("names \"{column}\", but \"{}\" has no such column. It has {own}.", table.name);
        }
    }
    Err(fault)
}

fn choices(tables: &[Table]) -> String {
    format!("The tables are {}.", super::disclose::listed(tables.iter().map(|table| table.name.as_str())))
}

/// The flags that ask for this join.
pub(super) fn spell(join: &Join) -> String {
    let Join { into, table, .. } = join;
    let keys = join.keys.iter().map(|key| format!("{into}.{}={table}.{}", key.column, key.other));
    let limit = join.dated_by.iter().zip(&join.before).map(|(date, limit)| format!("{table}.{date}<{into}.{limit}"));
    keys.chain(limit).map(|flag| format!("--join \"{flag}\"")).collect::<Vec<_>>().join(" ")
}
