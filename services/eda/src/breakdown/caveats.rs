//! What a reader should know before acting on a breakdown.

use assay_contracts::breakdown::{Breakdown, Slice, Sought};
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::condition::all_of;
use assay_contracts::plan::Aggregate;

use super::scrutiny::{FEW_ROWS, sum_of_largest};
use super::study::Study;

/// In a smaller table a few rows are bound to matter, and each may be a total of many.
const MANY_ROWS: usize = 100;

pub fn about(breakdown: &Breakdown, study: &Study, measure: &str) -> Vec<Caveat> {
    let (is_large, mut caveats) = (study.values.len() >= MANY_ROWS, Vec::new());
    let slices = breakdown.leaders.iter().chain(breakdown.views.iter().map(|view| &view.lead));
    for slice in slices.filter(|slice| slice.stands_out || !is_large) {
        for caveat in [confounding(slice), fragility(slice).filter(|_| is_large)].into_iter().flatten() {
            if !caveats.contains(&caveat) {
                caveats.push(caveat);
            }
        }
    }
    let size = |value: &f64| if breakdown.sought == Sought::Loss { (-value).max(0.0) } else { value.abs() };
    let sizes = Vec::from_iter(study.values.iter().map(size));
    let (total, what) =
        (sizes.iter().sum::<f64>(), if breakdown.sought == Sought::Loss { "the losses" } else { measure });
    if is_large && sum_of_largest(sizes) > total / 4.0 {
        let text =
            format!("The {FEW_ROWS} largest rows hold over a quarter of {what}. Check that they are not errors.");
        caveats.push(Caveat::new(CaveatKind::SmallSample, [measure], text));
    }
    let text = "These figures show where the amounts lie in this table, not what causes them. Dropping or changing a \
        segment may move its rows elsewhere; only a trial can tell.";
    caveats.push(Caveat::general(CaveatKind::Assumption, text));
    if study.spreads_rows() {
        let text = format!(
            "These are counts, not rates. A segment may have more {measure} only because it is larger, and the table \
             does not say how large each is."
        );
        caveats.push(Caveat::general(CaveatKind::Assumption, text));
    }
    if breakdown.aggregate == Aggregate::Mean {
        let text = format!(
            "Every row counts once in an average of {measure}. If rows stand for different volumes, an average weighted \
             by volume would differ."
        );
        caveats.push(Caveat::new(CaveatKind::Assumption, [measure], text));
    }
    caveats
}

fn columns(slice: &Slice) -> impl Iterator<Item = &String> {
    slice.conditions.iter().map(|condition| &condition.column)
}

fn confounding(slice: &Slice) -> Option<Caveat> {
    let within = slice.within.as_ref().filter(|within| !within.survives())?;
    let (other, fate) = (&within.column, if within.reverses() { "reverses" } else { "mostly disappears" });
    let text = format!(
        "The gap where {} {fate} among rows with a similar {other}. Look at {other} before acting on it.",
        all_of(&slice.conditions)
    );
    Some(Caveat::new(CaveatKind::Confounding, columns(slice).chain([other]), text))
}

fn fragility(slice: &Slice) -> Option<Caveat> {
    let place = all_of(&slice.conditions);
    let text = match slice.persistence {
        _ if slice.rests_on_few => {
            format!("Most of the gap where {place} comes from {FEW_ROWS} rows or fewer, so it may not recur.")
        }
        Some([holding, periods]) if holding * 2 <= periods => {
            format!("The gap where {place} shows in only {holding} of {periods} periods, so it may not recur.")
        }
        _ => return None,
    };
    Some(Caveat::new(CaveatKind::SmallSample, columns(slice), text))
}
