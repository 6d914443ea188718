//! Logging and trace context. Nothing here may carry a user's data: only ids, digests and fixed words.

use assay_contracts::envelope::Context;
use assay_contracts::{Digest, MessageId};
use tracing::Span;
use tracing_subscriber::EnvFilter;

/// The variable that overrides the log filter, in `tracing-subscriber`'s syntax.
const FILTER_VARIABLE: &str = "ASSAY_LOG";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// A person at a terminal, who is told what matters in other ways: silent unless asked.
    Person,
    /// A log collector: one JSON object a line.
    Operator,
}

/// Sends logs to standard error.
pub fn init(audience: Audience) {
    let default = if audience == Audience::Person { "off" } else { "warn,assay=info" };
    let filter = EnvFilter::try_from_env(FILTER_VARIABLE).unwrap_or_else(|_| EnvFilter::new(default));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    match audience {
        Audience::Person => logs.init(),
        Audience::Operator => logs.json().with_span_list(false).init(),
    }
}

/// The span around the handling of one message.
pub fn message_span(queue: &'static str, context: &Context) -> Span {
    tracing::info_span!(
        "handle",
        queue,
        tenant = %context.tenant,
        run = %context.run,
        trace_id = %context.trace,
        attempt = context.attempt,
    )
}

/// The W3C `traceparent` header of a message: the run's trace, with the message as the parent span.
pub fn traceparent(context: &Context, message: &MessageId) -> String {
    format!("00-{}-{}-01", context.trace, &Digest::of(message.as_str()).as_str()[..16])
}
