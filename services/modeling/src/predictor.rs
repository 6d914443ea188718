//! A model of a class or a number: candidates compete in cross-validation, and the winner is scored once.

use assay_agent::{Attempt, StageError};
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::modeling::{Evaluation, EvaluationDetail, Modeled};
use assay_contracts::plan::Metric;
use assay_contracts::stage::{Outcome, Stage};
use assay_contracts::wording::thousands;

use crate::search::Search;
use crate::study::Study;
use crate::{evaluation, finalist, margins, ranking};

/// A 90% prediction interval that holds fewer of the held-back values than this gets a caveat.
const POOR_COVERAGE: f64 = 0.8;

pub async fn run(attempt: &Attempt) -> Result<Modeled, StageError> {
    let study = Study::prepare(attempt).await?;
    attempt.progress("cross-validating candidate models").await;
    let mut search = Search::run(&study).await?;

    let (choice, finalist) = loop {
        let choice = search.choose(&study).await?;
        attempt.progress(format!("training the winner: {}", choice.name.to_lowercase())).await;
        match finalist::train(&study, &choice).await? {
            Ok(finalist) => break (choice, finalist),
            Err(setback) => search.drop_member(&choice, setback),
        }
    };

    let margins = margins::from_residuals(&choice.out_of_fold, &study.folds.truth);
    let evaluation = evaluation::evaluate(&study, &finalist.held_back, &margins).await?;
    let scored = if study.plan.ranks_rows {
        attempt.progress("ranking the rows").await;
        Some(ranking::rank(&study, &choice, &finalist, evaluation.beats_baseline).await?)
    } else {
        None
    };

    let mut caveats = study.caveats.clone();
    caveats.extend(search.caveats());
    caveats.extend(about_evaluation(attempt, &evaluation));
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

fn about_evaluation(attempt: &Attempt, evaluation: &Evaluation) -> Vec<Caveat> {
    let mut caveats = Vec::new();
    if !evaluation.beats_baseline {
        let text = format!(
            "On {} held-back rows the model did not do clearly better than giving every row the same prediction. Do \
             not rely on its predictions.",
            thousands(evaluation.rows)
        );
        caveats.push(Caveat::general(CaveatKind::NoSkill, text));
    }
    if let EvaluationDetail::Regression { coverage: coverage @ ..POOR_COVERAGE, .. } = evaluation.detail {
        let text = format!(
            "The 90% prediction intervals held only {} of the {} held-back values. Expect larger misses than they say.",
            thousands((coverage * evaluation.rows as f64).round() as u64),
            thousands(evaluation.rows)
        );
        caveats.push(Caveat::general(CaveatKind::Assumption, text));
    }
    let mut history = attempt.task.history.iter();
    if history.any(|done| done.stage == Stage::Model && matches!(done.outcome, Outcome::Passed { .. })) {
        let text = "An earlier model of this run was scored on the same held-back rows, so this score may flatter.";
        caveats.push(Caveat::general(CaveatKind::HoldoutReused, text));
    }
    caveats
}
