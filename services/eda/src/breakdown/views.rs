//! The measure by each of the most telling columns, on its own.

use assay_contracts::breakdown::{Line, View};
use assay_contracts::wording::thousands;

use super::lens::Tally;
use super::scrutiny;
use super::search::{Cut, Found};
use super::study::{Span, Study};

const MOST_VIEWS: usize = 4;
/// With more categories than this, those at each end are shown and the middle is pooled.
const MOST_LINES: usize = 12;
const LEADING_LINES: usize = 7;
const TRAILING_LINES: usize = 3;

pub fn views(study: &Study, found: &Found) -> Vec<View> {
    let any_stands_out = found.singles.iter().any(|cut| cut.stands_out);
    let (mut shown, none_taken): (Vec<(usize, View)>, _) = (Vec::new(), vec![false; study.values.len()]);
    // A column that the goal asks by is shown even when nothing in it stands out.
    let is_named = |cut: &Cut| study.named.contains(&cut.spans[0].dimension);
    for cut in found.singles.iter().filter(|cut| cut.stands_out || !any_stands_out || is_named(cut)) {
        let at = cut.spans[0].dimension;
        let own = &study.dimensions[at];
        let is_kin = |other: usize| own.determines(&study.dimensions[other]) || study.dimensions[other].determines(own);
        if let Some((_, view)) = shown.iter_mut().find(|(other, _)| is_kin(*other) && !is_named(cut)) {
            view.merged.push(own.name.clone());
        } else if is_named(cut) || shown.len() < if any_stands_out { MOST_VIEWS } else { 2 } {
            let lead = scrutiny::slice(study, &cut.spans, cut.stands_out, &none_taken);
            shown.push((at, View { column: own.name.clone(), lines: lines(study, cut), lead, merged: Vec::new() }));
        }
    }
    shown.into_iter().map(|(_, view)| view).collect()
}

/// The levels that have rows: in their own order, or else with what is sought first.
pub fn levels(study: &Study, dimension: usize) -> Vec<(usize, Tally)> {
    let tallies = study.by_level(dimension, |_| true).into_iter().enumerate();
    let mut levels = Vec::from_iter(tallies.filter(|(_, tally)| tally.rows() > 0.0));
    if !study.dimensions[dimension].is_ordered() {
        let amount = |tally: &Tally| study.lens.direction() * study.lens.contribution(tally);
        levels.sort_by(|(_, one), (_, other)| amount(other).total_cmp(&amount(one)));
    }
    levels
}

fn lines(study: &Study, cut: &Cut) -> Vec<Line> {
    let Span { dimension, levels: lead } = &cut.spans[0];
    let (all, dimension) = (levels(study, *dimension), &study.dimensions[*dimension]);
    let is_long = !dimension.is_ordered() && all.len() > MOST_LINES;
    let (mut lines, mut pooled, mut place) = (Vec::new(), Vec::new(), 0);
    for (rank, (level, tally)) in all.iter().enumerate() {
        let leads = lead.contains(level);
        if is_long && !leads && (LEADING_LINES..all.len() - TRAILING_LINES).contains(&rank) {
            pooled.push(*tally);
            place = lines.len();
        } else {
            lines.push(Line { label: dimension.levels[*level].to_string(), amounts: study.lens.amounts(tally), leads });
        }
    }
    if !pooled.is_empty() {
        let label = format!("{} others", thousands(pooled.len() as u64));
        lines.insert(place, Line { label, amounts: study.lens.amounts(&pooled.into_iter().sum()), leads: false });
    }
    lines
}
