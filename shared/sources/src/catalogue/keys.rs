//! Foreign keys: those that are declared, and those that names and values suggest.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::index::words::stems;
use crate::{Catalogue, Column, Kind, Link, Table};

/// Last words that mark a column as an identifier.
const KEY_WORDS: [&str; 8] = ["id", "key", "code", "no", "num", "number", "uuid", "sku"];

/// SQLite lets a key name its parent in any letter case, leave out the parent's columns, or name no table at all.
pub(super) fn resolve_declared(catalogue: &mut Catalogue) {
    for at in 0..catalogue.tables.len() {
        let links = std::mem::take(&mut catalogue.tables[at].links);
        let resolve = |link: Link| {
            let (child, parent) =
                (&catalogue.tables[at], &catalogue.tables[catalogue.find(link.schema.as_deref(), &link.table)?]);
            let spell = |table: &Table, names: &[String]| -> Option<Vec<String>> {
                names.iter().map(|name| Some(table.columns[table.find(name)?].name.clone())).collect()
            };
            let (from, to) =
                (spell(child, &link.from)?, spell(parent, if link.to.is_empty() { &parent.key } else { &link.to })?);
            (from.len() == to.len()).then(|| Link { from, to, table: parent.name.clone(), ..link })
        };
        catalogue.tables[at].links = links.into_iter().filter_map(resolve).collect();
    }
}

/// A column whose values tell its table's rows apart.
struct Identifier<'a> {
    table: &'a Table,
    column: &'a Column,
    /// How surely it is the home of its name, when several tables have it.
    standing: (bool, bool, Reverse<usize>, bool),
}

pub(super) fn infer(tables: &mut [Table]) {
    let mut by_name: HashMap<String, Vec<Identifier<'_>>> = HashMap::new();
    for table in tables.iter().filter(|table| !table.is_view) {
        for (place, column) in table.columns.iter().enumerate().filter(|(_, column)| is_unique(table, column)) {
            let (own, things) = (stems(&column.name), stems(&table.name));
            let is_named_for_table = own == ["id"] || things.last().is_some_and(|thing| own.contains(thing));
            let is_key = table.key == [column.name.as_str()];
            let standing = (is_named_for_table, is_key, Reverse(things.len()), place == 0);
            for name in referring_names(&own, &things, is_key || place == 0) {
                by_name.entry(name).or_default().push(Identifier { table, column, standing });
            }
        }
    }
    let links: Vec<Vec<Link>> = tables.iter().map(|table| inferred(table, &by_name)).collect();
    tables.iter_mut().zip(links).for_each(|(table, links)| table.links.extend(links));
}

fn is_unique(table: &Table, column: &Column) -> bool {
    let is_keylike = matches!(column.kind, Kind::Integer | Kind::Text | Kind::Decimal);
    table.key == [column.name.as_str()] || (is_keylike && table.observed() > 1 && column.distinct == table.observed())
}

/// What another table would call the column, with the words run together. `customers.id` is `customerid` or `customer`.
fn referring_names(own: &[String], things: &[String], leads_its_table: bool) -> Vec<String> {
    let (Some(last), Some(thing)) = (own.last(), things.last()) else { return Vec::new() };
    let is_key_word = KEY_WORDS.contains(&last.as_str());
    let mut names = Vec::new();
    if own.len() == 1 && (is_key_word || leads_its_table) {
        names.extend([format!("{}{last}", things.concat()), format!("{thing}{last}")]);
    }
    // One word such as `aid` or `isbn`, but not a word that every table has.
    let is_specific = own.len() > 1 || (!is_key_word && last != "name");
    if is_specific && (is_key_word || last.ends_with("id") || own.contains(thing) || leads_its_table) {
        names.push(own.concat());
    }
    if own.len() > 2 && is_key_word {
        names.push(own[own.len() - 2..].concat());
    }
    if leads_its_table {
        names.push(things.concat());
    }
    names.sort();
    names.dedup();
    names
}

fn inferred(table: &Table, by_name: &HashMap<String, Vec<Identifier<'_>>>) -> Vec<Link> {
    let is_linked = |column: &Column| table.links.iter().any(|link| link.from.contains(&column.name));
    let link = |column: &Column| {
        let own = stems(&column.name);
        // `billing_customer_id` refers to what `customer_id` does.
        let parent = (0..own.len().saturating_sub(1).max(1)).find_map(|skipped| {
            let candidates = by_name.get(&own.get(skipped..)?.concat())?.iter();
            let fitting = candidates.filter(|parent| could_refer(column, parent));
            fitting.rev().max_by_key(|parent| (parent.table.schema == table.schema, parent.standing))
        })?;
        (!std::ptr::eq(parent.column, column) && parent.table.schema == table.schema).then(|| Link {
            from: vec![column.name.clone()],
            schema: parent.table.schema.clone(),
            table: parent.table.name.clone(),
            to: vec![parent.column.name.clone()],
            declared: false,
        })
    };
    table.columns.iter().filter(|column| !is_linked(column)).filter_map(link).collect()
}

/// Real tables have orphans, so it is enough that half the values could be the parent's.
fn could_refer(child: &Column, parent: &Identifier<'_>) -> bool {
    let key = parent.column;
    if child.kind.is_number() != key.kind.is_number() || !(child.kind.is_number() || child.kind.is_text()) {
        return false;
    }
    let number = |text: &Option<String>| text.as_ref()?.parse::<f64>().ok();
    let values = child.values.iter().map(|(value, _)| value);
    let found = if parent.table.lists_all_of(key) {
        let known: HashSet<_> = key.values.iter().map(|(value, _)| value.as_str()).collect();
        values.filter(|value| known.contains(value.trim_end_matches(".0"))).count()
    } else if let (None, Some(least), Some(greatest)) =
        (parent.table.sampled, number(&key.least), number(&key.greatest))
    {
        values.filter(|value| value.parse().is_ok_and(|value| (least..=greatest).contains(&value))).count()
    } else {
        values.count()
    };
    2 * found >= child.values.len()
}
