//! One function for each command.

mod admin;
mod analyse;
mod approvals;
mod ask;
mod audit;
mod channels;
mod clean;
mod decide;
mod diff;
mod doctor;
mod eval;
mod follow;
mod fork;
mod improving;
mod inspect;
mod oversight;
mod predict;
mod profile;
mod replay;
mod serve;
mod sources;
mod steps;
mod team;
mod verify;

use anyhow::Result;
use assay_contracts::request::Action;

pub use self::follow::login_name;
use crate::args::{Cli, Command};
use crate::settings::Settings;
use crate::terminal;

pub async fn run(command: Command, settings: &Settings) -> Result<()> {
    match command {
        Command::Run(args) => analyse::run(settings, args).await,
        Command::Demo { out } => analyse::demo(settings, &out).await,
        Command::Ask(args) => ask::ask(settings, *args).await,
        Command::Conversations { id, limit } => ask::conversations(settings, id.as_deref(), limit).await,
        Command::Plan(analysis) => analyse::plan(settings, analysis).await,
        Command::Profile { file, reading } => profile::run(settings, &file, &reading.options()),
        Command::Clean(args) => clean::run(settings, args).await,
        Command::Predict { dir, files, reading } => predict::run(settings, &dir, &files, &reading.options()).await,
        Command::Verify(args) => verify::run(settings, args).await,
        Command::Replay(args) => replay::run(settings, args).await,
        Command::Eval(args) => eval::run(settings, *args).await,
        Command::Runs { limit } => inspect::runs(settings, limit).await,
        Command::Show { run, out } => inspect::show(settings, &run, out.as_deref()).await,
        Command::Steps { run, step, prompts } => steps::run(settings, &run, step.as_deref(), prompts).await,
        Command::Fork(args) => fork::run(settings, *args).await,
        Command::Diff { before, after } => diff::run(settings, [before, after]).await,
        Command::Answer { decision, choice, yes } => {
            decide::respond(settings, decision, Action::Answer { choice }, yes).await
        }
        Command::Approve(decision) => decide::respond(settings, decision, Action::Approve, false).await,
        Command::Reject { decision, reason, changes, stage } => {
            let action = changes.map_or(Action::Reject { reason }, |note| Action::RequestChanges { note, stage });
            decide::respond(settings, decision, action, false).await
        }
        Command::Oversight(command) => oversight::run(settings, command).await,
        Command::Cancel { run } => decide::cancel(settings, &run).await,
        Command::Doctor { fix } => doctor::run(settings, fix).await,
        Command::Python { arguments } => doctor::python(&arguments),
        Command::Up(ports) => serve::up(settings, ports).await,
        Command::Sources(args) => sources::run(settings, args).await,
        Command::Team(command) => team::run(settings, command).await,
        Command::Improving(command) => improving::run(settings, command).await,
        Command::Serve(args) => serve::serve(settings, args).await,
        Command::Admin(command) => admin::run(settings, command).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::described(), "assay", &mut script);
            terminal::print(String::from_utf8(script)?.trim_end())
        }
    }
}
