//! A selection as text for a prompt, within a budget and a privacy level.

use std::cmp::Reverse;

use super::words::{agreement, terms};
use super::{Disclosure, Index, Match, Selection};
use crate::{Column, Dialect, Kind, Table};

/// A column with no more values than this shows them all.
const FEW_VALUES: usize = 12;
const LONGEST_EXAMPLE: usize = 60;
const LONGEST_COMMENT: usize = 200;
/// The fewest columns that are worth showing a table for.
const FEWEST_COLUMNS: usize = 8;

/// How much is said of one table.
#[derive(Clone, Copy)]
enum Detail {
    /// A line for each column, with this many values.
    Values(usize),
    /// One line, with this many of the columns.
    Names(usize),
}

impl Index<'_> {
    /// The less relevant tables lose their detail first, then their less relevant columns, and then their place.
    pub fn render(&self, selection: &Selection, disclosure: Disclosure, tokens: usize) -> String {
        let mut hints = String::new();
        for line in self.render_matches(&selection.matches, disclosure).split_inclusive('\n') {
            if cost(&hints) + cost(line) <= tokens / 6 {
                hints += line;
            }
        }
        let others = |shown: usize, room: usize| self.other_tables(&selection.tables[..shown], room);
        let room = tokens.saturating_sub(cost(&hints) + cost(&others(selection.tables.len(), 0)).max(tokens / 20));
        let write = |table: usize, detail| self.table(table, selection, disclosure, detail);

        let mut parts: Vec<String> =
            selection.tables.iter().map(|table| write(*table, Detail::Values(FEW_VALUES))).collect();
        let fits = |parts: &[String]| parts.iter().map(|part| cost(part)).sum::<usize>() <= room;
        let widest =
            selection.tables.iter().map(|table| self.catalogue.tables[*table].columns.len()).max().unwrap_or(0);
        let widths = std::iter::successors(Some(widest), |width| (*width > FEWEST_COLUMNS).then(|| width * 2 / 3));
        for detail in std::iter::once(Detail::Values(3)).chain(widths.map(Detail::Names)) {
            for at in (0..parts.len()).rev() {
                if !fits(&parts) {
                    parts[at] = write(selection.tables[at], detail);
                }
            }
        }
        while !fits(&parts) {
            parts.pop();
        }
        let text = parts.concat() + &hints;
        let rest = others(parts.len(), tokens.saturating_sub(cost(&text)));
        text + &rest
    }

    /// A line for each. A value that may not be shown is only said to be there.
    pub fn render_matches(&self, matches: &[Match], disclosure: Disclosure) -> String {
        let dialect = self.catalogue.dialect;
        let line = |found: &Match| {
            let table = &self.catalogue.tables[found.table];
            let column = &table.columns[found.column];
            let place = format!("{}.{}", table.spelled(dialect), dialect.spell(&column.name));
            let what = match (disclosure.shows(column), found.exact) {
                (true, true) => {
                    format!("is stored in {place} as {}", example(&found.value, column, dialect, usize::MAX))
                }
                (true, false) => format!("may be {} in {place}", example(&found.value, column, dialect, usize::MAX)),
                (false, true) => format!("is a value of {place}, whose values are private: compare it in lower case"),
                (false, false) => format!("resembles a value of {place}, whose values are private"),
            };
            format!("-- \"{}\" {what}\n", found.asked)
        };
        let mut lines: Vec<String> = matches.iter().filter(|_| disclosure != Disclosure::Schema).map(line).collect();
        lines.dedup();
        one_line_each(&lines)
    }

    fn other_tables(&self, shown: &[usize], room: usize) -> String {
        let others = self.catalogue.tables.iter().enumerate().filter(|(at, _)| !shown.contains(at));
        let names: Vec<String> = others.map(|(_, table)| table.spelled(self.catalogue.dialect)).collect();
        if names.is_empty() {
            return String::new();
        }
        let mut line = format!("-- {} more tables are not described", names.len());
        for (at, name) in names.iter().enumerate() {
            if cost(&line) + cost(name) + 4 > room {
                line += if at > 0 { ", …" } else { "" };
                break;
            }
            line += &format!("{} {name}", if at == 0 { ":" } else { "," });
        }
        one_line_each(&[line])
    }

    fn table(&self, at: usize, selection: &Selection, disclosure: Disclosure, detail: Detail) -> String {
        let (dialect, table) = (self.catalogue.dialect, &self.catalogue.tables[at]);
        let mut heading = format!("{} {}", if table.is_view { "VIEW" } else { "TABLE" }, table.spelled(dialect));
        let size = table.rows.map(|rows| format!("{}{rows} rows", if table.sampled.is_some() { "about " } else { "" }));
        let sample = table.sampled.filter(|rows| *rows > 0).map(|rows| format!("described from a sample of {rows}"));
        let key = (table.key.len() > 1).then(|| format!("key: {}", spell_all(&table.key, dialect)));
        let notes: Vec<String> = [size, sample, key].into_iter().flatten().collect();
        if !notes.is_empty() {
            heading += &format!(" ({})", notes.join("; "));
        }
        let comment =
            |comment: &Option<String>| comment.as_ref().map(|text| format!(" -- {}", cut(text, LONGEST_COMMENT)));
        match detail {
            Detail::Values(most) => {
                let mut lines = vec![heading + &comment(&table.comment).unwrap_or_default()];
                lines.extend(table.columns.iter().map(|column| {
                    let mut line = format!("  {}", outline(table, column, dialect));
                    line.extend(
                        statistics(table, column, dialect, disclosure, most).iter().map(|fact| format!("; {fact}")),
                    );
                    line + &comment(&column.comment).unwrap_or_default()
                }));
                one_line_each(&lines)
            }
            Detail::Names(most) => {
                let mut kept: Vec<usize> = (0..table.columns.len()).collect();
                if kept.len() > most {
                    kept.sort_by_cached_key(|column| Reverse(self.relevance(at, *column, selection)));
                    kept.truncate(most);
                    kept.sort_unstable();
                }
                let mut columns: Vec<_> =
                    kept.iter().map(|column| outline(table, &table.columns[*column], dialect)).collect();
                let hidden = table.columns.len() - kept.len();
                columns.extend((hidden > 0).then(|| format!("and {hidden} more columns")));
                one_line_each(&[format!("{heading}: {}", columns.join(", "))])
            }
        }
    }

    fn relevance(&self, table: usize, column: usize, selection: &Selection) -> u32 {
        let is_matched = selection.matches.iter().any(|found| (found.table, found.column) == (table, column));
        let (table, own) = (&self.catalogue.tables[table], &self.catalogue.tables[table].columns[column]);
        let is_key =
            table.key.iter().chain(table.links.iter().flat_map(|link| &link.from)).any(|name| *name == own.name);
        let named = terms(&format!("{} {}", own.name, own.comment.as_deref().unwrap_or_default()));
        let best = |asked: &String| named.iter().map(|named| agreement(asked, named)).fold(0.0, f64::max);
        (100.0 * selection.terms.iter().map(best).sum::<f64>()) as u32 + 150 * u32::from(is_matched || is_key)
    }
}

