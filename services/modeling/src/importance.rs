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
const FEWEST_ROWS: usize = 100;
const MOST_ROWS: usize = 1000;
/// The net share of the movement in predictions that must go one way.
const ONE_WAY: f64 = 0.8;

/// What shuffling some columns did.
struct Effect {
    columns: Vec<String>,
    added_loss: f64,
    direction: Option<Direction>,
}

pub async fn measure(study: &Study<'_>, choice: &Choice) -> Tried<Vec<Importance>> {
    let members: Vec<_> = choice.members.iter().map(|member| (member.weight, &member.last_fold_model)).collect();
    let model = Saved::join(study.attempt, &members, choice.author()).await?;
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
    let effects = shuffle(study, &model, columns.into_iter().map(|column| vec![column]).collect()).await?;
    Ok(effects.map(|mut effects| {
        effects.retain(|effect| effect.added_loss > 0.0 && effect.added_loss.is_finite());
        let total: f64 = effects.iter().map(|effect| effect.added_loss).sum();
        let importance = |Effect { columns, added_loss, direction }| Importance {
            column: columns.concat(),
            share: added_loss / total,
            direction,
        };
        effects.into_iter().map(importance).collect()
    }))
}

/// Predicts some rows as they are, and once more for each set of columns shuffled. The largest effect comes first.
async fn shuffle(study: &Study<'_>, model: &Saved, sets: Vec<Vec<String>>) -> Tried<Vec<Effect>> {
    let (fold, inputs) = (&study.last_fold().asked, study.inputs_of(&study.search)?);
    let length = (CELLS / (sets.len() * study.problem.inputs.len())).clamp(FEWEST_ROWS, MOST_ROWS);
    // A small fold is gone through several times, in a new order each time.
    let draw = |stream: u64| -> Vec<usize> {
        let seed = |pass: u64| u64::from(study.problem.seed) << 32 | pass << 1 | stream;
        (0..).flat_map(|pass| shuffled(fold.len(), fold.len(), seed(pass))).take(length).map(|at| fold[at]).collect()
    };
    let (rows, donors) = (draw(0), draw(1));
    let variants = {
        let (inputs, sets, rows, donors) = (inputs.clone(), sets.clone(), rows.clone(), donors.clone());
        blocking(move || variants(&inputs, &sets, &rows, &donors)).await?
    };
    let variants = Rows::store(study.attempt, &variants, &study.cleaned.tables.train).await?;
    let scores = match study.predict(model, &variants).await? {
        Ok(scores) => scores,
        Err(failure) => return Ok(Err(failure)),
    };

    let truth = Truth::read(&study.search, &study.problem)?.take(&rows);
    let part = |values: &[f64]| Scores { width: scores.width, values: values.to_vec() };
    let parts: Vec<Scores> = scores.values.chunks(length * scores.width).map(part).collect();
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

/// `rows` as they are, then again for each set, whose columns come from `donors`.
fn variants(inputs: &Frame, sets: &[Vec<String>], rows: &[usize], donors: &[usize]) -> Result<Frame, StageError> {
    let mut table = Frame::new().with(ROW_ID, Vec::from_iter(0..(rows.len() * (sets.len() + 1)) as i64))?;
    for name in inputs.names().into_iter().filter(|name| *name != ROW_ID) {
        let sources = sets.iter().map(|set| if set.iter().any(|column| column == name) { donors } else { rows });
        let positions = [rows].into_iter().chain(sources).collect::<Vec<_>>().concat();
        table = table.with(name, inputs.column(name)?.take(&positions)?)?;
    }
    Ok(table)
}

/// From pairs of a change in the input and the change in the prediction that followed.
fn direction(steps: impl Iterator<Item = (f64, f64)>) -> Option<Direction> {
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
        let table = variants(&inputs, &[vec!["a".to_owned()], vec!["b".to_owned()]], &[0], &[1]).unwrap();
        let cells = |name| table.texts(name).unwrap().into_iter().flatten().collect::<Vec<_>>();
        assert_eq!([cells("a"), cells("b")], [["a0", "a1", "a0"], ["b0", "b0", "b1"]]);
    }
}
