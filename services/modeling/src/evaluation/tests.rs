//! Generated tables whose truth is known. The "model" is a formula, so nothing is trained.

use assay_contracts::appraisal::{Level, Method};
use assay_contracts::modeling::EvaluationDetail;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::*;

const ROWS: usize = 1500;
const KNOWN: usize = 1000;

/// `size` and `noise` are uniform on 0 to 1, and so is `luck`, which is no column.
#[derive(Clone, Copy)]
struct Row {
    day: f64,
    size: f64,
    noise: f64,
    is_north: bool,
    luck: f64,
}

/// `make` gives a row's predictions and its value, or the position of its class. It may change the inputs.
fn study(classes: &[&str], split: &str, seed: u64, make: impl Fn(&mut Row) -> (Vec<f64>, f64)) -> (Training, HeldBack) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut rows = Vec::from_iter((0..ROWS).map(|day| {
        let [size, noise, region, luck] = [(); 4].map(|()| rng.random_range(0.0..1.0_f64));
        Row { day: day as f64, size, noise, is_north: region < 0.3, luck }
    }));
    let (predicted, actual): (Vec<Vec<f64>>, Vec<f64>) = rows.iter_mut().map(make).unzip();
    let scores = Scores { width: predicted[0].len(), values: predicted.concat() };
    let truth = match classes {
        [] => Truth::Numbers(actual),
        _ => Truth::Classes(actual.into_iter().map(|class| class as usize).collect()),
    };
    let numbers = |of: fn(&Row) -> f64| Vec::from_iter(rows.iter().map(of));
    let regions = Vec::from_iter(rows.iter().map(|row| if row.is_north { "north" } else { "south" }));
    let table = Frame::new().with("size", numbers(|row| row.size)).unwrap().with("region", regions).unwrap();
    let table = table.with("noise", numbers(|row| row.noise)).unwrap().with("day", numbers(|row| row.day)).unwrap();
    let part = |rows: &[usize]| Predicted {
        table: table.take(rows).unwrap(),
        truth: truth.take(rows),
        scores: scores.take(rows),
    };
    let (known, held_back) = (Vec::from_iter(0..KNOWN), Vec::from_iter(KNOWN..ROWS));
    let labelled = || Labelled { table: table.take(&known).unwrap(), truth: truth.take(&known) };

    let mut inputs = vec![("noise", "float"), ("size", "float"), ("region", "category")];
    inputs.extend((split == "time").then_some(("day", "float")));
    let problem: Problem = serde_json::from_value(json!({
        "target": "y", "classes": classes, "positive": (classes.len() == 2).then(|| classes[1]), "split": split,
        "inputs": Vec::from_iter(inputs.iter().map(|(name, kind)| json!({"name": name, "type": kind}))),
        "time": (split == "time").then_some("day"), "seed": 0,
    }))
    .unwrap();
    let out_of_fold = part(&known);
    let training = Training {
        nameable: problem.inputs.clone(),
        problem,
        policy: None,
        rows_in_file: ROWS as u64,
        usual: out_of_fold.truth.usual(classes.len()),
        margins: crate::margins::from_residuals(&out_of_fold.scores, &out_of_fold.truth),
        all: labelled(),
        search: labelled(),
        folds: Vec::from_iter([250, 500, 750].map(|from| [Vec::from_iter(0..from), Vec::from_iter(from..from + 250)])),
        out_of_fold,
    };
    (training, HeldBack { rows: part(&held_back), units: Units::default() })
}

fn binary(seed: u64, truth: fn(&Row) -> f64, claim: fn(f64) -> f64) -> (Training, HeldBack) {
    study(&["no", "yes"], "random", seed, |row| {
        let chance = claim(truth(row));
        (vec![1.0 - chance, chance], f64::from(row.luck < truth(row)))
    })
}

fn evaluated((training, held_back): (Training, HeldBack)) -> Evaluation {
    held_back.evaluate(&training).unwrap()
}

#[test]
fn a_model_beats_the_rule_only_when_it_knows_more_than_one_column() {
    let alone = evaluated(binary(1, |row| if row.is_north { 0.7 } else { 0.1 }, |chance| chance));
    assert!(alone.beats_baseline);
    assert_eq!(alone.unbeaten().unwrap().method.column(), Some("region"));
    assert!((0.6..0.8).contains(&alone.rule().unwrap().score));
    let both =
        evaluated(binary(1, |row| 0.02 + 0.5 * f64::from(row.is_north) + 0.46 * row.size.powi(2), |chance| chance));
    assert!(both.rule().unwrap().beaten && both.recent_level().is_none());
}

#[test]
fn a_straight_line_is_the_rule_when_it_is_the_truth() {
    let found =
        evaluated(study(&[], "random", 1, |row| (vec![5.0 + 20.0 * row.size], 4.5 + 20.0 * row.size + row.luck)));
    let Method::Line { intercept, slope, .. } = found.rule().unwrap().method else { panic!("{:?}", found.rivals) };
    assert!((intercept - 5.0).abs() < 0.1 && (slope - 20.0).abs() < 0.2);
    assert!(found.holdout_interval[0] < found.holdout && found.holdout < found.holdout_interval[1]);
    let EvaluationDetail::Regression { typical_miss, coverage, .. } = found.detail else { panic!() };
    assert!((typical_miss - 0.25).abs() < 0.03 && (0.86..0.94).contains(&coverage));
}

