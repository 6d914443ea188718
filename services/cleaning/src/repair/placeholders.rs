//! Numbers and dates that stand for "missing", told from where they lie among a column's other values.

use std::collections::BTreeMap;

use assay_contracts::cleaning::Doubt;
use assay_contracts::profile::ColumnType;
use assay_table::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Scope, Subject, doubt, zeros};
use crate::changes::Rule;
use crate::spread::Spread;
use crate::typed::Typed;

/// With fewer other values than this, a column may be a set of codes, and only a far one stands out.
const FEWEST_OTHERS: usize = 5;
/// Far is this many times the other values' range away from them.
const FAR: f64 = 3.0;
/// Apart is this many of their average steps away.
const APART: f64 = 10.0;
const RECURS: usize = 3;
const MOST_AT_ONE_END: usize = 3;
/// Blanked in later rows too, if the training rows lie far from them or hold no negative value.
const CUSTOMARY: [f64; 4] = [-999.0, -9999.0, -99999.0, -999999.0];
/// In days from 1970: 0001-01-01, 1753-01-01, 1800-01-01, 1899-12-30, 1899-12-31, 1900-01-01, 1904-01-01, 1970-01-01,
/// 2099-12-31, 2999-12-31, 9999-01-01 and 9999-12-31. They are where calendars of programs begin and end.
const DAYS: [i32; 12] =
    [-719_162, -79_257, -62_091, -25_569, -25_568, -25_567, -24_107, 0, 47_481, 376_199, 2_932_532, 2_932_896];
const DECADE: f64 = 3653.0;
const MICROSECONDS_A_DAY: f64 = 86_400e6;

/// Numbers, or whole days from 1970.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Placeholders {
    pub certain: Vec<f64>,
    pub doubtful: Vec<f64>,
}

pub(super) fn fit(training: &Typed, subjects: &[Subject]) -> Result<BTreeMap<String, Placeholders>> {
    let is_placed = |subject: &&Subject| {
        let kind = training.kinds[&subject.name];
        subject.scope > Scope::ReadOnly && (kind.is_number() || kind.is_date())
    };
    let examine = |Subject { name, .. }: &Subject| {
        let spread = Spread::of(positions(training, name)?.into_iter().flatten());
        if training.kinds[name].is_date() {
            return Ok((name.clone(), among_days(&spread), None));
        }
        let found = among_numbers(&spread);
        let zeros = zeros::Shape::of(&spread.without(&found.certain));
        Ok((name.clone(), found, zeros))
    };
    let examined: Vec<_> = subjects.par_iter().filter(is_placed).map(examine).collect::<Result<_>>()?;
    let shapes: Vec<_> = examined.iter().filter_map(|(name, _, shape)| Some((name.clone(), (*shape)?))).collect();
    let mut found: BTreeMap<_, _> = examined.into_iter().map(|(name, found, _)| (name, found)).collect();

    let numbers = found.iter().filter(|(name, _)| training.kinds[*name].is_number());
    let suspects: Vec<f64> = numbers.flat_map(|(_, found)| found.suspects()).collect();
    for (_, found) in found.iter_mut().filter(|(name, _)| training.kinds[*name].is_number()) {
        found.confirm(&suspects);
    }
    for (name, is_certain) in zeros::judge(training, subjects, &shapes)? {
        let found = found.entry(name).or_default();
        (if is_certain { &mut found.certain } else { &mut found.doubtful }).push(0.0);
    }
    for subject in subjects {
        found.get_mut(&subject.name).into_iter().for_each(|found| found.spare(&subject.real));
    }
    Ok(found)
}

