//! Approvals on the bus. People's words become artifacts here, and the approval service sees their digests.

use anyhow::{Result, anyhow};
use assay_contracts::approval::{AuditEntry, Decision, LeaseAction, Objection, Review, ReviewReply, Ruling};
use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::correction::Correction;
use assay_contracts::feedback::{Feedback, FeedbackKind, Fix};
use assay_contracts::fork::Ancestor;
use assay_contracts::oversight::{ApprovalRequest, InboxItem, Pause, Pending, four_eyes_objection, is_same_person};
use assay_contracts::plan::{Answer, Plan, Question};
use assay_contracts::request::{Action, NewRun, Response, Reuse};
use assay_contracts::spec::RunSpec;
use assay_contracts::stage::{Outcome, Stage};
use assay_contracts::{Digest, Millis, RunId};
use async_trait::async_trait;
use futures::future::try_join_all;
use serde_json::json;

use super::{Approvals, corrections, refusal, summary};
use crate::{Client, NatsClient, Refusal, checks};

impl NatsClient {
    /// `link` is the digest of the one-time link's token that the response spends.
    pub async fn decide(&self, run: &RunId, response: &Response, link: Option<Digest>) -> Result<()> {
        let Response { subject, action, by, automatic } = response;
        checks::name("the name", by)?;
        let view = self.run(run).await?;
        let is_answer = matches!(action, Action::Answer { .. });
        let ruling = self.ruling(&view, shown(&view, subject, is_answer)?, response).await?;
        let decision = Decision { subject: subject.clone(), ruling, by: by.clone(), automatic: *automatic, link };
        // The approval service tells a repeat of the standing decision from a second one.
        match self.send(run, Review::Decide(decision)).await? {
            ReviewReply::Recorded => Ok(()),
            ReviewReply::Refused { why: Objection::NotWaiting | Objection::AlreadyDecided }
                if view.waiting_on.as_ref() != Some(subject) =>
            {
                Err(not_waiting(&view, subject, is_answer).into())
            }
            other => Err(unwanted(run, other)),
        }
    }

    /// Whose one-time link it is, and what it decides. Looking does not spend it.
    pub async fn follow_link(&self, hash: Digest) -> Result<(String, Pending)> {
        let any = RunId::random();
        match self.send(&any, Review::Link { hash }).await? {
            ReviewReply::Link { person, request } => Ok((person, request)),
            other => Err(unwanted(&any, other)),
        }
    }

    /// Oldest first, from the one after `after`.
    pub async fn inbox_after(&self, after: Option<(Millis, RunId)>, limit: u32) -> Result<Vec<InboxItem>> {
        let describe = async |pending: Pending| {
            let RunSpec { goal, dataset_name, user, .. } = self.artifacts.get_json(&pending.spec).await?;
            anyhow::Ok(InboxItem { pending, goal, file: dataset_name, started_by: user })
        };
        try_join_all(self.requests(&RunId::random(), Review::Inbox { after, limit }).await?.into_iter().map(describe))
            .await
    }

    pub(crate) async fn trail(&self, run: &RunId) -> Result<Vec<AuditEntry>> {
        let mut all: Vec<AuditEntry> = Vec::new();
        loop {
            match self.send(run, Review::Audit { after: all.last().map_or(0, |entry| entry.sequence) }).await? {
                ReviewReply::Audit { entries } if entries.is_empty() => return Ok(all),
                ReviewReply::Audit { entries } => all.extend(entries),
                other => return Err(unwanted(run, other)),
            }
        }
    }

    async fn requests(&self, run: &RunId, review: Review) -> Result<Vec<Pending>> {
        match self.send(run, review).await? {
            ReviewReply::Pending { requests } => Ok(requests),
            other => Err(unwanted(run, other)),
        }
    }

