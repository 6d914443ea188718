//! Small seeded tables whose truth is known.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub const ROWS: usize = 500;

fn table(header: &str, mut row: impl FnMut(usize, &mut ChaCha8Rng) -> String) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    (0..ROWS).fold(format!("{header}\n"), |table, number| table + &row(number, &mut rng) + "\n")
}

/// `lapsed` follows `tier` and `balance`; `noise` is unrelated. `balance_cell` spells each balance.
pub fn accounts_with(balance_cell: impl Fn(usize, f64) -> String) -> String {
    table("account_id,contact,tier,balance,noise,lapsed", |number, rng| {
        let (is_trial, balance) = (rng.random_bool(0.4), rng.random_range(0.0..100.0_f64));
        let log_odds = 0.6 + 2.2 * f64::from(is_trial) - 0.04 * balance;
        let lapsed = if rng.random_bool(1.0 / (1.0 + (-log_odds).exp())) { "yes" } else { "no" };
        let (tier, noise) = (if is_trial { "trial" } else { "paid" }, rng.random_range(0.0..1.0_f64));
        format!(
            "A{number:04},holder{number}@private.example,{tier},{},{noise:.3},{lapsed}",
            balance_cell(number, balance)
        )
    })
}

pub fn accounts() -> String {
    accounts_with(|_, balance| format!("{balance:.2}"))
}

/// `rent` is 300, plus 12 for each unit of `area`, plus 200 in the centre, give or take 100.
pub fn flats() -> String {
    table("area,district,rent", |_, rng| {
        let (area, is_central) = (rng.random_range(20.0..120.0_f64), rng.random_bool(0.3));
        let rent = 300.0 + 12.0 * area + 200.0 * f64::from(is_central) + rng.random_range(-100.0..100.0);
        format!("{area:.1},{},{rent:.0}", if is_central { "centre" } else { "outskirts" })
    })
}

/// `lapsed` follows the ratio of `debt` to `income`, in one step; `office` is unrelated.
pub fn loans() -> String {
    table("contact,debt,income,office,lapsed", |number, rng| {
        let (income, load) = (rng.random_range(2.0..9.0_f64).exp(), rng.random_range(0.1..0.9_f64));
        let lapsed = if rng.random_bool(if load > 0.5 { 0.92 } else { 0.08 }) { "defaulted" } else { "repaid" };
        let office = ["Harbour", "Uplands", "Moorside"][number % 3];
        format!("holder{number}@private.example,{:.2},{income:.2},{office},{lapsed}", income * load)
    })
}
