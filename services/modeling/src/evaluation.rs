//! Scores the chosen model on the held-back rows. Nothing else in this stage reads their labels.

use assay_agent::{StageError, blocking};
use assay_contracts::modeling::{Band, Evaluation, EvaluationDetail, Margin};

use crate::scores::{Scores, Truth, likeliest, mean};
use crate::study::Study;
use crate::units::Units;
use crate::{jobs, margins};

const MOST_POINTS: usize = 400;
/// With fewer rows outside the commonest class, a model can win merely by doubting that there are any.
const FEWEST_EVENTS: usize = 5;

struct HeldBack {
    scores: Scores,
    truth: Truth,
    units: Units,
    /// The baseline's prediction for every row.
    usual: Vec<f64>,
}

pub async fn evaluate(study: &Study<'_>, scores: &Scores, margins: &[Margin]) -> Result<Evaluation, StageError> {
    let labels = jobs::read_table(study.attempt, &study.cleaned.tables.holdout_labels).await?;
    if labels.row_ids()? != study.held_back.ids {
        return Err(anyhow::anyhow!("the held-back labels and inputs are not for the same rows").into());
    }
    let held_back = HeldBack {
        scores: scores.clone(),
        truth: Truth::read(&labels, &study.problem)?,
        units: jobs::held_back_units(study).await?,
        usual: study.usual.clone(),
    };
    let (positive, margins) = (study.problem.positive_index(), margins.to_vec());
    let evaluation = blocking(move || Ok(held_back.evaluate(positive, &margins))).await?;
    if [evaluation.holdout, evaluation.baseline].iter().chain(&evaluation.gain).all(|value| value.is_finite()) {
        Ok(evaluation)
    } else {
        Err(crate::study::too_large(&study.problem))
    }
}

impl HeldBack {
    fn evaluate(&self, positive: Option<usize>, margins: &[Margin]) -> Evaluation {
        let losses = self.truth.row_losses(self.scores.rows());
        let plain_losses = self.truth.row_losses(std::iter::repeat(self.usual.as_slice()));
        let (holdout, baseline) = (self.truth.summarise(&losses), self.truth.summarise(&plain_losses));
        // A difference of roots is the difference of the squares over the sum of the roots.
        let scale = if let Truth::Numbers(_) = self.truth { (holdout + baseline).max(f64::MIN_POSITIVE) } else { 1.0 };
        let gains: Vec<f64> = plain_losses.iter().zip(&losses).map(|(plain, loss)| (plain - loss) / scale).collect();
        let half = self.units.half_width(&gains).unwrap_or(holdout.max(baseline));
        let mut gain = [baseline - holdout - half, baseline - holdout + half];
        if self.has_too_few_events() {
            gain[0] = gain[0].min(0.0);
        }
        let detail = match (&self.truth, positive) {
            (Truth::Classes(labels), Some(positive)) => self.binary(labels, positive),
            (Truth::Classes(labels), None) => self.multiclass(labels),
            (Truth::Numbers(actual), _) => self.regression(actual, margins),
        };
        Evaluation { rows: losses.len() as u64, holdout, baseline, gain, beats_baseline: gain[0] > 0.0, detail }
    }

    fn has_too_few_events(&self) -> bool {
        let Truth::Classes(labels) = &self.truth else { return false };
        let commonest = likeliest(&self.truth.usual(self.scores.width));
        labels.iter().filter(|label| **label != commonest).count() < FEWEST_EVENTS
    }

    fn binary(&self, labels: &[usize], positive: usize) -> EvaluationDetail {
        let predicted = self.scores.column(positive);
        let actual: Vec<f64> = labels.iter().map(|label| f64::from(*label == positive)).collect();
        let (events, fifths) = (actual.iter().sum::<f64>() as u64, self.fifths(&predicted, &actual));
        EvaluationDetail::Binary { auc: auc(&predicted, &actual), events, fifths }
    }

