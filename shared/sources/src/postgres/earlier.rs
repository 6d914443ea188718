//! Earlier results as part of a query, since a read-only transaction cannot make a temporary table.

use serde_json::Value;

use crate::Dialect::Postgres;
use crate::rows::text_of;
use crate::sql::Statement;
use crate::{Error, Field, Kind, Result, Rows};

const MOST_BYTES: usize = 8_000_000;

/// The statement, with each result as a table in its WITH.
pub(super) fn supply(statement: &Statement<'_>, earlier: &[(&str, &Rows)]) -> Result<String> {
    let sql = statement.text;
    if earlier.is_empty() {
        return Ok(sql.to_owned());
    }
    let tables = earlier.iter().map(|(name, rows)| table(name, rows)).collect::<Result<Vec<_>>>()?.join(", ");
    let opening = match &statement.tokens[..] {
        [with, recursive, ..] if with.is("with") && recursive.is("recursive") => recursive,
        [with, ..] if with.is("with") => with,
        _ => return Ok(format!("WITH {tables}\n{sql}")),
    };
    let (before, after) = sql.split_at(opening.span.end);
    Ok(format!("{before} {tables},\n{after}"))
}

fn table(name: &str, rows: &Rows) -> Result<String> {
    let columns = rows.columns.iter().zip(rows.unique_names()).zip(1..).map(|((field, name), place)| {
        format!("CAST(column{place} AS {}) AS {}", type_of(field, rows), Postgres.quote(&name))
    });
    let mut values = Vec::with_capacity(rows.rows.len());
    for row in &rows.rows {
        let cells = row.iter().zip(&rows.columns).map(|(cell, field)| {
            let text =
                if cell.is_array() && rows.dialect == Postgres { Some(array(cell, field)) } else { text_of(cell) };
            text.map_or("NULL".to_owned(), |text| Postgres.literal(&text))
        });
        values.push(format!("({})", Vec::from_iter(cells).join(",")));
    }
    // VALUES needs a row.
    let none = format!("({}) LIMIT 0", vec!["NULL"; rows.columns.len()].join(","));
    let values = if values.is_empty() { none } else { values.join(",") };
    if values.len() > MOST_BYTES || values.contains('\0') {
        let why = format!("it is over {} MB, or holds a NUL character", MOST_BYTES / 1_000_000);
        return Err(Error::invalid(format!("{name} cannot be sent to PostgreSQL: {why}; repeat its query in a WITH")));
    }
    let columns = Vec::from_iter(columns).join(", ");
    Ok(format!("{} AS (SELECT {columns} FROM (VALUES {values}) AS cells)", Postgres.quote(name)))
}

fn type_of<'a>(field: &'a Field, rows: &Rows) -> &'a str {
    match field.kind {
        _ if rows.dialect == Postgres && is_type_name(&field.native) => &field.native,
        Kind::Boolean => "boolean",
        Kind::Integer => "bigint",
        Kind::Decimal => "numeric",
        Kind::Float => "double precision",
        Kind::Bytes => "bytea",
        Kind::Date => "date",
        Kind::Time => "time",
        Kind::Timestamp => "timestamp",
        Kind::Instant => "timestamptz",
        Kind::Interval => "interval",
        Kind::Json | Kind::Nested => "jsonb",
        Kind::Text | Kind::Mixed => "text",
    }
}

/// A result may have been written by untrusted Python, so its type names are checked before they become SQL.
fn is_type_name(native: &str) -> bool {
    let parts: Vec<&str> = native.split('"').collect();
    let is_plain = |part: &&str| part.chars().all(|letter| letter.is_ascii_alphanumeric() || " _.[]".contains(letter));
    !native.is_empty() && parts.len() % 2 == 1 && parts.iter().step_by(2).all(is_plain)
}

fn array(cell: &Value, field: &Field) -> String {
    match (cell, text_of(cell)) {
        (Value::Array(items), _) => {
            let delimiter = if field.native == "box[]" { ";" } else { "," };
            format!("{{{}}}", items.iter().map(|item| array(item, field)).collect::<Vec<_>>().join(delimiter))
        }
        (_, Some(text)) => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
        (_, None) => "NULL".to_owned(),
    }
}
