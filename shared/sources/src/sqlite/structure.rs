//! A SQLite file's tables, with a sample of each.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rusqlite::Connection;

use super::{Caller, cells, failure, lock_down};
use crate::catalogue::{LONGEST_VALUE, Survey};
use crate::sql::lexer::{self, Class};
use crate::{Column, Dialect, Limits, Link, Result, Rows, Table, Truncation};

/// Past this, rows are estimated from the row ids.
const MOST_TO_COUNT: i64 = 1_000_000;
/// A big table is sampled in this many runs of rows, spread over its row ids.
const RUNS: i128 = 20;
const LISTING: &str = "
    SELECT s.name, s.type = 'view', s.sql FROM sqlite_schema s JOIN pragma_table_list l ON l.name = s.name
    WHERE s.type IN ('table', 'view') AND l.type != 'shadow' AND s.name NOT LIKE 'sqlite\\_%' ESCAPE '\\'
    ORDER BY s.type, s.name";

pub(super) fn tables(connection: &mut Connection, caller: &Caller, patience: Duration) -> Result<Vec<Table>> {
    let mut read = || {
        lock_down(connection)?;
        let mut tables = list(connection)?;
        let mut survey = Survey::new(patience, tables.len());
        for table in &mut tables {
            let Some((time, limits)) = survey.next(table) else { break };
            caller.stop_at(connection, Instant::now() + time)?;
            if let Ok(rows) = sample(connection, table, &limits) {
                table.columns.iter_mut().zip(&rows.columns).for_each(|(column, field)| {
                    column.kind = if rows.rows.is_empty() { column.kind } else { field.kind };
                });
                table.learn(&rows);
            }
        }
        Ok(tables)
    };
    read().map_err(|error| failure(error, &Limits::default(), false))
}

fn list(connection: &Connection) -> rusqlite::Result<Vec<Table>> {
    let mut listing = connection.prepare(LISTING)?;
    let listed = listing.query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get::<_, String>(2)?)))?;
    let mut tables = Vec::new();
    for (name, is_view, definition) in listed.flatten() {
        let mut table = Table { name, is_view, sampled: Some(0), ..Table::default() };
        // A view of a dropped table, or a table of an absent extension, has no columns to give.
        let _ = describe(connection, &mut table);
        if !is_view {
            add_comments(&mut table, &definition);
        }
        tables.push(table);
    }
    Ok(tables)
}

fn describe(connection: &Connection, table: &mut Table) -> rusqlite::Result<()> {
    let mut columns = connection.prepare("SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden != 1")?;
    let mut key = BTreeMap::new();
    for column in columns.query_map([&table.name], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))? {
        let (name, native, place): (String, String, i64) = column?;
        key.extend((place > 0).then(|| (place, name.clone())));
        table.columns.push(Column { name, kind: cells::declared_kind(&native), native, ..Column::default() });
    }
    table.key = key.into_values().collect();

    let listing = r#"SELECT seq, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq"#;
    let mut parts = connection.prepare(listing)?;
    for part in parts.query_map([&table.name], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?)))? {
        let (place, parent, from, to): (i64, String, String, Option<String>) = part?;
        if place == 0 {
            table.links.push(Link { table: parent, declared: true, ..Link::default() });
        }
        if let Some(link) = table.links.last_mut() {
            link.from.push(from);
            link.to.extend(to);
        }
    }
    Ok(())
}

/// SQLite keeps a table's definition as written. A comment there describes the column on its line, or else the next.
fn add_comments(table: &mut Table, definition: &str) {
    let (mut depth, mut started, mut expects_column, mut line_end) = (0, 0_usize, false, 0);
    for token in lexer::with_comments(definition, Dialect::Sqlite) {
        if token.class == Class::Comment {
            let is_on_its_own_line = definition[line_end..token.span.start].contains('\n');
            let place = if expects_column && is_on_its_own_line { Some(started) } else { started.checked_sub(1) };
            let comment = match place {
                None => &mut table.comment,
                Some(place) if place < table.columns.len() => &mut table.columns[place].comment,
                Some(_) => continue,
            };
            let text = token.text.trim_matches(['-', '/', '*']).trim();
            *comment = Some(comment.take().map_or(text.to_owned(), |before| format!("{before} {text}")));
            continue;
        }
        started += usize::from(expects_column);
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        expects_column = depth == 1 && (token.is("(") || token.is(","));
        line_end = token.span.end;
    }
}

/// Also counts the table's rows.
fn sample(connection: &Connection, table: &mut Table, limits: &Limits) -> rusqlite::Result<Rows> {
    let name = format!("main.{}", Dialect::Sqlite.quote(&table.name));
    let shortened = table.columns.iter().map(|column| {
        let (column, length) = (Dialect::Sqlite.quote(&column.name), LONGEST_VALUE + 1);
        format!("CASE typeof({column}) WHEN 'text' THEN substr({column}, 1, {length}) WHEN 'blob' THEN x'' ELSE {column} END")
    });
    let select = format!("SELECT {} FROM {name}", Vec::from_iter(shortened).join(", "));
    let mut sql = select.clone();
    if !table.is_view {
        let number = |sql: String| connection.query_row(&sql, [], |row| row.get::<_, i64>(0));
        let counted = number(format!("SELECT count(*) FROM (SELECT 1 FROM {name} LIMIT {MOST_TO_COUNT})"))?;
        let ids = ["min", "max"].map(|end| number(format!("SELECT {end}(_rowid_) FROM {name}")).map(i128::from));
        table.rows = (counted < MOST_TO_COUNT).then_some(counted as u64);
        if let [Ok(first), Ok(last)] = ids
            && counted as usize > limits.rows
        {
            let width = (last - first) / RUNS + 1;
            let runs = (0..RUNS).map(|run| first + run * width).map(|start| {
                let (end, length) = (start + width - 1, limits.rows / RUNS as usize);
                format!("SELECT * FROM ({select} WHERE _rowid_ BETWEEN {start} AND {end} LIMIT {length})")
            });
            sql = Vec::from_iter(runs).join(" UNION ALL ");
            // Ids that are timestamps or hashes say nothing of the number of rows.
            let file_bytes =
                connection.path().and_then(|path| std::fs::metadata(path).ok()).map_or(0, |file| file.len());
            table.rows =
                table.rows.or((last - first < i128::from(file_bytes / 4)).then_some((last - first + 1) as u64));
        }
    }
    let mut rows = cells::collect(&mut connection.prepare(&sql)?, limits)?;
    rows.truncated = rows.truncated.or((sql != select).then_some(Truncation::Rows));
    Ok(rows)
}
