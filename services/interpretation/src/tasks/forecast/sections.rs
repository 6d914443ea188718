//! The forecast period by period, the patterns in the past, and the tests.

use anyhow::Result;
use assay_contracts::exploration::FindingStatus;
use assay_contracts::forecasting::{Forecast, Shape, Trial};
use assay_contracts::plan::Aggregate;

use super::charts::{Chart, MOST_ROWS, parts_table, periods_table, tests_table};
use super::{Told, is_faint_season, method, prose};
use crate::charts::Subject;
use crate::document::{Block, Figure, Part, Section, Text};
use crate::evidence::Origin;
use crate::format::list;
use crate::sections::Report;

impl Told<'_> {
    pub(super) fn own_sections(&self, report: &Report) -> Result<Vec<Section>> {
        let section = |id, title, parts| Section::new(id, title, Origin::Forecast, parts);
        let mut sections = Vec::new();
        if let Some(forecast) = self.forecast {
            sections.push(section("forecast", "The forecast", self.outlook(report, forecast)?));
        }
        sections.push(Section::new("findings", "Patterns in the past", Origin::History, self.findings(report)?));
        if let Some(trial) = self.trial() {
            sections.push(section("model", "How it was tested", vec![self.tested(report, trial)?]));
        }
        Ok(sections)
    }

    pub(super) fn card(&self, report: &Report) -> Result<Vec<Section>> {
        let Some(forecast) = self.forecast else { return Ok(Vec::new()) };
        let plan = &self.sources.plan;
        let section = |id, title, block| Section::new(id, title, Origin::Forecast, vec![Part::untitled(vec![block])]);
        let columns = list(plan.target.iter().chain(&plan.time).chain(&plan.group));
        let tested = self.trial().map(|trial| self.tested(report, trial)).transpose()?;
        let limits = [
            report.say("Beyond {answer.dates}. No range was worked out for later periods.")?,
            "After a change that the past does not show, such as a new price, a campaign or a closure.".into(),
            "To judge what an action would bring. It reads no cause.".into(),
        ];
        let usage = "forecast.csv has each period's forecast and its 90% range. No model is saved: for a later \
            forecast, run the same goal on the newer file.";
        let evaluation = tested.into_iter().chain([method::methods(forecast)]).collect();
        Ok(vec![
            section("inputs", "Inputs", Block::Paragraph(format!("It reads only {columns}.").into())),
            Section::new("evaluation", "Evaluation", Origin::Forecast, evaluation),
            section("limits", "When not to use it", Block::Bullets(limits.into())),
            section("scoring", "How to use it", Block::Paragraph(usage.into())),
        ])
    }

    fn drawn<'r>(&self, report: &'r Report, is_it: impl Fn(&Chart) -> bool) -> Option<&'r Figure> {
        report.charts.get(Subject::Own(self.charts().iter().position(is_it)?))
    }

    fn outlook(&self, report: &Report, forecast: &Forecast) -> Result<Vec<Part>> {
        let file = if forecast.ahead.len() > MOST_ROWS { "The table stops early; " } else { "The file " };
        let note = format!(
            "About nine values in ten should fall inside their range. The range for the whole stretch is worked out \
            apart, since highs and lows partly cancel. {file}forecast.csv has every period."
        );
        let blocks = vec![Block::Table(periods_table(forecast)), Block::Note(note.into())];
        let mut parts = vec![Part::titled(report.say("Each {answer.unit}, with its range")?, blocks)];
        if !forecast.parts.is_empty() {
            let sum = match forecast.past.aggregate {
                Aggregate::Sum | Aggregate::Count => "The forecasts add up to the total; their ranges do not.",
                Aggregate::Mean => "The overall figure is the mean of all rows, and was forecast apart.",
            };
            let before =
                if report.evidence.has("answer.before") { " “Before” is {answer.before.dates}." } else { "" };
            let note = report.say(&format!("{sum} Only the overall forecast was scored.{before}"))?;
            let heading = format!("By {}", self.sources.plan.group.as_deref().unwrap_or("series"));
            let part = Part::titled(heading, vec![Block::Table(parts_table(forecast)), Block::Note(note)]);
            parts.insert(0, part.beside(self.drawn(report, |chart| matches!(chart, Chart::Parts(_)))));
        }
        Ok(parts)
    }

    fn findings(&self, report: &Report) -> Result<Vec<Part>> {
        let say = |text: &str| vec![Part::untitled(vec![Block::Paragraph(text.into())])];
        let Some(history) = self.history else {
            return Ok(say("The study of the past did not finish, so there are no findings. The caveats say why."));
        };
        if history.patterns.is_empty() {
            return Ok(say("The series is too short or too flat to show a trend or a season."));
        }
        let mut parts = Vec::new();
        for (prefix, pattern) in self.patterns() {
            let (claim, text) = prose::pattern(&prefix, pattern);
            let (badge, meaning) = match (pattern.status, &pattern.test) {
                (FindingStatus::Confirmed, _) => ("Confirmed", None),
                (_, Some(_)) => ("Descriptive", Some("A series that wanders by chance could have moved this far.")),
                (_, None) => ("Descriptive", Some("A plain fact about this file, not tested beyond it.")),
            };
            let mut blocks = vec![Block::Paragraph(report.say(&text)?)];
            blocks.extend(meaning.map(|meaning| Block::Note(meaning.into())));
            let figure = self.drawn(report, |chart| matches!(chart, Chart::Season(own, _) if *own == prefix));
            parts.push(Part { badge: Some(badge), ..Part::titled(report.say(&claim)?, blocks) }.beside(figure));
        }
        let mut blocks = Vec::new();
        for (title, was_tested) in [("Tested, with no clear pattern:", true), ("Too little history to test:", false)] {
            let faint = history.patterns.iter().filter(|one| is_faint_season(one) && one.test.is_some() == was_tested);
            let names = list(faint.map(|pattern| name(&pattern.shape)));
            if !names.is_empty() {
                blocks.push(Block::Paragraph(Text::strong(title).and(format!("{names}."))));
            }
        }
        parts.extend((!blocks.is_empty()).then(|| Part::untitled(blocks)));
        Ok(parts)
    }

    fn tested(&self, report: &Report, trial: &Trial) -> Result<Part> {
        let text = "Each test goes back to a past date, forecasts from the history before it, and compares that with \
            what happened. The simple rule is {answer.baseline}. The last test had no say in the choice of method. \
            Misses here are root mean squared errors, which count large ones more than an average does.";
        let blocks = vec![Block::Paragraph(report.say(text)?), Block::Table(tests_table(trial))];
        let heading =
            report.say("The forecast came closer than the simple rule in {answer.tests.won} of {answer.tests}")?;
        Ok(Part::titled(heading, blocks).beside(self.drawn(report, |chart| matches!(chart, Chart::Tests(_)))))
    }
}

pub fn name(shape: &Shape) -> String {
    match shape {
        Shape::Trend { .. } => "a trend".to_owned(),
        Shape::Season { cycle, .. } => format!("a pattern within the {cycle}"),
        Shape::Break { .. } => "a break".to_owned(),
    }
}
