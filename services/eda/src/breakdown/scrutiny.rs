//! Whether a segment's gap is its own, lasts, and rests on more than a few rows.

use assay_contracts::breakdown::{Slice, Sought, Within};
use assay_contracts::condition::{Condition, Test};
use assay_contracts::plan::Aggregate;

use super::lens::Tally;
use super::study::{Span, Study};
use super::{counts, search};

/// The strongest other factors that are tried; the one that leaves least of the gap is reported.
const RIVALS: usize = 3;
pub const FEW_ROWS: usize = 3;

/// `taken` are the rows of earlier leaders.
pub fn slice(study: &Study, spans: &[Span], stands_out: bool, taken: &[bool]) -> Slice {
    let inside = Vec::from_iter((0..taken.len()).map(|row| !taken[row] && study.meets(spans, row)));
    let outside = Vec::from_iter((0..taken.len()).map(|row| !taken[row] && !inside[row]));
    let own = study.tally(|row| inside[row]);
    let sides = Sides { study, inside: &inside, outside: &outside, own };
    let condition = |span: &Span| {
        let dimension = &study.dimensions[span.dimension];
        Condition { column: dimension.name.clone(), test: dimension.test(&span.levels) }
    };
    let is_other = |dimension: &usize| spans.iter().all(|span| span.dimension != *dimension);
    let rivals = search::strongest(study).into_iter().filter(is_other).filter_map(|rival| sides.within(rival));
    let even = study.spreads_rows().then(|| counts::even_share(study, spans[0].dimension));
    Slice {
        conditions: spans.iter().map(condition).collect(),
        amounts: study.lens.amounts(&own),
        others: study.lens.amounts(&study.tally(|row| !inside[row])),
        ceded_rows: (0..taken.len()).filter(|row| taken[*row] && study.meets(spans, *row)).count() as u64,
        stands_out,
        within: rivals.take(RIVALS).min_by(|one, other| one.kept.total_cmp(&other.kept)),
        persistence: study.time.filter(is_other).and_then(|time| sides.persistence(time, even)),
        rests_on_few: !study.counts && sides.rests_on_few(),
    }
}

struct Sides<'a> {
    study: &'a Study,
    inside: &'a [bool],
    outside: &'a [bool],
    own: Tally,
}

impl Sides<'_> {
    /// The segment and the other rows, in each level where the segment has rows.
    fn strata(&self, dimension: usize) -> Vec<(Tally, Tally)> {
        let [own, others] = [self.inside, self.outside].map(|side| self.study.by_level(dimension, |row| side[row]));
        own.into_iter().zip(others).filter(|(own, _)| own.rows() > 0.0).collect()
    }

    /// None if most of the segment has nothing to be compared with, as a region within its own towns.
    fn within(&self, rival: usize) -> Option<Within> {
        let (lens, strata) = (&self.study.lens, self.strata(rival));
        let raw = lens.gap(&self.own, &self.study.tally(|row| self.outside[row])).filter(|gap| *gap > 0.0)?;
        // A mean that moved because the segment's share did has no gap in rates to examine.
        if lens
            .amounts(&self.own)
            .shift
            .is_some_and(|shift| lens.aggregate == Aggregate::Mean && shift.mix.abs() > shift.rate.abs())
        {
            return None;
        }
        let comparable = strata.iter().filter(|(own, others)| others.rows() * 20.0 >= own.rows());
        let gaps = comparable.filter_map(|(own, others)| Some((own.rows(), lens.gap(own, others)?)));
        let (rows, gap) = gaps.fold((0.0, 0.0), |(rows, gap), (more, wider)| (rows + more, gap + wider));
        let covered = rows / self.own.rows();
        (covered >= 0.5)
            .then(|| Within { column: self.study.dimensions[rival].name.clone(), kept: gap / (raw * covered) })
    }

    /// `even` is the share of the rows that a count is set against.
    fn persistence(&self, time: usize, even: Option<f64>) -> Option<[u32; 2]> {
        let (lens, dimension) = (&self.study.lens, &self.study.dimensions[time]);
        let is_dated = |row: usize| dimension.levels[dimension.codes[row] as usize] != Test::Missing;
        let [own, others] =
            [self.inside, self.outside].map(|side| self.study.by_level(time, |row| side[row] && is_dated(row)));
        let holds = |(own, others): (&Tally, &Tally)| match lens.sought {
            _ if even.is_some() => {
                let rows = own.rows() + others.rows();
                even.filter(|_| rows > 0.0).map(|even| lens.direction() * (own.rows() - even * rows) > 0.0)
            }
            _ if own.rows() == 0.0 => None,
            Sought::Loss => Some(own.after.total < 0.0),
            _ => lens.gap(own, others).map(|gap| gap > 0.0),
        };
        let periods = Vec::from_iter(own.iter().zip(&others).filter_map(holds));
        (periods.len() > 1).then(|| [periods.iter().filter(|holds| **holds).count() as u32, periods.len() as u32])
    }

    /// Whether half the excess would go if the most extreme rows were like the segment's others.
    fn rests_on_few(&self) -> bool {
        let Study { values, is_earlier, lens, .. } = self.study;
        let pull = |row: usize| {
            let usual = if is_earlier[row] { self.own.before.mean() } else { self.own.after.mean() };
            lens.direction() * lens.weight(is_earlier[row]) * (values[row] - usual)
        };
        let pulls = Vec::from_iter((0..values.len()).filter(|row| self.inside[*row]).map(pull));
        pulls.len() <= FEW_ROWS || sum_of_largest(pulls) > lens.excess(&self.own) / 2.0
    }
}

pub fn sum_of_largest(mut values: Vec<f64>) -> f64 {
    if values.len() > FEW_ROWS {
        values.select_nth_unstable_by(FEW_ROWS, |one, other| other.total_cmp(one));
    }
    values.iter().take(FEW_ROWS).sum()
}
