//! The commands of approvers, and of the admins who set their rules.

use std::path::PathBuf;

use assay_contracts::audit::AuditHead;
use assay_contracts::channel::ChannelKind;
use assay_contracts::correction::Correction;
use assay_contracts::oversight::{ApprovalPolicy, Pause};
use assay_contracts::plan::Task;
use assay_contracts::profile::ColumnType;
use clap::{Args, Subcommand};

use super::team::Whose;
use super::{DecisionArgs, word};

const UNITS: [(char, u32); 5] = [('w', 604_800), ('d', 86_400), ('h', 3600), ('m', 60), ('s', 1)];

#[derive(Subcommand)]
pub enum OversightCommand {
    /// List what waits for a person, oldest first; or summarise what one run waits on
    Approvals {
        /// The run's id, or its first characters
        run: Option<String>,
        #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=100))]
        limit: u32,
    },
    /// Keep others from deciding on a run while you review it
    Claim {
        #[command(flatten)]
        claim: ClaimArgs,
        /// Only extend a claim that you still hold
        #[arg(long)]
        renew: bool,
    },
    /// Give up your claim on a run
    Release {
        #[command(flatten)]
        claim: ClaimArgs,
        /// End someone else's claim; for admins
        #[arg(long)]
        force: bool,
    },
    /// Correct a run that waits for approval. A fork with the corrections takes its place
    Edit(Box<EditArgs>),
    /// Withdraw a published report, for good. Its bytes stay as they are
    Withdraw {
        /// The run's id, or its first characters
        run: String,
        #[command(flatten)]
        why: Grounds,
    },
    /// Mark a published report as superseded by another
    Supersede {
        /// The run's id, or its first characters
        run: String,
        /// The run whose report takes its place
        successor: String,
        #[command(flatten)]
        why: Grounds,
    },
    /// Show the tenant's approval policy, or change the parts that you name
    Policy(PolicyArgs),
    /// Manage the webhooks, Slack channels and e-mail addresses that are notified
    Channels {
        #[command(subcommand)]
        command: ChannelsCommand,
        #[command(flatten)]
        whose: Whose,
    },
    /// Export or check the tenant's audit trail
    Audit {
        #[command(subcommand)]
        command: AuditCommand,
        #[command(flatten)]
        whose: Whose,
    },
}

#[derive(Args)]
pub struct ClaimArgs {
    /// The run's id, or its first characters
    pub run: String,
    /// The name to act under [default: your login]
    #[arg(long = "as", value_name = "NAME")]
    pub by: Option<String>,
}

#[derive(Args)]
pub struct Grounds {
    /// Why, for whoever opens the report
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
    #[command(flatten)]
    pub whose: Whose,
}

#[derive(Args)]
pub struct EditArgs {
    #[command(flatten)]
    pub decision: DecisionArgs,
    /// The column to predict, forecast or break down
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    /// binary, multiclass, regression, forecast, segmentation or explain
    #[arg(long, value_parser = word::<Task>)]
    task: Option<Task>,
    /// The class that counts as the event
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// The column that orders rows in time
    #[arg(long, value_name = "COL")]
    time: Option<String>,
    /// The column that ties rows to one entity
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    /// Leave a column out (repeats)
    #[arg(long, value_name = "COL")]
    exclude: Vec<String>,
    /// Use a column that was left out (repeats)
    #[arg(long, value_name = "COL")]
    include: Vec<String>,
    /// Read a column as integer, float, boolean, category, text, date, datetime or time (repeats)
    #[arg(long = "type", value_name = "COL=TYPE", value_parser = column_and_type)]
    retype: Vec<(String, ColumnType)>,
    /// Repair nothing in this column (repeats)
    #[arg(long, value_name = "COL")]
    keep: Vec<String>,
}

fn column_and_type(text: &str) -> Result<(String, ColumnType), String> {
    let (column, kind) = text.rsplit_once('=').ok_or("name the column first, as in zip=category")?;
    Ok((column.to_owned(), word(kind.trim()).map_err(|error| error.to_string())?))
}

impl EditArgs {
    pub fn corrections(&self) -> Vec<Correction> {
        let mut all = Vec::from_iter(self.target.clone().map(|column| Correction::Target { column }));
        all.extend(self.task.map(|task| Correction::Task { task }));
        all.extend(self.positive.clone().map(|label| Correction::Positive { label }));
        all.extend(self.time.clone().map(|column| Correction::Time { column }));
        all.extend(self.group.clone().map(|column| Correction::Group { column }));
        all.extend(self.exclude.iter().cloned().map(|column| Correction::Exclude { column }));
        all.extend(self.include.iter().cloned().map(|column| Correction::Include { column }));
        all.extend(self.retype.iter().cloned().map(|(column, to)| Correction::Retype { column, to }));
        all.extend(self.keep.iter().cloned().map(|column| Correction::Keep { column }));
        all
    }
}

