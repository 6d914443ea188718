//! The agent loop: look, design, design review, code, code review, execution, gates.

use assay_contracts::Digest;
use assay_contracts::feedback::Fix;
use assay_contracts::llm::Tier;
use assay_contracts::record::{Proposer, StepRecord};
use serde_json::{Value, json};

use crate::code::Source;
use crate::library::{MEMORY_PROMPT, TOOLS_PROMPT, told};
use crate::look::Turn;
use crate::message::without_values;
use crate::progress::{Course, Progress};
use crate::review::REVIEW_PROMPT;
use crate::{Accepted, Attempt, Brief, Craft, Message, Proposal, StageError, Unanswered, Verdict, discretion, reply};

pub(crate) const PROMPTS: [&str; 6] =
    [DESIGN_PROMPT, LOOK_PROMPT, CODE_PROMPT, REVIEW_PROMPT, MEMORY_PROMPT, TOOLS_PROMPT];
const DESIGN_PROMPT: &str = include_str!("../prompts/design.md");
const LOOK_PROMPT: &str = include_str!("../prompts/look.md");
const CODE_PROMPT: &str = include_str!("../prompts/code.md");

/// Proposals that a model may make for one step.
const MOST_ROUNDS: u32 = 4;
const MOST_LOOKS: usize = 2;
/// To find a tool, and to call it.
const MORE_LOOKS_WITH_TOOLS: usize = 2;

impl Attempt {
    /// The model's proposal if there is a model and one passes, else the playbook's.
    pub async fn propose<C: Craft>(&self, craft: &C) -> Result<Accepted<C>, StageError> {
        match self.propose_by_model(craft).await? {
            Some(accepted) => Ok(accepted),
            None => self.propose_by_playbook(craft).await,
        }
    }

    pub async fn propose_by_playbook<C: Craft>(&self, craft: &C) -> Result<Accepted<C>, StageError> {
        let (design, code) = craft.playbook();
        self.run_once(craft, Proposal { design, code, proposer: Proposer::Playbook }).await
    }

    /// Nothing takes over from a person's code: if it fails, they must hear of it.
    pub async fn propose_by_person<C: Craft>(&self, craft: &C, code: &str) -> Result<Accepted<C>, StageError> {
        let refusal =
            |reason| StageError::BadInput(format!("your code for {:?} was turned down: {reason}", craft.step()));
        self.check_statically(&format!("{}: static checks", craft.step()), code).await?.map_err(refusal)?;
        let proposal = Proposal { design: craft.playbook().0, code: Some(code.to_owned()), proposer: Proposer::Person };
        match self.run_once(craft, proposal).await {
            Err(StageError::Rejected(reason)) => Err(refusal(reason)),
            other => other,
        }
    }

    async fn run_once<C: Craft>(&self, craft: &C, proposal: Proposal<C::Design>) -> Result<Accepted<C>, StageError> {
        let verdict = match craft.review(&proposal.design) {
            Err(reason) if proposal.proposer.is_built_in() => Verdict::Redesign(reason),
            _ => craft.execute(&proposal).await?,
        };
        let record = |rejection| self.record_proposal(craft.step(), proposal.proposer, &proposal.code, rejection);
        match verdict {
            Verdict::Pass(product) => {
                record(None);
                Ok(Accepted { proposal, product })
            }
            Verdict::Regenerate(reason) | Verdict::Redesign(reason) => {
                record(Some(reason.clone()));
                Err(StageError::Rejected(reason))
            }
        }
    }

    /// None when there is no model, or none of its proposals passed. Call it beside
    /// [`Self::propose_by_playbook`] where a model adds to the playbook's work instead of replacing it.
    pub async fn propose_by_model<C: Craft>(&self, craft: &C) -> Result<Option<Accepted<C>>, StageError> {
        self.run_rounds(craft, None).await
    }

    /// The same, starting from a design that the model has made already, as one of several.
    pub async fn carry_out<C: Craft>(&self, craft: &C, design: C::Design) -> Result<Option<Accepted<C>>, StageError> {
        self.run_rounds(craft, Some(design)).await
    }

    async fn run_rounds<C: Craft>(
        &self,
        craft: &C,
        design: Option<C::Design>,
    ) -> Result<Option<Accepted<C>>, StageError> {
        let Some(model) = &self.spec.model else { return Ok(None) };
        let brief = self.complete(craft.brief()).await?;
        let mut rounds = Rounds {
            attempt: self,
            craft,
            brief,
            number: 0,
            design,
            code: None,
            seen: Vec::new(),
            rejected: Value::Null,
            was_reviewed: false,
            progress: Progress::default(),
        };
        let record =
            |code: &Option<String>, rejection| self.record_proposal(craft.step(), Proposer::Model, code, rejection);
        for number in 1..=MOST_ROUNDS {
            rounds.number = number;
            self.progress(format!("asking {model}: {} (proposal {number})", craft.step())).await;
            let ending = match Box::pin(rounds.next()).await? {
                Ok(accepted) => {
                    record(&accepted.proposal.code, None);
                    return Ok(Some(accepted));
                }
                Err(Setback::Final(reason)) => reason,
                Err(Setback::Rejected { reason, in_design }) => {
                    record(&rounds.code, Some(reason.clone()));
                    match rounds.take_in(reason, in_design) {
                        Ok(()) => continue,
                        Err(reason) => reason,
                    }
                }
            };
            record(&None, Some(ending));
            break;
        }
        Ok(None)
    }

