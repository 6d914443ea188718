//! One inquiry as a step of the agent loop, with the gates on what its code hands back.

use assay_agent::{Brief, Craft, Job, JobError, Outputs, Proposal, StageError, Verdict};
use assay_contracts::Digest;
use assay_contracts::inquiry::Figure;
use assay_contracts::job::JobLimits;
use assay_contracts::record::Proposer;
use futures::future::try_join_all;
use serde_json::Value;

use super::agenda::Question;
use super::derive::{self, Recipe};
use super::written::{Written, WrittenFigure};
use super::{Field, decoy};
use crate::RESULT;
use crate::branches::on_training;
use crate::findings::Tested;
use crate::hypothesis::Hypothesis;

pub const DESIGN_PROMPT: &str = include_str!("../../prompts/inquiry.md");
pub const CODE_PROMPT: &str = include_str!("../../prompts/code.md");
pub const RISKS: &str = include_str!("../../prompts/risks.md");

const JOB_SECONDS: u32 = 120;
const NOT_FROM_THE_DATA: &str =
    "on other rows it came out the same or not at all, or it stands in the code, so it is not evidence";

pub struct Line<'a> {
    pub field: &'a Field<'a>,
    pub step: String,
    pub context: Value,
}

pub struct Found {
    pub printed: Option<String>,
    pub figures: Vec<Figure>,
    /// The labels of figures that failed a gate, each with the reason.
    pub dropped: Vec<String>,
    /// Each with its result on the training rows, if it made two groups there.
    pub hypotheses: Vec<(Hypothesis, Option<Tested>)>,
    pub recipes: Vec<Recipe>,
}

pub(super) fn job(code: &str, author: Proposer, table: &Digest, derive: Option<&str>) -> Job {
    let limits = JobLimits { wall_seconds: JOB_SECONDS, cpu_seconds: JOB_SECONDS, output_mb: 64, ..Default::default() };
    Job::new(code, author).input("table.parquet", table).json("derive.json", &derive).output(RESULT).limits(limits)
}

impl Craft for Line<'_> {
    type Design = Question;
    type Product = Found;

    fn step(&self) -> String {
        self.step.clone()
    }

    fn brief(&self) -> Brief {
        self.field.brief(DESIGN_PROMPT, Some(CODE_PROMPT), &self.context)
    }

    fn playbook(&self) -> (Question, Option<String>) {
        (Question::example(), Some(include_str!("../../jobs/inquiry.py").to_owned()))
    }

    fn review(&self, question: &Question) -> Result<(), String> {
        question.check()
    }

    /// Only a figure or a derived column puts the model's own words before the reader.
    fn risks(&self, proposal: &Proposal<Question>) -> Option<&'static str> {
        let code = proposal.code.as_deref()?;
        (code.contains(".figure(") || !code.contains("run(investigate)")).then_some(RISKS)
    }

    async fn execute(&self, proposal: &Proposal<Question>) -> Result<Verdict<Found>, StageError> {
        let found = self.investigate(proposal.code.as_deref().unwrap_or_default(), proposal.proposer).await?;
        Ok(found.map_or_else(Verdict::Regenerate, Verdict::Pass))
    }
}

