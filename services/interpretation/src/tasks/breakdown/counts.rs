//! The wording of a breakdown of the rows' own number, where there is no amount on each.

use assay_contracts::breakdown::Sought;
use assay_contracts::plan::Aggregate;

use super::Account;

pub const METHOD: &str = "Each column's fullest value, or its emptiest, is set against an even spread of the rows over its \
    values. Columns that the goal names come first, then those where the rows gather most.";

/// Templates, as in `prose`.
pub struct Wording {
    pub overall: &'static str,
    pub claim: &'static str,
    pub detail: &'static str,
    pub step: &'static str,
}

impl Account<'_> {
    /// None unless rows are counted.
    pub(super) fn of_counts(&self) -> Option<Wording> {
        let wording = match self.found.sought {
            Sought::Change => Wording {
                overall: "It went from {answer.rows_before} to {answer.rows_after}.",
                claim: "{.who} account for {.change}",
                detail: "Their number went from {.rows_before} to {.rows_after}.",
                step: "Find out why the number of {.who} went from {.rows_before} to {.rows_after}.",
            },
            sought => Wording {
                overall: "The file has {answer.rows} {data.noun}.",
                claim: match sought {
                    Sought::High => "{.who} are {.row_share} of all {data.noun}",
                    _ => "{.who} are only {.row_share} of all {data.noun}",
                },
                detail: "They are {.rows} of the {answer.rows} {data.noun}.",
                step: "Set the {.rows} {.who} against the size of that part of the business before acting on them.",
            },
        };
        (self.found.aggregate == Aggregate::Count).then_some(wording)
    }
}
