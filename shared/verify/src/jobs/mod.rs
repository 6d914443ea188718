//! The recorded jobs, run again in the sandbox, write what they wrote then.

mod sandbox;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::job::{JobFailure, JobRequest};
use assay_contracts::journal::JobCall;
use assay_contracts::outputs::Built;
use assay_contracts::stage::{Outcome, Stage};
use assay_contracts::wording::counted;
use futures::{StreamExt, TryStreamExt};

use self::sandbox::Sandbox;
use crate::record::{Record, Recorded, bytes, document, name_of};
use crate::{Difference, Engine, Options, Verification, saved_model};

const MOST_JOBS: usize = 10_000;

struct Planned<'a> {
    attempt: &'a Recorded<'a>,
    call: &'a JobCall,
    /// Set when the job ran with another toolkit than this version's.
    toolkit: Option<&'a Digest>,
}

#[derive(Default)]
struct Checked {
    differences: Vec<Difference>,
    /// Outputs that agree in their values, though not in their bytes.
    close: usize,
    /// Each recorded model whose bytes differ, and the one that was fitted in its place.
    refitted: Vec<(Digest, Digest)>,
}

pub async fn check(
    record: &Record<'_>,
    recomputed: &BTreeSet<usize>,
    engine: &impl Engine,
    options: &Options,
    found: &mut Verification,
) -> Result<String> {
    let planned = plan(record, recomputed, options, found).await?;
    let summary = format!("{} run again in the sandbox", counted(planned.len() as u64, "job"));
    if planned.len() > MOST_JOBS {
        found.differs("the run's jobs", planned.len(), format!("more than the {MOST_JOBS} that a run can have"));
        return Ok("none run".to_owned());
    }
    let sandbox = Sandbox { engine, artifacts: record.artifacts, tolerance: options.tolerance };
    // A recorded model could answer honestly when it is compared, and not when it is scored. So the jobs that open
    // one go last, and are given the models that were just fitted.
    let (opening, others): (Vec<_>, Vec<_>) =
        planned.into_iter().partition(|job| job.call.request.inputs.keys().any(|name| is_model(name)));
    let (mut refitted, mut close) = (BTreeMap::new(), 0);
    for jobs in [others, opening] {
        let checks = futures::stream::iter(&jobs).map(|job| job.check(&sandbox, &refitted));
        let all: Vec<Checked> = checks.buffered(options.jobs_at_once.max(1)).try_collect().await?;
        for checked in all {
            found.differences.extend(checked.differences);
            refitted.extend(checked.refitted);
            close += checked.close;
        }
    }
    if close > 0 {
        let (outputs, tolerance) = (counted(close as u64, "output"), options.tolerance);
        found.notes.push(format!("Within the tolerance of {tolerance:e}, though not byte for byte: {outputs}."));
    }
    if !refitted.is_empty() {
        found.notes.push(format!(
            "Compared by their predictions, because their bytes differ: {}. A model file is code, and could act \
             otherwise on other rows; the scores were checked with the models fitted here.",
            counted(refitted.len() as u64, "fitted model")
        ));
    }
    Ok(summary)
}

fn is_model(name: &str) -> bool {
    name.ends_with(".bin")
}

async fn plan<'a>(
    record: &'a Record<'_>,
    recomputed: &BTreeSet<usize>,
    options: &Options,
    found: &mut Verification,
) -> Result<Vec<Planned<'a>>> {
    let (own_toolkit, mut planned) = (Digest::of(assay_toolkit::archive()), Vec::new());
    let (mut skipped, mut has_other_toolkit) = (0, false);
    for attempt in &record.attempts {
        let (journal, name) = (&attempt.journal, name_of(attempt.summary));
        // Only a journal that the stage's code has confirmed can say which candidates lost.
        let losing = if options.all || !recomputed.contains(&attempt.position) {
            BTreeSet::new()
        } else {
            losing_jobs(record, attempt).await?
        };
        skipped += losing.len();
        let toolkit = journal.toolkit.as_ref().filter(|toolkit| **toolkit != own_toolkit);
        if toolkit.is_some() && journal.assay == assay_agent::version() {
            found.differs(format!("the toolkit of {name}"), "this version's", "another");
        }
        has_other_toolkit |= toolkit.is_some();
        for (_, call) in journal.jobs.iter().enumerate().filter(|(at, _)| !losing.contains(at)) {
            match call.result.failure.filter(|failure| depends_on_machine(*failure)) {
                Some(why) => found.notes.push(format!("Taken as recorded: in {name}, step \"{}\", {why}.", call.step)),
                None => planned.push(Planned { attempt, call, toolkit }),
            }
        }
    }
    if skipped > 0 {
        found.notes.push(format!(
            "Skipped: {} of candidate models that lost. Their scores were recomputed from their recorded \
             predictions; --all fits them again.",
            counted(skipped as u64, "job")
        ));
    }
    if has_other_toolkit {
        found.not_recomputed.push(
            "Some jobs ran with the folder's own copy of the toolkit, which is not this version's, on this version's \
             libraries. That shows what the recorded code gives, but not that it is Assay's code."
                .to_owned(),
        );
    }
    Ok(planned)
}

