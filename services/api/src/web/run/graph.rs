//! Lays a small directed graph out in rows, from top to bottom.

use std::collections::BTreeSet;

pub const NODE_WIDTH: i32 = 164;
pub const NODE_HEIGHT: i32 = 46;
const ROW_PITCH: i32 = 76;
const GAP: i32 = 16;
const SWEEPS: usize = 4;

/// Each node's parents. Nodes are positions in this list.
pub type Parents = Vec<BTreeSet<usize>>;

pub struct Drawing {
    pub width: i32,
    pub height: i32,
    /// The top left corner of each node.
    pub corners: Vec<(i32, i32)>,
    /// SVG paths.
    pub edges: Vec<String>,
}

/// Drops each edge that a longer path implies, and any that would close a loop: equal bytes can be made twice.
pub fn simplified(given: &Parents) -> Parents {
    let mut parents: Parents = vec![BTreeSet::new(); given.len()];
    for (child, wanted) in given.iter().enumerate() {
        for parent in wanted {
            if *parent != child && !ancestors(&parents, *parent).contains(&child) {
                parents[child].insert(*parent);
            }
        }
    }
    let direct = |own: &BTreeSet<usize>| {
        let implied = BTreeSet::from_iter(own.iter().flat_map(|parent| ancestors(&parents, *parent)));
        own - &implied
    };
    parents.iter().map(direct).collect()
}

fn ancestors(parents: &Parents, node: usize) -> BTreeSet<usize> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![node]);
    while let Some(next) = pending.pop() {
        pending.extend(parents[next].iter().filter(|parent| found.insert(**parent)));
    }
    found
}

/// Each node is below its parents, and one with no parent is just above its first child.
fn rows_of(parents: &Parents) -> Vec<usize> {
    let mut rows = vec![0; parents.len()];
    for _ in 0..parents.len() {
        for (child, own) in parents.iter().enumerate() {
            rows[child] = own.iter().map(|parent| rows[*parent] + 1).max().unwrap_or(0);
        }
    }
    for root in (0..parents.len()).filter(|node| parents[*node].is_empty()) {
        let children = (0..parents.len()).filter(|child| parents[*child].contains(&root));
        rows[root] = children.map(|child| rows[child] - 1).min().unwrap_or(0);
    }
    rows
}

/// `parents` must have no loop.
pub fn draw(parents: &Parents) -> Drawing {
    // An edge that spans rows gets a slot with no width in each, so that it passes between their nodes.
    let (nodes, mut row_of, mut chains) = (parents.len(), rows_of(parents), Vec::new());
    for (child, parent) in parents.iter().enumerate().flat_map(|(child, own)| own.iter().map(move |one| (child, *one)))
    {
        let (first_slot, between) = (row_of.len(), row_of[parent] + 1..row_of[child]);
        row_of.extend(between);
        chains.push(Vec::from_iter([parent].into_iter().chain(first_slot..row_of.len()).chain([child])));
    }
    let links = Vec::from_iter(chains.iter().flat_map(|chain| chain.windows(2)).map(|pair| (pair[0], pair[1])));
    let mut rows = vec![Vec::new(); row_of.iter().max().map_or(0, |last| last + 1)];
    row_of.iter().enumerate().for_each(|(slot, row)| rows[*row].push(slot));

    let reach = |slot: usize| if slot < nodes { NODE_WIDTH / 2 } else { 0 };
    let mut centres = vec![0; row_of.len()];
    for sweep in 0..=2 * SWEEPS {
        let is_downward = sweep % 2 == 0;
        for step in 0..rows.len() {
            let row = if is_downward { step } else { rows.len() - 1 - step };
            let pull = |slot: usize| {
                let pairs =
                    links.iter().map(|(above, below)| if is_downward { (*below, *above) } else { (*above, *below) });
                let others = Vec::from_iter(pairs.filter(|(own, _)| *own == slot).map(|(_, other)| centres[other]));
                others.iter().sum::<i32>().checked_div(others.len() as i32).unwrap_or(centres[slot])
            };
            let mut wanted = Vec::from_iter(rows[row].iter().map(|slot| (pull(*slot), *slot)));
            wanted.sort_by_key(|(centre, _)| *centre);
            rows[row] = wanted.iter().map(|(_, slot)| *slot).collect();
            spread(&wanted, reach).into_iter().zip(&rows[row]).for_each(|(centre, slot)| centres[*slot] = centre);
        }
    }

    let left = (0..centres.len()).map(|slot| centres[slot] - reach(slot)).min().unwrap_or(0) - GAP / 2;
    let corner = |slot: usize| (centres[slot] - left, row_of[slot] as i32 * ROW_PITCH + GAP / 2);
    Drawing {
        width: (0..centres.len()).map(|slot| centres[slot] + reach(slot) - left).max().unwrap_or(0) + GAP / 2,
        height: (rows.len() as i32 - 1) * ROW_PITCH + NODE_HEIGHT + GAP,
        corners: (0..nodes).map(corner).map(|(centre, top)| (centre - NODE_WIDTH / 2, top)).collect(),
        edges: chains.iter().map(|chain| path(&Vec::from_iter(chain.iter().map(|slot| corner(*slot))))).collect(),
    }
}

