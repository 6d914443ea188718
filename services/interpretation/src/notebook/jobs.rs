//! A cell for each script that ran.

use std::collections::{BTreeMap, BTreeSet};

use assay_agent::{Attempt, StageError};
use assay_contracts::Digest;
use assay_contracts::fork::INQUIRY_STEP;
use assay_contracts::job::Trust;
use assay_contracts::journal::{FIT_STEP, JobCall, Journal};
use assay_contracts::outputs::Built;
use assay_contracts::record::AttemptRecord;
use assay_contracts::stage::Stage;

use super::nbformat::Cell;

/// How steps begin, in the order in which the stages take them. A journal keeps no times, and others come last.
const ORDER: &[&str] = &[
    "fit the recipe",
    "apply the recipe",
    "screen",
    "describe",
    "test each input",
    "choose interactions",
    "confirm",
    INQUIRY_STEP,
    "backtest",
    "held-back forecast",
    "forecast",
    "search for segments",
    "fit the segments",
    "assign segments",
    FIT_STEP,
    "predict",
];
/// The step that reads a model's code for faults is no part of the analysis.
const LINTING: &str = "static checks";
const WARNING: &str =
    "> **Warning:** the next cell runs code that a language model wrote, or that a person edited, with no sandbox.";

/// One source, and every job that ran it in one step.
pub struct Script {
    pub stage: Stage,
    pub is_by_model: bool,
    title: String,
    source: String,
    /// Positions in the journal. Never empty.
    pub jobs: Vec<usize>,
    /// The first job's files.
    reads: Vec<String>,
    writes: Vec<String>,
}

pub async fn scripts(attempt: &Attempt, journal: &Journal, built: Option<&Built>) -> Result<Vec<Script>, StageError> {
    let record: AttemptRecord = match &journal.record {
        Some(record) => attempt.artifacts.get_json(record).await?,
        None => AttemptRecord::default(),
    };
    let was_turned_down = |job: &JobCall| {
        let mut uses = record.steps.iter().filter(|step| step.code.as_ref() == Some(&job.request.code)).peekable();
        uses.peek().is_some() && uses.all(|step| step.rejection.is_some())
    };
    let mut left_out = journal.with_dependants(was_turned_down);
    let mut names = BTreeMap::new();
    if let Some(Built::Predictor(modeled)) = built {
        left_out.extend(journal.losing_jobs(modeled));
        names.extend(modeled.candidates.iter().map(|candidate| (&candidate.code, candidate.name.as_str())));
    }

    let mut groups: BTreeMap<(usize, &str, &Digest), Vec<usize>> = BTreeMap::new();
    for (at, job) in journal.jobs.iter().enumerate() {
        if !left_out.contains(&at) && !job.result.outputs.is_empty() && !job.step.contains(LINTING) {
            let rank = ORDER.iter().position(|start| job.step.starts_with(start)).unwrap_or(ORDER.len());
            groups.entry((rank, &job.step, &job.request.code)).or_default().push(at);
        }
    }
    let mut scripts = Vec::new();
    for ((_, step, code), jobs) in groups {
        let first = &journal.jobs[jobs[0]].request;
        let candidate = names.get(code).filter(|_| step == FIT_STEP);
        scripts.push(Script {
            stage: journal.task.stage,
            is_by_model: jobs.iter().any(|at| journal.jobs[*at].request.trust == Trust::Untrusted),
            title: title(&candidate.map_or(step.to_owned(), |name| format!("{step}: {name}"))),
            source: attempt.artifacts.get_text(code).await?,
            reads: first.inputs.keys().cloned().collect(),
            writes: BTreeSet::from_iter(first.outputs.iter().cloned()).into_iter().collect(),
            jobs,
        });
    }
    Ok(scripts)
}

/// A model names its own candidates, so anything that could be markup is spelled as a character reference.
fn title(words: &str) -> String {
    let spell = |(at, letter): (usize, char)| match letter {
        _ if at == 0 && letter.is_alphabetic() => letter.to_uppercase().collect(),
        _ if letter.is_alphanumeric() || " ,:-".contains(letter) => letter.to_string(),
        _ => format!("&#{};", u32::from(letter)),
    };
    words.chars().enumerate().map(spell).collect()
}

impl Script {
    pub fn cells(&self) -> [Cell; 2] {
        let listed = |names: &[String]| Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(", ");
        let mut text = format!("### {}\n\nReads {}. Writes {}.", self.title, listed(&self.reads), listed(&self.writes));
        if self.jobs.len() > 1 {
            text += &format!(" It ran {} times, on other inputs each time.", self.jobs.len());
        }
        if self.is_by_model {
            text += &format!("\n\n{WARNING}");
        }
        [Cell::Markdown(text), Cell::Code(self.code())]
    }

    fn code(&self) -> String {
        let (stage, source) = (self.stage, self.source.trim_end());
        let repeat = |jobs: &[usize]| format!("assay_run.repeat(\"{stage}\", {jobs:?})\n");
        if ["__future__", "exit(", "quit(", "SystemExit"].iter().any(|words| source.contains(words)) {
            let shown = String::from_iter(source.split(['\n', '\r']).map(|line| format!("# {line}\n")));
            return format!(
                "# This script cannot share a cell, so it is run from its record.\n{shown}{}",
                repeat(&self.jobs)
            );
        }
        let others = if self.jobs.len() > 1 { repeat(&self.jobs[1..]) } else { String::new() };
        format!("assay_run.begin(\"{stage}\", {})\n\n{source}\n\nassay_run.check()\n{others}", self.jobs[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(source: &str) -> Script {
        let (title, source) = (title("train: <b>$x$"), source.to_owned());
        Script {
            stage: Stage::Model,
            is_by_model: true,
            title,
            source,
            jobs: vec![2, 5],
            reads: vec![],
            writes: vec![],
        }
    }

    #[test]
    fn a_models_script_is_marked_and_its_name_stays_text() {
        let [Cell::Markdown(text), Cell::Code(code)] = script("fit()\n").cells() else { panic!("two cells") };
        assert!(text.starts_with("### Train: &#60;b&#62;&#36;x&#36;\n") && text.ends_with(WARNING), "{text}");
        assert_eq!(
            code,
            "assay_run.begin(\"model\", 2)\n\nfit()\n\nassay_run.check()\nassay_run.repeat(\"model\", [5])\n"
        );
    }

    #[test]
    fn a_script_that_would_end_the_kernel_runs_from_its_record() {
        let code = script("fit()\nsys.exit(0)").code();
        assert!(code.ends_with("# fit()\n# sys.exit(0)\nassay_run.repeat(\"model\", [2, 5])\n"), "{code}");
    }
}
