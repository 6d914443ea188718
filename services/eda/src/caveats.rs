//! What a reader should know before trusting the findings.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::exploration::Bucket;
use assay_contracts::modeling::Problem;
use assay_contracts::wording::thousands;

/// The rarest class's share, as a part of an equal share: a fifth of the rows when there are two classes.
const IMBALANCED_BELOW: f64 = 0.4;
const FEW_ROWS: u64 = 200;
const FEW_OF_A_CLASS: u64 = 30;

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

pub fn untested_hypotheses() -> Caveat {
    let text = "The further patterns that the language model suggested could not be tested, so none is reported. The \
        other findings and the checks for leaks are not affected.";
    Caveat::general(CaveatKind::Incomplete, text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::survey::tests::problem;

    fn kinds(sizes: [u64; 2]) -> Vec<CaveatKind> {
        let distribution = sizes.map(|rows| Bucket { label: "some".to_owned(), rows });
        about_target(&problem(), &distribution).into_iter().map(|caveat| caveat.kind).collect()
    }

    #[test]
    fn rare_classes_and_small_tables_are_flagged() {
        assert_eq!(kinds([700, 300]), []);
        assert_eq!(kinds([900, 100]), [CaveatKind::Imbalance]);
        assert_eq!(kinds([990, 10]), [CaveatKind::Imbalance, CaveatKind::SmallSample]);
        assert_eq!(kinds([60, 60]), [CaveatKind::SmallSample]);
    }
}
