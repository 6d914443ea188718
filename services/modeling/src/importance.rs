//! What each source column adds, by shuffling it in the last training fold. The job sees no label.

use assay_agent::{StageError, blocking};
use assay_contracts::modeling::{Direction, Importance};
use assay_contracts::profile::ROW_ID;
use assay_table::Frame;

use crate::jobs::{Rows, Saved, Tried};
use crate::scores::{Scores, Truth, mean};
use crate::search::Choice;
use crate::study::{Study, shuffled};

/// The work grows with the square of the columns, so a wider table is first shuffled in blocks.
const MOST_SHUFFLES: usize = 100;
const BLOCKS: usize = 40;
const CELLS: usize = 1_500_000;
const ROWS_A_SECOND: usize = 200;
const ROWS_AT_ANY_BUDGET: usize = 6000;
const FEWEST_ROWS: usize = 100;
const MOST_ROWS: usize = 1000;
/// The net share of the movement in predictions that must go one way.
const ONE_WAY: f64 = 0.8;

/// Some rows, with these columns taken from other rows.
pub struct Variant {
    pub columns: Vec<String>,
    pub donors: Vec<usize>,
}

/// What shuffling some columns did.
struct Effect {
    columns: Vec<String>,
    added_loss: f64,
    direction: Option<Direction>,
}

pub async fn measure(study: &Study<'_>, choice: &Choice) -> Tried<Vec<Importance>> {
    let members: Vec<_> = choice.members.iter().map(|member| (member.weight, &member.last_fold_model)).collect();
    let model = Saved::calibrated(study.attempt, &members, choice.calibration.as_ref(), choice.author()).await?;
    let mut columns = study.problem.input_names();
    if columns.len() > MOST_SHUFFLES {
        let blocks = columns.chunks(columns.len().div_ceil(BLOCKS)).map(<[_]>::to_vec).collect();
        let effects = match shuffle(study, &model, blocks).await? {
            Ok(effects) => effects,
            Err(failure) => return Ok(Err(failure)),
        };
        let most = effects[0].columns.len().max(BLOCKS);
        columns = effects.into_iter().flat_map(|effect| effect.columns).take(most).collect();
    }
    let mut effects = match shuffle(study, &model, columns.into_iter().map(|column| vec![column]).collect()).await? {
        Ok(effects) => effects,
        Err(failure) => return Ok(Err(failure)),
    };
    effects.retain(|effect| effect.added_loss > 0.0 && effect.added_loss.is_finite());
    let total: f64 = effects.iter().map(|effect| effect.added_loss).sum();
    let importance = |Effect { columns, added_loss, direction }| Importance {
        column: columns.concat(),
        share: added_loss / total,
        direction,
        curve: None,
    };
    crate::effects::add_curves(study, &model, effects.into_iter().map(importance).collect()).await
}

/// How many rows one job may predict. An ensemble can be slow, so this grows with the budget.
pub fn affordable_rows(study: &Study<'_>) -> usize {
    let budget = study.attempt.spec.options.time_budget_seconds as usize;
    (ROWS_AT_ANY_BUDGET + budget * ROWS_A_SECOND).min(CELLS / study.problem.inputs.len())
}

/// Positions of rows of the last fold. A small fold is gone through several times, in a new order each time.
pub fn draw(study: &Study<'_>, length: usize, stream: u64) -> Vec<usize> {
    let fold = &study.last_fold().asked;
    let seed = |pass: u64| u64::from(study.problem.seed) << 32 | pass << 1 | stream;
    (0..).flat_map(|pass| shuffled(fold.len(), fold.len(), seed(pass))).take(length).map(|at| fold[at]).collect()
}

/// The predictions for `rows` under each variant, from one job.
pub async fn predict(study: &Study<'_>, model: &Saved, rows: &[usize], wanted: Vec<Variant>) -> Tried<Vec<Scores>> {
    let (inputs, positions) = (study.inputs_of(&study.search)?, rows.to_vec());
    let table = blocking(move || variants(&inputs, &positions, &wanted)).await?;
    let table = Rows::store(study.attempt, &table, &study.cleaned.tables.train).await?;
    Ok(study.predict(model, &table).await?.map(|Scores { width, values }| {
        values.chunks(rows.len() * width).map(|part| Scores { width, values: part.to_vec() }).collect()
    }))
}

