//! Which charts a report has, and drawing them in one sandbox job.

mod figures;
mod groups;
mod model;
pub mod spec;

use std::collections::BTreeMap;

use anyhow::Result;
use assay_agent::{Attempt, Job, StageError};
use assay_contracts::Digest;
use assay_contracts::plan::Task;
use assay_contracts::record::Proposer;
use serde_json::json;

pub use self::figures::group_name;
use crate::document::Figure;
use crate::evidence::Evidence;
use crate::story::Story;

const DRAW: &str = "from assaykit.charts import draw_all\n\ndraw_all()\n";
/// More bars than this are left to the chart's table.
const MAX_BARS: usize = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Finding(usize),
    Performance,
    Importance,
    Effects,
    Rivals,
    Periods,
    Distribution,
    /// One of a [`crate::tasks::Telling`], by its position.
    Own(usize),
    /// A language model's figure, by its position.
    Figure(usize),
}

pub struct Charts {
    pub figures: BTreeMap<Subject, Figure>,
    /// The one on the first screen.
    pub lead: Option<Subject>,
}

impl Charts {
    pub fn plan(story: &Story, evidence: &Evidence) -> Result<Self> {
        let mut figures = BTreeMap::new();
        if let Some(telling) = &story.telling {
            figures.extend((0..).map(Subject::Own).zip(telling.figures(evidence)?));
        }
        if let Some(exploration) = &story.sources.exploration {
            for shown in &story.shown {
                figures.insert(Subject::Finding(shown.number), groups::finding(story, evidence, exploration, shown)?);
            }
            figures.extend(
                groups::distribution(story, evidence, exploration).map(|figure| (Subject::Distribution, figure)),
            );
        }
        if let Some(modeled) = &story.sources.modeled {
            figures.extend(model::performance(story, evidence, modeled)?.map(|figure| (Subject::Performance, figure)));
        }
        figures.extend(model::of_skill(story, evidence)?);
        for at in 0..story.sources.figures.len() {
            figures.extend(figures::groups(story.sources, at).map(|figure| (Subject::Figure(at), figure)));
        }
        for (number, figure) in figures.values_mut().enumerate() {
            figure.entry = format!("chart{number}");
            figure.spec["description"] = json!(figure.title.plain());
            figure.spec["usermeta"] = json!({"evidence": figure.entry});
        }

        let headline_is_a_finding =
            story.lead().is_some() && (story.sources.plan.task == Task::Binary || story.skilled().is_none());
        let wanted = [
            Some(Subject::Own(0)),
            headline_is_a_finding.then_some(Subject::Finding(1)),
            Some(Subject::Performance),
            Some(Subject::Distribution),
        ];
        let lead = wanted.into_iter().flatten().find(|subject| figures.contains_key(subject));
        Ok(Self { figures, lead })
    }

    pub fn get(&self, subject: Subject) -> Option<&Figure> {
        self.figures.get(&subject)
    }

    /// The chart, unless the first screen has already shown it.
    pub fn below_the_lead(&self, subject: Subject) -> Option<&Figure> {
        self.get(subject).filter(|_| self.lead != Some(subject))
    }

    pub fn are_undrawn(&self) -> bool {
        self.figures.values().any(|figure| figure.svg.is_none())
    }
}

/// Returns the artifact that holds the drawings. If the job fails there is none, and the charts stay tables.
pub async fn draw(attempt: &Attempt, charts: &mut Charts) -> Result<Option<Digest>, StageError> {
    if charts.figures.is_empty() {
        return Ok(None);
    }
    let specs: Vec<_> = charts.figures.values().map(|figure| &figure.spec).collect();
    let sources: Vec<&Digest> = attempt.task.inputs.values().collect();
    let specs = attempt.recorder.json("chart specs", &specs, &sources).await?;
    let job = Job::new(DRAW, Proposer::Playbook).input("charts.json", &specs).output("drawings.json");
    match attempt.run_job("draw charts", job).await? {
        Ok(outputs) => {
            let drawings: Vec<String> = attempt.artifacts.get_json(&outputs["drawings.json"]).await?;
            charts.figures.values_mut().zip(drawings).for_each(|(figure, svg)| figure.svg = Some(svg));
            Ok(Some(outputs["drawings.json"].clone()))
        }
        Err(error) => {
            tracing::warn!(failure = %error.failure, "the charts could not be drawn");
            Ok(None)
        }
    }
}
