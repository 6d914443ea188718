//! Applies the family-wise correction. Nothing else can make a finding confirmed.

use assay_contracts::caveat::Caveat;
use assay_contracts::exploration::{Crossing, Finding, FindingStatus, GroupStat, Interval, Pattern, Shape, TestRecord};
use assay_contracts::record::Proposer;
use serde::Deserialize;

use crate::goal;
use crate::hypothesis::{Factor, Hypothesis};

const CONFIRMED_BELOW: f64 = 0.05;
const CLOSE_BELOW: f64 = 0.2;

/// One hypothesis as a built-in job tested it.
#[derive(Clone, Default, Deserialize)]
pub struct Tested {
    factors: Vec<Factor>,
    pattern: Pattern,
    method: String,
    p_value: f64,
    /// With no allowance for repeated entities or time.
    p_if_independent: f64,
    rows: u64,
    class: Option<String>,
    groups: Vec<GroupStat>,
    ordered: bool,
    shape: Option<Shape>,
    highest: usize,
    lowest: usize,
    effect: f64,
    interval: Interval,
    strength: f64,
    crossing: Option<Crossing>,
}

impl Tested {
    /// Stands in the log for a hypothesis whose job failed.
    pub fn not(Hypothesis { factors, pattern }: Hypothesis) -> Self {
        let method = "not tested: its job failed".to_owned();
        Self { factors, pattern, method, p_value: 1.0, p_if_independent: 1.0, ..Self::default() }
    }

    pub fn is_of(&self, hypothesis: &Hypothesis) -> bool {
        self.factors == hypothesis.factors && self.pattern == hypothesis.pattern
    }

    pub fn p_value(&self) -> f64 {
        self.p_value
    }

    pub fn strength(&self) -> f64 {
        self.strength
    }

    pub fn groups(&self) -> &[GroupStat] {
        &self.groups
    }

    fn columns(&self) -> Vec<String> {
        self.factors.iter().map(|factor| factor.column.clone()).collect()
    }
}

/// The tests of one job.
pub struct Family {
    pub proposer: Proposer,
    pub held_back_only: bool,
    pub tests: Vec<Tested>,
    /// Set if the job failed.
    pub caveat: Option<Caveat>,
}

pub struct Judged {
    pub findings: Vec<Finding>,
    /// What forms each finding's groups.
    pub factors: Vec<Vec<Factor>>,
    pub tests: Vec<TestRecord>,
    /// The columns of findings that would be confirmed if the rows were independent.
    pub unsettled: Vec<String>,
}

pub fn judge(families: Vec<Family>, goal: &str) -> Judged {
    let log = Vec::from_iter(families.iter().flat_map(|family| family.tests.iter().map(move |test| (family, test))));
    let adjusted = holm(&log.iter().map(|(_, test)| test.p_value).collect::<Vec<_>>());
    let if_independent = holm(&log.iter().map(|(_, test)| test.p_if_independent).collect::<Vec<_>>());
    let status = |position: usize| match (adjusted[position], if_independent[position] < CONFIRMED_BELOW) {
        (..CONFIRMED_BELOW, _) => Some(FindingStatus::Confirmed),
        // The level did move in this file, but no more steadily than drift would move it.
        (_, true) if log[position].1.pattern == Pattern::Trend => Some(FindingStatus::Descriptive),
        (..CLOSE_BELOW, _) | (_, true) => Some(FindingStatus::Exploratory),
        _ => None,
    };

    let mut ranked: Vec<_> = (0..log.len()).filter_map(|position| Some((position, status(position)?))).collect();
    ranked.sort_by(|(left, _), (right, _)| log[*right].1.strength.total_cmp(&log[*left].1.strength));
    ranked.sort_by_cached_key(|(at, _)| !log[*at].1.factors.iter().all(|factor| goal::names(goal, &factor.column)));
    let (mut findings, mut factors, mut unsettled) = (Vec::new(), Vec::new(), Vec::new());
    for (position, status) in ranked {
        let (family, test) = log[position];
        if status == FindingStatus::Exploratory && if_independent[position] < CONFIRMED_BELOW {
            let new: Vec<_> = test.columns().into_iter().filter(|column| !unsettled.contains(column)).collect();
            unsettled.extend(new);
        }
        factors.push(test.factors.clone());
        findings.push(Finding {
            columns: test.columns(),
            pattern: test.pattern,
            status,
            class: test.class.clone(),
            groups: test.groups.clone(),
            ordered: test.ordered,
            shape: test.shape,
            highest: test.highest,
            lowest: test.lowest,
            effect: test.effect,
            interval: test.interval,
            strength: test.strength,
            rows: test.rows,
            p_adjusted: adjusted[position],
            overlaps: None,
            overlaps_pattern: Pattern::Groups,
            crossing: test.crossing.clone(),
            adjusted: None,
            held_back_only: family.held_back_only,
            proposer: family.proposer,
        });
    }
    let tests = log.iter().zip(&adjusted).map(|((family, test), p_adjusted)| TestRecord {
        columns: test.columns(),
        method: test.method.clone(),
        held_back_only: family.held_back_only,
        rows: test.rows,
        p_value: test.p_value,
        p_adjusted: *p_adjusted,
        proposer: family.proposer,
    });
    Judged { findings, factors, tests: tests.collect(), unsettled }
}

