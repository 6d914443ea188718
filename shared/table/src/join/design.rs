//! Chooses the columns that a join adds, and their names.

use assay_contracts::joining::{Added, Join, JoinKind, Measure};
use assay_contracts::profile::{ColumnProfile, ColumnType, Hint};

use super::names;
use super::table::Table;

/// Of one summary.
pub(super) const MAX_MEASURES: usize = 40;
const SHARED_LEVELS: usize = 4;
/// A category with more values is not summarised.
const MAX_LEVELS: u64 = 50;
const LONGEST_LEVEL: usize = 40;
/// A word that marks a row, and the word for a row that is not listed.
const MARKS: [[&str; 2]; 6] = [["yes", "no"], ["y", "n"], ["true", "false"], ["t", "f"], ["1", "0"], ["x", "no"]];

/// The columns of `table` that are not the join's key.
pub(super) fn contents<'a>(table: &'a Table, join: &Join) -> Vec<&'a ColumnProfile> {
    let is_content = |column: &&ColumnProfile| {
        !join.keys.iter().any(|key| key.other == column.name) && table.part_column() != Some(column.name.as_str())
    };
    table.profile.columns.iter().filter(is_content).collect()
}

/// Every column, under its own name. Where the table covers only some rows, being in it is a fact too.
pub(super) fn lookup(table: &Table, join: &Join) -> Vec<Added> {
    let (columns, is_partial) = (contents(table, join), join.matched.rows < join.matched.of);
    let mut added: Vec<Added> = Vec::new();
    for column in &columns {
        let mark = mark(column, columns.len() == 1).filter(|_| is_partial);
        let measure = mark.map_or(Measure::Value, |[present, absent]| Measure::Listed { present, absent });
        let source = (measure == Measure::Value).then(|| column.name.clone());
        added.push(Added { name: column.name.clone(), source, measure });
    }
    if added.is_empty() || (join.matched.rate() <= 0.8 && added.iter().all(|added| added.measure == Measure::Value)) {
        added.push(listed(table));
    }
    added
}

fn listed(table: &Table) -> Added {
    let measure = Measure::Listed { present: "yes".to_owned(), absent: "no".to_owned() };
    Added { name: format!("in {}", table.name), source: None, measure }
}

/// The one value of a column that only marks its rows, and its opposite.
fn mark(column: &ColumnProfile, is_alone: bool) -> Option<[String; 2]> {
    let ([level], 1, 0) = (&column.levels[..], column.distinct, column.missing) else { return None };
    let present = level.value.clone();
    let absent = match MARKS.iter().find(|[yes, _]| yes.eq_ignore_ascii_case(&present)) {
        Some([_, no]) if !present.contains(char::is_lowercase) => no.to_uppercase(),
        Some([_, no]) if present.starts_with(char::is_uppercase) => no[..1].to_uppercase() + &no[1..],
        Some([_, no]) => (*no).to_owned(),
        None if is_alone && column.kind.is_text() => format!("not {present}"),
        None => return None,
    };
    Some([present, absent])
}

pub(super) fn kind_of_lookup(added: &[Added]) -> JoinKind {
    if added.iter().any(|added| added.measure == Measure::Value) { JoinKind::Lookup } else { JoinKind::Flag }
}

/// The most telling measures first. Personal data, identifiers and free text are not summarised.
/// `inner` are the joins that `table` has taken in.
pub(super) fn summary(table: &Table, join: &Join, inner: &[Join]) -> Vec<Added> {
    let of = if join.before.is_some() { format!("earlier {}", table.name) } else { table.name.clone() };
    let mut ranked = vec![(0, Added { name: format!("number of {of}"), source: None, measure: Measure::Count })];
    if join.matched.rate() <= 0.5 && join.before.is_none() {
        ranked.push((0, listed(table)));
    }
    for column in contents(table, join) {
        let name = &column.name;
        let mut add = |rank, title: String, measure| {
            ranked.push((rank, Added { name: title, source: Some(name.clone()), measure }));
        };
        let made = inner.iter().flat_map(|join| &join.columns).find(|added| added.name == *name);
        let is_key = inner.iter().flat_map(|join| &join.keys).any(|key| key.column == *name)
            || (names::is_key_name(name) && column.kind.is_number());
        let names_things = column.has(Hint::Identifier) || column.has(Hint::Entity);
        if column.personal.is_some() || names_things || is_key || column.distinct == 0 {
            continue;
        }
        if join.dated_by.as_ref() == Some(name) {
            match join.before {
                Some(_) => add(0, format!("days since latest {name} in {}", table.name), Measure::DaysSinceLatest),
                None => add(0, format!("latest {name} in {of}"), Measure::Latest),
            }
        } else if column.kind.is_number() {
            match made.map(|added| &added.measure) {
                Some(Measure::Count | Measure::Sum) => {
                    add(2, format!("{name}, summed over {of}"), Measure::Sum);
                    add(2, format!("{name}, averaged over {of}"), Measure::Mean);
                }
                Some(Measure::Share { .. }) => add(4, format!("{name}, averaged over {of}"), Measure::Mean),
                Some(Measure::Value) | None => {
                    add(1, format!("average {name} in {of}"), Measure::Mean);
                    // The sum of some years means nothing.
                    if !names::is_period(name) {
                        add(1, format!("total {name} in {of}"), Measure::Sum);
                    }
                    if column.distinct > 2 {
                        add(5, format!("lowest {name} in {of}"), Measure::Min);
                        add(5, format!("highest {name} in {of}"), Measure::Max);
                    }
                }
                Some(_) => {}
            }
        } else if matches!(column.kind, ColumnType::Category | ColumnType::Boolean)
            && (2..=MAX_LEVELS).contains(&column.distinct)
        {
            // Of two values, the rarer says it all.
            let levels = column.levels.iter().skip(usize::from(column.distinct == 2)).take(SHARED_LEVELS);
            for level in levels.filter(|level| level.value.len() <= LONGEST_LEVEL) {
                let shown = level.value.split_whitespace().collect::<Vec<_>>().join(" ");
                add(3, format!("share of {of} with {name} {shown}"), Measure::Share { value: level.value.clone() });
            }
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, added)| added).collect()
}

/// The dates that say when a row happened: nearly every row has one, so having one gives nothing away.
pub(super) fn event_dates(table: &Table) -> impl Iterator<Item = &ColumnProfile> {
    table.profile.columns.iter().filter(|column| {
        column.kind.is_date() && column.missing * 50 <= table.profile.rows && !names::is_birth(&column.name)
    })
}