async fn losing_jobs(record: &Record<'_>, attempt: &Recorded<'_>) -> Result<BTreeSet<usize>> {
    let (Stage::Model, Outcome::Passed { output }) = (attempt.summary.stage, &attempt.journal.outcome) else {
        return Ok(BTreeSet::new());
    };
    let modeled = document::<Built>(record.artifacts, output).await?.ok().and_then(Built::predictor);
    Ok(modeled.map(|modeled| attempt.journal.losing_jobs(&modeled)).unwrap_or_default())
}

fn depends_on_machine(failure: JobFailure) -> bool {
    use JobFailure::{Cpu, Crashed, Disk, Memory, Processes, Refused, WallTime};
    matches!(failure, Memory | Cpu | WallTime | Disk | Processes | Crashed | Refused)
}

impl Planned<'_> {
    async fn check(&self, sandbox: &Sandbox<'_, impl Engine>, refitted: &BTreeMap<Digest, Digest>) -> Result<Checked> {
        let JobCall { step, request, result: recorded } = self.call;
        let place = format!("{}, step \"{step}\"", name_of(self.attempt.summary));
        let again = sandbox.run(with_refitted(sandbox, request, refitted).await?, self.toolkit).await?;
        let mut checked = Checked::default();
        match (recorded.failure, again) {
            (Some(_), Err(_)) => {}
            (Some(why), Ok(_)) => checked.differences.push(Difference::new(place, format!("that {why}"), "success")),
            (None, Err(why)) => checked.differences.push(Difference::new(place, "success", why)),
            (None, Ok(outputs)) if !outputs.keys().eq(recorded.outputs.keys()) => {
                checked.differences.push(Difference::new(place, "some outputs", "others"));
            }
            (None, Ok(outputs)) => {
                for ((name, was), now) in recorded.outputs.iter().zip(outputs.into_values()) {
                    if *was == now {
                        continue;
                    }
                    let difference = if is_model(name) {
                        sandbox.between_models(request, [was, &now], self.toolkit).await?
                    } else {
                        sandbox.between_files(name, [was, &now]).await?
                    };
                    match difference {
                        Some(found) => {
                            let place = format!("{place}, {name}, at {}", found.place);
                            checked.differences.push(Difference { place, ..found });
                        }
                        None if is_model(name) => checked.refitted.push((was.clone(), now)),
                        None => checked.close += 1,
                    }
                }
            }
        }
        Ok(checked)
    }
}

async fn with_refitted(
    sandbox: &Sandbox<'_, impl Engine>,
    request: &JobRequest,
    refitted: &BTreeMap<Digest, Digest>,
) -> Result<JobRequest> {
    let (artifacts, mut request) = (sandbox.artifacts, request.clone());
    for (_, input) in request.inputs.iter_mut().filter(|(name, _)| is_model(name) && !refitted.is_empty()) {
        if let Some(fresh) = refitted.get(input) {
            *input = fresh.clone();
            continue;
        }
        let file = bytes(artifacts, input).await?.map_err(|why| anyhow::anyhow!("cannot read a saved model: {why}"))?;
        let mut replacements = BTreeMap::new();
        for member in saved_model::split(&file).into_iter().flat_map(|(_, members)| members).map(Digest::of) {
            if let Some(fresh) = refitted.get(&member) {
                replacements.insert(member, artifacts.get(fresh).await?);
            }
        }
        if let Some(swapped) = saved_model::with_members(&file, &replacements) {
            *input = artifacts.put(swapped).await?;
        }
    }
    Ok(request)
}