    fn multiclass(&self, labels: &[usize]) -> EvaluationDetail {
        let mut confusion = vec![vec![0; self.scores.width]; self.scores.width];
        let mut hits = Vec::new();
        for (row, label) in self.scores.rows().zip(labels) {
            confusion[*label][likeliest(row)] += 1;
            hits.push(f64::from(likeliest(row) == *label));
        }
        let plain_hits: u64 = confusion[likeliest(&self.usual)].iter().sum();
        EvaluationDetail::Multiclass {
            accuracy: mean(&hits),
            accuracy_interval: self.units.share_interval(&hits),
            baseline_accuracy: plain_hits as f64 / labels.len() as f64,
            confusion,
        }
    }

    fn regression(&self, actual: &[f64], margins: &[Margin]) -> EvaluationDetail {
        let points: Vec<[f64; 2]> = self.scores.values.iter().zip(actual).map(|(is, was)| [*is, *was]).collect();
        let average = |of: &dyn Fn(&[f64; 2]) -> f64| mean(&points.iter().map(of).collect::<Vec<_>>());
        let misses: Vec<f64> = points.iter().map(|[predicted, actual]| (predicted - actual).abs()).collect();
        EvaluationDetail::Regression {
            typical_miss: mean(&misses),
            typical_miss_interval: self.units.mean_interval(&misses).map(|end| end.max(0.0)),
            baseline_miss: average(&|[_, actual]| (self.usual[0] - actual).abs()),
            coverage: average(&|[predicted, actual]| {
                let [lower, upper] = margins::interval(margins, *predicted);
                f64::from((lower..=upper).contains(actual))
            }),
            fifths: self.fifths(&self.scores.values, actual),
            points: points.iter().copied().step_by(points.len().div_ceil(MOST_POINTS)).collect(),
        }
    }

