//! What a language model adds to exploration: rounds of inquiries, each with code of its own. See docs/agents.md.
//!
//! For a prediction, the model and its code see only the training rows. What they suggest is tested afterwards, on the
//! held-back rows, by a job that holds none of their code.

mod agenda;
mod decoy;
mod derive;
mod line;
mod notes;
mod vocabulary;
mod written;

use assay_agent::{Attempt, StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::fork::INQUIRY_STEP;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::modeling::Problem;
use assay_contracts::outputs::Explored;
use assay_contracts::plan::Plan;
use assay_contracts::spec::Privacy;
use assay_contracts::stage::Stage;
use assay_table::{Frame, summarise};
use futures::future::try_join_all;
use serde_json::{Value, json};

use self::agenda::{Agenda, Question};
pub use self::derive::Extended;
use self::line::Line;
pub use self::notes::Notes;
use self::vocabulary::Vocabulary;
use crate::branches::on_training;
use crate::hypothesis::Hypothesis;

pub const PROMPTS: [&str; 4] = [agenda::PROMPT, line::DESIGN_PROMPT, line::CODE_PROMPT, line::RISKS];

/// The most inquiries in each round. Where nothing is tested, there is less to follow up.
const ROUNDS: [usize; 3] = [3, 2, 2];
const DESCRIPTIVE_ROUNDS: usize = 2;

/// What every inquiry of an attempt shares.
pub struct Field<'a> {
    attempt: &'a Attempt,
    problem: &'a Problem,
    /// Hypotheses can be tested, since rows are held back from `table`.
    predicts: bool,
    file: &'a Digest,
    table: Frame,
    decoys: [Digest; 2],
    vocabulary: Vocabulary,
    context: Value,
    columns: Vec<Value>,
}

/// Empty unless there is a language model, or a person's code. The model is told of `explored`, so that must not rest
/// on held-back rows.
pub async fn run(
    attempt: &Attempt,
    plan: &Plan,
    cleaned: &Cleaned,
    problem: &Problem,
    explored: Option<&Explored>,
) -> Result<Notes, StageError> {
    let (mut notes, edits) = (Notes::default(), attempt.spec.edits_of(Stage::Explore));
    if attempt.spec.model.is_none() && edits.is_empty() {
        return Ok(notes);
    }
    let field = Field::new(attempt, plan, cleaned, problem).await?;
    for edit in &edits {
        let line = Line { field: &field, step: edit.step.clone(), context: Value::Null };
        notes.add(attempt.propose_by_person(&line, &edit.code).await?);
    }
    let rounds = match field.predicts {
        // With no value to see, there is nothing to follow.
        _ if !attempt.shows_values() => &ROUNDS[..1],
        true => &ROUNDS[..],
        false => &ROUNDS[..DESCRIPTIVE_ROUNDS],
    };
    for (round, most) in (1..).zip(rounds.iter().copied()) {
        let mut context = field.context.clone();
        context["round"] = json!({"number": round, "last": rounds.len(), "most_inquiries": most});
        if let Some(explored) = explored.filter(|_| attempt.shows_values()) {
            context["built_in_found"] = notes::built_in(explored);
        }
        context["so_far"] = notes.told(attempt.shows_values());
        let agenda = Agenda { field: &field, round, most, context: &context };
        let Some(accepted) = attempt.propose_by_model(&agenda).await? else { break };
        notes.withdraw(&accepted.product.withdraw);
        let is_new = |(question, _): &(Question, u8)| !notes.has_asked(question);
        let asked = accepted.product.inquiries.into_iter().zip(b'a'..).filter(is_new).map(|(question, letter)| {
            let step = format!("{INQUIRY_STEP} {round}{}", char::from(letter));
            (Line { field: &field, step, context: context.clone() }, question)
        });
        let (edited, asked): (Vec<_>, Vec<_>) =
            asked.partition(|(line, _)| edits.iter().any(|edit| edit.step == line.step));
        let done = try_join_all(asked.iter().map(|(line, question)| attempt.carry_out(line, question.clone()))).await?;
        if done.iter().all(Option::is_none) && edited.is_empty() {
            break;
        }
        notes.begin_round();
        done.into_iter().flatten().for_each(|accepted| notes.add(accepted));
    }
    Ok(notes)
}

impl<'a> Field<'a> {
    async fn new(
        attempt: &'a Attempt,
        plan: &Plan,
        cleaned: &'a Cleaned,
        problem: &'a Problem,
    ) -> Result<Self, StageError> {
        let predicts = plan.task.is_supervised();
        let file = if predicts { &cleaned.tables.train } else { &cleaned.tables.labelled };
        let (path, described) = (attempt.artifacts.file(file).await?, problem.described());
        let shows_text = attempt.spec.options.privacy == Privacy::Full;
        let (table, mut columns, vocabulary, [low, high]) = blocking(move || {
            let table = Frame::read(&path)?;
            let [low, high] = decoy::pair(&table)?;
            let (columns, vocabulary) = (summarise(&table, &described, shows_text)?, Vocabulary::of(&table)?);
            Ok((table, columns, vocabulary, [low.to_parquet()?, high.to_parquet()?]))
        })
        .await?;
        let store = async |bytes| attempt.recorder.bytes(ArtifactKind::Table, "decoy rows", bytes, &[file]).await;
        let decoys = [store(low).await?, store(high).await?];
        if predicts && attempt.spec.model.is_some() && attempt.shows_values() {
            let alone = Hypothesis::each_input(problem);
            let tried = on_training(attempt, "each input on the training rows", problem, file, None, &alone).await?;
            notes::rank_columns(&mut columns, &problem.target, &tried);
        }
        let left_out = cleaned.columns.iter().filter(|column| !table.has(&column.name));
        let mut context = json!({
                   "goal": attempt.spec.goal,
                   "task": plan.task,
                   "rows_are": plan.row_noun,
                   "rows": table.len(),
                   "training_rows_only": predicts,
                   "held_back_rows": if predicts { cleaned.split.holdout_rows } else { 0 },
                   "problem": problem.told(attempt.shows_values()),
        "left_out": Vec::from_iter(left_out.map(|column| json!([column.name, column.role]))),
               });
        if !predicts {
            context["plan"] = json!({"aggregate": plan.aggregate, "focus": plan.focus, "horizon": plan.horizon});
        }
        Ok(Self { attempt, problem, predicts, file, table, decoys, vocabulary, context, columns })
    }
}
