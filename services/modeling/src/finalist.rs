//! Trains the winner for its test and for use. All that can fail comes before its score is known.

use assay_agent::StageError;
use assay_contracts::Digest;
use assay_contracts::modeling::Importance;
use futures::future::{try_join_all, try_join3};

use crate::importance;
use crate::jobs::{Failure, Rows, Saved};
use crate::scores::Scores;
use crate::search::{Choice, Setback};
use crate::study::Study;

/// The rows on which a saved model must repeat its predictions.
const PROBE_ROWS: usize = 200;
const UNSTABLE: &str = "the model predicts differently after it is saved and loaded";

/// The inner error drops a candidate; the outer one is trouble with the service.
type Checked<T> = Result<Result<T, Setback>, StageError>;

pub struct Finalist {
    /// From a model that learnt from training rows only.
    pub held_back: Scores,
    /// Refitted on the held-back rows too.
    pub saved: Saved,
    pub importance: Vec<Importance>,
}

pub async fn train(study: &Study<'_>, choice: &Choice) -> Checked<Finalist> {
    let probe = study.ask(&study.search, &Vec::from_iter(0..study.search.len().min(PROBE_ROWS))).await?;
    let (held_back, saved, importance) = try_join3(
        predict_held_back(study, choice, &probe),
        refit(study, choice, &probe),
        importance::measure(study, choice),
    )
    .await?;
    let importance = importance.map_err(Setback::of_any_member);
    Ok(held_back.and_then(|held_back| Ok(Finalist { held_back, saved: saved?, importance: importance? })))
}

/// Fits every member on `table`. The scores are the blend's for `rows`, before it was saved.
pub async fn fit(study: &Study<'_>, choice: &Choice, table: &Digest, rows: &Rows) -> Checked<(Saved, Scores)> {
    let results = try_join_all(choice.members.iter().map(|member| study.fit(&member.script, table, rows))).await?;
    let mut fitted = Vec::new();
    for (position, result) in results.into_iter().enumerate() {
        match result {
            Ok(member) => fitted.push((choice.members[position].weight, member)),
            Err(failure) => return Ok(Err(Setback { member: Some(position), failure })),
        }
    }
    let files: Vec<_> = fitted.iter().map(|(weight, member)| (*weight, &member.model)).collect();
    let scores: Vec<_> = fitted.iter().map(|(weight, member)| (*weight, &member.scores)).collect();
    let saved = Saved::calibrated(study.attempt, &files, choice.calibration.as_ref(), choice.author()).await?;
    Ok(Ok((saved, choice.calibrate(Scores::weighted(&scores)))))
}

async fn predict_held_back(study: &Study<'_>, choice: &Choice, probe: &Rows) -> Checked<Scores> {
    Ok(match fit(study, choice, &study.train_file, probe).await? {
        Ok((saved, _)) => study.predict(&saved, &study.held_back).await?.map_err(Setback::of_any_member),
        Err(setback) => Err(setback),
    })
}

async fn refit(study: &Study<'_>, choice: &Choice, probe: &Rows) -> Checked<Saved> {
    let (saved, before) = match fit(study, choice, &study.labelled_file, probe).await? {
        Ok(fitted) => fitted,
        Err(setback) => return Ok(Err(setback)),
    };
    Ok(match study.predict(&saved, probe).await? {
        Ok(after) if after.agrees_with(&before) => Ok(saved),
        Ok(_) => Err(Setback::of_any_member(Failure::Invalid(UNSTABLE.to_owned()))),
        Err(failure) => Err(Setback::of_any_member(failure)),
    })
}

impl Setback {
    fn of_any_member(failure: Failure) -> Self {
        Self { member: None, failure }
    }
}
