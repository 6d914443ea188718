//! Whether a filter asks for text that its column does not hold, and what the column holds instead.

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use super::scope::{own_expressions, owner, scopes};
use super::{MOST_PROBES, Probe, Suspicion};
use crate::index::values::likeness;
use crate::index::words::plain;
use crate::{Column, Dialect, Disclosure, Index, Rows, Table};

/// Values that are fetched to be compared, and those that are then shown.
const CANDIDATES: usize = 2000;
const SUGGESTIONS: usize = 5;

#[derive(Clone, Debug)]
pub(super) struct Misspelling {
    /// As `table.column`.
    place: String,
    column: Column,
    text: String,
}

impl Misspelling {
    pub fn evidence(&self, rows: &Rows, disclosure: Disclosure) -> Option<String> {
        if rows.number(0, 1) == Some(0.0) {
            return None;
        }
        let literal = |text: &str| rows.dialect.literal(text).replace(char::is_control, " ");
        let absence = format!("No row has {} in {}.", literal(&self.text), self.place);
        let (asked, stored) = (plain(&self.text), rows.cells(0).filter_map(|cell| cell.as_str()));
        let mut alike: Vec<_> =
            stored.clone().filter_map(|value| Some((likeness(&asked, &plain(value))?, value))).collect();
        alike.sort_by(|one, other| other.0.total_cmp(&one.0));
        let list = |values: &mut dyn Iterator<Item = &str>| {
            values.take(SUGGESTIONS).map(literal).collect::<Vec<_>>().join(", ")
        };
        let advice = match alike.first() {
            _ if disclosure == Disclosure::Schema || rows.rows.is_empty() => return Some(absence),
            Some(_) if disclosure.shows(&self.column) => {
                format!("It has {}.", list(&mut alike.iter().map(|(_, value)| *value)))
            }
            None if disclosure.shows(&self.column) => {
                format!("Nothing there is like it; it has, for example, {}.", list(&mut stored.clone()))
            }
            Some((likeness, _)) if *likeness >= 0.95 => {
                "It differs from a value there only in case, accents, spaces or punctuation.".to_owned()
            }
            Some(_) => "A value there resembles it, but the column is private.".to_owned(),
            None => "Nothing there is like it.".to_owned(),
        };
        Some(format!("{absence} {advice}"))
    }
}

impl Index<'_> {
    /// A probe for each text that is compared with a column, unless the catalogue shows that the column has it.
    pub fn spelling_probes(&self, sql: &str) -> Vec<Probe> {
        let (dialect, mut probes) = (self.catalogue.dialect, Vec::<Probe>::new());
        for scope in scopes(sql, self.catalogue) {
            let factors = scope.factors(self.catalogue);
            own_expressions(&scope.select, |expr| {
                for (subject, operator, text) in comparisons(expr) {
                    let Some((at, name)) = owner(subject, &factors) else { continue };
                    let Some(table) = factors[at].as_ref().and_then(|factor| factor.table) else { continue };
                    let Some(column) = table.find(name).map(|at| &table.columns[at]) else { continue };
                    if column.kind.is_text() && !column.values.iter().any(|(value, _)| *value == text) {
                        let probe = probe(table, column, operator, text, dialect);
                        probes.extend(probes.iter().all(|other| other.sql != probe.sql).then_some(probe));
                    }
                }
            });
        }
        probes.truncate(MOST_PROBES);
        probes
    }
}

/// Each as: what is compared, how, and with which text.
fn comparisons(expr: &Expr) -> Vec<(&Expr, &'static str, String)> {
    let pairs: Vec<(&Expr, &str, &Expr)> = match expr {
        Expr::BinaryOp { left, op: BinaryOperator::Eq | BinaryOperator::NotEq, right } => {
            vec![(left, "=", right), (right, "=", left)]
        }
        Expr::In { expr, target: InTarget::List(list), .. } => list.iter().map(|item| (&**expr, "=", item)).collect(),
        Expr::Like { expr, pattern, escape_char: None, .. } => vec![(expr, "LIKE", pattern)],
        Expr::ILike { expr, pattern, escape_char: None, .. } => vec![(expr, "ILIKE", pattern)],
        _ => Vec::new(),
    };
    let text = |other: &Expr| if let Expr::Value(value) = other { value.clone().into_string() } else { None };
    pairs.into_iter().filter_map(|(subject, operator, other)| Some((subject, operator, text(other)?))).collect()
}

/// Gives the column's values, each with a rank: 0 if the filter takes it, then those that may be meant, then the rest.
fn probe(table: &Table, column: &Column, operator: &str, text: String, dialect: Dialect) -> Probe {
    let (from, name) = (table.spelled(dialect), dialect.spell(&column.name));
    let words = plain(&text);
    let opening: String = words.chars().take(2).collect();
    let (cell, literal) = (format!("CAST({name} AS TEXT)"), dialect.literal(&text));
    // An enum has no LIKE, and refuses a label that it lacks; but a cast would lose a type's own idea of equality.
    let subject = if ["citext", "character("].iter().any(|own| column.native.starts_with(own)) { &name } else { &cell };
    let sql = format!(
        "SELECT substr({cell}, 1, 100), min(CASE WHEN {subject} {operator} {literal} THEN 0 WHEN lower({cell}) LIKE '%{}%' \
         THEN 1 WHEN lower({cell}) LIKE '{}%' THEN 2 ELSE 3 END) FROM {from} WHERE {name} IS NOT NULL \
         GROUP BY 1 ORDER BY 2, count(*) DESC, 1 LIMIT {CANDIDATES}",
        words.replace(' ', "%"),
        opening.trim_end()
    );
    let column = Column { personal: column.personal, ..Column::default() };
    Probe { sql, suspicion: Suspicion::Misspelling(Misspelling { place: format!("{from}.{name}"), column, text }) }
}
