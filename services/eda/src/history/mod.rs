//! A series' trend, seasons and breaks. It uses every period, so the choice of a forecast never reads it.

use assay_agent::{Attempt, Job, StageError, blocking};
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::exploration::{FindingStatus, Interval};
use assay_contracts::forecasting::{History, Pattern, PatternTest, Shape};
use assay_contracts::plan::Plan;
use assay_contracts::record::Proposer;
use assay_contracts::wording::counted;
use assay_table::series::Series;
use serde::Deserialize;
use serde_json::json;

use crate::findings::holm;
use crate::{RESULT, run_step};

const JOB: &str = include_str!("../../jobs/history.py");
const CONFIRMED_BELOW: f64 = 0.05;

#[derive(Deserialize)]
struct Measured {
    shape: Shape,
    effect: f64,
    interval: Interval,
    /// Its name and p-value.
    test: Option<(String, f64)>,
}

pub async fn run(attempt: &Attempt) -> Result<History, StageError> {
    let (plan, cleaned): (Plan, Cleaned) = (attempt.input().await?, attempt.input().await?);
    let (file, target) = (attempt.artifacts.file(&cleaned.tables.labelled).await?, plan.subject().to_owned());
    let column = plan.target.clone().or(plan.time.clone());
    let series = blocking(move || {
        Series::read(&file, &plan).map_err(|error| match error {
            assay_table::Error::Unusable(text) => StageError::BadInput(text),
            other => other.into(),
        })
    })
    .await?;
    let periods = series.total.len();
    let request = json!({
        "values": series.total, "seasons": series.seasons(), "hours": series.hours(periods), "unit": series.unit(),
    });
    let request = attempt.recorder.json("series", &request, &[&cleaned.tables.labelled]).await?;
    let job = Job::new(JOB, Proposer::Playbook).input("series.json", &request).output(RESULT);
    let mut patterns = judge(run_step(attempt, "trend and seasons", job).await?);

    let mut caveats = series.caveats.clone();
    for pattern in &mut patterns {
        let Shape::Break { position, label } = &mut pattern.shape else { continue };
        *label = series.moment(*position).label;
        if periods - *position <= (2 * series.horizon).max(periods / 10) {
            let text = format!(
                "The level of {target} shifted recently, in {label}. The forecast has seen little of the new level, \
                and cannot tell whether it will last."
            );
            caveats.push(Caveat::new(CaveatKind::SmallSample, &column, text));
        }
    }
    let confirmed = patterns.iter().filter(|pattern| pattern.status == FindingStatus::Confirmed).count() as u64;
    let length = counted(periods as u64, &series.unit());
    attempt.progress(format!("{length}, with {}", counted(confirmed, "confirmed pattern"))).await;
    Ok(History { past: series.past(), patterns, caveats })
}

/// One correction spans all the tests. What has no test, or fails it, only describes this file.
fn judge(measured: Vec<Measured>) -> Vec<Pattern> {
    let p_values: Vec<f64> = measured.iter().filter_map(|one| Some(one.test.as_ref()?.1)).collect();
    let mut adjusted = holm(&p_values).into_iter();
    let judged = measured.into_iter().map(|Measured { shape, effect, interval, test }| {
        let test =
            test.and_then(|(method, p_value)| Some(PatternTest { method, p_value, p_adjusted: adjusted.next()? }));
        let passed = test.as_ref().is_some_and(|test| test.p_adjusted < CONFIRMED_BELOW);
        let status = if passed { FindingStatus::Confirmed } else { FindingStatus::Descriptive };
        Pattern { shape, status, effect, interval, test }
    });
    judged.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_corrected_test_confirms() {
        let measured = [None, Some(0.001), Some(0.04), Some(0.5)].map(|p_value| Measured {
            shape: Shape::Trend { per: "year".to_owned() },
            effect: 1.0,
            interval: [0.5, 1.5],
            test: p_value.map(|p_value| ("a test".to_owned(), p_value)),
        });
        let confirmed = judge(measured.into()).into_iter().map(|pattern| pattern.status == FindingStatus::Confirmed);
        assert_eq!(Vec::from_iter(confirmed), [false, true, false, false]);
    }
}
