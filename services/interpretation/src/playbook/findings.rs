//! The playbook's heading and text for each finding.

use assay_contracts::exploration::{FindingStatus, Pattern, Shape, Standing};

use super::about;
use crate::evidence::Evidence;
use crate::narrative::FindingText;
use crate::story::Numbered;

pub(super) const DERIVED: &str = "Here {.column} is worked out from {.sources}.";

pub fn finding(&Numbered { number, finding, .. }: &Numbered, evidence: &Evidence) -> FindingText {
    let has = |name: &str| evidence.has(&format!("finding.{number}.{name}"));
    let is_exploratory = finding.status == FindingStatus::Exploratory;
    let written = |claim: &str, text: &str| {
        let origin = if has("sources") { DERIVED } else { "" };
        FindingText { claim: about(number, claim), text: about(number, format!("{text} {origin}").trim_end()) }
    };
    if has("difference") {
        let depends = if is_exploratory { "may depend" } else { "depends" };
        let claim = format!("The link between {{.varied}} and the {{.measure}} {depends} on {{.fixed}}");
        let text = "Among {data.noun} {.within}, the {.measure} is {.within_gap} {.within_way} for those {.raised} \
            than for those {.base}. Among those {.elsewhere}, it is {.elsewhere_gap} {.elsewhere_way}. The gaps differ \
            by {.difference} ({.difference_interval}).";
        return written(&claim, text);
    }
    let claim = match (finding.adjusted.as_ref().map(|adjusted| adjusted.standing), finding.pattern, finding.shape) {
        _ if is_exploratory => "The {.measure} may be higher among {.highest.who}",
        (Some(Standing::Reverses), ..) => "The gap by {.column} reverses among {data.noun} {.adjusted.alike}",
        (Some(Standing::Vanishes), ..) => "The gap by {.column} mostly disappears among {data.noun} {.adjusted.alike}",
        (_, Pattern::Trend, Some(Shape::Rises)) => "The {.measure} rose over time",
        (_, Pattern::Trend, Some(Shape::Falls)) => "The {.measure} fell over time",
        (_, Pattern::Break, _) if finding.highest > finding.lowest => "The {.measure} stepped up part-way through",
        (_, Pattern::Break, _) => "The {.measure} stepped down part-way through",
        (.., Some(Shape::Rises)) => "The {.measure} rises with {.column}",
        (.., Some(Shape::Falls)) => "The {.measure} falls as {.column} rises",
        (.., Some(Shape::Peaks)) => "The {.measure} peaks among {.highest.who}",
        (.., Some(Shape::Dips)) => "The {.measure} dips among {.lowest.who}",
        (.., None) => "The {.measure} is highest among {.highest.who}",
    };
    let comparison = if has("highest.events") {
        "Among {.highest.who}, {.highest.rate} {.did} ({.highest.events} of {.highest.rows}), against {.lowest.rate} \
        of those {.lowest.trait} ({.lowest.events} of {.lowest.rows})."
    } else {
        "The average is {.highest.average} for the {.highest.rows} {.highest.who}, against {.lowest.average} for the \
        {.lowest.rows} {.lowest.trait}."
    };
    let gap = if finding.stands() { "The gap" } else { "Taken alone, the gap" };
    written(claim, &format!("{comparison} {gap} is {{.gap}} ({{.gap_interval}})."))
}

/// What is left of a finding's gap within the groups of another column. No writer can drop it.
pub fn adjustment(&Numbered { number, finding, .. }: &Numbered) -> Option<String> {
    let adjusted = finding.adjusted.as_ref()?;
    let rest = match adjusted.standing {
        Standing::Reverses => {
            "the gap runs the other way: the {.measure} is {.adjusted.gap} lower for those {.highest.trait} than for \
            those {.lowest.trait} ({.adjusted.gap_interval}). The overall gap misleads."
        }
        Standing::Vanishes if adjusted.interval[0] <= 0.0 => {
            "no clear gap is left ({.adjusted.gap}; {.adjusted.gap_interval}), so this may only reflect {.adjusted.by}."
        }
        Standing::Vanishes => {
            "the gap is only {.adjusted.gap} ({.adjusted.gap_interval}), so the rest may reflect {.adjusted.by}."
        }
        Standing::Holds if adjusted.interval[0] > 0.0 => "the gap is still {.adjusted.gap} ({.adjusted.gap_interval}).",
        Standing::Holds => "the gap is uncertain: {.adjusted.gap} ({.adjusted.gap_interval}).",
    };
    Some(about(number, &format!("Among {{data.noun}} {{.adjusted.alike}}, {rest}")))
}
