//! The table of named facts that prose may refer to.

mod figures;
mod findings;
mod links;
mod model;
mod numerals;
mod origins;
mod template;

use std::cmp::Ordering;

use assay_contracts::Digest;
use assay_contracts::exploration::Interval;
use assay_contracts::stage::Stage;
use serde::Serialize;

pub use figures::{figure_label, figure_value};
pub use findings::{Scale, is_concentrated};
pub use links::link;
pub use model::{curves, on_curve};
pub use origins::Origin;
pub use template::Piece;

use crate::story::Story;
use crate::{format, wording};

#[derive(Default, Serialize)]
pub struct Evidence {
    pub facts: Vec<Fact>,
}

#[derive(Serialize)]
pub struct Fact {
    pub key: String,
    pub label: String,
    #[serde(flatten)]
    pub value: Value,
    /// The rows that it rests on.
    pub rows: u64,
    /// The stage output that holds it.
    pub artifact: Digest,
}

#[derive(Serialize)]
pub struct Value {
    pub unit: Unit,
    /// One for a number, two for an interval, none for words.
    pub numbers: Vec<f64>,
    /// As the reader sees it.
    pub text: String,
    /// For a column's name: where the outcome goes as that column rises.
    #[serde(skip)]
    pub trend: Option<Ordering>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Count,
    Share,
    PercentagePoints,
    /// In the target's own unit, whatever that is.
    Amount,
    Ratio,
    Words,
}

impl Value {
    pub fn number(unit: Unit, number: f64, text: String) -> Self {
        Self { unit, numbers: vec![number], text, trend: None }
    }

    pub fn words(text: impl Into<String>) -> Self {
        Self { unit: Unit::Words, numbers: Vec::new(), text: text.into(), trend: None }
    }

    pub fn count(number: u64) -> Self {
        Self::number(Unit::Count, number as f64, format::count(number))
    }

    pub fn share(share: f64) -> Self {
        Self::number(Unit::Share, share, format::share(share))
    }

    pub fn fraction(part: u64, whole: u64) -> Self {
        Self::share(part as f64 / whole as f64)
    }

    pub fn amount(amount: f64) -> Self {
        Self::number(Unit::Amount, amount, format::amount(amount))
    }

    pub fn interval(unit: Unit, ends: Interval, show: impl Fn(f64) -> String) -> Self {
        let text = format!("95% interval {}", format::span(&show(ends[0]), &show(ends[1])));
        Self { unit, numbers: ends.into(), text, trend: None }
    }
}

impl Evidence {
    pub fn get(&self, key: &str) -> Option<&Fact> {
        self.facts.iter().find(|fact| fact.key == key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn under(&mut self, prefix: &str, artifact: &Digest, rows: u64) -> Entries<'_> {
        Entries { evidence: self, prefix: prefix.to_owned(), artifact: artifact.clone(), rows }
    }
}

/// Adds facts that share a key prefix, an artifact and their rows.
pub struct Entries<'a> {
    evidence: &'a mut Evidence,
    prefix: String,
    artifact: Digest,
    rows: u64,
}

impl Entries<'_> {
    pub fn add(&mut self, name: &str, value: Value, label: impl AsRef<str>) {
        let (key, label) = (format!("{}.{name}", self.prefix), format::capitalised(label.as_ref()));
        self.evidence.facts.push(Fact { key, label, value, rows: self.rows, artifact: self.artifact.clone() });
    }
}

pub fn gather(story: &Story) -> Evidence {
    let mut evidence = Evidence::default();
    add_data(&mut evidence, story);
    if let Some(exploration) = &story.sources.exploration {
        findings::add(&mut evidence, story, exploration);
    }
    figures::add(&mut evidence, story.sources);
    if let Some(modeled) = &story.sources.modeled {
        model::add(&mut evidence, story, modeled);
    }
    story.telling.iter().for_each(|telling| telling.add_evidence(&mut evidence));
    evidence
}

fn add_data(evidence: &mut Evidence, story: &Story) {
    let (plan, cleaned) = (&story.sources.plan, &story.sources.cleaned);
    let (artifact, noun) = (&story.sources.outputs[&Stage::Clean], &plan.row_noun);
    let mut data = evidence.under("data", artifact, cleaned.rows_in);
    data.add("noun", Value::words(noun), "what the rows are, as a plural");
    data.add("target", Value::words(wording::target(plan.subject())), "the column that the goal is about");
    data.add("rows", Value::count(cleaned.rows_in), format!("{noun} in the file"));
    data.add("columns", Value::count(cleaned.columns.len() as u64), "columns in the file");
    data.add("train", Value::count(cleaned.split.train_rows), format!("{noun} that the model could learn from"));
    data.add("held_back", Value::count(cleaned.split.holdout_rows), format!("{noun} held back for testing"));
    data.add(
        "unlabelled",
        Value::count(cleaned.split.unlabelled_rows),
        format!("{noun} with no {}", plan.target_name()),
    );
    let repaired = cleaned.repairs.iter().map(|repair| repair.cells).sum();
    data.add("repaired", Value::count(repaired), "cells that cleaning changed");

    let explored = story.sources.exploration.as_ref().and_then(|exploration| exploration.class.as_ref());
    if let Some(class) = story.sources.positive().as_ref().or(explored) {
        add_event(&mut evidence.under("event", artifact, cleaned.rows_in), story, class);
    }
    if !story.leaks.is_empty() {
        let names = story.leaks.iter().flat_map(|leak| &leak.columns).map(|name| wording::quoted(name));
        let names = Value::words(format::list_some(names, 3));
        evidence.under("leak", artifact, cleaned.rows_in).add("columns", names, "removed for giving the answer away");
    }
}

fn event(story: &Story, class: &str) -> wording::Event {
    let (plan, classes) = (&story.sources.plan, &story.sources.cleaned.classes);
    wording::Event::new(&plan.row_noun, plan.target_name(), class, classes)
}

fn add_event(entries: &mut Entries, story: &Story, class: &str) {
    let event = event(story, class);
    let label = wording::label(story.sources.plan.target_name(), class);
    entries.add("class", Value::words(label), "the target's value that rates count");
    if let Some(definition) = event.definition {
        entries.add("definition", Value::words(definition), "what the file says of those rows");
    }
    entries.add("did", Value::words(event.did), "having that value, as a verb phrase");
    entries.add("cases", Value::words(event.cases), "the rows with that value, as a noun phrase");
    entries.add("those", Value::words(event.those), "the same, where the rows have just been named");
}
