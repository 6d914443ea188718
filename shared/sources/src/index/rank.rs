//! Ranks tables for a question, and joins the best ones up.

use std::collections::BTreeSet;

use super::words::{agreement, terms};
use super::{Index, Match, Selection};

/// What a mention of a whole value says about its table, and a mention of something like it.
const EXACT_VALUE: f64 = 0.8;
const NEAR_VALUE: f64 = 0.4;
/// What is left of a table's evidence, one key away.
const DECAY: f64 = 0.6;
/// What a table's neighbourhood counts for, beside the table itself.
const CONTEXT: f64 = 2.0;
/// The most tables that may stand between two chosen ones.
const LONGEST_BRIDGE: usize = 2;
const MOST_MATCHES: usize = 20;

impl Index<'_> {
    /// At most `most` tables, best first, with those that join them. The tables that `keep` names come first.
    pub fn retrieve(&self, question: &str, keep: &[&str], most: usize) -> Selection {
        let (terms, mut matches) = (terms(question), self.mentioned(question));
        let scores = self.scores(&terms, &matches);
        let mut ranked: Vec<usize> = (0..scores.len()).collect();
        ranked.sort_by(|one, other| scores[*other].total_cmp(&scores[*one]));

        let is_kept = |at: &usize| keep.iter().any(|name| name.eq_ignore_ascii_case(&self.catalogue.tables[*at].name));
        let mut tables: Vec<usize> = ranked.iter().copied().filter(is_kept).collect();
        for table in ranked {
            if tables.len() < most && !tables.contains(&table) {
                let bridge = self.bridge(table, &tables, &scores);
                tables.push(table);
                tables.extend(Some(bridge).filter(|bridge| tables.len() + bridge.len() <= most).unwrap_or_default());
            }
        }
        matches.retain(|found| tables.contains(&found.table));
        matches.sort_by_key(|found| (!found.exact, tables.iter().position(|table| *table == found.table)));
        matches.truncate(MOST_MATCHES);
        Selection { tables, matches, terms }
    }

    /// A table scores for each term that it holds, by how rare the term is, and for each that its neighbours hold. So
    /// tables that together cover the question beat one that shares a word with it by chance.
    fn scores(&self, terms: &[String], matches: &[Match]) -> Vec<f64> {
        let count = self.catalogue.tables.len();
        let phrases: BTreeSet<&str> = matches.iter().map(|found| found.asked.as_str()).collect();
        let of_phrase = |phrase: &str| {
            let mut weights = vec![0.0_f64; count];
            for found in matches.iter().filter(|found| found.asked == phrase) {
                weights[found.table] = weights[found.table].max(if found.exact { EXACT_VALUE } else { NEAR_VALUE });
            }
            weights
        };
        let mut scores = vec![0.0; count];
        for own in terms.iter().map(|term| self.weights(term)).chain(phrases.into_iter().map(of_phrase)) {
            let holders: f64 = own.iter().map(|weight| (2.0 * weight).min(1.0)).sum();
            let rarity = (1.0 + count as f64 / (holders + 1.0)).ln();
            let nearby = self.spread(&self.spread(&own));
            for (table, score) in scores.iter_mut().enumerate() {
                *score += rarity * (own[table] + CONTEXT * nearby[table]);
            }
        }
        scores
    }

    fn weights(&self, asked: &str) -> Vec<f64> {
        let mut weights = vec![0.0_f64; self.catalogue.tables.len()];
        for (named, tables) in &self.postings {
            let agreement = agreement(asked, named);
            if agreement > 0.0 {
                tables.iter().for_each(|(table, weight)| weights[*table] = weights[*table].max(agreement * weight));
            }
        }
        weights
    }

    fn spread(&self, weights: &[f64]) -> Vec<f64> {
        let best = |(own, neighbours): (&f64, &BTreeSet<usize>)| {
            neighbours.iter().map(|neighbour| DECAY * weights[*neighbour]).fold(*own, f64::max)
        };
        weights.iter().zip(&self.neighbours).map(best).collect()
    }

    /// The tables on the shortest path from `start` to any chosen one; of several, the path that scores most.
    fn bridge(&self, start: usize, chosen: &[usize], scores: &[f64]) -> Vec<usize> {
        let (mut paths, mut seen) = (vec![Vec::new()], BTreeSet::from([start]));
        for _ in 0..=LONGEST_BRIDGE {
            let worth = |path: &Vec<usize>| path.iter().map(|table| scores[*table]).sum::<f64>();
            paths.sort_by(|one, other| worth(other).total_cmp(&worth(one)));
            let onward = |path: &Vec<usize>| &self.neighbours[*path.last().unwrap_or(&start)];
            if let Some(path) = paths.iter().find(|path| chosen.iter().any(|table| onward(path).contains(table))) {
                return path.clone();
            }
            let steps = paths.iter().flat_map(|path| onward(path).iter().map(move |next| (path, *next)));
            paths = steps
                .filter(|(_, next)| seen.insert(*next))
                .map(|(path, next)| [&path[..], &[next]].concat())
                .collect();
        }
        Vec::new()
    }
}
