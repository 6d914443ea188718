//! `answer`, `approve`, `reject` and `cancel`.

use std::time::Duration;

use anyhow::Result;
use assay_client::Refusal;
use assay_contracts::request::{Action, Response};
use assay_contracts::spec::RunSpec;

use super::follow::{Follower, SERVED};
use super::inspect::find;
use crate::args::DecisionArgs;
use crate::failure::unusable;
use crate::session::{self, Needs};
use crate::settings::Settings;
use crate::{run_folder, terminal};

const WITHDRAWAL_POLLS: u32 = 100;
const WITHDRAWAL_POLL: Duration = Duration::from_millis(20);

pub async fn respond(settings: &Settings, args: DecisionArgs, action: Action, yes: bool) -> Result<()> {
    let needs = if matches!(action, Action::Approve | Action::Reject { .. }) { Needs::Desk } else { Needs::Everything };
    if settings.server.is_some() && args.by.is_some() {
        return Err(unusable("--as does not work with a server, which decides under the name of your key"));
    }
    session::with(settings, needs, async |session| {
        let client = session.client();
        let run = find(client, &args.run).await?;
        // A command that was stopped after its decision finishes the job when it is run again.
        let last_action = client.audit(&run.id).await?.pop().map(|entry| entry.action);
        let is_decided = match action {
            Action::Approve => matches!(last_action.as_deref(), Some("approved" | "published")),
            Action::Answer { .. } => last_action.as_deref() == Some("answered") && !run.status.has_ended(),
            Action::RequestChanges { .. } => {
                last_action.as_deref() == Some("changes_requested") && !run.status.has_ended()
            }
            Action::Reject { .. } => last_action.as_deref() == Some("rejected"),
        };
        let conflict = |why: String| Err(Refusal::Conflict(format!("run {} {why}", run.id)).into());
        if run.waiting_on.is_none() && !is_decided {
            return conflict(format!("is not waiting for a person: its status is {}", run.status));
        }
        let spec: RunSpec = client.document(&run.spec).await?;
        // A draft that another run has since replaced does not take its place back.
        let is_first_report = matches!(action, Action::Answer { .. });
        let folder = args.out.or_else(|| {
            session.home.folder_of(&run.id).filter(|folder| is_first_report || run_folder::is_free_for(folder, &run.id))
        });
        let folder = folder.unwrap_or_else(|| run_folder::default_for(&spec.dataset_name, &run.id));
        run_folder::check_destination(&folder)?;
        if !session.try_take(&run.id).await? {
            let is_served = session.home.is_served(&run.id)?;
            return conflict(
                if is_served { SERVED } else { "is open in another command; decide there, or stop that command" }
                    .to_owned(),
            );
        }

        let follower = Follower::new(session, folder, args.by, yes);
        match run.waiting_on.clone() {
            Some(subject) if !is_decided => {
                client
                    .respond(&run.id, &Response { subject, action, by: follower.by.clone(), automatic: false })
                    .await?;
            }
            _ => terminal::note("That decision is already on record, and stands."),
        }
        let decided = Some(run.sequence);
        follower.conclude(&follower.follow(run, decided).await?).await
    })
    .await
}

pub async fn cancel(settings: &Settings, run: &str) -> Result<()> {
    session::with(settings, Needs::Desk, async |session| {
        let client = session.client();
        let before = find(client, run).await?;
        let run = client.cancel(&before.id).await?;
        // With nobody else to carry it, the withdrawal of the open request is this command's to deliver.
        if before.waiting_on.is_some() && session.try_take(&run.id).await? {
            for _ in 0..WITHDRAWAL_POLLS {
                if client.audit(&run.id).await?.last().is_none_or(|entry| entry.action != "opened") {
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
