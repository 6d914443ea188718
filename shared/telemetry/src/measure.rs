//! Every Prometheus metric, by name. Labels are fixed words, and never a tenant or a run, so their number is bounded.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};

const SECONDS: [f64; 19] = [
    0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, 900.0, 3600.0, 86_400.0,
    604_800.0,
];
const TOKENS: [f64; 9] = [16.0, 64.0, 256.0, 1024.0, 4096.0, 16_384.0, 65_536.0, 262_144.0, 1_048_576.0];

macro_rules! catalogue {
    ($($describe:ident $constant:ident $name:literal $help:literal;)+) => {
        $(const $constant: &str = $name;)+

        fn describe() {
            $($describe!($constant, $help);)+
        }
    };
}

catalogue! {
    describe_counter RUNS_STARTED "assay_runs_started_total" "Runs accepted";
    describe_counter RUNS_ENDED "assay_runs_ended_total" "Runs ended, by status";
    describe_gauge RUNS "assay_runs" "Unfinished runs, by phase. Every orchestrator reports the same figure";
    describe_gauge OUTBOX "assay_outbox_messages" "Messages committed but not yet published";
    describe_counter ATTEMPTS "assay_stage_attempts_total" "Finished attempts, by stage and outcome";
    describe_histogram STAGE_TIME "assay_stage_duration_seconds" "From a stage's pickup to its result";
    describe_counter REROUTES "assay_reroutes_total" "Runs sent back to an earlier stage, by kind of feedback";
    describe_counter MESSAGES "assay_messages_total" "Messages handled, by queue and result";
    describe_histogram MESSAGE_WAIT "assay_message_wait_seconds" "From a message's publication to its first delivery";
    describe_histogram MESSAGE_TIME "assay_message_duration_seconds" "Time spent handling a message";
    describe_gauge QUEUE "assay_queue_messages" "Messages waiting or in hand, by queue";
    describe_gauge DEAD_LETTERS "assay_dead_letters" "Messages set aside for an operator";
    describe_gauge REACHABLE "assay_server_reachable" "1 while this replica can reach a server that it needs";
    describe_counter JOBS "assay_sandbox_jobs_total" "Finished jobs, by result";
    describe_histogram JOB_TIME "assay_sandbox_job_duration_seconds" "From a job's start to its stored outputs";
    describe_gauge SLOTS "assay_sandbox_slots" "Jobs that this pool can run at once";
    describe_gauge BUSY "assay_sandbox_busy_slots" "Jobs that this pool is running";
    describe_counter LLM_REQUESTS "assay_llm_requests_total" "Requests to providers, by model and result";
    describe_counter LLM_CALLS "assay_llm_calls_total" "Calls that the gateway answered, by outcome";
    describe_gauge LLM_BREAKER "assay_llm_breaker_open" "1 while this replica sends a failing model no requests";
    describe_counter LLM_COST "assay_llm_cost_microdollars_total" "Spending, in millionths of a dollar";
    describe_histogram LLM_TOKENS "gen_ai_client_token_usage" "Tokens in a request or a reply";
    describe_histogram LLM_TIME "gen_ai_client_operation_duration_seconds" "Time that a provider took";
    describe_gauge WAITING "assay_approvals_waiting" "Requests that wait for a person, by kind";
    describe_counter DECISIONS "assay_decisions_total" "Decisions, by action";
    describe_histogram DECISION_WAIT "assay_decision_wait_seconds" "From a request's opening to its decision";
    describe_counter HTTP_REQUESTS "assay_http_requests_total" "API requests, by method, route and status";
    describe_histogram HTTP_TIME "assay_http_request_duration_seconds" "From a request's headers to its response's";
}

static RECORDER: OnceLock<PrometheusHandle> = OnceLock::new();

/// Until this is called, measuring costs nothing and records nothing.
pub fn enable() -> Result<()> {
    let builder = PrometheusBuilder::new()
        .set_buckets(&SECONDS)?
        .set_buckets_for_metric(Matcher::Full(LLM_TOKENS.to_owned()), &TOKENS)?;
    let recorder = builder.install_recorder()?;
    let upkeep = recorder.clone();
    // Without it, samples would pile up in a process that nobody scrapes.
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(Duration::from_secs(5));
            upkeep.run_upkeep();
        }
    });
    RECORDER.get_or_init(|| recorder);
    describe();
    Ok(())
}

pub fn is_enabled() -> bool {
    RECORDER.get().is_some()
}

/// In Prometheus's text format.
pub fn render() -> String {
    RECORDER.get().map(PrometheusHandle::render).unwrap_or_default()
}

/// Prometheus misses a counter's first step unless it has seen it at zero.
pub fn expect_runs(statuses: &[&'static str], feedback_kinds: &[&'static str]) {
    counter!(RUNS_STARTED).increment(0);
    statuses.iter().for_each(|status| counter!(RUNS_ENDED, "status" => *status).increment(0));
    feedback_kinds.iter().for_each(|kind| counter!(REROUTES, "kind" => *kind).increment(0));
}

pub fn expect_attempts(stage: &'static str, outcomes: &[&'static str]) {
    outcomes.iter().for_each(|outcome| counter!(ATTEMPTS, "stage" => stage, "outcome" => *outcome).increment(0));
}

