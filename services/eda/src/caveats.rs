//! What a reader should know before trusting the findings.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::exploration::{Adjusted, Bucket, Finding, FindingStatus, Standing};
use assay_contracts::job::JobFailure;
use assay_contracts::modeling::Problem;
use assay_contracts::wording::thousands;

use crate::SAMPLE_ROWS;
use crate::hypothesis::Hypothesis;

/// The rarest class's share, as a part of an equal share: a fifth of the rows when there are two classes.
const IMBALANCED_BELOW: f64 = 0.4;
const FEW_ROWS: u64 = 200;
const FEW_OF_A_CLASS: u64 = 30;
/// As many findings as a report shows.
const LEADING: usize = 5;
const MOST_REVERSALS: usize = 2;
const MOST_NAMED: usize = 6;

pub fn about_target(problem: &Problem, distribution: &[Bucket]) -> Vec<Caveat> {
    let (target, rows) = (&problem.target, distribution.iter().map(|bucket| bucket.rows).sum::<u64>());
    let rarest = distribution.iter().min_by_key(|bucket| bucket.rows).filter(|_| !problem.classes.is_empty());
    let rarity = |class: &Bucket| {
        format!("{target} is \"{}\" in only {} of {} rows.", class.label, thousands(class.rows), thousands(rows))
    };
    let mut caveats = Vec::new();
    let equal_share = rows as f64 / distribution.len() as f64;
    let imbalanced = rarest.filter(|class| (class.rows as f64) < IMBALANCED_BELOW * equal_share);
    if let Some(class) = imbalanced {
        let text = format!("{} A rule that never predicts it is usually right, so accuracy misleads.", rarity(class));
        caveats.push(Caveat::new(CaveatKind::Imbalance, [target], text));
    }
    if rows < FEW_ROWS {
        let text = format!(
            "Only {} rows have a value of {target}. Real patterns may be missed, and every figure is uncertain.",
            thousands(rows)
        );
        caveats.push(Caveat::new(CaveatKind::SmallSample, [target], text));
    } else if let Some(class) = rarest.filter(|class| class.rows < FEW_OF_A_CLASS) {
        let text = format!("{} That is too few to learn much about them, or to test what was learnt.", rarity(class));
        caveats.push(Caveat::new(CaveatKind::SmallSample, [target], text));
    }
    caveats
}

/// For the columns whose findings only dependence between rows kept from being confirmed.
pub fn about_dependence(problem: &Problem, columns: Vec<String>) -> Option<Caveat> {
    let alike = match (&problem.group, &problem.time) {
        (Some(group), Some(_)) => format!("Rows of one {group}, and rows close in time,"),
        (Some(group), None) => format!("Rows of one {group}"),
        (None, _) => "Rows close in time".to_owned(),
    };
    let text = format!(
        "{alike} resemble each other, so they hold less evidence than their number suggests. Some differences that \
         look large could be chance, and stay exploratory."
    );
    (!columns.is_empty()).then(|| Caveat::new(CaveatKind::Assumption, columns, text))
}

/// A caveat for each leading reversal, and one for each column that accounts for leading gaps.
pub fn about_confounding(problem: &Problem, findings: &[Finding]) -> Vec<Caveat> {
    let target = &problem.target;
    let confirmed =
        findings.iter().filter(|found| found.status == FindingStatus::Confirmed && found.overlaps.is_none());
    let (mut caveats, mut vanished) = (Vec::new(), Vec::<(&Adjusted, Vec<&Finding>)>::new());
    for (rank, finding) in confirmed.enumerate() {
        let Some(adjusted) = &finding.adjusted else { continue };
        if adjusted.standing == Standing::Reverses && (rank < LEADING || caveats.len() < MOST_REVERSALS) {
            let [high, low] = [finding.highest, finding.lowest].map(|end| &finding.groups[end].label);
            let (name, by) = (subject(finding), confounder(adjusted));
            let measure = match &finding.class {
                Some(class) => format!("the share with {target} \"{class}\""),
                None => format!("the average {target}"),
            };
            let text = format!(
                "The pattern in {name} reverses once {by} is allowed for. Overall, {measure} is higher for \"{high}\" \
                 than for \"{low}\", but among rows alike in {by} it is lower. Do not act on the overall gap."
            );
            caveats.push(Caveat::new(CaveatKind::Confounding, finding.columns.iter().chain([&adjusted.by]), text));
        } else if adjusted.standing == Standing::Vanishes && rank < LEADING {
            match vanished.iter_mut().find(|(other, _)| confounder(other) == confounder(adjusted)) {
                Some((_, explained)) => explained.push(finding),
                None => vanished.push((adjusted, vec![finding])),
            }
        }
    }
    caveats.extend(vanished.into_iter().map(|(adjusted, explained)| {
        let (names, by) =
            (some_of(&Vec::from_iter(explained.iter().map(|found| subject(found)))), confounder(adjusted));
        let text = format!(
            "Among rows alike in {by}, most of the gap in {target} by {names} is gone. It may largely reflect {by}."
        );
        let columns = explained.iter().flat_map(|found| &found.columns).chain([&adjusted.by]);
        Caveat::new(CaveatKind::Confounding, columns, text)
    }));
    caveats
}

