//! The last cells: the headline numbers, which Rust computed, worked out again in plain Python.

use assay_agent::{Attempt, StageError};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::fork::METHOD_STEP;
use assay_contracts::journal::{JobCall, Journal};
use assay_contracts::outputs::{Built, Examined, Explored};
use assay_contracts::stage::Stage;

use super::jobs::Script;
use super::nbformat::Cell;

const HEADING: &str = "## The headline numbers\n\nAssay computes every score outside the jobs, in Rust. This works \
    the main ones out again in plain Python, and raises an error unless they are those of `result.json`.";
const PREDICTOR: &str = include_str!("cells/predictor.py");
const FORECAST: &str = include_str!("cells/forecast.py");
const SEGMENTS: &str = include_str!("cells/segments.py");
const BREAKDOWN: &str = include_str!("cells/breakdown.py");
const CHANGE: &str = include_str!("cells/change.py");

/// None for a partial report, which has no headline number.
pub async fn cells(
    attempt: &Attempt,
    modeling: Option<&Journal>,
    scripts: &[Script],
    built: Option<&Built>,
) -> Result<Vec<Cell>, StageError> {
    let reading = |source: &str, is_wanted: &dyn Fn(&Journal, &JobCall) -> bool| {
        let journal = modeling?;
        let shown = scripts.iter().filter(|script| script.stage == Stage::Model).flat_map(|script| &script.jobs);
        let job = shown.clone().find(|at| is_wanted(journal, &journal.jobs[**at]))?;
        let proposed = Vec::from_iter(shown.filter(|at| journal.jobs[**at].step == METHOD_STEP));
        Some(source.replace("JOB", &job.to_string()).replace("PROPOSED", &format!("{proposed:?}")))
    };
    let (cleaned, examined): (Cleaned, Option<Examined>) = (attempt.input().await?, attempt.optional_input().await?);
    let source = match (built, examined.map(|examined| examined.explored)) {
        (Some(Built::Predictor(modeled)), _) => reading(PREDICTOR, &|journal, job| {
            let (inputs, held_back) = (&job.request.inputs, &cleaned.tables.holdout_inputs);
            let winners = journal.members_of(&modeled.saved_model);
            inputs.values().any(|rows| rows == held_back || journal.parents_of(rows).contains(held_back))
                && inputs.get("model.bin").is_some_and(|model| journal.members_of(model) == winners)
        }),
        (Some(Built::Forecast(_)), _) => reading(FORECAST, &|_, job| job.step == "forecast"),
        (Some(Built::Segments(_)), _) => reading(SEGMENTS, &|_, job| job.step == "assign segments"),
        (_, Some(Explored::Breakdown(found))) => {
            Some(if found.periods.is_some() { CHANGE } else { BREAKDOWN }.to_owned())
        }
        _ => None,
    };
    let code = |source| Cell::Code(format!("assay_run.forget_last_job()\n\n{source}"));
    Ok(source.map(|source| vec![Cell::Markdown(HEADING.to_owned()), code(source)]).unwrap_or_default())
}
