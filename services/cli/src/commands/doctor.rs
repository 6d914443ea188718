//! `doctor`: what is there, what is missing, and how to get it.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Result, anyhow, bail};
use assay_contracts::TenantId;
use assay_llm_gateway::Trial;
use assay_sandbox_pool::{Runtime, cache_folder};
use serde::Serialize;

use crate::backends::Backends;
use crate::failure::is_out_of_room;
use crate::home::Home;
use crate::session::{self, Needs};
use crate::settings::Settings;
use crate::setup::{self, Program};
use crate::terminal;

const REMEDY: &str = "not set up yet; `assay doctor --fix` gets it";

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Health {
    Ok,
    /// Assay works, with less.
    Warning,
    Problem,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Health,
    detail: String,
}

fn check(name: &'static str, if_not: Health, outcome: Result<String>) -> Check {
    match outcome {
        Ok(detail) => Check { name, status: Health::Ok, detail },
        Err(error) => Check { name, status: if_not, detail: format!("{error:#}") },
    }
}

pub async fn run(settings: &Settings, fix: bool) -> Result<()> {
    let program = |program: Program| {
        let path = if fix { program.ensure() } else { program.find().ok_or_else(|| anyhow!(REMEDY)) };
        path.map(|path| path.display().to_string())
    };
    let mut checks = vec![
        check("home", Health::Problem, home(settings)),
        check("nats-server", Health::Problem, program(setup::NATS)),
        check("bubblewrap", Health::Warning, program(setup::BUBBLEWRAP)),
    ];
    match if fix { setup::python() } else { Runtime::find(&cache_folder()).ok_or_else(|| anyhow!(REMEDY)) } {
        Ok(runtime) => {
            checks.push(check("python", Health::Problem, Ok(runtime.python().display().to_string())));
            checks.push(match setup::probe(&runtime, settings.sandbox) {
                Ok(probe) => check(
                    "sandbox",
                    Health::Warning,
                    setup::weakness(&probe).map_or(Ok(probe.isolation.to_string()), |weakness| Err(anyhow!(weakness))),
                ),
                Err(error) => check("sandbox", Health::Problem, Err(error)),
            });
        }
        Err(error) => checks.push(check("python", Health::Problem, Err(error))),
    }
    checks.extend(servers(settings).await);
    checks.extend(models(settings).await);

    let problems: Vec<_> =
        checks.iter().filter(|check| check.status == Health::Problem).map(|check| check.name).collect();
    if settings.json {
        terminal::print_json(&serde_json::json!({"ready": problems.is_empty(), "checks": checks}))?;
    } else {
        let rows = checks.into_iter().map(|check| [check.name.to_owned(), terminal::word(check.status), check.detail]);
        terminal::print_table(["Check", "Status", "Detail"], rows)?;
    }
    if !problems.is_empty() {
        bail!("Assay is not ready: see {}", problems.join(", "));
    }
    Ok(())
}

pub fn python(arguments: &[OsString]) -> Result<()> {
    let runtime = setup::python()?;
    // A search path that the caller has set wins, so that the checks see the toolkit's sources.
    let variables =
        runtime.variables().into_iter().filter(|(name, _)| *name != "PYTHONPATH" || std::env::var_os(name).is_none());
    Err(Command::new(runtime.python()).envs(variables).args(arguments).exec().into())
}

/// Only those that the settings name.
async fn servers(settings: &Settings) -> Vec<Check> {
    let reached = |name, outcome: Result<()>| check(name, Health::Problem, outcome.map(|()| "reached".to_owned()));
    let mut checks = Vec::new();
    if settings.database_url.is_some() {
        checks.push(reached("database", async { Backends::new(settings)?.database().await.map(drop) }.await));
    }
    if !matches!(settings.s3(), Ok(None)) {
        checks.push(reached("artifacts", async { Backends::new(settings)?.store().await.map(drop) }.await));
    }
    if settings.nats_url.is_some() {
        checks.push(reached("broker", session::deployment_bus(settings).await.map(drop)));
    }
    if settings.server.is_some() {
        checks.push(reached("server", session::with(settings, Needs::Desk, async |_| Ok(())).await));
    }
    checks
}

fn home(settings: &Settings) -> Result<String> {
    Home::open(&settings.home)?.scratch()?;
    if is_out_of_room(&settings.home) {
        bail!("the disk that holds {} is full; free some space", settings.home.display());
    }
    Ok(settings.home.display().to_string())
}

async fn models(settings: &Settings) -> Vec<Check> {
    let untried = |detail| vec![Check { name: "model", status: Health::Ok, detail }];
    let Some(model) = &settings.model else {
        return untried("none: the playbooks do the work, and nothing leaves this machine".to_owned());
    };
    if settings.server.is_some() {
        return untried(format!("{model} is the server's to call; run `assay doctor` beside its gateway"));
    }
    let mut checks = Vec::new();
    for Trial { role, outcome, warnings } in settings.gateway.try_models(&TenantId::local(), model).await {
        // Without one of the others, calls go to the first.
        checks.push(check(role, if checks.is_empty() { Health::Problem } else { Health::Warning }, outcome));
        checks.extend(warnings.into_iter().map(|detail| Check { name: role, status: Health::Warning, detail }));
    }
    checks
}