pub fn expect_decisions(actions: &[&'static str]) {
    actions.iter().for_each(|action| counter!(DECISIONS, "action" => *action).increment(0));
}

pub fn run_started() {
    counter!(RUNS_STARTED).increment(1);
}

pub fn run_ended(status: &'static str) {
    counter!(RUNS_ENDED, "status" => status).increment(1);
}

pub fn runs_in_phase(phase: &'static str, runs: u64) {
    gauge!(RUNS, "phase" => phase).set(runs as f64);
}

pub fn outbox_depth(messages: u64) {
    gauge!(OUTBOX).set(messages as f64);
}

pub fn attempt_ended(stage: &'static str, outcome: &'static str) {
    counter!(ATTEMPTS, "stage" => stage, "outcome" => outcome).increment(1);
}

pub fn stage_took(stage: &'static str, time: Duration) {
    histogram!(STAGE_TIME, "stage" => stage).record(time);
}

pub fn rerouted(kind: &'static str) {
    counter!(REROUTES, "kind" => kind).increment(1);
}

pub fn message_waited(queue: &'static str, time: Duration) {
    histogram!(MESSAGE_WAIT, "queue" => queue).record(time);
}

/// `result` is `done`, `again` or `dead`.
pub fn message_handled(queue: &'static str, result: &'static str, time: Duration) {
    counter!(MESSAGES, "queue" => queue, "result" => result).increment(1);
    histogram!(MESSAGE_TIME, "queue" => queue).record(time);
}

pub fn queue_depth(queue: &'static str, messages: u64) {
    gauge!(QUEUE, "queue" => queue).set(messages as f64);
}

pub fn dead_letters(messages: u64) {
    gauge!(DEAD_LETTERS).set(messages as f64);
}

/// `server` is `nats`, `database` or `artifacts`.
pub fn server_reachable(server: &'static str, is_reachable: bool) {
    gauge!(REACHABLE, "server" => server).set(u8::from(is_reachable));
}

pub fn sandbox_slots(slots: usize) {
    gauge!(SLOTS).set(slots as f64);
    gauge!(BUSY).set(0);
    counter!(JOBS, "result" => "ok").increment(0);
}

/// Counts as a busy slot until it is dropped.
pub struct BusySlot(());

impl BusySlot {
    pub fn take() -> Self {
        gauge!(BUSY).increment(1);
        Self(())
    }
}

impl Drop for BusySlot {
    fn drop(&mut self) {
        gauge!(BUSY).decrement(1);
    }
}

/// `result` is `ok`, or the kind of failure.
pub fn job_ended(result: &str, time: Duration) {
    counter!(JOBS, "result" => result.to_owned()).increment(1);
    histogram!(JOB_TIME).record(time);
}

pub struct LlmRequest<'a> {
    pub provider: &'a str,
    pub model: &'a str,
    /// `ok`, `incomplete`, `unsuited`, `refused`, `busy` or `lost`.
    pub result: &'static str,
    pub time: Duration,
    /// Input and output.
    pub tokens: Option<(u32, u32)>,
    pub cost_usd: f64,
}

pub fn llm_request(request: &LlmRequest<'_>) {
    let model =
        [("gen_ai_provider_name", request.provider.to_owned()), ("gen_ai_request_model", request.model.to_owned())];
    let with = |name: &'static str, value: &str| [&model[..], &[(name, value.to_owned())]].concat();
    counter!(LLM_REQUESTS, &with("result", request.result)).increment(1);
    counter!(LLM_COST, &model).increment((request.cost_usd * 1e6).round() as u64);
    histogram!(LLM_TIME, &with("gen_ai_operation_name", "chat")).record(request.time);
    if let Some((input, output)) = request.tokens {
        histogram!(LLM_TOKENS, &with("gen_ai_token_type", "input")).record(input);
        histogram!(LLM_TOKENS, &with("gen_ai_token_type", "output")).record(output);
    }
}

/// `outcome` is `replied`, `fell_back`, `cached`, `too_long`, `over_budget` or `failed`.
pub fn llm_call(outcome: &'static str) {
    counter!(LLM_CALLS, "outcome" => outcome).increment(1);
}

pub fn llm_breaker(provider: &str, model: &str, is_open: bool) {
    gauge!(LLM_BREAKER, "gen_ai_provider_name" => provider.to_owned(), "gen_ai_request_model" => model.to_owned())
        .set(u8::from(is_open));
}

pub fn approvals_waiting(kind: &'static str, requests: u64) {
    gauge!(WAITING, "kind" => kind).set(requests as f64);
}

pub fn decided(action: &'static str, waited: Duration) {
    counter!(DECISIONS, "action" => action).increment(1);
    histogram!(DECISION_WAIT).record(waited);
}

/// `route` is the pattern, such as `/v1/runs/{run}`.
pub fn http_request(method: &'static str, route: &str, status: u16, time: Duration) {
    counter!(HTTP_REQUESTS, "method" => method, "route" => route.to_owned(), "status" => status.to_string())
        .increment(1);
    histogram!(HTTP_TIME, "method" => method, "route" => route.to_owned()).record(time);
}
