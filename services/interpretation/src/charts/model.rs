//! Charts of the model: how it did on the held-back rows, and what it relies on.

mod effects;
mod rivals;

use anyhow::Result;
use assay_contracts::appraisal::Band;
use assay_contracts::modeling::{Direction, EvaluationDetail, Modeled};

use super::spec::{self, Bar, Baseline};
use super::{MAX_BARS, Subject};
use crate::document::{Figure, Heading, Row, Table};
use crate::evidence::{Evidence, Origin};
use crate::format::{amount, capitalised, count, share};
use crate::story::Story;
use crate::wording;

const MAX_INPUTS: usize = 8;

/// The charts that only a model with skill gets.
pub fn of_skill(story: &Story, evidence: &Evidence) -> Result<Vec<(Subject, Figure)>> {
    let Some(modeled) = story.skilled() else { return Ok(Vec::new()) };
    let evaluation = &modeled.evaluation;
    let figures = [
        (Subject::Importance, importance(modeled)),
        (Subject::Effects, effects::effects(story)),
        (Subject::Rivals, rivals::rivals(evidence, evaluation)?.filter(|_| !evaluation.rivals.is_empty())),
        (Subject::Periods, rivals::periods(evaluation)),
    ];
    Ok(figures.into_iter().filter_map(|(subject, figure)| Some((subject, figure?))).collect())
}

pub fn performance(story: &Story, evidence: &Evidence, modeled: &Modeled) -> Result<Option<Figure>> {
    let (noun, evaluation) = (&story.sources.plan.row_noun, &modeled.evaluation);
    let title = |with_skill, without| evidence.fill(if evaluation.beats_baseline { with_skill } else { without });
    let (title, key, table, spec) = match &evaluation.detail {
        EvaluationDetail::Binary { events, fifths, .. } if !fifths.is_empty() => {
            let bars = fifths.iter().enumerate().map(|(at, band)| Bar {
                label: band_name(at, fifths.len()),
                value: band.actual,
                shown: share(band.actual),
                detail: format!("predicted {}", share(band.predicted)),
                interval: Some(band.interval),
                accent: at == 0 && evaluation.beats_baseline,
                rows: Some(band.rows),
                exact: None,
            });
            let overall = *events as f64 / evaluation.rows as f64;
            let baseline = Baseline { value: overall, label: format!("at random: {}", share(overall)) };
            (
                title(
                    "{event.cases} gather at the top of the model's ranking",
                    "The model's ranking does not clearly single out {event.cases}",
                )?,
                "Bars show what really happened in the held-back rows; thin lines are 95% intervals.",
                band_table(fifths, noun, share),
                spec::bars(&Vec::from_iter(bars), Some(baseline)),
            )
        }
        EvaluationDetail::Multiclass { confusion, accuracy, recall, .. } => {
            let classes = story.sources.cleaned.classes.iter().zip(confusion).enumerate();
            let tallies = classes
                .map(|(at, (class, row))| (class, row.get(at).copied().unwrap_or_default(), row.iter().sum::<u64>()));
            let has_hardest = clearly_hardest(tallies.clone().map(|(_, right, rows)| (right, rows)).collect());
            let mut bars: Vec<Bar> = tallies
                .zip(recall)
                .filter_map(|(tally, recall)| Some((tally, (*recall)?)))
                .map(|((class, right, rows), recall)| {
                    let (value, detail) = (recall.value, format!("{} of {}", count(right), count(rows)));
                    Bar {
                        label: class.clone(),
                        value,
                        shown: share(value),
                        detail,
                        interval: Some(recall.interval),
                        accent: evaluation.beats_baseline,
                        rows: Some(rows),
                        exact: None,
                    }
                })
                .collect();
            bars.sort_by(|left, right| right.value.total_cmp(&left.value));
            let columns = [
                Heading::text(story.sources.plan.target_name()),
                Heading::number("Named correctly"),
                Heading::number(capitalised(noun)),
            ];
            let table = Table::new(columns, bars.iter().map(share_row));
            let key = if bars.len() > MAX_BARS {
                "Held-back rows. Easier classes are in the table."
            } else {
                "The share of each class's held-back rows that was named correctly; thin lines are 95% intervals."
            };
            let baseline = Baseline { value: *accuracy, label: format!("overall: {}", share(*accuracy)) };
            let title = match bars.last().filter(|last| last.value < 1.0) {
                Some(last) if has_hardest => format!("The hardest to recognise is {}", wording::quoted(&last.label)),
                Some(_) => "No single class is clearly the hardest to recognise".to_owned(),
                None => "Every class that was tested was recognised".to_owned(),
            };
            (title.into(), key, table, spec::bars(&bars[bars.len().saturating_sub(MAX_BARS)..], Some(baseline)))
        }
        EvaluationDetail::Regression { fifths, points, .. } if !points.is_empty() => (
            title(
                "The model's estimates follow the actual {data.target}",
                "The model's estimates do not clearly follow the actual {data.target}",
            )?,
            "Each dot is a held-back row. On the dashed line, the estimate is exact.",
            band_table(fifths, noun, amount),
            spec::scatter(points),
        ),
        _ => return Ok(None),
    };
    Ok(Some(Figure::new(Origin::Evaluation, title, key, table, spec)))
}

