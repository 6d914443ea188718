//! `datasets`.

use anyhow::Result;
use assay_api::Caller;
use assay_contracts::TenantId;
use assay_contracts::api::Dataset;
use assay_contracts::spec::RunSpec;
use assay_contracts::usage::Resource;

use crate::office::{self, Office, outcome};
use crate::settings::Settings;
use crate::terminal::{self, minute};

const RUNS_AT_A_TIME: u32 = 100;

pub async fn run(settings: &Settings, tenant: Option<&TenantId>) -> Result<()> {
    let datasets = office::with(settings, tenant, list).await?;
    if settings.json {
        return terminal::print_json(&datasets);
    }
    if datasets.is_empty() {
        return terminal::print("No datasets.");
    }
    let row = |Dataset { id, name, bytes, created_at }| {
        [id.short().to_owned(), Resource::StorageBytes.amount(bytes as f64), minute(created_at), name]
    };
    terminal::print_table(["Dataset", "Size", "Added", "Name"], datasets.into_iter().map(row))
}

/// Newest first.
pub async fn list(office: &Office) -> Result<Vec<Dataset>> {
    match office {
        Office::Server(server) => server.list("datasets").await,
        Office::Here(caller) => {
            let mut datasets = outcome(assay_api::routes::datasets::all(caller).await)?;
            add_files_of_runs(caller, &mut datasets).await?;
            datasets.sort_by_key(|dataset| -dataset.created_at);
            Ok(datasets)
        }
    }
}

/// A local command stores its files without uploading them.
async fn add_files_of_runs(caller: &Caller, datasets: &mut Vec<Dataset>) -> Result<()> {
    let (stored, mut before) = (caller.artifacts.list().await?, None);
    loop {
        let runs = caller.nats.runs_before(None, before, RUNS_AT_A_TIME).await?;
        for run in &runs {
            for file in caller.client().document::<RunSpec>(&run.spec).await?.files() {
                if datasets.iter().all(|known| known.id != file.dataset) {
                    let bytes = stored.iter().find(|it| it.digest == file.dataset).map_or(0, |it| it.bytes);
                    datasets.push(Dataset { id: file.dataset, name: file.name, bytes, created_at: run.created_at });
                }
            }
        }
        let Some(last) = runs.last() else { return Ok(()) };
        before = Some(last.id.clone());
    }
}
