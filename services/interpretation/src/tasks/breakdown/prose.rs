//! The built-in wording of a breakdown, as templates over its facts.

use anyhow::Result;
use assay_contracts::breakdown::{Slice, Sought};
use assay_contracts::condition::Test;

use super::{Account, Topic};
use crate::document::Text;
use crate::evidence::Evidence;
use crate::narrative::Narrative;
use crate::tasks::Telling;

const CHANGE: &str = "{answer.measure} {answer.moved} by {answer.size} from {answer.earlier} to {answer.later}";

fn has(evidence: &Evidence, topic: &Topic, name: &str) -> bool {
    evidence.has(&format!("{}.{name}", topic.key))
}

fn is_sound(slice: &Slice) -> bool {
    slice.stands_out
        && !slice.rests_on_few
        && slice.within.as_ref().is_none_or(|within| within.survives())
        && slice.persistence.is_none_or(|[holding, periods]| holding * 2 > periods)
}

/// The column that takes most of a segment's gap away.
fn echoed(slice: &Slice) -> Option<&str> {
    slice.within.as_ref().filter(|within| !within.survives()).map(|within| within.column.as_str())
}

impl Account<'_> {
    pub(super) fn first_screen(&self, evidence: &Evidence) -> Narrative {
        let topics = self.topics();
        let (lead, is_change) = (topics.first(), self.found.sought == Sought::Change);
        let change =
            if self.found.whole.contribution == 0.0 { "{answer.measure} did not change overall" } else { CHANGE };
        let headline = match lead.filter(|_| !self.found_nothing()) {
            None if self.found.dimensions.is_empty() && is_change => change.to_owned(),
            None if self.found.dimensions.is_empty() => "No column divides {answer.measure} into segments".to_owned(),
            None if is_change => format!("{change}, and no segment stands out"),
            None => "No segment of the {data.noun} stands out in {answer.measure}".to_owned(),
            Some(lead) if is_change && has(evidence, lead, "share") => {
                lead.about(&format!("{change}, {{.share}} of it among {{.who}}"))
            }
            Some(lead) if is_change => lead.about(&format!("{change}; {{.who}} alone account for {{.change}}")),
            Some(lead) => self.claim(lead, evidence),
        };
        let about_lead = lead.map(|lead| {
            lead.about(match self.found.sought {
                _ if self.found_nothing() => "The widest gap, among {.who}, may be chance.",
                Sought::Change => "This segment accounts for {.change}, and all the rest for {.others_change}.",
                _ if self.of_counts().is_some() => "This segment has {.rows} of them, and the rest have {.others}.",
                _ if self.is_mean() => "This segment has {.rows} of them ({.row_share}).",
                Sought::Loss => "This segment has {.rows} of them ({.row_share}), and loses {.size} once its gains are counted; the rest total {.others}.",
                _ => "The {.rows} in this segment average {.each} each, against {.others_each} for the others.",
            })
        });
        let summary = Vec::from_iter([self.overall().to_owned()].into_iter().chain(about_lead)).join(" ");
        Narrative { headline, summary, next_steps: self.steps(&topics, evidence), findings: Vec::new() }
    }

    fn overall(&self) -> &'static str {
        if let Some(counts) = self.of_counts() {
            return counts.overall;
        }
        match self.found.sought {
            Sought::Change => {
                "It went from {answer.before} on {answer.rows_before} {data.noun} to {answer.value} on {answer.rows_after}."
            }
            _ if self.is_mean() => "Over all {answer.rows} {data.noun}, the average is {answer.value}.",
            Sought::Low if self.found.whole.losing_rows > 0 => {
                "{answer.measure} totals {answer.value} over {answer.rows} {data.noun}, after {answer.losses} lost on \
                {answer.losing} of them; no segment loses as a whole."
            }
            Sought::Low => {
                "{answer.measure} totals {answer.value} over {answer.rows} {data.noun}, and none is negative."
            }
            Sought::High | Sought::Loss => "{answer.measure} totals {answer.value} over {answer.rows} {data.noun}.",
        }
    }

    fn steps(&self, topics: &[Topic], evidence: &Evidence) -> Vec<String> {
        if self.found_nothing() {
            return vec![
                "Do not single out a segment on this evidence; look for what all {answer.rows} {data.noun} share."
                    .into(),
                "Add columns that describe the {data.noun} in other ways, and run this again.".into(),
            ];
        }
        let mut steps: Vec<(&str, String)> = Vec::new();
        let topics =
            Vec::from_iter(topics.iter().enumerate().filter(|(rank, topic)| *rank == 0 || topic.slice.stands_out));
        for &(rank, topic) in &topics {
            let pattern = self.step(rank, topic, evidence);
            // Advice is given once; segments that only echo one column share their step.
            if steps.iter().any(|(earlier, _)| *earlier == pattern) {
                continue;
            }
            let echoes = topics.iter().filter(|(_, other)| echoed(other.slice) == echoed(topic.slice)).take(2);
            let echoes = Vec::from_iter(echoes.map(|(_, other)| other.about("{.who}"))).join(", or on ");
            steps.push((pattern, topic.about(&pattern.replace("ECHOES", &echoes))));
        }
        steps.into_iter().take(3).map(|(_, step)| step).collect()
    }

    fn step(&self, rank: usize, topic: &Topic, evidence: &Evidence) -> &'static str {
        if let Some(counts) = self.of_counts() {
            return counts.step;
        }
        let slice = topic.slice;
        let is_past = slice.conditions.iter().any(|condition| matches!(condition.test, Test::During { .. }));
        let by_mix = slice.amounts.shift.as_ref().is_some_and(|shift| shift.mix.abs() > shift.rate.abs());
        match self.found.sought {
            _ if echoed(slice).is_some() => {
                "Look at {.rival} before acting on ECHOES: at a like {.rival}, they differ much less from the rest."
            }
            _ if slice.rests_on_few => "Read the largest of the {.rows} {.who}: a few of them make most of the gap.",
            Sought::Change if by_mix => "Find out why the number of {.who} went from {.rows_before} to {.rows_after}.",
            Sought::Change => "Find out what changed for the {.who}: the amount on each accounts for {.rate}.",
            _ if is_past => "Find out what was different for the {.rows} {.who}.",
            Sought::Loss if rank == 0 && has(evidence, topic, "loss_each") => {
                "Try limiting or repricing a random half of future {.who}, and compare with the rest. So far each has \
                lost {.loss_each} on average."
            }
            Sought::Loss => "Review the {.rows} {.who}, which lose {.size} between them.",
            _ if rank == 0 => {
                "Find out what sets the {.rows} {.who} apart, and trial any change on a random half first."
            }
            _ if self.is_mean() => "Review the {.rows} {.who}, which average {.value} against {.others}.",
            _ => "Review the {.rows} {.who}, which average {.each} each against {.others_each}.",
        }
    }

    pub(super) fn claim(&self, topic: &Topic, evidence: &Evidence) -> String {
        if let Some(counts) = self.of_counts() {
            return topic.about(counts.claim);
        }
        let has_share = has(evidence, topic, "share");
        topic.about(match self.found.sought {
            Sought::Change if has_share => "{.who} account for {.change}, or {.share} of the change",
            Sought::Change => "{.who} account for {.change}, more than the whole change",
            _ if self.is_mean() => "{answer.measure} is {.value} among {.who}, against {.others} elsewhere",
            Sought::Loss if has_share => "{.who} hold {.share} of all losses: {.losses} of {answer.losses}",
            Sought::High if has_share => {
                "{.who} are {.row_share} of all {data.noun}, but hold {.share} of {answer.measure}"
            }
            Sought::Low if has_share => {
                "{.who} are {.row_share} of all {data.noun}, but hold only {.share} of {answer.measure}"
            }
            _ => "{.who} total {.value} in {answer.measure}, against {.others} for all the others",
        })
    }

    pub(super) fn detail(&self, topic: &Topic, evidence: &Evidence) -> String {
        let size = match self.found.sought {
            Sought::Change if self.is_mean() && has(evidence, topic, "before") && has(evidence, topic, "value") => {
                "Their average went from {.before} on {.rows_before} {data.noun} to {.value} on {.rows_after}. Of what \
                they add to the change, {.mix} comes from their share of the {data.noun} and {.rate} from their average."
            }
            Sought::Change if self.is_mean() => "Their number went from {.rows_before} to {.rows_after}.",
            Sought::Change => {
                "They went from {.before} on {.rows_before} {data.noun} to {.value} on {.rows_after}. Of that, {.mix} \
                comes from their number and {.rate} from the amount on each."
            }
            _ if self.is_mean() => "They are {.rows} of the {answer.rows} {data.noun} ({.row_share}).",
            Sought::Loss => {
                "These {.rows} {data.noun} ({.row_share} of all) average {.each} each, against {.others_each} for the \
                others. Of them, {.losing} are below zero, by {.losses} in all."
            }
            _ => {
                "These {.rows} {data.noun} total {.value}. They average {.each} each, against {.others_each} for the others."
            }
        };
        let size = self.of_counts().map_or(size, |counts| counts.detail);
        let ceded =
            if topic.slice.ceded_rows > 0 { " A larger segment already counts {.ceded} more like them." } else { "" };
        topic.about(format!("{size}{ceded} {}", self.checks(topic)).trim_end())
    }

    /// How the segment holds up, in sentences.
    fn checks(&self, topic: &Topic) -> String {
        let slice = topic.slice;
        let within = slice.within.as_ref().map(|within| match within.kept {
            0.9.. => "The gap holds among {data.noun} {.alike}.",
            _ if within.survives() => {
                "It still differs from the rest when only {data.noun} {.alike} are compared ({.kept} as much)."
            }
            _ if within.reverses() => "Among {data.noun} {.alike}, the gap reverses.",
            0.05.. => "Among {data.noun} {.alike}, only {.kept} of the gap remains.",
            _ => "Among {data.noun} {.alike}, the gap disappears.",
        });
        let lasting = slice.persistence.map(|[holding, periods]| match (self.found.sought, holding == periods) {
            (Sought::Loss, true) => "The segment loses in each of the {.periods} {answer.period_unit}.",
            (Sought::Loss, false) => "The segment loses in {.holding} of {.periods} {answer.period_unit}.",
            (_, true) => "The segment differs the same way in each of the {.periods} {answer.period_unit}.",
            (_, false) => "The segment differs this way in {.holding} of {.periods} {answer.period_unit}.",
        });
        let few = slice.rests_on_few.then_some("Most of the gap comes from a few rows.");
        let chance = (!slice.stands_out).then_some("A gap this wide could arise by chance.");
        topic.about(&Vec::from_iter([within, lasting, few, chance].into_iter().flatten()).join(" "))
    }

    pub(super) fn verdict(&self, evidence: &Evidence) -> Result<Text> {
        let topics = self.topics();
        let Some(lead) = topics.first() else {
            return Ok(Text::strong("The total is exact, but there is no segment to act on."));
        };
        let verdict = match lead.slice {
            slice if is_sound(slice) => "Counted from every row, and solid enough to decide where to look.",
            slice if slice.stands_out => "The figures are exact, but take care with the leading segment.",
            _ => "The figures are exact for this table, but may not recur.",
        };
        let basis = "Of {answer.compared} ways to single out some {data.noun}, this one stands out most.";
        Ok(Text::strong(verdict).and(evidence.fill(&format!("{basis} {}", self.checks(lead)))?))
    }
}