/// Holm's step-down adjustment, in the order given.
pub(crate) fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|left, right| p_values[*left].total_cmp(&p_values[*right]));
    let (mut adjusted, mut largest) = (vec![1.0; p_values.len()], 0.0_f64);
    for (rank, position) in order.into_iter().enumerate() {
        largest = largest.max(p_values[position] * (p_values.len() - rank) as f64).min(1.0);
        adjusted[position] = largest;
    }
    adjusted
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn tested(column: &str, p_value: f64, strength: f64) -> Tested {
        let group =
            |label: &str, value| GroupStat { label: label.into(), rows: 9, events: None, value, interval: [0.0; 2] };
        let (factors, groups) = (vec![Factor::whole(column)], vec![group("old", 0.5), group("new", 0.2)]);
        Tested {
            factors,
            groups,
            lowest: 1,
            p_value,
            p_if_independent: p_value,
            strength,
            effect: 0.3,
            ..Tested::default()
        }
    }

    pub fn fixed(tests: Vec<Tested>) -> Family {
        Family { proposer: Proposer::Playbook, held_back_only: false, tests, caveat: None }
    }

    #[test]
    fn holm_steps_down_and_never_falls() {
        let adjusted = holm(&[0.01, 0.04, 0.03, 0.005, 0.9]);
        for (found, expected) in adjusted.iter().zip([0.04, 0.09, 0.09, 0.025, 0.9]) {
            assert!((found - expected).abs() < 1e-12, "{adjusted:?}");
        }
    }

    #[test]
    fn one_correction_spans_the_playbook_and_the_model() {
        let playbook = || fixed(vec![tested("a", 0.02, 0.1), tested("b", 0.9, 0.0)]);
        assert_eq!(judge(vec![playbook()], "").findings[0].status, FindingStatus::Confirmed);
        let model = Family { proposer: Proposer::Model, held_back_only: true, ..fixed(vec![tested("c", 0.5, 0.0)]) };
        let judged = judge(vec![playbook(), model], "");
        assert_eq!(judged.findings.len(), 1);
        assert_eq!(judged.findings[0].status, FindingStatus::Exploratory);
        assert_eq!(judged.tests.iter().map(|test| test.held_back_only).collect::<Vec<_>>(), [false, false, true]);
    }

    #[test]
    fn what_the_goal_names_comes_first_and_drift_is_only_described() {
        let family = fixed(vec![
            tested("discount", 1e-6, 0.1),
            Tested { p_value: 0.6, ..tested("wandering", 1e-9, 0.4) },
            Tested { p_value: 0.1, pattern: Pattern::Trend, ..tested("day", 1e-9, 0.5) },
        ]);
        let judged = judge(vec![family], "Do discounts help?");
        let lines: Vec<_> = judged.findings.iter().map(|found| (found.columns[0].as_str(), found.status)).collect();
        let expected = [
            ("discount", FindingStatus::Confirmed),
            ("day", FindingStatus::Descriptive),
            ("wandering", FindingStatus::Exploratory),
        ];
        assert_eq!(lines, expected);
        assert_eq!(judged.unsettled, ["wandering"]);
    }
}
