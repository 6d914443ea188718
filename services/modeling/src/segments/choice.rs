//! Whether a candidate's groups are distinct, and which candidate to keep.

use assay_contracts::segmentation::Grouping;

use super::agreement::Agreement;
use super::jobs::Tried;

/// How far separation must pass the null tables' mean: in their standard deviations, and outright. The first is high
/// because up to 28 candidates are tried.
const LEAST_DEVIATIONS: f64 = 4.0;
const LEAST_GAIN: f64 = 0.04;
pub const SMALLEST_SHARE: f64 = 0.03;
pub const STABLE: f64 = 0.8;
/// Fewer groups win if they have this much of the best gain.
const NEARLY_AS_GOOD: f64 = 0.9;
/// Where there are no groups, any count is arbitrary, and these are easy to work with.
const HANDY_COUNTS: [u32; 2] = [3, 4];

pub fn judge(tried: &Tried) -> Grouping {
    let draws = tried.by_chance.len() as f64;
    let mean = tried.by_chance.iter().sum::<f64>() / draws;
    let deviation = (tried.by_chance.iter().map(|draw| (draw - mean).powi(2)).sum::<f64>() / (draws - 1.0)).sqrt();
    let sizes = (0..tried.count).map(|group| tried.labels.iter().filter(|label| **label == group).count());
    Grouping {
        method: tried.method,
        count: tried.count as u32,
        columns: tried.columns.clone(),
        separation: tried.separation,
        null_separation: mean,
        distinct: tried.separation - mean >= LEAST_GAIN.max(LEAST_DEVIATIONS * deviation)
            && tried.by_chance.iter().all(|draw| *draw < tried.separation),
        stability: Agreement::mean(&tried.labels, &tried.refits, tried.count).overall,
        smallest: sizes.min().unwrap_or_default() as f64 / tried.labels.len() as f64,
    }
}

/// None if there is no candidate.
pub fn choose(candidates: &[Grouping]) -> Option<usize> {
    let mut kept = Vec::from_iter(candidates.iter().enumerate());
    // Each wish narrows the field, unless nothing meets it.
    let mut prefer = |wish: &dyn Fn(&Grouping) -> bool| {
        let is_met = kept.iter().any(|(_, grouping)| wish(grouping));
        kept.retain(|(_, grouping)| !is_met || wish(grouping));
        is_met
    };
    prefer(&|grouping| grouping.smallest >= SMALLEST_SHARE);
    if !prefer(&|grouping| grouping.distinct) {
        prefer(&|grouping| grouping.columns == candidates[0].columns);
        prefer(&|grouping| HANDY_COUNTS.contains(&grouping.count));
        // Slices of even size are of more use than a core and its fringes.
        prefer(&|grouping| grouping.smallest * f64::from(grouping.count) >= 0.4);
        return kept.iter().min_by(|(_, one), (_, other)| other.stability.total_cmp(&one.stability)).map(|(at, _)| *at);
    }
    prefer(&|grouping| grouping.stability >= STABLE);
    let gain = |grouping: &Grouping| grouping.separation - grouping.null_separation;
    let best = kept.iter().map(|(_, grouping)| gain(grouping)).fold(0.0, f64::max);
    kept.retain(|(_, grouping)| gain(grouping) >= NEARLY_AS_GOOD * best);
    let fewest =
        kept.iter().min_by(|(_, one), (_, other)| one.count.cmp(&other.count).then(gain(other).total_cmp(&gain(one))));
    fewest.map(|(at, _)| *at)
}

#[cfg(test)]
mod tests {
    use assay_contracts::segmentation::Method;

    use super::*;

    /// Stable groups of even size, against null tables whose separation is about 0.3.
    fn grouping(count: usize, separation: f64) -> Grouping {
        let labels = Vec::from_iter((0..120).map(|row| row % count));
        judge(&Tried {
            method: Method::KMeans,
            count,
            columns: Vec::new(),
            centres: serde_json::Value::Null,
            separation,
            by_chance: vec![0.29, 0.3, 0.31],
            refits: vec![labels.clone()],
            labels,
        })
    }

    #[test]
    fn the_fewest_groups_that_are_nearly_the_best_win() {
        let mut candidates = [grouping(2, 0.4), grouping(4, 0.58), grouping(5, 0.6), grouping(6, 0.9)];
        assert_eq!(choose(&candidates), Some(3));
        candidates[3].smallest = 0.01;
        assert_eq!(choose(&candidates), Some(1));
        candidates[1].stability = 0.6;
        assert_eq!(choose(&candidates), Some(2));
    }

    #[test]
    fn without_distinct_groups_a_handy_count_is_kept() {
        let candidates = [grouping(2, 0.33), grouping(3, 0.3), grouping(7, 0.32)];
        assert!(candidates.iter().all(|grouping| !grouping.distinct));
        assert_eq!((choose(&candidates), choose(&[])), (Some(1), None));
    }
}
