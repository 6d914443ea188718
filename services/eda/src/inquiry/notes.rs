//! What the inquiries have found so far: for the next round to read, and for the tests that follow the last.

use assay_agent::Accepted;
use assay_contracts::breakdown::Slice;
use assay_contracts::inquiry::Figure;
use assay_contracts::outputs::Explored;
use assay_contracts::record::Proposer;
use serde_json::{Value, json};

use super::agenda::Question;
use super::derive::Recipe;
use super::line::{Found, Line};
use crate::findings::Tested;
use crate::hypothesis::Hypothesis;

const MOST_FIGURES: usize = 6;
const MOST_TESTED: usize = 8;
/// On the training rows. One that fails there would only make every other test stricter.
const PROMISING_BELOW: f64 = 0.01;

#[derive(Default)]
pub struct Notes {
    entries: Vec<(Question, Proposer, Found)>,
}

impl Notes {
    pub(super) fn add(&mut self, Accepted { proposal, product: mut found }: Accepted<Line>) {
        // A later figure replaces one with the same label, but a derived column's name keeps its first meaning.
        self.withdraw(&Vec::from_iter(found.figures.iter().map(|figure| figure.label.clone())));
        for recipe in self.entries.iter().flat_map(|(.., earlier)| &earlier.recipes) {
            let name = &recipe.declared.name;
            let differs = |own: &Recipe| own.declared.name == *name && own.fingerprint != recipe.fingerprint;
            if found.recipes.iter().any(differs)
                && found.hypotheses.extract_if(.., |(hypothesis, _)| hypothesis.names(name)).count() > 0
            {
                found.dropped.push(format!("an earlier inquiry derived {name:?} in another way; use another name"));
            }
            found.recipes.retain(|own| own.declared.name != *name);
        }
        self.entries.push((proposal.design, proposal.proposer, found));
    }

    /// A person's figures stay.
    pub(super) fn withdraw(&mut self, labels: &[String]) {
        for (.., found) in self.entries.iter_mut().filter(|(_, author, _)| *author == Proposer::Model) {
            found.figures.retain(|figure| !labels.contains(&figure.label));
        }
    }

    /// Only the latest round's printed output is shown, so the context does not grow like a transcript.
    pub(super) fn begin_round(&mut self) {
        self.entries.iter_mut().for_each(|(.., found)| found.printed = None);
    }

    pub(super) fn has_asked(&self, question: &Question) -> bool {
        self.entries.iter().any(|(asked, author, _)| asked == question && *author == Proposer::Model)
    }

    pub(super) fn told(&self, shows_values: bool) -> Value {
        let entry = |(asked, _, found): &(Question, Proposer, Found)| {
            let figures = found.figures.iter().map(|figure| {
                let values = figure.values.iter().map(|one| json!([one.group, rounded(one.value), one.rows]));
                json!({"label": figure.label, "group_value_rows": Vec::from_iter(values)})
            });
            let hypotheses = found.hypotheses.iter().map(|(hypothesis, tried)| {
                json!({
                    "factors": hypothesis.factors,
                    "group_rows_outcome": tried.as_ref().map(groups),
                    "will_be_tested": is_promising(tried),
                })
            });
            let (figures, hypotheses) = (Vec::from_iter(figures), Vec::from_iter(hypotheses));
            json!({"question": asked.question, "printed": found.printed, "figures": figures,
                "hypotheses": hypotheses, "dropped": found.dropped})
        };
        self.entries.iter().filter(|(_, author, _)| shows_values && *author == Proposer::Model).map(entry).collect()
    }

    pub fn figures(&self) -> Vec<Figure> {
        self.entries.iter().flat_map(|(.., found)| &found.figures).take(MOST_FIGURES).cloned().collect()
    }

    /// The hypotheses that did best on the training rows, each with its author, and the columns that they need.
    pub fn to_test(&self) -> (Vec<(Proposer, Hypothesis)>, Vec<Recipe>) {
        let all =
            self.entries.iter().flat_map(|(_, author, found)| found.hypotheses.iter().map(move |one| (author, one)));
        let mut promising = Vec::from_iter(all.filter(|(_, (_, tried))| is_promising(tried)));
        let p_value = |tried: &Option<Tested>| tried.as_ref().map_or(1.0, Tested::p_value);
        promising.sort_by(|(_, (_, left)), (_, (_, right))| p_value(left).total_cmp(&p_value(right)));
        let mut chosen: Vec<(Proposer, Hypothesis)> = Vec::new();
        for (author, (hypothesis, _)) in promising {
            if chosen.len() < MOST_TESTED && !chosen.iter().any(|(_, other)| other.has_same_columns(hypothesis)) {
                chosen.push((*author, hypothesis.clone()));
            }
        }
        let recipes = self.entries.iter().flat_map(|(.., found)| &found.recipes);
        let needed = recipes.filter(|recipe| chosen.iter().any(|(_, one)| one.names(&recipe.declared.name)));
        let needed = needed.cloned().collect();
        (chosen, needed)
    }
}

/// What the report will say anyway.
pub fn built_in(explored: &Explored) -> Value {
    match explored {
        Explored::Breakdown(found) => {
            let leaders = found.leaders.iter().map(|Slice { conditions, amounts, .. }| {
                json!({"where": conditions, "rows": amounts.rows, "value": amounts.value.map(rounded)})
            });
            let views = found.views.iter().map(|view| &view.column);
            json!({"leading_segments": Vec::from_iter(leaders), "a_table_by_each_of": Vec::from_iter(views)})
        }
        Explored::History(history) => {
            history.patterns.iter().map(|found| json!([found.shape, rounded(found.effect), found.status])).collect()
        }
        Explored::Drivers(_) | Explored::Nothing => Value::Null,
    }
}

fn is_promising(tried: &Option<Tested>) -> bool {
    tried.as_ref().is_some_and(|tried| tried.p_value() < PROMISING_BELOW)
}

fn groups(tried: &Tested) -> Value {
    tried.groups().iter().map(|group| json!([group.label, group.rows, rounded(group.value)])).collect()
}

fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// Adds to each column's summary how the outcome goes with it, and puts the target and the strongest columns first.
pub fn rank_columns(columns: &mut [Value], target: &str, tried: &[Tested]) {
    for column in columns.iter_mut() {
        let alone = Hypothesis::about(column["name"].as_str().unwrap_or_default());
        if let Some(tried) = tried.iter().find(|tried| tried.is_of(&alone)) {
            column["variance_explained"] = json!((tried.strength() * 1e3).round() / 1e3);
            column["group_rows_outcome"] = groups(tried);
        }
    }
    let rank = |column: &Value| {
        if column["name"] == target { 2.0 } else { column["variance_explained"].as_f64().unwrap_or(0.0) }
    };
    columns.sort_by(|left, right| rank(right).total_cmp(&rank(left)));
}