/// The centres nearest to those that are wanted, in the same order, at which nothing overlaps.
fn spread(wanted: &[(i32, usize)], reach: impl Fn(usize) -> i32) -> Vec<i32> {
    let (mut offsets, mut edge) = (Vec::new(), 0);
    // Neighbours that push against each other move as one: the sum of their wishes, and how many they are.
    let mut blocks: Vec<(i32, i32)> = Vec::new();
    for (centre, slot) in wanted {
        offsets.push(edge + reach(*slot));
        let mut block = (centre - edge - reach(*slot), 1);
        while let Some(before) = blocks.pop_if(|before| before.0 / before.1 > block.0 / block.1) {
            block = (block.0 + before.0, block.1 + before.1);
        }
        blocks.push(block);
        edge += 2 * reach(*slot) + GAP;
    }
    let shifts = blocks.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count, count as usize));
    offsets.into_iter().zip(shifts).map(|(offset, shift)| offset + shift).collect()
}

/// Through the middle of the top of each slot, straight down its row and curved between rows.
fn path(tops: &[(i32, i32)]) -> String {
    let mut path = format!("M{} {}", tops[0].0, tops[0].1 + NODE_HEIGHT);
    for pair in tops.windows(2) {
        let ((from, row_top), (to, top)) = (pair[0], pair[1]);
        let (bottom, middle) = (row_top + NODE_HEIGHT, (row_top + NODE_HEIGHT + top) / 2);
        path += &format!("V{bottom}C{from} {middle} {to} {} {to} {}V{top}", middle - 6, top - 6);
    }
    path
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_implied_edge_and_one_that_closes_a_loop_are_dropped() {
        let graph = |lists: &[&[usize]]| Parents::from_iter(lists.iter().map(|own| own.iter().copied().collect()));
        assert_eq!(simplified(&graph(&[&[], &[0], &[0, 1]])), graph(&[&[], &[0], &[1]]));
        assert_eq!(simplified(&graph(&[&[0, 1], &[0]])), graph(&[&[1], &[]]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn children_are_below_their_parents_and_nothing_overlaps(
            given in prop::collection::vec(prop::collection::btree_set(0_usize..12, 0..4), 12),
        ) {
            let parents = simplified(&given);
            let Drawing { width, height, corners, .. } = draw(&parents);
            for (node, (x, y)) in corners.iter().enumerate() {
                prop_assert!((0..=width - NODE_WIDTH).contains(x) && (0..=height - NODE_HEIGHT).contains(y));
                prop_assert!(parents[node].iter().all(|parent| corners[*parent].1 < *y));
                prop_assert!(corners[..node].iter().all(|other| other.1 != *y || (other.0 - x).abs() >= NODE_WIDTH));
            }
        }
    }
}
