//! A folder of cases: one TOML file for each, beside the tables that they name.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use assay_contracts::Digest;
use assay_contracts::plan::Task;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::record::Aspect;

/// The evaluation sets these, and with another value a trial could leave its home or pass the cap.
const RESERVED_OPTIONS: [&str; 11] =
    ["--", "--goal", "--home", "--json", "--max-cost", "--model", "--out", "--prompts", "--server", "--sql", "--yes"];
const BLOCK_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub struct Case {
    pub name: String,
    pub(crate) about: String,
    pub(crate) is_short: bool,
    /// Absolute.
    pub(crate) data: Vec<PathBuf>,
    pub(crate) work: Work,
    pub(crate) options: Vec<String>,
    pub(crate) expect: Expect,
    /// Of all that decides its scores, so that a baseline is compared only with the same case.
    pub(crate) digest: Digest,
}

#[derive(Debug, Serialize)]
pub(crate) enum Work {
    Goal(String),
    Question(String),
    Sql(String),
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Expect {
    pub task: Option<Task>,
    pub target: Option<String>,
    pub effects: Vec<String>,
    pub no_effects: Vec<String>,
    pub leaks: Vec<String>,
    pub beats_baseline: Option<bool>,
    pub forecast: Vec<f64>,
    pub answer: Option<Vec<Vec<Value>>>,
    pub ordered: bool,
    pub cannot_answer: bool,
    pub tolerance: Option<f64>,
    pub forbidden: Vec<String>,
    pub private: Vec<String>,
    pub soft: Vec<Aspect>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default)]
    about: String,
    #[serde(default)]
    short: bool,
    data: Files,
    goal: Option<String>,
    question: Option<String>,
    sql: Option<String>,
    #[serde(default)]
    options: Vec<String>,
    expect: Expect,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a file's name, or a list of them")]
enum Files {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

/// In the order of their names.
pub fn load(folder: &Path) -> Result<Vec<Case>> {
    let unreadable = |error: std::io::Error| anyhow!("cannot read the folder {}: {}", folder.display(), error.kind());
    let mut cases = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(name) = file.strip_suffix(".toml").filter(|name| *name != "assay" && !file.starts_with('.')) {
            cases.push(Case::read(name, &path).with_context(|| path.display().to_string())?);
        }
    }
    ensure!(!cases.is_empty(), "{} holds no .toml case; `assay eval --export DIR` writes examples", folder.display());
    cases.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(cases)
}

/// Those that are named, or else the short suite, or else all.
pub fn choose(mut cases: Vec<Case>, names: &[String], only_short: bool) -> Result<Vec<Case>> {
    if let Some(unknown) = names.iter().find(|name| cases.iter().all(|case| case.name != **name)) {
        let known = Vec::from_iter(cases.iter().map(|case| case.name.as_str()));
        bail!("there is no case {unknown:?}; the cases are: {}", known.join(", "));
    }
    cases.retain(|case| if names.is_empty() { case.is_short || !only_short } else { names.contains(&case.name) });
    ensure!(!cases.is_empty(), "no case has `short = true`; mark some, or drop --short");
    Ok(cases)
}

impl Case {
    fn read(name: &str, path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path)?;
        // The parser's own rendering takes several lines.
        let written: Written = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
        })?;
        let Written { about, short, data, goal, question, sql, options, expect } = written;
        let work = match (goal, question, sql) {
            (Some(goal), None, None) => Work::Goal(goal),
            (None, Some(question), None) => Work::Question(question),
            (None, None, Some(sql)) => Work::Sql(sql),
            _ => bail!("give exactly one of `goal`, `question` and `sql`"),
        };
        if let Some(flag) = options.iter().map(|option| flag_of(option)).find(|flag| RESERVED_OPTIONS.contains(flag)) {
            bail!("`options` cannot hold {flag}, which `assay eval` sets itself");
        }
        expect.validate(&work)?;

        let names = match data {
            Files::One(name) => vec![name],
            Files::Several(names) => names,
        };
        ensure!(!names.is_empty(), "`data` names no file");
        let folder = std::path::absolute(path)?.with_file_name("");
        let data = Vec::from_iter(names.iter().map(|name| folder.join(name)));
        let mut digest = Digest::of(json!([work, options, expect]).to_string());
        for file in &data {
            digest = extended(digest, file).with_context(|| format!("cannot read its data, {}", file.display()))?;
        }
        Ok(Self { name: name.to_owned(), about, is_short: short, data, work, options, expect, digest })
    }

    pub(crate) fn sets(&self, flag: &str) -> bool {
        self.options.iter().any(|option| flag_of(option) == flag)
    }
}

fn flag_of(option: &str) -> &str {
    option.split_once('=').map_or(option, |(flag, _)| flag)
}

/// A block at a time, since a table may not fit in memory.
fn extended(mut digest: Digest, file: &Path) -> Result<Digest> {
    ensure!(fs::metadata(file)?.is_file(), "it is not a file");
    let (mut file, mut block) = (File::open(file)?, Vec::new());
    while file.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0 {
        digest = Digest::of_parts([digest.as_str().as_bytes(), &block]);
        block.clear();
    }
    Ok(digest)
}

