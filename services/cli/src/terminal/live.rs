//! The stages of a run, as they happen.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use assay_client::Client;
use assay_contracts::control::RunView;
use assay_contracts::feedback::Feedback;
use assay_contracts::notice::Notice;
use assay_contracts::record::{AttemptRecord, Proposer};
use assay_contracts::stage::{AttemptSummary, FailureCode, Outcome, Stage};
use console::style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{plain, show};

pub struct Live {
    verbose: bool,
    /// Attempts already on screen.
    shown: usize,
    last_words: BTreeMap<Stage, String>,
    spinner: Option<(Stage, ProgressBar)>,
    since: Instant,
}

impl Live {
    /// Shows only what happens after `run`.
    pub fn after(run: &RunView, verbose: bool) -> Self {
        Self { verbose, shown: run.history.len(), last_words: BTreeMap::new(), spinner: None, since: Instant::now() }
    }

    pub fn notice(&mut self, notice: Notice) {
        match notice {
            Notice::Progress { stage, text } => {
                let text = plain(text).replace('\n', " ");
                if let Some((_, spinner)) = self.spinner.as_ref().filter(|(current, _)| *current == stage) {
                    spinner.set_message(text.clone());
                }
                self.last_words.insert(stage, text);
            }
            Notice::JobLog { text } if self.verbose => {
                let line = || show(style(format!("    {}", plain(text))).for_stderr().dim());
                match &self.spinner {
                    Some((_, spinner)) => spinner.suspend(line),
                    None => line(),
                }
            }
            _ => {}
        }
    }

    pub async fn update(&mut self, client: &dyn Client, run: &RunView) -> Result<()> {
        for attempt in run.history.iter().skip(self.shown) {
            self.spinner = None;
            let words = self.last_words.remove(&attempt.stage);
            let (mark, said) = describe(client, attempt).await?;
            let said = [words.filter(|_| matches!(attempt.outcome, Outcome::Passed { .. })), said]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>();
            let took = style(format!("{:>5.1}s", self.since.elapsed().as_secs_f64())).for_stderr().dim();
            let mark = if mark == PASSED { style(mark).green() } else { style(mark).yellow() };
            show(format_args!("  {} {:<9} {took}  {}", mark.for_stderr(), attempt.stage, plain(said.join("; "))));
            self.since = Instant::now();
        }
        self.shown = run.history.len();
        match run.stage {
            Some(stage) if self.spinner.is_none() => {
                self.spinner = Some((stage, spinner(stage, self.last_words.get(&stage))))
            }
            Some(_) => {}
            None => self.spinner = None,
        }
        Ok(())
    }

    /// Time spent waiting for a person is no stage's.
    pub fn restart_clock(&mut self) {
        self.since = Instant::now();
    }
}

fn spinner(stage: Stage, words: Option<&String>) -> ProgressBar {
    let look = ProgressStyle::with_template("  {spinner:.cyan} {prefix:<9} {elapsed:>6.dim}  {wide_msg}")
        .expect("a valid template");
    let spinner =
        ProgressBar::new_spinner().with_style(look).with_prefix(stage.name()).with_finish(ProgressFinish::AndClear);
    spinner.set_message(words.cloned().unwrap_or_default());
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

const PASSED: &str = "✓";

/// A mark for how the attempt ended, and what else a person should know of it.
pub async fn describe(client: &dyn Client, attempt: &AttemptSummary) -> Result<(&'static str, Option<String>)> {
    Ok(match &attempt.outcome {
        Outcome::Passed { .. } => (PASSED, model_share(client, attempt).await?),
        Outcome::Asked { .. } => ("?", Some("has a question".to_owned())),
        Outcome::SentBack { kind, feedback } => {
            let feedback: Feedback = client.document(feedback).await?;
            ("↩", Some(format!("back to {}: {}", kind.destination(), feedback.evidence)))
        }
        // The command ends with that message.
        Outcome::Failed { failure } if failure.code == FailureCode::BadInput => ("✗", None),
        Outcome::Failed { failure } => ("✗", Some(client.explain(failure).await?)),
    })
}

async fn model_share(client: &dyn Client, attempt: &AttemptSummary) -> Result<Option<String>> {
    match attempt.proposer {
        Proposer::Model => return Ok(Some("with the model's proposal".to_owned())),
        Proposer::Person => return Ok(Some("with the edited code".to_owned())),
        Proposer::Playbook => {}
    }
    let Some(record) = &attempt.record else { return Ok(None) };
    let record: AttemptRecord = client.document(record).await?;
    let last_refusal =
        record.steps.into_iter().rfind(|step| step.proposer == Proposer::Model).and_then(|step| step.rejection);
    Ok(last_refusal.map(|reason| format!("the playbook took over ({})", super::gist(&reason, 200))))
}
