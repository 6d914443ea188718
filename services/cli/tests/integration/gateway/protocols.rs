//! One suite of behaviour, run through each wire protocol.

use super::*;

macro_rules! for_each_protocol {
    ($($case:ident),+ $(,)?) => {
        for_each_protocol!(@ openai, $($case),+);
        for_each_protocol!(@ anthropic, $($case),+);
    };
    (@ $provider:ident, $($case:ident),+) => {
        mod $provider {
            $(#[tokio::test]
            async fn $case() {
                super::$case(concat!(stringify!($provider), "/m")).await;
            })+
        }
    };
}

for_each_protocol!(
    a_reply_is_priced_and_recorded_and_a_cut_one_is_paid_for_but_not_kept,
    only_what_may_pass_is_tried_again,
    a_schema_is_rewritten_and_gives_way_to_the_prompt_where_it_cannot_be_enforced,
    an_overflow_costs_one_request_and_a_known_one_none,
    neither_personal_data_goes_out_nor_a_key_comes_back,
);

fn enforced_schema(request: &Request) -> Option<&Value> {
    request.body.pointer("/response_format/json_schema/schema").or(request.body.pointer("/output_config/format/schema"))
}

fn output_limit(request: &Request) -> u64 {
    request.body["max_tokens"].as_u64().or(request.body["max_completion_tokens"].as_u64()).unwrap()
}

async fn a_reply_is_priced_and_recorded_and_a_cut_one_is_paid_for_but_not_kept(model: &str) {
    let provider = Provider::start(counting(|before, it| if before == 0 { Reply::Cut("{".into()) } else { fine(it) }));
    let prices = "input_usd_per_million = 10\ncached_input_usd_per_million = 1\noutput_usd_per_million = 50";
    let rig = Rig::start(&provider, &format!("[models.{model:?}]\n{prices}")).await;
    let (question, call) = (Question::to(model), CallId::random());
    rig.ask(&question).await.failed(LlmFailure::Incomplete, "cut off", 1);
    let answer = rig.ask_as(&call, &question).await;
    answer.replied(model, 1);
    // 600 tokens at $10 a million, 400 at $1 and 100 at $50.
    assert_eq!((answer.text.as_str(), answer.result.cost_usd), (r#"{"answer":"fine"}"#, 0.0114));
    assert_eq!(answer.result.price.unwrap().output_usd_per_million, 50.0);
    assert_eq!(rig.ask_as(&call, &question).await.result, answer.result);

    let rows = rig.ledger().await;
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| (&*row.outcome, row.cost_usd))),
        [("incomplete", 0.0114), ("ok", 0.0114)]
    );
    let row = &rows[1];
    assert_eq!(
        (row.user_name.as_deref(), &*row.model, row.cached_input_usd_per_million),
        (Some("kim"), model, Some(1.0))
    );
    assert_eq!([row.input_tokens, row.cached_input_tokens, row.output_tokens], [1000, 400, 100].map(Some));
    let request = provider.requests().remove(1);
    assert!(request.authorization.ends_with(Provider::KEY) && request.body["model"] == "m");
    assert_eq!(request.task.to_string(), question.prompt.user);
}

async fn only_what_may_pass_is_tried_again(model: &str) {
    let provider = Provider::start(counting(|before, request| match request.task["task"].as_str().unwrap() {
        "recovers" if before == 2 => fine(request),
        "key" => Reply::Error(401, "no".into()),
        "quota" => Reply::Raw(429, vec![], json!({"error": {"code": "insufficient_quota", "message": "Pay."}})),
        "tomorrow" => Reply::Raw(429, vec![("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")], json!({})),
        "moved" => Reply::Raw(307, vec![("location", "/v1/messages")], json!({})),
        _ => busy(),
    }));
    let rig = Rig::start(&provider, "").await;
    let ask = async |task: &str| rig.ask(&Question::to(model).saying(json!(task))).await;
    ask("recovers").await.replied(model, 3);
    ask("down").await.failed(LlmFailure::Unavailable, "HTTP 503: busy", 3);
    ask("key").await.failed(LlmFailure::Refused, "_API_KEY", 1);
    ask("quota").await.failed(LlmFailure::Refused, "quota", 1);
    ask("tomorrow").await.failed(LlmFailure::Unavailable, "HTTP 429", 1);
    ask("moved").await.failed(LlmFailure::Refused, "HTTP 307", 1);
    assert_eq!(provider.requests().len(), 10);
    assert_eq!(rig.ledger().await.iter().map(|row| row.charged_tokens).sum::<i64>(), 1100);
}