impl Expect {
    /// An expectation that could never be checked would pass in silence.
    fn validate(&self, work: &Work) -> Result<()> {
        let first_given = |keys: &[(&'static str, bool)]| keys.iter().find(|(_, given)| *given).map(|(key, _)| *key);
        let of_runs = first_given(&[
            ("task", self.task.is_some()),
            ("target", self.target.is_some()),
            ("effects", !self.effects.is_empty()),
            ("no_effects", !self.no_effects.is_empty()),
            ("leaks", !self.leaks.is_empty()),
            ("beats_baseline", self.beats_baseline.is_some()),
            ("forecast", !self.forecast.is_empty()),
        ]);
        let of_questions = first_given(&[("answer", self.answer.is_some()), ("cannot_answer", self.cannot_answer)]);
        match (work, of_runs, of_questions) {
            (Work::Goal(_), _, Some(key)) => bail!("`{key}` is for a `question` or `sql`, and this case has a `goal`"),
            (Work::Question(_) | Work::Sql(_), Some(key), _) => bail!("`{key}` is only for a case with a `goal`"),
            (_, None, None) if self.forbidden.is_empty() && self.private.is_empty() => {
                bail!("[expect] expects nothing; give it a `target`, say, or an `answer`")
            }
            _ => {}
        }
        ensure!(self.answer.is_none() || !self.cannot_answer, "give `answer` or `cannot_answer`, not both");
        let is_cell = |cell: &Value| cell.is_string() || cell.is_number() || cell.is_boolean();
        ensure!(
            self.answer.iter().flatten().all(|row| !row.is_empty() && row.iter().all(is_cell)),
            "each row of `answer` is a list of texts, numbers and booleans; put a date in quotes"
        );
        ensure!(self.tolerance.is_none_or(|share| share.is_finite() && share >= 0.0), "`tolerance` must be 0 or more");
        ensure!(
            self.forecast.is_empty()
                || (self.forecast.iter().all(|it| it.is_finite()) && self.forecast.iter().any(|it| *it != 0.0)),
            "`forecast` must hold finite numbers, and not only zeros"
        );
        ensure!(
            self.forbidden.iter().chain(&self.private).all(|text| !text.trim().is_empty()),
            "`forbidden` and `private` cannot hold an empty text"
        );
        if let Some(column) = self.effects.iter().find(|it| self.no_effects.contains(it) || self.leaks.contains(it)) {
            bail!("{column:?} is in `effects`, so it cannot also be in `no_effects` or `leaks`");
        }
        if let Some(aspect) = self.soft.iter().find(|aspect| aspect.is_always_hard()) {
            bail!("`soft` cannot hold {}: that check always counts", json!(aspect));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: &str = "data = 't.csv'\ngoal = 'Why?'\n[expect]\ntarget = 'y'\n";

    fn loaded(case: &str, table: &str) -> Result<Vec<Case>> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("mine.toml", case), ("t.csv", table), ("assay.toml", "model = 'none'")] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        load(folder.path())
    }

    #[test]
    fn a_mistake_in_a_case_is_named_with_its_file() {
        let asking = |expect: &str| format!("data = 't.csv'\nquestion = 'Who?'\n[expect]\n{expect}");
        for (case, words) in [
            (GOOD.replace("target", "traget"), "line 4: unknown field `traget`"),
            (GOOD.replace("t.csv", "gone.csv"), "gone.csv: No such file"),
            (GOOD.replace("'t.csv'", "3"), "a file's name"),
            (GOOD.replace("target = 'y'", ""), "expects nothing"),
            (format!("sql = 'SELECT 1'\n{GOOD}"), "exactly one of"),
            (format!("options = ['--max-cost=9']\n{GOOD}"), "cannot hold --max-cost"),
            (format!("{GOOD}answer = [[1]]"), "`answer` is for a `question`"),
            (format!("{GOOD}soft = ['personal_data']"), "always counts"),
            (format!("{GOOD}private = ['']"), "empty text"),
            (format!("{GOOD}effects = ['x']\nleaks = ['x']"), "\"x\" is in `effects`"),
            (asking("leaks = ['x']"), "`leaks` is only for"),
            (asking("answer = [[2024-01-01]]"), "put a date in quotes"),
        ] {
            let error = format!("{:#}", loaded(&case, "y\n1\n").unwrap_err());
            assert!(error.contains("mine.toml") && error.contains(words), "{words}: {error}");
        }
    }

    #[test]
    fn the_digest_follows_the_data_and_the_expectations_but_not_the_description() {
        let digest = |case: &str, table| loaded(case, table).unwrap().remove(0).digest;
        assert_eq!(digest(GOOD, "y\n1\n"), digest(&format!("about = 'New words'\n{GOOD}"), "y\n1\n"));
        assert_ne!(digest(GOOD, "y\n1\n"), digest(GOOD, "y\n2\n"));
        assert_ne!(digest(GOOD, "y\n1\n"), digest(&GOOD.replace("'y'", "'z'"), "y\n1\n"));
    }

    #[test]
    fn a_choice_of_nothing_is_refused() {
        let refusal =
            |names: &[String], short| choose(loaded(GOOD, "").unwrap(), names, short).unwrap_err().to_string();
        assert!(refusal(&["mien".into()], false).ends_with("the cases are: mine"));
        assert!(refusal(&[], true).contains("short = true"));
    }
}
