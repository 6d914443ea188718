//! Decides which findings say the same, and which owe their gap to another column. See docs/methods/findings.md.

use assay_contracts::exploration::{Adjusted, Finding, Pattern, Standing};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::findings::Judged;

const MOST_RELATED: usize = 60;
/// The correlation between the values that two findings give the rows.
const SAME_FROM: f64 = 0.8;
/// With less than this share of a gap's evidence inside the strata, the two columns cannot be told apart.
const LEAST_SUPPORT: f64 = 0.1;
const Z_95: f64 = 1.96;
/// A reversal is the worst of a dozen looks, so it must be surer.
const Z_REVERSAL: f64 = 2.9;
// As shares of the plain gap.
const REVERSED_BELOW: f64 = -0.1;
const VANISHED_BELOW: f64 = 1.0 / 3.0;
const SURELY_BELOW: f64 = 2.0 / 3.0;

/// One finding against the others. Positions count the findings that were measured.
#[derive(Deserialize)]
pub struct Related {
    likeness: Vec<f64>,
    shares_level: Vec<usize>,
    within: Vec<Within>,
}

#[derive(Deserialize)]
struct Within {
    other: usize,
    effect: f64,
    error: f64,
    rows: u64,
    support: f64,
}

/// The positions of the leading findings, and what the job needs to rebuild their groups.
pub fn to_measure(judged: &Judged) -> (Vec<usize>, Vec<Value>) {
    let all = judged.findings.iter().zip(&judged.factors).enumerate();
    let grouped = all.filter(|(_, (finding, _))| finding.pattern != Pattern::Interaction);
    let described = grouped.take(MOST_RELATED).map(|(position, (finding, factors))| {
        // Groups that were cut on the held-back rows are not those of the whole table.
        let ends = (!finding.held_back_only).then_some([finding.highest, finding.lowest]);
        let Finding { pattern, class, strength, .. } = finding;
        (position, json!({"factors": factors, "pattern": pattern, "class": class, "strength": strength, "ends": ends}))
    });
    described.unzip()
}

/// Sets `adjusted` and `overlaps`.
pub fn settle(findings: &mut [Finding], positions: &[usize], measured: &[Related]) {
    // The surest first, so that a confirmed finding is never folded into one that is not, nor into an inquiry's.
    let mut order: Vec<usize> = (0..positions.len()).collect();
    order.sort_by_key(|at| (findings[positions[*at]].status, findings[positions[*at]].proposer));
    let mut leaders: Vec<usize> = Vec::new();
    for at in order {
        let (finding, related) = (&findings[positions[at]], &measured[at]);
        let is_same = |other: usize| related.likeness[other] >= SAME_FROM || related.shares_level.contains(&other);
        let adjustments = related.within.iter().filter(|within| within.support >= LEAST_SUPPORT).filter_map(|within| {
            let other = &findings[positions[within.other]];
            let standing = standing(within, finding.effect);
            // Of two columns that explain each other away, the stronger stands; and a twin explains nothing.
            let may_explain = other.strength > finding.strength && !is_same(within.other);
            let counts = other.proposer.is_built_in()
                && match standing {
                    Standing::Reverses => true,
                    Standing::Vanishes => may_explain,
                    Standing::Holds => !is_same(within.other),
                };
            counts.then(|| Adjusted {
                by: other.columns[0].clone(),
                pattern: other.pattern,
                effect: within.effect,
                interval: [within.effect - Z_95 * within.error, within.effect + Z_95 * within.error],
                rows: within.rows,
                standing,
            })
        });
        let adjusted = adjustments
            .min_by(|left, right| left.standing.cmp(&right.standing).then(left.effect.total_cmp(&right.effect)));
        let is_reversed = adjusted.as_ref().is_some_and(|adjusted| adjusted.standing == Standing::Reverses);
        let leader = leaders.iter().find(|other| !is_reversed && is_same(**other));
        let overlapped =
            leader.map(|other| &findings[positions[*other]]).map(|lead| (lead.columns.clone(), lead.pattern));
        let finding = &mut findings[positions[at]];
        finding.adjusted = adjusted;
        match overlapped {
            Some((columns, pattern)) => (finding.overlaps, finding.overlaps_pattern) = (Some(columns), pattern),
            None if !is_reversed => leaders.push(at),
            None => {}
        }
    }
}

fn standing(within: &Within, gap: f64) -> Standing {
    let Within { effect, error, .. } = *within;
    if effect < REVERSED_BELOW * gap && effect + Z_REVERSAL * error < 0.0 {
        Standing::Reverses
    } else if effect < VANISHED_BELOW * gap && effect + Z_95 * error < SURELY_BELOW * gap {
        Standing::Vanishes
    } else {
        Standing::Holds
    }
}

#[cfg(test)]
pub mod tests {
    use assay_contracts::record::Proposer;

    use super::*;
    use crate::findings::tests::{fixed, tested};
    use crate::findings::{Family, judge};

    /// `strong` and `weak`, both with a gap of 0.3. Each has `effect`, give or take `error`, within the other.
    pub fn settled(likeness: f64, effect: f64, error: f64) -> Vec<Finding> {
        let mut judged = judge(vec![fixed(vec![tested("strong", 1e-9, 0.3), tested("weak", 1e-9, 0.1)])], "");
        let measured = [(1, effect.max(0.0)), (0, effect)].map(|(other, effect)| Related {
            likeness: vec![likeness; 2],
            shares_level: Vec::new(),
            within: vec![Within { other, effect, error, rows: 500, support: 0.5 }],
        });
        let (positions, _) = to_measure(&judged);
        settle(&mut judged.findings, &positions, &measured);
        judged.findings
    }

    fn weak(likeness: f64, effect: f64, error: f64) -> (Option<Standing>, bool) {
        let findings = settled(likeness, effect, error);
        assert!(findings[0].stands() && findings[0].overlaps.is_none());
        (findings[1].adjusted.as_ref().map(|adjusted| adjusted.standing), findings[1].overlaps.is_some())
    }

    #[test]
    fn only_a_sure_and_large_change_is_material() {
        assert_eq!(weak(0.5, -0.2, 0.02), (Some(Standing::Reverses), false));
        assert_eq!(weak(0.5, 0.01, 0.02), (Some(Standing::Vanishes), false));
        assert_eq!(weak(0.5, 0.2, 0.02), (Some(Standing::Holds), false));
        assert_eq!(weak(0.5, -0.05, 0.2), (Some(Standing::Holds), false));
    }

    #[test]
    fn an_inquirys_finding_neither_absorbs_nor_explains_away_the_playbooks() {
        for likeness in [0.9, 0.5] {
            let suggested = Family { proposer: Proposer::Model, ..fixed(vec![tested("derived", 1e-9, 0.3)]) };
            let mut judged = judge(vec![suggested, fixed(vec![tested("source", 1e-9, 0.1)])], "");
            let measured = [1, 0].map(|other| Related {
                likeness: vec![likeness; 2],
                shares_level: Vec::new(),
                within: vec![Within { other, effect: 0.0, error: 0.01, rows: 500, support: 0.5 }],
            });
            settle(&mut judged.findings, &[0, 1], &measured);
            assert!(judged.findings[1].stands() && judged.findings[1].overlaps.is_none());
            assert_eq!(judged.findings[0].overlaps.is_some(), likeness > SAME_FROM);
        }
    }

    #[test]
    fn a_twin_is_merged_unless_it_reverses() {
        assert_eq!(weak(0.9, 0.0, 0.02), (None, true));
        assert_eq!(weak(0.9, -0.2, 0.02), (Some(Standing::Reverses), false));
    }
}
