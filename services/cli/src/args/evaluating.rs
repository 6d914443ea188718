//! The flags of `assay eval`.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub struct EvalArgs {
    /// A folder of your own cases [default: the built-in ones]
    pub cases: Option<PathBuf>,
    /// Only the cases that are marked as short
    #[arg(long)]
    pub short: bool,
    /// Only this case (repeats)
    #[arg(long, value_name = "NAME", conflicts_with = "short")]
    pub case: Vec<String>,
    /// Run each case this many times, to show its spread
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100))]
    pub repeat: u32,
    /// Cases to run at once [default: one for each core, up to 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    pub jobs: Option<u32>,
    /// The most that all the cases and the judge may spend together
    #[arg(long, value_name = "USD", value_parser = dollars)]
    pub max_cost: Option<f64>,
    /// Also have this model grade each report's prose. Its grades decide nothing
    #[arg(long, value_name = "MODEL")]
    pub judge: Option<String>,
    /// Use these prompts in place of the built-in ones; see `assay prompts export`
    #[arg(long, value_name = "DIR")]
    pub prompts: Option<PathBuf>,
    /// Compare with these saved scores, and fail on a regression
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Save the scores, as a baseline for later
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Where to keep the cases that go wrong, in a folder named after the time
    #[arg(long, value_name = "DIR", default_value = "assay-out")]
    pub out: PathBuf,
    /// Write the built-in cases here, as a start for your own, and run nothing
    #[arg(long, value_name = "DIR", conflicts_with_all = ["cases", "short", "case", "judge", "baseline", "save"])]
    pub export: Option<PathBuf>,
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim().parse().ok().filter(|amount: &f64| amount.is_finite() && *amount > 0.0);
    amount.ok_or("give a number of dollars above zero, such as 2.50")
}
