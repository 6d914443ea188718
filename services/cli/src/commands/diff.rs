//! `diff`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use assay_client::{Change, Client, Comparison, Snapshot};
use assay_contracts::Digest;
use assay_contracts::result::RESULT_FILE;
use serde_json::Value;
use similar::TextDiff;

use super::inspect;
use crate::failure::unusable;
use crate::run_folder::RunFolder;
use crate::session::{self, Needs};
use crate::settings::Settings;
use crate::terminal;

/// Past this, the two sides go on lines of their own.
const SHORT_VALUE: usize = 30;

pub async fn run(settings: &Settings, runs: [String; 2]) -> Result<()> {
    let mut snapshots = Vec::new();
    for run in &runs {
        snapshots.push(if Path::new(run).is_dir() {
            from_folder(Path::new(run)).await?
        } else {
            session::with(settings, Needs::Desk, async |session| from_client(session.client(), run).await).await?
        });
    }
    let comparison = Comparison::of(&snapshots[0], &snapshots[1]);
    if settings.json { terminal::print_json(&comparison) } else { terminal::print(describe(&comparison)?.trim_end()) }
}

async fn from_client(client: &dyn Client, run: &str) -> Result<Snapshot> {
    Snapshot::of_run(client, &inspect::find(client, run).await?.id).await
}

async fn from_folder(path: &Path) -> Result<Snapshot> {
    let manifest = RunFolder::open(path)?.manifest;
    let read = |file: &Path, digest: Option<&Digest>| {
        let bytes = if file.is_file() { fs::read(file)? } else { Vec::new() };
        ensure!(Some(&Digest::of(&bytes)) == digest, unusable(format!("{} is missing or was changed", file.display())));
        Ok(bytes)
    };
    let result = serde_json::from_slice(&read(&path.join(RESULT_FILE), manifest.files.get(RESULT_FILE))?)?;
    let fetch = |digest: &Digest| std::future::ready(read(&path.join("artifacts").join(digest.as_str()), Some(digest)));
    Snapshot::read(&manifest.spec, &manifest.outputs, &manifest.history, result, &manifest.artifacts, fetch).await
}

fn describe(comparison: &Comparison) -> Result<String> {
    let Comparison { runs: [before, after], request, data, prompts, code, findings, scores, cost } = comparison;
    let mut text = format!("From run {before} to run {after}\n");
    type Lines = fn(&Change) -> Vec<String>;
    let parts: [(_, _, Lines); 7] = [
        ("Request", request, values),
        ("Data", data, values),
        ("Findings", findings, values),
        ("Scores (for a model, lower is better)", scores, values),
        ("Cost", cost, values),
        ("Prompts", prompts, fate),
        ("Code", code, patch),
    ];
    for (title, changes, lines) in parts {
        writeln!(text, "\n{title}{}", if changes.is_empty() { ": the same" } else { "" })?;
        for line in changes.iter().flat_map(lines) {
            writeln!(text, "  {}", terminal::plain(line))?;
        }
    }
    Ok(text)
}

fn spelled(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => {
            let rounded: f64 = format!("{:.4e}", number.as_f64().unwrap_or_default()).parse().unwrap_or_default();
            rounded.to_string()
        }
        Value::Array(items) => Vec::from_iter(items.iter().map(spelled)).join(", "),
        Value::Object(finding) if finding.contains_key("text") => {
            format!("{} ({})", spelled(&value["text"]), spelled(&value["status"]))
        }
        other => other.to_string(),
    }
}

fn values(Change { what, before, after }: &Change) -> Vec<String> {
    let (old, new) = (spelled(before), spelled(after));
    if old.len().max(new.len()) <= SHORT_VALUE {
        return vec![format!("{what}: {old} -> {new}")];
    }
    let sides = [(before, format!("  - {old}")), (after, format!("  + {new}"))];
    [what.clone()]
        .into_iter()
        .chain(sides.into_iter().filter(|(value, _)| !value.is_null()).map(|(_, line)| line))
        .collect()
}

fn fate(Change { what, before, after }: &Change) -> Vec<String> {
    let fate = match (before, after) {
        (Value::Null, _) => "new",
        (_, Value::Null) => "gone",
        _ => "changed",
    };
    vec![format!("{what}: {fate}")]
}

fn patch(change: &Change) -> Vec<String> {
    let mut lines = fate(change);
    if let (Some(before), Some(after)) = (change.before.as_str(), change.after.as_str()) {
        let patch = TextDiff::from_lines(before, after).unified_diff().context_radius(2).to_string();
        lines.extend(patch.lines().map(|line| format!("  {line}")));
    }
    lines
}
