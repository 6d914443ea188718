//! One typed question to a language model.

use assay_contracts::Digest;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::llm::{BYTES_PER_TOKEN, LlmFailure, LlmOutcome, LlmRequest, Prompt, Tier};
use assay_contracts::plan::MAX_QUESTIONS;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Attempt, Message, StageError, reply};

/// However large the model's context: a longer prompt costs more and is read less closely.
const PROMPT_TOKENS: u32 = 24_000;
/// Below this, a message cannot say enough to be answered.
const FEWEST_BYTES: usize = 1500;
const MOST_SHRINKS: usize = 3;
/// Kept for planning, which cannot go on without its answers.
const QUESTIONS_IN_RESERVE: usize = 3;

pub enum Unanswered {
    /// The reply was cut short or did not fit its type. The text is for the model to read.
    Malformed(String),
    /// Asking again would not help. The text is for a person.
    Final(String),
}

impl Attempt {
    /// `step` is fixed words. A spent budget ends the attempt with a question for a person.
    pub async fn ask<T: JsonSchema + DeserializeOwned>(
        &self,
        step: &str,
        tier: Tier,
        instructions: &str,
        message: &Message<'_>,
    ) -> Result<Result<T, Unanswered>, StageError> {
        let text = self.ask_for_text(step, tier, instructions, reply::schema_of::<T>(), message).await?;
        Ok(text.and_then(|text| reply::parse(&text).map_err(Unanswered::Malformed)))
    }

    pub(crate) async fn ask_for_text(
        &self,
        step: &str,
        tier: Tier,
        instructions: &str,
        schema: serde_json::Value,
        message: &Message<'_>,
    ) -> Result<Result<String, Unanswered>, StageError> {
        let Some(model) = &self.spec.model else { return Ok(Err(Unanswered::Final("there is no model".to_owned()))) };
        let budget = self.spec.options.budget().after(&self.answers().await?);
        let sources: Vec<&Digest> = self.task.inputs.values().chain([&self.task.spec]).collect();
        let bare = Prompt { system: instructions.to_owned(), user: String::new(), schema };
        let mut tokens = PROMPT_TOKENS;
        for _ in 0..=MOST_SHRINKS {
            let bytes = tokens.saturating_sub(bare.tokens()) as usize * BYTES_PER_TOKEN;
            if bytes < FEWEST_BYTES {
                break;
            }
            let prompt = serde_json::to_vec(&Prompt { user: message.fitted(bytes), ..bare.clone() })?;
            let request = LlmRequest {
                model: model.clone(),
                tier,
                prompt: self.recorder.bytes(ArtifactKind::Prompt, step, prompt, &sources).await?,
                budget,
                user: self.spec.user.clone(),
                privacy: self.spec.options.privacy,
            };
            let result = self.call_model(step, &request).await?;
            self.note_price(tier, result.price);
            let read = async |text| {
                self.artifacts.get_text(&self.recorder.note(text, ArtifactKind::Reply, step, &[&request.prompt])).await
            };
            return Ok(match result.outcome {
                LlmOutcome::Replied { text, sent, .. } => {
                    if let Some(sent) = sent {
                        self.recorder.note(sent, ArtifactKind::Prompt, &format!("{step}, as sent"), &[&request.prompt]);
                    }
                    Ok(read(text).await?)
                }
                LlmOutcome::Failed { failure: LlmFailure::Incomplete, detail } => {
                    Err(Unanswered::Malformed(read(detail).await?))
                }
                LlmOutcome::Failed { detail, .. } => Err(Unanswered::Final(read(detail).await?)),
                LlmOutcome::TooLong { most_tokens } => {
                    tokens = most_tokens.min(tokens - 1);
                    continue;
                }
                LlmOutcome::OverBudget { spent }
                    if budget.calls != Some(0) && self.task.answers.len() + QUESTIONS_IN_RESERVE < MAX_QUESTIONS =>
                {
                    // Calls that are dropped in flight would be paid for, but not counted.
                    self.wait_for_calls().await;
                    return Err(StageError::Paused(spent.question()));
                }
                LlmOutcome::OverBudget { .. } => Err(Unanswered::Final(BUDGET_SPENT.to_owned())),
            });
        }
        Ok(Err(Unanswered::Final(format!(
            "this step does not fit the context of {model}; give it a larger one, and set its context_tokens in assay.toml"
        ))))
    }
}

/// As a step's record gives it.
pub const BUDGET_SPENT: &str = "the budget for the language model was spent";
