use assay_contracts::plan::Task;
use assay_contracts::record::Proposer;
use serde_json::{Value, json};

use super::*;
use crate::evidence::gather;
use crate::narrative::Writing;
use crate::story::Story;
use crate::tests::fixtures::{from, sources};

fn moment(number: usize) -> Value {
    json!({"time": number.to_string(), "label": format!("period {number}")})
}

fn forecast(values: &[f64], before: Option<f64>, is_tested: bool) -> Forecast {
    let estimate = |value: f64| json!({"value": value, "range": [value - 2.0, value + 2.0]});
    let window = json!({
        "from": "period 7", "to": "period 9", "periods": 3, "covered": 3, "rmse": 1.0, "baseline_rmse": 2.0,
        "miss": 0.8, "baseline_miss": 1.7, "size": 10.0,
    });
    let trial = json!({"backtests": [], "held_back": window, "beats_baseline": false});
    let points = Vec::from_iter(values.iter().copied().map(estimate));
    from(json!({
        "past": {
            "unit": "quarter", "aggregate": "sum", "rows": 10, "periods": 10, "first": moment(0),
            "recent": [{"moment": moment(9), "value": 9.0}],
        },
        "ahead": Vec::from_iter((10..10 + values.len()).map(moment)),
        "total": {"points": points, "overall": estimate(values.iter().sum()), "before": before},
        "parts": [], "comparable": [moment(7), moment(9)], "chosen": "Combination", "methods": [], "baseline_lag": 4,
        "trial": is_tested.then_some(trial), "file": Digest::of("forecast"), "caveats": [],
    }))
}

/// The headline, once the whole first screen has passed the gate, and the caveats.
fn told(forecast: Option<Forecast>) -> (String, Vec<Caveat>) {
    let mut sources = sources(Task::Regression, "size", "small");
    (sources.plan.task, sources.exploration, sources.modeled, sources.explored) = (Task::Forecast, None, None, None);
    sources.built = forecast.map(|forecast| Built::Forecast(Box::new(forecast)));
    let story = Story::new(&sources);
    let (evidence, telling) = (gather(&story), telling(&sources).unwrap());
    let writing = Writing { story: &story, evidence: &evidence };
    let prose = writing.check(&telling.narrative(&evidence), Proposer::Playbook).unwrap();
    telling.performance(&evidence).unwrap();
    telling.figures(&evidence).unwrap();
    (prose.headline.plain(), telling.caveats())
}

#[test]
fn every_first_screen_passes_the_gate() {
    for (values, before, expected) in [
        (&[10.0, 14.0, 9.0][..], Some(30.0), "about 33 over the next 3 quarters, up 10% on the last 3 quarters"),
        (&[10.0, 10.0, 10.0], Some(31.0), "down 3.2% on the last 3 quarters"),
        (&[-5.0, 1.0, 1.0], Some(4.0), "total about −3 over the next 3 quarters"),
        (&[7.0], None, "be about 7 for period 10"),
    ] {
        for is_tested in [false, true] {
            let (headline, _) = told(Some(forecast(values, before, is_tested)));
            assert!(headline.ends_with(expected), "{headline}");
        }
    }
}

#[test]
fn failed_stages_are_named() {
    let (headline, caveats) = told(None);
    assert!(headline.starts_with("No forecast"));
    assert!(caveats[0].text.ends_with("no forecast.") && caveats[1].text.ends_with("no tested trend or seasons."));
}
