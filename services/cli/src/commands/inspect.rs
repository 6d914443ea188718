//! `runs` and `show`.

use std::path::Path;

use anyhow::Result;
use assay_client::{Client, Refusal};
use assay_contracts::RunId;
use assay_contracts::control::RunView;
use assay_contracts::spec::RunSpec;
use serde_json::json;

use super::follow::{acting_name, standing, with_standing};
use crate::failure::unusable;
use crate::run_folder::{self, RunFolder};
use crate::session::{self, Needs};
use crate::settings::Settings;
use crate::terminal::{self, minute, summary};

/// The one run whose id starts with `prefix`, or else the one in the folder of that name.
pub async fn find(client: &dyn Client, prefix: &str) -> Result<RunView> {
    let mut matches = if prefix.parse::<RunId>().is_ok() { client.runs(Some(prefix), 2).await? } else { Vec::new() };
    if matches.is_empty()
        && let Ok(folder) = RunFolder::open(Path::new(prefix))
    {
        return client.run(&folder.manifest.run_id).await;
    }
    match (matches.pop(), matches.is_empty()) {
        (Some(run), true) => Ok(run),
        (Some(_), false) => Err(unusable(format!("several runs start with {prefix:?}; type more of the id"))),
        (None, _) => {
            if let Ok(id) = prefix.parse()
                && let Err(error) = client.run(&id).await
                && matches!(error.downcast_ref(), Some(Refusal::Gone(_)))
            {
                return Err(error);
            }
            Err(Refusal::NotFound(format!("there is no run {prefix:?}; `assay runs` lists them")).into())
        }
    }
}

pub async fn runs(settings: &Settings, limit: u32) -> Result<()> {
    let runs = session::with(settings, Needs::Desk, async |session| {
        let mut described = Vec::new();
        for run in session.client().runs(None, limit).await? {
            described.push((session.client().document::<RunSpec>(&run.spec).await?, run));
        }
        Ok(described)
    })
    .await?;
    if settings.json {
        let line = |(spec, run): &(RunSpec, RunView)| json!({"run_id": run.id, "status": run.status, "retraction": run.retraction, "created_at": run.created_at, "file": spec.dataset_name, "goal": spec.goal});
        return terminal::print_json(&runs.iter().map(line).collect::<Vec<_>>());
    }
    if runs.is_empty() {
        return terminal::print("No runs yet. Try `assay demo`.");
    }
    let row = |(spec, run): (RunSpec, RunView)| {
        [
            run.id.to_string(),
            run.retraction.map_or(run.status.name(), |retraction| retraction.kind.name()).to_owned(),
            minute(run.created_at),
            spec.dataset_name,
            console::truncate_str(&spec.goal, 60, "…").into_owned(),
        ]
    };
    terminal::print_table(["Run", "Status", "Started", "File", "Goal"], runs.into_iter().map(row))
}

pub async fn show(settings: &Settings, run: &str, out: Option<&Path>) -> Result<()> {
    session::with(settings, Needs::Desk, async |session| {
        let client = session.client();
        let run = find(client, run).await?;
        let (deliverables, audit) = (client.deliverables(&run).await?, client.audit(&run.id).await?);
        if let Some(folder) = out {
            run_folder::write(client, &run, &deliverables, folder).await?;
            session.home.remember_folder(&run.id, folder)?;
        }
        if settings.json {
            let mut document = with_standing(&deliverables.result, &run);
            document["audit"] = json!(audit);
            return terminal::print_json(&document);
        }

        let spec: RunSpec = client.document(&run.spec).await?;
        terminal::print(terminal::plain(format_args!(
            "{}\n{}, started {}\n",
            spec.goal,
            spec.dataset_name,
            minute(run.created_at)
        )))?;
        let mut stages = Vec::new();
        for attempt in &run.history {
            let (mark, said) = terminal::describe(client, attempt).await?;
            stages.push([
                format!("{mark} {}", attempt.stage),
                attempt.attempt.to_string(),
                terminal::word(attempt.proposer),
                said.unwrap_or_default(),
            ]);
        }
        terminal::print_table(["Stage", "Attempt", "Proposer", "Note"], stages)?;
        if !audit.is_empty() {
            terminal::print("")?;
            let rows = audit.into_iter().map(|entry| {
                let by = entry.by.unwrap_or_default() + if entry.automatic { " (--yes)" } else { "" };
                [
                    minute(entry.at),
                    entry.action,
                    entry.detail.unwrap_or_default(),
                    entry.subject.unwrap_or_default().chars().take(12).collect(),
                    by,
                ]
            });
            terminal::print_table(["When", "What", "At", "Digest", "Who"], rows)?;
        }
        let folder = session
            .home
            .folder_of(&run.id)
            .filter(|folder| folder.is_dir() && run_folder::is_free_for(folder, &run.id));
        let standing = standing(client, &run, &deliverables.result, &acting_name(session, None), true).await?;
        terminal::print(summary::answer(&deliverables.result, folder.as_deref()) + &standing)
    })
    .await
}
