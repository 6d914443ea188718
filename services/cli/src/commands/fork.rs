//! `fork`.

use std::fs;

use anyhow::Result;
use assay_contracts::api::NO_MODEL;
use assay_contracts::fork::{Ancestor, Edit};
use assay_contracts::request::Reuse;
use assay_contracts::spec::{RunOptions, RunSpec};
use serde_json::{Value, json};

use super::analyse::Job;
use super::inspect;
use crate::args::ForkArgs;
use crate::failure::unusable;
use crate::input::Input;
use crate::session::{self, Needs};
use crate::settings::Settings;
use crate::terminal;

/// They say how the old goal was meant, so a new goal or target drops them.
const ABOUT_THE_GOAL: [&str; 8] =
    ["target", "task", "positive", "horizon", "period", "aggregate", "segments", "policy"];

pub async fn run(settings: &Settings, args: ForkArgs) -> Result<()> {
    let (parent, before) = session::with(settings, Needs::Desk, async |session| {
        let parent = inspect::find(session.client(), &args.run).await?;
        let spec: RunSpec = session.client().document(&parent.spec).await?;
        Ok((parent.id, spec))
    })
    .await?;
    let goal = args.goal.unwrap_or_else(|| before.goal.clone());
    let given = args.choices.options();
    let is_new = goal != before.goal || given.target.is_some() && given.target != before.options.target;
    let options = args.choices.over(&corrected(&before.options, &given, is_new)?);

    let mut edits = before.edits.clone();
    for (step, file) in args.code {
        edits.retain(|edit| edit.step != step);
        if let Some(file) = file {
            let code = fs::read_to_string(&file);
            let code = code.map_err(|error| unusable(format!("cannot read {}: {}", file.display(), error.kind())))?;
            edits.push(Edit { step, code });
        }
    }
    // A default in the settings must not send a run's data to a provider that it never used.
    let model = match &settings.model {
        _ if args.no_model => None,
        None if args.with_model => return Err(unusable("--with-model needs a model: set --model or ASSAY_MODEL")),
        named if args.with_model => named.clone(),
        Some(named) if before.model.as_ref() != Some(named) => {
            terminal::note(format_args!("The fork keeps the run's choice of model; --with-model uses {named}."));
            before.model.clone()
        }
        _ => before.model.clone(),
    };
    // On a server, no model at all would mean the server's default.
    let model = model.or_else(|| settings.server.as_ref().map(|_| NO_MODEL.to_owned()));
    let job = Job {
        files: if args.file.is_empty() { Vec::new() } else { Input::open_all(&args.file)? },
        stored: before.files(),
        goal: &goal,
        options,
        model,
        supersedes: Some(Ancestor::new(parent)),
        edits,
        reuse: Reuse::Always,
        stop_after: None,
    };
    job.run_to_report(settings, args.out, args.yes).await
}

/// `before`, with whatever `given` sets. Lists grow, but a column is never both included and excluded.
fn corrected(before: &RunOptions, given: &RunOptions, has_new_goal: bool) -> Result<RunOptions> {
    fn merge(old: &mut Value, given: &Value, unset: &Value) {
        match (old, given) {
            _ if given == unset => {}
            (Value::Object(old), Value::Object(given)) if !given.get("type").is_some_and(is_policy) => {
                given
                    .iter()
                    .for_each(|(name, field)| merge(old.entry(name).or_insert(Value::Null), field, &unset[name]));
            }
            (Value::Array(old), Value::Array(given)) => {
                old.retain(|item| !given.contains(item));
                old.extend(given.iter().cloned());
            }
            (old, given) => *old = given.clone(),
        }
    }
    fn is_policy(tag: &Value) -> bool {
        tag.as_str().is_some_and(|tag| ["capacity", "share", "costs"].contains(&tag))
    }

    let mut before = before.clone();
    before.replay.clear();
    before.exclude.retain(|name| !given.include.contains(name));
    before.include.retain(|name| !given.exclude.contains(name));
    for column in [&mut before.time, &mut before.group] {
        column.take_if(|name| given.exclude.contains(name));
    }
    let mut options = json!(before);
    ABOUT_THE_GOAL.iter().filter(|_| has_new_goal).for_each(|name| options[name] = Value::Null);
    merge(&mut options, &json!(given), &json!(RunOptions::default()));
    Ok(serde_json::from_value(options)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(fields: Value) -> RunOptions {
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_correction_changes_only_what_it_names() {
        let before = options(json!({
            "target": "paid", "exclude": ["a", "b"], "seed": 4, "policy": {"type": "capacity", "rows": 9},
            "reading": {"delimiter": ";", "columns": {"zip": {"type": "integer", "personal": false}}},
        }));
        let given = options(json!({
            "exclude": ["c"], "include": ["a"], "policy": {"type": "share", "share": 0.1},
            "reading": {"columns": {"zip": {"type": "category"}, "day": {"date_order": "dmy"}}},
        }));
        let expected = options(json!({
            "target": "paid", "exclude": ["b", "c"], "include": ["a"], "seed": 4, "policy": {"type": "share", "share": 0.1},
            "reading": {"delimiter": ";", "columns": {"zip": {"type": "category", "personal": false}, "day": {"date_order": "dmy"}}},
        }));
        assert_eq!(corrected(&before, &given, false).unwrap(), expected);
        assert_eq!(corrected(&before, &given, true).unwrap(), RunOptions { target: None, ..expected });
    }
}