    /// Adds what people have said and published, and takes out what the run's privacy level hides.
    async fn complete(&self, mut brief: Brief) -> Result<Brief, StageError> {
        if !self.shows_values() {
            brief.columns = brief.columns.iter().map(without_values).collect();
            brief.probed = None;
        }
        let mut notes = self.feedback().await?;
        notes.retain(|note| note.fix == Fix::Revise { stage: self.task.stage });
        let said = (!notes.is_empty()).then(|| Vec::from_iter(notes.iter().map(|note| &note.evidence)));
        // Only a step with columns has looks.
        let tools = if brief.columns.is_empty() { None } else { Some(self.tools().await?).filter(|it| it.in_all > 0) };
        let added = [
            ("changes_that_the_approver_asks_for", json!(said)),
            ("remembered", told(self.remembered().await?)),
            ("tools", json!(tools.map(|found| &found.tools))),
            ("tools_in_all", json!(tools.map(|found| found.in_all))),
        ];
        if let Some(context) = brief.context.as_object_mut() {
            context.extend(added.into_iter().filter(|(_, it)| !it.is_null()).map(|(name, it)| (name.to_owned(), it)));
        }
        Ok(brief)
    }

    fn record_proposal(&self, name: String, proposer: Proposer, source: &Option<String>, rejection: Option<String>) {
        // Code that never ran is not stored on its own; the reply that holds it is.
        let code = source.as_ref().map(Digest::of).filter(|code| self.recorder.knows(code));
        self.record_step(StepRecord { name, proposer, code, rejection });
    }
}

/// Why a round gave nothing.
enum Setback {
    Rejected { reason: String, in_design: bool },
    Final(String),
}

impl From<Unanswered> for Setback {
    fn from(unanswered: Unanswered) -> Self {
        match unanswered {
            Unanswered::Malformed(reason) => Self::Rejected { reason, in_design: false },
            Unanswered::Final(reason) => Self::Final(reason),
        }
    }
}

type Tried<T> = Result<Result<T, Setback>, StageError>;

macro_rules! or_set_back {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(setback) => return Ok(Err(setback.into())),
        }
    };
}

/// What one round leaves for the next: the latest proposal and its fault, never a transcript.
struct Rounds<'a, C: Craft> {
    attempt: &'a Attempt,
    craft: &'a C,
    brief: Brief,
    number: u32,
    design: Option<C::Design>,
    code: Option<String>,
    seen: Vec<Value>,
    rejected: Value,
    /// A reviewer is heard once, so that a poor one cannot use up the rounds.
    was_reviewed: bool,
    progress: Progress,
}

