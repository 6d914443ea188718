//! Charts of the data itself: a finding's groups, and the target's distribution.

use std::cmp::Reverse;

use anyhow::Result;
use assay_contracts::exploration::{Exploration, GroupStat, Pattern};
use assay_contracts::plan::Task;

use super::MAX_BARS;
use super::spec::{self, Bar, Baseline, FEWEST_POINTS};
use crate::document::{Figure, Heading, Row, Table, Text};
use crate::evidence::{Evidence, Origin, Scale};
use crate::format::{capitalised, count, list, share};
use crate::story::{Numbered, Story};
use crate::{playbook, wording};

pub fn finding(story: &Story, evidence: &Evidence, exploration: &Exploration, shown: &Numbered) -> Result<Figure> {
    let (finding, noun) = (shown.finding, &story.sources.plan.row_noun);
    let scale = Scale::of(finding);
    let mut groups: Vec<(usize, &GroupStat)> = finding.groups.iter().enumerate().collect();
    if !finding.ordered && finding.crossing.is_none() {
        groups.sort_by(|(_, left), (_, right)| right.value.total_cmp(&left.value));
    }
    let counts = |group: &GroupStat| match group.events {
        Some(events) => format!("{} of {}", count(events), count(group.rows)),
        None => count(group.rows),
    };
    let measure = if finding.class.is_some() { "Share" } else { "Average" };
    let [measure, interval, rows] = [measure, "95% interval", &capitalised(noun)].map(Heading::number);
    let lines = groups.iter().map(|(_, group)| {
        let row = Row::named(wording::group_label(finding, group)).number(group.value, |value| scale.show(value));
        row.interval(group.interval, |end| scale.show(end)).cell(counts(group)).resting_on(group.rows)
    });
    let table = Table::new(
        [
            Heading::text(finding.pattern.cycle().map_or_else(|| list(&finding.columns), capitalised)),
            measure,
            interval,
            rows,
        ],
        lines,
    );

    let mut kept = groups.clone();
    kept.sort_by_key(|(at, group)| Reverse((*at == finding.highest || *at == finding.lowest, group.rows)));
    let is_in_time = matches!(finding.pattern, Pattern::Trend | Pattern::Break | Pattern::Hour | Pattern::Month)
        && finding.ordered
        && groups.len() >= FEWEST_POINTS;
    kept.truncate(if is_in_time { groups.len() } else { MAX_BARS });
    let bars = groups.iter().filter(|group| kept.contains(group)).map(|(at, group)| Bar {
        label: wording::group_label(finding, group),
        value: group.value,
        shown: scale.show(group.value),
        detail: if group.events.is_some() { counts(group) } else { format!("{} {noun}", counts(group)) },
        interval: Some(group.interval),
        accent: *at == finding.highest,
        rows: Some(group.rows),
        exact: None,
    });
    let overall = if finding.class == exploration.class && !finding.held_back_only {
        exploration.overall.value
    } else {
        let rows: u64 = finding.groups.iter().map(|group| group.rows).sum();
        finding.groups.iter().map(|group| group.value * group.rows as f64).sum::<f64>() / rows as f64
    };
    let baseline = Baseline { value: overall, label: format!("overall: {}", scale.show(overall)) };
    let title = playbook::about(shown.number, "{.measure} by {.column}: highest {.highest.short}");
    let key = if groups.len() > kept.len() {
        "Thin lines are 95% intervals. Smaller groups are in the table."
    } else {
        "Thin lines are 95% intervals."
    };
    let spec = if is_in_time { spec::timeline } else { spec::bars }(&Vec::from_iter(bars), Some(baseline));
    Ok(Figure::new(Origin::Findings, evidence.fill(&title)?, key, table, spec).resting_on(finding.rows))
}

pub fn distribution(story: &Story, evidence: &Evidence, exploration: &Exploration) -> Option<Figure> {
    let (plan, mut buckets) = (&story.sources.plan, Vec::from_iter(&exploration.distribution));
    let commonest = *buckets.iter().max_by_key(|bucket| bucket.rows)?;
    let total = buckets.iter().map(|bucket| bucket.rows).sum::<u64>() as f64;
    let target = wording::target(plan.target_name());
    let (spec, key, label) = if plan.task == Task::Regression {
        let spec = spec::histogram(&buckets);
        (spec, "Each bar counts the rows in one range. The outer two may be wider.", commonest.label.clone())
    } else {
        buckets.sort_by_key(|bucket| Reverse(bucket.rows));
        let bars = buckets.iter().take(MAX_BARS).map(|bucket| Bar {
            label: bucket.label.clone(),
            value: bucket.rows as f64 / total,
            shown: share(bucket.rows as f64 / total),
            detail: count(bucket.rows),
            accent: exploration.class.as_ref() == Some(&bucket.label),
            rows: Some(bucket.rows),
            ..Bar::default()
        });
        let key = if buckets.len() > MAX_BARS { "Rarer classes are in the table." } else { "" };
        (spec::bars(&Vec::from_iter(bars), None), key, wording::quoted(&commonest.label))
    };
    let columns =
        [Heading::text(plan.target_name()), Heading::number(capitalised(&plan.row_noun)), Heading::number("Share")];
    let rows = buckets
        .iter()
        .map(|bucket| Row::named(&bucket.label).count(bucket.rows).number(bucket.rows as f64 / total, share));
    let title = match (plan.task, evidence.fill("{overall.rate} of {data.noun} {event.did}")) {
        (Task::Binary, Ok(title)) => title,
        _ => Text::name(format!("The commonest {target} is {label}")),
    };
    Some(Figure::new(Origin::Findings, title, key, Table::new(columns, rows), spec))
}