/// Errs high: three ASCII characters to a token, and a token and a half for any other.
pub(super) fn cost(text: &str) -> usize {
    text.chars().map(|letter| if letter.is_ascii() { 2 } else { 9 }).sum::<usize>().div_ceil(6)
}

/// Names, comments and cells are untrusted, so none may start a line of its own.
fn one_line_each(lines: &[String]) -> String {
    let breaks = |letter: char| letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}');
    lines.iter().map(|line| line.trim_end_matches('\n').replace(breaks, "␤") + "\n").collect()
}

fn cut(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

fn spell_all(names: &[String], dialect: Dialect) -> String {
    names.iter().map(|name| dialect.spell(name)).collect::<Vec<_>>().join(", ")
}

/// Its name, type and keys.
fn outline(table: &Table, column: &Column, dialect: Dialect) -> String {
    let mut text = format!("{} {}", dialect.spell(&column.name), cut(&column.native, 40)).trim_end().to_owned();
    if table.key == [column.name.as_str()] {
        text += " key";
    }
    for link in &table.links {
        if let Some(at) = link.from.iter().position(|name| *name == column.name) {
            let parent = Table { schema: link.schema.clone(), name: link.table.clone(), ..Table::default() };
            text += &format!(" -> {}.{}", parent.spelled(dialect), dialect.spell(&link.to[at]));
            text += if link.declared { "" } else { " (inferred)" };
        }
    }
    text
}

fn statistics(table: &Table, column: &Column, dialect: Dialect, disclosure: Disclosure, most: usize) -> Vec<String> {
    let (rows, mut facts) = (table.observed(), Vec::new());
    if rows == 0 {
        return facts;
    }
    if column.missing > 0 {
        facts.push(format!(
            "{} null",
            if column.missing == rows { "all".to_owned() } else { column.missing.to_string() }
        ));
    }
    if column.distinct == 0 {
        return facts;
    }
    facts.extend(numbers_as_text(column, dialect, disclosure));
    facts.extend((column.kind == Kind::Mixed).then(|| "cells of several types".to_owned()));
    let count =
        if column.distinct == rows && rows > 1 { "unique".to_owned() } else { format!("{} distinct", column.distinct) };
    if !disclosure.shows(column) {
        facts.push(count + if disclosure == Disclosure::Masked { ", private" } else { "" });
        return facts;
    }
    let show = |text: &String| example(text, column, dialect, LONGEST_EXAMPLE);
    let range = column.least.as_ref().zip(column.greatest.as_ref());
    let is_dated = |text: &String| {
        text.len() >= 7 && text.as_bytes()[..4].iter().all(u8::is_ascii_digit) && text.as_bytes()[4] == b'-'
    };
    let is_ordered =
        !column.kind.is_text() || range.is_some_and(|(least, greatest)| is_dated(least) && is_dated(greatest));
    let is_few = column.distinct as usize <= most && (column.distinct < rows || !is_ordered);
    let listed =
        |most: usize| column.values.iter().take(most).map(|(text, _)| show(text)).collect::<Vec<_>>().join(", ");
    facts.push(match range {
        _ if is_few && (!is_ordered || column.distinct <= 5) => format!("values: {}", listed(most)),
        Some((least, greatest)) if is_ordered => format!("{count}, {} to {}", show(least), show(greatest)),
        _ => format!("{count}, e.g. {}", listed(3)),
    });
    facts
}

/// Such a column sorts wrongly, and a cast turns its few words into zeros or errors.
fn numbers_as_text(column: &Column, dialect: Dialect, disclosure: Disclosure) -> Option<String> {
    let texts = column.values.iter().map(|(text, _)| text);
    let words: Vec<_> = texts.filter(|text| !text.trim().parse().is_ok_and(f64::is_finite)).collect();
    if column.kind != Kind::Text || words.len() * 5 > column.values.len() {
        return None;
    }
    let shown: Vec<_> = words.iter().take(3).map(|text| example(text, column, dialect, LONGEST_EXAMPLE)).collect();
    Some(match words.len() {
        0 => "numbers stored as text".to_owned(),
        _ if disclosure.shows(column) => format!("mostly numbers stored as text, but also {}", shown.join(", ")),
        _ => "mostly numbers stored as text".to_owned(),
    })
}

fn example(text: &str, column: &Column, dialect: Dialect, longest: usize) -> String {
    let is_bare = column.kind.is_number()
        || column.kind == Kind::Boolean
        || (column.kind == Kind::Mixed && text.parse::<f64>().is_ok());
    if is_bare { cut(text, longest) } else { dialect.literal(&cut(text, longest)) }
}
