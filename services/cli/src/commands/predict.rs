//! `predict`: scores new rows with a run's model, or assigns them to its segments.

use std::path::{Path, PathBuf};

use anyhow::Result;
use assay_contracts::TenantId;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::outputs::Built;
use assay_contracts::plan::Plan;
use assay_contracts::reading::ReadOptions;
use assay_contracts::stage::Stage;
use assay_table::spreadsheet_safe;
use serde_json::json;

use crate::backends::Backends;
use crate::failure::{from_stage, unusable};
use crate::input::Input;
use crate::run_folder::{REPORT, RunFolder};
use crate::settings::Settings;
use crate::{session, terminal};

pub async fn run(settings: &Settings, dir: &Path, files: &[PathBuf], options: &ReadOptions) -> Result<()> {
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

    let (replayed, mut predictions, numeric_columns) = session::with_sandbox(settings, Stage::Model, async |bench| {
        let cleaned: Cleaned = folder.output(&bench.artifacts).await?.ok_or_else(no_model)?;
        let built: Built = folder.output(&bench.artifacts).await?.ok_or_else(no_model)?;
        let (saved_model, columns) = match &built {
            Built::Predictor(modeled) => (&modeled.saved_model, &modeled.inputs),
            Built::Segments(found) => (&found.saved_model, &found.grouping().columns),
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
        let plan = folder.output::<Plan>(&bench.artifacts).await?;
        let (joining, positive) = plan.map_or((None, None), |plan| (plan.joining, plan.positive));
        let replayed =
            assay_cleaning::replay(&bench, &files, options, joining, &cleaned, columns).await.map_err(from_stage)?;
        let (predictions, text_columns) = match &built {
            // A predicted class is text even when it is spelled as a number.
            Built::Predictor(modeled) => (
                assay_modeling::predict(&bench, &cleaned, modeled, positive.as_deref(), &replayed.inputs).await,
                usize::from(!cleaned.classes.is_empty()),
            ),
            Built::Segments(found) => (assay_modeling::predict_segments(&bench, found, &replayed.inputs).await, 2),
            Built::Forecast(_) | Built::Nothing => return Err(no_model()),
        };
        let predictions = predictions.map_err(from_stage)?;
        let numeric_columns = predictions.header.len() - text_columns;
        Ok((replayed, predictions, numeric_columns))
    })
    .await?;

    replayed.warnings.iter().chain(&predictions.warnings).for_each(terminal::warning);
    if let Some((name, values)) = replayed.identifier {
        predictions.header.insert(0, name);
        predictions.rows.iter_mut().zip(values).for_each(|(row, value)| row.insert(0, value));
    }
    if settings.json {
        let cell = |(position, text): (usize, &String)| match text.parse::<f64>() {
            Ok(number) if position >= predictions.header.len() - numeric_columns => json!(number),
            _ => json!(text),
        };
        let rows: Vec<Vec<_>> = predictions.rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect();
        return terminal::print_json(&json!({"columns": predictions.header, "rows": rows}));
    }
    let mut table = csv::Writer::from_writer(Vec::new());
    for row in [&predictions.header].into_iter().chain(&predictions.rows) {
        table.write_record(row.iter().map(|cell| spreadsheet_safe(cell).into_owned()))?;
    }
    terminal::print(String::from_utf8(table.into_inner()?)?.trim_end_matches('\n'))
}

fn answered_elsewhere(dir: &Path, kind: &str, file: &str, remedy: &str) -> anyhow::Error {
    let place = dir.join(if dir.join(file).exists() { file } else { REPORT });
    let (dir, place) = (dir.display(), place.display());
    unusable(format!("the run in {dir} is {kind}, which does not score rows; its answer is in {place}. {remedy}"))
}
