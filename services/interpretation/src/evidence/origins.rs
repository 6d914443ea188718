//! Where numbers come from: the method, the Python that ran, and the artifact that holds the result.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::outputs::{Built, Explored};
use assay_contracts::plan::Task;
use assay_contracts::record::StepRecord;
use assay_contracts::stage::Stage;

use super::Fact;
use crate::document::{Listing, Source};
use crate::format::author;
use crate::sources::Sources;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Reading,
    Planning,
    Joining,
    Cleaning,
    Gates,
    Findings,
    /// A language model's figure, by its position.
    Figure(usize),
    History,
    Breakdown,
    Search,
    Evaluation,
    Reliance,
    Forecast,
    Segments,
    Record,
}

impl Origin {
    /// What a stage mainly computes, for this task.
    pub fn of_stage(stage: Stage, task: Task) -> Self {
        match (stage, task) {
            (Stage::Profile, _) => Self::Reading,
            (Stage::Plan, _) => Self::Planning,
            (Stage::Clean, _) => Self::Cleaning,
            (Stage::Explore, Task::Forecast) => Self::History,
            (Stage::Explore | Stage::Model, Task::Explain) => Self::Breakdown,
            (Stage::Model, Task::Forecast) => Self::Forecast,
            (Stage::Explore | Stage::Model, Task::Segmentation) => Self::Segments,
            (Stage::Explore, _) => Self::Findings,
            (Stage::Model, _) => Self::Evaluation,
            (Stage::Interpret | Stage::Publish, _) => Self::Record,
        }
    }

    pub fn of_fact(fact: &Fact, sources: &Sources) -> Self {
        let mut key = fact.key.split('.');
        let stage = sources.outputs.iter().find(|(_, digest)| **digest == fact.artifact).map(|(stage, _)| *stage);
        match (key.next(), key.next().and_then(|number| number.parse::<usize>().ok())) {
            (Some("figure"), Some(number)) => Self::Figure(number - 1),
            (Some("input"), _) => Self::Reliance,
            _ => stage.map_or(Self::Record, |stage| Self::of_stage(stage, sources.plan.task)),
        }
    }

    pub fn of_caveat(caveat: &Caveat, sources: &Sources) -> Self {
        let is_among = |raised: &[Caveat]| raised.iter().any(|one| one.text == caveat.text);
        let explored = match &sources.explored {
            Some(Explored::History(history)) => is_among(&history.caveats),
            _ => sources.exploration.as_ref().is_some_and(|exploration| is_among(&exploration.caveats)),
        };
        let searched = sources.modeled.as_ref().is_some_and(|modeled| is_among(&modeled.caveats));
        match caveat.kind {
            _ if is_among(&sources.plan.caveats) => Self::Planning,
            CaveatKind::Leakage if !searched => Self::Gates,
            _ if is_among(&sources.cleaned.caveats) => Self::Cleaning,
            _ if explored => Self::of_stage(Stage::Explore, sources.plan.task),
            CaveatKind::Sampling | CaveatKind::Incomplete if searched => Self::Search,
            CaveatKind::Incomplete => Self::Record,
            _ => Self::of_stage(Stage::Model, sources.plan.task),
        }
    }

    /// The rows that the method read.
    pub fn rows(self, sources: &Sources) -> u64 {
        let (all, split) = (sources.cleaned.rows_in, &sources.cleaned.split);
        match (self, &sources.explored, &sources.built) {
            (Self::Gates | Self::Search | Self::Reliance, ..) => split.train_rows,
            (Self::Findings, ..) => sources.exploration.as_ref().map_or(all, |found| found.overall.rows),
            (Self::Evaluation, ..) => sources.modeled.as_ref().map_or(0, |modeled| modeled.evaluation.rows),
            (Self::Figure(at), ..) => sources.figures[at].rows,
            (Self::History, Some(Explored::History(history)), _) => history.past.rows,
            (Self::Breakdown, Some(Explored::Breakdown(found)), _) => found.whole.rows,
            (Self::Forecast, _, Some(Built::Forecast(forecast))) => forecast.past.rows,
            _ => all,
        }
    }