fn share_row(bar: &Bar) -> Row {
    Row { rests_on: bar.rows, ..Row::named(&bar.label).number(bar.value, share).cell(bar.detail.as_str()) }
}

fn band_name(at: usize, bands: usize) -> String {
    match ["Top", "Second", "Middle", "Fourth", "Bottom"].get(at).filter(|_| bands == 5) {
        Some(name) => format!("{name} fifth"),
        None => format!("Part {} of {bands}", at + 1),
    }
}

fn band_table(bands: &[Band], noun: &str, show: fn(f64) -> String) -> Table {
    let [predicted, actual, interval, rows] =
        ["Predicted", "Actual", "95% interval", &capitalised(noun)].map(Heading::number);
    let lines = bands.iter().enumerate().map(|(at, band)| {
        let row = Row::named(band_name(at, bands.len())).number(band.predicted, show).number(band.actual, show);
        row.interval(band.interval, show).rows(band.rows)
    });
    Table::new([Heading::text("Ranking"), predicted, actual, interval, rows], lines)
}

fn importance(modeled: &Modeled) -> Option<Figure> {
    let inputs = modeled.importance.iter().filter(|input| input.share > 0.0).take(MAX_INPUTS).enumerate();
    let bars: Vec<Bar> = inputs
        .map(|(at, input)| Bar {
            label: input.column.clone(),
            value: input.share,
            shown: share(input.share),
            detail: match input.direction {
                Some(Direction::Up) => "higher: up",
                Some(Direction::Down) => "higher: down",
                Some(Direction::Mixed) => "higher: either way",
                None => "",
            }
            .to_owned(),
            accent: at == 0,
            ..Bar::default()
        })
        .collect();
    let columns = [Heading::text("Column"), Heading::number("Reliance"), Heading::text("Direction")];
    Some(Figure::new(
        Origin::Reliance,
        format!("The most weight goes to {}", bars.first()?.label),
        "Each column's share of the accuracy lost when it is shuffled, and where a higher value moves the result.",
        Table::new(columns, bars.iter().map(share_row)).without_blanks(),
        spec::bars(&bars, None),
    ))
}

/// Whether the class that is named correctly least often is two standard errors below the next. Each tally is the rows
/// named correctly, and all the class's rows.
fn clearly_hardest(tallies: Vec<(u64, u64)>) -> bool {
    let mut shares: Vec<(f64, f64)> = tallies
        .into_iter()
        .filter(|(_, rows)| *rows > 0)
        .map(|(right, rows)| (right as f64 / rows as f64, rows as f64))
        .collect();
    shares.sort_by(|left, right| left.0.total_cmp(&right.0));
    let [(worst, worst_rows), (next, next_rows), ..] = shares[..] else { return false };
    let pooled = (worst * worst_rows + next * next_rows) / (worst_rows + next_rows);
    next - worst > 2.0 * (pooled * (1.0 - pooled) * (1.0 / worst_rows + 1.0 / next_rows)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::clearly_hardest;

    #[test]
    fn a_class_is_the_hardest_only_by_a_clear_margin() {
        assert!(clearly_hardest(vec![(95, 100), (60, 100), (90, 100)]));
        assert!(!clearly_hardest(vec![(28, 30), (29, 30), (30, 30)]));
    }
}
