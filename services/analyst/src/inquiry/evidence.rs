//! Whether a result derives from the source. These gates catch a number that was typed in, but not code that computes
//! the wrong thing, or that disguises a constant with care.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use assay_contracts::wording::has_word;
use assay_sources::{Dialect, Rows};
use sqlparser::ast::{
    Expr, Query, Select, SelectItem, SetExpr, Statement, TableFactor, Value, Visit, Visitor, visit_expressions,
};
use sqlparser::dialect::{DuckDbDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;

use crate::narrative::numerals;

/// A literal with fewer digits is more likely a threshold than a result.
const TELLING_DIGITS: usize = 4;
const NO_TABLE: &str = "the query reads no table, so its result is no evidence; compute it from the data, or say that \
                        the data cannot answer";

#[derive(Default)]
pub(super) struct Survey {
    tables: BTreeSet<String>,
    defined: BTreeSet<String>,
    /// The numbers in select items and VALUES that depend on no row.
    typed: Vec<f64>,
}

impl Visitor for Survey {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        let definitions = query.with.iter().flat_map(|with| &with.cte_tables);
        // One that is named after the table that it reads hides nothing.
        let own = definitions.filter(|cte| {
            query.with.as_ref().is_some_and(|with| with.recursive)
                || !has_word(&cte.query.to_string(), &cte.alias.name.value)
        });
        self.defined.extend(own.map(|cte| cte.alias.name.value.to_lowercase()));
        if let SetExpr::Values(values) = &*query.body {
            self.typed.extend(values.rows.iter().flat_map(|row| &row.content).filter_map(constant).flatten());
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        self.typed.extend(select.projection.iter().filter_map(expression).filter_map(constant).flatten());
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, args: None, .. } = factor {
            self.tables.insert(name.to_string().replace(['"', '`', '[', ']'], "").to_lowercase());
        }
        ControlFlow::Continue(())
    }
}

fn expression(item: &SelectItem) -> Option<&Expr> {
    match item {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
        _ => None,
    }
}

/// The numbers in an expression that no row can change; None if one can.
fn constant(expr: &Expr) -> Option<Vec<f64>> {
    let mut numbers = Vec::new();
    let reads = visit_expressions(expr, |part| match part {
        Expr::Identifier(_) | Expr::CompoundIdentifier(_) | Expr::Subquery(_) | Expr::Exists { .. } => {
            ControlFlow::Break(())
        }
        Expr::Function(call)
            if call.over.is_some()
                || ["count", "sum", "columns"].iter().any(|name| has_word(&call.name.to_string(), name)) =>
        {
            ControlFlow::Break(())
        }
        Expr::Value(literal) => {
            if let Value::Number(text, _) | Value::SingleQuotedString(text) = &literal.value {
                numbers.extend(text.parse::<f64>().ok());
            }
            ControlFlow::Continue(())
        }
        _ => ControlFlow::Continue(()),
    });
    reads.is_continue().then_some(numbers)
}

pub(super) fn parse(sql: &str, dialect: Dialect) -> Option<(Statement, Survey)> {
    let parsed = match dialect {
        Dialect::Sqlite => Parser::parse_sql(&SQLiteDialect {}, sql),
        Dialect::Postgres => Parser::parse_sql(&PostgreSqlDialect {}, sql),
        Dialect::DuckDb => Parser::parse_sql(&DuckDbDialect {}, sql),
    };
    let (statement, mut survey) = (parsed.ok()?.pop()?, Survey::default());
    let _ = statement.visit(&mut survey);
    Some((statement, survey))
}

/// An engine can run syntax that the parser lacks; only the words can be read then.
pub fn reads_no_table(sql: &str, dialect: Dialect) -> bool {
    match parse(sql, dialect) {
        Some((Statement::Query(query), _)) if matches!(*query.body, SetExpr::Table(_)) => false,
        Some((Statement::Query(_), survey)) => survey.tables.is_subset(&survey.defined),
        _ => !["from", "pivot", "unpivot", "table", "summarize", "describe"].iter().any(|word| has_word(sql, word)),
    }
}

/// The select lists that give the result its columns.
fn outermost(body: &SetExpr) -> Vec<&[SelectItem]> {
    match body {
        SetExpr::Select(select) => vec![&select.projection],
        SetExpr::Query(query) => outermost(&query.body),
        SetExpr::SetOperation { left, right, .. } => [outermost(left), outermost(right)].concat(),
        _ => Vec::new(),
    }
}

fn holds(rows: &Rows, number: f64) -> bool {
    (0..rows.rows.len())
        .any(|row| (0..rows.columns.len()).any(|at| rows.number(row, at).is_some_and(|cell| cell.abs() == number)))
}

fn typed_in(number: f64) -> String {
    format!("the number {number} in the result is typed into the code; compute it from a table, or leave it out")
}

