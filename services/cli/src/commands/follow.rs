//! Following a run until it ends or needs a person who is not there, and reporting where it stands.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use assay_client::{Client, Refusal};
use assay_contracts::Digest;
use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::notice::Notice;
use assay_contracts::oversight::Pause;
use assay_contracts::plan::{Plan, Question};
use assay_contracts::request::{Action, Response};
use assay_contracts::result::RunResult;
use assay_contracts::stage::{FailureCode, Stage};
use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};

use crate::failure::unusable;
use crate::run_folder;
use crate::session::Session;
use crate::terminal::{self, Live, summary};

/// Notices can be missed, and another command can cancel the run without sending one here.
const POLL: Duration = Duration::from_secs(1);

pub const SERVED: &str = "belongs to `assay up`; pass --server, with the address that it printed";

pub struct Follower<'a> {
    session: &'a Session<'a>,
    folder: PathBuf,
    pub by: String,
    yes: bool,
    decides: bool,
    stops_at_offers: bool,
    /// The last thing that the person at the terminal was asked to approve.
    last_shown: Cell<Option<Digest>>,
}

pub fn login_name() -> String {
    let uid = rustix::process::getuid().as_raw().to_string();
    let accounts = std::fs::read_to_string("/etc/passwd").unwrap_or_default();
    let listed =
        accounts.lines().find(|line| line.split(':').nth(2) == Some(&uid)).and_then(|line| line.split(':').next());
    // Accounts from a directory service are not in that file.
    listed.map(str::to_owned).or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| format!("user {uid}"))
}

/// The name that a command decides under.
pub fn acting_name(session: &Session<'_>, by: Option<String>) -> String {
    session.key_name.clone().or(by).unwrap_or_else(login_name)
}

/// The error that a command should end with, if the run failed or was cancelled.
pub async fn failure_of(client: &dyn Client, run: &RunView) -> Result<Option<anyhow::Error>> {
    let Some(failure) = &run.failure else {
        return Ok((run.status == RunStatus::Cancelled).then(|| anyhow!("run {} was cancelled", run.id)));
    };
    let cause = client.explain(failure).await?;
    let stage = run.history.last().map_or("first", |attempt| attempt.stage.name());
    Ok(Some(if failure.code == FailureCode::BadInput {
        unusable(cause)
    } else {
        anyhow!("run {} failed at its {stage} stage: {cause}", run.id)
    }))
}

/// Where the run stands, with the command that moves it on; and, if it `is_news`, what an early pause is about.
pub async fn standing(
    client: &dyn Client,
    run: &RunView,
    result: &RunResult,
    by: &str,
    is_news: bool,
) -> Result<String> {
    let id = &run.id;
    let request = if run.pause.is_some() { client.approval_request(id, by).await? } else { None };
    Ok(match (request, &run.retraction, &run.replaced_by) {
        (Some(request), ..) if is_news && run.pause != Some(Pause::Report) => {
            summary::request(&request) + &summary::next_step(&request)
        }
        (Some(request), ..) => summary::next_step(&request),
        (_, Some(retraction), _) => format!(
            "{}\nIts report no longer stands: it was {retraction} on {}.",
            summary::standing(result),
            terminal::minute(retraction.at)
        ),
        (.., Some(successor)) => format!("Run {id} was edited, and run {successor} took its place."),
        _ => summary::standing(result),
    })
}

/// A signed result never changes, so what it cannot say is added beside it, where there is any.
pub fn with_standing(result: &RunResult, run: &RunView) -> Value {
    let mut document = json!(result);
    let early = run.pause.filter(|pause| *pause != Pause::Report);
    for (name, value) in
        [("pause", json!(early)), ("replaced_by", json!(run.replaced_by)), ("retraction", json!(run.retraction))]
    {
        if !value.is_null() {
            document[name] = value;
        }
    }
    document
}

impl<'a> Follower<'a> {
    pub fn new(session: &'a Session<'a>, folder: PathBuf, by: Option<String>, yes: bool) -> Self {
        Self {
            session,
            folder,
            by: acting_name(session, by),
            yes,
            decides: true,
            stops_at_offers: false,
            last_shown: Cell::new(None),
        }
    }

    /// Returns whenever the run waits, without asking at the terminal.
    pub fn unattended(self) -> Self {
        Self { decides: false, ..self }
    }

    /// Returns as soon as the plan offers remembered corrections.
    pub fn until_offers(self) -> Self {
        Self { stops_at_offers: true, ..self }
    }

    /// `decided` is the run's sequence when this command last decided: until it rises, the decision is on its way.
    pub async fn follow(&self, run: RunView, mut decided: Option<u64>) -> Result<RunView> {
        let client = self.session.client();
        let mut notices = client.notices(&run.id).await?;
        let mut live = Live::after(&run, self.session.settings.verbose);
        let mut awaits_plan = self.stops_at_offers;
        loop {
            let run = client.run(&run.id).await?;
            let mut changed = false;
            while let Some(Some(notice)) = notices.next().now_or_never() {
                changed |= notice == Notice::Changed;
                live.notice(notice);
            }
            live.update(client, &run).await?;
            if run.status.has_ended() {
                return Ok(run);
            }
            if awaits_plan && let Some(plan) = client.output::<Plan>(&run).await? {
                if !plan.offers.is_empty() {
                    return Ok(run);
                }
                awaits_plan = false;
            }
            if let Some(subject) = run.waiting_on.as_ref().filter(|_| decided != Some(run.sequence)) {
                if !self.decides || !self.decide(&run, subject).await? {
                    return Ok(run);
                }
                decided = Some(run.sequence);
                live.restart_clock();
            }
            let next_poll = tokio::time::Instant::now() + POLL;
            while !changed {
                match tokio::time::timeout_at(next_poll, notices.next()).await {
                    Ok(Some(Notice::Changed | Notice::Cancelled)) | Err(_) => changed = true,
                    Ok(Some(notice)) => live.notice(notice),
                    // The connection broke, or the run is over.
                    Ok(None) if client.run(&run.id).await?.status.has_ended() => changed = true,
                    Ok(None) => {
                        tokio::time::sleep_until(next_poll).await;
                        (notices, changed) = (client.notices(&run.id).await?, true);
                    }
                }
            }
        }
    }

