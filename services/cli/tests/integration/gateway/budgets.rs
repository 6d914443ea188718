//! Budgets under concurrency, across replicas and after a crash.

use std::sync::{Mutex, mpsc};

use futures::future::join_all;

use super::*;

const MODEL: &str = "openai/m";
/// A reply costs $1 and 1,100 tokens. A request reserves $2, and under 2,200 tokens.
const PRICED: &str = "[models.\"openai/m\"]\nmax_output_tokens = 200\n\
                      input_usd_per_million = 0\noutput_usd_per_million = 10000\n";
/// Each allows exactly five requests: the sixth's reservation no longer fits.
const LIMITS: [(Unit, &str); 3] =
    [(Unit::Usd, "usd = 6.5"), (Unit::Tokens, "tokens = 6600"), (Unit::Calls, "calls = 5")];

/// 200 calls at once in each unit. Every unit has a tenant of its own.
async fn two_replicas_never_pass_the_budget_of(holder: Holder) {
    let (provider, rig) = (Provider::start(fine), Rig::empty().await);
    let tenants = ["usd", "tokens", "calls"];
    let setting = |(tenant, (_, limit))| match holder {
        Holder::Run => String::new(),
        Holder::User => format!("[tenants.{tenant}.user_monthly_budgets]\n\"*\" = {{ {limit} }}\n"),
        Holder::Tenant => format!("[tenants.{tenant}]\nmonthly_budget = {{ {limit} }}\n"),
    };
    let unhurried = "[providers.openai.rate]\nrequests_per_minute = 100000\n";
    let settings = format!("{PRICED}{unhurried}{}", String::from_iter(tenants.into_iter().zip(LIMITS).map(setting)));
    rig.add_replica(&provider.url, &settings).await;
    rig.add_replica(&provider.url, &settings).await;

    for (tenant, (unit, limit)) in tenants.into_iter().zip(LIMITS) {
        let budget = if holder == Holder::Run { toml::from_str(limit).unwrap() } else { Budget::default() };
        let first = Question { tenant, budget, ..Question::to(MODEL) };
        let question = |at: usize| match holder {
            Holder::Run => first.next(),
            Holder::User => first.next().in_another_run(),
            Holder::Tenant => Question { user: ["kim", "lee"][at % 2], ..first.next().in_another_run() },
        };
        let before = provider.requests().len();
        let answers = join_all((0..200).map(async |at| rig.ask(&question(at)).await)).await;
        let refused = answers.iter().filter(|answer| answer.spent() == Some((holder, unit))).count();
        let cost: f64 = answers.iter().map(|answer| answer.result.cost_usd).sum();
        assert_eq!((provider.requests().len() - before, refused, cost), (5, 195, 5.0), "{unit:?}");

        let outsider = Question { user: "pat", ..first.next().in_another_run() };
        assert_eq!(rig.ask(&outsider).await.spent().is_some(), holder == Holder::Tenant);
    }
    assert_eq!(rig.ledger().await.len(), provider.requests().len());
}

#[tokio::test(flavor = "multi_thread")]
async fn two_replicas_never_pass_a_runs_budget() {
    two_replicas_never_pass_the_budget_of(Holder::Run).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn two_replicas_never_pass_a_users_budget() {
    two_replicas_never_pass_the_budget_of(Holder::User).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn two_replicas_never_pass_a_tenants_budget() {
    two_replicas_never_pass_the_budget_of(Holder::Tenant).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dead_workers_reservation_counts_as_spent() {
    let (_never_sent, silence) = mpsc::channel::<()>();
    let silence = Mutex::new(silence);
    let provider = Provider::start(counting(move |before, request| {
        if before == 0 {
            let _ = silence.lock().unwrap().recv();
        }
        fine(request)
    }));
    let mut rig = Rig::start(&provider, PRICED).await;
    let question = Question { budget: Budget { usd: Some(4.5), ..Budget::default() }, ..Question::to(MODEL) };
    let (call, database) = (CallId::random(), rig.database().await);
    tokio::select! {
        _ = rig.ask_as(&call, &question) => panic!("it was answered"),
        () = async {
            while provider.requests().is_empty() || rig.ledger().await[0].outcome != "sent" {
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
        } => {}
    }
    std::mem::take(&mut rig.shutdown).abort();
    // Instead of waiting for the dead worker's claims to run out.
    for lapse in ["UPDATE ledger SET held_until = 1", "UPDATE calls SET leased_until = 1"] {
        sea_orm::ConnectionTrait::execute_unprepared(&*database, lapse).await.unwrap();
    }
    rig.add_replica(&provider.url, PRICED).await;

    let answer = rig.ask_as(&call, &question).await;
    answer.replied(MODEL, 2);
    assert_eq!(answer.result.cost_usd, 2.0 + 1.0);
    assert_eq!(rig.ask(&question.next()).await.spent(), Some((Holder::Run, Unit::Usd)));
}

#[tokio::test]
async fn a_run_has_the_operators_default_and_ceiling_and_money_needs_a_price() {
    let provider = Provider::start(fine);
    let settings = "run_budget.calls = 1\nrun_ceiling.calls = 2\ntenants.frugal.monthly_budget.usd = 9";
    let (rig, question) = (Rig::start(&provider, settings).await, Question::to(MODEL));
    rig.ask(&question).await.replied(MODEL, 1);
    assert_eq!(rig.ask(&question.next()).await.spent(), Some((Holder::Run, Unit::Calls)));
    let raised = Question { budget: Budget { calls: Some(u64::MAX), ..Budget::default() }, ..question };
    rig.ask(&raised.next()).await.replied(MODEL, 1);
    rig.ask(&raised.next()).await.failed(LlmFailure::Refused, "2 calls, the most that run_ceiling", 0);

    let own = Question { budget: Budget { usd: Some(9.0), ..Budget::default() }, ..Question::to(MODEL) };
    for question in [own, Question { tenant: "frugal", ..Question::to(MODEL) }] {
        rig.ask(&question).await.failed(LlmFailure::Refused, "set input_usd_per_million", 0);
    }
}
