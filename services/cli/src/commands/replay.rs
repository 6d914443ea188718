//! `replay`: a new run with real jobs, in which an earlier run's recorded replies stand in for the model.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use assay_artifacts::Artifacts;
use assay_client::Client;
use assay_contracts::control::RunView;
use assay_contracts::feedback::{Feedback, FeedbackKind};
use assay_contracts::journal::Journal;
use assay_contracts::llm::LlmOutcome;
use assay_contracts::oversight::Pause;
use assay_contracts::plan::Answer;
use assay_contracts::report::Draft;
use assay_contracts::request::{Action, NewRun, Response, Reuse};
use assay_contracts::spec::RunSpec;
use assay_contracts::stage::{AttemptSummary, Outcome, Stage};
use assay_contracts::wording::counted;
use assay_contracts::{Digest, RunId, TenantId};
use assay_verify::{Difference, TOLERANCE, differences};
use serde_json::{Value, json};

use super::follow::{Follower, failure_of};
use super::inspect::find;
use crate::args::ReplayArgs;
use crate::backends::Backends;
use crate::failure::unusable;
use crate::run_folder::{self, RunFolder};
use crate::session::{self, Needs, Session};
use crate::settings::Settings;
use crate::terminal::{self, summary};

struct Original {
    id: RunId,
    spec: RunSpec,
    journals: Vec<Digest>,
    draft: Draft,
    /// What people said before that draft, oldest first.
    answers: Vec<Answer>,
    notes: Vec<Feedback>,
}

pub async fn run(settings: &Settings, ReplayArgs { run, out, yes }: ReplayArgs) -> Result<()> {
    let folder = (run.is_dir() || run.to_string_lossy().contains('/')).then(|| RunFolder::open(&run)).transpose()?;
    if folder.is_some() && settings.server.is_some() {
        return Err(unusable("a server replays only its own runs; give the run's id, or leave out --server"));
    }
    run_folder::check_destination(out.as_deref().unwrap_or(Path::new("assay-out/new")))?;
    session::with(settings, Needs::Everything, async |session| {
        let client = session.client();
        let original = match &folder {
            Some(folder) => Original::in_folder(settings, client, folder).await?,
            None => {
                let run = find(client, &run.to_string_lossy()).await?;
                Original::read(client, run.id, &run.spec, run.outputs.get(&Stage::Interpret), &run.history).await?
            }
        };
        if out.as_ref().is_some_and(|out| RunFolder::open(out).is_ok_and(|held| held.manifest.run_id == original.id)) {
            return Err(unusable("--out holds the run that is to be replayed; choose another folder"));
        }
        original.replay(session, out.as_deref(), yes).await
    })
    .await
}

fn count(history: &[AttemptSummary], counts: fn(&AttemptSummary) -> bool) -> usize {
    history.iter().filter(|done| !done.inherited && counts(done)).count()
}

fn is_question(done: &AttemptSummary) -> bool {
    matches!(done.outcome, Outcome::Asked { .. })
}

impl Original {
    async fn read(
        client: &dyn Client,
        id: RunId,
        spec: &Digest,
        draft: Option<&Digest>,
        history: &[AttemptSummary],
    ) -> Result<Self> {
        let writing = history.iter().rfind(|done| done.stage == Stage::Interpret).and_then(|it| it.journal.as_ref());
        let (Some(draft), Some(writing)) = (draft, writing) else {
            return Err(unusable(format!("run {id} has no report, so there is nothing to replay; finish it first")));
        };
        let Journal { task, .. } = client.document(writing).await?;
        let (mut answers, mut notes) = (Vec::new(), Vec::new());
        // A fork starts with its parent's answers, and so will its replay.
        for answer in &task.answers[task.answers.len().saturating_sub(count(history, is_question))..] {
            answers.push(client.document(answer).await?);
        }
        for feedback in &task.feedback {
            let feedback: Feedback = client.document(feedback).await?;
            notes.extend((feedback.kind == FeedbackKind::ChangesRequested).then_some(feedback));
        }
        let (spec, draft) = (client.document(spec).await?, client.document(draft).await?);
        let journals = history.iter().filter_map(|done| done.journal.clone()).collect();
        Ok(Self { id, spec, journals, draft, answers, notes })
    }

    /// Copies in what the run was given, and nothing that its jobs made.
    async fn in_folder(settings: &Settings, client: &dyn Client, folder: &RunFolder) -> Result<Self> {
        let (manifest, draft, backends) = (&folder.manifest, folder.draft()?, Backends::new(settings)?);
        let store: Artifacts = backends.store().await?.tenant(&TenantId::local());
        let mut needed = BTreeSet::from([draft.clone()]);
        folder.import(&manifest.spec, &store).await?;
        let spec: RunSpec = store.get_json(&manifest.spec).await?;
        if let Some(parent) = &spec.supersedes
            && client.runs(Some(parent.run.as_str()), 1).await?.is_empty()
        {
            return Err(unusable(format!(
                "this run inherits from run {}, which is not here. Replay it where it ran; `assay verify` works anywhere",
                parent.run
            )));
        }
        needed.extend(spec.files().into_iter().map(|file| file.dataset));
        for digest in manifest.history.iter().filter_map(|done| done.journal.as_ref()) {
            folder.import(digest, &store).await?;
            let Journal { task, model_calls, lookups, .. } = store.get_json(digest).await?;
            needed.extend(task.answers.into_iter().chain(task.feedback));
            needed.extend(lookups.into_iter().map(|call| call.result.found));
            for call in model_calls {
                match call.result.outcome {
                    LlmOutcome::Replied { text, sent, .. } => needed.extend(sent.into_iter().chain([text])),
                    LlmOutcome::Failed { detail, .. } => needed.extend([detail]),
                    _ => {}
                }
            }
        }
        for digest in &needed {
            folder.import(digest, &store).await?;
        }
        Self::read(client, manifest.run_id.clone(), &manifest.spec, Some(draft), &manifest.history).await
    }

