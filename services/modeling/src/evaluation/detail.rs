//! The measures that differ between two classes, several, and a number.

use assay_contracts::appraisal::{Calibration, Gain, Spread};
use assay_contracts::modeling::{EvaluationDetail, Margin};

use super::order::{self, Ranking};
use super::{Flagging, HeldBack, Training, decision, outcomes};
use crate::margins;
use crate::scores::{Scores, Truth, likeliest, mean};
use crate::units::pick;

const MOST_POINTS: usize = 400;
const GAIN_PERCENTS: [usize; 11] = [5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100];

impl HeldBack {
    pub(super) fn detail(
        &self,
        training: &Training,
        flagging: Option<Flagging>,
        rule: Option<&Scores>,
    ) -> EvaluationDetail {
        match (&self.rows.truth, flagging) {
            (Truth::Classes(_), Some(flagging)) => self.binary(training, flagging, rule),
            (Truth::Classes(labels), None) => self.multiclass(labels, likeliest(&training.usual)),
            (Truth::Numbers(actual), _) => self.regression(actual, training.usual[0], &training.margins),
        }
    }

    pub(super) fn calibration(&self, positive: Option<usize>) -> Option<Calibration> {
        let Truth::Classes(labels) = &self.rows.truth else { return None };
        let claims = self.rows.scores.rows().zip(labels).map(|(row, label)| {
            let class = positive.unwrap_or_else(|| likeliest(row));
            (row[class], f64::from(class == *label))
        });
        let (predicted, actual): (Vec<f64>, Vec<f64>) = claims.unzip();
        Some(order::calibration(&predicted, &actual, &self.units))
    }

    fn binary(&self, training: &Training, flagging: Flagging, rule: Option<&Scores>) -> EvaluationDetail {
        let (predicted, actual) =
            (self.rows.scores.column(flagging.positive), outcomes(&self.rows.truth, flagging.positive));
        let (auc, events) = (order::auc(&predicted, &actual, &self.units), actual.iter().sum::<f64>());
        let rule = rule.map(|rule| Ranking::new(&rule.column(flagging.positive), &actual));
        let gain = |percent: usize| {
            let rows = (actual.len() * percent / 100).max(1);
            Gain {
                share: percent as f64 / 100.0,
                model: order::events_among_first(&predicted, &actual, rows) / events,
                rule: rule.as_ref().map(|rule| rule.events_in_top(rows as f64) / events),
            }
        };
        EvaluationDetail::Binary {
            auc: auc.value,
            auc_interval: auc.interval,
            events: events as u64,
            fifths: order::bands(&predicted, &actual, &self.units, 5, true),
            gains: if events > 0.0 { GAIN_PERCENTS.map(gain).into() } else { Vec::new() },
            decision: Box::new(decision::test(training.policy, flagging.threshold, &predicted, &actual, &self.units)),
        }
    }

    fn multiclass(&self, labels: &[usize], commonest: usize) -> EvaluationDetail {
        let width = self.rows.scores.width;
        let (mut confusion, mut by_class, mut hits) =
            (vec![vec![0; width]; width], vec![Vec::new(); width], Vec::new());
        for (at, (row, label)) in self.rows.scores.rows().zip(labels).enumerate() {
            confusion[*label][likeliest(row)] += 1;
            by_class[*label].push(at);
            hits.push(f64::from(likeliest(row) == *label));
        }
        EvaluationDetail::Multiclass {
            accuracy: mean(&hits),
            accuracy_interval: self.units.share_interval(&hits),
            baseline_accuracy: by_class[commonest].len() as f64 / labels.len() as f64,
            confusion,
            recall: by_class.iter().map(|rows| self.units.estimate(&hits, rows, true)).collect(),
        }
    }

    fn regression(&self, actual: &[f64], usual: f64, margins: &[Margin]) -> EvaluationDetail {
        let predicted = &self.rows.scores.values;
        let points: Vec<[f64; 2]> = predicted.iter().zip(actual).map(|(is, was)| [*is, *was]).collect();
        let misses = self.rows.errors(None);
        let held = Vec::from_iter(points.iter().map(|[predicted, actual]| {
            let [lower, upper] = margins::interval(margins, *predicted);
            f64::from((lower..=upper).contains(actual))
        }));
        let spread = |rows: Vec<usize>| {
            let coverage = self.units.estimate(&held, &rows, true)?;
            Some(Spread { rows: rows.len() as u64, miss: mean(&pick(&misses, &rows)), coverage })
        };
        EvaluationDetail::Regression {
            typical_miss: mean(&misses),
            typical_miss_interval: self.units.mean_interval(&misses).map(|end| end.max(0.0)),
            baseline_miss: mean(&Vec::from_iter(actual.iter().map(|actual| (usual - actual).abs()))),
            coverage: mean(&held),
            coverage_interval: self.units.share_interval(&held),
            spreads: order::parts(predicted, 5).into_iter().filter_map(spread).collect(),
            fifths: order::bands(predicted, actual, &self.units, 5, false),
            points: points.iter().copied().step_by(points.len().div_ceil(MOST_POINTS)).collect(),
        }
    }
}