impl<C: Craft> Rounds<'_, C> {
    async fn next(&mut self) -> Tried<Accepted<C>> {
        let (attempt, craft) = (self.attempt, self.craft);
        let design = match self.design.clone() {
            Some(design) => design,
            None => or_set_back!(self.ask_for_design().await?),
        };
        self.design = Some(design.clone());
        if let Err(reason) = craft.review(&design) {
            or_set_back!(self.progress.first_try(&json!([design])).map_err(Setback::Final));
            return Ok(Err(Setback::Rejected { reason, in_design: true }));
        }
        if let Some(instructions) = self.brief.code_instructions {
            self.code = Some(or_set_back!(self.ask_for_code(instructions, &design).await?));
        }
        let proposal = Proposal { design, code: self.code.clone(), proposer: Proposer::Model };
        let sent = json!([proposal.design, proposal.code]);
        or_set_back!(self.progress.first_try(&sent).map_err(Setback::Final));

        if let Some(code) = &proposal.code
            && let Err(reason) = attempt.check_statically(&self.step("static checks"), code).await?
        {
            return Ok(Err(Setback::Rejected { reason, in_design: false }));
        }
        if let Some(risks) = craft.risks(&proposal).filter(|_| !self.was_reviewed && self.number < MOST_ROUNDS) {
            self.was_reviewed = true;
            let message = self.message(json!({"design": proposal.design, "code": proposal.code}));
            if let Some(objection) = attempt.ask_reviewer(&self.step("review"), risks, &message).await? {
                self.progress.forget(&sent);
                let in_design = objection.in_design || proposal.code.is_none();
                return Ok(Err(Setback::Rejected { reason: objection.reason, in_design }));
            }
        }
        Ok(match craft.execute(&proposal).await? {
            Verdict::Pass(product) => Ok(Accepted { proposal, product }),
            Verdict::Regenerate(reason) => Err(self.rejected_by_gate(reason, proposal.code.is_none())),
            Verdict::Redesign(reason) => Err(self.rejected_by_gate(reason, true)),
        })
    }

    fn rejected_by_gate(&self, mut reason: String, in_design: bool) -> Setback {
        if !self.attempt.shows_values() {
            let is_column = |text: &str| self.brief.columns.iter().any(|column| column["name"] == text);
            reason = discretion::without_quotations(&reason, is_column);
        }
        Setback::Rejected { reason, in_design }
    }

    /// Readies the next round. The error says why there should be none.
    fn take_in(&mut self, reason: String, in_design: bool) -> Result<(), String> {
        let course = self.progress.after(&reason)?;
        self.rejected = json!({"code": self.code, "reason": reason});
        if in_design || course == Course::Rethink {
            self.rejected["design"] = json!(self.design.take());
        }
        if let Value::Object(fields) = &mut self.rejected {
            fields.retain(|_, field| !field.is_null());
        }
        Ok(())
    }

    async fn ask_for_design(&mut self) -> Tried<C::Design> {
        let instructions = self.brief.design_instructions;
        let task = |rounds: &Self| json!({"playbook_design": rounds.craft.playbook().0, "rejected": rounds.rejected});
        if self.brief.columns.is_empty() {
            let (system, message) = (self.system(&[DESIGN_PROMPT, instructions]), self.message(task(self)));
            let design = self.attempt.ask(&self.step("design"), Tier::Strong, &system, &message).await?;
            return Ok(design.map_err(Setback::from));
        }
        let (system, most_looks) = match self.brief.context.get("tools") {
            Some(_) => (
                self.system(&[DESIGN_PROMPT, LOOK_PROMPT, TOOLS_PROMPT, instructions]),
                MOST_LOOKS + MORE_LOOKS_WITH_TOOLS,
            ),
            None => (self.system(&[DESIGN_PROMPT, LOOK_PROMPT, instructions]), MOST_LOOKS),
        };
        loop {
            let (looks_left, mut task) = (most_looks - self.seen.len(), task(self));
            task["may_probe"] = json!(self.brief.probed.is_some());
            task["looks_left"] = json!(looks_left);
            let (step, schema) = (self.step("design"), reply::schema_of::<Turn<C::Design>>());
            let text = self.attempt.ask_for_text(&step, Tier::Strong, &system, schema, &self.message(task)).await?;
            let text = or_set_back!(text);
            let turn: Turn<C::Design> = match reply::parse(&text) {
                Ok(turn) => turn,
                // A server that cannot enforce a schema may let a model send the design bare.
                Err(reason) => return Ok(reply::parse(&text).map_err(|_| Unanswered::Malformed(reason).into())),
            };
            if let Some(design) = turn.design {
                return Ok(Ok(design));
            }
            let seen = match looks_left {
                0 => json!({}),
                _ => {
                    let (columns, table) = (&self.brief.columns, self.brief.probed.as_ref());
                    self.attempt.look(|part| self.step(part), &turn, columns, table).await?
                }
            };
            if seen == json!({}) || self.seen.contains(&seen) {
                return Ok(Err(Unanswered::Malformed("there is nothing more to see; send a design".to_owned()).into()));
            }
            self.seen.push(seen);
        }
    }

    async fn ask_for_code(&self, instructions: &str, design: &C::Design) -> Tried<String> {
        let task = json!({"playbook_code": self.craft.playbook().1, "design": design, "rejected": self.rejected});
        let (system, message) = (self.system(&[CODE_PROMPT, instructions]), self.message(task));
        let source: Source = or_set_back!(self.attempt.ask(&self.step("code"), Tier::Strong, &system, &message).await?);
        Ok(source.script(self.code.as_deref()).map_err(|reason| Unanswered::Malformed(reason).into()))
    }

    fn system(&self, prompts: &[&str]) -> String {
        [prompts, self.brief.context.get("remembered").map(|_| MEMORY_PROMPT).as_slice()].concat().join("\n")
    }

    fn message(&self, mut task: Value) -> Message<'_> {
        if !self.seen.is_empty() {
            task["seen"] = json!(self.seen);
        }
        task["step"] = json!(self.craft.step());
        // Two equal faults would otherwise make equal prompts, and the cache would give the same reply.
        task["proposal_number"] = json!(self.number);
        Message { context: &self.brief.context, columns: &self.brief.columns, task }
    }

    fn step(&self, part: &str) -> String {
        format!("{}: {part} {}", self.craft.step(), self.number)
    }
}
