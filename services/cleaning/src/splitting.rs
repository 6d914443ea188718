//! Chooses each row's side and fold.

use std::collections::{BTreeMap, BTreeSet};

use assay_agent::StageError;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::plan::{Plan, Role, SplitKind, Task};
use assay_contracts::spec::RunOptions;
use assay_table::series::with_whole_dates;
use assay_table::{Assignment, Case, Error, Frame, chance_repeats, counted, dense_codes, find_copies, text_key};

/// The share of rows from which repeats are a caveat of their own kind.
const NOTABLE_REPEATS: f64 = 0.02;

pub(crate) struct Splitting {
    pub kind: SplitKind,
    pub assignment: Assignment,
    pub caveats: Vec<Caveat>,
}

/// `previous` is kept if it still fits, so that rows that were held back stay unseen.
pub(crate) fn split(
    table: &Frame,
    plan: &Plan,
    options: &RunOptions,
    previous: Option<(SplitKind, Assignment)>,
) -> Result<Splitting, StageError> {
    let (copies, mut caveats) = copies(table, plan)?;
    let plain = if plan.task.has_classes() { SplitKind::Stratified } else { SplitKind::Random };
    let attempt = |kind| assign(table, plan, kind, &copies, options.seed);
    let (flag, asked, column) = match plan.split {
        SplitKind::Time => ("--time", options.time.is_some(), plan.time.as_ref()),
        SplitKind::Group => ("--group", options.group.is_some(), plan.group.as_ref()),
        SplitKind::Stratified | SplitKind::Random => ("", false, None),
    };
    let refuse = |error| match error {
        Error::Unusable(text) => StageError::BadInput(format!("{text} Add more rows, or choose another --target.")),
        other => other.into(),
    };
    let (kind, mut assignment) = match (attempt(plan.split), column) {
        // A random split would let a forecast see its own future.
        (Err(Error::Unusable(text)), Some(name)) if plan.task == Task::Forecast => {
            return Err(StageError::BadInput(format!(
                "\"{name}\" gives too short a history to forecast from. {text} Add periods, or change --time."
            )));
        }
        (Err(Error::Unusable(text)), Some(name)) if asked => {
            return Err(StageError::BadInput(format!(
                "The rows cannot be split by \"{name}\". {text} Drop or change {flag}."
            )));
        }
        (Err(Error::Unusable(text)), Some(name)) => {
            let text = format!(
                "The rows could not be split by \"{name}\". {text} They were split at random, so the scores may be too good."
            );
            caveats.push(Caveat::new(CaveatKind::Sampling, [name], text));
            (plain, attempt(plain).map_err(refuse)?)
        }
        (result, _) => (plan.split, result.map_err(refuse)?),
    };
    if let Some((earlier_kind, earlier)) = previous {
        if earlier_kind == kind && still_fits(&earlier, &assignment, table, plan, kind)? {
            assignment = earlier;
        } else {
            let text = "The plan changed, so the rows were split again. Some that are now held back had been seen.";
            caveats.push(Caveat::general(CaveatKind::HoldoutReused, text));
        }
    }
    Ok(Splitting { kind, assignment, caveats })
}

/// A fork may name another time, group or target, and the earlier split may then break this kind's guarantee.
fn still_fits(
    earlier: &Assignment,
    fresh: &Assignment,
    table: &Frame,
    plan: &Plan,
    kind: SplitKind,
) -> Result<bool, Error> {
    if earlier.rows(|place| place.is_some()) != fresh.rows(|place| place.is_some()) {
        return Ok(false);
    }
    let placed = |name: &str| {
        let cells = table.texts(name)?.into_iter().zip(&earlier.places);
        Ok::<_, Error>(Vec::from_iter(cells.filter_map(|(cell, place)| Some((text_key(&cell?), (*place)?)))))
    };
    Ok(match (kind, &plan.group) {
        (SplitKind::Time, _) => earlier == fresh,
        (SplitKind::Group, Some(group)) => {
            let mut places = BTreeMap::new();
            placed(group)?.into_iter().all(|(entity, place)| *places.entry(entity).or_insert(place) == place)
        }
        (SplitKind::Stratified, _) => {
            let labels = placed(plan.target_name())?;
            let learnt =
                BTreeSet::from_iter(labels.iter().filter(|(_, place)| !place.held_back).map(|(label, _)| label));
            labels.iter().all(|(label, _)| learnt.contains(label))
        }
        (SplitKind::Group | SplitKind::Random, _) => true,
    })
}

