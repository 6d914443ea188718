pub mod fixtures;
mod formulas;
mod free_numbers;
mod gate;
mod links;
mod model;
mod prose;
mod report;
mod writing;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
