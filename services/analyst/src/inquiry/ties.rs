//! Whether "the top N" left out rows that rank the same as its last.

use assay_contracts::wording::has_word;
use assay_sources::Dialect;
use sqlparser::ast::{OrderByKind, Statement};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;

use super::evidence::parse;

pub const CAVEAT: &str =
    "The ranking ends in a tie: other rows rank the same as the last one shown, and were left out by chance.";

/// A query that gives a row if breaking the ties one way keeps other rows than breaking them the other way. None
/// unless `sql`, which has `columns` columns, is sorted and then cut.
pub fn probe(sql: &str, dialect: Dialect, columns: usize) -> Option<String> {
    let (Statement::Query(query), _) = parse(sql, dialect)? else { return None };
    if (query.limit_clause.is_none() && query.fetch.is_none()) || has_word(sql, "random") {
        return None;
    }
    let broken = |direction: &str| {
        let mut query = query.clone();
        let OrderByKind::Expressions(keys) = &mut query.order_by.as_mut()?.kind else { return None };
        for place in 1..=columns {
            let mut parser = Parser::new(&GenericDialect).try_with_sql(&format!("{place} {direction}")).ok()?;
            keys.push(parser.parse_order_by_expr().ok()?);
        }
        Some(query)
    };
    Some(format!("SELECT * FROM ({}) AS one EXCEPT SELECT * FROM ({}) AS other", broken("ASC")?, broken("DESC")?))
}
