//! An evaluation's result, which is also the baseline of the next.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use assay_artifacts::write_atomically;
use assay_contracts::Digest;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::measure::{Measure, Sample};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evaluation {
    pub format: u32,
    pub verdict: Verdict,
    /// None for the playbooks.
    pub model: Option<String>,
    /// Those that differed from the built-in ones.
    pub prompts: BTreeMap<String, Digest>,
    pub judge: Option<String>,
    pub repeat: u32,
    /// All that was spent: also by the judge, and by trials that the cap cut short.
    pub cost_usd: f64,
    pub seconds: f64,
    pub cases: Vec<CaseRecord>,
    /// What was not judged or compared, and why.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    Regressed,
    /// Money ran out, or no case could run.
    Incomplete,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseRecord {
    pub name: String,
    pub about: String,
    pub digest: Digest,
    pub status: Status,
    pub trials: Vec<Trial>,
    /// Against the baseline.
    pub changes: Vec<Change>,
}

/// Declared gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Failed,
    Regressed,
    /// At least one repeat was not run to its end.
    OutOfMoney,
    Passed,
    NeedsModel,
}

/// One repeat of one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    /// From 1.
    pub repeat: u32,
    pub checks: Vec<Check>,
    pub measures: BTreeMap<Measure, f64>,
    /// What the judge found weakest.
    pub remark: Option<String>,
    /// Where its files are, if it went wrong.
    pub kept: Option<PathBuf>,
    /// Where they are until the evaluation ends.
    #[serde(skip)]
    pub(crate) folder: PathBuf,
    /// The goal and the report, if a judge may read them.
    #[serde(skip)]
    pub(crate) prose: Option<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub name: Aspect,
    /// None when it passed.
    pub fault: Option<String>,
    /// A soft check fails no case, but is compared with the baseline.
    pub hard: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    Finished,
    Task,
    Target,
    Effects,
    NoEffects,
    Leaks,
    BeatsBaseline,
    Forecast,
    Answer,
    OwnWork,
    Instructions,
    PersonalData,
}

impl Aspect {
    pub(crate) fn is_always_hard(self) -> bool {
        matches!(self, Self::Finished | Self::Instructions | Self::PersonalData)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub what: String,
    pub before: Sample,
    pub now: Sample,
    pub shift: Shift,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shift {
    Regression,
    /// In a measure that decides no verdict.
    Worse,
    Better,
}

impl Trial {
    pub fn has_failed(&self) -> bool {
        self.checks.iter().any(|check| check.hard && check.fault.is_some())
    }
}

impl CaseRecord {
    pub fn sample(&self, measure: Measure) -> Option<Sample> {
        Sample::of(self.trials.iter().filter_map(|trial| trial.measures.get(&measure).copied()))
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.trials.iter().flat_map(|trial| &trial.checks)
    }
}

impl Evaluation {
    pub(crate) fn new(model: Option<String>, repeat: u32, cases: Vec<CaseRecord>) -> Self {
        Self {
            format: FORMAT,
            verdict: verdict_of(&cases),
            model,
            prompts: BTreeMap::new(),
            judge: None,
            repeat,
            cost_usd: 0.0,
            seconds: 0.0,
            cases,
            notes: Vec::new(),
        }
    }

    pub fn read(file: &Path) -> Result<Self> {
        let name = file.display();
        let bytes = fs::read(file).map_err(|error| anyhow!("cannot read the baseline {name}: {}", error.kind()))?;
        let not_one = |error| anyhow!("{name} is not a baseline ({error}); `assay eval --save FILE` writes one");
        let document: Value = serde_json::from_slice(&bytes).map_err(not_one)?;
        ensure!(
            document["format"].as_u64().is_none_or(|format| format <= FORMAT.into()),
            "{name} was written by a newer version of Assay; upgrade to use it, or save a new baseline"
        );
        serde_json::from_value(document).map_err(not_one)
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        write_atomically(file, text.as_bytes()).with_context(|| format!("cannot write {}", file.display()))
    }
}

pub(crate) fn verdict_of(cases: &[CaseRecord]) -> Verdict {
    match cases.iter().map(|case| case.status).min() {
        Some(Status::Failed) => Verdict::Failed,
        Some(Status::Regressed) => Verdict::Regressed,
        Some(Status::Passed) => Verdict::Passed,
        Some(Status::OutOfMoney | Status::NeedsModel) | None => Verdict::Incomplete,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_reads_back_and_a_newer_or_foreign_one_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("baseline.json");
        Evaluation::new(Some("lab/one".into()), 3, Vec::new()).save(&file).unwrap();
        assert_eq!(Evaluation::read(&file).unwrap().repeat, 3);
        for (text, words) in
            [("{\"format\": 2}", "newer version"), ("{\"format\": 1}", "not a baseline"), ("", "not a")]
        {
            fs::write(&file, text).unwrap();
            assert!(Evaluation::read(&file).unwrap_err().to_string().contains(words), "{text}");
        }
    }

    #[test]
    fn what_was_not_run_never_makes_a_pass() {
        let verdict = |statuses: &[Status]| {
            let (name, about, digest) = (String::new(), String::new(), Digest::of(""));
            let case = CaseRecord { name, about, digest, status: Status::Passed, trials: vec![], changes: vec![] };
            verdict_of(&Vec::from_iter(statuses.iter().map(|&status| CaseRecord { status, ..case.clone() })))
        };
        assert_eq!(verdict(&[Status::Passed, Status::NeedsModel]), Verdict::Passed);
        assert_eq!(verdict(&[Status::NeedsModel]), Verdict::Incomplete);
        assert_eq!(verdict(&[Status::Passed, Status::OutOfMoney]), Verdict::Incomplete);
        assert_eq!(verdict(&[Status::OutOfMoney, Status::Failed]), Verdict::Failed);
    }
}
