//! Saying in the plan, and so in the report, what was remembered and what became of it.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::library::Recollection;
use assay_contracts::memory::{ColumnCorrection, ColumnUse, Recalled};
use assay_contracts::plan::{Plan, Role};

pub(crate) fn disclose(plan: &mut Plan, recalled: Recollection) {
    plan.caveats.extend(recalled.caveat().map(|text| Caveat::general(CaveatKind::Incomplete, text)));
    let Recollection { memories, mut offers, .. } = recalled;
    let given = |memory: &Recalled| format!("The language model was told, from memory: {}", memory.words());
    plan.assumptions.extend(memories.iter().map(given));
    offers.retain(|offer| offer.correction.as_ref().is_some_and(|correction| would_change(plan, correction)));
    for correction in offers.iter().flat_map(|offer| &offer.correction) {
        let text = format!(
            "An earlier table with these columns was corrected to {}, and this analysis was not. If that still holds, \
             these results may mislead.",
            correction.words()
        );
        plan.caveats.push(Caveat::new(CaveatKind::Assumption, [&correction.column], text));
    }
    (plan.remembered, plan.offers) = (memories, offers);
}

fn would_change(plan: &Plan, correction: &ColumnCorrection) -> bool {
    let Some(column) = plan.columns.iter().find(|column| correction.is_about(&column.name)) else { return false };
    let is_met = match (correction.usage, column.role) {
        (Some(_), Role::Target) => return false,
        (Some(ColumnUse::Exclude), role) => !matches!(role, Role::Feature | Role::Time | Role::Group),
        // A later gate may yet leave it out.
        (Some(ColumnUse::Include), _) => false,
        (Some(ColumnUse::Time), role) => role == Role::Time,
        (Some(ColumnUse::Group), role) => role == Role::Group,
        (None, _) => true,
    };
    !is_met || !ColumnCorrection { usage: None, ..correction.clone() }.is_empty()
}