#[derive(Args)]
pub struct PolicyArgs {
    /// Also pause at these, of plan, cleaning, model and overspend
    #[arg(long, value_name = "PAUSES", value_delimiter = ',', value_parser = word::<Pause>)]
    pause: Vec<Pause>,
    /// No longer pause at these
    #[arg(long, value_name = "PAUSES", value_delimiter = ',', value_parser = word::<Pause>)]
    pub no_pause: Vec<Pause>,
    /// Whether whoever started or edited a run is kept from approving it
    #[arg(long, value_name = "on|off", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    four_eyes: Option<bool>,
    /// How long a claim lasts, such as 30m
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    lease: Option<u32>,
    /// When a request escalates, such as 3d; or never
    #[arg(long, value_name = "TIME", value_parser = wait)]
    escalate_after: Option<Wait>,
    /// When a request expires, such as 6w; or never
    #[arg(long, value_name = "TIME", value_parser = wait)]
    expire_after: Option<Wait>,
    #[command(flatten)]
    pub whose: Whose,
}

/// In seconds; None for ever.
#[derive(Clone, Copy)]
struct Wait(Option<u32>);

impl PolicyArgs {
    pub fn over(&self, policy: &ApprovalPolicy) -> ApprovalPolicy {
        let pauses = policy.pauses.iter().chain(&self.pause).filter(|pause| !self.no_pause.contains(pause));
        ApprovalPolicy {
            pauses: pauses.copied().collect(),
            four_eyes: self.four_eyes.unwrap_or(policy.four_eyes),
            lease_seconds: self.lease.unwrap_or(policy.lease_seconds),
            escalate_after_seconds: self.escalate_after.map_or(policy.escalate_after_seconds, |wait| wait.0),
            expire_after_seconds: self.expire_after.map_or(policy.expire_after_seconds, |wait| wait.0),
        }
    }
}

fn seconds(text: &str) -> Result<u32, &'static str> {
    let read = |(unit, length): (char, u32)| text.trim().strip_suffix(unit)?.parse::<u32>().ok()?.checked_mul(length);
    UNITS.into_iter().find_map(read).ok_or("give a whole number and one of the units s, m, h, d and w, such as 3d")
}

fn wait(text: &str) -> Result<Wait, &'static str> {
    Ok(Wait(if text == "never" { None } else { Some(seconds(text)?) }))
}

/// As the flags take it.
pub fn time_in_words(seconds: Option<u32>) -> String {
    let fits =
        |(unit, length): (char, u32)| seconds.filter(|it| it % length == 0).map(|it| format!("{}{unit}", it / length));
    UNITS.into_iter().find_map(fits).unwrap_or_else(|| "never".to_owned())
}

#[derive(Subcommand)]
pub enum ChannelsCommand {
    /// Add a channel. A webhook's secret is printed once
    Add {
        /// webhook, slack or email
        #[arg(value_parser = word::<ChannelKind>)]
        kind: ChannelKind,
        /// A URL, or an e-mail address [default for email: the user's own; with no --user, every approver's]
        address: Option<String>,
        /// Carry one-time links that decide in this user's name
        #[arg(long, value_name = "NAME")]
        user: Option<String>,
        /// Tell it only of requests that have escalated or expired
        #[arg(long)]
        escalations_only: bool,
    },
    /// List the channels
    List,
    /// Remove a channel, and void the links that it carried
    Remove { id: String },
    /// Give a webhook a new secret. The old one signs too, for a day
    Rotate { id: String },
    /// Queue a test message, and enable the channel if it was disabled
    Test { id: String },
    /// List a channel's latest messages, and why any failed
    Deliveries { id: String },
}

#[derive(Subcommand)]
pub enum AuditCommand {
    /// Print every entry, one JSON object a line
    Export,
    /// Find an entry that was edited, removed or moved, and print the trail's head
    Check {
        /// An export to check, in place of the live trail
        file: Option<PathBuf>,
        /// The head that an earlier check printed; the trail must still pass through it
        #[arg(long, value_name = "NUMBER:HASH", value_parser = head)]
        head: Option<AuditHead>,
    },
}

fn head(text: &str) -> Result<AuditHead, &'static str> {
    let parts = text.trim().split_once(':').and_then(|(number, hash)| number.parse().ok().zip(hash.parse().ok()));
    let head = parts.map(|(sequence, hash)| AuditHead { sequence, hash }).filter(|head| head.sequence > 0);
    head.ok_or("give it as `assay audit check` printed it: a number, a colon and 64 hexadecimal digits")
}