    async fn replay(&self, session: &Session<'_>, out: Option<&Path>, yes: bool) -> Result<()> {
        let (client, mut spec) = (session.client(), self.spec.clone());
        spec.options.replay = self.journals.clone();
        let name = spec.dataset_name.clone();
        let request = NewRun { spec, reuse: Reuse::Unfinished, stop_after: None };
        let mut run = client.start(&request).await?;
        // An interrupted replay is continued, but one that got to its draft shows nothing about today.
        if run.pause == Some(Pause::Report) {
            run = client.start(&NewRun { reuse: Reuse::Never, ..request }).await?;
        }
        terminal::note(format_args!("Run {} replays run {} on {name}; no provider is called", run.id, self.id));
        if !session.try_take(&run.id).await? {
            bail!("another command is running this replay, as run {}; wait for it", run.id);
        }
        let folder = out.map_or_else(|| run_folder::default_for(&name, &run.id), Path::to_owned);
        session.home.remember_folder(&run.id, &folder)?;
        let follower = Follower::new(session, folder.clone(), None, false).unattended();
        let mut run = self.repeat_decisions(client, &follower, run, yes).await?;
        if let Some(failure) = failure_of(client, &run).await? {
            return Err(anyhow!("run {} could not be replayed: {failure:#}", self.id));
        }
        if let Some(pause) = run.pause.filter(|pause| *pause != Pause::Report) {
            bail!("the replay, run {}, waits for approval of its {pause}; pass --yes to approve it unread", run.id);
        }

        let differences = match client.output::<Draft>(&run).await? {
            Some(draft) => self.differences(&draft),
            None => vec![Difference::new("the run", "a report", "a question that the original was not asked")],
        };
        if yes && differences.is_empty() {
            run = Follower::new(session, folder.clone(), None, true).follow(run, None).await?;
        }
        let deliverables = client.deliverables(&run).await?;
        if !deliverables.files.is_empty() {
            run_folder::write(client, &run, &deliverables, &folder).await?;
        }
        let result = &deliverables.result;
        if session.settings.json {
            let mut document = json!(result);
            document["replay"] = json!({"of": self.id, "same": differences.is_empty(), "differences": differences});
            terminal::print_json(&document)?;
        } else {
            let mut lines = Vec::from_iter(differences.iter().map(terminal::plain));
            lines.extend(lines.is_empty().then(|| format!("The results equal those of run {}.", self.id)));
            let (answer, standing) = (summary::answer(result, Some(&folder)), summary::standing(result));
            terminal::print(format_args!("{answer}{}\n{standing}", lines.join("\n")))?;
        }
        if differences.is_empty() {
            return Ok(());
        }
        let count = counted(differences.len() as u64, "place");
        bail!(
            "the replay differs from run {} in {count}; `assay verify` on that run's folder checks its record",
            self.id
        )
    }

    /// Follows the run, giving the original's answers and notes, until it wants something else: at best, a signature.
    async fn repeat_decisions(
        &self,
        client: &dyn Client,
        follower: &Follower<'_>,
        run: RunView,
        yes: bool,
    ) -> Result<RunView> {
        let mut run = follower.follow(run, None).await?;
        while let Some(subject) = run.waiting_on.clone() {
            let decision = match client.question(&run).await? {
                Some(question) => {
                    let answer = self
                        .answers
                        .get(count(&run.history, is_question).saturating_sub(1))
                        .filter(|it| it.topic == question.topic);
                    answer.map(|answer| (Action::Answer { choice: answer.choice.clone() }, answer.automatic))
                }
                None => {
                    let trail = client.audit(&run.id).await?;
                    let repeated = trail.iter().filter(|entry| entry.action == "changes_requested").count();
                    let early = run.pause.filter(|pause| *pause != Pause::Report).and_then(Pause::stage);
                    match self.notes.get(repeated).filter(|note| note.raised_by == early.unwrap_or(Stage::Publish)) {
                        Some(note) => Some((
                            Action::RequestChanges { note: note.evidence.clone(), stage: Some(note.destination()) },
                            false,
                        )),
                        None => (yes && early.is_some()).then_some((Action::Approve, true)),
                    }
                }
            };
            let Some((action, automatic)) = decision else { break };
            client.respond(&run.id, &Response { subject, action, by: follower.by.clone(), automatic }).await?;
            let decided = Some(run.sequence);
            run = follower.follow(run, decided).await?;
        }
        Ok(run)
    }

    /// The pages and the notebook tell of the run itself, such as its cost, so they are left out.
    fn differences(&self, again: &Draft) -> Vec<Difference> {
        let results = |draft: &Draft| -> Value {
            let mut files = draft.attachments.clone();
            files.retain(|name, _| [".csv", ".parquet"].iter().any(|ending| name.ends_with(ending)));
            json!({"result.json": draft.analysis, "files": files})
        };
        differences("the results", &results(&self.draft), &results(again), TOLERANCE)
    }
}
