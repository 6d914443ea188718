//! SQLite's values to their JSON forms, and back.

use std::borrow::Cow;

use rusqlite::types::{Value as Stored, ValueRef};
use rusqlite::{Connection, Statement, params_from_iter};
use serde_json::Value;

use crate::rows::{Collector, float, text_of};
use crate::{Dialect, Field, Kind, Limits, Rows};

/// A column's kind is that of its values, because a declared type binds nothing.
pub(super) fn collect(statement: &mut Statement<'_>, limits: &Limits) -> rusqlite::Result<Rows> {
    let field = |column: rusqlite::Column<'_>| {
        let native = column.decl_type().unwrap_or_default();
        Field { name: column.name().to_owned(), kind: declared_kind(native), native: native.to_owned() }
    };
    let mut fields: Vec<Field> = statement.columns().map(field).collect();
    let (mut seen, mut is_garbled) = (vec![None; fields.len()], false);
    let (mut collector, mut rows) = (Collector::new(limits), statement.raw_query());
    while let Some(row) = rows.next()? {
        let cells = seen.iter_mut().enumerate().map(|(at, seen)| {
            let (kind, cell) = match row.get_ref_unwrap(at) {
                ValueRef::Null => return Value::Null,
                ValueRef::Integer(number) => (Kind::Integer, number.into()),
                ValueRef::Real(number) => (Kind::Float, float(number)),
                ValueRef::Blob(bytes) => (Kind::Bytes, format!("\\x{}", hex::encode(bytes)).into()),
                ValueRef::Text(bytes) => {
                    let text = String::from_utf8_lossy(bytes);
                    is_garbled |= matches!(text, Cow::Owned(_));
                    (if is_date(bytes) { Kind::Date } else { Kind::Text }, text.into())
                }
            };
            *seen = Some(seen.map_or(kind, |before| common_kind(before, kind)));
            cell
        });
        if !collector.push(cells) {
            break;
        }
    }
    for (field, seen) in fields.iter_mut().zip(seen) {
        field.kind = seen.unwrap_or(field.kind);
    }
    let mut rows = collector.finish(Dialect::Sqlite, fields);
    if is_garbled {
        rows.warnings.push("Some text is not valid UTF-8. Each bad sequence is shown as \u{fffd}.".to_owned());
    }
    Ok(rows)
}

fn is_date(text: &[u8]) -> bool {
    text.len() == 10
        && text
            .iter()
            .enumerate()
            .all(|(at, byte)| if at == 4 || at == 7 { *byte == b'-' } else { byte.is_ascii_digit() })
}

fn common_kind(one: Kind, other: Kind) -> Kind {
    match (one, other) {
        _ if one == other => one,
        (Kind::Integer | Kind::Float, Kind::Integer | Kind::Float) => Kind::Float,
        (Kind::Date | Kind::Text, Kind::Date | Kind::Text) => Kind::Text,
        _ => Kind::Mixed,
    }
}

/// For a column with no value to go by.
pub(super) fn declared_kind(declared: &str) -> Kind {
    let declared = declared.to_ascii_uppercase();
    match ["INT", "BLOB", "REAL", "FLOA", "DOUB", "NUM", "DEC"].into_iter().find(|part| declared.contains(part)) {
        Some("INT") => Kind::Integer,
        Some("BLOB") => Kind::Bytes,
        Some(_) => Kind::Float,
        None => Kind::Text,
    }
}

/// Makes an earlier result a temporary table, which is kept apart from the file and ends with the connection.
pub(super) fn supply(connection: &Connection, name: &str, rows: &Rows) -> rusqlite::Result<()> {
    let quote = |name: &str| Dialect::Sqlite.quote(name);
    let columns = rows.unique_names().into_iter().zip(&rows.columns).map(|(name, field)| {
        let affinity = match field.kind {
            Kind::Integer | Kind::Boolean => "INTEGER",
            Kind::Text => "TEXT",
            _ => "",
        };
        format!("{} {affinity}", quote(&name))
    });
    connection.execute(&format!("CREATE TEMP TABLE {} ({})", quote(name), Vec::from_iter(columns).join(", ")), [])?;
    let places = vec!["?"; rows.columns.len()].join(", ");
    let mut insert = connection.prepare(&format!("INSERT INTO temp.{} VALUES ({places})", quote(name)))?;
    for row in &rows.rows {
        insert
            .execute(params_from_iter(row.iter().zip(&rows.columns).map(|(cell, field)| stored(cell, field.kind))))?;
    }
    Ok(())
}

fn stored(cell: &Value, kind: Kind) -> Stored {
    let Some(text) = text_of(cell) else { return Stored::Null };
    let typed = match kind {
        _ if cell.is_boolean() => cell.as_bool().map(Stored::from),
        _ if cell.is_number() || kind.is_number() => {
            text.parse().map(Stored::Integer).ok().or_else(|| text.parse().map(Stored::Real).ok())
        }
        Kind::Bytes | Kind::Mixed => {
            text.strip_prefix("\\x").and_then(|digits| hex::decode(digits).ok()).map(Stored::Blob)
        }
        // As SQLite's own date functions write it.
        Kind::Timestamp | Kind::Instant => Some(Stored::Text(text.replacen('T', " ", 1).replace('Z', ""))),
        _ => None,
    };
    typed.unwrap_or(Stored::Text(text))
}
