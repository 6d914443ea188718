//! `approvals`, `claim`, `release` and `edit`.

use anyhow::Result;
use assay_client::Refusal;
use assay_contracts::approval::LeaseAction;
use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::oversight::{InboxItem, Pause, Pending};
use assay_contracts::spec::RunSpec;

use super::decide::{check_saw, take};
use super::follow::{Follower, acting_name};
use super::inspect::find;
use crate::args::{ClaimArgs, EditArgs};
use crate::failure::unusable;
use crate::run_folder;
use crate::session::{self, Needs};
use crate::settings::Settings;
use crate::terminal::{self, minute, summary};

pub async fn list(settings: &Settings, limit: u32) -> Result<()> {
    let items = session::with(settings, Needs::Desk, async |session| session.client().inbox(limit).await).await?;
    if settings.json {
        return terminal::print_json(&items);
    }
    if items.is_empty() {
        return terminal::print("Nothing waits for a person.");
    }
    let is_full = items.len() == limit as usize;
    let row = |InboxItem { pending, goal, .. }| {
        let Pending { run, pause, opened_at, lease, escalated_at, .. } = pending;
        [
            run.to_string(),
            pause.map_or("question", Pause::name).to_owned(),
            minute(opened_at) + if escalated_at.is_some() { " (overdue)" } else { "" },
            lease.filter(|lease| lease.is_live(assay_bus::now())).map(|lease| lease.holder).unwrap_or_default(),
            console::truncate_str(&goal, 50, "…").into_owned(),
        ]
    };
    terminal::print_table(["Run", "Waits on", "Since", "Claimed by", "Goal"], items.into_iter().map(row))?;
    if is_full {
        terminal::note(format_args!("These are the oldest {limit}; more may wait."));
    }
    Ok(())
}

pub async fn show(settings: &Settings, run: &str) -> Result<()> {
    session::with(settings, Needs::Desk, async |session| {
        let run = find(session.client(), run).await?;
        let request = session.client().approval_request(&run.id, &acting_name(session, None)).await?;
        let request = request.ok_or_else(|| waits_for_nobody(&run))?;
        if settings.json {
            return terminal::print_json(&request);
        }
        terminal::print(summary::request(&request) + &summary::next_step(&request))
    })
    .await
}

pub async fn lease(settings: &Settings, ClaimArgs { run, by }: ClaimArgs, action: LeaseAction) -> Result<()> {
    check_name(settings, by.as_ref())?;
    session::with(settings, Needs::Desk, async |session| {
        let run = find(session.client(), &run).await?;
        let subject = run.waiting_on.as_ref().ok_or_else(|| waits_for_nobody(&run))?;
        let pending = session.client().lease(&run.id, subject, &acting_name(session, by), action).await?;
        match pending.lease.as_ref().filter(|lease| lease.is_live(assay_bus::now())) {
            _ if settings.json => terminal::print_json(&pending),
            Some(lease) => terminal::print(format_args!(
                "Run {0} is yours until {1}. `assay approvals {0}` says what it waits on.",
                run.id,
                minute(lease.until)
            )),
            None => terminal::print(format_args!("Nobody holds run {}.", run.id)),
        }
    })
    .await
}

pub async fn edit(settings: &Settings, args: EditArgs) -> Result<()> {
    let (corrections, args) = (args.corrections(), args.decision);
    if corrections.is_empty() {
        return Err(unusable(
            "say what to correct, with --target, --exclude, --type or another flag; --help lists them",
        ));
    }
    check_name(settings, args.by.as_ref())?;
    session::with(settings, Needs::Everything, async |session| {
        let client = session.client();
        let run = find(client, &args.run).await?;
        check_saw(&run, args.saw.as_deref())?;
        let spec: RunSpec = client.document(&run.spec).await?;
        let earlier = session.home.folder_of(&run.id).filter(|folder| run_folder::is_free_for(folder, &run.id));
        let folder = args.out.or(earlier).unwrap_or_else(|| run_folder::default_for(&spec.dataset_name, &run.id));
        run_folder::check_destination(&folder)?;
        let Some(subject) = run.waiting_on.clone().filter(|_| run.status == RunStatus::AwaitingApproval) else {
            return Err(match &run.replaced_by {
                Some(next) => Refusal::Conflict(format!("an edit has already replaced run {} by run {next}", run.id)),
                None => Refusal::Conflict(format!(
                    "run {0} is not waiting for approval: its status is {1}. `assay fork {0}` corrects any run",
                    run.id, run.status
                )),
            }
            .into());
        };
        take(session, &run).await?;
        let follower = Follower::new(session, folder.clone(), args.by.clone(), false);
        let successor = client.edit(&run.id, &subject, &follower.by, &corrections).await?;
        terminal::note(format_args!("Run {} takes the place of run {}", successor.id, run.id));
        // This command may be the only one that can carry the decision to the old run.
        let decided = Some(run.sequence);
        let replaced = Follower::new(session, folder.clone(), args.by, false).unattended().follow(run, decided).await?;
        if folder.is_dir() && run_folder::is_free_for(&folder, &replaced.id) {
            run_folder::write(client, &replaced, &client.deliverables(&replaced).await?, &folder).await?;
        }
        session.home.remember_folder(&successor.id, &folder)?;
        take(session, &successor).await?;
        follower.conclude(&follower.follow(successor, None).await?).await
    })
    .await
}

pub fn check_name(settings: &Settings, by: Option<&String>) -> Result<()> {
    if settings.server.is_some() && by.is_some() {
        return Err(unusable("--as does not work with a server, which decides under the name of your key"));
    }
    Ok(())
}

pub fn waits_for_nobody(run: &RunView) -> Refusal {
    Refusal::Conflict(format!("run {} is not waiting for a person: its status is {}", run.id, run.status))
}
