//! One trace for each run, across NATS.
//!
//! Spans are made here by hand rather than from log scopes, so that no log line, which may quote an error about the
//! data, is ever exported. A message with no `traceparent`, such as a client's poll, belongs to no trace.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use assay_contracts::envelope::Context as MessageContext;
use assay_contracts::{RunId, TenantId, TraceId};
use opentelemetry::context::FutureExt;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue, global};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;

pub const HEADER: &str = "traceparent";
const ENDPOINT_VARIABLES: [&str; 2] = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"];

pub struct Exporter(Option<SdkTracerProvider>);

impl Exporter {
    pub(crate) fn start(service: &str) -> Result<Self> {
        let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        if !ENDPOINT_VARIABLES.iter().any(is_set) {
            return Ok(Self(None));
        }
        let exporter = opentelemetry_otlp::SpanExporter::builder()
            .with_http()
            .build()
            .context("cannot use OTEL_EXPORTER_OTLP_ENDPOINT")?;
        let mut resource =
            Resource::builder().with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
        if !is_set(&"OTEL_SERVICE_NAME") {
            resource = resource.with_service_name(service.to_owned());
        }
        let provider =
            SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource.build()).build();
        global::set_tracer_provider(provider.clone());
        Ok(Self(Some(provider)))
    }

    /// Sends the spans that are still held. Blocks.
    pub fn finish(self) {
        if let Some(Err(error)) = self.0.map(|provider| provider.shutdown()) {
            tracing::warn!("the last spans were not exported: {error}");
        }
    }
}

/// Ends when dropped. It records nothing if it has no trace to belong to.
pub struct Span(Context);

impl Span {
    fn start(parent: &Context, name: String, kind: SpanKind, attributes: Vec<KeyValue>) -> Self {
        let tracer = global::tracer("assay");
        Self(parent.with_span(
            tracer.span_builder(name).with_kind(kind).with_attributes(attributes).start_with_context(&tracer, parent),
        ))
    }

    fn child(parent: &Context, name: String, kind: SpanKind, attributes: Vec<KeyValue>) -> Self {
        if parent.span().span_context().is_valid() {
            Self::start(parent, name, kind, attributes)
        } else {
            Self(Context::new())
        }
    }

    /// The root of a run's trace. It marks the submission; each stage hangs from it, however much later.
    pub fn run(tenant: &TenantId, run: &RunId) -> Self {
        Self::start(&Context::new(), "run".to_owned(), SpanKind::Internal, run_attributes(tenant, run))
    }

    pub fn message(queue: &'static str, traceparent: Option<&str>, context: &MessageContext, delivery: u32) -> Self {
        let mut attributes = run_attributes(&context.tenant, &context.run);
        attributes.extend([
            KeyValue::new("messaging.system", "nats"),
            KeyValue::new("messaging.operation.type", "process"),
            KeyValue::new("messaging.destination.name", queue),
            KeyValue::new("assay.attempt", i64::from(context.attempt)),
            KeyValue::new("assay.delivery", i64::from(delivery)),
        ]);
        Self::child(&context_of(traceparent), format!("process {queue}"), SpanKind::Consumer, attributes)
    }

    /// One request to a provider, under OpenTelemetry's GenAI names.
    pub fn chat(provider: &str, model: &str) -> Self {
        let attributes = vec![
            KeyValue::new("gen_ai.operation.name", "chat"),
            KeyValue::new("gen_ai.provider.name", provider.to_owned()),
            KeyValue::new("gen_ai.request.model", model.to_owned()),
        ];
        Self::child(&Context::current(), format!("chat {model}"), SpanKind::Client, attributes)
    }

    pub fn tokens(&self, input: u32, output: u32) {
        self.0.span().set_attribute(KeyValue::new("gen_ai.usage.input_tokens", i64::from(input)));
        self.0.span().set_attribute(KeyValue::new("gen_ai.usage.output_tokens", i64::from(output)));
    }

    /// The parts of the input that the provider read from its cache, and wrote to it.
    pub fn cached_tokens(&self, read: u32, written: u32) {
        self.0.span().set_attribute(KeyValue::new("gen_ai.usage.cache_read.input_tokens", i64::from(read)));
        self.0.span().set_attribute(KeyValue::new("gen_ai.usage.cache_creation.input_tokens", i64::from(written)));
    }

    pub fn fail(&self, kind: &'static str) {
        self.0.span().set_attribute(KeyValue::new("error.type", kind));
        self.0.span().set_status(Status::error(kind));
    }

    /// Messages that `work` sends become this span's children.
    pub fn around<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        work.with_context(self.0.clone())
    }

    pub fn traceparent(&self) -> Option<String> {
        traceparent_of(&self.0)
    }

    /// None when traces are not exported.
    pub fn trace_id(&self) -> Option<TraceId> {
        self.traceparent().and_then(|_| self.0.span().span_context().trace_id().to_string().parse().ok())
    }
}

/// For a message that is sent from the work in hand.
pub fn current_traceparent() -> Option<String> {
    Context::map_current(traceparent_of)
}

/// Runs `work` as part of a trace whose place was stored earlier.
pub fn continuing<F: Future>(traceparent: Option<&str>, work: F) -> impl Future<Output = F::Output> + use<F> {
    work.with_context(context_of(traceparent))
}

/// Says how the work in hand ended.
pub fn outcome(outcome: &str) {
    Context::map_current(|context| context.span().set_attribute(KeyValue::new("assay.outcome", outcome.to_owned())));
}

fn context_of(traceparent: Option<&str>) -> Context {
    let headers: HashMap<_, _> = traceparent.map(|value| (HEADER.to_owned(), value.to_owned())).into_iter().collect();
    TraceContextPropagator::new().extract_with_context(&Context::new(), &headers)
}

fn traceparent_of(context: &Context) -> Option<String> {
    let mut headers = HashMap::new();
    TraceContextPropagator::new().inject_context(context, &mut headers);
    headers.remove(HEADER)
}

fn run_attributes(tenant: &TenantId, run: &RunId) -> Vec<KeyValue> {
    vec![KeyValue::new("assay.tenant", tenant.to_string()), KeyValue::new("assay.run", run.to_string())]
}
