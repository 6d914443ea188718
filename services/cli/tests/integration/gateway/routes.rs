//! Which model a call goes to, and when.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use futures::future::join_all;

use super::*;

fn routed(spare: &Provider) -> String {
    format!(
        r#"
        providers.spare = {{ protocol = "anthropic", url = "{}" }}
        models."openai/big" = {{ cheap = "openai/small", fallbacks = ["openai/locked", "spare/last"] }}
        tenants."*".providers = ["openai"]
        tenants.acme.providers = ["openai", "spare"]
        tenants.shy = {{ providers = ["spare"], loosest_privacy = "masked" }}
        "#,
        spare.url
    )
}

#[tokio::test]
async fn a_call_follows_its_route_within_the_tenants_providers() {
    let provider = Provider::start(|request| match (request.body["model"].as_str(), request.task["task"].as_str()) {
        (Some("locked"), _) => Reply::Error(401, "locked".into()),
        (_, Some("outage")) => busy(),
        _ => fine(request),
    });
    let spare = Provider::start(fine);
    let rig = Rig::start(&provider, &format!("breaker_calls = 9\n{}", routed(&spare))).await;
    let question = Question::to("openai/big");
    rig.ask(&question).await.replied("openai/big", 1);
    rig.ask(&Question { tier: Tier::Cheap, ..question.next() }).await.replied("openai/small", 1);

    let outage = question.saying(json!("outage"));
    let confined = rig.ask(&Question { tenant: "other", ..outage.clone() }).await;
    confined.failed(LlmFailure::Unavailable, "busy; then openai/locked refused the key", 3 + 1);
    rig.ask(&Question { tenant: "other", ..Question::to("spare/last") }).await.failed(
        LlmFailure::Refused,
        "may not",
        0,
    );
    rig.ask(&Question::to("openai/unrouted").saying(json!("outage"))).await.failed(LlmFailure::Unavailable, "busy", 3);
    assert!(spare.requests().is_empty());

    // A fallback's reply is kept for its own run alone.
    for (question, requests) in [(&outage, 3 + 1 + 1), (&outage, 0), (&outage.in_another_run(), 5)] {
        rig.ask(question).await.replied("spare/last", requests);
    }
    assert_eq!(spare.requests()[0].authorization, "", "another provider's key was sent");

    let (before, shy) = (provider.requests().len(), Question { tenant: "shy", ..question });
    rig.ask(&shy).await.replied("spare/last", 1);
    rig.ask(&Question { privacy: Privacy::Full, ..shy }).await.failed(LlmFailure::Refused, "--privacy masked", 0);
    assert_eq!(provider.requests().len(), before);
}

#[tokio::test]
async fn a_failing_model_is_left_alone_until_a_probe_finds_it_well() {
    let is_down = Arc::new(AtomicBool::new(true));
    let state = is_down.clone();
    let provider =
        Provider::start(move |it| if it.body["model"] == "m" && state.load(SeqCst) { busy() } else { fine(it) });
    let routes = "breaker_calls = 2\nmodels.\"openai/m\".fallbacks = [\"openai/spare\"]";

    let resting = Rig::start(&provider, &format!("breaker_seconds = 3600\n{routes}")).await;
    for requests in [3 + 1, 3 + 1, 1, 1] {
        resting.ask(&Question::to("openai/m")).await.replied("openai/spare", requests);
    }
    let probing = Rig::start(&provider, &format!("breaker_seconds = 0\n{routes}")).await;
    for requests in [3 + 1, 3 + 1, 1 + 1] {
        probing.ask(&Question::to("openai/m")).await.replied("openai/spare", requests);
    }
    is_down.store(false, SeqCst);
    probing.ask(&Question::to("openai/m")).await.replied("openai/m", 1);
    is_down.store(true, SeqCst);
    probing.ask(&Question::to("openai/m")).await.replied("openai/spare", 3 + 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn those_who_wait_on_a_rate_hold_up_nobody_else() {
    let provider = Provider::start(fine);
    let settings = "tenants.hasty.rate.requests_per_minute = 1\ntenants.wordy.rate.tokens_per_minute = 5000\n\
                    providers.gemini.rate.requests_per_minute = 1";
    let rig = Rig::start(&provider, settings).await;
    // More than a replica holds for one tenant.
    let limited = [("hasty", "openai/hasty", 150), ("wordy", "openai/wordy", 3), ("acme", "gemini/slow", 20)];
    let backlog = limited.into_iter().flat_map(|(tenant, model, count)| {
        let question = Question { tenant, ..Question::to(model) };
        (0..count).map(move |_| question.next())
    });
    let served = async {
        while provider.requests().len() < limited.len() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        for _ in 0..5 {
            rig.ask(&Question::to("openai/free")).await.replied("openai/free", 1);
        }
    };
    tokio::select! {
        _ = join_all(backlog.map(async |question| rig.ask(&question).await)) => panic!("no rate was applied"),
        () = served => {}
    }
    let requests = provider.requests();
    let count = |model| requests.iter().filter(|request| request.body["model"] == model).count();
    assert_eq!(["hasty", "wordy", "slow", "free"].map(count), [1, 1, 1, 5]);
}
