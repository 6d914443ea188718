//! The report of a forecast.

mod charts;
mod facts;
mod method;
mod prose;
mod sections;
#[cfg(test)]
mod tests;

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::exploration::FindingStatus;
use assay_contracts::forecasting::{Forecast, History, Past, Pattern, Shape, Trial};
use assay_contracts::outputs::{Built, Explored};
use assay_contracts::plan::{Metric, SplitKind};
use assay_contracts::result::{Analysis, FindingLine, ForecastPoint, ModelLine};
use assay_contracts::stage::Stage;

use super::Telling;
use crate::document::{Figure, Part, Section, Text};
use crate::evidence::Evidence;
use crate::narrative::Narrative;
use crate::sections::Report;
use crate::sources::Sources;

struct Told<'a> {
    sources: &'a Sources,
    /// Each is None if its stage failed.
    history: Option<&'a History>,
    forecast: Option<&'a Forecast>,
}

pub fn telling(sources: &Sources) -> Option<Box<dyn Telling + '_>> {
    let history = if let Some(Explored::History(history)) = &sources.explored { Some(&**history) } else { None };
    let forecast = if let Some(Built::Forecast(forecast)) = &sources.built { Some(&**forecast) } else { None };
    Some(Box::new(Told { sources, history, forecast }))
}

impl Told<'_> {
    fn past(&self) -> Option<&Past> {
        self.forecast.map(|forecast| &forecast.past).or(self.history.map(|history| &history.past))
    }

    fn trial(&self) -> Option<&Trial> {
        self.forecast?.trial.as_ref()
    }

    /// The patterns that are shown, confirmed ones first, each with the prefix of its facts. A season that was not
    /// confirmed is what noise looks like, so it is only named.
    fn patterns(&self) -> Vec<(String, &Pattern)> {
        let all = self.history.iter().flat_map(|history| &history.patterns);
        let mut shown: Vec<_> = all.filter(|pattern| !is_faint_season(pattern)).collect();
        shown.sort_by_key(|pattern| pattern.status);
        shown.into_iter().zip(1..).map(|(pattern, number)| (format!("answer.pattern.{number}"), pattern)).collect()
    }
}

fn is_faint_season(pattern: &Pattern) -> bool {
    matches!(pattern.shape, Shape::Season { .. }) && pattern.status != FindingStatus::Confirmed
}

impl Telling for Told<'_> {
    fn add_evidence(&self, evidence: &mut Evidence) {
        self.add_facts(evidence);
    }

    fn narrative(&self, evidence: &Evidence) -> Narrative {
        self.first_screen(evidence)
    }

    fn has_skill(&self) -> bool {
        self.trial().is_some_and(|trial| trial.beats_baseline)
    }

    fn found_nothing(&self) -> bool {
        self.forecast.is_none()
    }

    fn performance(&self, evidence: &Evidence) -> Result<Text> {
        let (verdict, grounds) = self.verdict();
        Ok(Text::strong(verdict).and(evidence.fill(&grounds)?))
    }

    fn figures(&self, evidence: &Evidence) -> Result<Vec<Figure>> {
        self.charts().into_iter().map(|chart| self.figure(&chart, evidence)).collect()
    }

    fn sections(&self, report: &Report) -> Result<Vec<Section>> {
        self.own_sections(report)
    }

    fn use_of_rows(&self, evidence: &Evidence) -> Result<Text> {
        let text = match (self.past(), self.trial()) {
            (None, _) => "No series could be made from them.",
            (_, None) => "The series has {answer.past.length}, made from {answer.past.rows} rows.",
            _ => {
                "The series has {answer.past.length}, made from {answer.past.rows} rows. The last \
                {answer.test.length} tested the method, which was then fitted again with them."
            }
        };
        Ok(evidence.fill(text)?)
    }

    fn method(&self) -> Vec<Part> {
        self.forecast.map(method::methods).into_iter().chain(self.history.and_then(method::tests)).collect()
    }

    fn model_card(&self, report: &Report) -> Result<Vec<Section>> {
        self.card(report)
    }

    fn caveats(&self) -> Vec<Caveat> {
        let missing = |stage, work: &str, lack: &str| {
            let why = self.sources.last_failure(stage).map(|code| format!(": {code}")).unwrap_or_default();
            let text = format!("{work} did not finish{why}. This report has no {lack}.");
            vec![Caveat::general(CaveatKind::Incomplete, text)]
        };
        let of_history = self.history.map(|history| history.caveats.clone());
        let of_forecast = self.forecast.map(|forecast| forecast.caveats.clone());
        [
            of_forecast.unwrap_or_else(|| missing(Stage::Model, "Forecasting", "forecast")),
            of_history.unwrap_or_else(|| missing(Stage::Explore, "The study of the past", "tested trend or seasons")),
        ]
        .concat()
    }

    fn complete(&self, report: &Report, analysis: &mut Analysis) -> Result<()> {
        let plan = &self.sources.plan;
        for (prefix, pattern) in self.patterns() {
            let (claim, text) = prose::pattern(&prefix, pattern);
            analysis.findings.push(FindingLine {
                columns: plan.time.iter().chain(&plan.target).cloned().collect(),
                text: report.say(&format!("{claim}. {text}"))?.plain(),
                status: pattern.status,
                effect: pattern.effect,
                interval: Some(pattern.interval),
                rows: self.past().map_or(0, |past| past.rows),
            });
        }
        analysis.model = self.trial().map(|trial| ModelLine {
            metric: Metric::Rmse,
            holdout: trial.held_back.rmse,
            baseline: trial.held_back.baseline_rmse,
            beats_baseline: trial.beats_baseline,
            inputs: plan
                .time
                .iter()
                .chain(plan.time_parts.iter().map(|part| &part.column))
                .chain(&plan.group)
                .cloned()
                .collect(),
            split: SplitKind::Time,
            details: None,
        });
        analysis.forecast = self.forecast.map(|forecast| {
            let points = forecast.ahead.iter().zip(&forecast.total.points).map(|(moment, point)| ForecastPoint {
                time: moment.time.clone(),
                value: point.value,
                lower: point.range[0],
                upper: point.range[1],
            });
            points.collect()
        });
        Ok(())
    }

    fn attachments(&self) -> Vec<(&'static str, Digest)> {
        Vec::from_iter(self.forecast.map(|forecast| ("forecast.csv", forecast.file.clone())))
    }
}