/// A target's zeros are doubted at most: blanking real ones would drop those rows from the whole analysis.
pub(crate) fn in_target(typed: &Typed, name: &str, spread: &Spread) -> Result<Placeholders> {
    let mut found = among_numbers(spread);
    if !found.doubtful.is_empty() {
        let mut suspects = Vec::new();
        for other in typed.kinds.iter().filter(|(_, kind)| kind.is_number()).map(|(other, _)| other) {
            let spread = Spread::of(typed.frame.numbers(other)?.into_iter().flatten());
            suspects.extend(among_numbers(&spread).suspects());
        }
        found.confirm(&suspects);
    }
    let shape = zeros::Shape::of(&spread.without(&found.certain)).map(|shape| (name.to_owned(), shape));
    found.doubtful.extend(zeros::judge(typed, &[], shape.as_slice())?.iter().map(|_| 0.0));
    Ok(found)
}

impl Placeholders {
    /// Those that could be a convention of the whole file.
    fn suspects(&self) -> impl Iterator<Item = f64> + '_ {
        self.certain.iter().chain(&self.doubtful).copied().filter(|value| !CUSTOMARY.contains(value))
    }

    /// Settles the doubts about values below -1. `suspects` are those of every column, this one's included.
    fn confirm(&mut self, suspects: &[f64]) {
        let is_shared = |value: f64| suspects.iter().filter(|other| **other == value).count() >= RECURS;
        self.certain.extend(self.doubtful.extract_if(.., |value| *value < -1.0 && is_shared(*value)));
    }

    /// Takes the numbers among `real` off both lists.
    pub fn spare(&mut self, real: &[String]) {
        for list in [&mut self.certain, &mut self.doubtful] {
            list.retain(|value| !real.iter().any(|text| text.trim().parse() == Ok(*value)));
        }
    }

    pub fn apply(&self, typed: &mut Typed, name: &str) -> Result<Vec<Doubt>> {
        let (positions, is_date) = (positions(typed, name)?, typed.kinds[name].is_date());
        let cells = || positions.iter().enumerate().filter_map(|(row, value)| Some((row, (*value)?)));
        let rule = |value| if value == 0.0 && !is_date { Rule::ImpossibleZero } else { Rule::Placeholder };
        let blanked = cells().filter(|(_, value)| self.certain.contains(value));
        typed.edit(name, blanked.map(|(row, value)| (row, rule(value), None)))?;
        let doubts = self.doubtful.iter().filter_map(|suspect| {
            let shown =
                if is_date { "a date at which a program's calendar begins or ends" } else { &suspect.to_string() };
            let reason = format!("{shown} stands apart from the other values, and may mean missing");
            doubt(name, cells().filter(|(_, value)| value == suspect).count(), reason)
        });
        Ok(doubts.collect())
    }
}

fn positions(typed: &Typed, name: &str) -> Result<Vec<Option<f64>>> {
    let mut positions = typed.frame.column(name)?.positions().unwrap_or_default();
    if typed.kinds[name] == ColumnType::Datetime {
        positions.iter_mut().flatten().for_each(|moment| *moment = (*moment / MICROSECONDS_A_DAY).floor());
    }
    Ok(positions)
}

fn among_numbers(spread: &Spread) -> Placeholders {
    let (mut found, mut rest) = (Placeholders::default(), &spread.counts[..]);
    let mut note = |value, verdict| (if verdict { &mut found.certain } else { &mut found.doubtful }).push(value);
    for _ in 0..MOST_AT_ONE_END {
        let [low, inner @ .., high] = rest else { break };
        // Each end is judged without the other, which may be a placeholder too.
        let (is_low, is_high) = (judge_low(*low, inner), judge_high(*high, inner));
        is_low.into_iter().for_each(|verdict| note(low.0, verdict));
        is_high.into_iter().for_each(|verdict| note(high.0, verdict));
        if is_low.or(is_high).is_none() {
            break;
        }
        rest = &rest[usize::from(is_low.is_some())..rest.len() - usize::from(is_high.is_some())];
    }
    let unseen = CUSTOMARY.into_iter().filter(|value| rest.first().is_some_and(|least| *value < least.0));
    let far = unseen.filter(|value| judge_low((*value, RECURS), rest) == Some(true) && !found.doubtful.contains(value));
    found.certain.extend(Vec::from_iter(far.filter(|value| !found.certain.contains(value))));
    found
}

