//! What every split must guarantee.

use std::collections::{BTreeMap, BTreeSet};

use assay_table::{Assignment, Case, Place};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn in_classes(sizes: &[usize]) -> Vec<Option<Case>> {
    let classes = sizes.iter().enumerate().flat_map(|(class, size)| std::iter::repeat_n(class, *size));
    classes.enumerate().map(|(unit, class)| Some(Case { unit, class, time: None })).collect()
}

/// Both sides have rows, every fold has training rows, and exactly the labelled rows have a place.
fn assert_usable(cases: &[Option<Case>], assignment: &Assignment) {
    assert!(cases.iter().map(Option::is_some).eq(assignment.places.iter().map(Option::is_some)));
    let (held_back, training): (Vec<Place>, Vec<Place>) = assignment.places.iter().flatten().partition(|p| p.held_back);
    assert!(!held_back.is_empty() && (2..=5).contains(&assignment.folds()));
    assert!(training.iter().map(|place| place.fold).collect::<BTreeSet<_>>().into_iter().eq(0..assignment.folds()));
    assert_eq!(&Assignment::from_frame(&assignment.to_frame().unwrap()).unwrap(), assignment);
}

#[test]
fn each_class_is_held_back_in_proportion_and_a_tiny_one_stays_in_training() {
    let cases = in_classes(&[100, 10, 2]);
    let assignment = Assignment::shuffled(&cases, 1).unwrap();
    let held_back = assignment.rows(|place| place.is_some_and(|place| place.held_back));
    assert_eq!(
        [0, 1, 2].map(|class| held_back.iter().filter(|row| cases[**row].unwrap().class == class).count()),
        [20, 2, 0]
    );
    assert_ne!(assignment.places[110], assignment.places[111]);
}

#[test]
fn the_seed_decides() {
    let split = |seed| Assignment::shuffled(&in_classes(&[50]), seed).unwrap();
    assert_eq!(split(1), split(1));
    assert_ne!(split(1), split(2));
}

#[test]
fn too_few_cases_are_refused() {
    assert!(Assignment::shuffled(&in_classes(&[2, 2]), 0).unwrap_err().to_string().contains("only 4"));
    assert!(Assignment::by_time(&in_classes(&[30])).unwrap_err().to_string().contains("only 1 distinct time"));
}

fn cases() -> impl Strategy<Value = Vec<Option<Case>>> {
    let case = (0..20_usize, 0..4_usize).prop_map(|(unit, class)| Case { unit, class, time: Some((unit / 2) as f64) });
    let enough = (0..5).map(|n| Some(Case { unit: n * 2, class: n % 2, time: Some(n as f64) }));
    prop::collection::vec(prop::option::weighted(0.9, case), 0..80)
        .prop_map(move |cases| cases.into_iter().chain(enough.clone()).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_unit_is_never_separated(cases in cases(), seed: u32) {
        let assignment = Assignment::shuffled(&cases, seed).unwrap();
        assert_usable(&cases, &assignment);
        let mut places = BTreeMap::new();
        for (case, place) in cases.iter().flatten().zip(assignment.places.iter().flatten()) {
            prop_assert_eq!(*places.entry(case.unit).or_insert(place), place);
        }
    }

    #[test]
    fn no_row_is_placed_before_an_earlier_one(cases in cases()) {
        let assignment = Assignment::by_time(&cases).unwrap();
        assert_usable(&cases, &assignment);
        let rows: Vec<_> = cases.iter().flatten().zip(assignment.places.iter().flatten()).collect();
        for (case, place) in &rows {
            let mut no_earlier = rows.iter().filter(|(other, _)| other.time >= case.time);
            prop_assert!(no_earlier.all(|(_, later)| later.fold >= place.fold && later.held_back >= place.held_back));
        }
    }
}
