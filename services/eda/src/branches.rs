//! The jobs that test hypotheses. One that fails costs only its own, and they still count in the correction.

use assay_agent::{Attempt, Job, JobError, StageError};
use assay_contracts::Digest;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::exploration::Pattern;
use assay_contracts::modeling::Problem;
use assay_contracts::record::Proposer;
use serde::{Deserialize, Serialize};

use crate::findings::{Family, Tested};
use crate::hypothesis::{Factor, Hypothesis};
use crate::inquiry::Extended;
use crate::{RESULT, SAMPLE_ROWS, built_in, caveats, try_step};

pub struct Branches<'a> {
    pub attempt: &'a Attempt,
    pub cleaned: &'a Cleaned,
    pub problem: &'a Problem,
}

/// Halves a column, by a level that is set apart or by a cut.
#[derive(Serialize, Deserialize)]
struct Side {
    column: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cut: Option<f64>,
}

impl Branches<'_> {
    /// For hypotheses that were fixed before looking at any row.
    pub async fn fixed(&self, (step, hypotheses): (String, Vec<Hypothesis>)) -> Result<Family, StageError> {
        let job = built_in(include_str!("../jobs/all_rows.py"), self.problem)
            .input("labelled.parquet", &self.cleaned.tables.labelled)
            .json("hypotheses.json", &hypotheses);
        Ok(family(Proposer::Playbook, false, hypotheses, try_step(self.attempt, &step, job).await?))
    }

    pub async fn interactions(&self) -> Result<Family, StageError> {
        let job = built_in(include_str!("../jobs/choose_interactions.py"), self.problem)
            .input("train.parquet", &self.cleaned.tables.train)
            .json("most_rows.json", &SAMPLE_ROWS);
        let pairs: Vec<[Side; 2]> = match try_step(self.attempt, "choose interactions", job).await? {
            Ok(pairs) => pairs,
            Err(error) => return Ok(family(Proposer::Playbook, true, Vec::new(), Err(error))),
        };
        let job = self.on_held_back(include_str!("../jobs/confirm_interactions.py")).json("hypotheses.json", &pairs);
        let crossed = |pair: [Side; 2]| Hypothesis {
            factors: pair.map(|side| Factor::whole(&side.column)).into(),
            pattern: Pattern::Interaction,
        };
        let hypotheses = pairs.into_iter().map(crossed).collect();
        self.held_back(Proposer::Playbook, "test interactions on held-back rows", hypotheses, job).await
    }

    /// For hypotheses that an inquiry drew from the training rows: a family for each author.
    pub async fn suggested(
        &self,
        suggested: Vec<(Proposer, Hypothesis)>,
        extended: &Extended,
    ) -> Result<Vec<Family>, StageError> {
        let problem = extended.problem(self.problem);
        let (branches, mut families) = (Branches { problem: &problem, ..*self }, Vec::new());
        for proposer in [Proposer::Model, Proposer::Person] {
            let own = suggested.iter().filter(|(author, _)| *author == proposer).map(|(_, own)| own.clone());
            let (hypotheses, underived): (Vec<_>, Vec<_>) =
                own.partition(|own| own.check(&problem, &extended.columns).is_ok());
            let job = with_derived(branches.on_held_back(include_str!("../jobs/held_back.py")), extended.file.as_ref());
            let job = job.json("hypotheses.json", &hypotheses);
            let mut family = self.held_back(proposer, "test on held-back rows", hypotheses, job).await?;
            family.tests.extend(underived.into_iter().map(Tested::not));
            families.push(family);
        }
        Ok(families)
    }

    fn on_held_back(&self, source: &str) -> Job {
        built_in(source, self.problem)
            .input("inputs.parquet", &self.cleaned.tables.holdout_inputs)
            .input("labels.parquet", &self.cleaned.tables.holdout_labels)
    }

    async fn held_back(
        &self,
        proposer: Proposer,
        step: &str,
        hypotheses: Vec<Hypothesis>,
        job: Job,
    ) -> Result<Family, StageError> {
        let result = if hypotheses.is_empty() { Ok(Vec::new()) } else { try_step(self.attempt, step, job).await? };
        Ok(family(proposer, true, hypotheses, result))
    }
}

pub fn with_derived(job: Job, derived: Option<&Digest>) -> Job {
    derived.into_iter().fold(job, |job, derived| job.input("derived.parquet", derived))
}

/// Results that may be shown to a language model. None are logged, and none can confirm anything.
pub async fn on_training(
    attempt: &Attempt,
    step: &str,
    problem: &Problem,
    train: &Digest,
    derived: Option<&Digest>,
    hypotheses: &[Hypothesis],
) -> Result<Vec<Tested>, StageError> {
    if hypotheses.is_empty() {
        return Ok(Vec::new());
    }
    let job = built_in(include_str!("../jobs/on_training.py"), problem).input("train.parquet", train);
    let job = with_derived(job, derived).json("hypotheses.json", &hypotheses).json("most_rows.json", &SAMPLE_ROWS);
    match attempt.run_job(step, job).await? {
        Ok(outputs) => Ok(attempt.artifacts.get_json(&outputs[RESULT]).await?),
        Err(_) => Ok(Vec::new()),
    }
}

fn family(
    proposer: Proposer,
    held_back_only: bool,
    hypotheses: Vec<Hypothesis>,
    result: Result<Vec<Tested>, JobError>,
) -> Family {
    let (caveat, tests) = match result {
        Ok(tests) => (None, tests),
        Err(error) => {
            (Some(caveats::untested(&hypotheses, error.failure)), hypotheses.into_iter().map(Tested::not).collect())
        }
    };
    Family { proposer, held_back_only, tests, caveat }
}

#[cfg(test)]
mod tests {
    use assay_contracts::caveat::CaveatKind;
    use assay_contracts::job::JobFailure;

    use super::*;
    use crate::findings::judge;
    use crate::findings::tests::{fixed, tested};
    use crate::hypothesis::tests::problem;

    #[test]
    fn a_failed_branch_is_reported_and_still_counts_in_the_correction() {
        let error = JobError { code: Digest::of("code"), failure: JobFailure::Memory, log_tail: String::new() };
        let (_, hypotheses) = Hypothesis::fixed(&problem()).remove(0);
        let failed = family(Proposer::Playbook, false, hypotheses, Err(error));
        let caveat = failed.caveat.clone().unwrap();
        assert_eq!((caveat.kind, caveat.columns.join(" ")), (CaveatKind::Incomplete, "pm10 town 7".to_owned()));
        let judged = judge(vec![failed, fixed(vec![tested("other", 0.01, 0.1)])], "");
        assert_eq!((judged.tests.len(), judged.findings.len()), (4, 1));
        assert!((judged.findings[0].p_adjusted - 0.04).abs() < 1e-12);
    }
}
