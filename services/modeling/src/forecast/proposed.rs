//! A method that a language model or a person writes. It is backtested as the built-in ones are, a job for each date.

use assay_agent::{Attempt, Brief, Craft, Job, Proposal, StageError, Verdict};
use assay_contracts::Digest;
use assay_contracts::fork::METHOD_STEP;
use assay_contracts::job::JobLimits;
use assay_contracts::plan::Aggregate;
use assay_contracts::stage::Stage;
use assay_table::series::Series;
use futures::future::try_join_all;
use serde_json::json;

use super::origin::{MOST_HISTORY, Origin, lines};
use crate::proposed::Design;

pub const PROMPTS: [&str; 2] = [include_str!("../../prompts/method.md"), include_str!("../../prompts/method_code.md")];

const OUTPUT: &str = "forecasts.json";
const SHOWN_PERIODS: usize = 150;
const JOB_SECONDS: u32 = 60;
/// A forecast further from zero than this many times the series' largest value has run away.
const WILD: f64 = 50.0;

/// By origin, then by series.
type Paths = Vec<Vec<Vec<f64>>>;

struct Method<'a> {
    attempt: &'a Attempt,
    series: &'a Series,
    table: &'a Digest,
    origins: &'a [&'a mut Origin],
}

/// Adds the method's forecasts to every origin, or to none. The first origin is the earliest backtest.
pub async fn add(
    attempt: &Attempt,
    series: &Series,
    table: &Digest,
    origins: &mut [&mut Origin],
) -> Result<(), StageError> {
    let craft = Method { attempt, series, table, origins };
    let (name, paths) = match attempt.spec.edits_of(Stage::Model).first() {
        Some(edit) => ("Edited method".to_owned(), attempt.propose_by_person(&craft, &edit.code).await?.product),
        None => match attempt.propose_by_model(&craft).await? {
            Some(accepted) => (accepted.proposal.design.name, accepted.product),
            None => return Ok(()),
        },
    };
    for (origin, paths) in origins.iter_mut().zip(paths) {
        origin.lines.iter_mut().zip(paths).for_each(|(line, path)| drop(line.forecasts.insert(name.clone(), path)));
        let histories = Vec::from_iter(lines(series).into_iter().map(|values| &values[..origin.at]));
        origin.reconcile(&histories, series.aggregate);
    }
    Ok(())
}

impl Craft for Method<'_> {
    type Design = Design;
    type Product = Paths;

    fn step(&self) -> String {
        METHOD_STEP.to_owned()
    }

    fn brief(&self) -> Brief {
        let (series, first) = (self.series, self.origins[0].at);
        let early =
            (first.saturating_sub(SHOWN_PERIODS)..first).map(|at| json!([series.moment(at).time, series.total[at]]));
        let context = json!({
            "goal": self.attempt.spec.goal,
            "period": series.unit(),
            "periods": series.total.len(),
            "periods_ahead": series.horizon,
            "season_lengths": series.seasons(),
            "series": series.parts.len().max(1),
            "values_are": if series.aggregate == Aggregate::Mean { "means" } else { "totals" },
            "early_values": self.attempt.shows_values().then(|| Vec::from_iter(early)),
        });
        Brief { design_instructions: PROMPTS[0], code_instructions: Some(PROMPTS[1]), context, ..Brief::default() }
    }

    fn playbook(&self) -> (Design, Option<String>) {
        let design = Design::new("Recent level", "The mean of the last three periods, carried forward.");
        (design, Some(include_str!("../../jobs/forecast_method.py").to_owned()))
    }

    fn review(&self, design: &Design) -> Result<(), String> {
        let lines = self.origins.iter().flat_map(|origin| &origin.lines);
        design.check(&Vec::from_iter(
            lines.flat_map(|line| line.forecasts.keys().chain(&line.failed)).map(String::as_str),
        ))
    }

    /// Only the earliest date's job has nothing to print that will be scored, so only its log goes back.
    async fn execute(&self, proposal: &Proposal<Design>) -> Result<Verdict<Paths>, StageError> {
        let first = match self.forecast(proposal, self.origins[0], true).await? {
            Ok(paths) => paths,
            Err(reason) => return Ok(Verdict::Regenerate(reason)),
        };
        let later = try_join_all(self.origins[1..].iter().map(|origin| self.forecast(proposal, origin, false))).await?;
        let all: Result<Paths, String> = [Ok(first)].into_iter().chain(later).collect();
        Ok(all.map_or_else(|reason| Verdict::Regenerate(format!("from a later date, {reason}")), Verdict::Pass))
    }
}

impl Method<'_> {
    async fn forecast(
        &self,
        proposal: &Proposal<Design>,
        origin: &Origin,
        tells_log: bool,
    ) -> Result<Result<Vec<Vec<f64>>, String>, StageError> {
        let (attempt, at, steps) = (self.attempt, origin.at, origin.lines[0].spread.len());
        let from = at.saturating_sub(MOST_HISTORY);
        let histories = Vec::from_iter(lines(self.series).into_iter().map(|values| &values[from..at]));
        let hours = self.series.hours(at + steps).map(|mut hours| hours.split_off(from));
        let request = json!({"series": histories, "steps": steps, "hours": hours});
        let request = attempt.recorder.json("history before an origin", &request, &[self.table]).await?;
        let limits =
            JobLimits { wall_seconds: JOB_SECONDS, cpu_seconds: JOB_SECONDS, output_mb: 16, ..Default::default() };
        let job =
            Job::new(proposal.code.clone().unwrap_or_default(), proposal.proposer).input("history.json", &request);
        let outputs = match attempt.run_job(METHOD_STEP, job.output(OUTPUT).limits(limits)).await? {
            Ok(outputs) => outputs,
            Err(error) => return Ok(Err(if tells_log { error.to_string() } else { error.failure.to_string() })),
        };
        let paths: Vec<Vec<f64>> =
            serde_json::from_slice(&attempt.artifacts.get(&outputs[OUTPUT]).await?).unwrap_or_default();
        if paths.len() != histories.len() || paths.iter().any(|path| path.len() != steps) {
            return Ok(Err("the forecasts have the wrong shape; end the script with `run(method)`".to_owned()));
        }
        let largest = histories.iter().copied().flatten().flatten().fold(1.0_f64, |most, value| most.max(value.abs()));
        let is_wild = paths.iter().flatten().any(|value| value.abs() > WILD * largest);
        Ok(if is_wild { Err("the forecast runs far beyond any value of the past".to_owned()) } else { Ok(paths) })
    }
}
