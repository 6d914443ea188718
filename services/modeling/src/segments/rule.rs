//! A few conditions that pick out a segment without the model.

use assay_contracts::condition::{Condition, Test};
use assay_contracts::segmentation::Rule;
use assay_table::{Coded, round_edges};

use super::portrait::{Attribute, Values};

const MOST_CONDITIONS: usize = 4;
/// What a further condition must add to the rule's F1 score.
const WORTH_ADDING: f64 = 0.02;
const BANDS: usize = 40;
const SEARCH_ROWS: usize = 10_000;

/// A column as codes: categories, or bands that `edges` divide.
struct Banded<'a> {
    attribute: &'a Attribute,
    edges: Vec<f64>,
    size: usize,
}

/// The codes `from..to` of a column, or all its other codes. A gap meets neither.
#[derive(Clone, Copy)]
struct Cut {
    column: usize,
    from: usize,
    to: usize,
    inside: bool,
}

/// Rules are sought on a sample, and counted on every row.
pub fn rules(attributes: &[Attribute], labels: &[usize], count: usize) -> Vec<Option<Rule>> {
    let rows = super::sample(labels.len(), SEARCH_ROWS, 0);
    let columns = Vec::from_iter(attributes.iter().map(|attribute| Banded::new(attribute, &rows)));
    let rule = |segment: usize| {
        let mut cuts = Search { columns: &columns, rows: &rows, labels, segment }.run();
        cuts.sort_by_key(|cut| (cut.column, cut.inside));
        let matched = Vec::from_iter((0..labels.len()).filter(|row| meets(&columns, &cuts, *row)));
        (!cuts.is_empty()).then(|| Rule {
            conditions: conditions(&columns, &cuts),
            matched: matched.len() as u64,
            members: matched.iter().filter(|row| labels[**row] == segment).count() as u64,
        })
    };
    (0..count).map(rule).collect()
}

impl<'a> Banded<'a> {
    fn new(attribute: &'a Attribute, rows: &[usize]) -> Self {
        match &attribute.values {
            Values::Categories { labels, .. } => Self { attribute, edges: Vec::new(), size: labels.len() },
            Values::Numbers(values) => {
                let mut sorted = Vec::from_iter(rows.iter().map(|row| values[*row]).filter(|value| !value.is_nan()));
                sorted.sort_by(f64::total_cmp);
                let edges = round_edges(&sorted, BANDS);
                Self { attribute, size: edges.len() + 1, edges }
            }
        }
    }

    fn code(&self, row: usize) -> Option<usize> {
        match &self.attribute.values {
            Values::Categories { codes, .. } => (codes[row] != Coded::GAP).then_some(codes[row] as usize),
            Values::Numbers(values) => {
                (!values[row].is_nan()).then(|| self.edges.partition_point(|edge| *edge <= values[row]))
            }
        }
    }

    fn spans(&self) -> Vec<(usize, usize)> {
        match self.attribute.values {
            Values::Categories { .. } => (0..self.size).map(|code| (code, code + 1)).collect(),
            Values::Numbers(_) => (1..self.size).map(|edge| (0, edge)).collect(),
        }
    }
}

fn meets(columns: &[Banded], cuts: &[Cut], row: usize) -> bool {
    cuts.iter()
        .all(|cut| columns[cut.column].code(row).is_some_and(|code| (cut.from..cut.to).contains(&code) == cut.inside))
}

struct Search<'a> {
    columns: &'a [Banded<'a>],
    rows: &'a [usize],
    labels: &'a [usize],
    segment: usize,
}