    /// False if the run is left waiting.
    async fn decide(&self, run: &RunView, subject: &Digest) -> Result<bool> {
        let client = self.session.client();
        // It was decided or has expired, and the news is on its way to the run.
        if !self.yes && client.approval_request(&run.id, &self.by).await?.is_none() {
            return Ok(true);
        }
        let question = client.question(run).await?;
        loop {
            let action = match &question {
                Some(question) => self.answer(question).await?,
                None => self.approve(run).await?,
            };
            let Some(action) = action else { return Ok(false) };
            let response = Response { subject: subject.clone(), action, by: self.by.clone(), automatic: self.yes };
            let Err(error) = client.respond(&run.id, &response).await else { return Ok(true) };
            match error.downcast_ref() {
                Some(Refusal::Conflict(why) | Refusal::Forbidden(why)) => {
                    let request = client.approval_request(&run.id, &self.by).await?;
                    // Else someone decided first, or this command did before it was killed.
                    let still_waits = request.is_some_and(|request| request.pending.subject == *subject);
                    if still_waits {
                        terminal::warning(why);
                    }
                    return Ok(!still_waits);
                }
                Some(Refusal::Invalid(why)) if !self.yes => terminal::warning(why),
                _ => return Err(error),
            }
        }
    }

    async fn answer(&self, question: &Question) -> Result<Option<Action>> {
        let choice = if self.yes {
            question
                .options
                .first()
                .inspect(|best| {
                    terminal::note(format_args!("    {} Taking {best:?}, because of --yes.", question.text))
                })
                .cloned()
        } else if terminal::can_ask() {
            terminal::show(summary::question(question));
            terminal::ask("Which one? (Enter to decide later)").await?.filter(|choice| !choice.is_empty())
        } else {
            None
        };
        Ok(choice.map(|choice| Action::Answer { choice }))
    }

    async fn approve(&self, run: &RunView) -> Result<Option<Action>> {
        if let Some(pause) = run.pause.filter(|pause| self.yes && *pause != Pause::Report) {
            terminal::note(format_args!("    The {pause} needs approval; approving it unread, because of --yes."));
        }
        if self.yes || !terminal::can_ask() {
            return Ok(self.yes.then_some(Action::Approve));
        }
        let client = self.session.client();
        let request = client.approval_request(&run.id, &self.by).await?;
        let Some(request) = request.filter(|request| request.cannot_approve.is_none()) else { return Ok(None) };
        let by = terminal::plain(&self.by);
        let asked = if run.pause == Some(Pause::Report) {
            let deliverables = client.deliverables(run).await?;
            run_folder::write(client, run, &deliverables, &self.folder).await?;
            terminal::show(summary::answer(&deliverables.result, Some(&self.folder)));
            format!("Sign it as {by} and publish?")
        } else {
            terminal::show(summary::request(&request));
            format!("Approve it as {by} and go on?")
        };
        self.last_shown.set(Some(request.pending.subject));
        loop {
            let prompt = format!("{asked} [y]es, [r]eject, or Enter to decide later:");
            match terminal::ask(&prompt).await?.unwrap_or_default().to_lowercase().as_str() {
                "y" | "yes" => return Ok(Some(Action::Approve)),
                "r" | "reject" => return Ok(Some(Action::Reject { reason: None })),
                "" | "n" | "no" => return Ok(None),
                _ => {}
            }
        }
    }

    /// Writes the run's folder and prints the outcome.
    pub async fn conclude(&self, run: &RunView) -> Result<()> {
        let client = self.session.client();
        let (deliverables, failure) = (client.deliverables(run).await?, failure_of(client, run).await?);
        // A run with no report replaces no other run's, and one that failed makes no folder of its own.
        let is_free = run_folder::is_free_for(&self.folder, &run.id);
        if !deliverables.files.is_empty() || (is_free && (failure.is_none() || self.folder.is_dir())) {
            run_folder::write(client, run, &deliverables, &self.folder).await?;
        }
        let result = &deliverables.result;
        if self.session.settings.json {
            terminal::print_json(&with_standing(result, run))?;
        } else if failure.is_none() {
            let shown = self.last_shown.take();
            let is_shown =
                shown.is_some() && shown.as_ref() == run.waiting_on.as_ref().or(run.outputs.get(&Stage::Interpret));
            let is_news = !is_shown && run.status != RunStatus::Rejected;
            let answer = if is_news { summary::answer(result, Some(&self.folder)) } else { String::new() };
            terminal::print(answer + &standing(client, run, result, &self.by, is_news).await?)?;
        }
        failure.map_or(Ok(()), Err)
    }
}
