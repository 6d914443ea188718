//! Against a real `llama-server`, which speaks both protocols. `scripts/test-llama` starts one and runs these.

use super::*;
use crate::support::{Site, tables};

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run this test with scripts/test-llama"))
}

#[tokio::test]
#[ignore = "needs a real llama-server: run scripts/test-llama"]
async fn single_requests_are_answered_and_an_overflow_is_understood() {
    let (rig, context) = (Rig::empty().await, variable("TEST_LLAMA_CONTEXT").parse::<usize>().unwrap());
    let settings = "models.'openai/m'.max_output_tokens = 60\nmodels.'anthropic/m'.max_output_tokens = 60";
    rig.add_replica(&variable("TEST_LLAMA_URL"), settings).await;
    for model in ["openai/m", "anthropic/m"] {
        let mut question = Question::to(model);
        question.prompt.system = "Say that you are ready.".to_owned();
        question.prompt.schema = json!({"type": "object", "properties": {"ready": {"type": "boolean"}}});
        let answer = rig.ask(&question).await;
        println!("{model}: {answer:?}");
        let row = rig.ledger().await.pop().unwrap();
        assert!(["ok", "incomplete"].contains(&&*row.outcome), "{answer:?}");
        assert!(row.input_tokens > Some(20) && (Some(1)..=Some(60)).contains(&row.output_tokens), "{row:?}");
        // Only this protocol's schema is sure to be enforced by the server.
        if model.starts_with("openai") {
            assert!(serde_json::from_str::<Value>(&answer.text).unwrap()["ready"].is_boolean());
        }

        // Each digit and each space is a token, so the estimate is a third of the truth.
        let result = rig.ask(&question.saying(json!("7 ".repeat(context)))).await.result;
        let LlmOutcome::TooLong { most_tokens } = result.outcome else { panic!("{result:?}") };
        assert!(result.requests == 1 && (context / 4..context / 2).contains(&(most_tokens as usize)), "{result:?}");
    }
}

/// The model is too small to help. It must be heard, and must spoil nothing.
fn a_whole_run_completes(provider: &str) {
    let (mut site, model) = (Site::with_table(tables::accounts()), format!("{provider}/m"));
    site.set(&format!("{}_BASE_URL", provider.to_uppercase()), variable("TEST_LLAMA_URL"));
    site.set("ASSAY_MODEL", &model);
    // A price shows in the result that tokens were counted.
    let settings = format!(
        "[gateway.models.{model:?}]\ncontext_tokens = {}\nmax_output_tokens = 200\ntimeout_seconds = 900\n\
         input_usd_per_million = 1\noutput_usd_per_million = 1",
        variable("TEST_LLAMA_CONTEXT")
    );
    site.write("assay.toml", settings);
    // Not `Site::analyse`, which gives up after a few minutes.
    let calls = variable("TEST_LLAMA_CALLS");
    let arguments = Site::analysis(&["--yes", "--max-calls", &calls, "--target", "lapsed"]);
    assert!(site.command(env!("CARGO_BIN_EXE_assay")).args(arguments).status().unwrap().success());
    let result = site.result();
    assert_eq!((&result["status"], &result["model"]["beats_baseline"]), (&json!("published"), &json!(true)));
    assert!((1..=calls.parse().unwrap()).contains(&result["usage"]["llm_calls"].as_u64().unwrap()));
    assert!(result["usage"]["cost_usd"].as_f64() > Some(0.0));
}

#[test]
#[ignore = "needs a real llama-server, and minutes: run scripts/test-llama"]
fn a_whole_run_completes_through_chat_completions() {
    a_whole_run_completes("openai");
}

#[test]
#[ignore = "needs a real llama-server, and minutes: run scripts/test-llama"]
fn a_whole_run_completes_through_messages() {
    a_whole_run_completes("anthropic");
}