async fn a_schema_is_rewritten_and_gives_way_to_the_prompt_where_it_cannot_be_enforced(model: &str) {
    let provider = Provider::start(|request| match enforced_schema(request) {
        Some(schema) if schema["properties"]["hard"].is_object() => {
            Reply::Error(400, "The grammar is too large".into())
        }
        _ if request.task["task"] == "old" && request.body.to_string().contains("\"type\":\"json_") => {
            Reply::Error(400, "response_format and output_config are not supported".into())
        }
        _ => fine(request),
    });
    let (rig, is_anthropic) = (Rig::start(&provider, "").await, model.starts_with("anthropic"));
    let ask = async |mut question: Question, properties: Value, requests| {
        question.prompt.schema = json!({"type": "object", "properties": properties});
        rig.ask(&question).await.replied(model, requests);
        let last = provider.requests().pop().unwrap();
        let system = last.body.pointer("/system/0/text").or(last.body.pointer("/messages/0/content")).unwrap();
        assert!(system.as_str().unwrap().ends_with(&question.prompt.schema.to_string()));
        enforced_schema(&last).cloned()
    };
    let nullable = |count| {
        let field = json!({"type": ["integer", "null"], "format": "uint32", "minimum": 0});
        let kind = json!({"oneOf": [{"type": "string", "const": "a"}, {"type": "string", "const": "b"}]});
        Value::from_iter((0..count).map(|at| (format!("f{at}"), field.clone())).chain([("kind".to_owned(), kind)]))
    };
    let schema = ask(Question::to(model), nullable(16), 1).await.unwrap();
    assert_eq!((schema["required"].as_array().unwrap().len(), &schema["additionalProperties"]), (17, &json!(false)));
    assert!(!["oneOf", "const", "minimum", "format"].iter().any(|word| schema.to_string().contains(word)));
    assert_eq!(ask(Question::to(model), nullable(17), 1).await.is_none(), is_anthropic);

    for requests in [2, 1] {
        assert_eq!(ask(Question::to(model), json!({"hard": {"type": "string"}}), requests).await, None);
    }
    assert!(ask(Question::to(model), nullable(1), 1).await.is_some());
    assert_eq!(
        ask(Question::to(model).saying(json!("old")), nullable(1), if is_anthropic { 2 } else { 3 }).await,
        None
    );
    assert_eq!(ask(Question::to(model), nullable(2), 1).await, None);
}

async fn an_overflow_costs_one_request_and_a_known_one_none(model: &str) {
    // It holds 8,000 tokens, and takes two bytes for each.
    let provider = Provider::start(|request| match request.task.to_string().len() as u64 / 2 + 600 {
        input if input + output_limit(request) > 8000 => {
            Reply::Error(400, format!("prompt is too long: {input} tokens > 8000 maximum"))
        }
        _ => fine(request),
    });
    let rig = Rig::start(&provider, "").await;
    let of_size = |tokens: u32| {
        let empty = Question::to(model).saying(json!(""));
        empty.saying(json!("x".repeat((tokens - empty.prompt.tokens()) as usize * 3)))
    };
    let too_long = async |tokens, requests| {
        let result = rig.ask(&of_size(tokens)).await.result;
        let LlmOutcome::TooLong { most_tokens } = result.outcome else { panic!("{result:?}") };
        assert_eq!(result.requests, requests);
        most_tokens
    };
    assert_eq!(too_long(24_577, 0).await, 24_576);
    let most = too_long(20_000, 1).await;
    assert!((3500..=4000).contains(&most), "{most}");
    assert_eq!(too_long(most + 1, 0).await, most);
    rig.ask(&of_size(most)).await.replied(model, 1);
    assert_eq!(output_limit(&provider.requests()[1]), 2000);
}

async fn neither_personal_data_goes_out_nor_a_key_comes_back(model: &str) {
    let provider = Provider::start(|request| match request.task["task"].as_str() {
        Some("fail") => Reply::Error(400, format!("{}{}", "x".repeat(580), request.authorization)),
        _ => Reply::Json(json!({"answer": request.authorization})),
    });
    let rig = Rig::start(&provider, "").await;
    let failure = rig.ask(&Question::to(model).saying(json!("fail"))).await;
    assert!(failure.text.contains("xxx") && !failure.text.contains("sk-"), "{failure:?}");

    let question = Question::to(model).saying(json!(["Write to\nkim@mail.example", 0.25]));
    let full = rig.ask(&Question { privacy: Privacy::Full, ..question.clone() }).await;
    assert!(matches!(full.result.outcome, LlmOutcome::Replied { sent: None, .. }));
    assert!(full.text.contains("[key]") && !full.text.contains("sk-"), "{full:?}");
    let LlmOutcome::Replied { sent: Some(sent), .. } = rig.ask(&question).await.result.outcome else { panic!() };
    let sent: Prompt = rig.store.tenant(&"acme".parse().unwrap()).get_json(&sent).await.unwrap();
    let requests = provider.requests();
    assert_eq!(requests[1].task.to_string(), question.prompt.user);
    assert_eq!(requests[2].task["task"], json!(["Write to\n[hidden e-mail 1]", 0.25]));
    assert_eq!(requests[2].task.to_string(), sent.user);
}

#[tokio::test]
async fn anthropic_is_told_to_cache_the_instructions_and_the_context() {
    let provider = Provider::start(fine);
    let rig = Rig::start(&provider, "").await;
    for _ in 0..2 {
        rig.ask(&Question::to("anthropic/m")).await.replied("anthropic/m", 1);
    }
    let [first, second] = [0, 1].map(|at| provider.requests().remove(at).body);
    for prefix in ["/system/0", "/messages/0/content/0"] {
        assert_eq!(first.pointer(prefix).unwrap()["cache_control"]["type"], "ephemeral");
        assert_eq!(first.pointer(prefix), second.pointer(prefix));
    }
    assert_ne!(first["messages"], second["messages"]);
}
