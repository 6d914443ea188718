//! Scoring new rows, which takes cleaning's code and then modeling's: for `predict`, and for the API.

use std::path::PathBuf;

use anyhow::Result;
use assay_agent::{StageError, Workbench};
use assay_api::Scorer;
use assay_artifacts::Store;
use assay_bus::{Bus, now};
use assay_cleaning::NewFile;
use assay_client::{Client, NatsClient, Refusal};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::control::RunView;
use assay_contracts::envelope::Context;
use assay_contracts::outputs::Built;
use assay_contracts::plan::Plan;
use assay_contracts::prediction::Predictions;
use assay_contracts::reading::ReadOptions;
use assay_contracts::stage::Stage;
use async_trait::async_trait;
use serde_json::json;
use tokio::sync::Semaphore;

use crate::failure::{from_stage, unusable};

/// Each holds its table in this process's memory.
const REQUESTS_AT_ONCE: usize = 4;
const PATIENCE_MILLIS: i64 = 15 * 60 * 1000;

/// What a run left that scoring needs. The artifacts that they name must be on the workbench.
pub struct Trained {
    pub plan: Option<Plan>,
    pub cleaned: Cleaned,
    pub built: Built,
}

/// Cells as they are printed.
pub struct Scored {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub warnings: Vec<String>,
    /// The position of the first column of numbers. The rest follow it.
    numbers_from: usize,
}

impl Trained {
    pub async fn score(
        &self,
        bench: &Workbench,
        files: &[NewFile],
        options: &ReadOptions,
    ) -> Result<Scored, StageError> {
        let Self { plan, cleaned, built } = self;
        let (joining, positive) =
            plan.as_ref().map_or((None, None), |plan| (plan.joining.clone(), plan.positive.as_deref()));
        let replay = |columns| assay_cleaning::replay(bench, files, options, joining, cleaned, columns);
        let (replayed, predictions, text_columns) = match built {
            Built::Predictor(modeled) => {
                let replayed = replay(&modeled.inputs).await?;
                let predictions = assay_modeling::predict(bench, cleaned, modeled, positive, &replayed.inputs).await?;
                // A predicted class is text even when it is spelled as a number.
                (replayed, predictions, usize::from(!cleaned.classes.is_empty()))
            }
            Built::Segments(found) => {
                let replayed = replay(&found.grouping().columns).await?;
                let predictions = assay_modeling::predict_segments(bench, found, &replayed.inputs).await?;
                (replayed, predictions, 2)
            }
            Built::Forecast(_) | Built::Nothing => return Err(StageError::BadInput(NO_MODEL.to_owned())),
        };
        let warnings = [replayed.warnings, predictions.warnings].concat();
        let mut scored =
            Scored { header: predictions.header, rows: predictions.rows, warnings, numbers_from: text_columns };
        if let Some((name, values)) = replayed.identifier {
            scored.header.insert(0, name);
            scored.rows.iter_mut().zip(values).for_each(|(row, value)| row.insert(0, value));
            scored.numbers_from += 1;
        }
        Ok(scored)
    }
}

const NO_MODEL: &str = "the run has no model that scores rows; a forecast or a breakdown is answered in its report";

impl From<Scored> for Predictions {
    fn from(Scored { header, rows, warnings, numbers_from }: Scored) -> Self {
        let cell = |(position, text): (usize, String)| match text.parse::<f64>() {
            Ok(number) if position >= numbers_from => json!(number),
            _ => json!(text),
        };
        let rows = rows.into_iter().map(|row| row.into_iter().enumerate().map(cell).collect()).collect();
        Self { columns: header, rows, warnings }
    }
}

/// Sends its jobs to whichever sandbox pool is on the bus.
pub struct PoolScorer {
    bus: Bus,
    store: Store,
    slots: Semaphore,
}

impl PoolScorer {
    pub fn new(bus: Bus, store: Store) -> Self {
        Self { bus, store, slots: Semaphore::new(REQUESTS_AT_ONCE) }
    }
}

#[async_trait]
impl Scorer for PoolScorer {
    async fn score(
        &self,
        context: Context,
        run: &RunView,
        files: &[(PathBuf, String)],
        reading: &ReadOptions,
    ) -> Result<Predictions> {
        let artifacts = self.store.tenant(&context.tenant);
        let client: &dyn Client = &NatsClient::new(self.bus.clone(), artifacts.clone());
        let (Some(cleaned), Some(built @ (Built::Predictor(_) | Built::Segments(_)))) =
            (client.output(run).await?, client.output(run).await?)
        else {
            return Err(Refusal::Conflict(NO_MODEL.to_owned()).into());
        };
        let trained = Trained { plan: client.output(run).await?, cleaned, built };
        let files = Vec::from_iter(files.iter().cloned().map(|(path, name)| NewFile { path, name }));

        let _slot = self.slots.acquire().await?;
        let context = Context { deadline: Some(now() + PATIENCE_MILLIS), ..context };
        let bench = Workbench::new(self.bus.clone(), artifacts, context, Stage::Model, 1);
        match trained.score(&bench, &files, reading).await {
            Ok(scored) => Ok(scored.into()),
            // The same rows would fail again, so this is no outage to wait out.
            Err(StageError::Rejected(why)) => Err(unusable(format!("these rows could not be scored: {why}"))),
            Err(error) => Err(from_stage(error)),
        }
    }
}