fn subject(finding: &Finding) -> &str {
    finding.pattern.cycle().unwrap_or(&finding.columns[0])
}

fn confounder(adjusted: &Adjusted) -> &str {
    adjusted.pattern.cycle().unwrap_or(&adjusted.by)
}

fn some_of(names: &[&str]) -> String {
    match names.split_last() {
        _ if names.len() > MOST_NAMED => {
            format!("{} and {} more", names[..MOST_NAMED].join(", "), names.len() - MOST_NAMED)
        }
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

pub fn about_sampling(rows: u64) -> Option<Caveat> {
    let text = format!(
        "The checks for leaks and confounding, and the search for interactions, read at most {} rows, drawn at random. \
         They may miss what shows in only a few rows. Each finding's own figures are not sampled.",
        thousands(SAMPLE_ROWS)
    );
    (rows > SAMPLE_ROWS).then(|| Caveat::general(CaveatKind::Sampling, text))
}

/// With no hypotheses, it was the search for interactions that failed.
pub fn untested(hypotheses: &[Hypothesis], failure: JobFailure) -> Caveat {
    let mut columns: Vec<&str> = Vec::new();
    for factor in hypotheses.iter().flat_map(|hypothesis| &hypothesis.factors) {
        if !columns.contains(&factor.column.as_str()) {
            columns.push(&factor.column);
        }
    }
    let what =
        if columns.is_empty() { "Interactions".to_owned() } else { format!("Some patterns in {}", some_of(&columns)) };
    let text = format!("{what} could not be tested: {failure}. They may exist unreported. The other findings stand.");
    Caveat::new(CaveatKind::Incomplete, columns, text)
}

pub fn unrelated(failure: JobFailure) -> Caveat {
    let text = format!(
        "The findings could not be checked against each other: {failure}. Some may repeat another, or reverse within it."
    );
    Caveat::general(CaveatKind::Incomplete, text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hypothesis::tests::problem;

    fn kinds(sizes: [u64; 2]) -> Vec<CaveatKind> {
        let distribution = sizes.map(|rows| Bucket { label: "some".to_owned(), rows });
        about_target(&problem(), &distribution).into_iter().map(|caveat| caveat.kind).collect()
    }

    #[test]
    fn a_reversal_or_a_vanished_gap_names_both_columns() {
        let caveats = |effect| about_confounding(&problem(), &crate::relations::tests::settled(0.5, effect, 0.02));
        for (effect, words) in [(-0.2, "higher for \"old\" than for \"new\""), (0.0, "by weak is gone")] {
            let [caveat] = caveats(effect).try_into().unwrap();
            assert!(caveat.columns == ["weak", "strong"] && caveat.text.contains(words), "{caveat:?}");
        }
        assert_eq!(caveats(0.25), []);
    }

    #[test]
    fn rare_classes_and_small_tables_are_flagged() {
        assert_eq!(kinds([700, 300]), []);
        assert_eq!(kinds([900, 100]), [CaveatKind::Imbalance]);
        assert_eq!(kinds([990, 10]), [CaveatKind::Imbalance, CaveatKind::SmallSample]);
        assert_eq!(kinds([60, 60]), [CaveatKind::SmallSample]);
    }
}
