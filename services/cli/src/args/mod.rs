//! The command line.

mod asking;
mod choices;
mod evaluating;
mod examples;
pub mod improving;
mod oversight;
mod reading;
mod repeating;
pub mod sources;
pub mod team;

use std::net::SocketAddr;
use std::path::PathBuf;

use assay_contracts::stage::Stage;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use serde::de::DeserializeOwned;

pub use self::asking::AskArgs;
pub use self::choices::Choices;
pub use self::evaluating::EvalArgs;
pub use self::oversight::{
    AuditCommand, ChannelsCommand, ClaimArgs, EditArgs, Grounds, OversightCommand, PolicyArgs, time_in_words,
};
pub use self::reading::Reading;
pub use self::repeating::{ReplayArgs, VerifyArgs};
use crate::services::Service;

#[derive(Parser)]
#[command(
    name = "assay",
    version,
    about = "Turns a dataset and a goal into an analysis that you can sign. Start with `assay demo`, or:\n  \
             assay run customers.csv --goal \"Which customers will leave, and why?\"",
    after_help = "`assay COMMAND --help` gives its flags, with examples."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

impl Cli {
    pub fn described() -> clap::Command {
        Self::command().mut_subcommands(examples::with_examples)
    }

    /// Exits on bad usage, and after `--help`.
    pub fn read() -> Self {
        Self::from_arg_matches(&Self::described().get_matches()).unwrap_or_else(|error| error.exit())
    }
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
    /// Ask questions about a file, a database or a run, in plain words or in SQL
    Ask(Box<AskArgs>),
    /// List conversations, newest first, or show one
    Conversations {
        /// A conversation's id, or its first characters
        id: Option<String>,
        #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=100))]
        limit: u32,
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
        /// The folder that `assay run` wrote, or the run's id
        dir: PathBuf,
        /// The new rows, and the tables that the run joined to them
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        reading: Reading,
    },
    /// Check a run folder: its digests and signature, and every number, by running its code again
    Verify(VerifyArgs),
    /// Run an analysis again from its recorded model replies, at no cost
    Replay(ReplayArgs),
    /// Score a model, or a change of prompts, on cases whose truth is known
    Eval(Box<EvalArgs>),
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
    /// List a run's steps, or print one's code or prompts
    Steps {
        /// The run's id, or its first characters
        run: String,
        /// Print this step's Python
        step: Option<String>,
        /// Print what the language model was told, and what it replied
        #[arg(long)]
        prompts: bool,
    },
    /// Run again with a correction, keeping the stages that it does not touch
    Fork(Box<ForkArgs>),
    /// Show what changed between two runs: data, prompts, code, findings, scores and cost
    Diff {
        /// A run's id or folder
        before: String,
        /// Another
        after: String,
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
    /// Approve what a run waits on. At its report, that signs it and publishes it
    Approve(DecisionArgs),
    /// End a run that waits for approval, or send it back with a note
    Reject {
        #[command(flatten)]
        decision: DecisionArgs,
        /// Why, for the record
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        /// Keep the run open, and have the paused stage done again with this note
        #[arg(long, value_name = "TEXT", conflicts_with = "reason")]
        changes: Option<String>,
        /// Send the note to an earlier stage: plan, clean or model
        #[arg(long, requires = "changes", value_parser = word::<Stage>)]
        stage: Option<Stage>,
    },
    #[command(flatten)]
    Oversight(OversightCommand),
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
    /// Run the jobs' Python interpreter, unconfined: for a run's notebook
    Python {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// Run every service with the web pages and the HTTP API, on loopback
    Up(Ports),
    /// Manage the databases that questions can name
    Sources(sources::SourcesArgs),
    #[command(flatten)]
    Team(team::TeamCommand),
    #[command(flatten)]
    Improving(improving::ImprovingCommand),
    /// Run services of a deployment, on the broker that ASSAY_NATS_URL names
    Serve(ServeArgs),
    /// An operator's commands, on the broker and the database that the settings name
    #[command(subcommand)]
    Admin(AdminCommand),
    /// Print a script that completes commands and flags in your shell
    Completions { shell: clap_complete::Shell },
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
    /// Apply the corrections that are remembered for files with these columns
    #[arg(long)]
    pub remembered: bool,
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
    /// Use these prompts in place of the built-in ones; see `assay prompts export`
    #[arg(long, value_name = "DIR")]
    pub prompts: Option<PathBuf>,
    #[command(flatten)]
    pub choices: Choices,
}

#[derive(Args)]
pub struct ForkArgs {
    /// The run's id, or its first characters
    pub run: String,
    /// Another goal. The flags that said how the old one was meant, such as --target, are dropped
    #[arg(long, value_name = "TEXT")]
    pub goal: Option<String>,
    /// A newer file, in place of the run's (repeats)
    #[arg(long, value_name = "FILE")]
    pub file: Vec<PathBuf>,
    /// Your own Python for a step that `assay steps` lists; with no FILE, drops it again (repeats)
    #[arg(long, value_name = "STEP=FILE", value_parser = step_and_file)]
    pub code: Vec<(String, Option<PathBuf>)>,
    /// Apply the remembered corrections that the run was offered
    #[arg(long)]
    pub remembered: bool,
    /// Use the playbooks, though the run used a language model
    #[arg(long)]
    pub no_model: bool,
    /// Use the model that --model or the settings name, in place of the run's
    #[arg(long, conflicts_with = "no_model")]
    pub with_model: bool,
    /// Where to write the report [default: under assay-out]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Take the best option of each question, and sign the report in your name, unread
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub choices: Choices,
}

fn step_and_file(text: &str) -> Result<(String, Option<PathBuf>), &'static str> {
    let (step, file) = text.split_once('=').ok_or("name the step first, as in 'cleaning recipe=recipe.py'")?;
    Ok((step.trim().to_lowercase(), (!file.is_empty()).then(|| file.into())))
}

/// A value as the API spells it.
fn word<T: DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(text.into())
}

#[derive(Args)]
pub struct DecisionArgs {
    /// The run's id, or its first characters
    pub run: String,
    /// The name to decide under [default: your login]
    #[arg(long = "as", value_name = "NAME")]
    pub by: Option<String>,
    /// Refuse unless the run still waits on the digest that starts so
    #[arg(long, value_name = "DIGEST")]
    pub saw: Option<String>,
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
    /// Encrypt every stored secret under the first key in ASSAY_SECRET_KEY, so that the others can be dropped
    Reseal,
}
