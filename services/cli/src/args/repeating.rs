//! The arguments of `verify` and `replay`.

use std::path::PathBuf;

use clap::Args;

/// Any wider, and a score could change in a digit that the report shows.
const WIDEST_TOLERANCE: f64 = 0.01;

#[derive(Args)]
pub struct VerifyArgs {
    /// The folder that `assay run` wrote
    pub dir: PathBuf,
    /// Also fit the candidate models that lost
    #[arg(long)]
    pub all: bool,
    /// Fail if another version of Assay did work that this one cannot repeat
    #[arg(long)]
    pub strict: bool,
    /// The share by which a float that a job computes again may differ
    #[arg(long, value_name = "SHARE", default_value_t = assay_verify::TOLERANCE, value_parser = tolerance)]
    pub tolerance: f64,
}

#[derive(Args)]
pub struct ReplayArgs {
    /// The run's id, its first characters, or its folder
    pub run: PathBuf,
    /// Where to write the new report [default: assay-out/NAME-RUN]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Sign the new report in your name, unread, if its results are the original's
    #[arg(long, short)]
    pub yes: bool,
}

fn tolerance(text: &str) -> Result<f64, String> {
    let share = text.parse().ok().filter(|share| (0.0..=WIDEST_TOLERANCE).contains(share));
    share.ok_or_else(|| format!("give a number from 0 to {WIDEST_TOLERANCE}, such as 1e-4"))
}
