//! Turns an approver's corrections into the options of a fork. They are checked first, because the fork ends the run.

use assay_contracts::correction::Correction;
use assay_contracts::plan::{Plan, Role};
use assay_contracts::spec::RunOptions;

use crate::{Refusal, checks};

const MOST_CORRECTIONS: usize = 1000;

pub fn apply(before: &RunOptions, plan: &Plan, corrections: &[Correction]) -> Result<RunOptions, Refusal> {
    if !(1..=MOST_CORRECTIONS).contains(&corrections.len()) {
        return Err(Refusal::Invalid(format!("an edit needs from 1 to {MOST_CORRECTIONS} corrections")));
    }
    let before = RunOptions { replay: Vec::new(), ..before.clone() };
    let (mut options, mut target) = (before.clone(), plan.target.clone());
    // First, because a new target drops what was said of the old one.
    for correction in corrections {
        if let Correction::Target { column } = correction {
            let column = named(plan, column)?;
            if plan.target.as_ref() != Some(&column) {
                (options.task, options.positive, options.policy, options.aggregate) = (None, None, None, None);
            }
            release(&mut options, &column);
            (options.target, target) = (Some(column.clone()), Some(column));
        }
    }
    for correction in corrections {
        match correction {
            Correction::Target { .. } => {}
            Correction::Task { task } => options.task = Some(*task),
            Correction::Positive { label } => {
                checks::name("the positive class", label)?;
                options.positive = Some(label.clone());
            }
            Correction::Retype { column, to } => {
                options.reading.columns.entry(named(plan, column)?).or_default().kind = Some(*to);
            }
            Correction::Keep { column } => {
                let column = named(plan, column)?;
                if !options.keep.contains(&column) {
                    options.keep.push(column);
                }
            }
            Correction::Time { column }
            | Correction::Group { column }
            | Correction::Exclude { column }
            | Correction::Include { column } => {
                let column = named(plan, column)?;
                if target.as_ref() == Some(&column) {
                    return Err(Refusal::Invalid(format!("{column:?} is the target; name another target too")));
                }
                release(&mut options, &column);
                match correction {
                    Correction::Time { .. } => options.time = Some(column),
                    Correction::Group { .. } => options.group = Some(column),
                    Correction::Exclude { .. } => options.exclude.push(column),
                    _ => options.include.push(column),
                }
            }
        }
    }
    let is_input = |name: &String| !options.exclude.contains(name) && target.as_ref() != Some(name);
    let inputs = plan.columns.iter().filter(|column| matches!(column.role, Role::Feature | Role::Target));
    if plan.task.is_supervised() && options.include.is_empty() && !inputs.map(|column| &column.name).any(is_input) {
        return Err(Refusal::Invalid("that would leave no column to learn from".to_owned()));
    }
    if options == before {
        return Err(Refusal::Invalid(
            "the run already has these settings, so the edit would change nothing".to_owned(),
        ));
    }
    Ok(options)
}

/// Takes back whatever role the options gave the column.
fn release(options: &mut RunOptions, column: &str) {
    let is_it = |name: &String| name.trim().to_lowercase() == column.to_lowercase();
    options.exclude.retain(|name| !is_it(name));
    options.include.retain(|name| !is_it(name));
    options.time.take_if(|name| is_it(name));
    options.group.take_if(|name| is_it(name));
}

/// As the table spells it.
fn named(plan: &Plan, name: &str) -> Result<String, Refusal> {
    let names = || plan.columns.iter().map(|column| &column.name);
    let found = names().find(|own| *own == name.trim());
    let found = found.or_else(|| names().find(|own| own.to_lowercase() == name.trim().to_lowercase()));
    found.cloned().ok_or_else(|| {
        let known = super::summary::listed(names());
        Refusal::Invalid(format!("the table has no column {name:?}; it has {known}"))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn edited(before: Value, corrections: Value) -> Result<RunOptions, String> {
        let column = |name, role| json!({"name": name, "role": role});
        let plan = json!({
            "task": "binary", "target": "Left", "split": "stratified", "row_noun": "rows", "ranks_rows": false,
            "columns": [column("Left", "target"), column("Spend", "feature"), column("Zip", "feature")],
            "assumptions": [], "caveats": [],
        });
        let corrections: Vec<Correction> = serde_json::from_value(corrections).map_err(|error| error.to_string())?;
        let (before, plan) = (serde_json::from_value(before).unwrap(), serde_json::from_value(plan).unwrap());
        apply(&before, &plan, &corrections).map_err(|refusal| refusal.to_string())
    }

    #[test]
    fn a_new_target_drops_what_was_said_of_the_old_one_and_nothing_else() {
        let before = json!({"positive": "yes", "task": "binary", "exclude": ["spend"], "seed": 7});
        let corrections = json!([
            {"type": "exclude", "column": "left"},
            {"type": "target", "column": " spend"},
            {"type": "retype", "column": "zip", "to": "category"},
        ]);
        let expected = json!({
            "target": "Spend", "exclude": ["Left"], "seed": 7, "reading": {"columns": {"Zip": {"type": "category"}}},
        });
        assert_eq!(edited(before, corrections), Ok(serde_json::from_value(expected).unwrap()));
    }

    #[test]
    fn an_edit_that_could_not_work_or_would_touch_a_result_is_refused() {
        let exclude = |column| json!({"type": "exclude", "column": column});
        for (corrections, why) in [
            (json!([]), "from 1 to"),
            (json!([exclude("Age")]), "no column \"Age\"; it has Left, Spend, Zip"),
            (json!([exclude("Left")]), "is the target"),
            (json!([exclude("Spend")]), "no column to learn from"),
            (json!([exclude("Zip")]), "change nothing"),
            (json!([{"type": "drop_caveat", "kind": "leakage"}]), "unknown variant"),
            (json!([{"type": "target", "column": "Spend", "holdout": 0.1}]), "unknown field"),
        ] {
            let refusal = edited(json!({"exclude": ["Zip"]}), corrections).unwrap_err();
            assert!(refusal.contains(why), "{refusal}");
        }
    }
}