/// Predicts some rows as they are, and once more for each set of columns shuffled. The largest effect comes first.
async fn shuffle(study: &Study<'_>, model: &Saved, sets: Vec<Vec<String>>) -> Tried<Vec<Effect>> {
    let inputs = &study.search;
    let length = (affordable_rows(study) / (sets.len() + 1)).clamp(FEWEST_ROWS, MOST_ROWS);
    let (rows, donors) = (draw(study, length, 0), draw(study, length, 1));
    let wanted =
        [Vec::new()].into_iter().chain(sets.clone()).map(|columns| Variant { columns, donors: donors.clone() });
    let parts = match predict(study, model, &rows, Vec::from_iter(wanted)).await? {
        Ok(parts) => parts,
        Err(failure) => return Ok(Err(failure)),
    };

    let truth = Truth::read(&study.search, &study.problem)?.take(&rows);
    let loss = |part: &Scores| mean(&truth.row_losses(part.rows()));
    let shown = if study.problem.classes.is_empty() { Some(0) } else { study.problem.positive_index() };
    let mut effects = Vec::new();
    for (columns, part) in sets.into_iter().zip(&parts[1..]) {
        let direction = shown.zip(inputs.column(&columns[0])?.numbers()).and_then(|(shown, values)| {
            let step = |at: usize| {
                Some((values[donors[at]]? - values[rows[at]]?, part.row(at)[shown] - parts[0].row(at)[shown]))
            };
            direction((0..length).filter_map(step))
        });
        effects.push(Effect { columns, added_loss: loss(part) - loss(&parts[0]), direction });
    }
    effects.sort_by(|left, right| right.added_loss.total_cmp(&left.added_loss));
    Ok(Ok(effects))
}

/// `rows` once for each variant.
fn variants(inputs: &Frame, rows: &[usize], wanted: &[Variant]) -> Result<Frame, StageError> {
    let mut table = Frame::new().with(ROW_ID, Vec::from_iter(0..(rows.len() * wanted.len()) as i64))?;
    for name in inputs.names().into_iter().filter(|name| *name != ROW_ID) {
        let mut positions: Vec<usize> = Vec::new();
        for Variant { columns, donors } in wanted {
            positions.extend(if columns.iter().any(|column| column == name) { donors.as_slice() } else { rows });
        }
        table = table.with(name, inputs.column(name)?.take(&positions)?)?;
    }
    Ok(table)
}

/// From pairs of a change in the input and the change in the prediction that followed.
pub fn direction(steps: impl Iterator<Item = (f64, f64)>) -> Option<Direction> {
    let (mut net, mut total) = (0.0, 0.0);
    for (input, prediction) in steps.filter(|(input, _)| input.abs() > 0.0) {
        net += input.signum() * prediction;
        total += prediction.abs();
    }
    (total > 0.0).then(|| match net / total {
        ONE_WAY.. => Direction::Up,
        share if share <= -ONE_WAY => Direction::Down,
        _ => Direction::Mixed,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn direction_of(curve: fn(f64) -> f64) -> Option<Direction> {
        let points = || (-3..=3).map(f64::from);
        direction(points().flat_map(|from| points().map(move |to| (to - from, curve(to) - curve(from)))))
    }

    #[test]
    fn direction_follows_the_curve() {
        assert_eq!(direction_of(f64::exp), Some(Direction::Up));
        assert_eq!(direction_of(|x| -x), Some(Direction::Down));
        assert_eq!(direction_of(|x| x * x), Some(Direction::Mixed));
        assert_eq!(direction_of(|_| 1.0), None);
    }

    #[test]
    fn each_variant_changes_only_its_own_columns() {
        let inputs = Frame::new().with("a", vec!["a0", "a1"]).unwrap().with("b", vec!["b0", "b1"]).unwrap();
        let wanted = ["", "a", "b"].map(|name| Variant { columns: vec![name.to_owned()], donors: vec![1] });
        let table = variants(&inputs, &[0], &wanted).unwrap();
        let cells = |name| table.texts(name).unwrap().into_iter().flatten().collect::<Vec<_>>();
        assert_eq!([cells("a"), cells("b")], [["a0", "a1", "a0"], ["b0", "b0", "b1"]]);
    }
}
