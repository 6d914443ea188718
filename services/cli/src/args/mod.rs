//! The command line.

mod reading;

use std::net::SocketAddr;
use std::path::PathBuf;

use assay_contracts::TenantId;
use assay_contracts::joining::JoinOptions;
use assay_contracts::plan::{Aggregate, Period, Policy, Task};
use assay_contracts::spec::{Privacy, RunOptions};
use clap::{Args, Parser, Subcommand};
use serde::de::DeserializeOwned;

pub use self::reading::Reading;
use crate::services::Service;

/// Turns a dataset and a goal into an analysis that you can sign.
#[derive(Parser)]
#[command(
    name = "assay",
    version,
    after_help = "Start with `assay demo`, or:\n  assay run customers.csv --goal \"Which customers will leave, and why?\""
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Show what the Python jobs print
    #[arg(long, short, global = true)]
    pub verbose: bool,
    /// The folder that holds runs [default: ~/.local/share/assay]
    #[arg(long, global = true, env = "ASSAY_HOME", value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// The language model, as PROVIDER/NAME. Without one, nothing leaves this machine
    #[arg(long, global = true, env = "ASSAY_MODEL")]
    pub model: Option<String>,
    /// Keep runs on this server, with the key in ASSAY_API_KEY
    #[arg(long, global = true, env = "ASSAY_SERVER", value_name = "URL")]
    pub server: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Analyse a file. Run again after an interruption, it continues
    Run(RunArgs),
    /// Analyse a generated customer table that hides a leak
    Demo {
        /// Where to write the table and the report
        #[arg(long, value_name = "DIR", default_value = "assay-out/demo")]
        out: PathBuf,
    },
    /// Show how a goal would be read, without analysing anything
    Plan(Analysis),
    /// Show how a file is read, and what each column holds
    Profile {
        /// A table, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        reading: Reading,
    },
    /// Clean a file, keeping every row and column
    Clean(CleanArgs),
    /// Score a new file with a run's model, as CSV on standard output
    Predict {
        /// The folder that `assay run` wrote
        dir: PathBuf,
        /// The new rows, and the tables that the run joined to them
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        reading: Reading,
    },
    /// List runs, newest first
    Runs {
        #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=100))]
        limit: u32,
    },
    /// Show a run: its stages, its answer and who decided what
    Show {
        /// The run's id, or its first characters
        run: String,
        /// Also write the run's folder here
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Answer a run's question, and continue the run
    Answer {
        #[command(flatten)]
        decision: DecisionArgs,
        /// One of the options, or its number
        choice: String,
        /// Also sign the report in your name, unread
        #[arg(long, short)]
        yes: bool,
    },
    /// Sign a run's draft, and publish it
    Approve(DecisionArgs),
    /// Turn a run's draft down, or send it back to its writer
    Reject {
        #[command(flatten)]
        decision: DecisionArgs,
        /// Why, for the record
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        /// Keep the run open, and have the report written again with this note
        #[arg(long, value_name = "TEXT", conflicts_with = "reason")]
        changes: Option<String>,
    },
    /// Stop a run for good
    Cancel {
        /// The run's id, or its first characters
        run: String,
    },
    /// Check what Assay needs on this machine
    Doctor {
        /// Get what is missing. Needs no root, and starts no system service
        #[arg(long)]
        fix: bool,
    },
    /// Run the jobs' Python interpreter, unconfined, for the project's own checks
    #[command(hide = true)]
    Python {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// Run every service with the HTTP API, on loopback
    Up(Ports),
    /// Manage the API's keys, in the database that the settings name
    #[command(subcommand)]
    Keys(KeysCommand),
    /// Run services of a deployment, on the broker that ASSAY_NATS_URL names
    Serve(ServeArgs),
    /// An operator's commands, on the broker that ASSAY_NATS_URL names
    #[command(subcommand)]
    Admin(AdminCommand),
}

#[derive(Args)]
pub struct CleanArgs {
    /// A table, or - for standard input
    pub file: PathBuf,
    /// A .csv or .parquet file
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Also fill the gaps, by each column's stated strategy
    #[arg(long)]
    pub impute: bool,
    /// Also write each changed cell and its rule to this .csv or .parquet file
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// Repair nothing in this column (repeats)
    #[arg(long, value_name = "COL")]
    pub keep: Vec<String>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct RunArgs {
    /// Where to write the report [default: assay-out/NAME-RUN]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Take the best option of each question, and sign the report in your name, unread
    #[arg(long, short)]
    pub yes: bool,
    /// Start a new run even if the same one is already published
    #[arg(long)]
    pub again: bool,
    #[command(flatten)]
    pub analysis: Analysis,
}

#[derive(Args)]
pub struct Analysis {
    /// Delimited text, a workbook, Parquet or JSON, packed or not; - for standard input. Several are joined
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// What you want to know, in plain words
    #[arg(long, value_name = "TEXT")]
    pub goal: String,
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
    /// How values combine in a forecast or a breakdown: sum or mean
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
    /// Sizes the model search
    #[arg(long, value_name = "SECONDS", default_value_t = RunOptions::default().time_budget_seconds)]
    time_budget: u32,
    /// The most to spend on the language model
    #[arg(long, value_name = "USD")]
    max_cost: Option<f64>,
    /// The most tokens that the language model may read and write
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The most requests to the language model, retries included [default: 80]
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,
    /// What the language model may see: schema (no values), masked (no personal data) or full
    #[arg(long, value_name = "LEVEL", env = "ASSAY_PRIVACY", default_value = "masked", value_parser = word::<Privacy>)]
    privacy: Privacy,
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    #[command(flatten)]
    reading: Reading,
}

/// A value as the API spells it.
fn word<T: DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(text.into())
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

impl Analysis {
    pub fn options(&self) -> RunOptions {
        RunOptions {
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
            time_budget_seconds: self.time_budget,
            max_cost_usd: self.max_cost,
            max_tokens: self.max_tokens,
            max_calls: self.max_calls,
            privacy: self.privacy,
            seed: self.seed,
        }
    }
}

#[derive(Args)]
pub struct DecisionArgs {
    /// The run's id, or its first characters
    pub run: String,
    /// The name to decide under [default: your login]
    #[arg(long = "as", value_name = "NAME")]
    pub by: Option<String>,
    /// Where to write the report [default: where the run last wrote it]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct ServeArgs {
    #[arg(required = true, value_name = "SERVICE")]
    pub services: Vec<Service>,
    /// Run the sandbox pool even where it cannot have both walls
    #[arg(long, env = "ASSAY_ALLOW_WEAK_SANDBOX")]
    pub allow_weak_sandbox: bool,
    #[command(flatten)]
    pub ports: Ports,
}

#[derive(Args)]
pub struct Ports {
    /// Where the API listens
    #[arg(long, env = "ASSAY_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:8420")]
    pub listen: SocketAddr,
    /// Where to serve /healthz, /readyz and /metrics
    #[arg(long, env = "ASSAY_MONITOR", value_name = "ADDRESS")]
    pub monitor: Option<SocketAddr>,
}

#[derive(Subcommand)]
pub enum KeysCommand {
    /// Make a key, and print it once
    Create {
        /// Whose it is. Decisions are made under this name
        name: String,
        /// Lowercase letters, digits and dashes. A tenant exists once it has a key
        #[arg(long, default_value = "local")]
        tenant: TenantId,
    },
    /// List the keys of every tenant
    List,
    /// Refuse a key from now on
    Revoke {
        /// As `assay keys list` shows it
        id: String,
    },
}

#[derive(Subcommand)]
pub enum AdminCommand {
    /// List the messages that no worker could handle
    DeadLetters {
        #[arg(long, default_value_t = 100)]
        limit: usize,
    },
    /// Put dead letters back on their queues
    Redrive {
        #[arg(required = true, value_name = "NUMBER")]
        numbers: Vec<u64>,
    },
}
