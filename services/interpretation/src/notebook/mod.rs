//! `notebook.ipynb`: the code that really ran, from the journals of the attempts that the report rests on.

mod closing;
mod jobs;
mod nbformat;

use std::collections::BTreeMap;

use assay_agent::{Attempt, StageError};
use assay_contracts::Digest;
use assay_contracts::folder::{NOTEBOOK_FILE, TOOLKIT_FILE};
use assay_contracts::journal::Journal;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::outputs::Built;
use assay_contracts::stage::{Outcome, Stage};

use self::nbformat::{Cell, as_text};

const INTRODUCTION: &str = include_str!("cells/introduction.md");
const OPENING: &str = include_str!("cells/opening.py");
const WARNING: &str = "> **Warning: this notebook holds code that a language model wrote, or that a person edited.** \
    Assay ran it in a sandbox. A notebook does not, so here it can read your files and reach the network. Read each \
    cell that is marked before you run it, or use `assay verify`, which runs it all confined.";

/// Of every earlier attempt, oldest first.
pub fn journals(attempt: &Attempt) -> Vec<Digest> {
    attempt.task.history.iter().filter_map(|done| done.journal.clone()).collect()
}

/// The notebook and the toolkit that it imports, by file name.
pub async fn files(attempt: &Attempt) -> Result<[(String, Digest); 2], StageError> {
    let (mut standing, mut names) = (BTreeMap::new(), String::new());
    for (stage, output) in &attempt.task.inputs {
        let passed = Outcome::Passed { output: output.clone() };
        let done = attempt.task.history.iter().rfind(|done| done.stage == *stage && done.outcome == passed);
        if let Some(digest) = done.and_then(|done| done.journal.as_ref()) {
            standing.insert(*stage, attempt.artifacts.get_json::<Journal>(digest).await?);
            names += &format!("    \"{stage}\": \"{digest}\",\n");
        }
    }
    let built = attempt.optional_input::<Built>().await?;
    let mut scripts = Vec::new();
    for journal in standing.values() {
        scripts.extend(jobs::scripts(attempt, journal, built.as_ref()).await?);
    }

    let mut cells = vec![Cell::Markdown(format!("# The code behind the report\n\n{}", as_text(&attempt.spec.goal)))];
    cells.extend(scripts.iter().any(|script| script.is_by_model).then(|| Cell::Markdown(WARNING.to_owned())));
    cells.push(Cell::Markdown(INTRODUCTION.to_owned()));
    cells.push(Cell::Code(OPENING.replace("{}", &format!("{{\n{names}}}"))));
    for of_stage in scripts.chunk_by(|one, next| one.stage == next.stage) {
        cells.push(Cell::Markdown(format!("## {}", heading(of_stage[0].stage))));
        cells.extend(of_stage.iter().flat_map(jobs::Script::cells));
    }
    cells.extend(closing::cells(attempt, standing.get(&Stage::Model), &scripts, built.as_ref()).await?);

    let recorder = &attempt.recorder;
    let toolkit = recorder.bytes(ArtifactKind::Report, TOOLKIT_FILE, assay_toolkit::archive(), &[]).await?;
    let journals = journals(attempt);
    let parents = Vec::from_iter(journals.iter().chain([&toolkit]));
    let notebook = recorder.bytes(ArtifactKind::Report, NOTEBOOK_FILE, nbformat::write(&cells), &parents).await?;
    Ok([(NOTEBOOK_FILE.to_owned(), notebook), (TOOLKIT_FILE.to_owned(), toolkit)])
}

fn heading(stage: Stage) -> &'static str {
    match stage {
        Stage::Profile | Stage::Plan => "Planning",
        Stage::Clean => "Cleaning",
        Stage::Explore => "Exploration",
        Stage::Model => "Modeling",
        Stage::Interpret | Stage::Publish => "The report",
    }
}
