//! The arguments of the commands about tenants, users, keys, usage and erasure.

use assay_contracts::TenantId;
use assay_contracts::record::Proposer;
use assay_contracts::stage::Stage;
use assay_contracts::team::Role;
use assay_contracts::usage::Month;
use clap::{Args, Subcommand, ValueEnum};

use super::word;

#[derive(Subcommand)]
pub enum TeamCommand {
    /// Search the steps of every run
    Search(SearchArgs),
    /// List the datasets that Assay keeps
    Datasets(Whose),
    /// Erase a dataset, a run or a tenant, with all that derives from it
    Erase(EraseArgs),
    /// Report a month's usage, by user, run and model
    Usage(UsageArgs),
    /// Show how much of each quota is used
    Quotas(Whose),
    /// Manage a tenant's users
    Users {
        #[command(subcommand)]
        command: UsersCommand,
        #[command(flatten)]
        whose: Whose,
    },
    /// Manage the API's keys
    Keys {
        #[command(subcommand)]
        command: KeysCommand,
        #[command(flatten)]
        whose: Whose,
    },
    /// Manage tenants and their limits, in the database that the settings name
    #[command(subcommand)]
    Tenants(TenantsCommand),
    /// Apply retention, finish erasures and remove unused artifacts now, for every tenant
    Gc,
}

#[derive(Args)]
pub struct Whose {
    /// As the operator, on the database that the settings name, even with a server set [default: your key's, or local]
    #[arg(long, global = true)]
    pub tenant: Option<TenantId>,
}

#[derive(Subcommand)]
pub enum UsersCommand {
    /// Add a user
    Add {
        /// Their runs and decisions are recorded under it, and it cannot be changed
        name: String,
        /// viewer, analyst, approver or admin
        #[arg(long)]
        role: Role,
        /// Where requests for their decision are sent
        #[arg(long, value_name = "ADDRESS")]
        email: Option<String>,
    },
    /// List the users
    List,
    /// Change a user's role or address
    #[command(arg_required_else_help = true)]
    Set {
        name: String,
        /// viewer, analyst, approver or admin
        #[arg(long, required_unless_present = "email")]
        role: Option<Role>,
        /// Empty removes it
        #[arg(long, value_name = "ADDRESS")]
        email: Option<String>,
    },
    /// Refuse a user's keys and sessions from now on
    Disable { name: String },
    /// Accept them again
    Enable { name: String },
}

#[derive(Subcommand)]
pub enum KeysCommand {
    /// Make a key, and print it once
    Create {
        /// Its user. An operator's command makes the user, and the tenant, if they are missing
        name: String,
        /// At most the user's [default: the user's; for a new user admin if they are the first, else approver]
        #[arg(long)]
        role: Option<Role>,
        /// What it is for
        #[arg(long, value_name = "TEXT")]
        label: Option<String>,
    },
    /// List keys; for an operator who names no tenant, those of every tenant
    List,
    /// Refuse a key from now on
    Revoke {
        /// As `assay keys list` shows it
        id: String,
    },
}

#[derive(Subcommand)]
pub enum TenantsCommand {
    /// Make a tenant
    Create {
        /// Lowercase letters, digits and dashes
        name: TenantId,
        /// Also add this user as its admin, and print their key
        #[arg(long, value_name = "NAME")]
        admin: Option<String>,
        #[command(flatten)]
        limits: LimitArgs,
    },
    /// List the tenants and their limits
    List,
    /// Change a tenant's limits
    Set {
        name: TenantId,
        #[command(flatten)]
        limits: LimitArgs,
    },
}

#[derive(Args)]
pub struct LimitArgs {
    /// The most that it may store, or none
    #[arg(long, value_name = "MB", value_parser = bound)]
    pub max_storage_mb: Option<Bound>,
    /// The most runs that it may have queued or at work, or none
    #[arg(long, value_name = "RUNS", value_parser = bound)]
    pub max_runs: Option<Bound>,
    /// Erase ended runs, published ones too, and unused datasets after this long, or none
    #[arg(long, value_name = "DAYS", value_parser = bound)]
    pub retention_days: Option<Bound>,
}

#[derive(Clone, Copy)]
pub struct Bound(pub Option<u32>);

fn bound(text: &str) -> Result<Bound, &'static str> {
    match text.parse() {
        _ if text == "none" => Ok(Bound(None)),
        Ok(0) | Err(_) => Err("give a whole number above zero, or none"),
        Ok(number) => Ok(Bound(Some(number))),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Erased {
    Dataset,
    Run,
    Tenant,
}

#[derive(Args)]
pub struct EraseArgs {
    pub kind: Erased,
    /// An id or its first characters, a tenant's name, or for a dataset the file itself
    pub which: String,
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub whose: Whose,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Grouping {
    User,
    Run,
    Model,
}

#[derive(Args)]
pub struct UsageArgs {
    /// In UTC [default: this month]
    #[arg(long, value_name = "YYYY-MM")]
    pub month: Option<Month>,
    /// One line for each user, run or model [default: for each of their combinations]
    #[arg(long)]
    pub by: Option<Grouping>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    #[command(flatten)]
    pub whose: Whose,
}

#[derive(Args)]
pub struct SearchArgs {
    /// Text in a step's name, its code, or the reason that it was turned down
    pub text: Option<String>,
    /// profile, plan, clean, explore, model or interpret
    #[arg(long, value_parser = word::<Stage>)]
    pub stage: Option<Stage>,
    /// playbook, model or person
    #[arg(long, value_parser = word::<Proposer>)]
    pub proposer: Option<Proposer>,
    /// Only steps that were turned down
    #[arg(long)]
    pub rejected: bool,
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: u32,
    #[command(flatten)]
    pub whose: Whose,
}
