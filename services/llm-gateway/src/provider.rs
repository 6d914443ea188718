//! What the gateway needs of a provider, whatever its wire protocol.

use std::time::Duration;

use assay_contracts::llm::Prompt;

pub trait Provider {
    /// Sends exactly one request.
    fn complete(&self, prompt: &Prompt) -> impl Future<Output = Result<Completion, ProviderError>> + Send;
}

#[derive(Debug, PartialEq)]
pub struct Completion {
    /// The error says why the reply is not whole.
    pub text: Result<String, String>,
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tokens {
    pub input: u32,
    pub output: u32,
}

#[derive(Debug, PartialEq)]
pub enum ProviderError {
    /// Sending it again would get the same answer.
    Refused(String),
    /// Nothing was done or charged, and a later request may succeed.
    Busy { reason: String, retry_after: Option<Duration> },
    /// The request went out, and no usable answer came back.
    Lost(String),
}
