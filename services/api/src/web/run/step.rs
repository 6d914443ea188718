//! One step of one attempt: what the gates said, its prompts and replies, its code and its jobs.

use askama::Template;
use assay_contracts::RunId;
use assay_contracts::fork::{CANDIDATE_STEP, Edit, INQUIRY_STEP, METHOD_STEP, RECIPE_STEP};
use assay_contracts::journal::{FIT_STEP, JobCall, ModelCall};
use assay_contracts::llm::{LlmOutcome, Prompt};
use assay_contracts::stage::{AttemptSummary, Stage};
use serde::Deserialize;

use super::artifact::{self, Reference, Text};
use super::work::{Step, Work};
use super::{Heading, Opened, history, rerun};
use crate::problem::Kind;
use crate::web::words::{self, Markup};
use crate::web::{Asked, Frame, Ids, Link, Page, Posted, Visitor, goal, names, render_form};

#[derive(Template)]
#[template(path = "web/run/step.html")]
struct StepPage {
    frame: Frame,
    run: Heading,
    title: String,
    alert: Option<Markup>,
    gist: String,
    links: Vec<Link>,
    step: Option<Shown>,
    artifacts: Vec<Reference>,
    fault: Option<String>,
}

struct Shown {
    name: String,
    verdict: Markup,
    /// Each proposal's author, and why it was turned down.
    proposals: Vec<(&'static str, Option<String>)>,
    exchanges: Vec<Exchange>,
    /// Each with its title. The first is the one that counts.
    codes: Vec<(String, Text)>,
    jobs: Vec<Job>,
    /// The code to start an edit from, where the visitor may make one.
    editable: Option<String>,
}

struct Exchange {
    title: String,
    about: String,
    instructions: String,
    message: String,
    reply: Result<Text, String>,
}

struct Job {
    name: String,
    failure: Option<String>,
    log: Text,
    inputs: Vec<Reference>,
    outputs: Vec<Reference>,
}

#[derive(Deserialize)]
pub struct Which {
    /// From 1.
    step: Option<usize>,
}

#[derive(Deserialize)]
pub struct Edited {
    code: String,
}

fn attempt_at(opened: &Opened, number: usize) -> Page<&AttemptSummary> {
    let found = number.checked_sub(1).and_then(|position| opened.view.history.get(position));
    found.ok_or_else(|| Kind::NotFound.because("the run has no such attempt"))
}

impl Which {
    /// None for an attempt that has no steps.
    fn among<'a>(&self, work: &'a Work) -> Page<Option<&'a Step>> {
        let Some(number) = self.step else { return Ok(work.steps.first()) };
        let found = number.checked_sub(1).and_then(|position| work.steps.get(position));
        found.map(Some).ok_or_else(|| Kind::NotFound.because("the attempt has no such step"))
    }
}

pub async fn show(visitor: Visitor, Ids((id, number)): Ids<(RunId, usize)>, Asked(which): Asked<Which>) -> Page {
    page(&Opened::load(visitor, &id).await?, number, &which, None).await
}

/// `refused` is edited code, and why it cannot be used.
async fn page(opened: &Opened, number: usize, which: &Which, refused: Option<(String, String)>) -> Page {
    let attempt = attempt_at(opened, number)?;
    let (title, work) = (names::attempt(attempt.stage, attempt.attempt), Work::of(opened, attempt).await?);
    let (frame, run) = opened.top("Steps", &title).await?;
    let ((code, fault), mut step) = (refused.unzip(), None);
    if let Some(chosen) = which.among(&work)? {
        let shown = shown(opened, attempt.stage, chosen).await?;
        step = Some(Shown { editable: code.or(shown.editable), ..shown });
    }
    let link = |(step, at): (&Step, usize)| {
        Link::new(
            words::capital(&step.name),
            format!("{}/steps/{number}?step={at}", run.base),
            at == which.step.unwrap_or(1),
        )
    };
    let page = StepPage {
        alert: history::alert(attempt),
        gist: history::gist(opened, attempt).await?,
        links: work.steps.iter().zip(1..).map(link).collect(),
        artifacts: artifact::references(&opened.view.id, &work.artifacts),
        frame,
        run,
        title,
        step,
        fault,
    };
    render_form(&page, page.fault.is_some())
}

