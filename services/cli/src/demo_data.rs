//! A believable export of a subscription business's customers, with the usual mess and one leak.

use std::io::Write;

use anyhow::Result;
use chrono::{Days, NaiveDate};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Exp, Normal, Poisson};

pub const GOAL: &str = "Which customers are likely to cancel, and why?";

const CUSTOMERS: u32 = 4000;
const HEADER: [&str; 13] = [
    "Customer ID",
    "Email",
    "Signed up",
    "Region",
    "Age",
    "Plan",
    "Contract",
    "Monthly fee",
    "Payment method",
    "Support tickets",
    "Days since last login",
    "Exit survey",
    "Cancelled",
];

/// Each choice has its label, its weight, and what it adds to the log-odds of cancelling.
type Choices = [(&'static str, u32, f64)];

const CONTRACTS: &Choices = &[("Monthly", 52, 1.1), ("One year", 30, -0.3), ("Two years", 18, -1.2)];
const PAYMENTS: &Choices = &[("Card", 50, 0.0), ("Direct debit", 32, -0.2), ("Invoice", 18, 0.55)];
const REGIONS: &Choices = &[("North", 27, 0.0), ("South", 31, 0.0), ("East", 20, 0.0), ("West", 22, 0.0)];
const PLANS: [(&str, f64); 3] = [("Basic", 19.0), ("Plus", 39.0), ("Premium", 79.0)];
const EXIT_REASONS: [&str; 4] = ["Too expensive", "Not using it", "Poor support", "Moved to a rival"];

pub fn write(sink: impl Write) -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    let mut table = csv::Writer::from_writer(sink);
    table.write_record(HEADER)?;
    for number in 0..CUSTOMERS {
        table.write_record(customer(10_001 + number, &mut rng)?)?;
    }
    Ok(table.flush()?)
}

fn customer(number: u32, rng: &mut ChaCha8Rng) -> Result<[String; 13]> {
    let mut pick = |choices: &'static Choices| choices.choose_weighted(rng, |choice| choice.1).copied();
    let (contract, payment, region) = (pick(CONTRACTS)?, pick(PAYMENTS)?, pick(REGIONS)?.0);
    let (plan, list_price) = PLANS[rng.random_range(0..PLANS.len())];
    let fee = list_price * rng.random_range(0.85..1.15);
    let signed_up = NaiveDate::from_ymd_opt(2021, 1, 1).expect("a real date") + Days::new(rng.random_range(0..1400));
    let age = Normal::new(41.0_f64, 13.0)?.sample(rng).clamp(18.0, 85.0).round();
    let tickets: f64 = Poisson::new(1.3)?.sample(rng);
    let idle_days = Exp::new(1.0_f64 / 16.0)?.sample(rng).min(120.0).round();

    let log_odds = -3.2 + contract.2 + payment.2 + 0.45 * tickets + 0.04 * idle_days;
    let cancelled = rng.random_bool(1.0 / (1.0 + (-log_odds).exp()));
    // The leak: only those who have already left are asked.
    let exit_survey = if cancelled { EXIT_REASONS[rng.random_range(0..EXIT_REASONS.len())] } else { "" };

    let region = match rng.random_range(0..25) {
        0 => region.to_uppercase(),
        1 => format!("{} ", region.to_lowercase()),
        _ => region.to_owned(),
    };
    Ok([
        format!("C-{number}"),
        format!("customer{number}@example.com"),
        signed_up.format("%d/%m/%Y").to_string(),
        region,
        if rng.random_bool(0.04) { "-999".to_owned() } else { age.to_string() },
        plan.to_owned(),
        contract.0.to_owned(),
        if rng.random_bool(0.01) { "N/A".to_owned() } else { format!("${fee:.2}") },
        payment.0.to_owned(),
        tickets.to_string(),
        idle_days.to_string(),
        exit_survey.to_owned(),
        if cancelled { "Yes" } else { "No" }.to_owned(),
    ])
}
