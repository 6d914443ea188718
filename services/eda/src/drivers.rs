//! What goes with a class or a number: gates for leaks and wrong types, then hypotheses under one correction.

use assay_agent::{Attempt, Conclusion, StageError};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::exploration::{Bucket, Exploration, FindingStatus, GroupStat};
use assay_contracts::modeling::Problem;
use assay_contracts::outputs::Explored;
use assay_contracts::plan::Plan;
use assay_contracts::record::Proposer;
use assay_contracts::wording::thousands;
use serde::Deserialize;

use crate::findings::{self, Tested};
use crate::gates::{self, Screened};
use crate::hypothesis::Hypothesis;
use crate::survey::Survey;
use crate::{built_in, caveats, run_step, try_step};

#[derive(Deserialize)]
struct Described {
    overall: GroupStat,
    distribution: Vec<Bucket>,
    class: Option<String>,
    tests: Vec<Tested>,
}

pub async fn run(attempt: &Attempt) -> Result<Conclusion<Explored>, StageError> {
    let (plan, cleaned): (Plan, Cleaned) = (attempt.input().await?, attempt.input().await?);
    let problem = Problem::new(&plan, &cleaned, attempt.spec.options.seed);

    attempt.progress("looking for leaks and wrong types").await;
    let (left_out, mut caveats) = match gates::screen(attempt, &cleaned, &problem).await? {
        Screened::SendBack(feedback) => return Ok(Conclusion::SendBack(feedback)),
        Screened::Continue { left_out, caveats } => (left_out, caveats),
    };
    let problem = problem.without(&left_out);

    attempt.progress("testing each input against the target").await;
    let job = built_in(include_str!("../jobs/each_input.py"), &problem)
        .input("labelled.parquet", &cleaned.tables.labelled)
        .json("hypotheses.json", &Hypothesis::each_input(&problem));
    let described: Described = run_step(attempt, "test each input", job).await?;
    let mut families = vec![(Proposer::Playbook, described.tests)];

    let mut figures = Vec::new();
    let survey = Survey::new(attempt, &cleaned, &problem).await?;
    if let Some(accepted) = attempt.propose_by_model(&survey).await? {
        figures = accepted.product.figures;
        if !accepted.product.hypotheses.is_empty() {
            let job = built_in(include_str!("../jobs/held_back.py"), &problem)
                .input("inputs.parquet", &cleaned.tables.holdout_inputs)
                .input("labels.parquet", &cleaned.tables.holdout_labels)
                .json("hypotheses.json", &accepted.product.hypotheses);
            match try_step(attempt, "test on held-back rows", job).await? {
                Ok(tests) => families.push((Proposer::Model, tests)),
                Err(_) => caveats.push(caveats::untested_hypotheses()),
            }
        }
    }

    let judged = findings::judge(families);
    caveats.extend(caveats::about_target(&problem, &described.distribution));
    caveats.extend(caveats::about_dependence(&problem, judged.unsettled));
    let confirmed = judged.findings.iter().filter(|finding| finding.status == FindingStatus::Confirmed).count();
    let summary =
        format!("{} of {} hypotheses confirmed", thousands(confirmed as u64), thousands(judged.tests.len() as u64));
    attempt.progress(summary).await;
    Ok(Conclusion::Passed(Explored::Drivers(Box::new(Exploration {
        overall: described.overall,
        distribution: described.distribution,
        class: described.class,
        findings: judged.findings,
        tests: judged.tests,
        figures,
        left_out,
        caveats,
    }))))
}
