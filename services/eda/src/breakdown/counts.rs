//! Where the rows themselves are most, or fewest. Every row weighs the same, so a level is set against an even spread.

use assay_contracts::condition::Test;

use super::search::{Cut, Found, bar};
use super::study::{Span, Study};

/// Each level's share of the rows, if they were spread evenly. The first and last periods may be cut short, which must
/// not make the others stand out.
pub fn even_share(study: &Study, dimension: usize) -> f64 {
    let levels = study.dimensions[dimension].levels.iter().filter(|level| **level != Test::Missing).count();
    1.0 / levels.saturating_sub(if study.time == Some(dimension) { 2 } else { 0 }).max(1) as f64
}

/// The fullest or the emptiest level of each dimension. The one leader is from a column that the goal names, if any.
pub fn leaders(study: &Study) -> Found {
    let compared: usize = study.dimensions.iter().map(|dimension| dimension.levels.len()).sum();
    let mut singles = Vec::from_iter((0..study.dimensions.len()).filter_map(|at| extreme(study, at, bar(compared))));
    singles.sort_by(Cut::rank);
    singles.sort_by_key(|cut| !(cut.stands_out && study.named.contains(&cut.spans[0].dimension)));
    Found { leaders: Vec::from_iter(singles.first().cloned()), singles, compared: compared as u64 }
}

fn extreme(study: &Study, dimension: usize, bar: f64) -> Option<Cut> {
    let (direction, even) = (study.lens.direction(), even_share(study, dimension));
    if study.time == Some(dimension) && direction < 0.0 {
        return None;
    }
    let tallies = study.by_level(dimension, |_| true).into_iter().map(|tally| tally.rows()).enumerate();
    let known = Vec::from_iter(tallies.filter(|(at, _)| study.dimensions[dimension].levels[*at] != Test::Missing));
    let all: f64 = known.iter().map(|(_, rows)| rows).sum();
    let (level, rows) =
        known.into_iter().rev().max_by(|one, other| (direction * one.1).total_cmp(&(direction * other.1)))?;
    let (share, excess) = (rows / all, direction * (rows - even * all));
    // Binomial deviance: unlike a gap in standard errors, it stays honest where a level expects a row or two.
    let term = |share: f64, even: f64| if share > 0.0 { share * (share / even).ln() } else { 0.0 };
    let deviance = 2.0 * all * (term(share, even) + term(1.0 - share, 1.0 - even));
    (excess > 0.0).then(|| Cut {
        spans: vec![Span { dimension, levels: level..level + 1 }],
        stands_out: deviance.sqrt() > bar,
        score: term(share, even).abs(),
        excess,
    })
}
