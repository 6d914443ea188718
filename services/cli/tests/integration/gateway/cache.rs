//! Who gets a cached reply, and who does not.

use super::*;

const MODEL: &str = "openai/m";

fn with_no_calls(question: &Question) -> Question {
    Question { budget: Budget { calls: Some(0), ..Budget::default() }, ..question.clone() }
}

#[tokio::test]
async fn a_reply_serves_its_tenant_and_model_alone_and_costs_nothing_again() {
    let provider = Provider::start(counting(|before, request| match request.task["task"].as_str() {
        Some("babble") => Reply::Json(json!("Sure!")),
        _ => Reply::Json(json!({"answer": before})),
    }));
    let settings = "[models.\"openai/m\"]\ninput_usd_per_million = 1\noutput_usd_per_million = 1";
    let (rig, question) = (Rig::start(&provider, settings).await, Question::to(MODEL));
    let first = rig.ask(&question).await;
    let hit = rig.ask(&with_no_calls(&question.in_another_run())).await.result;
    assert!(first.result.cost_usd > 0.0 && first.result.price.is_some());
    assert_eq!(hit, LlmResult { requests: 0, cost_usd: 0.0, ..first.result });

    // Even under the same run id.
    let stranger = Question { tenant: "rival", ..question.clone() };
    assert_eq!(rig.ask(&with_no_calls(&stranger)).await.spent(), Some((Holder::Run, Unit::Calls)));
    assert_eq!(rig.ask(&stranger).await.text, r#"{"answer":1}"#);
    rig.ask(&Question { model: "openai/other".into(), ..question.clone() }).await.replied("openai/other", 1);

    let useless = question.saying(json!("babble"));
    for (question, requests) in [(&useless, 1), (&useless, 0), (&useless.in_another_run(), 1)] {
        rig.ask(question).await.replied(MODEL, requests);
    }
}

#[tokio::test]
async fn a_run_finds_its_own_answers_after_they_have_expired_or_with_the_cache_off() {
    for settings in ["cache_hours = 0", "cache_hours = 1"] {
        let provider = Provider::start(|request| match request.task["task"].as_str() {
            Some(long) if long.len() > 9000 => Reply::Error(400, "context length exceeded".into()),
            _ => fine(request),
        });
        let (rig, question) = (Rig::start(&provider, settings).await, Question::to(MODEL));
        let (borrower, long) = (question.in_another_run(), question.saying(json!("x".repeat(20_000))));
        rig.ask(&question).await.replied(MODEL, 1);
        rig.ask(&borrower).await.replied(MODEL, u32::from(settings.ends_with('0')));
        let too_long = rig.ask(&long).await.result.outcome;
        assert!(matches!(too_long, LlmOutcome::TooLong { .. }));

        let age = "UPDATE replies SET at = at - 3600001";
        sea_orm::ConnectionTrait::execute_unprepared(&*rig.database().await, age).await.unwrap();
        rig.ask(&with_no_calls(&question)).await.replied(MODEL, 0);
        rig.ask(&with_no_calls(&borrower)).await.replied(MODEL, 0);
        assert_eq!(rig.ask(&with_no_calls(&long)).await.result.outcome, too_long);
        rig.ask(&question.in_another_run()).await.replied(MODEL, 1);
    }
}