async fn shown(opened: &Opened, stage: Stage, step: &Step) -> Page<Shown> {
    let standing = step.standing().and_then(|proposal| proposal.code.as_ref());
    let others = step
        .proposals
        .iter()
        .zip(1..)
        .filter_map(|(one, at)| Some((format!("Code of proposal {at}"), one.code.as_ref()?)));
    let of_jobs = step.jobs.iter().map(|job| (format!("Code that ran “{}”", job.step), &job.request.code));
    let (mut seen, mut codes) = (Vec::new(), Vec::new());
    for (title, code) in standing.map(|code| (String::new(), code)).into_iter().chain(others).chain(of_jobs) {
        if !seen.contains(&code) {
            seen.push(code);
            codes.push((title, Text::of(opened, code).await?));
        }
    }
    let (mut exchanges, mut jobs) = (Vec::new(), Vec::new());
    for call in &step.calls {
        exchanges.push(exchange(opened, call).await?);
    }
    for call in &step.jobs {
        jobs.push(job(opened, call).await?);
    }
    let editable =
        codes.first().filter(|(_, text)| text.is_whole && opened.may_correct() && can_be_edited(stage, step));
    Ok(Shown {
        name: words::capital(&step.name),
        verdict: step.verdict(),
        proposals: step.proposals.iter().map(|one| (names::proposer(one.proposer), one.rejection.clone())).collect(),
        editable: editable.filter(|_| standing.is_some()).map(|(_, text)| text.text.clone()),
        exchanges,
        codes,
        jobs,
    })
}

/// The gates' own code is fixed.
fn can_be_edited(stage: Stage, step: &Step) -> bool {
    [RECIPE_STEP, METHOD_STEP, INQUIRY_STEP, CANDIDATE_STEP].iter().any(|stem| step.name.starts_with(stem))
        || stage == Stage::Model && step.jobs.iter().any(|job| job.step == FIT_STEP)
}

async fn exchange(opened: &Opened, ModelCall { step, request, result }: &ModelCall) -> Page<Exchange> {
    let (model, prompt, reply) = match &result.outcome {
        LlmOutcome::Replied { text, model, sent } => (model, sent.as_ref(), Ok(Text::of(opened, text).await?)),
        LlmOutcome::Failed { detail, .. } => (&request.model, None, Err(Text::of(opened, detail).await?.text)),
        LlmOutcome::TooLong { .. } => (&request.model, None, Err("the prompt was too long for the model".to_owned())),
        LlmOutcome::OverBudget { spent } => (&request.model, None, Err(format!("it was not sent: {spent}"))),
    };
    let cost = match result.requests {
        0 if reply.is_ok() => "answered from the cache".to_owned(),
        requests => format!("{}, {}", words::counted(requests.into(), "request"), words::dollars(result.cost_usd)),
    };
    let Prompt { system, user, .. } = opened.document(prompt.unwrap_or(&request.prompt)).await?;
    Ok(Exchange {
        title: words::capital(step.split_once(": ").map_or(step, |(_, part)| part)),
        about: format!("{model} · {cost}{}", if prompt.is_some() { " · shown as it was sent, masked" } else { "" }),
        instructions: system,
        message: artifact::indented(user),
        reply: reply.map_err(|why| words::sentence(&why)),
    })
}

async fn job(opened: &Opened, JobCall { step, request, result }: &JobCall) -> Page<Job> {
    let file = |(name, digest): (&String, _)| Reference::new(&opened.view.id, digest, name, "");
    Ok(Job {
        name: words::capital(step),
        failure: result.failure.map(|failure| words::sentence(&failure.to_string())),
        log: Text::of(opened, &result.log).await?,
        inputs: request.inputs.iter().map(file).collect(),
        outputs: result.outputs.iter().map(file).collect(),
    })
}

pub async fn edit(
    Ids((id, number)): Ids<(RunId, usize)>,
    Asked(which): Asked<Which>,
    Posted(visitor, Edited { code }): Posted<Edited>,
) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    let work = Work::of(&opened, attempt_at(&opened, number)?).await?;
    let step = which.among(&work)?.ok_or_else(|| Kind::NotFound.because("the attempt has no steps"))?.name.clone();
    let mut request = goal::same_again(&opened.spec);
    request.edits.retain(|edit| edit.step != step);
    request.edits.push(Edit { step, code: code.clone() });
    match rerun::fork(&opened, request).await {
        Err(refusal) => page(&opened, number, &which, Some((code, refusal.mendable()?))).await,
        started => started,
    }
}
