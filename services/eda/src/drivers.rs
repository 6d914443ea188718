//! What goes with a class or a number: gates for leaks and wrong types, then hypotheses under one correction.

use assay_agent::{Attempt, Conclusion, StageError};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::exploration::{Bucket, Exploration, FindingStatus, GroupStat};
use assay_contracts::fork::about_reuse;
use assay_contracts::modeling::Problem;
use assay_contracts::outputs::{Examined, Explored};
use assay_contracts::plan::Plan;
use assay_contracts::stage::Stage;
use assay_contracts::wording::thousands;
use futures::future::{try_join_all, try_join3};
use serde::Deserialize;

use crate::branches::{Branches, with_derived};
use crate::gates::{self, Screened};
use crate::hypothesis::Hypothesis;
use crate::inquiry::{self, Extended};
use crate::{SAMPLE_ROWS, built_in, caveats, findings, relations, run_step, try_step};

#[derive(Deserialize)]
struct Described {
    overall: GroupStat,
    distribution: Vec<Bucket>,
    class: Option<String>,
}

pub async fn run(attempt: &Attempt) -> Result<Conclusion<Examined>, StageError> {
    let (plan, cleaned): (Plan, Cleaned) = (attempt.input().await?, attempt.input().await?);
    let problem = Problem::new(&plan, &cleaned, attempt.spec.options.seed);

    attempt.progress("looking for leaks and wrong types").await;
    let (left_out, mut caveats) = match gates::screen(attempt, &cleaned, &problem).await? {
        Screened::SendBack(feedback) => return Ok(Conclusion::SendBack(feedback)),
        Screened::Continue { left_out, caveats } => (left_out, caveats),
    };
    let problem = problem.without(&left_out);
    let on_labelled = |source| built_in(source, &problem).input("labelled.parquet", &cleaned.tables.labelled);

    attempt.progress("testing hypotheses").await;
    let branches = Branches { attempt, cleaned: &cleaned, problem: &problem };
    let (described, mut families, interactions) = try_join3(
        run_step::<Described>(attempt, "describe the target", on_labelled(include_str!("../jobs/describe.py"))),
        try_join_all(Hypothesis::fixed(&problem).into_iter().map(|hypotheses| branches.fixed(hypotheses))),
        branches.interactions(),
    )
    .await?;
    families.push(interactions);

    let notes = inquiry::run(attempt, &plan, &cleaned, &problem, None).await?;
    let (suggested, recipes) = notes.to_test();
    // An approver's note can send a run back here after its own model was scored.
    let scored =
        attempt.task.history.iter().filter(|done| done.stage == Stage::Model && done.outcome.name() == "passed");
    let looks = if suggested.is_empty() { 0 } else { attempt.spec.models_scored() + scored.count() as u32 };
    caveats.extend(about_reuse(looks, "a finding that was tested on those rows alone may be chance"));
    let extended = Extended::of_all_rows(attempt, &cleaned.tables.labelled, &recipes).await?;
    families.extend(branches.suggested(suggested, &extended).await?);
    caveats.extend(families.iter_mut().filter_map(|family| family.caveat.take()));

    let mut judged = findings::judge(families, &attempt.spec.goal);
    let (positions, asked) = relations::to_measure(&judged);
    if positions.len() > 1 {
        attempt.progress("checking the findings against each other").await;
        let job = built_in(include_str!("../jobs/relate.py"), &extended.problem(&problem));
        let job = with_derived(job.input("labelled.parquet", &cleaned.tables.labelled), extended.file.as_ref());
        let job = job.json("findings.json", &asked).json("most_rows.json", &SAMPLE_ROWS);
        match try_step::<Vec<_>>(attempt, "relate findings", job).await? {
            Ok(measured) => relations::settle(&mut judged.findings, &positions, &measured),
            Err(error) => caveats.push(caveats::unrelated(error.failure)),
        }
    }

    caveats.extend(caveats::about_confounding(&problem, &judged.findings));
    caveats.extend(caveats::about_target(&problem, &described.distribution));
    caveats.extend(caveats::about_dependence(&problem, judged.unsettled));
    caveats.extend(caveats::about_sampling(described.overall.rows));
    let confirmed = judged.findings.iter().filter(|finding| finding.status == FindingStatus::Confirmed).count();
    let summary =
        format!("{} of {} hypotheses confirmed", thousands(confirmed as u64), thousands(judged.tests.len() as u64));
    attempt.progress(summary).await;
    let explored = Explored::Drivers(Box::new(Exploration {
        overall: described.overall,
        distribution: described.distribution,
        class: described.class,
        findings: judged.findings,
        tests: judged.tests,
        derived: extended.columns,
        left_out,
        caveats,
    }));
    Ok(Conclusion::Passed(Examined { explored, figures: notes.figures() }))
}
