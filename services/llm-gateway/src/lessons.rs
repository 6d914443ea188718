//! Fitting a prompt to a model: by its settings, and by what its errors have taught this replica.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use assay_contracts::Digest;
use assay_contracts::llm::Prompt;

use crate::fault::Misfit;
use crate::protocol::{Format, Shape};
use crate::settings::{Structure, TokenField};
use crate::target::Target;

/// A server may be restarted with other limits.
const REMEMBERED_FOR: Duration = Duration::from_secs(3600);
/// No error without figures teaches less: a server may have been short of memory for a moment.
const SMALLEST_CONTEXT: u32 = 2048;
/// The part of a small context that is kept for the reply.
const REPLY_SHARE: f64 = 0.25;
/// The reply gets more than its share only from what a prompt this much longer would still leave.
const ESTIMATE_SLACK: f64 = 1.25;
/// A shorter prompt may be denser than the one that was measured.
const DENSITY_MARGIN: f64 = 1.05;

/// By model.
#[derive(Default)]
pub struct Lessons(Mutex<HashMap<String, (Instant, Limits)>>);

#[derive(Clone)]
struct Limits {
    context: u32,
    output: u32,
    /// The provider's tokens for each of [`Prompt::tokens`], once it has said.
    density: Option<f64>,
    structure: Structure,
    refused_schemas: HashSet<Digest>,
    token_field: TokenField,
}

impl Lessons {
    /// The error is the most [`Prompt::tokens`] that would fit.
    pub fn shape(&self, target: &Target, prompt: &Prompt) -> Result<Shape, u32> {
        self.with(target, |limits| limits.clone()).shape(target, prompt)
    }

    pub fn learn(&self, target: &Target, prompt: &Prompt, sent: &Shape, misfit: Misfit) {
        self.with(target, |limits| match misfit {
            Misfit::Overflow { context, input } => limits.overflowed(prompt.tokens(), sent, context, input),
            Misfit::OutputLimit(most) => limits.output = limits.output.min(most),
            Misfit::TokenField if sent.token_field == TokenField::MaxTokens => {
                limits.token_field = TokenField::MaxCompletionTokens;
            }
            Misfit::TokenField => limits.token_field = TokenField::MaxTokens,
            Misfit::Schema => drop(limits.refused_schemas.insert(Digest::of(prompt.schema.to_string()))),
            Misfit::StructuredOutput if sent.format == Format::AnyObject => limits.structure = Structure::Prompt,
            Misfit::StructuredOutput => limits.structure = limits.structure.min(Structure::JsonObject),
        });
    }

    fn with<T>(&self, target: &Target, work: impl FnOnce(&mut Limits) -> T) -> T {
        let mut known = self.0.lock().expect("no holder panics");
        known.retain(|_, (since, _)| since.elapsed() < REMEMBERED_FOR);
        work(&mut known.entry(target.name.clone()).or_insert_with(|| (Instant::now(), Limits::of(target))).1)
    }
}

impl Limits {
    fn of(target: &Target) -> Self {
        Self {
            context: target.context_tokens,
            output: target.output_tokens,
            density: None,
            structure: target.structure,
            refused_schemas: HashSet::new(),
            token_field: target.token_field,
        }
    }

    fn shape(&self, target: &Target, prompt: &Prompt) -> Result<Shape, u32> {
        let output_tokens = self.output_for(prompt.tokens())?;
        let is_refused =
            !self.refused_schemas.is_empty() && self.refused_schemas.contains(&Digest::of(prompt.schema.to_string()));
        let allowed = if is_refused { self.structure.min(Structure::JsonObject) } else { self.structure };
        let format = target.protocol.format(&prompt.schema, allowed);
        Ok(Shape { format, output_tokens, token_field: self.token_field })
    }

    fn reply_room(&self) -> u32 {
        self.output.min((f64::from(self.context) * REPLY_SHARE).ceil() as u32)
    }

    fn prompt_room(&self) -> f64 {
        f64::from(self.context - self.reply_room())
    }

    fn output_for(&self, estimate: u32) -> Result<u32, u32> {
        let density = self.density.unwrap_or(1.0);
        let most = (self.prompt_room() / density) as u32;
        if estimate > most {
            return Err(most);
        }
        let left = f64::from(self.context) - f64::from(estimate) * density * ESTIMATE_SLACK;
        Ok((left as u32).clamp(self.reply_room(), self.output))
    }

    fn overflowed(&mut self, estimate: u32, sent: &Shape, context: Option<u32>, input: Option<u32>) {
        let tokens = f64::from(estimate.max(1));
        if let Some(input) = input {
            self.density = Some((f64::from(input) / tokens * DENSITY_MARGIN).max(self.density.unwrap_or(0.0)));
        }
        let Some(context) = context else {
            // With no size to go by, try a prompt half as long.
            let halved = tokens * self.density.unwrap_or(1.0) / 2.0 / (1.0 - REPLY_SHARE);
            self.context = self.context.min(SMALLEST_CONTEXT.max(halved as u32));
            return;
        };
        self.context = self.context.min(context);
        // Whatever the figures say, this request must not be sent again.
        if self.output_for(estimate).is_ok_and(|output| output >= sent.output_tokens) {
            self.density = Some(self.prompt_room() / tokens * ESTIMATE_SLACK);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::target::tests::resolved;

    fn prompt(tokens: usize) -> Prompt {
        Prompt { system: String::new(), user: "x".repeat(tokens * 3 - 2), schema: json!({}) }
    }

    /// The output limit, or the most that fits, after a prompt of this size has overflowed.
    fn after_overflow(tokens: usize, context: Option<u32>, input: Option<u32>) -> Result<u32, u32> {
        let (target, lessons) = (resolved("openai/m", &[("OPENAI_API_KEY", "k")]).unwrap(), Lessons::default());
        let sent = lessons.shape(&target, &prompt(tokens)).unwrap();
        lessons.learn(&target, &prompt(tokens), &sent, Misfit::Overflow { context, input });
        lessons.shape(&target, &prompt(tokens)).map(|shape| shape.output_tokens)
    }

    #[test]
    fn a_small_context_keeps_a_quarter_for_the_reply() {
        let (target, lessons) = (resolved("ollama/m", &[]).unwrap(), Lessons::default());
        let output = |tokens| lessons.shape(&target, &prompt(tokens)).map(|shape| shape.output_tokens);
        assert_eq!([3073, 3072, 1000].map(output), [Err(3072), Ok(1024), Ok(2846)]);
    }

    #[test]
    fn an_overflow_is_scaled_by_how_wrong_the_estimate_was() {
        assert_eq!(after_overflow(6000, Some(8400), Some(12_000)), Err(3000));
        assert_eq!(after_overflow(20_000, Some(8400), Some(10_000)), Err(12_000));
        assert_eq!(after_overflow(6000, None, None), Err(3000));
    }

    #[test]
    fn a_prompt_that_fits_beside_a_shorter_reply_is_kept() {
        assert_eq!(after_overflow(2000, Some(8000), None), Ok(5500));
    }

    #[test]
    fn an_overflow_whose_figures_would_fit_still_shortens_the_prompt() {
        assert!(after_overflow(6000, Some(100_000), Some(6000)).is_err_and(|most| most < 5000));
    }
}
