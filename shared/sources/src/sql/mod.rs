//! Reading SQL before any database does.

mod guard;
pub(crate) mod lexer;
#[cfg(test)]
mod tests;

use sqlparser::ast::{self, Query};
use sqlparser::dialect::{DuckDbDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;

use crate::{Dialect, Result};
use lexer::{Class, Token};

/// Past these the parser could take exponential time, or build a tree too deep to drop.
const MOST_TOKENS_TO_PARSE: usize = 4000;
const DEEPEST_TO_PARSE: i32 = 12;

/// Refuses anything but one statement that only reads. It is the first wall: each engine has its own behind it.
pub fn guard(sql: &str, dialect: Dialect) -> Result<()> {
    Statement::read(sql, dialect).map(drop)
}

/// Whether the SQL has this name, in any letter case, outside its strings and comments.
pub fn mentions(sql: &str, dialect: Dialect, name: &str) -> bool {
    lexer::tokens(sql, dialect).iter().any(|token| token.names(name))
}

/// The SQL without its comments, and with `'?'` for each string and number that is not to be kept.
pub fn without_values(sql: &str, dialect: Dialect, keep: impl Fn(&str) -> bool) -> String {
    let (mut bare, mut copied) = (String::new(), 0);
    for Token { class, span, .. } in lexer::with_comments(sql, dialect) {
        let written = &sql[span.clone()];
        let stand_in = match class {
            Class::Comment if written.ends_with('\n') => " \n",
            Class::Comment => " ",
            Class::Text | Class::Number if !keep(written.trim_matches('\'')) => "'?'",
            _ => continue,
        };
        bare.extend([&sql[copied..span.start], stand_in]);
        copied = span.end;
    }
    bare + &sql[copied..]
}

/// One statement that has passed the guard.
pub(crate) struct Statement<'a> {
    /// As it was written, up to its last token.
    pub text: &'a str,
    pub tokens: Vec<Token>,
    /// None for syntax that the parser does not know.
    pub tree: Option<Box<Query>>,
}

impl<'a> Statement<'a> {
    pub fn read(sql: &'a str, dialect: Dialect) -> Result<Self> {
        guard::check_text(sql)?;
        let mut tokens = lexer::tokens(sql, dialect);
        while tokens.pop_if(|token| token.is(";")).is_some() {}
        guard::check_outline(&tokens, dialect)?;
        let text = &sql[..tokens.last().map_or(0, |token| token.span.end)];
        let tree = is_small(&tokens).then(|| parse(text, dialect)).flatten();
        match &tree {
            Some(tree) => guard::check_tree(tree)?,
            None => guard::check_words(&tokens)?,
        }
        Ok(Self { text, tokens, tree })
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.tokens.iter().any(|token| token.names(name))
    }

    /// Whether its own WITH has a table of this name.
    pub fn defines(&self, name: &str) -> bool {
        let mut tables = self.tree.iter().flat_map(|tree| &tree.with).flat_map(|with| &with.cte_tables);
        tables.any(|table| table.alias.name.value.eq_ignore_ascii_case(name))
    }
}

fn is_small(tokens: &[Token]) -> bool {
    let mut depth = 0;
    tokens.len() <= MOST_TOKENS_TO_PARSE
        && tokens.iter().filter(|token| token.class != Class::Text).all(|token| {
            depth += i32::from(token.is("(") || token.is("case")) - i32::from(token.is(")") || token.is("end"));
            depth <= DEEPEST_TO_PARSE
        })
}

pub(crate) fn parse(sql: &str, dialect: Dialect) -> Option<Box<Query>> {
    let statements = match dialect {
        Dialect::Sqlite => Parser::parse_sql(&SQLiteDialect {}, sql),
        Dialect::Postgres => Parser::parse_sql(&PostgreSqlDialect {}, sql),
        Dialect::DuckDb => Parser::parse_sql(&DuckDbDialect {}, sql),
    };
    match <[_; 1]>::try_from(statements.ok()?) {
        Ok([ast::Statement::Query(query)]) => Some(query),
        _ => None,
    }
}
