//! The arguments of `memory`, `tools`, `prompts` and `rollout`.

use std::path::PathBuf;

use assay_contracts::memory::Importance;
use assay_contracts::profile::ColumnType;
use assay_contracts::{MemoryId, RunId};
use clap::{ArgGroup, Args, Subcommand};

use super::reading::for_column;
use super::team::Whose;
use super::word;

#[derive(Subcommand)]
pub enum ImprovingCommand {
    /// Manage the definitions, corrections and queries that Assay remembers
    Memory {
        #[command(subcommand)]
        command: Option<MemoryCommand>,
    },
    /// Manage your team's own Python tools, which agents can call
    Tools {
        #[command(subcommand)]
        command: Option<ToolsCommand>,
        #[command(flatten)]
        whose: Whose,
    },
    /// Get the built-in prompts, to change them
    #[command(subcommand)]
    Prompts(PromptsCommand),
    /// Try other prompts or another model on a share of runs, in the database that the settings name
    #[command(subcommand)]
    Rollout(RolloutCommand),
}

#[derive(Subcommand)]
pub enum MemoryCommand {
    /// List your memories and your team's, newest first
    List {
        /// Only those that share a word with this
        words: Option<String>,
    },
    /// Remember a definition, a query or a correction to a column
    Add(Box<NewMemoryArgs>),
    /// Change a memory, which also renews it
    Edit {
        id: MemoryId,
        #[arg(long)]
        text: Option<String>,
        /// A remembered query's SQL
        #[arg(long, value_name = "QUERY")]
        sql: Option<String>,
        /// low, normal, high, or pinned: always recalled, and never evicted
        #[arg(long, value_parser = word::<Importance>)]
        importance: Option<Importance>,
        /// Share it with your team
        #[arg(long)]
        team: bool,
        /// Make it yours alone
        #[arg(long, conflicts_with = "team")]
        personal: bool,
    },
    /// Erase a memory, or all of yours
    #[command(group = ArgGroup::new("which").required(true))]
    Forget {
        #[arg(group = "which")]
        id: Option<MemoryId>,
        /// All your own, and the key that they are under
        #[arg(long, group = "which")]
        all: bool,
        /// With --all, the team's instead
        #[arg(long, conflicts_with = "id")]
        team: bool,
    },
}

#[derive(Args)]
#[command(group = ArgGroup::new("correction").requires("run"), group = ArgGroup::new("kind"))]
pub struct NewMemoryArgs {
    /// A definition, the question that a query answers, or the reason for a correction
    #[arg(required_unless_present_any = ["approve", "run"])]
    pub text: Option<String>,
    /// For everyone in your tenant, not only you
    #[arg(long)]
    pub team: bool,
    /// low, normal, high, or pinned: always recalled, and never evicted
    #[arg(long, value_parser = word::<Importance>, default_value = "normal")]
    pub importance: Importance,
    /// Your own query, which answers TEXT
    #[arg(long, value_name = "QUERY", group = "kind")]
    pub sql: Option<String>,
    /// Approve the query of this conversation's last turn
    #[arg(long, value_name = "CONVERSATION", group = "kind")]
    pub approve: Option<RunId>,
    /// With --approve, an earlier turn
    #[arg(long, value_name = "N", requires = "approve")]
    pub turn: Option<u32>,
    /// A correction is offered for files with this run's columns
    #[arg(long, group = "kind", requires = "correction")]
    pub run: Option<String>,
    /// The correction: leave a column out
    #[arg(long, value_name = "COL", group = "correction")]
    pub exclude: Option<String>,
    /// Use a column that would be left out
    #[arg(long, value_name = "COL", group = "correction")]
    pub include: Option<String>,
    /// Repair nothing in a column
    #[arg(long, value_name = "COL", group = "correction")]
    pub keep: Option<String>,
    /// Read a column as this type
    #[arg(long = "type", value_name = "COL=TYPE", value_parser = for_column::<ColumnType>, group = "correction")]
    pub kind_of: Option<(String, ColumnType)>,
}

#[derive(Subcommand)]
pub enum ToolsCommand {
    /// Write a working tool to start from: tool.json and tool.py
    New { dir: PathBuf },
    /// Run a tool's examples in the sandbox, and publish it if they hold
    Publish {
        /// The folder with tool.json and tool.py
        dir: PathBuf,
    },
    /// List every version, with this month's calls
    List {
        /// Only those that share a word with this
        words: Option<String>,
    },
    /// Print a tool's manifest and code
    Show {
        #[arg(value_name = "NAME@VERSION")]
        tool: String,
    },
    /// Let agents call this version, in place of any other
    Enable {
        #[arg(value_name = "NAME@VERSION")]
        tool: String,
    },
    /// Take a tool away from agents
    Disable {
        #[arg(value_name = "NAME@VERSION")]
        tool: String,
    },
    /// Remove a version
    Remove {
        #[arg(value_name = "NAME@VERSION")]
        tool: String,
    },
}

#[derive(Subcommand)]
pub enum PromptsCommand {
    /// Write every prompt to a folder. Edit some, and pass the folder as --prompts
    Export { dir: PathBuf },
}

#[derive(Subcommand)]
pub enum RolloutCommand {
    /// Send a share of new runs to a candidate
    #[command(group = ArgGroup::new("change").required(true).multiple(true))]
    Start {
        /// What to call it: lowercase letters, digits and hyphens
        name: RunId,
        /// Such as 10%
        #[arg(long, value_parser = share)]
        share: f64,
        /// The candidate model, as PROVIDER/NAME. It replaces the one that --model or the settings name
        #[arg(long, value_name = "MODEL", group = "change")]
        candidate: Option<String>,
        /// The candidate prompts, from `assay prompts export`
        #[arg(long, value_name = "DIR", group = "change")]
        prompts: Option<PathBuf>,
    },
    /// Change the candidate's share
    Share {
        #[arg(value_parser = share)]
        share: f64,
    },
    /// Send no more runs to the candidate
    Back,
    /// Show what each edition has produced: each rollout, each model, and the playbooks
    List,
    /// List an edition's runs, of every tenant
    Runs { edition: String },
    /// Withdraw an edition's published reports, and cancel its unfinished runs
    Withdraw {
        edition: String,
        /// For the reports' readers
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// Run an edition's work again without it. Each new report waits for a person to sign it
    Rerun { edition: String },
}

fn share(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    percent
        .filter(|percent| (0.0..=100.0).contains(percent))
        .map(|percent| percent / 100.0)
        .ok_or("give from 0% to 100%")
}
