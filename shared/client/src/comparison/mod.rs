//! What changed between two runs.

mod snapshot;

use std::collections::{BTreeMap, BTreeSet};

use assay_contracts::RunId;
use assay_contracts::result::FindingLine;
use assay_contracts::wording::word;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use self::snapshot::Exchanges;
pub use self::snapshot::Snapshot;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Comparison {
    pub runs: [RunId; 2],
    pub request: Vec<Change>,
    pub data: Vec<Change>,
    pub prompts: Vec<Change>,
    /// Each step's whole source.
    pub code: Vec<Change>,
    pub findings: Vec<Change>,
    pub scores: Vec<Change>,
    pub cost: Vec<Change>,
}

/// `before` is null for what is new, and `after` for what is gone.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Change {
    pub what: String,
    pub before: Value,
    pub after: Value,
}

/// One part of a run, as named values in the order to show them.
type Facts = Vec<(String, Value)>;

impl Comparison {
    pub fn of(before: &Snapshot, after: &Snapshot) -> Self {
        let compared = |part: fn(&Snapshot) -> Facts| changes(part(before), part(after));
        Self {
            runs: [before, after].map(|run| run.result.run_id.clone()),
            request: compared(request),
            data: compared(data),
            prompts: compared(prompts),
            code: compared(code),
            findings: compared(findings),
            scores: compared(scores),
            cost: compared(cost),
        }
    }
}

fn changes(before: Facts, after: Facts) -> Vec<Change> {
    let mut seen = BTreeSet::new();
    let names = Vec::from_iter(
        after.iter().chain(&before).map(|(name, _)| name.clone()).filter(|name| seen.insert(name.clone())),
    );
    let (mut before, mut after) = (BTreeMap::from_iter(before), BTreeMap::from_iter(after));
    let change = |what: String| {
        let (before, after) = (before.remove(&what).unwrap_or_default(), after.remove(&what).unwrap_or_default());
        (before != after).then_some(Change { what, before, after })
    };
    names.into_iter().filter_map(change).collect()
}

/// Each leaf of nested objects, under its path. An empty list is as good as nothing.
fn leaves(name: &str, value: &Value) -> Facts {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(field, value)| leaves(format!("{name} {field}").trim(), value)).collect()
        }
        Value::Array(items) if items.is_empty() => Vec::new(),
        leaf => vec![(name.to_owned(), leaf.clone())],
    }
}

fn request(run: &Snapshot) -> Facts {
    let spec = &run.spec;
    [leaves("", &json!({"goal": spec.goal, "model": spec.model})), leaves("", &json!(spec.options))].concat()
}

fn data(run: &Snapshot) -> Facts {
    let files = run.spec.files().into_iter().map(|file| format!("{} ({})", file.name, file.dataset.short()));
    let mut facts = vec![("files".to_owned(), json!(Vec::from_iter(files).join(", ")))];
    if let Some(plan) = &run.result.analysis.plan {
        facts.extend(leaves("", &json!({"task": plan.task, "target": plan.target, "event": plan.positive})));
    }
    let Some(cleaned) = &run.cleaned else { return facts };
    let split = &cleaned.split;
    let rows = json!({"in": cleaned.rows_in, "held back": split.holdout_rows, "split": split.kind, "split digest": split.assignment.short()});
    facts.extend(leaves("rows", &rows));
    for column in &cleaned.columns {
        let about = json!({"type": column.kind, "role": column.role, "missing": column.missing});
        facts.extend(leaves(&format!("column {:?}:", column.name), &about));
    }
    facts.push(("cells repaired".to_owned(), json!(cleaned.repairs.iter().map(|repair| repair.cells).sum::<u64>())));
    facts
}

fn prompts(run: &Snapshot) -> Facts {
    let step = |(step, Exchanges { instructions, messages, replies }): (&String, &Exchanges)| {
        let parts = [("instructions", instructions), ("context", messages), ("replies", replies)];
        parts.map(|(part, digests)| {
            let together = assay_contracts::Digest::of_parts(digests.iter().map(|digest| digest.as_str()));
            (format!("{step}: {part}"), json!(together.short()))
        })
    };
    run.exchanges.iter().flat_map(step).collect()
}

fn code(run: &Snapshot) -> Facts {
    run.code.iter().map(|(step, source)| (step.clone(), json!(source))).collect()
}

fn findings(run: &Snapshot) -> Facts {
    let analysis = &run.result.analysis;
    let mut facts = vec![("headline".to_owned(), json!(analysis.answer.as_ref().map(|answer| &answer.headline)))];
    // Several findings can be about the same columns, and are then told apart by their order.
    let mut counts: BTreeMap<String, u32> = BTreeMap::new();
    let mut numbered = |name: String| {
        let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count == 1 { name } else { format!("{name} ({count})") }
    };
    for FindingLine { columns, status, effect, text, .. } in &analysis.findings {
        let label = || text.split(':').next().unwrap_or_default().to_owned();
        let name = numbered(if columns.is_empty() { label() } else { columns.join(", ") });
        facts.push((name, json!({"status": status, "effect": effect, "text": text})));
    }
    for caveat in &analysis.caveats {
        let name = format!("caveat {} {}", word(caveat.kind), caveat.columns.join(", "));
        facts.push((numbered(name.trim_end().to_owned()), json!(caveat.text)));
    }
    facts
}

fn scores(run: &Snapshot) -> Facts {
    let (analysis, mut facts) = (&run.result.analysis, Vec::new());
    if let Some(model) = &analysis.model {
        facts = leaves(
            "",
            &json!({
                "metric": model.metric, "held-back score": model.holdout, "baseline": model.baseline,
                "beats the baseline": model.beats_baseline, "inputs": model.inputs.len(),
            }),
        );
    }
    facts.extend(
        analysis.forecast.iter().flatten().map(|point| (format!("forecast for {}", point.time), json!(point.value))),
    );
    facts
}

fn cost(run: &Snapshot) -> Facts {
    let usage = run.result.usage;
    leaves("", &json!({"requests to a model": usage.llm_calls, "jobs": usage.executions, "dollars": usage.cost_usd}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_is_listed_and_an_empty_list_is_nothing() {
        let before = leaves("", &json!({"same": 1, "gone": "x", "list": [], "in": {"depth": 1}}));
        let after = leaves("", &json!({"same": 1, "list": ["a"], "in": {"depth": 2}, "unset": null}));
        let found =
            changes(before, after).into_iter().map(|Change { what, before, after }| json!([what, before, after]));
        assert_eq!(Value::from_iter(found), json!([["list", null, ["a"]], ["in depth", 1, 2], ["gone", "x", null]]));
    }
}
