//! The interpretation stage: turns the earlier stages' outputs into the report.
//!
//! `sources` are ranked into a `story` and tabled as `evidence`. A writer (the `playbook`, or a model) drafts a
//! `narrative` that holds references instead of numbers, and the `gate` checks it. `sections` set it beside the
//! verdicts and caveats that no writer controls, as one `document`. Its numbers are linked to their evidence, and
//! `render` turns it into the pages.

mod analysis;
mod caveats;
mod charts;
mod document;
mod evidence;
mod format;
mod gate;
mod levels;
mod narrative;
mod notebook;
mod playbook;
mod render;
mod sections;
mod sources;
mod story;
mod tasks;
#[cfg(test)]
mod tests;
mod wording;

use std::collections::BTreeMap;

use assay_agent::{Agent, Attempt, Conclusion, StageError};
use assay_contracts::Digest;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::report::Draft;
use assay_contracts::stage::Stage;

use crate::charts::Charts;
#[cfg(fuzzing)]
pub use crate::gate::fuzzing::GateTrial;
use crate::sections::Report;
use crate::sources::Sources;
use crate::story::Story;

pub struct Interpreter;

impl Agent for Interpreter {
    type Output = Draft;

    const PROMPTS: &'static [&'static str] = &[narrative::PROMPT, narrative::EDITOR_PROMPT];

    async fn run(&self, attempt: &Attempt) -> Result<Conclusion<Draft>, StageError> {
        let sources = Sources::load(attempt).await?;
        let story = Story::new(&sources);
        let mut evidence = evidence::gather(&story);
        let prose = narrative::write(attempt, &story, &mut evidence).await?;

        attempt.progress("drawing the charts").await;
        let mut charts = Charts::plan(&story, &evidence)?;
        let drawings = charts::draw(attempt, &mut charts).await?;

        let mut steps = sources.steps.clone();
        steps.extend(attempt.record().steps.into_iter().map(|step| (Stage::Interpret, step)));
        let report = Report { story: &story, evidence: &evidence, prose: &prose, charts: &charts, steps: &steps };
        let document = report.document()?;

        let table = attempt.recorder.json("evidence", &evidence, &Vec::from_iter(sources.outputs.values())).await?;
        let parents: Vec<&Digest> = [&table].into_iter().chain(&drawings).collect();
        let mut pages = BTreeMap::new();
        let card = report.model_card()?.map(|card| ("model-card.md", render::markdown(&card)));
        let both = [("report.html", render::html(&document)?), ("report.md", render::markdown(&document))];
        for (name, page) in both.into_iter().chain(card) {
            pages.insert(name.to_owned(), attempt.recorder.bytes(ArtifactKind::Report, name, page, &parents).await?);
        }
        let mut attachments = BTreeMap::from([
            ("cleaned.parquet".to_owned(), sources.cleaned.tables.export.clone()),
            ("changes.csv".to_owned(), sources.cleaned.change_log.clone()),
        ]);
        attachments.extend(sources.scored().map(|scored| ("scored.csv".to_owned(), scored.clone())));

        let own = story.telling.iter().flat_map(|telling| telling.attachments());
        attachments.extend(own.map(|(name, file)| (name.to_owned(), file)));

        attachments.extend(notebook::files(attempt).await?);

        attempt.progress(story.tally()).await;
        let journals = notebook::journals(attempt);
        Ok(Conclusion::Passed(Draft { analysis: analysis::of(&report)?, pages, attachments, journals }))
    }
}