    /// `paused` is the stage that made the subject.
    async fn ruling(&self, view: &RunView, paused: Stage, response: &Response) -> Result<Ruling> {
        Ok(match &response.action {
            Action::Approve => Ruling::Approved,
            Action::Answer { choice } => {
                let question: Question = self.artifacts.get_json(&response.subject).await?;
                let choice = checks::option(&question, choice)?;
                let answer = Answer { topic: question.topic, choice, automatic: response.automatic };
                Ruling::Answered { answer: self.artifacts.put_json(&answer).await? }
            }
            Action::Reject { reason: None } => Ruling::Rejected { reason: None },
            Action::Reject { reason: Some(reason) } => {
                checks::text("the reason", reason)?;
                Ruling::Rejected { reason: Some(self.artifacts.put(reason.as_str()).await?) }
            }
            Action::RequestChanges { note, stage } => {
                checks::text("the note", note)?;
                let stage = stage.unwrap_or(paused);
                if stage > paused || Pause::after(stage).is_none() {
                    let stages = Pause::ALL.into_iter().filter_map(Pause::stage).filter(|stage| *stage <= paused);
                    let names = Vec::from_iter(stages.map(Stage::name)).join(", ");
                    return Err(Refusal::Invalid(format!("from here a note can go to these stages: {names}")).into());
                }
                // The report prints a note that its writer cannot act on, and says so.
                if stage != Stage::Interpret {
                    let client: &dyn Client = self;
                    let (spec, plan) = (client.document(&view.spec).await?, client.output(view).await?);
                    if let Some(why) = summary::why_no_notes(&spec, plan.as_ref(), stage) {
                        return Err(Refusal::Invalid(format!(
                            "nothing would act on a note to the {stage} stage: {why}. Edit the run instead: `assay edit \
                             {}` takes --target, --exclude, --type and more",
                            view.id
                        ))
                        .into());
                    }
                }
                let feedback = Feedback {
                    kind: FeedbackKind::ChangesRequested,
                    raised_by: if paused == Stage::Interpret { Stage::Publish } else { paused },
                    columns: Vec::new(),
                    evidence: note.clone(),
                    fix: if stage == Stage::Interpret { Fix::Reconsider } else { Fix::Revise { stage } },
                };
                Ruling::ChangesRequested { feedback: self.artifacts.put_json(&feedback).await?, stage }
            }
        })
    }

    /// Holds the request meanwhile, so that of two editors only one starts a run.
    async fn start_successor(&self, view: &RunView, id: &RunId, edit: Editing<'_>) -> Result<RunView> {
        let (client, Editing { subject, by, corrections }): (&dyn Client, _) = (self, edit);
        if view.waiting_on.as_ref() != Some(subject) {
            return Err(not_waiting(view, subject, false).into());
        }
        let before: RunSpec = client.document(&view.spec).await?;
        let plan: Plan = client.output(view).await?.ok_or_else(|| anyhow!("run {} has no plan", view.id))?;
        let spec = RunSpec {
            options: corrections::apply(&before.options, &plan, corrections)?,
            user: Some(by.to_owned()),
            supersedes: Some(Ancestor::new(view.id.clone())),
            ..before
        };
        let held = self.requests(&view.id, Review::Pending).await?.pop().and_then(|pending| pending.lease);
        self.lease(&view.id, subject, by, LeaseAction::Secure).await?;
        let started = self.start_as(id, &NewRun { spec, reuse: Reuse::Never, stop_after: None }).await;
        if started.is_err() && !held.is_some_and(|lease| is_same_person(&lease.holder, by)) {
            self.lease(&view.id, subject, by, LeaseAction::Release).await?;
        }
        started
    }
}

struct Editing<'a> {
    subject: &'a Digest,
    by: &'a str,
    corrections: &'a [Correction],
}

/// The stage that once put `subject` before a person.
fn shown(view: &RunView, subject: &Digest, is_answer: bool) -> Result<Stage, Refusal> {
    let attempt = view.history.iter().rfind(|attempt| match &attempt.outcome {
        Outcome::Asked { question } => is_answer && question == subject,
        Outcome::Passed { output } => !is_answer && output == subject,
        _ => false,
    });
    let attempt = attempt.filter(|_| view.status != RunStatus::Cancelled);
    attempt.map(|attempt| attempt.stage).ok_or_else(|| not_waiting(view, subject, is_answer))
}