#[test]
fn skill_that_rests_on_copies_or_on_no_event_is_not_claimed() {
    let (training, mut held_back) = binary(1, |row| row.size, |chance| chance);
    assert!(held_back.evaluate(&training).unwrap().beats_baseline);
    held_back.units = Units(vec![vec![0; ROWS - KNOWN]]);
    assert!(!held_back.evaluate(&training).unwrap().beats_baseline);
    let none = evaluated(study(&["no", "yes"], "random", 1, |row| (vec![0.99, 0.01], f64::from(row.day < 500.0))));
    assert!(!none.beats_baseline && none.decision().unwrap().recall.is_none());
}

#[test]
fn the_threshold_follows_the_policy_and_ignores_the_held_back_rows() {
    let threshold = |policy, claim: fn(f64) -> f64| {
        let (mut training, _) = binary(1, |row| row.size, claim);
        training.policy = policy;
        decision::threshold(&training, 1)
    };
    let costs = Some(Policy::Costs { miss: 3.0, false_alarm: 1.0 });
    assert!((threshold(None, |chance| chance) - 0.5).abs() < 0.05);
    assert!((threshold(Some(Policy::Capacity { rows: 150 }), |chance| chance) - 0.9).abs() < 0.03);
    assert_eq!(threshold(costs, |chance| chance), 0.25);
    assert!((0.01..0.04).contains(&threshold(costs, |chance| chance / 10.0)));
}

#[test]
fn an_honest_model_on_steady_data_rarely_raises_an_alarm_and_its_auc_is_covered() {
    let (mut alarms, mut covered) = (0, 0);
    for seed in 0..40 {
        let found = evaluated(binary(seed, |row| row.size, |chance| chance));
        let is_noise = found.weak_slices.iter().any(|slice| slice.column != "size");
        let is_poor = found.calibration.unwrap().poor_band.is_some();
        alarms += usize::from(is_noise || is_poor || found.drift != Default::default());
        let EvaluationDetail::Binary { auc_interval: [low, high], .. } = found.detail else { panic!() };
        covered += usize::from((low..high).contains(&(5.0 / 6.0)));
    }
    assert!(alarms <= 4 && covered >= 35, "{alarms} alarms, {covered} covered");
}

#[test]
fn overconfidence_is_poor_calibration() {
    let found = evaluated(binary(1, |row| 0.3 + 0.4 * row.size, |chance| (chance - 0.3) / 0.4));
    assert!(found.calibration.unwrap().poor_band.is_some());
}

#[test]
fn a_weak_slice_must_show_on_both_sides() {
    let with_noise_until = |last_day: f64| {
        evaluated(study(&[], "random", 1, |row| {
            (vec![0.0], (row.luck - 0.5) * if row.is_north && row.day < last_day { 4.0 } else { 1.0 })
        }))
    };
    let slices = with_noise_until(f64::MAX).weak_slices;
    assert_eq!(Vec::from_iter(slices.iter().map(|slice| &slice.level)), [&Level::Category { label: "north".into() }]);
    assert!((slices[0].error.value - 1.0).abs() < 0.15 && (slices[0].error_elsewhere - 0.25).abs() < 0.03);
    assert_eq!(with_noise_until(KNOWN as f64).weak_slices, []);
}

#[test]
fn a_model_that_only_knows_the_level_does_not_beat_the_recent_level_and_drift_is_seen() {
    let found = evaluated(study(&[], "time", 1, |row| {
        row.size += f64::from(row.day >= KNOWN as f64);
        (vec![row.day.min(950.0)], row.day + row.luck)
    }));
    assert!(found.beats_baseline && !found.recent_level().unwrap().beaten);
    assert_eq!(Vec::from_iter(found.drift.inputs.iter().map(|shift| shift.column.as_str())), ["size"]);
    assert!(found.drift.worsens && found.drift.target.is_some() && found.drift.periods.len() == 5);
}

#[test]
fn ratings_get_within_one_but_codes_do_not_and_an_absent_class_has_no_recall() {
    let with_mistakes_of = |distance: usize| {
        evaluated(study(&["1", "2", "3", "4", "5", "6"], "random", 1, |row| {
            let (named, mut chances) = ((row.size * 5.0) as usize, vec![0.06; 6]);
            chances[named] = 0.7;
            (chances, ((named + distance * usize::from(row.luck < 0.3)) % 5) as f64)
        }))
    };
    let found = with_mistakes_of(1);
    let within_one = found.within_one.unwrap();
    assert!((within_one.model.value - 0.94).abs() < 0.04 && (within_one.baseline - 0.6).abs() < 0.07);
    let EvaluationDetail::Multiclass { recall, confusion, .. } = found.detail else { panic!() };
    assert!(recall[5].is_none() && recall[0].is_some() && confusion[1][0] > 0 && confusion[0][1] == 0);
    assert_eq!(with_mistakes_of(2).within_one, None);
}

#[test]
fn one_wild_miss_does_not_make_a_far_better_model_level_with_the_rule() {
    let rule = |wild_miss: f64| {
        let (training, held_back) = study(&[], "random", 1, |row| {
            let value = 10.0 * (row.size + row.noise);
            (vec![value + row.luck + if row.day == 1200.0 { wild_miss } else { 0.0 }], value + 0.5)
        });
        held_back.evaluate(&training).unwrap().rule().unwrap().clone()
    };
    assert!(rule(55.0).beaten && rule(55.0).gain[0] < 0.0);
    assert!(!rule(120.0).beaten, "its squared error is higher than the rule's");
}
