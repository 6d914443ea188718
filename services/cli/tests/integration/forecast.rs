//! Forecasts, through a whole run.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use crate::support::Site;

/// What one shop sells in a month, counted from January 2016, before noise.
fn expected(month: usize) -> f64 {
    200.0 + 3.0 * month as f64 + if month % 12 == 11 { 90.0 } else { 0.0 }
}

#[test]
fn two_seasonal_series_are_forecast_tested_and_added_up() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut table = "month,shop,sales\n".to_owned();
    for month in (0..84).filter(|month| *month != 30) {
        for shop in ["north", "south"] {
            let sales = expected(month) + random.random_range(-6.0..6.0);
            table += &format!("{}-{:02}-01,{shop},{sales:.1}\n", 2016 + month / 12, month % 12 + 1);
        }
    }
    let site = Site::new();
    site.write("sales.csv", table);
    let goal = "Forecast sales for the next 12 months";
    site.assay(&["run", "sales.csv", "--goal", goal, "--group", "shop", "--time-budget", "1", "--out", "out", "--yes"])
        .succeeds();

    let result = site.result();
    let points = result["forecast"].as_array().unwrap();
    assert_eq!((points.len(), &points[0]["time"]), (12, &json!("2023-01-01")));
    for (step, point) in points.iter().enumerate() {
        let [lower, value, upper] = ["lower", "value", "upper"].map(|name| point[name].as_f64().unwrap());
        assert!(lower < value && value < upper && (value / (2.0 * expected(84 + step)) - 1.0).abs() < 0.04, "{point}");
    }
    assert_eq!((&result["model"]["split"], &result["model"]["beats_baseline"]), (&json!("time"), &json!(true)));
    let findings = result["findings"].as_array().unwrap();
    assert!(findings.iter().any(|one| one["status"] == "confirmed" && one["text"].to_string().contains("December")));
    assert!(result["caveats"].to_string().contains("first in Jul 2018"));

    let file = site.read("out/forecast.csv");
    let first = file.lines().filter(|line| line.contains("2023-01-01"));
    let values: Vec<f64> = first.map(|line| line.split(',').nth(2).unwrap().parse().unwrap()).collect();
    assert!(values.len() == 3 && (values[0] - values[1] - values[2]).abs() < 1e-6, "{file}");
    assert!(site.read("out/report.html").contains("<svg"));
    assert!(crate::verify::run_notebook(&site, "out").contains("The forecast"));
}
