//! Every step of a run, attempt by attempt.

use askama::Template;
use assay_contracts::RunId;

use super::work::{Step, Work};
use super::{Absence, Heading, Opened, history};
use crate::web::words::{self, Markup};
use crate::web::{Frame, Ids, Page, Visitor, names, render};

#[derive(Template)]
#[template(path = "web/run/steps.html")]
struct StepsPage {
    frame: Frame,
    run: Heading,
    absence: Option<Absence>,
    attempts: Vec<Attempt>,
    /// What the run is doing now.
    activity: Option<&'static str>,
}

struct Attempt {
    title: String,
    alert: Option<Markup>,
    gist: String,
    address: String,
    steps: Vec<Line>,
}

struct Line {
    name: String,
    proposer: &'static str,
    verdict: Markup,
    effort: String,
}

fn line(step: &Step) -> Line {
    let counts = [(step.calls.len(), "prompt"), (step.jobs.len(), "job")];
    let effort =
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| words::counted(count as u64, noun));
    Line {
        name: words::capital(&step.name),
        proposer: names::proposer(step.proposer()),
        verdict: step.verdict(),
        effort: Vec::from_iter(effort).join(", "),
    }
}

pub async fn show(visitor: Visitor, Ids(id): Ids<RunId>) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    let (mut frame, run) = opened.top("Steps", "Steps").await?;
    let mut attempts = Vec::new();
    for (position, attempt) in opened.view.history.iter().enumerate() {
        attempts.push(Attempt {
            title: names::attempt(attempt.stage, attempt.attempt),
            alert: history::alert(attempt),
            gist: words::clipped(&history::gist(&opened, attempt).await?, 400),
            address: format!("{}/steps/{}", run.base, position + 1),
            steps: Work::of(&opened, attempt).await?.steps.iter().map(line).collect(),
        });
    }
    let absence = Some(opened.absence("The first step", &mut frame)).filter(|_| attempts.is_empty());
    let activity = opened.view.stage.filter(|_| opened.is_running()).map(names::activity);
    render(&StepsPage { frame, run, absence, attempts, activity })
}
