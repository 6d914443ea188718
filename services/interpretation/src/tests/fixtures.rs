//! Small, made-up stage outputs. They are built from JSON, so a new optional field in a contract changes nothing here.

use std::collections::BTreeMap;

use assay_contracts::Digest;
use assay_contracts::exploration::Finding;
use assay_contracts::plan::Task;
use assay_contracts::profile::{ColumnProfile, Profile};
use assay_contracts::stage::Stage;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::sources::Sources;

pub const TASKS: [Task; 3] = [Task::Binary, Task::Multiclass, Task::Regression];

pub fn from<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn group(label: &str, value: f64) -> Value {
    json!({"label": label, "rows": 400, "events": (value * 400.0) as u64, "value": value, "interval": [value * 0.9,
    value * 1.1]})
}

/// Confirmed, with the first group highest and the last lowest.
pub fn finding(column: &str, groups: &[(&str, f64)]) -> Finding {
    let effect = groups[0].1 - groups[groups.len() - 1].1;
    from(json!({
        "columns": [column], "status": "confirmed", "class": "yes", "ordered": false,
        "groups": Vec::from_iter(groups.iter().map(|(label, value)| group(label, *value))),
        "highest": 0, "lowest": groups.len() - 1, "effect": effect, "interval": [effect * 0.8, effect * 1.2],
        "strength": 0.1, "rows": 400 * groups.len(), "p_adjusted": 0.0001, "proposer": "playbook",
    }))
}

fn detail(task: Task) -> Value {
    let band = |actual: f64| {
        json!({"rows": 48, "events": (actual * 48.0) as u64, "predicted": actual,
    "actual": actual, "interval": [actual * 0.8, actual * 1.2]})
    };
    let fifths = [0.625, 0.375, 0.125, 0.0625, 0.0625].map(band);
    match task {
        Task::Binary => json!({
            "type": "binary", "auc": 0.8, "auc_interval": [0.74, 0.85], "events": 60, "fifths": fifths,
            "gains": [{"share": 0.2, "model": 0.5, "rule": 0.4}, {"share": 1.0, "model": 1.0, "rule": 1.0}],
            "decision": {"threshold": 0.35, "hits": 36, "false_alarms": 28, "misses": 24,
            "precision": estimate(0.5625), "recall": estimate(0.6)},
        }),
        Task::Multiclass => json!({
            "type": "multiclass", "accuracy": 0.9, "accuracy_interval": [0.86, 0.93], "baseline_accuracy": 0.4,
            "confusion": [[90, 6, 0], [14, 60, 0], [0, 4, 66]], "recall": ([0.94, 0.81, 0.94].map(estimate)),
        }),
        _ => json!({
            "type": "regression", "typical_miss": 12.5, "typical_miss_interval": [11.0, 14.0], "baseline_miss": 40.0,
            "coverage": 0.89, "coverage_interval": [0.84, 0.92], "fifths": fifths,
            "spreads": ([20, 15, 12, 9, 6].map(|miss| json!({"rows": 48, "miss": miss, "coverage": estimate(0.9)}))),
            "points": Vec::from_iter((0..60).map(|at| [at, at + at % 7])),
        }),
    }
}

pub fn estimate(value: f64) -> Value {
    json!({"value": value, "interval": [value * 0.95, value * 1.05]})
}

fn evaluation(task: Task, column: &str, label: &str) -> Value {
    let (level, class) = (json!({"type": "category", "label": label}), (task != Task::Regression).then_some("yes"));
    let entries = [json!({"level": level, "rows": 320, "class": class, "value": 0.5})];
    json!({
        "rows": 240, "holdout": 0.4, "holdout_interval": [0.35, 0.45], "baseline": 0.56, "gain": [0.1, 0.2],
        "beats_baseline": true, "detail": detail(task),
        "rivals": [{"method": {"type": "lookup", "column": column, "entries": entries}, "holdout": 0.48,
        "gain": [0.03, 0.13], "beaten": true, "score": 0.5}],
        "weak_slices": [{"column": column, "level": level, "rows": 80, "error": estimate(0.4), "error_elsewhere": 0.1}],
        "drift": {"inputs": [], "periods": [], "worsens": false},
    })
}

fn importance(task: Task, column: &str, label: &str) -> Value {
    let class = (task != Task::Regression).then_some("yes");
    let categories = [("Plus", 0.15), (label, 0.45)]
        .map(|(label, value)| json!({"level": {"type": "category", "label": label}, "value": value}));
    let numbers = [(1, 0.4), (21, 0.2)]
        .map(|(at, value)| json!({"level": {"type": "numbers", "from": at, "to": at}, "position": at, "value": value}));
    let step = (task == Task::Regression).then(|| json!({"size": 10, "change": -0.1}));
    json!([
        {"column": column, "share": 0.7, "curve": {"class": class, "points": categories}},
        {"column": "visits", "share": 0.3, "direction": "down", "curve": {"class": class, "points": numbers, "step": step}},
    ])
}

