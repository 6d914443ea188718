//! `serve` and `admin`: an operator's commands.

use std::time::Duration;

use anyhow::{Result, bail};
use assay_db::Scope;

use crate::args::{AdminCommand, ServeArgs};
use crate::home::Home;
use crate::services::{Parts, Running, Service, start_pool};
use crate::session::{deployment_bus, stop_signal};
use crate::settings::Settings;
use crate::{setup, terminal};

/// How long jobs and model calls in hand may take to finish after SIGTERM.
const DRAIN: Duration = Duration::from_secs(20);

pub async fn serve(settings: &Settings, args: ServeArgs) -> Result<()> {
    let bus = deployment_bus(settings).await?;
    let mut pool = None;
    if args.services.contains(&Service::SandboxPool) {
        let (runtime, probe) = setup::sandbox(settings.sandbox)?;
        match setup::weakness(&probe) {
            Some(weakness) if !args.allow_weak_sandbox => bail!(
                "a server needs both walls of the sandbox, but {weakness}. To run without, pass --allow-weak-sandbox"
            ),
            Some(weakness) => tracing::warn!("{weakness}"),
            None => {}
        }
        pool = Some(start_pool(runtime, probe.isolation, settings)?);
    }
    let home = Home::open(&settings.home)?;
    let parts = Parts { settings, home: &home, bus: &bus, store: &home.store()?, scope: &Scope::Everything, pool };
    let mut running = Running::start(&args.services, parts).await?;
    tracing::info!(services = ?args.services, "serving");
    let outcome = tokio::select! {
        stopped = stop_signal() => stopped,
        crash = running.crashed() => Err(crash),
    };
    running.stop(DRAIN).await;
    outcome
}

pub async fn admin(settings: &Settings, command: AdminCommand) -> Result<()> {
    let bus = deployment_bus(settings).await?;
    match command {
        AdminCommand::DeadLetters { limit } => match bus.dead_letters(limit).await? {
            letters if settings.json => terminal::print_json(&letters),
            letters if letters.is_empty() => terminal::print("No dead letters."),
            letters => terminal::print_table(
                ["Number", "Queue", "Reason"],
                letters.into_iter().map(|letter| [letter.number.to_string(), letter.queue, letter.reason]),
            ),
        },
        AdminCommand::Redrive { numbers } => {
            for number in &numbers {
                bus.redrive(*number).await?;
            }
            if settings.json {
                terminal::print_json(&serde_json::json!({"redriven": numbers}))
            } else {
                terminal::print(format_args!("Redrove {}.", numbers.len()))
            }
        }
    }
}
