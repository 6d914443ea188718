//! The SELECTs of a query, and which of its tables a column belongs to.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, Ident, Query, Select, SelectItem, SetExpr, TableFactor, Visit, Visitor, With};

use crate::sql::Statement;
use crate::{Catalogue, Table};

/// One SELECT, with the WITH clauses that it can see, outermost first.
pub(super) struct Scope {
    pub select: Select,
    pub withs: Vec<With>,
}

/// A table or a subquery in a FROM.
pub(super) struct Factor<'a> {
    /// What the query calls it.
    pub name: Ident,
    /// None for a subquery, or a table of a WITH.
    pub table: Option<&'a Table>,
    columns: Vec<String>,
}

/// None for SQL that the guard refuses, or that the parser does not know.
pub(super) fn scopes(sql: &str, catalogue: &Catalogue) -> Vec<Scope> {
    let mut finder = Finder::default();
    if let Some(tree) = Statement::read(sql, catalogue.dialect).ok().and_then(|statement| statement.tree) {
        let _ = tree.visit(&mut finder);
    }
    finder.scopes
}

#[derive(Default)]
struct Finder {
    open: Vec<Option<With>>,
    scopes: Vec<Scope>,
}

impl Visitor for Finder {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.open.push(query.with.clone());
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.open.pop();
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        self.scopes.push(Scope { select: select.clone(), withs: self.open.iter().flatten().cloned().collect() });
        ControlFlow::Continue(())
    }
}

impl Scope {
    /// In the order of the FROM. None for a table function, or a join in brackets.
    pub fn factors<'a>(&self, catalogue: &'a Catalogue) -> Vec<Option<Factor<'a>>> {
        let relations = self
            .select
            .from
            .iter()
            .flat_map(|from| std::iter::once(&from.relation).chain(from.joins.iter().map(|join| &join.relation)));
        relations.map(|relation| self.factor(relation, catalogue)).collect()
    }

    fn factor<'a>(&self, relation: &TableFactor, catalogue: &'a Catalogue) -> Option<Factor<'a>> {
        match relation {
            TableFactor::Table { name, alias, args: None, .. } => {
                let mut parts = name.0.iter().rev().filter_map(|part| part.as_ident());
                let (own, schema) = (parts.next()?, parts.next().map(|schema| schema.value.as_str()));
                let name = alias.as_ref().map_or(own, |alias| &alias.name).clone();
                let mut defined = self.withs.iter().rev().flat_map(|with| &with.cte_tables);
                if let Some(with) = defined.find(|with| with.alias.name.value.eq_ignore_ascii_case(&own.value)) {
                    return Some(Factor { name, table: None, columns: outputs(&with.query) });
                }
                let table = catalogue.find(schema, &own.value).map(|at| &catalogue.tables[at]);
                let columns = table.iter().flat_map(|table| &table.columns).map(|column| column.name.clone()).collect();
                Some(Factor { name, table, columns })
            }
            TableFactor::Derived { subquery, alias: Some(alias), lateral: false, .. } => {
                Some(Factor { name: alias.name.clone(), table: None, columns: outputs(subquery) })
            }
            _ => None,
        }
    }
}

fn outputs(query: &Query) -> Vec<String> {
    let SetExpr::Select(select) = &*query.body else { return Vec::new() };
    let name = |item: &SelectItem| match item {
        SelectItem::ExprWithAlias { alias, .. } => Some(alias.value.clone()),
        SelectItem::UnnamedExpr(expr) => column(expr).map(|(_, name)| name.to_owned()),
        _ => None,
    };
    select.projection.iter().filter_map(name).collect()
}

/// Its table's name, if it is given, and its own.
fn column(expr: &Expr) -> Option<(Option<&str>, &str)> {
    match expr {
        Expr::Identifier(name) => Some((None, &name.value)),
        Expr::CompoundIdentifier(parts) => match &parts[..] {
            [.., table, name] => Some((Some(&table.value), &name.value)),
            _ => None,
        },
        _ => None,
    }
}

/// If `expr` is a column: the place of its factor, and its name.
pub(super) fn owner<'e>(expr: &'e Expr, factors: &[Option<Factor<'_>>]) -> Option<(usize, &'e str)> {
    let (table, name) = column(expr)?;
    let owns = |factor: &Factor<'_>| match table {
        Some(table) => factor.name.value.eq_ignore_ascii_case(table),
        None => factor.columns.iter().any(|column| column.eq_ignore_ascii_case(name)),
    };
    Some((factors.iter().position(|factor| factor.as_ref().is_some_and(owns))?, name))
}

/// Calls `each` with every expression in `node` that is not inside a subquery.
pub(super) fn own_expressions(node: &impl Visit, each: impl FnMut(&Expr)) {
    let _ = node.visit(&mut Shallow { depth: 0, each });
}

struct Shallow<F> {
    depth: usize,
    each: F,
}

impl<F: FnMut(&Expr)> Visitor for Shallow<F> {
    type Break = ();

    fn pre_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.depth += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        if self.depth == 0 {
            (self.each)(expr);
        }
        ControlFlow::Continue(())
    }
}
