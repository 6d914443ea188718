//! Whether a join fed the same row to a total more than once.
//!
//! The probe numbers the rows of the tables that an aggregate reads, runs the same join, filter and grouping, and
//! counts how often each numbered row arrives in a group.

use std::collections::{BTreeMap, BTreeSet};

use sqlparser::ast::{
    DuplicateTreatment, Expr, Function, FunctionArguments, GroupByExpr, Select, SetExpr, TableFactor,
};

use super::scope::{Factor, Scope, own_expressions, owner, scopes};
use super::{MOST_PROBES, Probe, Suspicion};
use crate::sql::parse;
use crate::{Dialect, Index, Rows};

/// Aggregates that a repeated row changes.
const SENSITIVE: &str = "sum total avg mean count median stddev stddev_samp stddev_pop variance var_samp var_pop";

#[derive(Clone, Debug)]
pub(super) struct Repeats {
    aggregate: String,
    tables: String,
}

impl Repeats {
    pub fn evidence(&self, rows: &Rows) -> Option<String> {
        let (fed, distinct) = (rows.number(0, 0)?, rows.number(0, 1)?);
        let Self { aggregate, tables } = self;
        (fed > distinct).then(|| {
            format!(
                "The join repeats rows of {tables}: {aggregate} reads {distinct} of them as {fed}. Unless that is \
                 meant, aggregate before joining, or filter with EXISTS or IN."
            )
        })
    }
}

impl Index<'_> {
    /// A probe for each set of joined tables that a sum, a mean or a count of a column reads.
    pub fn join_probes(&self, sql: &str) -> Vec<Probe> {
        let mut probes = Vec::new();
        for scope in scopes(sql, self.catalogue) {
            let factors = scope.factors(self.catalogue);
            for (read, aggregate) in aggregates(&scope, &factors) {
                let read: Vec<_> = read.into_iter().filter_map(|at| Some((at, factors[at].as_ref()?))).collect();
                let names =
                    read.iter().map(|(_, factor)| factor.table.map_or(&*factor.name.value, |table| &table.name));
                let suspicion = Suspicion::Repeats(Repeats { aggregate, tables: Vec::from_iter(names).join(" with ") });
                probes.extend(counting(&scope, &read, self.catalogue.dialect).map(|sql| Probe { sql, suspicion }));
            }
        }
        probes.truncate(MOST_PROBES);
        probes
    }
}

/// For each set of factors that leaves some out, the first aggregate that reads just those.
fn aggregates(scope: &Scope, factors: &[Option<Factor<'_>>]) -> BTreeMap<BTreeSet<usize>, String> {
    let mut found = BTreeMap::new();
    let mut note = |expr: &Expr| {
        if let Expr::Function(function) = expr
            && is_sensitive(function)
        {
            let mut read = BTreeSet::new();
            own_expressions(function, |part| read.extend(owner(part, factors).map(|(at, _)| at)));
            if !read.is_empty() && read.len() < factors.len() {
                found.entry(read).or_insert_with(|| function.to_string());
            }
        }
    };
    own_expressions(&scope.select.projection, &mut note);
    own_expressions(&scope.select.having, &mut note);
    found
}

fn is_sensitive(function: &Function) -> bool {
    let name = function.name.to_string().to_lowercase();
    let keeps_repeats = matches!(&function.args, FunctionArguments::List(list) if list.duplicate_treatment != Some(DuplicateTreatment::Distinct));
    keeps_repeats && function.over.is_none() && SENSITIVE.split(' ').any(|sensitive| sensitive == name)
}

/// Gives one row: how many rows the aggregate was fed, and how many different ones.
fn counting(scope: &Scope, read: &[(usize, &Factor<'_>)], dialect: Dialect) -> Option<String> {
    let mut select = scope.select.clone();
    let mut relations: Vec<&mut TableFactor> = (select.from.iter_mut())
        .flat_map(|from| {
            std::iter::once(&mut from.relation).chain(from.joins.iter_mut().map(|join| &mut join.relation))
        })
        .collect();
    for (at, factor) in read {
        let inner = format!("SELECT *, row_number() OVER () AS assay_row FROM {}", relations[*at]);
        *relations[*at] =
            select_of(&format!("SELECT 1 FROM ({inner}) AS {}", factor.name), dialect)?.from.pop()?.relation;
    }

    let numbers: Vec<String> = read.iter().map(|(_, factor)| format!("{}.assay_row", factor.name)).collect();
    let (listed, summed) = (numbers.join(", "), numbers.join(" + "));
    let added = select_of(&format!("SELECT {listed}, count({summed}) AS assay_times GROUP BY {listed}"), dialect)?;
    if let (GroupByExpr::Expressions(groups, _), GroupByExpr::Expressions(numbers, _)) =
        (&mut select.group_by, added.group_by)
    {
        groups.extend(numbers);
    }
    // The projection stays, because the grouping may name its columns, or their places.
    select.projection.extend(added.projection);
    (select.having, select.distinct, select.qualify) = (None, None, None);

    let counted = format!("SELECT sum(assay_times), count(*) FROM ({select}) AS assay_groups WHERE assay_times > 0");
    Some(scope.withs.iter().rev().fold(counted, |inner, with| format!("{with} SELECT * FROM ({inner}) AS assay_probe")))
}

fn select_of(sql: &str, dialect: Dialect) -> Option<Select> {
    match *parse(sql, dialect)?.body {
        SetExpr::Select(select) => Some(*select),
        _ => None,
    }
}
