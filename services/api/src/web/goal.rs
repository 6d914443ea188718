//! The form that starts a run: its goal, with the overrides folded away.

use askama::Template;
use assay_contracts::api::{CreateRun, NO_MODEL};
use assay_contracts::request::Reuse;
use assay_contracts::spec::RunSpec;
use serde_json::json;

use super::form::{self, Choice, Entries, Group, Setting, settings};
use super::{Page, Visitor};

type Sections = Vec<(&'static str, &'static [Setting])>;

/// The fields, without the form around them.
#[derive(Template)]
#[template(path = "web/goal.html")]
pub struct GoalFields {
    goal: String,
    groups: Vec<Group>,
    /// Empty if the server offers no language model.
    models: Vec<Choice>,
    is_unfolded: bool,
}

/// What the form starts from, and what it lets be changed.
pub struct Goal<'a> {
    visitor: &'a Visitor,
    spec: &'a RunSpec,
    sections: Sections,
}

impl<'a> Goal<'a> {
    pub fn new(visitor: &'a Visitor, spec: &'a RunSpec) -> Self {
        let mut sections: Sections =
            vec![("Analysis", settings::ANALYSIS), ("Columns", settings::COLUMNS), ("The run", settings::LIMITS)];
        if !offered_models(visitor).is_empty() {
            sections.push(("Language model", settings::LANGUAGE_MODEL));
        }
        Self { visitor, spec, sections }
    }

    pub fn with_reading(mut self) -> Self {
        self.sections.extend([("Reading the file", settings::READING), ("Joining tables", settings::JOINING)]);
        self
    }

    pub fn fields(&self, sent: Option<&Entries>, columns: &[String]) -> GoalFields {
        let asked = self.spec.clone().as_asked().model;
        let chosen = sent.map_or(asked.as_deref().unwrap_or(NO_MODEL), |sent| sent.one("model"));
        let offered = offered_models(self.visitor);
        let none = (!offered.is_empty()).then(|| Choice::new(NO_MODEL, "No language model", chosen == NO_MODEL));
        // Listed first, so that a model which is no longer offered never turns into another.
        let models = none.into_iter().chain(offered.into_iter().map(|name| Choice::new(name, name, name == chosen)));
        // Overrides that said how an earlier goal was meant must not apply unseen to a new one.
        let options = json!(self.spec.options);
        let is_set = |setting: &Setting| options.pointer(setting.place).is_some_and(|value| !value.is_null());
        GoalFields {
            goal: sent.map_or(self.spec.goal.as_str(), |sent| sent.one("goal")).to_owned(),
            groups: form::groups(&self.sections, &self.spec.options, sent, columns),
            models: models.collect(),
            is_unfolded: sent.is_some() || settings::ANALYSIS.iter().any(is_set),
        }
    }

    pub fn read(&self, sent: &Entries) -> Page<CreateRun> {
        let mut request = same_again(self.spec);
        request.options = form::apply(&request.options, self.sections.iter().flat_map(|(_, these)| *these), sent)?;
        request.goal = sent.one("goal").trim().to_owned();
        request.model = Some(sent.all("model").next().unwrap_or(NO_MODEL).to_owned());
        Ok(request)
    }
}

fn offered_models(visitor: &Visitor) -> Vec<&str> {
    let api = &visitor.caller.app.api;
    let others = api.models.iter().filter(|name| Some(*name) != api.default_model.as_ref());
    api.default_model.iter().chain(others).map(String::as_str).collect()
}

/// A request for what `spec` asked. It never falls back on the server's model, which that run's data has not been sent to.
pub fn same_again(spec: &RunSpec) -> CreateRun {
    let (spec, mut options) = (spec.clone().as_asked(), spec.options.clone());
    options.replay.clear();
    CreateRun {
        dataset: spec.dataset.clone(),
        related: spec.related.iter().map(|file| file.dataset.clone()).collect(),
        goal: spec.goal.clone(),
        options,
        model: Some(spec.model.as_deref().unwrap_or(NO_MODEL).to_owned()),
        // So that a form which is sent twice starts one run.
        reuse: Reuse::Unfinished,
        stop_after: None,
        supersedes: None,
        edits: spec.edits.clone(),
    }
}
