//! `predict`: scores new rows with a run's model, or assigns them to its segments.

use std::path::{Path, PathBuf};

use anyhow::Result;
use assay_api::routes::{predictions, tables};
use assay_client::{Client, HttpClient, Method};
use assay_contracts::TenantId;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::outputs::Built;
use assay_contracts::prediction::{PredictRequest, Predictions};
use assay_contracts::reading::ReadOptions;
use assay_contracts::stage::Stage;

use super::inspect;
use crate::backends::Backends;
use crate::failure::{from_stage, unusable};
use crate::input::Input;
use crate::run_folder::{REPORT, RunFolder, locate};
use crate::scoring::Trained;
use crate::settings::Settings;
use crate::{office, session, terminal};

pub async fn run(settings: &Settings, dir: &Path, files: &[PathBuf], options: &ReadOptions) -> Result<()> {
    if !dir.exists()
        && let Some(server) = office::server(settings, None).await?
    {
        return on_server(settings, &server, &dir.to_string_lossy(), files, options).await;
    }
    let dir = &locate(&settings.home, dir);
    let folder = RunFolder::open(dir)?;
    let inputs = Input::open_all(files)?;
    let files: Vec<_> = inputs.iter().map(|input| input.file.clone()).collect();
    let no_model =
        || unusable(format!("the run in {} has no model, so there is nothing to predict with", dir.display()));
    // A saved model is code. It counts as this user's own only if their home holds the documents that name it.
    let backends = Backends::new(settings)?;
    let own_artifacts = backends.store().await?.tenant(&TenantId::local());
    let mut is_own = true;
    for stage in [Stage::Clean, Stage::Model] {
        is_own &= own_artifacts.contains(folder.manifest.outputs.get(&stage).ok_or_else(no_model)?).await?;
    }

    let scored = session::with_sandbox(settings, Stage::Model, async |bench| {
        let cleaned: Cleaned = folder.output(&bench.artifacts).await?.ok_or_else(no_model)?;
        let built: Built = folder.output(&bench.artifacts).await?.ok_or_else(no_model)?;
        let saved_model = match &built {
            Built::Predictor(modeled) => &modeled.saved_model,
            Built::Segments(found) => &found.saved_model,
            Built::Forecast(_) => {
                let remedy = "To forecast from newer rows, give them to `assay run`";
                return Err(answered_elsewhere(dir, "a forecast", "forecast.csv", remedy));
            }
            Built::Nothing => {
                let remedy = "To get a model, give `assay run` a goal that asks for a prediction";
                return Err(answered_elsewhere(dir, "a breakdown", "breakdown.csv", remedy));
            }
        };
        for needed in [&cleaned.recipe.code, &cleaned.recipe.state, saved_model]
            .into_iter()
            .chain(&cleaned.recipe.built_in)
            .chain(cleaned.recipe.masking.as_ref().map(|masking| &masking.tokens))
        {
            folder.import(needed, &bench.artifacts).await?;
        }
        let bench = if is_own { bench } else { bench.distrustful() };
        let trained = Trained { plan: folder.output(&bench.artifacts).await?, cleaned, built };
        trained.score(&bench, &files, options).await.map_err(from_stage)
    })
    .await?;

    scored.warnings.iter().for_each(terminal::warning);
    if settings.json {
        return terminal::print_json(&Predictions::from(scored));
    }
    print_csv(tables::csv([scored.header].into_iter().chain(scored.rows)))
}

/// The files become datasets of the tenant.
async fn on_server(
    settings: &Settings,
    server: &HttpClient,
    run: &str,
    files: &[PathBuf],
    reading: &ReadOptions,
) -> Result<()> {
    let (inputs, run) = (Input::open_all(files)?, inspect::find(server, run).await?);
    let mut related = Vec::new();
    for input in &inputs {
        related.push(server.upload(&input.file.path, &input.short_name()).await?);
    }
    let request =
        PredictRequest { rows: Vec::new(), dataset: Some(related.remove(0)), related, reading: reading.clone() };
    let path = ["runs", run.id.as_str(), "predictions"];
    let predicting = server.write(Method::POST, &path, &request);
    let predictions: Predictions = session::unless_interrupted(predicting).await?;
    predictions.warnings.iter().for_each(terminal::warning);
    if settings.json { terminal::print_json(&predictions) } else { print_csv(predictions::to_csv(&predictions)) }
}

fn print_csv(table: Vec<u8>) -> Result<()> {
    terminal::print(String::from_utf8(table)?.trim_end_matches('\n'))
}

fn answered_elsewhere(dir: &Path, kind: &str, file: &str, remedy: &str) -> anyhow::Error {
    let place = dir.join(if dir.join(file).exists() { file } else { REPORT });
    let (dir, place) = (dir.display(), place.display());
    unusable(format!("the run in {dir} is {kind}, which does not score rows; its answer is in {place}. {remedy}"))
}
