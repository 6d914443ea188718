//! Applies the family-wise correction. Nothing else can make a finding confirmed.

use assay_contracts::exploration::{Finding, FindingStatus, GroupStat, Interval, TestRecord};
use assay_contracts::record::Proposer;
use serde::Deserialize;

const CONFIRMED_BELOW: f64 = 0.05;
const CLOSE_BELOW: f64 = 0.2;

/// One hypothesis as a built-in job tested it.
#[derive(Clone, Default, Deserialize)]
pub struct Tested {
    columns: Vec<String>,
    method: String,
    p_value: f64,
    /// With no allowance for repeated entities or time.
    p_if_independent: f64,
    rows: u64,
    class: Option<String>,
    groups: Vec<GroupStat>,
    ordered: bool,
    highest: usize,
    lowest: usize,
    effect: f64,
    interval: Interval,
    strength: f64,
    /// The positions, in its family, of the tests that say much the same.
    similar: Vec<usize>,
}

pub struct Judged {
    pub findings: Vec<Finding>,
    pub tests: Vec<TestRecord>,
    /// The columns of findings that would be confirmed if the rows were independent.
    pub unsettled: Vec<String>,
}

/// A model's hypotheses were suggested by the training rows, so they were tested on the held-back ones.
pub fn judge(families: Vec<(Proposer, Vec<Tested>)>) -> Judged {
    let mut log = Vec::new();
    for (proposer, family) in families {
        let start = log.len();
        for mut test in family {
            test.similar.iter_mut().for_each(|position| *position += start);
            log.push((proposer, test));
        }
    }
    let adjusted = holm(&log.iter().map(|(_, test)| test.p_value).collect::<Vec<_>>());
    let if_independent = holm(&log.iter().map(|(_, test)| test.p_if_independent).collect::<Vec<_>>());
    let status = |position: usize| match adjusted[position] {
        ..CONFIRMED_BELOW => Some(FindingStatus::Confirmed),
        ..CLOSE_BELOW => Some(FindingStatus::Exploratory),
        _ => (if_independent[position] < CONFIRMED_BELOW).then_some(FindingStatus::Exploratory),
    };

    let mut ranked: Vec<_> = (0..log.len()).filter_map(|position| Some((position, status(position)?))).collect();
    ranked.sort_by(|(left, _), (right, _)| log[*right].1.strength.total_cmp(&log[*left].1.strength));
    let (mut findings, mut unsettled) = (Vec::new(), Vec::new());
    let mut leaders: Vec<(usize, FindingStatus)> = Vec::new();
    for (position, status) in ranked {
        let (proposer, test) = log[position].clone();
        // A confirmed finding is never folded into one that is not.
        let leader = leaders.iter().find(|(other, theirs)| test.similar.contains(other) && *theirs <= status);
        let overlaps = leader.map(|(other, _)| log[*other].1.columns.clone());
        if overlaps.is_none() {
            leaders.push((position, status));
        }
        if status != FindingStatus::Confirmed && if_independent[position] < CONFIRMED_BELOW {
            let new: Vec<_> = test.columns.iter().filter(|column| !unsettled.contains(*column)).cloned().collect();
            unsettled.extend(new);
        }
        let Tested { columns, class, groups, ordered, highest, lowest, effect, interval, strength, rows, .. } = test;
        let p_adjusted = adjusted[position];
        findings.push(Finding {
            columns,
            status,
            class,
            groups,
            ordered,
            highest,
            lowest,
            effect,
            interval,
            strength,
            rows,
            p_adjusted,
            overlaps,
            proposer,
        });
    }
    let tests = log.into_iter().zip(&adjusted).map(|((proposer, test), p_adjusted)| TestRecord {
        columns: test.columns,
        method: test.method,
        held_back_only: proposer == Proposer::Model,
        rows: test.rows,
        p_value: test.p_value,
        p_adjusted: *p_adjusted,
        proposer,
    });
    Judged { findings, tests: tests.collect(), unsettled }
}

/// Holm's step-down adjustment, in the order given.
fn holm(p_values: &[f64]) -> Vec<f64> {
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
mod tests {
    use super::*;

    fn tested(column: &str, p_value: f64, strength: f64) -> Tested {
        Tested { columns: vec![column.to_owned()], p_value, p_if_independent: p_value, strength, ..Tested::default() }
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
        let playbook = (Proposer::Playbook, vec![tested("a", 0.02, 0.1), tested("b", 0.9, 0.0)]);
        assert_eq!(judge(vec![playbook.clone()]).findings[0].status, FindingStatus::Confirmed);
        let judged = judge(vec![playbook, (Proposer::Model, vec![tested("c", 0.5, 0.0)])]);
        assert_eq!(judged.findings.len(), 1);
        assert_eq!(judged.findings[0].status, FindingStatus::Exploratory);
        assert_eq!(judged.tests.iter().map(|test| test.held_back_only).collect::<Vec<_>>(), [false, false, true]);
    }

    #[test]
    fn a_finding_overlaps_only_a_stronger_one_that_is_as_sure() {
        let family = vec![
            Tested { similar: vec![1, 2], ..tested("weak", 1e-6, 0.1) },
            Tested { similar: vec![0, 2], ..tested("strong", 1e-6, 0.2) },
            Tested { similar: vec![0, 1], p_value: 0.6, ..tested("drifting", 1e-9, 0.5) },
        ];
        let judged = judge(vec![(Proposer::Playbook, family)]);
        let lines: Vec<_> = judged.findings.iter().map(|f| (f.columns[0].as_str(), f.overlaps.clone())).collect();
        assert_eq!(lines, [("drifting", None), ("strong", None), ("weak", Some(vec!["strong".to_owned()]))]);
        assert_eq!(judged.findings[0].status, FindingStatus::Exploratory);
        assert_eq!(judged.unsettled, ["drifting"]);
    }
}
