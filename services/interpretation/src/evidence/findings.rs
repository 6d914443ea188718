//! Facts from the exploration stage.

use assay_contracts::exploration::{Crossing, Exploration, Finding, FindingStatus, GroupStat, Interval, Standing};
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

    /// A difference between two values.
    fn difference(self, value: f64) -> Value {
        if self.unit == Unit::Share {
            Value::number(Unit::PercentagePoints, value, format!("{} percentage points", format::points(value)))
        } else {
            Value::amount(value)
        }
    }

    fn difference_interval(self, ends: Interval) -> Value {
        if self.unit == Unit::Share {
            Value::interval(Unit::PercentagePoints, ends, format::points)
        } else {
            Value::interval(Unit::Amount, ends, format::amount)
        }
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
    let (prefix, scale, columns) = (format!("finding.{number}"), Scale::of(finding), wording::subject(finding));
    let measure = match &finding.class {
        Some(class) => event(story, class).rate,
        None => format!("average {}", wording::target(plan.target_name())),
    };

    let mut whole = evidence.under(&prefix, artifact, finding.rows);
    let column = Value { trend: wording::trend(finding), ..Value::words(&columns) };
    let rank = match story.signs().iter().position(|sign| sign.number == number) {
        Some(0) => ", and the strongest such finding that stands",
        _ => "",
    };
    let status = if finding.status == FindingStatus::Confirmed { "confirmed" } else { "not confirmed" };
    whole.add("column", column, format!("a column that the {measure} differs by: {status}{rank}"));
    if let sources @ [_, ..] = story.derived_from(finding).as_slice() {
        let sources = format::list_some(sources.iter().map(|name| wording::column(name)), 4);
        whole.add("sources", Value::words(sources), format!("what a language model's code made {columns} from"));
    }
    whole.add("measure", Value::words(&measure), "what is compared between the groups");
    whole.add("rows", Value::count(finding.rows), format!("{} compared by {columns}", plan.row_noun));
    let gap = format!("{measure} by {columns}: the highest group less the lowest");
    if let Some(class) = &finding.class {
        add_event(&mut whole, story, class);
    }
    let (highest, lowest) = (&finding.groups[finding.highest], &finding.groups[finding.lowest]);
    if let Some(crossing) = &finding.crossing {
        whole.add("gap", scale.difference(highest.value - lowest.value), &gap);
        add_crossing(&mut whole, finding, crossing);
    } else {
        whole.add("gap", scale.difference(finding.effect), &gap);
        whole.add("gap_interval", scale.difference_interval(finding.interval), &gap);
    }
    // A ratio to a value that may be zero says nothing.
    if lowest.interval[0] > 0.0 && lowest.value > 0.0 && highest.value / lowest.value >= 1.5 {
        let ratio = highest.value / lowest.value;
        let value = Value::number(Unit::Ratio, ratio, format!("{} times", format::significant(ratio, 2)));
        whole.add("ratio", value, format!("{measure} by {columns}: the highest group over the lowest"));
    }

    if let Some(adjusted) = &finding.adjusted {
        let by = adjusted.pattern.cycle().map_or_else(|| wording::column(&adjusted.by), str::to_owned);
        let ([low, high], reverses) = (adjusted.interval, adjusted.standing == Standing::Reverses);
        let (effect, ends) = if reverses { (-adjusted.effect, [-high, -low]) } else { (adjusted.effect, [low, high]) };
        let about =
            format!("the gap{} among {} alike in {by}", if reverses { ", reversed," } else { "" }, plan.row_noun);
        let mut entries = evidence.under(&format!("{prefix}.adjusted"), artifact, adjusted.rows);
        let alike = match adjusted.pattern.cycle() {
            Some(cycle) => format!("with {}", cycle.replacen("the ", "the same ", 1)),
            None => wording::alike_in(&adjusted.by, story.profile_of(&adjusted.by)),
        };
        entries.add("alike", Value::words(alike), "the rows that the gap was measured again among, to follow a noun");
        entries.add("by", Value::words(by), "the other strong column that changes this gap most");
        entries.add("gap", scale.difference(effect), &about);
        entries.add("gap_interval", scale.difference_interval(ends), &about);
    }

    for (end, group) in [("highest", highest), ("lowest", lowest)] {
        let mut entries = evidence.under(&format!("{prefix}.{end}"), artifact, group.rows);
        let who = format!("{} {}", plan.row_noun, wording::trait_of(finding, group));
        let about = format!("{measure}, among {who}");
        entries.add("who", Value::words(&who), format!("the group with the {end} {measure}, as a noun phrase"));
        let label = format!("the group with the {end} value, to follow a noun or “those”");
        entries.add("trait", Value::words(wording::trait_of(finding, group)), label);
        let short = Value::words(wording::short_trait(finding, group));
        entries.add("short", short, "the same, to follow a number once the column has been named");
        entries.add(scale.name(), scale.value(group.value), &about);
        entries.add("interval", Value::interval(scale.unit, group.interval, |end| scale.show(end)), &about);
        add_counts(&mut entries, story, finding, group, &who);
    }
}

fn add_crossing(entries: &mut Entries, finding: &Finding, Crossing { within, compared, gaps }: &Crossing) {
    let (scale, [fixed, varied]) = (Scale::of(finding), [&finding.columns[0], &finding.columns[1]]);
    entries.add("fixed", Value::words(wording::column(fixed)), "the column that the gap depends on");
    entries.add("varied", Value::words(wording::column(varied)), "the column whose halves are compared");
    for (name, label) in ["raised", "base"].into_iter().zip(compared) {
        entries.add(
            name,
            Value::words(wording::half(varied, label, compared)),
            "one half that is compared, to follow “those”",
        );
    }
    for ((name, label), gap) in ["within", "elsewhere"].into_iter().zip(within).zip(gaps) {
        let half = wording::half(fixed, label, within);
        let about = format!("the size of the gap by {} among those {half}", wording::column(varied));
        entries.add(&format!("{name}_gap"), scale.difference(gap.abs()), about);
        let way = Value::words(if *gap < 0.0 { "lower" } else { "higher" });
        entries.add(&format!("{name}_way"), way, "how `raised` stands to `base` there");
        entries.add(name, Value::words(half), "where that gap was measured, to follow “those”");
    }
    entries.add("difference", scale.difference(finding.effect), "how far the gaps differ");
    entries.add("difference_interval", scale.difference_interval(finding.interval), "how far the gaps differ");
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
