//! Holds rows back for testing, and deals the rest into folds.

use std::collections::BTreeMap;

use assay_contracts::cleaning::FOLD;
use assay_contracts::profile::ROW_ID;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::{Error, Frame, Result, counted};

const HOLDOUT_SHARE: f64 = 0.2;
const FOLDS: usize = 5;
/// One to hold back, and enough others to cross-validate.
const MIN_UNITS: usize = 5;
/// Of each class, this many units always stay in training, so that every fold's model has seen the class.
const KEPT_UNITS: usize = 2;
const HELD_BACK: &str = "held_back";

/// What the split needs to know about one labelled row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Case {
    /// Rows of one unit (copies, or one entity) share a side and a fold.
    pub unit: usize,
    /// Each class is spread evenly over the sides and the folds.
    pub class: usize,
    /// Used by [`Assignment::by_time`]. A row with no time counts as the earliest.
    pub time: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub held_back: bool,
    pub fold: u32,
}

/// Each row's place, by row id; None for a row with no label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub places: Vec<Option<Place>>,
}

impl Assignment {
    /// Stratified, random or by group, according to the cases' classes and units.
    pub fn shuffled(cases: &[Option<Case>], seed: u32) -> Result<Self> {
        let mut units: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        let mut class_sizes: BTreeMap<usize, usize> = BTreeMap::new();
        for (row, case) in labelled(cases) {
            units.entry(case.unit).or_default().push(row);
            *class_sizes.entry(case.class).or_default() += 1;
        }
        require_units(units.len(), "independent case")?;
        // A unit with several classes is filed under its rarest, which is the one at risk of being on one side only.
        let mut strata: BTreeMap<_, Vec<Vec<usize>>> = BTreeMap::new();
        for rows in units.into_values() {
            let classes = rows.iter().filter_map(|row| cases[*row]).map(|case| (class_sizes[&case.class], case.class));
            strata.entry(classes.min()).or_default().push(rows);
        }
        let mut random = ChaCha8Rng::seed_from_u64(seed.into());
        let (mut training, mut held_back) = (Vec::new(), Vec::new());
        for mut units in strata.into_values() {
            units.shuffle(&mut random);
            held_back.push(hold_back(&mut units));
            training.push(units);
        }
        if held_back.iter().all(Vec::is_empty) {
            let largest = training.iter_mut().max_by_key(|units| units.len());
            held_back.push(largest.and_then(Vec::pop).into_iter().collect());
        }
        let folds = training.iter().map(Vec::len).sum::<usize>().min(FOLDS);
        let mut places = vec![None; cases.len()];
        deal(&training, folds, false, &mut places);
        deal(&held_back, folds, true, &mut places);
        Ok(Self { places })
    }

    /// Holds back the latest rows, and cuts the earlier ones into consecutive periods. Equal times stay together.
    pub fn by_time(cases: &[Option<Case>]) -> Result<Self> {
        let mut rows: Vec<(f64, usize)> =
            labelled(cases).map(|(row, case)| (case.time.unwrap_or(f64::NEG_INFINITY), row)).collect();
        rows.sort_by(|left, right| left.0.total_cmp(&right.0));
        let moments: Vec<_> = rows.chunk_by(|left, right| left.0 == right.0).collect();
        require_units(moments.len(), "distinct time")?;
        let (mut cut, mut late) = (moments.len() - 1, moments[moments.len() - 1].len());
        while cut > KEPT_UNITS && comes_closer(late, moments[cut - 1].len(), HOLDOUT_SHARE * rows.len() as f64) {
            cut -= 1;
            late += moments[cut].len();
        }
        let mut places = vec![None; cases.len()];
        let (mut fold, mut before) = (0, 0);
        for (position, moment) in moments.iter().enumerate() {
            let held_back = position >= cut;
            if !held_back && before * FOLDS >= (fold + 1) * (rows.len() - late) || (position + 1 == cut && fold == 0) {
                fold += 1;
            }
            before += moment.len();
            moment.iter().for_each(|(_, row)| places[*row] = Some(Place { held_back, fold: fold as u32 }));
        }
        Ok(Self { places })
    }

    pub fn folds(&self) -> u32 {
        self.places.iter().flatten().map(|place| place.fold + 1).max().unwrap_or(0)
    }

    /// The ids of the rows whose place passes `test`, rising.
    pub fn rows(&self, test: impl Fn(Option<Place>) -> bool) -> Vec<usize> {
        (0..self.places.len()).filter(|row| test(self.places[*row])).collect()
    }

    /// The row id, `held_back` and the fold; the last two are missing for a row with no label.
    pub fn to_frame(&self) -> Result<Frame> {
        let places = || self.places.iter().copied();
        Frame::new()
            .with(ROW_ID, (0..self.places.len() as i64).collect::<Vec<_>>())?
            .with(HELD_BACK, places().map(|place| Some(place?.held_back)).collect::<Vec<_>>())?
            .with(FOLD, places().map(|place| Some(i64::from(place?.fold))).collect::<Vec<_>>())
    }

    pub fn from_frame(frame: &Frame) -> Result<Self> {
        let cells = frame.numbers(HELD_BACK)?.into_iter().zip(frame.numbers(FOLD)?);
        let place =
            |(side, fold): (Option<f64>, Option<f64>)| Some(Place { held_back: side? == 1.0, fold: fold? as u32 });
        Ok(Self { places: cells.map(place).collect() })
    }
}

fn labelled(cases: &[Option<Case>]) -> impl Iterator<Item = (usize, Case)> {
    cases.iter().enumerate().filter_map(|(row, case)| Some((row, (*case)?)))
}

fn require_units(units: usize, noun: &str) -> Result<()> {
    if units >= MIN_UNITS {
        return Ok(());
    }
    let found = counted(units as u64, noun);
    Err(Error::Unusable(format!("The rows make only {found}, and an honest test needs at least {MIN_UNITS}.")))
}

fn comes_closer(taken: usize, more: usize, quota: f64) -> bool {
    taken as f64 + more as f64 / 2.0 <= quota
}

fn hold_back(units: &mut Vec<Vec<usize>>) -> Vec<Vec<usize>> {
    let quota = HOLDOUT_SHARE * units.iter().map(Vec::len).sum::<usize>() as f64;
    let (mut spare, mut taken) = (units.len().saturating_sub(KEPT_UNITS), 0);
    let take = |unit: &mut Vec<usize>| {
        let wanted = spare > 0 && comes_closer(taken, unit.len(), quota);
        if wanted {
            (spare, taken) = (spare - 1, taken + unit.len());
        }
        wanted
    };
    units.extract_if(.., take).collect()
}

/// Each unit goes to the fold with the fewest rows of its stratum, then the fewest of all.
fn deal(strata: &[Vec<Vec<usize>>], folds: usize, held_back: bool, places: &mut [Option<Place>]) {
    let mut totals = vec![0; folds];
    for units in strata {
        let mut own = vec![0; folds];
        for rows in units {
            let fold = (0..folds).min_by_key(|fold| (own[*fold], totals[*fold])).unwrap_or(0);
            own[fold] += rows.len();
            totals[fold] += rows.len();
            rows.iter().for_each(|row| places[*row] = Some(Place { held_back, fold: fold as u32 }));
        }
    }
}
