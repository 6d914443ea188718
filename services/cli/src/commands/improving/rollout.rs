//! `rollout`: starting a candidate, changing its share and rolling it back.

use std::path::Path;

use anyhow::Result;
use assay_client::Refusal;
use assay_contracts::spec::PLAYBOOKS;
use assay_db::Database;
use assay_db::rollouts::{self, Rollout, Tally};
use serde_json::json;

use super::editions;
use crate::args::improving::RolloutCommand;
use crate::backends::Backends;
use crate::failure::unusable;
use crate::settings::Settings;
use crate::{prompts, terminal};

pub async fn run(settings: &Settings, command: RolloutCommand) -> Result<()> {
    if settings.server.is_some() {
        return Err(unusable("a rollout is the operator's, and works on the server's own database; drop --server"));
    }
    let backends = Backends::new(settings)?;
    let database = backends.database().await?;
    let none = || unusable("no rollout is under way; `assay rollout start` begins one");
    let rollout = match command {
        RolloutCommand::Start { name, share, candidate, prompts } => {
            start(settings, &database, name.as_str(), share, candidate, prompts.as_deref()).await?
        }
        RolloutCommand::Share { share } => {
            rollouts::change(&database, |it| it.share = share).await?.ok_or_else(none)?
        }
        RolloutCommand::Back => {
            rollouts::change(&database, |it| it.rolled_back_at = Some(assay_bus::now())).await?.ok_or_else(none)?
        }
        RolloutCommand::List => return list(settings, &database).await,
        RolloutCommand::Runs { edition } => return editions::list(settings, &backends, &edition).await,
        RolloutCommand::Withdraw { edition, reason } => {
            return editions::withdraw(settings, &backends, &edition, &reason).await;
        }
        RolloutCommand::Rerun { edition } => return editions::rerun(settings, &backends, &edition).await,
    };
    terminal::report(settings.json, &document(&rollout), standing(&rollout))
}

async fn start(
    settings: &Settings,
    database: &Database,
    name: &str,
    share: f64,
    model: Option<String>,
    folder: Option<&Path>,
) -> Result<Rollout> {
    if name == PLAYBOOKS {
        return Err(unusable(format!("{PLAYBOOKS} names the runs that use no model; choose another name")));
    }
    let mut prompts = folder.map(prompts::read).transpose()?.unwrap_or_default();
    for (name, _) in prompts.extract_if(.., |name, _| name.starts_with("analyst/")) {
        terminal::warning(format_args!("{name} is left out, because a rollout takes no conversations"));
    }
    if folder.is_some() && prompts.is_empty() {
        return Err(unusable("every prompt for runs in that folder is the built-in one; edit one first"));
    }
    if let Some(model) = &model {
        // In a deployment the gateway has the keys, and this command need not.
        let checked = if settings.is_standalone() {
            settings.gateway.resolve(model, None)
        } else {
            settings.gateway.knows(model)
        };
        checked.map_err(|error| unusable(format!("{error:#}")))?;
        if settings.model.as_ref().is_none_or(|current| current == model) {
            return Err(unusable("--candidate replaces another model; name that one with --model or ASSAY_MODEL"));
        }
    }
    let rollout = Rollout {
        name: name.to_owned(),
        instead_of: settings.model.clone().filter(|_| model.is_some()),
        model,
        prompts: serde_json::to_string(&prompts)?,
        share,
        started_at: assay_bus::now(),
        rolled_back_at: None,
    };
    let conflict = match rollouts::start(database, &rollout).await? {
        None => return Ok(rollout),
        Some(other) if other.rolled_back_at.is_none() => {
            format!("the rollout {} is under way; `assay rollout back` ends it", other.name)
        }
        Some(_) => format!("the name {name} is taken; choose another"),
    };
    Err(Refusal::Conflict(conflict).into())
}

fn changed_prompts(rollout: &Rollout) -> Vec<String> {
    serde_json::from_str::<assay_contracts::spec::Prompts>(&rollout.prompts).unwrap_or_default().into_keys().collect()
}

fn document(rollout: &Rollout) -> serde_json::Value {
    let Rollout { name, instead_of, model, share, started_at, rolled_back_at, .. } = rollout;
    json!({
        "name": name, "model": model, "instead_of": instead_of, "prompts": changed_prompts(rollout), "share": share,
        "started_at": started_at, "rolled_back_at": rolled_back_at,
    })
}

fn standing(rollout: &Rollout) -> String {
    let name = &rollout.name;
    if rollout.rolled_back_at.is_some() {
        return format!(
            "{name} is rolled back, and gets no new run. `assay rollout runs {name}` lists what it produced."
        );
    }
    let runs = rollout
        .instead_of
        .as_ref()
        .map_or("that use a language model".to_owned(), |model| format!("that ask for {model}"));
    let changes = Vec::from_iter(rollout.model.clone().into_iter().chain(changed_prompts(rollout)));
    format!(
        "{name} gets {}% of the new runs {runs}, with {}.",
        (rollout.share * 1e4).round() / 100.0,
        changes.join(", ")
    )
}

async fn list(settings: &Settings, database: &Database) -> Result<()> {
    let (active, tallies) = (rollouts::active(&**database).await?, rollouts::tallies(&**database).await?);
    if settings.json {
        return terminal::print_json(&json!({"rollout": active.as_ref().map(document), "editions": tallies}));
    }
    terminal::print(terminal::plain(active.as_ref().map_or("No rollout is under way.".to_owned(), standing)))?;
    if tallies.is_empty() {
        return Ok(());
    }
    let row = |Tally { edition, runs, unfinished, published, retracted, cost_usd }| {
        let counts = [runs, unfinished, published, retracted, runs - unfinished - published];
        let [all, unfinished, published, retracted, ended] = counts.map(|count| count.max(0).to_string());
        [edition, all, unfinished, published, retracted, ended, format!("${:.4}", cost_usd / runs as f64)]
    };
    terminal::print("")?;
    let header = ["Edition", "Runs", "Open", "Published", "Retracted", "Ended unpublished", "Cost of a run"];
    terminal::print_table(header, tallies.into_iter().map(row))
}