/// A run with two confirmed findings and a model that has skill. `column` and `label` name the first finding's.
pub fn sources(task: Task, column: &str, label: &str) -> Sources {
    let digest = Digest::of("any");
    let (target, classes) = match task {
        Task::Binary => ("lapsed", vec!["no", "yes"]),
        Task::Multiclass => ("verdict", vec!["maybe", "no", "yes"]),
        _ => ("spend", vec![]),
    };
    let mut findings = [
        finding(column, &[(label, 0.5), ("Plus", 0.15), ("Family", 0.1)]),
        Finding {
            ordered: true,
            shape: from(json!("falls")),
            ..finding("visits", &[("0 to 2", 0.4), ("3 to 9", 0.2), ("10 to 60", 0.15)])
        },
    ];
    let mut overall = group("all", 0.25);
    if task == Task::Regression {
        overall["events"] = Value::Null;
        for finding in &mut findings {
            finding.class = None;
            finding.groups.iter_mut().for_each(|group| group.events = None);
        }
    }
    let names = [column, "visits", "locker", target];
    let columns = names.map(|name| {
        json!({"name": name, "type": "category",
    "role": if name == target { "target" } else { "feature" }, "missing": 0})
    });
    let tests = [column, "visits", "locker"].map(|name| {
        json!({"columns": [name], "method": "score test", "held_back_only": false, "rows": 1200, "p_value": 0.01,
        "p_adjusted": 0.03, "proposer": "playbook"})
    });
    let class = (task != Task::Regression).then_some("yes");
    Sources {
        spec: from(json!({"dataset": digest, "dataset_name": "members.csv", "goal": "Who lapses?", "options": {}})),
        profile: Profile {
            columns: names.map(|name| ColumnProfile { name: name.to_owned(), ..ColumnProfile::default() }).into(),
            ..Profile::default()
        },
        plan: from(json!({
            "task": task, "target": target, "positive": class.filter(|_| task == Task::Binary), "metric": "log_loss",
            "split": "random", "columns": [], "row_noun": "members", "ranks_rows": true, "assumptions": [],
            "caveats": [],
        })),
        cleaned: from(json!({
            "rows_in": 1200, "columns": columns, "classes": classes, "change_log": digest, "caveats": [],
            "split": {"kind": "random", "train_rows": 960, "holdout_rows": 240, "unlabelled_rows": 0, "folds": 5,
            "assignment": digest},
            "tables": {"train": digest, "holdout_inputs": digest, "holdout_labels": digest, "labelled": digest,
            "unlabelled": digest, "export": digest},
            "recipe": assay_contracts::cleaning::Recipe::new(digest.clone(), digest.clone()),
            "repairs": [{"column": column, "rule": "stray spaces", "cells": 3, "example": {"before": format!(" \
            {label}"), "after": label}}],
        })),
        explored: None,
        built: None,
        why_no_model: None,
        exploration: Some(from(json!({
            "overall": overall, "class": class, "findings": findings, "tests": tests, "left_out": [],
            "caveats": [],
            "distribution": [{"label": "no", "rows": 900}, {"label": "yes", "rows": 300}],
        }))),
        modeled: Some(from(json!({
            "metric": "log_loss", "chosen": "Trees", "inputs": [column, "visits"], "saved_model": digest,
            "holds_model_code": false,
            "candidates": [{"name": "Trees", "proposer": "playbook", "code": digest, "score": 0.41}],
            "evaluation": evaluation(task, column, label), "importance": importance(task, column, label),
            "margins": [], "scored": digest, "caveats": [],
        }))),
        outputs: [Stage::Profile, Stage::Plan, Stage::Clean, Stage::Explore, Stage::Model]
            .map(|stage| (stage, Digest::of(stage.name())))
            .into(),
        feedback: Vec::new(),
        answers: Vec::new(),
        history: Vec::new(),
        steps: Vec::new(),
        figures: Vec::new(),
        kept_steps: Vec::new(),
        code: BTreeMap::new(),
    }
}

pub fn members() -> Sources {
    sources(Task::Binary, "plan", "Basic")
}

pub fn without_skill(mut sources: Sources) -> Sources {
    sources.modeled.iter_mut().for_each(|modeled| modeled.evaluation.beats_baseline = false);
    sources
}

pub fn unconfirmed(mut sources: Sources) -> Sources {
    let findings = sources.exploration.iter_mut().flat_map(|exploration| &mut exploration.findings);
    findings.for_each(|finding| finding.status = from(json!("exploratory")));
    sources
}
