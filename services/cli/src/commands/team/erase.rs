//! `erase` and `gc`.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use assay_api::routes::erasures;
use assay_api::{Collected, Janitor, Tenants};
use assay_client::Refusal;
use assay_contracts::erasure::{Erasable, Tombstone};
use assay_contracts::usage::Resource;
use assay_contracts::wording::counted;
use assay_contracts::{Digest, RunId, TenantId};
use assay_db::erasure::Subject;

use super::datasets;
use crate::args::team::{EraseArgs, Erased};
use crate::commands::inspect;
use crate::failure::unusable;
use crate::office::{self, Office, outcome};
use crate::settings::Settings;
use crate::terminal;

/// Past this, it waits for someone's long stage.
const PATIENCE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(500);
/// A shorter one is too easily a slip.
const SHORTEST_PREFIX: usize = 6;

pub async fn run(settings: &Settings, args: EraseArgs) -> Result<()> {
    let tenant = match args.kind {
        Erased::Tenant => Some(args.which.parse::<TenantId>().map_err(|error| unusable(error.to_string()))?),
        _ => args.whose.tenant.clone(),
    };
    if args.kind == Erased::Tenant && tenant == Some(TenantId::local()) {
        return Err(unusable("local commands need the tenant `local`; erase its datasets, or remove the home folder"));
    }
    let tombstone = office::with(settings, tenant.as_ref(), async |office| {
        let (id, what) = identify(office, args.kind, &args.which).await?;
        confirm(&what, args.yes).await?;
        let (started, mut tombstone) = (Instant::now(), erase(office, args.kind, &id).await?);
        if tombstone.finished_at.is_none() {
            terminal::note("It can no longer be reached. Waiting for work in progress before the last bytes go.");
        }
        while tombstone.finished_at.is_none() && started.elapsed() < PATIENCE {
            tokio::time::sleep(POLL).await;
            tombstone = erase(office, args.kind, &id).await?;
        }
        Ok(tombstone)
    })
    .await?;

    let Tombstone { id, kind, derived, finished_at, .. } = &tombstone;
    if finished_at.is_none() {
        terminal::warning(
            "some bytes must stay until the tenant's stages that are now at work have ended. A server then removes \
             them; without one, run `assay gc`",
        );
    }
    if settings.json {
        return terminal::print_json(&tombstone);
    }
    let verb = if finished_at.is_some() { "Erased" } else { "Still erasing" };
    let with = if derived.is_empty() {
        String::new()
    } else {
        format!(", with {} derived from it", counted(derived.len() as u64, "record"))
    };
    terminal::print(format_args!(
        "{verb} {} {id}{with}. Folders that were written with --out are not touched.",
        kind.name()
    ))
}

/// The whole id, and what goes with it in words.
async fn identify(office: &Office, kind: Erased, which: &str) -> Result<(String, String)> {
    let id = match kind {
        Erased::Tenant => {
            return Ok((which.to_owned(), format!("the tenant {which}, with all its users, data and reports")));
        }
        Erased::Dataset if Path::new(which).is_file() => {
            assay_artifacts::digest_of(File::open(which)?).with_context(|| format!("cannot read {which}"))?.to_string()
        }
        Erased::Dataset if which.parse::<Digest>().is_ok() => which.to_owned(),
        _ if which.len() < SHORTEST_PREFIX => {
            return Err(unusable(format!("give at least {SHORTEST_PREFIX} characters of the id")));
        }
        Erased::Dataset => {
            let known = datasets::list(office).await?;
            match Vec::from_iter(known.iter().filter(|dataset| dataset.id.as_str().starts_with(which)))[..] {
                [dataset] => dataset.id.to_string(),
                [] => {
                    return Err(unusable(format!(
                        "there is no dataset or file {which:?}; `assay datasets` lists them"
                    )));
                }
                _ => return Err(unusable(format!("several datasets start with {which:?}; type more of the id"))),
            }
        }
        Erased::Run => match (inspect::find(office.client(), which).await, which.parse::<RunId>()) {
            (Ok(run), _) => run.id.to_string(),
            // It may be a conversation, or erased already.
            (Err(error), Ok(_)) if matches!(error.downcast_ref(), Some(Refusal::NotFound(_) | Refusal::Gone(_))) => {
                which.to_owned()
            }
            (Err(error), _) => return Err(error),
        },
    };
    let what = match kind {
        Erased::Dataset => format!("dataset {}, with every run, report and conversation that read it", &id[..12]),
        _ => format!("run {id}, with its report and the conversations about it"),
    };
    Ok((id, what))
}

async fn confirm(what: &str, yes: bool) -> Result<()> {
    if yes {
        return Ok(());
    }
    if !terminal::can_ask() {
        return Err(unusable(format!("this would erase {what}, for good; add --yes to do it")));
    }
    match terminal::ask(&format!("Erase {what}, for good? Type yes:")).await? {
        Some(answer) if answer.eq_ignore_ascii_case("yes") => Ok(()),
        _ => Err(unusable("nothing was erased")),
    }
}

/// Safe to repeat, which is also how its progress is learnt.
async fn erase(office: &Office, kind: Erased, id: &str) -> Result<Tombstone> {
    let caller = match office {
        Office::Server(server) => {
            return server.delete(&[if kind == Erased::Run { "runs" } else { "datasets" }, id]).await;
        }
        Office::Here(caller) => caller,
    };
    let janitor = Janitor(&caller.app.api);
    let kind = match kind {
        Erased::Dataset => outcome(erasures::dataset(caller, &id.parse()?).await)?.kind,
        Erased::Run => outcome(erasures::run(caller, &id.parse()?).await)?.kind,
        Erased::Tenant => {
            if Tenants(caller.database())
                .list()
                .await?
                .iter()
                .any(|it| it.name == *caller.tenant() && it.erased_at.is_none())
            {
                janitor.erase(&Subject::new(caller.tenant(), Erasable::Tenant, id), &caller.identity.name).await?;
            }
            Erasable::Tenant
        }
    };
    janitor.advance(caller.tenant()).await?;
    Subject::new(caller.tenant(), kind, id).tombstone(&**caller.database()).await?.context("the tombstone is missing")
}

pub async fn collect(settings: &Settings) -> Result<()> {
    let collected = office::as_operator(settings, &TenantId::local(), async |caller| {
        let mut collected = std::collections::BTreeMap::new();
        for tenant in Tenants(caller.database()).list().await? {
            collected.insert(tenant.name.clone(), Janitor(&caller.app.api).collect(&tenant.name).await?);
        }
        Ok(collected)
    })
    .await?;
    if settings.json {
        return terminal::print_json(&collected);
    }
    let size = |bytes: u64| Resource::StorageBytes.amount(bytes as f64);
    let row = |(tenant, it): (TenantId, Collected)| {
        let [expired, removed, waiting] =
            [it.expired, it.removed_artifacts, it.unfinished_erasures].map(|count| count.to_string());
        [tenant.to_string(), expired, removed, size(it.removed_bytes), size(it.stored_bytes), waiting]
    };
    terminal::print_table(
        ["Tenant", "Expired", "Artifacts removed", "Freed", "Stored", "Erasures waiting"],
        collected.into_iter().map(row),
    )
}
