//! `scored.csv`: every row, scored by a model that did not learn from it.

use std::collections::HashSet;

use assay_agent::{Job, JobError, StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::appraisal::Decision;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::modeling::{Evaluation, Problem};
use assay_contracts::plan::{Policy, Role};
use assay_contracts::profile::ColumnType;
use assay_contracts::record::Proposer;
use assay_table::{Frame, spreadsheet_safe};

use crate::finalist::{self, Finalist};
use crate::jobs::{Failure, Rows, read_table, write_table};
use crate::scores::{Scores, likeliest};
use crate::search::Choice;
use crate::study::Study;

const COLUMNS_FOR_REASONS: usize = 8;

/// Rows, their scores, and where each score came from.
struct Scored {
    ids: Vec<i64>,
    scores: Scores,
    bases: Vec<&'static str>,
}

/// Which rows to act on. A capacity is met exactly, where its threshold would meet it only roughly.
#[derive(Clone, Copy)]
enum Flags {
    Top(usize),
    From(f64),
}

impl Flags {
    fn new(decision: &Decision, rows: u64) -> Self {
        match decision.policy {
            Some(Policy::Capacity { rows }) => Self::Top(rows as usize),
            Some(Policy::Share { share }) => Self::Top((share * rows as f64).round() as usize),
            Some(Policy::Costs { .. }) | None => Self::From(decision.threshold),
        }
    }

    fn cell(self, rank: usize, score: f64) -> &'static str {
        let is_flagged = match self {
            Self::Top(rows) => rank < rows,
            Self::From(threshold) => score >= threshold,
        };
        if is_flagged { "yes" } else { "no" }
    }
}

/// A model with no skill gives no reasons and no flags.
pub async fn rank(
    study: &Study<'_>,
    choice: &Choice,
    finalist: &Finalist,
    evaluation: &Evaluation,
) -> Result<Digest, StageError> {
    let skilled = evaluation.beats_baseline;
    let flags = evaluation.decision().filter(|_| skilled).map(|decision| Flags::new(decision, study.cleaned.rows_in));
    let scored = score_all(study, choice, finalist).await?;
    let is_worded =
        |name: &&String| study.problem.inputs.iter().any(|i| i.name == **name && i.kind != ColumnType::Text);
    let important = finalist.importance.iter().map(|importance| &importance.column).filter(is_worded);
    let columns: Vec<&String> = important.take(if skilled { COLUMNS_FOR_REASONS } else { 0 }).collect();
    let reasons =
        if columns.is_empty() { vec![None; scored.ids.len()] } else { explain(study, &scored, &columns).await? };

    let (export, problem) = (&study.cleaned.tables.export, study.problem.clone());
    let identifier = study.cleaned.with_role(Role::Identifier).next().map(|column| column.name.clone());
    let file = study.attempt.artifacts.file(export).await?;
    let bytes = blocking(move || {
        let table = Frame::read_columns(&file, &Vec::from_iter(identifier.iter().chain([&problem.target])))?;
        Ok(write_csv(&scored, &reasons, &table, identifier.as_deref(), &problem, flags)?)
    })
    .await?;
    Ok(study
        .attempt
        .recorder
        .bytes(ArtifactKind::Report, "ranked rows", bytes, &[export, &finalist.saved.file])
        .await?)
}

async fn score_all(study: &Study<'_>, choice: &Choice, finalist: &Finalist) -> Result<Scored, StageError> {
    let mut scored =
        Scored { ids: Vec::new(), scores: Scores { width: study.usual.len(), values: Vec::new() }, bases: Vec::new() };
    scored.add(&study.folds.ids, &choice.out_of_fold, "out of fold");
    scored.add(&study.held_back.ids, &finalist.held_back, "held back");

    // Cross-validation skips the first period of a time split, and the rows outside a sample.
    let predicted: HashSet<i64> = study.folds.ids.iter().copied().collect();
    let ids = study.train.row_ids()?;
    let (known, skipped): (Vec<usize>, Vec<usize>) = (0..ids.len()).partition(|row| predicted.contains(&ids[*row]));
    if !skipped.is_empty() {
        let known = study.train.take(&known)?;
        let known = write_table(study.attempt, "cross-validated rows", &known, &study.cleaned.tables.train).await?;
        let rows = study.ask(&study.train, &skipped).await?;
        let (_, scores) =
            finalist::fit(study, choice, &known, &rows).await?.map_err(|setback| setback.failure.fatal())?;
        scored.add(&rows.ids, &scores, "out of fold");
    }
    if study.cleaned.split.unlabelled_rows > 0 {
        let file = &study.cleaned.tables.unlabelled;
        let rows = Rows::store(study.attempt, &study.inputs_of(&read_table(study.attempt, file).await?)?, file).await?;
        let scores = study.predict(&finalist.saved, &rows).await?.map_err(Failure::fatal)?;
        scored.add(&rows.ids, &scores, "final model");
    }
    Ok(scored)
}

impl Scored {
    fn add(&mut self, ids: &[i64], scores: &Scores, basis: &'static str) {
        self.ids.extend(ids);
        self.scores.values.extend(&scores.values);
        self.bases.resize(self.ids.len(), basis);
    }
}

