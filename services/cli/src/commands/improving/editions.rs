//! Listing, withdrawing and running again what one edition produced, for every tenant. Each is safe to repeat.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use assay_api::routes::publications;
use assay_api::{App, Caller};
use assay_bus::{Bus, Shutdown};
use assay_client::Refusal;
use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::fork::Ancestor;
use assay_contracts::request::{NewRun, Reuse};
use assay_contracts::spec::{Prompts, RunSpec};
use assay_contracts::{Digest, RunId, TenantId};
use assay_db::{Scope, rollouts};
use serde::Serialize;

use crate::backends::Backends;
use crate::commands::login_name;
use crate::failure::unusable;
use crate::office::outcome;
use crate::services::{self, Service};
use crate::session::{deployment_bus, privately, unless_interrupted};
use crate::settings::Settings;
use crate::terminal;

const POLL: Duration = Duration::from_millis(300);
const GOAL_WIDTH: usize = 50;

#[derive(Serialize)]
struct Line {
    tenant: TenantId,
    run: RunId,
    /// After the command.
    status: String,
    user: Option<String>,
    goal: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun: Option<RunId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// One run, as the operator reaches it.
struct Visit<'a> {
    caller: Caller,
    view: RunView,
    spec: RunSpec,
    /// Set when the services run in this process.
    scope: Option<&'a Scope>,
}

pub async fn list(settings: &Settings, backends: &Backends<'_>, edition: &str) -> Result<()> {
    visit_all(settings, backends, edition, &[Service::Orchestrator], async |_| Ok(None)).await
}

pub async fn withdraw(settings: &Settings, backends: &Backends<'_>, edition: &str, reason: &str) -> Result<()> {
    assay_client::checks::text("the reason", reason)?;
    ensure_rolled_back(backends, edition).await?;
    visit_all(settings, backends, edition, &[Service::Orchestrator], async |Visit { caller, view, .. }| {
        if view.status == RunStatus::Published {
            outcome(publications::retract(caller, &view.id, None, reason.to_owned()).await)?;
        } else if !view.status.has_ended() {
            caller.client().cancel(&view.id).await?;
        }
        Ok(None)
    })
    .await
}

pub async fn rerun(settings: &Settings, backends: &Backends<'_>, edition: &str) -> Result<()> {
    ensure_rolled_back(backends, edition).await?;
    visit_all(settings, backends, edition, &Service::for_runs(), async |visit| {
        let Visit { caller, view, spec, .. } = visit;
        // A plan alone was never a report, and a replaced run has its successor in this list.
        if matches!(view.status, RunStatus::Completed | RunStatus::Replaced) || !spec.options.replay.is_empty() {
            return Ok(None);
        }
        let mut again = RunSpec {
            prompts: Prompts::new(),
            supersedes: Some(Ancestor::new(view.id.clone())),
            ..spec.clone().as_asked()
        };
        if again.edition() == edition {
            // No run that went without a model may be sent to one.
            let other = settings.model.clone().filter(|model| model != edition && spec.model.is_some());
            again.model = Some(
                other.ok_or_else(|| unusable("name another model for it with --model; a run with none keeps none"))?,
            );
        }
        // The same id each time, so that repeating the command starts nothing twice.
        let id: RunId = Digest::of_parts([view.id.as_str(), "rerun", &again.edition()]).as_str()[..16].parse()?;
        caller.nats.start_as(&id, &NewRun { spec: again, reuse: Reuse::Never, stop_after: None }).await?;
        drive(backends, visit, &id).await?;
        Ok(Some(id))
    })
    .await
}

/// With no deployment to do it, this command takes the run as far as it goes without a person.
async fn drive(backends: &Backends<'_>, Visit { caller, scope, view, .. }: &Visit<'_>, run: &RunId) -> Result<()> {
    let Some(scope) = scope else { return Ok(()) };
    let Some(_lock) = backends.home.try_lock(run)? else { return Ok(()) };
    terminal::note(format_args!("Running {} again, as {run}", view.id));
    caller.nats.resume(run).await?;
    scope.own(run);
    while caller.client().run(run).await?.status == RunStatus::Running {
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}

async fn ensure_rolled_back(backends: &Backends<'_>, edition: &str) -> Result<()> {
    match rollouts::active(&*backends.database().await?).await? {
        Some(rollout) if rollout.name == edition => {
            Err(Refusal::Conflict(format!("{edition} still gets new runs; `assay rollout back` first")).into())
        }
        _ => Ok(()),
    }
}

/// A run that is refused does not stop the others. `act` may give the run that it started.
async fn visit_all(
    settings: &Settings,
    backends: &Backends<'_>,
    edition: &str,
    services: &[Service],
    act: impl AsyncFn(&Visit<'_>) -> Result<Option<RunId>>,
) -> Result<()> {
    let runs = rollouts::runs_of(&*backends.database().await?, edition).await?;
    if runs.is_empty() {
        return Err(
            Refusal::NotFound(format!("the edition {edition:?} has no run; `assay rollout list` names them")).into()
        );
    }
    let on = async |bus: &Bus, scope: Option<&Scope>| {
        let (app, mut lines): (Arc<App>, _) =
            (services::api(settings, backends, bus, false).await?.open(Shutdown::default()), Vec::new());
        let line = async |tenant: TenantId, run: RunId| {
            let caller = Caller::operator(&app, &tenant, &login_name());
            let view = caller.client().run(&run).await?;
            let visit = Visit { spec: caller.client().document(&view.spec).await?, caller, view, scope };
            let (rerun, error) = match act(&visit).await {
                Err(error) if error.is::<Refusal>() => (None, Some(error.to_string())),
                acted => (acted?, None),
            };
            let after = visit.caller.client().run(&run).await?;
            let status = after.retraction.map_or(after.status.name(), |retraction| retraction.kind.name()).to_owned();
            anyhow::Ok(Line { tenant, run, status, user: visit.spec.user, goal: visit.spec.goal, rerun, error })
        };
        for (tenant, run) in &runs {
            match line(tenant.parse()?, run.parse()?).await {
                // It was erased meanwhile.
                Err(error) if matches!(error.downcast_ref(), Some(Refusal::Gone(_) | Refusal::NotFound(_))) => {}
                line => lines.push(line?),
            }
        }
        Ok(lines)
    };
    let lines = match settings.nats_url {
        Some(_) => unless_interrupted(on(&deployment_bus(settings).await?, None)).await?,
        None => privately(settings, backends, services, async |bus, scope| on(bus, Some(scope)).await).await?,
    };
    print(settings, &lines)
}

fn print(settings: &Settings, lines: &[Line]) -> Result<()> {
    let row = |line: &Line| {
        let (user, rerun) =
            (line.user.clone().unwrap_or_default(), line.rerun.as_ref().map(|run| format!(", run again as {run}")));
        let (status, goal) = (line.status.clone() + &rerun.unwrap_or_default(), line.goal.replace('\n', " "));
        [line.tenant.to_string(), line.run.to_string(), status, user, terminal::gist(&goal, GOAL_WIDTH)]
    };
    match settings.json {
        true => terminal::print_json(&lines)?,
        false => terminal::print_table(["Tenant", "Run", "Status", "By", "Goal"], lines.iter().map(row))?,
    }
    let refused =
        Vec::from_iter(lines.iter().filter_map(|line| Some(format!("run {}: {}", line.run, line.error.as_ref()?))));
    if !refused.is_empty() {
        bail!("some runs were left as they were; the command can be repeated\n{}", refused.join("\n"));
    }
    Ok(())
}
