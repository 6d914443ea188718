//! Logs, traces and metrics. Nothing here may carry a user's data: only ids, digests and fixed words.

pub mod measure;
pub mod trace;

use anyhow::Result;
use assay_contracts::envelope::Context;
use tracing_subscriber::EnvFilter;

/// The variable that overrides the log filter, in `tracing-subscriber`'s syntax.
const FILTER_VARIABLE: &str = "ASSAY_LOG";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// A person at a terminal, who is told what matters in other ways: silent unless asked.
    Person,
    /// A person who has left a server running in a terminal: warnings only.
    Host,
    /// A log collector: one JSON object a line.
    Operator,
}

/// Sends logs to standard error, and traces to the collector that the `OTEL_` variables name, if they name one.
pub fn init(audience: Audience, service: &str) -> Result<trace::Exporter> {
    let default = match audience {
        Audience::Person => "off",
        Audience::Host => "assay=warn",
        Audience::Operator => "warn,assay=info",
    };
    let filter = EnvFilter::try_from_env(FILTER_VARIABLE).unwrap_or_else(|_| EnvFilter::new(default));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    match audience {
        Audience::Person | Audience::Host => logs.with_ansi(false).init(),
        Audience::Operator => logs.json().flatten_event(true).with_span_list(false).init(),
    }
    trace::Exporter::start(service)
}

/// Marks every log line that is written while one message is handled.
pub fn log_scope(queue: &'static str, context: &Context) -> tracing::Span {
    tracing::info_span!("handle", queue, tenant = %context.tenant, run = %context.run, trace_id = %context.trace, attempt = context.attempt)
}
