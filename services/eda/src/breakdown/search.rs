//! Finds the small, simple segments that concentrate what is sought.

use assay_contracts::breakdown::Sought;

use super::lens::Tally;
use super::study::{Span, Study};

const MOST_LEADERS: usize = 4;
/// A later leader must have this much of the first one's excess.
const WORTH_LISTING: f64 = 0.05;
/// Excess is divided by this power of the rows, so that half the rows with the same excess score 19% more.
const SIZE_PENALTY: f64 = 0.25;
/// A second condition must earn its place.
const PAIR_PENALTY: f64 = 0.9;
const LARGEST_SHARE: f64 = 0.8;
const MOST_LEVELS_IN_A_PAIR: usize = 60;
/// Rows times pairs of columns, in one round.
const PAIR_BUDGET: usize = 30_000_000;
const MOST_PAIRS: usize = 300;

#[derive(Clone)]
pub struct Cut {
    pub spans: Vec<Span>,
    pub stands_out: bool,
    pub score: f64,
    pub excess: f64,
}

pub struct Found {
    /// Each was sought among the rows that the earlier ones left.
    pub leaders: Vec<Cut>,
    /// The best segment of each dimension that has one, on all rows, best first.
    pub singles: Vec<Cut>,
    pub compared: u64,
}

impl Cut {
    pub fn rank(&self, other: &Self) -> std::cmp::Ordering {
        other.stands_out.cmp(&self.stands_out).then(other.score.total_cmp(&self.score))
    }
}

pub fn leaders(study: &Study) -> Found {
    let pairs = pairs(study);
    let spans = Vec::from_iter(study.dimensions.iter().map(|dimension| dimension.spans().len()));
    let (alone, paired) =
        (spans.iter().sum::<usize>(), pairs.iter().map(|[a, b]| spans[*a] * spans[*b]).sum::<usize>());
    let mut found = Found { leaders: Vec::new(), singles: Vec::new(), compared: (alone + paired) as u64 };
    let mut is_open = vec![true; study.values.len()];
    while found.leaders.len() < MOST_LEADERS {
        let round = Round { study, is_open: &is_open, pool: study.tally(|row| is_open[row]) };
        let mut singles = Vec::from_iter((0..spans.len()).filter_map(|at| round.best_single(at, bar(alone))));
        singles.sort_by(Cut::rank);
        let twos = pairs.iter().filter_map(|pair| round.best_pair(*pair, bar(alone + paired)));
        let best = singles.first().cloned().into_iter().chain(twos.filter(|cut| cut.stands_out)).min_by(Cut::rank);
        let is_worthy = |cut: &Cut| {
            found.leaders.first().is_none_or(|first| cut.stands_out && cut.excess >= WORTH_LISTING * first.excess)
        };
        let Some(best) = best.filter(is_worthy) else { break };
        if found.leaders.is_empty() {
            found.singles = singles;
        }
        is_open.iter_mut().enumerate().for_each(|(row, is_open)| *is_open &= !study.meets(&best.spans, row));
        found.leaders.push(best);
    }
    found
}

/// The largest of this many chance differences is about the root, in standard errors, and rarely one more.
pub fn bar(segments: usize) -> f64 {
    (2.0 * (segments.max(2) as f64).ln()).sqrt() + 1.0
}

/// The dimensions with few enough levels to be crossed with another, those that move the measure most first.
pub fn strongest(study: &Study) -> Vec<usize> {
    let strength = |at: usize| {
        let (tallies, whole) = (study.by_level(at, |_| true), study.lens.whole);
        let parts = study.dimensions[at].spans().into_iter().map(|span| tallies[span].iter().copied().sum::<Tally>());
        parts.map(|part| study.lens.deviations(&part, &whole)).fold(0.0, f64::max)
    };
    let small = (0..study.dimensions.len()).filter(|at| study.dimensions[*at].levels.len() <= MOST_LEVELS_IN_A_PAIR);
    let mut ranked = Vec::from_iter(small.map(|at| (at, strength(at))));
    ranked.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    ranked.into_iter().map(|(at, _)| at).collect()
}

fn pairs(study: &Study) -> Vec<[usize; 2]> {
    let order = strongest(study);
    let all =
        order.iter().enumerate().flat_map(|(rank, weaker)| order[..rank].iter().map(move |other| [*other, *weaker]));
    all.take((PAIR_BUDGET / study.values.len()).clamp(3, MOST_PAIRS)).collect()
}

/// A search among the rows that no leader holds yet.
struct Round<'a> {
    study: &'a Study,
    is_open: &'a [bool],
    pool: Tally,
}

impl Round<'_> {
    fn best_single(&self, dimension: usize, bar: f64) -> Option<Cut> {
        let tallies = self.study.by_level(dimension, |row| self.is_open[row]);
        let cut = |levels: std::ops::Range<usize>| {
            self.judge(tallies[levels.clone()].iter().copied().sum(), &[Span { dimension, levels }], bar)
        };
        self.study.dimensions[dimension].spans().into_iter().filter_map(cut).min_by(Cut::rank)
    }

    fn best_pair(&self, [first, second]: [usize; 2], bar: f64) -> Option<Cut> {
        let (one, other) = (&self.study.dimensions[first], &self.study.dimensions[second]);
        let width = other.levels.len();
        let cell = |row: usize| self.is_open[row].then(|| one.codes[row] as usize * width + other.codes[row] as usize);
        let (cells, inner) = (self.study.tallies(one.levels.len() * width, cell), other.spans());
        let mut cuts = Vec::new();
        for levels in one.spans() {
            let line =
                Vec::from_iter((0..width).map(|at| levels.clone().map(|own| cells[own * width + at]).sum::<Tally>()));
            let cut = |its: &std::ops::Range<usize>| {
                let spans = [
                    Span { dimension: first, levels: levels.clone() },
                    Span { dimension: second, levels: its.clone() },
                ];
                self.judge(line[its.clone()].iter().copied().sum(), &spans, bar)
            };
            cuts.extend(inner.iter().filter_map(cut).min_by(Cut::rank));
        }
        cuts.into_iter().min_by(Cut::rank)
    }

    fn judge(&self, part: Tally, spans: &[Span], bar: f64) -> Option<Cut> {
        let lens = &self.study.lens;
        let excess = lens.excess(&part);
        let is_with_the_change = lens.sought != Sought::Change || lens.direction() * lens.contribution(&part) > 0.0;
        let is_wanted =
            excess > 1e-9 * lens.scale() && is_with_the_change && part.rows() <= LARGEST_SHARE * self.pool.rows();
        is_wanted.then(|| Cut {
            spans: spans.to_vec(),
            stands_out: lens.deviations(&part, &self.pool) > bar,
            score: excess / part.rows().powf(SIZE_PENALTY) * if spans.len() > 1 { PAIR_PENALTY } else { 1.0 },
            excess,
        })
    }
}
