//! Finds the dependencies that the training rows bear out.
//!
//! Pairs of columns are screened on a few hundred pairs of rows, and only each column's best are counted in full.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use assay_contracts::profile::ColumnType;
use rayon::prelude::*;

use super::dependencies::{Dependency, Expected, could_be_typo};
use super::values::Values;
use super::{Scope, Subject};

const MOST_KEYS: usize = 200;
const SCREENED_PAIRS: usize = 1000;
/// The share of screened pairs that must agree. Typos lower it.
const SCREEN: f64 = 0.7;
const KEYS_PER_COLUMN: usize = 4;
/// Rows that must agree on a value before it is written anywhere.
const SUPPORT: usize = 3;
/// Rows that must repeat a value other than the column's commonest. A constant column depends on nothing.
const TELLING: usize = 10;
/// As shares of the repeating rows: real disagreement, the same where gaps are to be filled, and typos.
const MOST_CONFLICTS: f64 = 0.02;
const MOST_CONFLICTS_TO_FILL: f64 = 0.002;
const MOST_TYPOS: f64 = 0.2;
/// Gaps in more of a column's rows probably mean something.
const MOST_GAPS: f64 = 0.1;
/// A dependency with nothing to mend in the training rows is kept for new files if it is no larger.
const MOST_IDLE_VALUES: usize = 1000;

type Examined<'a> = (&'a Subject, Values);

pub(super) fn fit(columns: &[Examined]) -> BTreeMap<String, Vec<Dependency>> {
    let mut keys: Vec<&Examined> =
        columns.iter().filter(|(_, values)| values.kind != ColumnType::Float && values.distinct.len() > 1).collect();
    keys.sort_by_key(|(_, values)| (!values.kind.is_text(), std::cmp::Reverse(values.distinct.len())));
    keys.truncate(MOST_KEYS);
    let pairs: Vec<_> = keys.par_iter().map(|(_, values)| pairs_that_share(values)).collect();

    let find = |(subject, values): &Examined| {
        let commonest = (0..values.distinct.len()).max_by_key(|code| values.distinct[*code].rows)?;
        let others = || keys.iter().zip(&pairs).filter(|((key, _), _)| key.name != subject.name);
        let mut promising: Vec<_> =
            others().filter_map(|(key, pairs)| Some((screen(values, commonest, pairs)?, *key))).collect();
        promising.sort_by(|left, right| right.0.total_cmp(&left.0));
        let witnesses: Vec<&Examined> = others().map(|(key, _)| *key).collect();
        let best = promising.into_iter().take(KEYS_PER_COLUMN);
        let found: Vec<_> = best.filter_map(|(_, key)| examine(key, values, commonest, &witnesses)).collect();
        (!found.is_empty()).then(|| (subject.name.clone(), found))
    };
    columns.par_iter().filter(|(subject, _)| subject.scope == Scope::Everything).filter_map(find).collect()
}

/// A spread of rows, each with the one before it that has the same value.
fn pairs_that_share(keys: &Values) -> Vec<(usize, usize)> {
    let mut latest = vec![None; keys.distinct.len()];
    let repeats: usize = keys.distinct.iter().map(|key| key.rows - 1).sum();
    let pairs = (0..keys.codes.len()).filter_map(|row| Some((latest[keys.readable(row)?].replace(row)?, row)));
    pairs.step_by(repeats.div_ceil(SCREENED_PAIRS).max(1)).collect()
}

/// How often the pairs agree, apart from those that would by chance. None when too seldom.
fn screen(values: &Values, commonest: usize, pairs: &[(usize, usize)]) -> Option<f64> {
    let (mut compared, mut differing, mut telling) = (0.0, 0.0, 0.0);
    for (one, other) in pairs.iter().filter_map(|(one, other)| values.readable(*one).zip(values.readable(*other))) {
        compared += 1.0;
        differing += f64::from(one != other);
        telling += f64::from(one == other && one != commonest);
        if differing > 10.0 + (1.0 - SCREEN) * compared {
            return None;
        }
    }
    (telling > 0.0).then_some(telling / (telling + differing + 1.0))
}

/// The rows that share one value of the key.
#[derive(Clone, Default)]
struct Group {
    usual: usize,
    agreeing: usize,
    typos: usize,
    conflicts: usize,
    gaps: usize,
}

fn groups(keys: &Values, values: &Values) -> Vec<Group> {
    let cells = || (0..keys.codes.len()).filter_map(|row| keys.readable(row).zip(values.readable(row)));
    let mut groups = vec![Group::default(); keys.distinct.len()];
    // Boyer and Moore's vote finds the majority, where there is one, without counting each value.
    let mut leads = vec![0_usize; groups.len()];
    for (key, code) in cells() {
        if leads[key] == 0 {
            groups[key].usual = code;
        }
        leads[key] = if groups[key].usual == code { leads[key] + 1 } else { leads[key] - 1 };
    }
    cells().for_each(|(key, code)| groups[key].agreeing += usize::from(groups[key].usual == code));
    groups
}

