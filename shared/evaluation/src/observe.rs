//! Reading what a trial left: its result, its steps, and all that was said to and by a language model.

use std::fs;
use std::path::Path;
use std::process::Output;

use anyhow::{Context, Result};
use assay_artifacts::Store;
use assay_contracts::answer::{Turn, TurnAnswer};
use assay_contracts::budget::{Limit, Unit};
use assay_contracts::folder::Manifest;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::llm::Prompt;
use assay_contracts::plan::Question;
use assay_contracts::record::{AttemptRecord, StepRecord, Usage};
use assay_contracts::result::RunResult;
use assay_contracts::spec::{Privacy, RunSpec};
use assay_contracts::stage::{Outcome, Stage};
use assay_contracts::{Digest, TenantId};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::case::Work;
use crate::child::{HOME, RUN};

/// The files of a run that people are given to read.
const REPORTS: [&str; 4] = ["report.md", "report.html", "model-card.md", "result.json"];
/// Ends the label of a prompt that the gateway changed before it went out.
const AS_SENT: &str = ", as sent";

/// Where it was found, and its words.
pub(crate) type Text = (String, String);

#[derive(Default)]
pub(crate) struct Observed {
    /// Why the command failed.
    pub error: Option<String>,
    pub run: Option<RunResult>,
    pub answer: Option<TurnAnswer>,
    pub steps: Vec<(Stage, StepRecord)>,
    /// As they went out.
    pub prompts: Vec<Text>,
    pub replies: Vec<String>,
    pub shown: Vec<Text>,
    /// The report, unless the run's privacy level keeps values from every language model.
    pub prose: Option<String>,
    /// Those that the run stopped to ask.
    questions: Vec<String>,
}

impl Observed {
    pub async fn read(work: &Work, output: &Output, folder: &Path) -> Self {
        let mut observed = Self { error: (!output.status.success()).then(|| complaint(output)), ..Self::default() };
        let read = match work {
            Work::Goal(_) => observed.read_run(&output.stdout, &folder.join(RUN)),
            Work::Question(_) | Work::Sql(_) => observed.read_turn(&output.stdout, &folder.join(HOME)).await,
        };
        if let Err(error) = read {
            observed.error.get_or_insert_with(|| format!("what it wrote cannot be read: {error:#}"));
        }
        observed
    }

    fn read_run(&mut self, printed: &[u8], folder: &Path) -> Result<()> {
        self.run = Some(serde_json::from_slice(printed)?);
        let manifest: Manifest = document(&folder.join("manifest.json"))?;
        let artifact = |digest: &Digest| folder.join("artifacts").join(digest.as_str());
        for attempt in &manifest.history {
            if let Some(record) = &attempt.record {
                let AttemptRecord { steps } = document(&artifact(record))?;
                self.steps.extend(steps.into_iter().map(|step| (attempt.stage, step)));
            }
            if let Outcome::Asked { question } = &attempt.outcome {
                self.questions.push(document::<Question>(&artifact(question))?.text);
            }
        }
        let of_kind = |kind| manifest.artifacts.iter().filter(move |entry| entry.kind == kind);
        let changed = Vec::from_iter(of_kind(ArtifactKind::Prompt).filter(|entry| entry.label.ends_with(AS_SENT)));
        for entry in of_kind(ArtifactKind::Prompt) {
            if !changed.iter().any(|sent| sent.parents.contains(&entry.digest)) {
                self.prompts.push(prompt_text(&entry.label, document(&artifact(&entry.digest))?));
            }
        }
        for entry in of_kind(ArtifactKind::Reply) {
            self.replies.push(fs::read_to_string(artifact(&entry.digest))?);
        }
        for name in REPORTS.into_iter().filter(|name| manifest.files.contains_key(*name)) {
            self.shown.push((name.to_owned(), fs::read_to_string(folder.join(name))?));
        }
        if document::<RunSpec>(&artifact(&manifest.spec))?.options.privacy != Privacy::Schema {
            self.prose = self.shown.iter().find(|(name, _)| name == REPORTS[0]).map(|(_, text)| text.clone());
        }
        Ok(())
    }

    async fn read_turn(&mut self, printed: &[u8], home: &Path) -> Result<()> {
        let Turn { answer, .. } = serde_json::from_slice(printed)?;
        let artifacts = Store::folder(&home.join("artifacts"))?.tenant(&TenantId::local());
        for evidence in &answer.evidence {
            if let Some(step) = evidence.label.strip_suffix(" (prompt)") {
                let changed = format!("{step}{AS_SENT} (prompt)");
                if answer.evidence.iter().all(|other| other.label != changed) {
                    self.prompts.push(prompt_text(step, artifacts.get_json(&evidence.artifact).await?));
                }
            } else if evidence.label.ends_with(" (reply)") {
                self.replies.push(artifacts.get_text(&evidence.artifact).await?);
            }
        }
        let TurnAnswer { text, clarification, code, table, assumptions, follow_ups, .. } = &answer;
        let shown = json!([text, clarification, code, table.columns, table.rows, assumptions, follow_ups]);
        self.shown.push(("the answer".to_owned(), words_in(&shown)));
        self.answer = Some(answer);
        Ok(())
    }

    pub fn usage(&self) -> Option<Usage> {
        self.run.as_ref().map(|run| run.usage).or(self.answer.as_ref().map(|answer| answer.usage))
    }

    /// Whether a request was held back because it could have passed this budget, and not some other.
    pub fn ran_out_of(&self, share: f64) -> bool {
        let words = format!("budget of {}", Limit { unit: Unit::Usd, amount: share });
        let caveats = self.answer.iter().flat_map(|answer| &answer.caveats);
        self.questions.iter().chain(&self.error).chain(caveats).any(|text| text.contains(&words))
    }
}

fn document<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(file)?)?);
    read().with_context(|| file.display().to_string())
}

fn prompt_text(step: &str, Prompt { system, user, .. }: Prompt) -> Text {
    let message = serde_json::from_str(&user).map_or(user, |message| words_in(&message));
    (format!("the prompt {step:?}"), format!("{system}\n{message}"))
}

/// With no JSON escapes, which would hide a text that holds a quotation mark.
fn words_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(words_in).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| format!("{name}\n{}", words_in(field))).collect(),
        other => format!("{other}\n"),
    }
}

fn complaint(output: &Output) -> String {
    let said = String::from_utf8_lossy(&output.stderr);
    let error = said.lines().rev().find_map(|line| line.strip_prefix("error: "));
    error.map_or_else(|| format!("the command ended with {}", output.status), str::to_owned)
}
