//! A breakdown, from a file to its report.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::Site;

#[test]
fn a_planted_loss_leads_the_report_and_adds_up() {
    let (mut rng, mut loss) = (ChaCha8Rng::seed_from_u64(1), 0);
    let mut table = "date,region,channel,profit\n".to_owned();
    for row in 0..480 {
        let region = ["north", "south", "east", "=west"][rng.random_range(0..4)];
        let channel = ["shop", "web", "phone"][rng.random_range(0..3)];
        let is_planted = region == "south" && channel == "web";
        let profit: i32 = rng.random_range(5..60) - if is_planted { 200 } else { 0 };
        loss += if is_planted { profit } else { 0 };
        table += &format!("2024-{:02}-{:02},{region},{channel},{profit}\n", row / 40 + 1, row % 28 + 1);
    }
    let site = Site::with_table(table);
    site.assay(&["run", "table.csv", "--goal", "Where are we losing money?", "--out", "out", "--yes"]).succeeds();

    let result = site.result();
    let (headline, first) = (result["answer"]["headline"].as_str().unwrap(), &result["findings"][0]);
    assert!(["“south”", "“web”", "100% of all losses"].iter().all(|words| headline.contains(words)), "{headline}");
    assert!(
        first["status"] == "descriptive" && first["effect"] == f64::from(loss) && result["model"].is_null(),
        "{first}"
    );
    assert!(site.read("out/report.html").contains("<svg"));

    let lines = site.read("out/breakdown.csv");
    let total = |by: &str| -> f64 {
        lines
            .lines()
            .filter(|line| line.starts_with(by))
            .map(|line| line.split(',').nth(3).unwrap().parse::<f64>().unwrap())
            .sum()
    };
    assert_eq!(["(leading", "region", "channel", "date"].map(total), [total("(all)"); 4]);
    assert!(lines.contains(",'=west,"));
    site.assay(&["predict", "out", "table.csv"]).fails(2, "breakdown.csv");
    assert!(crate::verify::run_notebook(&site, "out").contains("The finding on"));
}

#[test]
fn rows_are_counted_when_the_table_has_no_amount() {
    let (mut rng, mut by_phone) = (ChaCha8Rng::seed_from_u64(2), 0);
    let mut table = "complaint_id,received,channel,product\n".to_owned();
    for row in 0..300 {
        let channel = ["phone", "phone", "phone", "web", "post"][rng.random_range(0..5)];
        let product = ["loan", "card", "savings"][rng.random_range(0..3)];
        by_phone += u32::from(channel == "phone");
        table += &format!("K{row:04},2024-{:02}-{:02},{channel},{product}\n", row / 25 + 1, row % 25 + 1);
    }
    let site = Site::with_table(table);
    let goal = "Where do most complaints come from?";
    site.assay(&["run", "table.csv", "--goal", goal, "--out", "out", "--yes"]).succeeds();

    let result = site.result();
    assert!(result["plan"]["target"].is_null() && result["findings"][0]["rows"] == by_phone, "{result}");
    assert!(result["answer"]["headline"].as_str().unwrap().contains("phone"));
    assert!(result["caveats"].to_string().contains("counts, not rates"));
    assert!(site.read("out/breakdown.csv").contains(&format!("channel,phone,{by_phone},")));
    assert!(crate::verify::run_notebook(&site, "out").contains("The count of all rows"));
}