/// A code for each row, shared by its copies. A record entered twice often gets a new identifier, so those are ignored.
fn copies(table: &Frame, plan: &Plan) -> Result<(Vec<usize>, Vec<Caveat>), Error> {
    let names = |with_identifiers: bool| -> Vec<&str> {
        let compared = plan.columns.iter().filter(|column| with_identifiers || column.role != Role::Identifier);
        compared.map(|column| column.name.as_str()).collect()
    };
    let (codes, compared) = match find_copies(table, &names(false))? {
        Some(codes) => (Some(codes), names(false)),
        None => (find_copies(table, &names(true))?, names(true)),
    };
    let codes = codes.unwrap_or_else(|| (0..table.len()).collect());
    let repeats = (table.len() - codes.iter().max().map_or(0, |last| last + 1)) as u64;
    let text = format!(
        "The file has {} of an earlier row, identifiers aside. Copies were kept, and never separated by the split; \
         they make counts look larger than the evidence is.",
        counted(repeats, "exact repeat")
    );
    // In a narrow table separate cases coincide. They still share a side, but are not worth a warning.
    let by_chance = if repeats > 0 { chance_repeats(table, &compared)? } else { 0.0 };
    let is_beyond_chance = repeats as f64 > 2.0 * (by_chance + by_chance.sqrt());
    let kind = if repeats as f64 >= NOTABLE_REPEATS * table.len() as f64 {
        CaveatKind::Duplicates
    } else {
        CaveatKind::DataQuality
    };
    Ok((codes, Vec::from_iter(is_beyond_chance.then(|| Caveat::general(kind, text)))))
}

fn assign(table: &Frame, plan: &Plan, kind: SplitKind, copies: &[usize], seed: u32) -> Result<Assignment, Error> {
    let rows = table.len();
    // With no target, every row takes part.
    let labels = plan.target.as_ref().map_or_else(|| Ok(vec![Some(String::new()); rows]), |name| table.texts(name))?;
    let classes = if plan.task.has_classes() { dense_codes(&labels) } else { vec![0; rows] };
    let groups = match plan.group.as_ref().filter(|_| kind == SplitKind::Group) {
        Some(name) => table.texts(name)?,
        None => vec![None; rows],
    };
    let units = dense_codes(groups.iter().zip(copies).map(|(group, copy)| group.as_deref().map(text_key).ok_or(copy)));
    let times = match &plan.time {
        Some(name) => with_whole_dates(table.clone(), name, &plan.time_parts)?.column(name)?.positions(),
        None => None,
    };
    let case = |row: usize| {
        let time = times.as_ref().and_then(|times| times[row]).filter(|time| time.is_finite());
        labels[row].is_some().then_some(Case { unit: units[row], class: classes[row], time })
    };
    let cases: Vec<_> = (0..rows).map(case).collect();
    let assignment =
        if kind == SplitKind::Time { Assignment::by_time(&cases)? } else { Assignment::shuffled(&cases, seed)? };
    let training = assignment.rows(|place| place.is_some_and(|place| !place.held_back));
    if plan.target.is_some() && training.iter().map(|row| &labels[*row]).collect::<BTreeSet<_>>().len() < 2 {
        return Err(Error::Unusable("The training rows would all have the same target value.".to_owned()));
    }
    Ok(assignment)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn split_by(split: &str, column: &str, seed: u32, previous: Option<&Splitting>) -> Splitting {
        let numbers = |of: fn(i64) -> i64| Vec::from_iter((0..200).map(of));
        let table = Frame::new().with("y", numbers(|row| row)).unwrap().with("a", numbers(|row| row / 10)).unwrap();
        let table = table.with("b", numbers(|row| row % 17)).unwrap();
        let plan = json!({
            "task": "regression", "target": "y", "split": split, split: column, "row_noun": "rows", "ranks_rows": false,
            "columns": [{"name": "y", "role": "target"}], "assumptions": [], "caveats": [],
        });
        let (options, previous) =
            (RunOptions { seed, ..RunOptions::default() }, previous.map(|done| (done.kind, done.assignment.clone())));
        super::split(&table, &serde_json::from_value(plan).unwrap(), &options, previous).unwrap()
    }

    #[test]
    fn an_inherited_split_is_kept_only_while_its_guarantee_holds() {
        for kind in ["time", "group"] {
            let first = split_by(kind, "a", 0, None);
            let [same, other] = ["a", "b"].map(|column| split_by(kind, column, 1, Some(&first)));
            assert!(same.assignment == first.assignment && same.caveats.is_empty());
            assert_eq!(other.assignment, split_by(kind, "b", 1, None).assignment);
            assert_eq!(other.caveats[0].kind, CaveatKind::HoldoutReused);
        }
    }
}