fn examine((key, keys): &Examined, values: &Values, commonest: usize, witnesses: &[&Examined]) -> Option<Dependency> {
    let mut groups = groups(keys, values);
    let established: BTreeSet<usize> = groups.iter().filter(|group| group.agreeing > 1).map(|g| g.usual).collect();
    let (mut suspects, mut verdicts) = (Vec::new(), HashMap::new());
    for row in 0..keys.codes.len() {
        let Some(group) = keys.readable(row).map(|key| &mut groups[key]).filter(|group| group.agreeing > 0) else {
            continue;
        };
        let (code, usual) = (values.codes[row] as usize, group.usual);
        let mut is_typo = |value| {
            let could_be = || could_be_typo(values, value, values.distinct[usual].looks());
            // Of two rows that disagree, either may be the mistyped one.
            !(established.contains(&code) && established.contains(&usual))
                && *verdicts.entry((code, usual)).or_insert_with(could_be)
        };
        match values.at(row) {
            Some(_) if code == usual => {}
            Some(value) if is_typo(value) => {
                group.typos += 1;
                suspects.push(row);
            }
            Some(value) if value.is_readable => group.conflicts += 1,
            _ => group.gaps += 1,
        }
    }
    let total = |count: &dyn Fn(&Group) -> usize| groups.iter().map(count).sum::<usize>() as f64;
    let (conflicts, typos, gaps) = (total(&|g| g.conflicts), total(&|g| g.typos), total(&|g| g.gaps));
    let repeats = total(&|group| group.agreeing.saturating_sub(1)) + conflicts + typos;
    let telling = total(&|group| if group.usual == commonest { 0 } else { group.agreeing.saturating_sub(1) });
    if telling < TELLING as f64 * (conflicts + 1.0)
        || conflicts > MOST_CONFLICTS * repeats
        || typos > MOST_TYPOS * repeats
    {
        return None;
    }

    let present: usize = values.distinct.iter().map(|value| value.rows).sum();
    let may_fill =
        conflicts <= MOST_CONFLICTS_TO_FILL * repeats && present as f64 >= (1.0 - MOST_GAPS) * keys.codes.len() as f64;
    let is_sure = |group: &Group| group.agreeing >= SUPPORT && group.agreeing > 2 * (group.typos + group.conflicts);
    if conflicts + typos + gaps == 0.0 && groups.iter().filter(|group| is_sure(group)).count() > MOST_IDLE_VALUES {
        return None;
    }
    // A misspelling that is repeated in its group may be a real minority, as a second town under one postcode is.
    let mut established: BTreeSet<String> = established.iter().map(|code| values.distinct[*code].key.clone()).collect();
    established.extend(persistent(keys, values, &groups, &suspects));
    let expected = groups.iter().zip(&keys.distinct).filter(|(group, _)| is_sure(group)).map(|(group, key)| {
        let (usual, fills) = (&values.distinct[group.usual], may_fill && group.conflicts == 0);
        let (text, looks) = (usual.text.clone(), usual.looks().to_owned());
        (key.key.clone(), Expected { key: usual.key.clone(), text, looks, fills: fills && group.gaps < group.agreeing })
    });
    let expected: BTreeMap<_, _> = expected.collect();
    (!expected.is_empty()).then(|| Dependency {
        on: key.name.clone(),
        expected,
        established,
        exempt: exemptions(&suspects, witnesses),
    })
}

/// Suspected typos that make up too much of a group to be accidents.
fn persistent(keys: &Values, values: &Values, groups: &[Group], suspects: &[usize]) -> Vec<String> {
    let mut counts: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for pair in suspects.iter().filter_map(|row| keys.readable(*row).zip(values.readable(*row))) {
        *counts.entry(pair).or_default() += 1;
    }
    let lasting = counts.into_iter().filter(|((key, _), rows)| *rows >= SUPPORT && 5 * rows >= groups[*key].agreeing);
    lasting.map(|((_, code), _)| values.distinct[code].key.clone()).collect()
}

/// Typos fall on rows at random. Where most rows with some value in a third column depart, that value is the cause.
fn exemptions(suspects: &[usize], witnesses: &[&Examined]) -> BTreeMap<String, BTreeSet<String>> {
    let exempt = |(subject, values): &&Examined| {
        let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
        suspects.iter().filter_map(|row| values.readable(*row)).for_each(|code| *counts.entry(code).or_default() += 1);
        let causes =
            counts.into_iter().filter(|(code, rows)| *rows >= SUPPORT && 2 * rows > values.distinct[*code].rows);
        let keys: BTreeSet<String> = causes.map(|(code, _)| values.distinct[code].key.clone()).collect();
        (!keys.is_empty()).then(|| (subject.name.clone(), keys))
    };
    witnesses.iter().filter_map(exempt).collect()
}
