//! The rules that a statement must pass before an engine sees it.

use std::ops::ControlFlow;

use sqlparser::ast::{self, Query, Select, Visit, Visitor};

use super::lexer::{Class, Token};
use crate::{Dialect, Error, Result};

const LONGEST: usize = 1_000_000;
const WRITES: &str = "the query changes data, and only a SELECT can run";
const CREATES: &str = "INTO writes to a table, and only a plain SELECT can run";
const LOCKS: &str = "FOR UPDATE and FOR SHARE lock rows; leave the clause out";

pub(super) fn check_text(sql: &str) -> Result<()> {
    if sql.len() > LONGEST {
        return Err(Error::invalid(format!("a query may have at most {LONGEST} bytes")));
    }
    if sql.contains('\0') { Err(Error::invalid("a query cannot hold a NUL character")) } else { Ok(()) }
}

/// One statement, that opens as a query does. Closing semicolons have been removed.
pub(super) fn check_outline(tokens: &[Token], dialect: Dialect) -> Result<()> {
    let Some(first) = tokens.iter().find(|token| !token.is("(")) else {
        return Err(Error::invalid("the query is empty"));
    };
    if tokens.iter().any(|token| token.is(";")) {
        return Err(Error::refused("only one statement can run at a time; use WITH to combine steps"));
    }
    let openings: &[&str] = match dialect {
        Dialect::Sqlite => &["select", "with", "values"],
        Dialect::Postgres => &["select", "with", "values", "table"],
        Dialect::DuckDb => &["select", "with", "values", "table", "from", "pivot", "unpivot", "describe", "summarize"],
    };
    if !openings.iter().any(|word| first.is(word)) {
        let opening: String = first.text.to_uppercase().chars().take(30).collect();
        return Err(Error::refused(format!("only a SELECT can run, and this statement starts with {opening}")));
    }
    if dialect != Dialect::Sqlite && has_escaped_name(tokens) {
        return Err(Error::refused("write the name with its own characters, and not as U&\"...\""));
    }
    Ok(())
}

/// Such a name could be any function's.
fn has_escaped_name(tokens: &[Token]) -> bool {
    tokens.windows(3).any(|three| {
        let touch = three[0].span.end + 1 == three[2].span.start;
        touch && three[0].is("u") && three[1].is("&") && three[2].class == Class::QuotedName
    })
}

pub(super) fn check_tree(query: &Query) -> Result<()> {
    query.visit(&mut OnlyReads).break_value().map_or(Ok(()), |why| Err(Error::refused(why)))
}

struct OnlyReads;

impl Visitor for OnlyReads {
    type Break = &'static str;

    /// Inside a query, only INSERT, UPDATE, DELETE and MERGE are statements.
    fn pre_visit_statement(&mut self, _: &ast::Statement) -> ControlFlow<Self::Break> {
        ControlFlow::Break(WRITES)
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<Self::Break> {
        if query.locks.is_empty() { ControlFlow::Continue(()) } else { ControlFlow::Break(LOCKS) }
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<Self::Break> {
        if select.into.is_none() { ControlFlow::Continue(()) } else { ControlFlow::Break(CREATES) }
    }
}

/// The tree's rules, for syntax that the parser does not know. The engine's own parser then has the last word.
pub(super) fn check_words(tokens: &[Token]) -> Result<()> {
    for (at, pair) in tokens.windows(2).enumerate() {
        let (before, word, rest) = (&pair[0], &pair[1], &tokens[at + 2..]);
        if before.is(".") || before.is("as") {
            continue;
        }
        let precedes = |words: &[&str]| rest.first().is_some_and(|next| words.iter().any(|word| next.is(word)));
        let opens_a_statement = before.is("(") || before.is(")");
        // In DuckDB, `UNPIVOT ... INTO NAME` names a column.
        let is_unpivot = || precedes(&["name"]) && tokens[..=at].iter().any(|token| token.is("unpivot"));
        if word.is("into") && !is_unpivot() {
            return Err(Error::refused(CREATES));
        }
        if (word.is("delete") && precedes(&["from"]))
            || (word.is("update") && opens_a_statement && rest.iter().take(12).any(|token| token.is("set")))
        {
            return Err(Error::refused(WRITES));
        }
        if word.is("for") && precedes(&["update", "share", "no", "key"]) {
            return Err(Error::refused(LOCKS));
        }
    }
    Ok(())
}
