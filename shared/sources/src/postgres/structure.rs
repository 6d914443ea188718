//! The tables that a role can read, with a sample of each.

use std::collections::HashMap;
use std::time::Duration;

use super::forms::Form;
use super::reach;
use super::session::{Session, cells};
use crate::Dialect::Postgres;
use crate::catalogue::{LONGEST_VALUE, Survey};
use crate::rows::Collector;
use crate::{Column, ErrorKind, Kind, Limits, Link, Result, Rows, Table, Truncation};

/// A partition is read through its parent. A schema is named only where the search path would not find the table.
const TABLES: &str = "
    SELECT c.oid, CASE WHEN NOT pg_table_is_visible(c.oid) THEN nspname END, relname, relkind,
        obj_description(c.oid, 'pg_class'), relrowsecurity, (
            SELECT sum(greatest(part.reltuples, 0))::bigint FROM pg_class part WHERE part.relkind <> 'p'
            AND part.oid = ANY(c.oid || ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid)))
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'm', 'v', 'f') AND NOT relispartition
        AND nspname <> 'information_schema' AND nspname !~ '^pg_'
        AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY relkind IN ('v', 'f'), nspname, relname";
const COLUMNS: &str = "
    SELECT attrelid, attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum),
        t.typoutput, e.typoutput, e.typdelim
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_type e ON e.oid = t.typelem
    WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'm', 'v', 'f') AND NOT relispartition
        AND attnum > 0 AND NOT attisdropped AND has_column_privilege(attrelid, attnum, 'SELECT')
    ORDER BY attrelid, attnum";
const KEYS: &str = "
    SELECT conrelid, confrelid, place, own.attname, other.attname
    FROM pg_constraint CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS part(mine, theirs, place)
        JOIN pg_attribute own ON own.attrelid = conrelid AND own.attnum = mine
        LEFT JOIN pg_attribute other ON other.attrelid = confrelid AND other.attnum = theirs
    WHERE contype IN ('p', 'f') ORDER BY conrelid, conname, place";

/// What sampling a table needs to know.
struct Listed {
    table: Table,
    forms: Vec<Form>,
    /// Reading it may call functions.
    has_code: bool,
    has_pages: bool,
}

pub(super) async fn tables(session: &mut Session, patience: Duration) -> Result<Vec<Table>> {
    let mut listed = list(session).await?;
    let mut survey = Survey::new(patience, listed.len());
    session.fetch("SAVEPOINT listed").await?;
    for entry in &mut listed {
        let Some((time, limits)) = survey.next(&entry.table) else { break };
        session.rewind("listed", time).await?;
        match sample(session, entry, &limits).await {
            Ok(rows) => entry.table.learn(&rows),
            Err(error) if error.kind == ErrorKind::Unreachable => return Err(error),
            Err(_) => {}
        }
    }
    Ok(listed.into_iter().map(|entry| entry.table).collect())
}

async fn list(session: &mut Session) -> Result<Vec<Listed>> {
    let (mut listed, mut places) = (Vec::new(), HashMap::new());
    for row in session.texts(TABLES).await? {
        let text = |at: usize| row[at].as_deref().unwrap_or_default();
        let table = Table {
            schema: row[1].clone(),
            name: text(2).to_owned(),
            is_view: matches!(text(3), "v" | "m"),
            comment: row[4].clone(),
            rows: text(6).parse().ok().filter(|estimate| *estimate > 0),
            sampled: Some(0),
            ..Table::default()
        };
        let (has_code, has_pages) = (text(3) == "v" || text(5) == "t", matches!(text(3), "r" | "p" | "m"));
        places.insert(row[0].clone(), listed.len());
        listed.push(Listed { table, forms: Vec::new(), has_code, has_pages });
    }
    for row in session.texts(COLUMNS).await? {
        let Some(entry) = places.get(&row[0]).map(|at| &mut listed[*at]) else { continue };
        let (form, text) = (Form::new(&row[4..]), |at: usize| row[at].clone().unwrap_or_default());
        let comment = row[3].clone();
        entry.table.columns.push(Column {
            name: text(1),
            native: text(2),
            kind: form.kind(),
            comment,
            ..Column::default()
        });
        entry.forms.push(form);
    }
    for row in session.texts(KEYS).await? {
        let Some(&at) = places.get(&row[0]) else { continue };
        if row[4].is_none() {
            listed[at].table.key.extend(row[3].clone());
        } else if let Some(parent) = places.get(&row[1]).map(|at| &listed[*at].table) {
            let link =
                Link { schema: parent.schema.clone(), table: parent.name.clone(), declared: true, ..Link::default() };
            let links = &mut listed[at].table.links;
            links.extend((row[2].as_deref() == Some("1")).then_some(link));
            if let Some(link) = links.last_mut() {
                link.from.extend(row[3].clone());
                link.to.extend(row[4].clone());
            }
        }
    }
    Ok(listed)
}

/// A big table gives pages from all over; a sample that comes back short is marked as cut, so as not to pass for whole.
async fn sample(session: &mut Session, entry: &Listed, limits: &Limits) -> Result<Rows> {
    let table = &entry.table;
    let shortened = table.columns.iter().map(|column| {
        let name = Postgres.quote(&column.name);
        match column.kind {
            Kind::Text | Kind::Json | Kind::Nested => format!("left({name}::text, {})", LONGEST_VALUE + 1),
            Kind::Bytes => format!("substr({name}, 1, 0)"),
            _ => name,
        }
    });
    let share = table
        .rows
        .map(|rows| 100.0 * limits.rows as f64 / rows as f64)
        .filter(|share| entry.has_pages && *share < 100.0);
    let pages = share.map(|share| format!("TABLESAMPLE SYSTEM ({share}) REPEATABLE (0)")).unwrap_or_default();
    let (columns, name) = (Vec::from_iter(shortened).join(", "), table.spelled(Postgres));
    let sql = format!("SELECT {columns} FROM {name} {pages} LIMIT {}", limits.rows + 1);
    if entry.has_code {
        reach::check(session, &sql).await?;
    }
    let mut collector = Collector::new(limits);
    for row in session.fetch(&sql).await? {
        let form = |form: &Form| if form.kind() == Kind::Nested { Form::Single(Kind::Text) } else { *form };
        if !collector.push(cells(&row).zip(&entry.forms).map(|(cell, of)| form(of).of(cell))) {
            break;
        }
    }
    let mut rows = collector.finish(Postgres, Vec::new());
    rows.truncated = rows.truncated.or(share.map(|_| Truncation::Rows));
    Ok(rows)
}