impl Search<'_> {
    fn run(&self) -> Vec<Cut> {
        let (mut cuts, mut score) = (Vec::new(), 0.0);
        while cuts.len() < MOST_CONDITIONS {
            let Some((cut, _)) = self.best_beside(&cuts).filter(|(_, new)| *new >= score + WORTH_ADDING) else { break };
            cuts.push(cut);
            // Each earlier cut was placed without the new one, so it is placed again.
            for _ in 0..cuts.len() {
                let old = cuts.remove(0);
                let (cut, new) = self.best_beside(&cuts).unwrap_or((old, score));
                cuts.push(cut);
                score = new;
            }
        }
        cuts
    }

    fn best_beside(&self, cuts: &[Cut]) -> Option<(Cut, f64)> {
        let is_member = |row: usize| self.labels[row] == self.segment;
        let members = self.rows.iter().filter(|row| is_member(**row)).count();
        let left = Vec::from_iter(self.rows.iter().copied().filter(|row| meets(self.columns, cuts, *row)));
        let mut best: Option<(Cut, f64)> = None;
        for (at, column) in self.columns.iter().enumerate() {
            let (mut all, mut own) = (vec![0_usize; column.size], vec![0_usize; column.size]);
            for (row, code) in left.iter().filter_map(|row| Some((*row, column.code(*row)?))) {
                all[code] += 1;
                own[code] += usize::from(is_member(row));
            }
            let totals = [&all, &own].map(|counts| counts.iter().sum::<usize>());
            for (from, to) in column.spans() {
                let within = [&all, &own].map(|counts| counts[from..to].iter().sum::<usize>());
                // Of two categories, "is not" one only says "is" the other less plainly.
                let is_pair = column.edges.is_empty() && column.size == 2;
                let outside = (!is_pair).then(|| (false, [totals[0] - within[0], totals[1] - within[1]]));
                for (inside, [matched, hits]) in [(true, within)].into_iter().chain(outside) {
                    let score = 2.0 * hits as f64 / (matched + members).max(1) as f64;
                    if score > best.map_or(0.0, |(_, score)| score) {
                        best = Some((Cut { column: at, from, to, inside }, score));
                    }
                }
            }
        }
        best
    }
}

/// `cuts` are sorted, so a number's lower bound comes just before its upper one.
fn conditions(columns: &[Banded], cuts: &[Cut]) -> Vec<Condition> {
    let mut conditions: Vec<Condition> = Vec::new();
    for cut in cuts {
        let Banded { attribute, edges, .. } = &columns[cut.column];
        let test = match (&attribute.values, cut.inside) {
            (Values::Categories { labels, .. }, true) => Test::Is { value: labels[cut.from].clone() },
            (Values::Categories { labels, .. }, false) => Test::IsNot { value: labels[cut.from].clone() },
            (Values::Numbers(_), true) => Test::Under { value: edges[cut.to - 1] },
            (Values::Numbers(_), false) => Test::AtLeast { value: edges[cut.to - 1] },
        };
        if let Some(last) = conditions.last_mut().filter(|last| last.column == attribute.name)
            && let (Test::AtLeast { value: from }, Test::Under { value: under }) = (&last.test, &test)
        {
            last.test = Test::Between { from: *from, under: *under };
        } else {
            conditions.push(Condition { column: attribute.name.clone(), test });
        }
    }
    conditions
}

#[cfg(test)]
mod tests {
    use assay_contracts::condition::all_of;

    use super::*;

    #[test]
    fn a_planted_rule_is_found_and_counted() {
        let (age, zone) = (|row: u32| row % 20, |row: u32| row / 20 % 3);
        let labels = Vec::from_iter((0..600).map(|row| usize::from((5..12).contains(&age(row)) && zone(row) != 2)));
        let zones =
            Values::Categories { codes: (0..600).map(zone).collect(), labels: ["a", "b", "c"].map(Into::into).into() };
        let attributes = [("age", Values::Numbers((0..600).map(|row| age(row).into()).collect())), ("zone", zones)];
        let rules = rules(&attributes.map(|(name, values)| Attribute { name: name.into(), values }), &labels, 2);
        let rule = rules[1].as_ref().unwrap();
        assert_eq!(all_of(&rule.conditions), "age is 5 to under 12 and zone is not “c”");
        assert_eq!((rule.matched, rule.members), (140, 140));
    }
}
