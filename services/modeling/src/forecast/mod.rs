//! Forecasts, chosen by rolling backtests.

mod caveats;
mod origin;
mod paired;
mod proposed;
mod ranges;
mod schedule;
mod trial;

use std::ops::Range;

use assay_agent::{Attempt, JobError, StageError, blocking};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::forecasting::{Estimate, Forecast, Moment, Outlook, PartOutlook};
use assay_contracts::fork::about_reuse;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::plan::{Aggregate, Plan};
use assay_contracts::stage::Stage;
use assay_contracts::wording::counted;
use assay_table::series::Series;
use assay_table::spreadsheet_safe;
use futures::future::try_join_all;

use self::origin::{COMBINATION, Forecaster};
pub use self::proposed::PROMPTS;
use self::ranges::Ranges;
use self::schedule::Schedule;

pub async fn run(attempt: &Attempt) -> Result<Forecast, StageError> {
    let (plan, cleaned): (Plan, Cleaned) = (attempt.input().await?, attempt.input().await?);
    let table = &cleaned.tables.labelled;
    let file = attempt.artifacts.file(table).await?;
    let series = blocking(move || {
        Series::read(&file, &plan).map_err(|error| match error {
            assay_table::Error::Unusable(text) => StageError::BadInput(text),
            other => other.into(),
        })
    })
    .await?;
    let (values, lines) = (&series.total, origin::lines(&series));
    let (periods, horizon, budget) = (values.len(), series.horizon, attempt.spec.options.time_budget_seconds);
    let Schedule { window, backtests, held_back, lag } =
        Schedule::new(periods, horizon, &series.seasons(), lines.len(), budget);

    let is_testable =
        |at: &usize| values[..*at].iter().flatten().count() > 2 && values[*at..at + window].iter().any(Option::is_some);
    let held_back = held_back.filter(is_testable);
    let backtests = backtests.into_iter().filter(is_testable).map(|at| ("backtest", at, window));
    let mut wanted: Vec<_> = backtests.chain(held_back.map(|at| ("held-back forecast", at, window))).collect();
    attempt.progress(format!("testing forecasts from {}", counted(wanted.len() as u64, "past date"))).await;
    wanted.push(("forecast", periods, horizon));
    let forecaster = Forecaster { attempt, series: &series, table, lag };
    let mut jobs = Vec::new();
    for (step, at, steps) in wanted {
        jobs.push(forecaster.forecast(step, at, steps));
    }
    let mut ran = try_join_all(jobs).await?;
    let mut last = ran.pop().expect("the forecast itself is always run").map_err(JobError::fatal)?;
    let lost = ran.iter().filter(|origin| origin.is_err()).count();
    let mut tests: Vec<_> = ran.into_iter().flatten().collect();
    // Without a backtest, another method could never be chosen.
    if tests.first().is_some_and(|first| Some(first.at) != held_back) {
        proposed::add(attempt, &series, table, &mut Vec::from_iter(tests.iter_mut().chain([&mut last]))).await?;
    } else if !attempt.spec.edits_of(Stage::Model).is_empty() {
        return Err(StageError::BadInput(
            "the series is too short for a backtest, so your method cannot compete".into(),
        ));
    }
    let backtests = &tests[..tests.partition_point(|origin| Some(origin.at) != held_back)];

    let chosen = Some(trial::choose(backtests, values)).filter(|name| last.has(name)).unwrap_or(COMBINATION);
    let methods = trial::methods(backtests, &last, values);
    let trial = trial::judge(&tests, values, |at| series.moment(at).label).filter(|_| backtests.len() < tests.len());
    let comparable = comparable(periods, horizon, lag);
    let mut outlooks = lines.iter().enumerate().map(|(line, values)| {
        let before = comparable.clone().map(|range| &values[range]);
        outlook(ranges::around(&last, &tests, line, chosen, values), before, series.aggregate)
    });
    let total = outlooks.next().expect("the total is the first line");
    let parts: Vec<_> = series
        .parts
        .iter()
        .zip(outlooks)
        .map(|(part, outlook)| PartOutlook { name: part.name.clone(), outlook })
        .collect();
    let ahead: Vec<Moment> = (periods..periods + horizon).map(|at| series.moment(at)).collect();
    let file =
        attempt.recorder.bytes(ArtifactKind::Report, "forecast.csv", csv(&ahead, &total, &parts)?, &[table]).await?;
    attempt.progress(format!("{} forecast", counted(horizon as u64, &series.unit()))).await;
    let mut caveats = caveats::of(&series, window, trial.as_ref(), &methods, lost);
    caveats.extend(about_reuse(attempt.spec.models_scored(), "this forecast's test flatters"));
    Ok(Forecast {
        past: series.past(),
        ahead,
        total,
        parts,
        comparable: comparable.map(|range| [series.moment(range.start), series.moment(range.end - 1)]),
        chosen: chosen.to_owned(),
        caveats,
        methods,
        baseline_lag: lag as u64,
        trial,
        file,
    })
}

/// The latest periods that start at the same point of the cycle as the forecast, and are as many.
fn comparable(periods: usize, horizon: usize, lag: usize) -> Option<Range<usize>> {
    periods.checked_sub(horizon.next_multiple_of(lag)).map(|start| start..start + horizon)
}

fn outlook(Ranges { points, sum }: Ranges, before: Option<&[Option<f64>]>, aggregate: Aggregate) -> Outlook {
    let divisor = if aggregate == Aggregate::Mean { points.len() as f64 } else { 1.0 };
    let before = before.and_then(|values| values.iter().copied().sum::<Option<f64>>());
    let overall = Estimate { value: sum.value / divisor, range: sum.range.map(|end| end / divisor) };
    Outlook { points, overall, before: before.map(|sum| sum / divisor) }
}

/// With several series, a `series` column names each, and is empty for all together.
fn csv(ahead: &[Moment], total: &Outlook, parts: &[PartOutlook]) -> anyhow::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let skipped = usize::from(parts.is_empty());
    writer.write_record(&["series", "time", "value", "lower", "upper"][skipped..])?;
    for (name, outlook) in [("", total)].into_iter().chain(parts.iter().map(|part| (part.name.as_str(), &part.outlook)))
    {
        for (moment, Estimate { value, range }) in ahead.iter().zip(&outlook.points) {
            let [value, lower, upper] = [*value, range[0], range[1]].map(|number| number.to_string());
            writer.write_record(
                &[spreadsheet_safe(name).to_string(), moment.time.clone(), value, lower, upper][skipped..],
            )?;
        }
    }
    Ok(writer.into_inner()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_comparison_is_with_the_same_part_of_the_cycle() {
        assert_eq!(comparable(36, 3, 12), Some(24..27));
        assert_eq!(comparable(100, 30, 7), Some(65..95));
        assert_eq!(comparable(10, 12, 1), None);
    }
}