impl Line<'_> {
    async fn investigate(&self, code: &str, author: Proposer) -> Result<Result<Found, String>, StageError> {
        let &Field { attempt, problem, file, ref table, predicts, .. } = self.field;
        let (outputs, written) = match self.run(code, author, file, &self.step).await? {
            Ok((outputs, Ok(written))) => (outputs, written),
            Ok((_, Err(reason))) => return Ok(Err(reason)),
            Err(error) => return Ok(Err(error.to_string())),
        };
        if let Err(reason) = written.check(problem, predicts, &self.field.vocabulary) {
            return Ok(Err(reason));
        }
        let (kept, dropped) = match self.sift(code, author, written.figures).await? {
            // A model hears of a dropped figure in the next round; a person would not.
            Ok((_, dropped)) if author == Proposer::Person && !dropped.is_empty() => {
                return Ok(Err(dropped.join("; ")));
            }
            Ok(sifted) => sifted,
            Err(reason) => return Ok(Err(reason)),
        };
        let declared = written
            .derived
            .into_iter()
            .filter(|declared| written.hypotheses.iter().any(|hypothesis| hypothesis.names(&declared.name)));
        let recipes = declared.map(|declared| Recipe { declared, code: code.to_owned(), author, fingerprint: None });
        let mut recipes = Vec::from_iter(recipes);
        let extended = match derive::on_training(self.field, &self.step, &mut recipes).await? {
            Ok(extended) => extended,
            Err(reason) => return Ok(Err(reason)),
        };
        let problem = extended.problem(problem);
        for (position, hypothesis) in written.hypotheses.iter().enumerate() {
            if let Err(reason) = hypothesis.check(&problem, &extended.columns) {
                return Ok(Err(format!("hypothesis {}: {reason}", position + 1)));
            }
        }
        let printed = attempt.printed(&outputs).await?;
        if kept.is_empty() && written.hypotheses.is_empty() && (printed.is_none() || !dropped.is_empty()) {
            let empty = "it gave no figure and no hypothesis, and printed nothing that can be shown";
            return Ok(Err(if dropped.is_empty() { empty.to_owned() } else { dropped.join("\n") }));
        }
        let step = format!("{}: try hypotheses", self.step);
        let tried = on_training(attempt, &step, &problem, file, extended.file.as_ref(), &written.hypotheses).await?;
        let with_result = |hypothesis: Hypothesis| {
            let result = tried.iter().find(|tested| tested.is_of(&hypothesis)).cloned();
            (hypothesis, result)
        };
        let (rows, code) = (table.len() as u64, &outputs.code);
        let figure = |WrittenFigure { label, kind, values }| Figure {
            label,
            kind,
            values,
            rows,
            training_only: predicts,
            code: code.clone(),
            proposer: author,
        };
        let (figures, hypotheses) =
            (kept.into_iter().map(figure).collect(), written.hypotheses.into_iter().map(with_result).collect());
        Ok(Ok(Found { printed, figures, dropped, hypotheses, recipes }))
    }

    async fn run(
        &self,
        code: &str,
        author: Proposer,
        table: &Digest,
        step: &str,
    ) -> Result<Result<(Outputs, Result<Written, String>), JobError>, StageError> {
        let attempt = self.field.attempt;
        Ok(match attempt.run_job(step, job(code, author, table, None)).await? {
            Ok(outputs) => {
                let written = Written::read(&attempt.artifacts.get(&outputs[RESULT]).await?);
                Ok((outputs, written))
            }
            Err(error) => Err(error),
        })
    }

    /// Keeps the figures that follow the data: the code is run again on two decoy tables, and they must move.
    async fn sift(
        &self,
        code: &str,
        author: Proposer,
        figures: Vec<WrittenFigure>,
    ) -> Result<Result<(Vec<WrittenFigure>, Vec<String>), String>, StageError> {
        if figures.is_empty() {
            return Ok(Ok(Default::default()));
        }
        let step = format!("{}: on decoy rows", self.step);
        let ran = try_join_all(self.field.decoys.iter().map(|decoy| self.run(code, author, decoy, &step))).await?;
        let again = Vec::from_iter(ran.iter().filter_map(|ran| ran.as_ref().ok()?.1.as_ref().ok()));
        if again.is_empty() {
            let why = ran.iter().find_map(|ran| ran.as_ref().err()).map(ToString::to_string).unwrap_or_default();
            return Ok(Err(format!(
                "it must also run on other rows with these columns, where a group may be absent: {why}"
            )));
        }
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        for (position, mut figure) in figures.into_iter().enumerate() {
            let twins =
                Vec::from_iter(again.iter().filter_map(|written| decoy::twin(&figure, position, &written.figures)));
            if figure.values.is_empty() {
                dropped.push(format!("the figure {:?} has no finite value", figure.label));
            } else if decoy::is_made_up(&figure, &twins, code) {
                dropped.push(format!("the figure {:?} was dropped: {NOT_FROM_THE_DATA}", figure.label));
            } else {
                decoy::blank_fixed_counts(&mut figure, &twins);
                kept.push(figure);
            }
        }
        Ok(Ok((kept, dropped)))
    }
}
