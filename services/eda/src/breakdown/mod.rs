//! Breaks a measure down by segment and period. It is all arithmetic on every row, so no job runs.

mod calendar;
mod caveats;
mod comparison;
mod counts;
mod dimension;
mod export;
mod lens;
mod parts;
mod scrutiny;
mod search;
mod study;
#[cfg(test)]
mod tests;
mod views;

use assay_agent::{Attempt, StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::breakdown::{Amounts, Breakdown, Sought};
use assay_contracts::cleaning::{Cleaned, Mask};
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::plan::{Aggregate, Focus, Plan, Role};
use assay_contracts::profile::ColumnType;
use assay_contracts::wording::counted;
use assay_table::Frame;
use assay_table::series::with_whole_dates;

use self::search::Cut;
use self::study::{Request, Study};

pub async fn run(attempt: &Attempt) -> Result<Breakdown, StageError> {
    let (plan, cleaned): (Plan, Cleaned) = (attempt.input().await?, attempt.input().await?);
    let mentions_people = |name: &String| {
        cleaned.recipe.masking.as_ref().is_some_and(|masking| masking.columns.get(name) == Some(&Mask::Mentions))
    };
    let inputs =
        cleaned.columns.iter().filter(|column| matches!(column.role, Role::Feature | Role::Time | Role::Group));
    let is_part = |name: &String| plan.time_parts.iter().any(|part| part.column == *name);
    let inputs = inputs.filter(|column| !mentions_people(&column.name) && !is_part(&column.name)).map(|column| {
        // Numbers that name things have no order worth cutting.
        let kind = match column.role {
            Role::Group => ColumnType::Category,
            Role::Time if !plan.time_parts.is_empty() => ColumnType::Date,
            _ => column.kind,
        };
        (column.name.clone(), kind)
    });
    let request = Request {
        measure: plan.subject().to_owned(),
        aggregate: plan.aggregate.unwrap_or(Aggregate::Sum),
        focus: plan.focus.unwrap_or(Focus::High),
        time: plan.time.clone(),
        inputs: inputs.collect(),
        included: attempt.spec.options.include.clone(),
        goal: attempt.spec.goal.clone(),
    };
    attempt.progress("breaking the measure down").await;
    let file = attempt.artifacts.file(&cleaned.tables.labelled).await?;
    let (breakdown, lines) = blocking(move || {
        let time = plan.time.as_deref().unwrap_or_default();
        break_down(&with_whole_dates(Frame::read(&file)?, time, &plan.time_parts)?, &request)
    })
    .await?;
    attempt.recorder.bytes(ArtifactKind::Report, "breakdown by segment", lines, &[&cleaned.tables.labelled]).await?;
    let columns = counted(breakdown.dimensions.len() as u64, "column");
    attempt.progress(format!("{} compared, in {columns}", counted(breakdown.compared, "segment"))).await;
    Ok(breakdown)
}

/// Also returns the content of `breakdown.csv`.
fn break_down(table: &Frame, request: &Request) -> Result<(Breakdown, Vec<u8>), StageError> {
    let mut study = Study::prepare(table, request)?;
    let mut found = if study.spreads_rows() { counts::leaders(&study) } else { search::leaders(&study) };
    // Some rows lose, but no segment does: what is left to say is where the total is weakest.
    if study.lens.sought == Sought::Loss && found.leaders.is_empty() {
        study.lens.sought = Sought::Low;
        found = search::leaders(&study);
    }

    let (mut taken, mut leaders) = (vec![false; study.values.len()], Vec::new());
    for Cut { spans, stands_out, .. } in &found.leaders {
        let slice = scrutiny::slice(&study, spans, *stands_out, &taken);
        taken.iter_mut().enumerate().for_each(|(row, taken)| *taken |= study.meets(spans, row));
        leaders.push(slice);
    }
    let (whole, rest) = (study.lens.amounts(&study.lens.whole), study.lens.amounts(&study.tally(|row| !taken[row])));
    let views = views::views(&study, &found);
    reconcile(&study, &whole, leaders.iter().map(|slice| &slice.amounts).chain([&rest]))?;
    views.iter().try_for_each(|view| reconcile(&study, &whole, view.lines.iter().map(|line| &line.amounts)))?;

    let lines = export::csv(&study, &leaders, &rest, &whole)?;
    let mut breakdown = Breakdown {
        sought: study.lens.sought,
        aggregate: request.aggregate,
        periods: study.periods.clone(),
        period_unit: study.unit.map(|unit| unit.name().to_owned()),
        whole,
        leaders,
        rest,
        views,
        dimensions: study.dimensions.iter().map(|dimension| dimension.name.clone()).collect(),
        unused: study.unused.clone(),
        compared: found.compared,
        table: Digest::of(&lines),
        caveats: study.caveats.clone(),
    };
    breakdown.caveats.extend(caveats::about(&breakdown, &study, &request.measure));
    Ok((breakdown, lines))
}

/// Rows must add up exactly, and amounts to within the rounding of floating point.
fn reconcile<'a>(study: &Study, whole: &Amounts, parts: impl Iterator<Item = &'a Amounts>) -> Result<(), StageError> {
    let (rows, total) = parts.fold((0, 0.0), |(rows, total), part| (rows + part.rows, total + part.contribution));
    if rows == whole.rows && (total - whole.contribution).abs() <= 1e-9 * study.lens.scale() {
        return Ok(());
    }
    Err(StageError::Rejected("the segments do not add up to the whole".to_owned()))
}
