//! The agent loop: design, design review, code, code review, execution, gates.

use std::collections::BTreeSet;

use assay_contracts::Digest;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::llm::{LlmFailure, LlmOutcome, LlmRequest, LlmResult, Prompt};
use assay_contracts::record::{Proposer, StepRecord, Usage};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Attempt, StageError, code, reply};

pub(crate) const PROMPTS: [&str; 2] = [DESIGN_PROMPT, CODE_PROMPT];
const DESIGN_PROMPT: &str = include_str!("../prompts/design.md");
const CODE_PROMPT: &str = include_str!("../prompts/code.md");

/// Proposals that a model may make for one step, each of at most two calls.
const MAX_ROUNDS: u32 = 3;

/// One piece of a stage's work that either a model or the playbook can propose.
pub trait Craft: Sync {
    /// Give it `#[serde(deny_unknown_fields)]` and doc comments, which the model reads. Keep to structs, lists,
    /// options and plain enums: providers refuse open maps and recursion.
    type Design: Serialize + DeserializeOwned + JsonSchema + Clone + Send + Sync;
    type Product: Send;

    /// Names the step in call ids and records.
    const STEP: &'static str;

    fn brief(&self) -> Brief;

    /// The built-in procedure's design and, if this step runs any, its Python.
    fn playbook(&self) -> (Self::Design, Option<String>);

    /// Checks a design before any code is written for it. The error is for the model to read.
    fn review(&self, _design: &Self::Design) -> Result<(), String> {
        Ok(())
    }

    /// Runs the proposal and applies the gates.
    fn execute(
        &self,
        proposal: &Proposal<Self::Design>,
    ) -> impl Future<Output = Result<Verdict<Self::Product>, StageError>> + Send;
}

/// What a model is told. It must hold no held-back row and no personal value.
pub struct Brief {
    /// What to design, and what the gates will check.
    pub design_instructions: &'static str,
    /// The job's inputs and outputs and the toolkit's reference; None if this step has no code.
    pub code_instructions: Option<&'static str>,
    pub context: Value,
}

#[derive(Clone, Debug)]
pub struct Proposal<D> {
    pub design: D,
    pub code: Option<String>,
    pub proposer: Proposer,
}

/// The reasons go back to the model, so they too must hold no held-back row and no personal value.
pub enum Verdict<P> {
    Pass(P),
    /// The design may be sound, but the code failed.
    Regenerate(String),
    Redesign(String),
}

