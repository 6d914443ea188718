//! The flags that override a run's guesses, and set its limits.

use assay_contracts::joining::JoinOptions;
use assay_contracts::oversight::Pause;
use assay_contracts::plan::{Aggregate, Period, Policy, Task};
use assay_contracts::spec::{Privacy, RunOptions};
use clap::Args;

use super::{Reading, word};

#[derive(Args)]
pub struct Choices {
    /// The column to predict, forecast or break down
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    /// Leave a column out (repeats)
    #[arg(long, value_name = "COL")]
    exclude: Vec<String>,
    /// Use a column that would be left out (repeats)
    #[arg(long, value_name = "COL")]
    include: Vec<String>,
    /// binary, multiclass, regression, forecast, segmentation or explain
    #[arg(long, value_parser = word::<Task>)]
    task: Option<Task>,
    /// The class that counts as the event
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// The column that orders rows in time; the latest rows are held back
    #[arg(long, value_name = "COL")]
    time: Option<String>,
    /// The column that ties rows to one entity; its rows stay together. In a forecast, it names the series
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    /// How many periods to forecast
    #[arg(long, value_name = "N")]
    horizon: Option<u32>,
    /// A forecast's period: hour, day, week, month, quarter, year, or step for a time in plain numbers
    #[arg(long, value_parser = word::<Period>)]
    period: Option<Period>,
    /// How values combine in a forecast or a breakdown: sum or mean; or count, for the number of rows
    #[arg(long, value_parser = word::<Aggregate>)]
    aggregate: Option<Aggregate>,
    /// How many segments to form
    #[arg(long, value_name = "N")]
    segments: Option<u32>,
    /// How many of the rows, or what share, you can act on
    #[arg(long, value_name = "N|N%", value_parser = capacity, conflicts_with = "costs")]
    capacity: Option<Policy>,
    /// What a missed event costs, and a false alarm, in any one unit
    #[arg(long, value_name = "MISS:FALSE_ALARM", value_parser = costs)]
    costs: Option<Policy>,
    /// Repair nothing in this column (repeats)
    #[arg(long, value_name = "COL")]
    keep: Vec<String>,
    /// Among several tables, the one whose rows are analysed
    #[arg(long, value_name = "TABLE")]
    rows_of: Option<String>,
    /// The key that joins two tables; with < for =, the dates that limit a summary (repeats)
    #[arg(long, value_name = "TABLE.COL=TABLE.COL")]
    join: Vec<String>,
    /// Sizes the model search [default: 10]
    #[arg(long, value_name = "SECONDS")]
    time_budget: Option<u32>,
    /// The most to spend on the language model
    #[arg(long, value_name = "USD")]
    max_cost: Option<f64>,
    /// The most tokens that the language model may read and write
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The most requests to the language model, retries included [default: 80]
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,
    /// What the language model may see: schema (no values), masked (no personal data; the default) or full
    #[arg(long, value_name = "LEVEL", env = "ASSAY_PRIVACY", value_parser = word::<Privacy>)]
    privacy: Option<Privacy>,
    /// Also wait for approval at these, of plan, cleaning, model and overspend
    #[arg(long, value_name = "PAUSES", value_delimiter = ',', value_parser = word::<Pause>)]
    pause: Vec<Pause>,
    /// For the split and the search [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    #[command(flatten)]
    reading: Reading,
}

fn capacity(text: &str) -> Result<Policy, &'static str> {
    let policy = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse().ok().map(|percent: f64| Policy::Share { share: percent / 100.0 }),
        None => text.trim().parse().ok().map(|rows| Policy::Capacity { rows }),
    };
    let is_finite = |policy: &Policy| !matches!(policy, Policy::Share { share } if !share.is_finite());
    policy.filter(is_finite).ok_or("give a number of rows, such as 200, or a share, such as 10%")
}

fn costs(text: &str) -> Result<Policy, &'static str> {
    let number = |part: &str| part.trim().parse::<f64>().ok().filter(|cost| cost.is_finite());
    let both = text.split_once(':').and_then(|(miss, false_alarm)| number(miss).zip(number(false_alarm)));
    both.map(|(miss, false_alarm)| Policy::Costs { miss, false_alarm }).ok_or("give two numbers, such as 5:1")
}

impl Choices {
    pub fn options(&self) -> RunOptions {
        self.over(&RunOptions {
            target: self.target.clone(),
            exclude: self.exclude.clone(),
            include: self.include.clone(),
            task: self.task,
            positive: self.positive.clone(),
            time: self.time.clone(),
            group: self.group.clone(),
            horizon: self.horizon,
            period: self.period,
            aggregate: self.aggregate,
            segments: self.segments,
            policy: self.capacity.or(self.costs),
            keep: self.keep.clone(),
            reading: self.reading.options(),
            joining: JoinOptions { rows_of: self.rows_of.clone(), on: self.join.clone() },
            max_cost_usd: self.max_cost,
            max_tokens: self.max_tokens,
            max_calls: self.max_calls,
            pauses: Pause::ALL.into_iter().filter(|pause| self.pause.contains(pause)).collect(),
            ..RunOptions::default()
        })
    }

    /// Sets the options that have a default, and so can be set back to it.
    pub fn over(&self, options: &RunOptions) -> RunOptions {
        RunOptions {
            time_budget_seconds: self.time_budget.unwrap_or(options.time_budget_seconds),
            privacy: self.privacy.unwrap_or(options.privacy),
            seed: self.seed.unwrap_or(options.seed),
            ..options.clone()
        }
    }
}