fn not_waiting(RunView { id, status, .. }: &RunView, subject: &Digest, is_answer: bool) -> Refusal {
    let (needed, wanted) =
        if is_answer { (RunStatus::AwaitingAnswer, "an answer") } else { (RunStatus::AwaitingApproval, "sign-off") };
    Refusal::Conflict(if *status == needed {
        format!("run {id} does not wait on {}; look at it again", subject.short())
    } else {
        format!("run {id} is not waiting for {wanted}: its status is {status}")
    })
}

fn unwanted(run: &RunId, reply: ReviewReply) -> anyhow::Error {
    match reply {
        ReviewReply::Refused { why } => refusal(run, &why).into(),
        other => anyhow!("unexpected reply: {other:?}"),
    }
}

#[async_trait]
impl Approvals for NatsClient {
    async fn inbox(&self, limit: u32) -> Result<Vec<InboxItem>> {
        self.inbox_after(None, limit).await
    }

    async fn approval_request(&self, run: &RunId, by: &str) -> Result<Option<ApprovalRequest>> {
        let (client, view): (&dyn Client, _) = (self, self.run(run).await?);
        let pending = self.requests(run, Review::Pending).await?.pop();
        let Some(pending) = pending.filter(|pending| view.waiting_on.as_ref() == Some(&pending.subject)) else {
            return Ok(None);
        };
        let (spec, question): (RunSpec, _) = (client.document(&view.spec).await?, client.question(&view).await?);
        let in_words = |objection: Objection| refusal(run, &objection).to_string();
        let cannot_decide =
            pending.lease.as_ref().and_then(|lease| lease.objection(by, assay_bus::now())).map(in_words);
        let own_work = four_eyes_objection(&spec, by, false).filter(|_| pending.four_eyes && pending.pause.is_some());
        Ok(Some(ApprovalRequest {
            summary: summary::of(client, &view, &spec, pending.pause, question.as_ref()).await?,
            cannot_approve: cannot_decide.clone().or(own_work.map(in_words)),
            cannot_decide,
            pending,
            goal: spec.goal,
            file: spec.dataset_name,
            started_by: spec.user,
            question,
        }))
    }

    async fn lease(&self, run: &RunId, subject: &Digest, by: &str, action: LeaseAction) -> Result<Pending> {
        checks::name("the name", by)?;
        self.run(run).await?;
        let review = Review::Lease { subject: subject.clone(), by: by.to_owned(), action };
        self.requests(run, review).await?.pop().ok_or_else(|| anyhow!("the reply holds no request"))
    }

    /// The fork starts before the decision is made, under an id that the edit determines. So no fault leaves a run
    /// replaced by one that does not exist, and sending the edit again finishes it.
    async fn edit(&self, run: &RunId, subject: &Digest, by: &str, corrections: &[Correction]) -> Result<RunView> {
        checks::name("the name", by)?;
        let view = self.run(run).await?;
        shown(&view, subject, false)?;
        let meaning = json!([self.artifacts.tenant(), run, subject, by, corrections]).to_string();
        let id: RunId = Digest::of(meaning).as_str()[..16].parse()?;
        let begun = self.runs(Some(id.as_str()), 1).await?.pop();
        let successor = match begun {
            Some(begun) if begun.status == RunStatus::Cancelled && view.replaced_by.as_ref() != Some(&id) => {
                let why = format!("this edit was tried before, and its run {id} was cancelled; use `assay fork {run}`");
                return Err(Refusal::Conflict(why).into());
            }
            Some(begun) => begun,
            None => self.start_successor(&view, &id, Editing { subject, by, corrections }).await?,
        };
        let ruling = Ruling::Edited { successor: id.clone() };
        let decision = Decision { subject: subject.clone(), ruling, by: by.to_owned(), automatic: false, link: None };
        match self.send(run, Review::Decide(decision)).await? {
            ReviewReply::Recorded => Ok(successor),
            // Once they have claimed it again, the same edit will do.
            lapsed @ ReviewReply::Refused { why: Objection::LeaseLapsed } => Err(unwanted(run, lapsed)),
            refused => {
                if !successor.status.has_ended() {
                    self.cancel(&id).await?;
                }
                Err(unwanted(run, refused))
            }
        }
    }
}
