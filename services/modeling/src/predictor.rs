//! A model of a class or a number: candidates compete in cross-validation, and the winner is scored once.

use assay_agent::{Attempt, StageError};
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::fork;
use assay_contracts::modeling::{Evaluation, Modeled, NO_MODEL};
use assay_contracts::plan::Metric;
use assay_contracts::stage::{AttemptSummary, Outcome, Stage};
use assay_contracts::wording::thousands;

use crate::search::Search;
use crate::study::Study;
use crate::{evaluation, finalist, margins, ranking};

pub async fn run(attempt: &Attempt) -> Result<Modeled, StageError> {
    let study = Study::prepare(attempt).await.map_err(quotable)?;
    attempt.progress("cross-validating candidate models").await;
    let mut search = Search::run(&study).await?;

    let (choice, finalist) = loop {
        let choice = search.choose(&study).await.map_err(quotable)?;
        attempt.progress(format!("training the winner: {}", choice.name.to_lowercase())).await;
        match finalist::train(&study, &choice).await? {
            Ok(finalist) => break (choice, finalist),
            Err(setback) => search.drop_member(&choice, setback),
        }
    };

    let margins = margins::from_residuals(&choice.out_of_fold, &study.folds.truth);
    let evaluation = evaluation::evaluate(&study, &choice.out_of_fold, &finalist.held_back, &margins).await?;
    let scored = if study.plan.ranks_rows {
        attempt.progress("ranking the rows").await;
        Some(ranking::rank(&study, &choice, &finalist, &evaluation).await?)
    } else {
        None
    };

    let mut caveats = study.caveats.clone();
    caveats.extend(search.caveats());
    caveats.extend(about_skill(&evaluation).into_iter().chain(about_reuse(attempt)));
    let verdict = if evaluation.beats_baseline { "beats" } else { "does not clearly beat" };
    attempt
        .progress(format!("the model {verdict} the baseline on {} held-back rows", thousands(evaluation.rows)))
        .await;
    Ok(Modeled {
        metric: if study.plan.task.has_classes() { Metric::LogLoss } else { Metric::Rmse },
        candidates: search.candidates(),
        chosen: choice.name,
        inputs: study.problem.input_names(),
        evaluation,
        importance: finalist.importance,
        holds_model_code: finalist.saved.holds_model_code(),
        saved_model: finalist.saved.file,
        margins,
        scored,
        caveats,
    })
}

/// Marks a refusal in the stage's own words, so that the report may quote it.
fn quotable(error: StageError) -> StageError {
    match error {
        StageError::Rejected(reason) => StageError::Rejected(format!("{NO_MODEL}{reason}")),
        other => other,
    }
}

fn about_reuse(attempt: &Attempt) -> Option<Caveat> {
    let is_scored =
        |done: &&AttemptSummary| done.stage == Stage::Model && matches!(done.outcome, Outcome::Passed { .. });
    let looks = attempt.task.history.iter().filter(is_scored).count() as u32 + attempt.spec.models_scored();
    fork::about_reuse(looks, "this score flatters")
}

fn about_skill(evaluation: &Evaluation) -> Option<Caveat> {
    let text = format!(
        "On {} held-back rows the model did not do clearly better than giving every row the same prediction. Do not \
         rely on its predictions.",
        thousands(evaluation.rows)
    );
    (!evaluation.beats_baseline).then(|| Caveat::general(CaveatKind::NoSkill, text))
}