pub struct Accepted<C: Craft> {
    pub proposal: Proposal<C::Design>,
    pub product: C::Product,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Source {
    /// A complete Python script.
    code: String,
}

/// Why a round gave nothing.
enum Setback {
    /// What the model sent, and why it failed.
    Rejected { proposal: Value, reason: String },
    /// Asking again would not help.
    Final(String),
}

/// What one round leaves for the next: never a growing transcript.
struct Memory<D> {
    design: Option<D>,
    rejected: Option<Value>,
    tried: BTreeSet<Digest>,
}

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
        let proposal = Proposal { design, code, proposer: Proposer::Playbook };
        let verdict = match craft.review(&proposal.design) {
            Ok(()) => craft.execute(&proposal).await?,
            Err(reason) => Verdict::Redesign(reason),
        };
        match verdict {
            Verdict::Pass(product) => {
                self.record_proposal::<C>(Proposer::Playbook, proposal.code.as_deref(), None);
                Ok(Accepted { proposal, product })
            }
            Verdict::Regenerate(reason) | Verdict::Redesign(reason) => {
                self.record_proposal::<C>(Proposer::Playbook, proposal.code.as_deref(), Some(&reason));
                Err(StageError::Rejected(reason))
            }
        }
    }

    /// None when there is no model, or none of its proposals passed. Call it beside
    /// [`Self::propose_by_playbook`] where a model adds to the playbook's work instead of replacing it.
    pub async fn propose_by_model<C: Craft>(&self, craft: &C) -> Result<Option<Accepted<C>>, StageError> {
        let Some(model) = &self.spec.model else { return Ok(None) };
        let mut memory = Memory { design: None, rejected: None, tried: BTreeSet::new() };
        for round in 1..=MAX_ROUNDS {
            self.progress(format!("asking {model} (proposal {round})")).await;
            match self.round(craft, model, round, &mut memory).await? {
                Ok(accepted) => {
                    self.record_proposal::<C>(Proposer::Model, accepted.proposal.code.as_deref(), None);
                    return Ok(Some(accepted));
                }
                Err(Setback::Rejected { proposal, reason }) => {
                    self.record_proposal::<C>(Proposer::Model, proposal["code"].as_str(), Some(&reason));
                    memory.rejected = Some(json!({"proposal": proposal, "reason": reason}));
                }
                Err(Setback::Final(reason)) => {
                    self.record_proposal::<C>(Proposer::Model, None, Some(&reason));
                    break;
                }
            }
        }
        Ok(None)
    }

    async fn round<C: Craft>(
        &self,
        craft: &C,
        model: &str,
        round: u32,
        memory: &mut Memory<C::Design>,
    ) -> Result<Result<Accepted<C>, Setback>, StageError> {
        let (brief, (playbook_design, playbook_code)) = (craft.brief(), craft.playbook());
        let design = match memory.design.clone() {
            Some(design) => design,
            None => {
                let system = format!("{DESIGN_PROMPT}\n{}", brief.design_instructions);
                let user = json!({"context": brief.context, "playbook_design": playbook_design, "rejected": memory.rejected.take()});
                let design =
                    match self.ask::<C::Design>(&format!("{}: design {round}", C::STEP), model, system, user).await? {
                        Ok(design) => design,
                        Err(setback) => return Ok(Err(setback)),
                    };
                if let Err(reason) = craft.review(&design) {
                    return Ok(Err(memory
                        .first_try(json!({"design": design}))
                        .map_or_else(|repeat| repeat, |proposal| Setback::Rejected { proposal, reason })));
                }
                memory.design.insert(design).clone()
            }
        };

        let mut source = None;
        if let Some(instructions) = brief.code_instructions {
            let system = format!("{CODE_PROMPT}\n{instructions}");
            let user = json!({"context": brief.context, "design": design, "playbook_code": playbook_code, "rejected": memory.rejected.take()});
            match self.ask::<Source>(&format!("{}: code {round}", C::STEP), model, system, user).await? {
                Ok(Source { code }) => source = Some(code),
                Err(setback) => return Ok(Err(setback)),
            }
        }
        let sent = match memory.first_try(json!({"design": design, "code": source})) {
            Ok(sent) => sent,
            Err(repeat) => return Ok(Err(repeat)),
        };

        let proposal = Proposal { design, code: source, proposer: Proposer::Model };
        let verdict = match proposal.code.as_deref().map_or(Ok(()), code::review) {
            Ok(()) => craft.execute(&proposal).await?,
            Err(reason) => Verdict::Regenerate(reason),
        };
        let reason = match verdict {
            Verdict::Pass(product) => return Ok(Ok(Accepted { proposal, product })),
            Verdict::Regenerate(reason) if proposal.code.is_some() => reason,
            Verdict::Regenerate(reason) | Verdict::Redesign(reason) => {
                memory.design = None;
                reason
            }
        };
        Ok(Err(Setback::Rejected { proposal: sent, reason }))
    }

    async fn ask<T: JsonSchema + DeserializeOwned>(
        &self,
        step: &str,
        model: &str,
        system: String,
        user: Value,
    ) -> Result<Result<T, Setback>, StageError> {
        let prompt = Prompt { system, user: user.to_string(), schema: reply::schema_of::<T>() };
        let sources: Vec<&Digest> = self.task.inputs.values().chain([&self.task.spec]).collect();
        let prompt = self.recorder.bytes(ArtifactKind::Prompt, step, serde_json::to_vec(&prompt)?, &sources).await?;
        let request = LlmRequest { model: model.to_owned(), prompt, max_cost_usd: self.spec.options.max_cost_usd };
        let usage = |result: &LlmResult| Usage { llm_calls: result.requests, cost_usd: result.cost_usd, executions: 0 };
        let (text, failure) = match self.call(step, &request, usage).await?.outcome {
            LlmOutcome::Replied { text } => (text, None),
            LlmOutcome::Failed { failure, detail } => (detail, Some(failure)),
        };
        let text =
            self.artifacts.get_text(&self.recorder.note(text, ArtifactKind::Reply, step, &[&request.prompt])).await?;
        let rejected = |reason| Setback::Rejected { proposal: Value::Null, reason };
        Ok(match failure {
            None => reply::parse(&text).map_err(rejected),
            Some(LlmFailure::Incomplete) => Err(rejected(text)),
            Some(LlmFailure::Unavailable | LlmFailure::Refused | LlmFailure::BudgetSpent) => Err(Setback::Final(text)),
        })
    }

    fn record_proposal<C: Craft>(&self, proposer: Proposer, source: Option<&str>, rejection: Option<&str>) {
        // Code that never ran is not stored on its own; the reply that holds it is.
        let code = source.map(Digest::of).filter(|code| self.recorder.knows(code));
        self.record_step(StepRecord {
            name: C::STEP.to_owned(),
            proposer,
            code,
            rejection: rejection.map(str::to_owned),
        });
    }
}

impl<D> Memory<D> {
    fn first_try(&mut self, proposal: Value) -> Result<Value, Setback> {
        if self.tried.insert(Digest::of(proposal.to_string())) {
            Ok(proposal)
        } else {
            Err(Setback::Final("the model repeated a proposal that had failed".to_owned()))
        }
    }
}