    pub fn source(self, sources: &Sources) -> Source {
        let (name, stage, docs, method) = self.description();
        let artifacts = match stage {
            Some(stage) => Vec::from_iter(
                sources.outputs.get(&stage).map(|digest| (format!("Output of the {stage} stage"), digest.clone())),
            ),
            None => Vec::from_iter(sources.history.iter().filter_map(|done| {
                Some((format!("Record of attempt {} of the {} stage", done.attempt, done.stage), done.record.clone()?))
            })),
        };
        let mut code: Vec<Listing> = Vec::new();
        // A gate's verdict comes from the attempt that it sent back.
        let steps = if self == Self::Gates { &sources.steps } else { &sources.kept_steps };
        let steps = steps.iter().filter(|(own, step)| Some(*own) == stage && self.ran(step, sources));
        let steps = steps.filter_map(|(_, step)| Some((step.name.as_str(), step.proposer, step.code.as_ref()?)));
        let own = if let Self::Figure(at) = self { Some(&sources.figures[at]) } else { None };
        for (step, proposer, digest) in steps.chain(own.map(|figure| ("figures", figure.proposer, &figure.code))) {
            if code.iter().all(|listed| listed.digest != *digest) {
                let text = sources.code.get(digest).cloned();
                code.push(Listing { step: step.to_owned(), author: author(proposer), digest: digest.clone(), text });
            }
        }
        Source { name, method, docs, code, artifacts }
    }

    /// Whether a step of its stage was its own. Exploration also runs the gates and a language model's figures.
    fn ran(self, step: &StepRecord, sources: &Sources) -> bool {
        let is_gate = ["screen inputs", "compare with and without"].iter().any(|name| step.name.starts_with(name));
        let is_figure = sources.figures.iter().any(|figure| step.code.as_ref() == Some(&figure.code));
        match self {
            Self::Figure(_) => false,
            Self::Gates => is_gate && step.rejection.is_none(),
            _ => !is_gate && !is_figure,
        }
    }

    fn description(self) -> (&'static str, Option<Stage>, &'static str, &'static str) {
        let (explore, model) = (Some(Stage::Explore), Some(Stage::Model));
        match self {
            Self::Reading => (
                "Reading and profiling",
                Some(Stage::Profile),
                "docs/types.md",
                "Assay's built-in reader typed each column and counted its values.",
            ),
            Self::Planning => (
                "Planning",
                Some(Stage::Plan),
                "docs/planning.md",
                "Assay's built-in design review checked the plan against the columns' summaries.",
            ),
            Self::Joining => (
                "Joining",
                Some(Stage::Plan),
                "docs/joins.md",
                "Assay's built-in join matched the keys and counted the matches.",
            ),
            Self::Cleaning => (
                "Splitting and cleaning",
                Some(Stage::Clean),
                "docs/cleaning.md",
                "Assay's built-in split and repairs ran first, then the recipe. Assay compared each cell before and after.",
            ),
            Self::Gates => (
                "Checks for leaks and wrong types",
                explore,
                "docs/methods/gates.md",
                "Python screened each input on the training rows, and Assay's built-in gates judged the result.",
            ),
            Self::Findings => (
                "Tests of patterns",
                explore,
                "docs/methods/findings.md",
                "Built-in Python formed the groups and tested them. Assay applied Holm's correction across all tests.",
            ),
            Self::Figure(_) => (
                "Code written for this goal",
                explore,
                "docs/methods/findings.md",
                "The code ran in the sandbox. Nothing tested the result, or checked that the code does what its label says.",
            ),
            Self::History => (
                "Trend, seasons and breaks",
                explore,
                "docs/methods/forecasts.md",
                "Assay made the rows into a regular series, and built-in Python tested its patterns.",
            ),
            Self::Breakdown => (
                "Breakdown by segment",
                explore,
                "docs/methods/breakdowns.md",
                "Assay's built-in breakdown added up the rows of every segment.",
            ),
            Self::Search => (
                "Cross-validation",
                model,
                "docs/methods/models.md",
                "Each candidate predicted training rows that it had not learnt from, and Assay scored the predictions. A caveat says so if only a sample was used.",
            ),
            Self::Evaluation => (
                "Held-back evaluation",
                model,
                "docs/methods/evaluation.md",
                "The chosen model predicted the held-back rows without their outcomes, and Assay's built-in scoring \
                compared the two.",
            ),
            Self::Reliance => (
                "Shuffling and varying the inputs",
                model,
                "docs/methods/evaluation.md",
                "The model predicted a sample of the training rows with one input shuffled or set, and Assay measured the change.",
            ),
            Self::Forecast => (
                "Forecast and backtests",
                model,
                "docs/methods/forecasts.md",
                "Python forecast from each past date. Assay's built-in scoring chose the method and set the ranges.",
            ),
            Self::Segments => (
                "Segmentation",
                model,
                "docs/methods/segments.md",
                "Python assigned the rows to groups, and Assay's built-in profiling measured each group.",
            ),
            Self::Record => {
                ("The run's record", None, "docs/architecture.md", "Assay recorded each step and call as it was made.")
            }
        }
    }
}
