//! How far two assignments of the same rows agree, whatever numbers they give their groups.

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub struct Agreement {
    /// The share of rows in matching groups, when groups are paired off, largest overlap first.
    pub overall: f64,
    /// Each group's overlap (Jaccard) with its closest match. None for a group with no rows.
    pub each: Vec<Option<f64>>,
}

impl Agreement {
    pub fn of(own: &[usize], other: &[usize], count: usize) -> Self {
        let mut shared: BTreeMap<(usize, usize), usize> = BTreeMap::new();
        own.iter().zip(other).for_each(|(own, other)| *shared.entry((*own, *other)).or_default() += 1);
        let mut cells = Vec::from_iter(shared);
        cells.sort_by_key(|(_, rows)| Reverse(*rows));

        let (mut paired, mut agreeing): (Vec<(usize, usize)>, usize) = (Vec::new(), 0);
        let mut each = vec![None; count];
        for ((group, twin), rows) in &cells {
            if paired.iter().all(|(one, other)| one != group && other != twin) {
                paired.push((*group, *twin));
                agreeing += rows;
            }
            let in_either = cells.iter().filter(|((one, other), _)| one == group || other == twin);
            let overlap = *rows as f64 / in_either.map(|(_, rows)| rows).sum::<usize>() as f64;
            each[*group] = Some(overlap.max(each[*group].unwrap_or_default()));
        }
        Self { overall: agreeing as f64 / own.len().max(1) as f64, each }
    }

    pub fn mean(own: &[usize], others: &[Vec<usize>], count: usize) -> Self {
        let all = Vec::from_iter(others.iter().map(|other| Self::of(own, other, count)));
        let times = all.len().max(1) as f64;
        let each = (0..count).map(|at| Some(all.iter().map(|one| one.each[at]).sum::<Option<f64>>()? / times));
        Self { overall: all.iter().map(|one| one.overall).sum::<f64>() / times, each: each.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbering_does_not_matter_but_merging_does() {
        let own = [0, 0, 0, 1, 2, 2];
        assert_eq!(Agreement::of(&own, &[2, 2, 2, 0, 1, 1], 3).overall, 1.0);
        let merged = Agreement::of(&own, &[0, 0, 0, 0, 1, 1], 4);
        assert_eq!((merged.overall, merged.each), (5.0 / 6.0, vec![Some(0.75), Some(0.25), Some(1.0), None]));
    }
}