    fn fifths(&self, predicted: &[f64], actual: &[f64]) -> Vec<Band> {
        let mut order: Vec<usize> = (0..predicted.len()).collect();
        // Ties are scattered, because a file may be sorted by its target.
        let scatter = |row: usize| (row as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        order.sort_by(|a, b| predicted[*b].total_cmp(&predicted[*a]).then(scatter(*a).cmp(&scatter(*b))));
        let shares = matches!(self.truth, Truth::Classes(_));
        let band = |rows: &[usize]| {
            let pick = |values: &[f64]| rows.iter().map(|row| values[*row]).collect::<Vec<_>>();
            let (actual, units) = (pick(actual), self.units.take(rows));
            Band {
                rows: rows.len() as u64,
                events: shares.then(|| actual.iter().sum::<f64>() as u64),
                predicted: mean(&pick(predicted)),
                actual: mean(&actual),
                interval: if shares { units.share_interval(&actual) } else { units.mean_interval(&actual) },
            }
        };
        let fifths = (0..5).map(|fifth| &order[fifth * order.len() / 5..(fifth + 1) * order.len() / 5]);
        fifths.filter(|rows| !rows.is_empty()).map(band).collect()
    }
}

/// The chance that an event outranks another row, with ties counted as half; a half if either kind is absent.
fn auc(predicted: &[f64], actual: &[f64]) -> f64 {
    let mut rows: Vec<(f64, f64)> = predicted.iter().copied().zip(actual.iter().copied()).collect();
    rows.sort_by(|left, right| left.0.total_cmp(&right.0));
    let (mut events, mut others, mut wins) = (0.0, 0.0, 0.0);
    for tie in rows.chunk_by(|left, right| left.0 == right.0) {
        let tied_events: f64 = tie.iter().map(|(_, event)| event).sum();
        let tied_others = tie.len() as f64 - tied_events;
        wins += tied_events * (others + tied_others / 2.0);
        (events, others) = (events + tied_events, others + tied_others);
    }
    if events * others > 0.0 { wins / (events * others) } else { 0.5 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binary(rows: &[(f64, usize)], units: Units) -> Evaluation {
        let scores = Scores { width: 2, values: rows.iter().flat_map(|(p, _)| [1.0 - p, *p]).collect() };
        let truth = Truth::Classes(rows.iter().map(|(_, label)| *label).collect());
        HeldBack { scores, truth, units, usual: vec![0.5, 0.5] }.evaluate(Some(1), &[])
    }

    #[test]
    fn auc_counts_ties_as_half() {
        assert_eq!(auc(&[0.1, 0.4, 0.35, 0.8], &[0.0, 0.0, 1.0, 1.0]), 0.75);
        assert_eq!(auc(&[0.2, 0.2, 0.2, 0.9], &[0.0, 1.0, 0.0, 1.0]), 0.75);
        assert_eq!(auc(&[0.2, 0.9], &[1.0, 1.0]), 0.5);
    }

    #[test]
    fn skill_that_rests_on_copies_is_not_claimed() {
        let rows = [(0.7, 1), (0.7, 1), (0.7, 1), (0.7, 0), (0.3, 0), (0.3, 0), (0.3, 0), (0.3, 1)].repeat(50);
        let evaluation = binary(&rows, Units::default());
        assert!((evaluation.baseline - 2.0_f64.ln()).abs() < 1e-12);
        assert!((evaluation.holdout + 0.75 * 0.7_f64.ln() + 0.25 * 0.3_f64.ln()).abs() < 1e-12);
        assert!(evaluation.beats_baseline);
        assert!(!binary(&rows, Units(vec![(0..400).map(|row| row % 8).collect()])).beats_baseline);
        assert!(!binary(&rows, Units(vec![vec![0; 400]])).beats_baseline);
    }

    #[test]
    fn doubting_events_is_no_skill_when_there_are_none() {
        assert!(!binary(&[(0.01, 0); 100], Units::default()).beats_baseline);
    }

    #[test]
    fn fifths_run_from_the_highest_and_ignore_the_order_of_ties() {
        let rows: Vec<_> = (0..100).map(|row| (f64::from(row) / 100.0, usize::from(row >= 70))).collect();
        let events = |rows: &[(f64, usize)]| match binary(rows, Units::default()).detail {
            EvaluationDetail::Binary { fifths, .. } => fifths.iter().filter_map(|band| band.events).collect::<Vec<_>>(),
            other => panic!("{other:?}"),
        };
        assert_eq!(events(&rows), [20, 10, 0, 0, 0]);
        let tied: Vec<_> = rows.iter().map(|(_, label)| (0.3, *label)).collect();
        assert!(events(&tied).iter().all(|events| (4..=8).contains(events)));
    }

    #[test]
    fn regression_reports_misses_coverage_and_a_gain_in_the_targets_units() {
        let scores = Scores { width: 1, values: vec![1.0, 2.0, 6.0, 11.0] };
        let truth = Truth::Numbers(vec![0.0, 2.0, 9.0, 9.0]);
        let margins = [Margin { from: 0.0, offsets: [-2.0, 2.0] }];
        let found = HeldBack { scores, truth, units: Units::default(), usual: vec![5.0] }.evaluate(None, &margins);
        assert_eq!((found.holdout, found.baseline), (3.5_f64.sqrt(), 16.5_f64.sqrt()));
        // The squared errors fall by 24, 9, 7 and 12, whose standard deviation is the root of 58.
        let half = 3.1824 * 58.0_f64.sqrt() / 2.0 / (found.holdout + found.baseline);
        assert!((found.gain[1] - (found.baseline - found.holdout + half)).abs() < 1e-9);
        let EvaluationDetail::Regression { typical_miss, baseline_miss, coverage, .. } = found.detail else { panic!() };
        assert_eq!((typical_miss, baseline_miss, coverage), (1.5, 4.0, 0.75));
    }

    #[test]
    fn confusion_is_by_actual_then_predicted() {
        let scores = Scores { width: 3, values: vec![0.8, 0.1, 0.1, 0.1, 0.1, 0.8, 0.1, 0.1, 0.8] };
        let (truth, usual) = (Truth::Classes(vec![0, 1, 2]), vec![0.2, 0.5, 0.3]);
        let detail = HeldBack { scores, truth, units: Units::default(), usual }.evaluate(None, &[]).detail;
        let EvaluationDetail::Multiclass { accuracy, baseline_accuracy, confusion, .. } = detail else { panic!() };
        assert_eq!((accuracy, baseline_accuracy), (2.0 / 3.0, 1.0 / 3.0));
        assert_eq!(confusion, [[1, 0, 0], [0, 0, 1], [0, 0, 1]]);
    }
}