/// `said` is what the person wrote. The error is for the model to read.
pub fn check_sql(sql: &str, dialect: Dialect, rows: &Rows, said: &str) -> Result<(), String> {
    if reads_no_table(sql, dialect) {
        return Err(NO_TABLE.to_owned());
    }
    let Some((Statement::Query(query), survey)) = parse(sql, dialect) else { return Ok(()) };
    let lists = outermost(&query.body);
    let constants = |items: &[SelectItem]| Vec::from_iter(items.iter().map(|item| expression(item).and_then(constant)));
    let is_literals = |items: &&[SelectItem]| !items.is_empty() && constants(items).iter().all(Option::is_some);
    if !lists.is_empty() && lists.iter().all(is_literals) {
        return Err(
            "the query selects only literals, so its result is no evidence; select from the table's columns".into()
        );
    }
    let is_arithmetic = |item: &SelectItem| {
        expression(item).is_some_and(|expr| {
            matches!(expr, Expr::BinaryOp { .. }) && constant(expr).is_some_and(|numbers| numbers.len() > 1)
        })
    };
    if lists.iter().any(|items| items.iter().any(is_arithmetic)) {
        return Err("a column of the result is worked out from typed numbers alone; compute it from a table".to_owned());
    }
    check_typed(survey.typed, rows, said)
}

/// A tool may echo what it is given.
pub fn check_arguments(arguments: &serde_json::Value, rows: &Rows, said: &str) -> Result<(), String> {
    let (mut pending, mut typed) = (vec![arguments], Vec::new());
    while let Some(value) = pending.pop() {
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(value.as_object().into_iter().flat_map(|fields| fields.values()));
        typed.extend(value.as_f64().map(f64::abs).into_iter().chain(value.as_str().into_iter().flat_map(numerals)));
    }
    check_typed(typed, rows, said)
}

fn check_typed(typed: impl IntoIterator<Item = f64>, rows: &Rows, said: &str) -> Result<(), String> {
    // Ranks, months and years label rows.
    let asked = numerals(said);
    let is_label = |number: &f64| {
        asked.contains(number)
            || number.fract() == 0.0 && ((0.0..=12.0).contains(number) || (1900.0..=2100.0).contains(number))
    };
    let echoed = typed.into_iter().find(|number| !is_label(number) && holds(rows, *number));
    echoed.map_or(Ok(()), |number| Err(typed_in(number)))
}

/// Refuses a cell that equals a long fraction in the code, which a model would have copied from something that it saw.
pub fn check_literals(code: &str, rows: &Rows, said: &str) -> Result<(), String> {
    let is_telling = |number: &f64| {
        number.fract() != 0.0 && number.to_string().replace('.', "").trim_matches('0').len() >= TELLING_DIGITS
    };
    let asked = numerals(said);
    let pasted =
        numerals(code).into_iter().find(|number| is_telling(number) && !asked.contains(number) && holds(rows, *number));
    pasted.map_or(Ok(()), |number| Err(typed_in(number)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::result::rows_for_test;

    fn check(sql: &str) -> Result<(), String> {
        let rows = rows_for_test(&["a", "b", "c"], json!([[87, 2024, 34.567]]));
        check_sql(sql, Dialect::DuckDb, &rows, "Sales above 500?").and_then(|()| check_literals(sql, &rows, ""))
    }

    #[test]
    fn a_number_that_a_tool_echoes_is_no_evidence() {
        let rows = rows_for_test(&["target", "top"], json!([[87000, 5]]));
        let echoes = |arguments, said| check_arguments(&arguments, &rows, said).is_err();
        assert!(echoes(json!({"goals": [8.7e4]}), "") && echoes(json!({"goal": "87000"}), ""));
        assert!(!echoes(json!({"goal": 87000}), "Did we reach 87,000?") && !echoes(json!({"top": 5, "days": 90}), ""));
    }

    #[test]
    fn a_result_that_was_typed_is_no_evidence() {
        for sql in [
            "SELECT 87",
            "SELECT 'yes' AS answer FROM sales LIMIT 1",
            "WITH t AS (SELECT 3 AS n) SELECT n FROM t",
            "WITH RECURSIVE t AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM t WHERE n < 5) SELECT max(n) FROM t",
            "SELECT count(*) FROM range(87)",
            "SELECT max(87) FROM sales",
            "SELECT count(*), 87 AS churned FROM sales",
            "SELECT count(*), 29 * 3 AS churned FROM sales",
            "SELECT n FROM sales, (VALUES (87)) AS t(n)",
            "SELECT region, CAST('87' AS INTEGER) FROM sales",
            "SELECT 34.567 + 0 * count(*) FROM sales",
        ] {
            assert!(check(sql).is_err(), "{sql}");
        }
    }

    #[test]
    fn thresholds_labels_and_counts_pass() {
        for sql in [
            "SELECT count(*) FROM sales WHERE amount > 87",
            "SELECT count(1), 500 AS threshold FROM sales",
            "SELECT 2024 AS year, sum(amount) FROM sales UNION ALL SELECT 2023, sum(amount) FROM old_sales",
            "SELECT (SELECT count(*) FROM sales) - (SELECT count(*) FROM returns)",
            "WITH sales AS (SELECT * FROM sales WHERE paid) SELECT * FROM sales",
            "SELECT name FROM people p WHERE EXISTS (SELECT 1 FROM sales s WHERE s.person = p.id)",
            "FROM sales",
        ] {
            assert_eq!(check(sql), Ok(()), "{sql}");
        }
    }
}