/// True when it is certain, false when it is doubtful, and None for an ordinary value.
fn judge_low((value, rows): (f64, usize), others: &[(f64, usize)]) -> Option<bool> {
    let [(least, least_rows), .., (greatest, _)] = *others else { return None };
    let (gap, range) = (least - value, greatest - least);
    let (is_far, is_apart) = (gap > FAR * range, gap > APART * range / (others.len() - 1) as f64);
    let is_lone_negative = least >= 0.0 && rows >= RECURS;
    if value >= 0.0 || (others.len() < FEWEST_OTHERS && !(is_nines(value) && is_far)) {
        None
    } else if is_nines(value) {
        (is_far || is_lone_negative).then_some(true)
    } else if value == -1.0 && is_lone_negative {
        // Floors, changes and scores run through zero to -1. A count that piles up there is suspect.
        (is_apart || rows > RECURS * least_rows).then_some(is_apart && least > 0.0)
    } else {
        (rows >= RECURS && is_apart && (is_far || is_lone_negative)).then_some(gap > range && least >= 0.0 || is_far)
    }
}

fn judge_high((value, rows): (f64, usize), others: &[(f64, usize)]) -> Option<bool> {
    let [(least, _), .., (greatest, _)] = *others else { return None };
    let ends_in_nine = |(other, _): &&(f64, usize)| other.to_string().ends_with('9');
    let are_prices = || 3 * others.iter().filter(ends_in_nine).count() > others.len();
    let (gap, range) = (value - greatest, greatest - least);
    (value > 0.0 && is_nines(value) && rows >= 2 && gap > range && !are_prices())
        .then_some(gap > FAR * range && others.len() >= FEWEST_OTHERS)
}

fn is_nines(value: f64) -> bool {
    value.abs() >= 99.0 && value.abs().to_string().chars().all(|c| c == '9' || c == '.')
}

fn among_days(spread: &Spread) -> Placeholders {
    let (mut found, days) = (Placeholders::default(), DAYS.map(f64::from));
    let others = spread.without(&days).counts;
    let [(first, _), .., (last, _)] = others[..] else { return found };
    let busiest = others.iter().map(|(_, rows)| *rows).max().unwrap_or_default();
    // Dates known only to the year or the month fall on the first of January as a matter of course.
    let step = (last - first) / (others.len() - 1) as f64;
    for day in days {
        let gap = (first - day).max(day - last);
        if gap > DECADE.max(APART * step) {
            found.certain.push(day);
        } else if spread.rows_of(day) > FEWEST_OTHERS * busiest {
            found.doubtful.push(day);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The certain and the doubtful among `added`.
    fn judged(usual: std::ops::Range<i32>, added: &[f64]) -> [Vec<f64>; 2] {
        let found = among_numbers(&Spread::of(usual.map(f64::from).chain(added.iter().copied())));
        [found.certain, found.doubtful].map(|values| values.into_iter().filter(|x| added.contains(x)).collect())
    }

    #[test]
    fn only_a_clear_placeholder_is_certain() {
        assert_eq!(judged(18..80, &[-999.0, 999.0, 999.0]), [vec![-999.0, 999.0], vec![]]);
        assert_eq!(judged(18..80, &[-9999.0, -99.0, -99.0, -99.0]), [vec![-9999.0, -99.0], vec![]]);
        assert_eq!(judged(18..80, &[-1.0; 3]), [vec![-1.0], vec![]]);
        assert_eq!(judged(0..20, &[-1.0; 9]), [vec![], vec![-1.0]]);
        assert_eq!(judged(0..2000, &[-50.0; 3]), [vec![], vec![-50.0]]);
        assert_eq!(judged(1..5, &[99.0; 3]), [vec![], vec![99.0]]);
        for (usual, real) in [(18..80, [99.0; 3]), (-90..90, [-99.0; 3]), (0..20, [-1.0; 3]), (0..20, [-2.0; 3])] {
            assert!(judged(usual, &real).concat().is_empty(), "{real:?}");
        }
    }
}
