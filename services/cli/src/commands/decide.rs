//! `answer`, `approve`, `reject` and `cancel`.

use std::time::Duration;

use anyhow::Result;
use assay_client::Refusal;
use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::request::{Action, Response};
use assay_contracts::spec::RunSpec;
use assay_contracts::stage::Stage;

use super::approvals::{check_name, waits_for_nobody};
use super::follow::{Follower, SERVED};
use super::inspect::find;
use crate::args::DecisionArgs;
use crate::session::{self, Needs, Session};
use crate::settings::Settings;
use crate::{run_folder, terminal};

const WITHDRAWAL_POLLS: u32 = 100;
const WITHDRAWAL_POLL: Duration = Duration::from_millis(20);

pub async fn respond(settings: &Settings, args: DecisionArgs, action: Action, yes: bool) -> Result<()> {
    check_name(settings, args.by.as_ref())?;
    // Publishing and rejecting need no Python, but the stages after an earlier pause do.
    if matches!(action, Action::Approve | Action::Reject { .. }) {
        let at_the_desk = async |session: &Session<'_>| {
            let run = find(session.client(), &args.run).await?;
            let has_work_left = !run.status.has_ended() && !run.outputs.contains_key(&Stage::Interpret);
            if action == Action::Approve && has_work_left && run.status != RunStatus::AwaitingAnswer {
                return Ok(false);
            }
            decide(session, run, &args, &action, yes).await.map(|()| true)
        };
        if session::with(settings, Needs::Desk, at_the_desk).await? {
            return Ok(());
        }
    }
    session::with(settings, Needs::Everything, async |session| {
        decide(session, find(session.client(), &args.run).await?, &args, &action, yes).await
    })
    .await
}

async fn decide(session: &Session<'_>, run: RunView, args: &DecisionArgs, action: &Action, yes: bool) -> Result<()> {
    let client = session.client();
    // A command that was stopped after its decision finishes the job when it is run again.
    let last_action = client.audit(&run.id).await?.pop().map(|entry| entry.action);
    let is_decided = match (action, last_action.as_deref()) {
        (Action::Approve, Some("approved" | "published")) | (Action::Reject { .. }, Some("rejected")) => true,
        (Action::Answer { .. }, Some("answered")) | (Action::RequestChanges { .. }, Some("changes_requested")) => {
            !run.status.has_ended()
        }
        _ => false,
    };
    if run.waiting_on.is_none() && !is_decided {
        return Err(waits_for_nobody(&run).into());
    }
    check_saw(&run, args.saw.as_deref())?;
    let spec: RunSpec = client.document(&run.spec).await?;
    // A draft that another run has since replaced does not take its place back.
    let is_first_report = !run.history.iter().any(|attempt| attempt.stage == Stage::Interpret);
    let folder = args.out.clone().or_else(|| {
        session.home.folder_of(&run.id).filter(|folder| is_first_report || run_folder::is_free_for(folder, &run.id))
    });
    let folder = folder.unwrap_or_else(|| run_folder::default_for(&spec.dataset_name, &run.id));
    run_folder::check_destination(&folder)?;
    take(session, &run).await?;

    let follower = Follower::new(session, folder, args.by.clone(), yes);
    if last_action.as_deref() == Some("expired") {
        // The run hears of it only while a command has it.
        let decided = Some(run.sequence);
        return Err(waits_for_nobody(&follower.unattended().follow(run, decided).await?).into());
    }
    match run.waiting_on.clone() {
        Some(subject) if !is_decided => {
            let response = Response { subject, action: action.clone(), by: follower.by.clone(), automatic: false };
            client.respond(&run.id, &response).await?;
        }
        _ => terminal::note("That decision is already on record, and stands."),
    }
    let decided = run.waiting_on.is_some().then_some(run.sequence);
    follower.conclude(&follower.follow(run, decided).await?).await
}

pub async fn take(session: &Session<'_>, run: &RunView) -> Result<()> {
    if session.try_take(&run.id).await? {
        return Ok(());
    }
    let is_served = session.home.is_served(&run.id)?;
    let why = if is_served { SERVED } else { "is open in another command; decide there, or stop that command" };
    Err(Refusal::Conflict(format!("run {} {why}", run.id)).into())
}

/// `saw` is the start of the digest that the person reviewed.
pub fn check_saw(run: &RunView, saw: Option<&str>) -> Result<()> {
    match run.waiting_on.as_ref().zip(saw) {
        Some((subject, saw)) if saw.is_empty() || !subject.as_str().starts_with(saw) => Err(Refusal::Conflict(
            format!("run {0} now waits on {1}, not on {saw}; `assay approvals {0}` shows it", run.id, subject.short()),
        )
        .into()),
        _ => Ok(()),
    }
}

pub async fn cancel(settings: &Settings, run: &str) -> Result<()> {
    session::with(settings, Needs::Desk, async |session| {
        let client = session.client();
        let before = find(client, run).await?;
        let run = client.cancel(&before.id).await?;
        // With nobody else to carry it, the withdrawal of the open request is this command's to deliver.
        if before.waiting_on.is_some() && session.try_take(&run.id).await? {
            for _ in 0..WITHDRAWAL_POLLS {
                let is_open =
                    |action: &str| ["opened", "claimed", "renewed", "released", "escalated"].contains(&action);
                if client.audit(&run.id).await?.last().is_none_or(|entry| !is_open(&entry.action)) {
                    break;
                }
                tokio::time::sleep(WITHDRAWAL_POLL).await;
            }
        }
        let result = client.deliverables(&run).await?.result;
        if settings.json {
            terminal::print_json(&result)
        } else {
            terminal::print(terminal::summary::standing(&result))
        }
    })
    .await
}
