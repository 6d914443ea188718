//! Two runs side by side.

use std::sync::Arc;

use askama::Template;
use assay_client::{Change, Comparison};
use assay_contracts::RunId;
use assay_contracts::spec::RunSpec;
use axum::Router;
use axum::routing::get;
use serde::Deserialize;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::form::{Choice, settings};
use super::home::{self, RunLine};
use super::{Asked, Frame, Page, Section, Visitor, render, words};
use crate::App;
use crate::extract::Limit;
use crate::routes::forks;

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/compare", get(show))
}

#[derive(Template)]
#[template(path = "web/compare.html")]
struct ComparePage {
    frame: Frame,
    /// Each is a label, a field's name, and the runs to choose from.
    pickers: Vec<(&'static str, &'static str, Vec<Choice>)>,
    /// Both runs, or none.
    sides: Vec<RunLine>,
    parts: Vec<Part>,
    patches: Vec<Patch>,
    /// The titles of the parts that do not differ.
    same: Vec<&'static str>,
}

struct Part {
    title: &'static str,
    /// What differs, before and after.
    rows: Vec<(String, [Marked; 2])>,
}

/// Pieces of a text, each saying whether the other side lacks it.
type Marked = Vec<(bool, String)>;

struct Patch {
    step: String,
    fate: &'static str,
    /// Each line's class, and its text with its sign.
    lines: Vec<(&'static str, String)>,
}

#[derive(Deserialize)]
struct Pair {
    before: Option<RunId>,
    after: Option<RunId>,
}

async fn show(visitor: Visitor, Asked(Pair { mut before, after }): Asked<Pair>) -> Page {
    let (caller, client) = (&visitor.caller, visitor.caller.client());
    let mut recent = home::runs(caller, None, Limit::default()).await?.items;
    if let (None, Some(after)) = (&before, &after) {
        let spec: RunSpec = client.document(&client.run(after).await?.spec).await?;
        before = spec.supersedes.map(|ancestor| ancestor.run);
    }
    let mut sides = Vec::new();
    for run in before.iter().chain(&after) {
        let view = client.run(run).await?;
        sides.push(home::line(caller, &view).await?);
        if recent.iter().all(|line| line.id != *run) {
            recent.push(home::line(caller, &view).await?);
        }
    }
    let choices = |chosen: Option<&RunId>| {
        recent.iter().map(|run| Choice::new(run.id.as_str(), run.label(), chosen == Some(&run.id))).collect()
    };
    let other = recent.iter().map(|run| &run.id).filter(|run| Some(*run) != after.as_ref()).nth(after.is_none().into());
    let pickers =
        vec![("From", "before", choices(before.as_ref().or(other))), ("To", "after", choices(after.as_ref()))];
    let mut page = ComparePage {
        frame: visitor.frame(Section::Other, "Compare two runs").await,
        pickers: if recent.len() > 1 { pickers } else { Vec::new() },
        sides: Vec::new(),
        parts: Vec::new(),
        patches: Vec::new(),
        same: Vec::new(),
    };
    if let (Some(before), Some(after)) = (&before, &after) {
        page.sides = sides;
        page.fill(forks::compare(caller, before, after).await?);
    }
    render(&page)
}

impl ComparePage {
    fn fill(&mut self, Comparison { request, data, prompts, code, findings, scores, cost, .. }: Comparison) {
        let parts = [
            ("What was asked", request),
            ("Findings", findings),
            ("Scores", scores),
            ("Data", data),
            ("Cost", cost),
            ("Prompts", prompts),
        ];
        for (title, changes) in parts {
            let row =
                |change: &Change| (label(&change.what), marked(&spelled(&change.before), &spelled(&change.after)));
            match Vec::from_iter(changes.iter().map(row)) {
                rows if rows.is_empty() => self.same.push(title),
                rows => self.parts.push(Part { title, rows }),
            }
        }
        self.same.extend(code.is_empty().then_some("Code"));
        self.patches = code.iter().map(patch).collect();
    }
}

/// An option goes by the name of its field.
fn label(what: &str) -> String {
    if let Some(rest) = what.strip_prefix("caveat ") {
        let (kind, columns) = rest.split_once(' ').unwrap_or((rest, ""));
        return format!("Caveat: {}{}{columns}", kind.replace('_', " "), if columns.is_empty() { "" } else { ", " });
    }
    let place = format!("/{}", what.replace(' ', "/"));
    let mut known = [settings::ANALYSIS, settings::COLUMNS, settings::LIMITS, settings::READING].into_iter().flatten();
    match (known.find(|setting| setting.place == place), what.strip_prefix("reading columns ")) {
        (Some(setting), _) => setting.label.to_owned(),
        (_, Some(rest)) => format!("Reading of {rest}"),
        _ => words::capital(what),
    }
}

fn spelled(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(is) => if *is { "yes" } else { "no" }.to_owned(),
        Value::String(text) => text.clone(),
        Value::Number(number) => {
            number.as_u64().map_or_else(|| words::number(number.as_f64().unwrap_or_default()), words::count)
        }
        Value::Array(items) => Vec::from_iter(items.iter().map(spelled)).join(", "),
        Value::Object(finding) if finding.contains_key("text") => {
            format!("{} ({})", spelled(&value["text"]), spelled(&value["status"]))
        }
        Value::Object(_) => value.to_string(),
    }
}

fn marked(before: &str, after: &str) -> [Marked; 2] {
    let difference = TextDiff::from_words(before, after);
    [ChangeTag::Insert, ChangeTag::Delete].map(|other_sides| {
        let mut pieces = Marked::new();
        for word in difference.iter_all_changes().filter(|word| word.tag() != other_sides) {
            let differs = word.tag() != ChangeTag::Equal;
            match pieces.last_mut().filter(|(last, _)| *last == differs) {
                Some((_, text)) => text.push_str(word.value()),
                None => pieces.push((differs, word.value().to_owned())),
            }
        }
        pieces
    })
}

fn patch(change: &Change) -> Patch {
    let (before, after) = (change.before.as_str(), change.after.as_str());
    let difference = TextDiff::from_lines(before.unwrap_or_default(), after.unwrap_or_default());
    let mut lines = Vec::new();
    for group in difference.grouped_ops(2) {
        lines.extend((!lines.is_empty()).then(|| ("gap", "…".to_owned())));
        for line in group.iter().flat_map(|operation| difference.iter_changes(operation)) {
            let class = match line.tag() {
                ChangeTag::Delete => "removed",
                ChangeTag::Insert => "added",
                ChangeTag::Equal => "kept",
            };
            lines.push((class, format!("{} {}", line.tag(), line.value().trim_end())));
        }
    }
    let fate = match (before, after) {
        (None, _) => "new",
        (_, None) => "gone",
        _ => "changed",
    };
    Patch { step: words::capital(&change.what), fate, lines }
}