async fn explain(study: &Study<'_>, scored: &Scored, columns: &[&String]) -> Result<Vec<Option<String>>, StageError> {
    let (attempt, tables) = (study.attempt, &study.cleaned.tables);
    let shown = study.problem.positive_index().map_or(Vec::from_iter(0..scored.scores.width), |class| vec![class]);
    let scores = write_table(attempt, "scores", &scored.scores.table(&scored.ids, &shown)?, &tables.labelled).await?;
    let job = Job::new(include_str!("../jobs/reasons.py"), Proposer::Playbook)
        .json("problem.json", &study.problem)
        .json("columns.json", &columns)
        .input("scores.parquet", &scores)
        .input("labelled.parquet", &tables.labelled)
        .input("unlabelled.parquet", &tables.unlabelled)
        .output("reasons.parquet");
    let outputs = attempt.run_job("give reasons", job).await?.map_err(JobError::fatal)?;
    Ok(read_table(attempt, &outputs["reasons.parquet"]).await?.texts("reasons")?)
}

/// `table` has every row of the file, so a row's id is its position.
fn write_csv(
    scored: &Scored,
    reasons: &[Option<String>],
    table: &Frame,
    identifier: Option<&str>,
    problem: &Problem,
    flags: Option<Flags>,
) -> anyhow::Result<Vec<u8>> {
    let names = identifier.map(|name| table.texts(name)).transpose()?;
    let (actual, positive) = (table.texts(&problem.target)?, problem.positive_index());
    let shown = |at: usize| positive.unwrap_or_else(|| likeliest(scored.scores.row(at)));
    let score: Vec<f64> = (0..scored.scores.len()).map(|at| scored.scores.row(at)[shown(at)]).collect();
    let mut order: Vec<usize> = (0..score.len()).collect();
    order
        .sort_by(|left, right| score[*right].total_cmp(&score[*left]).then(scored.ids[*left].cmp(&scored.ids[*right])));

    let mut writer = csv::Writer::from_writer(Vec::new());
    let multiclass = problem.classes.len() > 2;
    let mut write = |first: [&str; 2], class: &str, rest: [&str; 4], flag: Option<&str>| {
        let cells = first.into_iter().chain(multiclass.then_some(class)).chain(rest).chain(flag);
        writer.write_record(cells.map(|cell| spreadsheet_safe(cell).into_owned()))
    };
    write(
        ["rank", identifier.unwrap_or("row")],
        "prediction",
        ["score", "actual", "reasons", "basis"],
        flags.map(|_| "flag"),
    )?;
    for (rank, at) in order.into_iter().enumerate() {
        let row = scored.ids[at] as usize;
        let cell = |cells: &[Option<String>], at: usize| cells.get(at).cloned().flatten().unwrap_or_default();
        let name = names.as_ref().map_or_else(|| (row + 1).to_string(), |names| cell(names, row));
        let class = problem.classes.get(shown(at)).map_or("", String::as_str);
        let flag = flags.map(|flags| flags.cell(rank, score[at]));
        let (rank, score) = ((rank + 1).to_string(), (score[at] as f32).to_string());
        write([&rank, &name], class, [&score, &cell(&actual, row), &cell(reasons, at), scored.bases[at]], flag)?;
    }
    Ok(writer.into_inner()?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn csv(classes: &[&str], positive: Option<&str>, values: Vec<f64>, identifier: Option<&str>) -> String {
        let problem = json!({"target": "y", "classes": classes, "positive": positive, "inputs": [], "split": "random", "seed": 0});
        let table = Frame::new().with("code", vec!["=cmd()", "B"]).unwrap().with("y", vec![None, Some("a")]).unwrap();
        let scores = Scores { width: classes.len(), values };
        let scored = Scored { ids: vec![1, 0], scores, bases: vec!["held back", "final model"] };
        let reasons = [Some("@size: 1 to 5".to_owned()), None];
        let bytes = write_csv(&scored, &reasons, &table, identifier, &serde_json::from_value(problem).unwrap(), None);
        String::from_utf8(bytes.unwrap()).unwrap()
    }

    #[test]
    fn rows_are_ranked_by_the_positive_class_and_start_no_formula() {
        assert_eq!(
            csv(&["a", "b"], Some("a"), vec![0.25, 0.75, 0.5, 0.5], Some("code")),
            "rank,code,score,actual,reasons,basis\n1,'=cmd(),0.5,,,final model\n2,B,0.25,a,'@size: 1 to 5,held back\n"
        );
    }

    #[test]
    fn a_capacity_flags_by_rank_and_a_threshold_by_score() {
        assert_eq!([1, 2].map(|rank| Flags::Top(2).cell(rank, 0.5)), ["yes", "no"]);
        assert_eq!([0.3, 0.29].map(|score| Flags::From(0.3).cell(0, score)), ["yes", "no"]);
    }

    #[test]
    fn several_classes_are_ranked_by_the_likeliest_and_rows_are_numbered_from_one() {
        let text = csv(&["a", "b", "c"], None, vec![0.1, 0.1, 0.8, 0.3, 0.4, 0.3], None);
        assert!(text.starts_with("rank,row,prediction,score,actual,reasons,basis\n1,2,c,0.8,a,"), "{text}");
    }
}
