//! One typed question to a language model.

use assay_contracts::Digest;
use assay_contracts::budget::{Budget, Spent};
use assay_contracts::library::Asker;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::llm::{BYTES_PER_TOKEN, LlmFailure, LlmOutcome, LlmRequest, Price, Prompt, Tier};
use assay_contracts::plan::MAX_QUESTIONS;
use assay_contracts::spec::{Privacy, Prompts};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Attempt, Message, StageError, Workbench, prompts, reply};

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

/// Who asks which model, and within what.
pub struct Terms<'a> {
    pub model: &'a str,
    pub tier: Tier,
    pub budget: Budget,
    pub user: Option<&'a str>,
    pub privacy: Privacy,
    pub prompts: &'a Prompts,
    /// What the prompt is made from.
    pub sources: Vec<&'a Digest>,
}

impl Terms<'_> {
    pub fn asker(&self) -> Asker {
        let (user, model) = (self.user.map(str::to_owned), Some(self.model.to_owned()));
        Asker { user, model, budget: self.budget, privacy: self.privacy }
    }
}

pub enum Consulted<T> {
    Replied(T),
    Unanswered(Unanswered),
    OverBudget(Spent),
}

/// Writes the user's message in at most so many bytes.
type Compose<'a> = &'a (dyn Fn(usize) -> String + Sync);

impl Workbench {
    /// `step` is fixed words. The message is composed again, shorter, if the model's context cannot hold it.
    pub async fn consult<T: JsonSchema + DeserializeOwned>(
        &self,
        step: &str,
        terms: &Terms<'_>,
        instructions: &str,
        compose: Compose<'_>,
    ) -> Result<Consulted<T>, StageError> {
        Ok(match self.consult_for_text(step, terms, instructions, reply::schema_of::<T>(), compose).await?.0 {
            Consulted::Replied(text) => reply::parse(&text)
                .map_or_else(|reason| Consulted::Unanswered(Unanswered::Malformed(reason)), Consulted::Replied),
            Consulted::Unanswered(why) => Consulted::Unanswered(why),
            Consulted::OverBudget(spent) => Consulted::OverBudget(spent),
        })
    }

    async fn consult_for_text(
        &self,
        step: &str,
        terms: &Terms<'_>,
        instructions: &str,
        schema: serde_json::Value,
        compose: Compose<'_>,
    ) -> Result<(Consulted<String>, Option<Price>), StageError> {
        let bare = Prompt { system: prompts::replaced(instructions, terms.prompts), user: String::new(), schema };
        let (mut tokens, mut price) = (PROMPT_TOKENS, None);
        for _ in 0..=MOST_SHRINKS {
            let bytes = tokens.saturating_sub(bare.tokens()) as usize * BYTES_PER_TOKEN;
            if bytes < FEWEST_BYTES {
                break;
            }
            let prompt = serde_json::to_vec(&Prompt { user: compose(bytes), ..bare.clone() })?;
            let request = LlmRequest {
                model: terms.model.to_owned(),
                tier: terms.tier,
                prompt: self.recorder.bytes(ArtifactKind::Prompt, step, prompt, &terms.sources).await?,
                budget: terms.budget,
                user: terms.user.map(str::to_owned),
                privacy: terms.privacy,
            };
            let result = self.call_model(step, &request).await?;
            price = price.or(result.price);
            let read = async |text| {
                self.artifacts.get_text(&self.recorder.note(text, ArtifactKind::Reply, step, &[&request.prompt])).await
            };
            let consulted = match result.outcome {
                LlmOutcome::Replied { text, sent, .. } => {
                    if let Some(sent) = sent {
                        self.recorder.note(sent, ArtifactKind::Prompt, &format!("{step}, as sent"), &[&request.prompt]);
                    }
                    Consulted::Replied(read(text).await?)
                }
                LlmOutcome::Failed { failure: LlmFailure::Incomplete, detail } => {
                    Consulted::Unanswered(Unanswered::Malformed(read(detail).await?))
                }
                LlmOutcome::Failed { detail, .. } => Consulted::Unanswered(Unanswered::Final(read(detail).await?)),
                LlmOutcome::TooLong { most_tokens } => {
                    tokens = most_tokens.min(tokens - 1);
                    continue;
                }
                LlmOutcome::OverBudget { spent } => Consulted::OverBudget(spent),
            };
            return Ok((consulted, price));
        }
        let reason = format!(
            "this step does not fit the context of {}; give it a larger one, and set its context_tokens in assay.toml",
            terms.model
        );
        Ok((Consulted::Unanswered(Unanswered::Final(reason)), price))
    }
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
        let sources = self.task.inputs.values().chain([&self.task.spec]).collect();
        let (user, privacy) = (self.spec.user.as_deref(), self.spec.options.privacy);
        let terms = Terms { model, tier, budget, user, privacy, prompts: &self.spec.prompts, sources };
        let (consulted, price) =
            self.consult_for_text(step, &terms, instructions, schema, &|bytes| message.fitted(bytes)).await?;
        self.note_price(tier, price);
        Ok(match consulted {
            Consulted::Replied(text) => Ok(text),
            Consulted::Unanswered(why) => Err(why),
            Consulted::OverBudget(spent)
                if budget.calls != Some(0) && self.task.answers.len() + QUESTIONS_IN_RESERVE < MAX_QUESTIONS =>
            {
                // Calls that are dropped in flight would be paid for, but not counted.
                self.wait_for_calls().await;
                return Err(StageError::Paused(spent.question()));
            }
            Consulted::OverBudget(_) => Err(Unanswered::Final(BUDGET_SPENT.to_owned())),
        })
    }
}

/// As a step's record gives it.
pub const BUDGET_SPENT: &str = "the budget for the language model was spent";
