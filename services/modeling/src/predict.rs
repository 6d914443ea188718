//! Scoring new rows with a run's saved model.

use assay_agent::{Job, JobError, StageError, Workbench};
use assay_contracts::Digest;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::job::JobLimits;
use assay_contracts::modeling::{Margin, Modeled};
use assay_contracts::plan::SplitKind;
use assay_contracts::record::Proposer;
use assay_contracts::segmentation::Segments;
use assay_contracts::wording::thousands;

use crate::jobs::{Failure, Rows, Saved, read_table};
use crate::margins;
use crate::scores::{Scores, likeliest};

/// `prediction`, then `p_<label>` for each class, or `lower` and `upper`; and `flag`, if the run had a capacity or
/// costs. Labels are as the file spells them, so whoever writes a spreadsheet must make the cells safe.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    pub header: Vec<String>,
    /// In the order of the inputs.
    pub rows: Vec<Vec<String>>,
    pub warnings: Vec<String>,
}

/// `inputs` is a table shaped like [`assay_contracts::cleaning::Tables::holdout_inputs`].
pub async fn predict(
    bench: &Workbench,
    cleaned: &Cleaned,
    modeled: &Modeled,
    positive: Option<&str>,
    inputs: &Digest,
) -> Result<Predictions, StageError> {
    let author = if modeled.holds_model_code { Proposer::Model } else { Proposer::Playbook };
    let saved = Saved { file: modeled.saved_model.clone(), author };
    let rows = Rows { file: inputs.clone(), ids: read_table(bench, inputs).await?.row_ids()? };
    let scores = saved.predict(bench, &rows, cleaned.classes.len(), JobLimits::default()).await?;
    let scores = scores.map_err(Failure::fatal)?;
    let mut predictions = Predictions::new(&scores, &cleaned.classes, &modeled.margins);
    let decision = modeled.evaluation.decision().filter(|decision| decision.policy.is_some());
    let event = cleaned.classes.iter().position(|class| Some(class.as_str()) == positive);
    if !modeled.evaluation.beats_baseline {
        let text =
            "In testing this model did not clearly beat giving every row the same prediction. Do not rely on it.";
        predictions.warnings.push(text.to_owned());
    } else if let Some((decision, event)) = decision.zip(event) {
        predictions.flag(&scores.column(event), decision.threshold);
    }
    if cleaned.split.kind == SplitKind::Time {
        predictions.warnings.extend(about_isolation(bench, &saved, &rows).await?);
    }
    Ok(predictions)
}

async fn about_isolation(bench: &Workbench, saved: &Saved, rows: &Rows) -> Result<Option<String>, StageError> {
    let job = Job::new(include_str!("../jobs/isolated.py"), saved.author).input("model.bin", &saved.file);
    let job = job.input("inputs.parquet", &rows.file).output("result.json");
    let outputs = bench.run_job("find isolated rows", job).await?.map_err(JobError::fatal)?;
    let isolated: u64 = bench.artifacts.get_json(&outputs["result.json"]).await?;
    Ok((isolated > 0).then(|| {
        format!(
            "The model compares each row with the rows just before it in time, and those are missing for {} of these \
             {}. Their predictions are less reliable than the report says. Add the earlier rows to the file.",
            thousands(isolated),
            thousands(rows.ids.len() as u64)
        )
    }))
}

/// `prediction` is the segment's number, and `segment_name` its name.
pub async fn predict_segments(bench: &Workbench, found: &Segments, inputs: &Digest) -> Result<Predictions, StageError> {
    let labels = crate::segments::assign(bench, &found.saved_model, inputs, found.segments.len()).await?;
    let cells = |label: usize| vec![(label + 1).to_string(), found.segments[label].name.clone()];
    let header = ["prediction", "segment_name"].map(str::to_owned).into();
    Ok(Predictions { header, rows: labels.into_iter().map(cells).collect(), warnings: Vec::new() })
}

impl Predictions {
    fn new(scores: &Scores, classes: &[String], margins: &[Margin]) -> Self {
        let details = match classes {
            [] => vec!["lower".to_owned(), "upper".to_owned()],
            _ => classes.iter().map(|class| format!("p_{class}")).collect(),
        };
        let cells = |row: &[f64]| {
            let (prediction, details) = match classes {
                [] => (row[0].to_string(), margins::interval(margins, row[0]).to_vec()),
                _ => (classes[likeliest(row)].clone(), row.to_vec()),
            };
            [prediction].into_iter().chain(details.iter().map(f64::to_string)).collect()
        };
        Self {
            header: [vec!["prediction".to_owned()], details].concat(),
            rows: scores.rows().map(cells).collect(),
            warnings: Vec::new(),
        }
    }

    /// `prediction` is the likeliest class, which is not the rule that the report gives for acting.
    fn flag(&mut self, chances: &[f64], threshold: f64) {
        self.header.push("flag".to_owned());
        for (row, chance) in self.rows.iter_mut().zip(chances) {
            row.push(if *chance >= threshold { "yes" } else { "no" }.to_owned());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_get_probabilities_and_numbers_get_intervals() {
        let classes = ["No", "Yes"].map(str::to_owned);
        let found = Predictions::new(&Scores { width: 2, values: vec![0.25, 0.75] }, &classes, &[]);
        assert_eq!(found.header, ["prediction", "p_No", "p_Yes"]);
        assert_eq!(found.rows, [["Yes", "0.25", "0.75"]]);
        let margins = [Margin { from: 0.0, offsets: [-1.0, 2.5] }];
        let found = Predictions::new(&Scores { width: 1, values: vec![10.0] }, &[], &margins);
        assert_eq!(found.header, ["prediction", "lower", "upper"]);
        assert_eq!(found.rows, [["10", "9", "12.5"]]);
    }
}
