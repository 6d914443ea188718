//! Facts from the exploration stage.

use assay_contracts::exploration::{Exploration, Finding, GroupStat};
use assay_contracts::stage::Stage;

use super::{Entries, Evidence, Unit, Value, add_event, event};
use crate::story::{Numbered, Story};
use crate::{format, wording};

/// How a finding's group values are shown: as shares or amounts, with digits enough to tell them apart.
#[derive(Clone, Copy)]
pub struct Scale {
    unit: Unit,
    gap: f64,
}

impl Scale {
    pub fn of(finding: &Finding) -> Self {
        Self { unit: if finding.class.is_some() { Unit::Share } else { Unit::Amount }, gap: finding.effect }
    }

    pub fn show(self, value: f64) -> String {
        if self.unit == Unit::Share {
            format::share_apart(value, self.gap)
        } else {
            format::amount_apart(value, self.gap)
        }
    }

    fn value(self, value: f64) -> Value {
        Value::number(self.unit, value, self.show(value))
    }

    /// The last part of the key of a group's value.
    pub fn name(self) -> &'static str {
        if self.unit == Unit::Share { "rate" } else { "average" }
    }
}

fn events(finding: &Finding) -> Option<u64> {
    finding.groups.iter().map(|group| group.events).sum::<Option<u64>>().filter(|events| *events > 0)
}

/// The highest group holds most of the cases, and clearly more of them than of the rows.
pub fn is_concentrated(finding: &Finding) -> bool {
    let group = &finding.groups[finding.highest];
    let of_cases = group.events.zip(events(finding)).map_or(0.0, |(own, all)| own as f64 / all as f64);
    of_cases >= 0.5 && of_cases - group.rows as f64 / finding.rows as f64 >= 0.15
}

pub(super) fn add(evidence: &mut Evidence, story: &Story, exploration: &Exploration) {
    let (plan, artifact) = (&story.sources.plan, &story.sources.outputs[&Stage::Explore]);
    let (noun, target, overall) = (&plan.row_noun, plan.target_name(), &exploration.overall);
    let mut all = evidence.under("overall", artifact, overall.rows);
    all.add("rows", Value::count(overall.rows), format!("{noun} with a known {target}"));
    if let Some((class, events)) = exploration.class.as_ref().zip(overall.events) {
        let event = event(story, class);
        all.add("rate", Value::share(overall.value), format!("{}, among all {noun}", event.rate));
        all.add("events", Value::count(events), event.cases);
    } else {
        let gap = story.lead().map_or(0.0, |finding| finding.effect);
        all.add("average", Scale { unit: Unit::Amount, gap }.value(overall.value), format!("average {target}"));
    }
    all.add("tests", Value::count(exploration.tests.len() as u64), "patterns that were tested");
    for numbered in story.all_findings() {
        add_finding(evidence, story, numbered);
    }
}

fn add_finding(evidence: &mut Evidence, story: &Story, &Numbered { number, finding, .. }: &Numbered) {
    let (plan, artifact) = (&story.sources.plan, &story.sources.outputs[&Stage::Explore]);
    let (prefix, scale, columns) =
        (format!("finding.{number}"), Scale::of(finding), wording::columns(&finding.columns));
    let measure = match &finding.class {
        Some(class) => event(story, class).rate,
        None => format!("average {}", wording::target(plan.target_name())),
    };

    let mut whole = evidence.under(&prefix, artifact, finding.rows);
    let column = Value { trend: wording::trend(finding), ..Value::words(&columns) };
    whole.add("column", column, "what forms the groups");
    whole.add("measure", Value::words(&measure), "what is compared between the groups");
    whole.add("rows", Value::count(finding.rows), format!("{} compared by {columns}", plan.row_noun));
    let gap = format!("{measure} by {columns}: the highest group less the lowest");
    if let Some(class) = &finding.class {
        add_event(&mut whole, story, class);
        let text = format!("{} percentage points", format::points(finding.effect));
        whole.add("gap", Value::number(Unit::PercentagePoints, finding.effect, text), &gap);
        whole.add("gap_interval", Value::interval(Unit::PercentagePoints, finding.interval, format::points), &gap);
    } else {
        whole.add("gap", Value::amount(finding.effect), &gap);
        whole.add("gap_interval", Value::interval(Unit::Amount, finding.interval, format::amount), &gap);
    }
    let (highest, lowest) = (&finding.groups[finding.highest], &finding.groups[finding.lowest]);
    // A ratio to a value that may be zero says nothing.
    if lowest.interval[0] > 0.0 && lowest.value > 0.0 && highest.value / lowest.value >= 1.5 {
        let ratio = highest.value / lowest.value;
        let value = Value::number(Unit::Ratio, ratio, format!("{} times", format::significant(ratio, 2)));
        whole.add("ratio", value, format!("{measure} by {columns}: the highest group over the lowest"));
    }

    for (end, group) in [("highest", highest), ("lowest", lowest)] {
        let mut entries = evidence.under(&format!("{prefix}.{end}"), artifact, group.rows);
        let who = format!("{} {}", plan.row_noun, wording::trait_of(finding, group));
        let about = format!("{measure}, among {who}");
        entries.add("who", Value::words(&who), format!("the group with the {end} value, as a noun phrase"));
        entries.add("trait", Value::words(wording::trait_of(finding, group)), "the same, to follow a noun or “those”");
        let short = Value::words(wording::short_trait(finding, group));
        entries.add("short", short, "the same, to follow a number once the column has been named");
        entries.add(scale.name(), scale.value(group.value), &about);
        entries.add("interval", Value::interval(scale.unit, group.interval, |end| scale.show(end)), &about);
        add_counts(&mut entries, story, finding, group, &who);
    }
}

fn add_counts(entries: &mut Entries, story: &Story, finding: &Finding, group: &GroupStat, who: &str) {
    entries.add("rows", Value::count(group.rows), who);
    let cases = finding.class.as_ref().map(|class| event(story, class).cases).zip(group.events);
    if let Some((cases, own)) = &cases {
        entries.add("events", Value::count(*own), format!("{cases}, among {who}"));
        entries.add("non_events", Value::count(group.rows.saturating_sub(*own)), format!("the rest of the {who}"));
    }
    entries.rows = finding.rows;
    entries.add("share_of_rows", Value::fraction(group.rows, finding.rows), format!("{who}, as a share of all"));
    if let Some(((cases, own), all)) = cases.zip(events(finding)) {
        entries.rows = all;
        entries.add("share_of_cases", Value::fraction(own, all), format!("{who}, as a share of all {cases}"));
    }
}
