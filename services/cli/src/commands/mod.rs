//! One function for each command.

mod admin;
mod analyse;
mod decide;
mod doctor;
mod follow;
mod inspect;
mod keys;
mod serve;
mod tables;

use std::fs::File;
use std::path::Path;

use anyhow::Result;
use assay_contracts::request::Action;

use crate::args::Command;
use crate::failure::unusable;
use crate::settings::Settings;

pub async fn run(command: Command, settings: &Settings) -> Result<()> {
    match command {
        Command::Run(args) => analyse::run(settings, args).await,
        Command::Demo { out } => analyse::demo(settings, &out).await,
        Command::Plan(analysis) => analyse::plan(settings, analysis).await,
        Command::Profile { file } => tables::profile(settings, &file),
        Command::Clean { file, out } => tables::clean(settings, &file, &out).await,
        Command::Predict { dir, file } => tables::predict(settings, &dir, &file).await,
        Command::Runs { limit } => inspect::runs(settings, limit).await,
        Command::Show { run, out } => inspect::show(settings, &run, out.as_deref()).await,
        Command::Answer { decision, choice, yes } => {
            decide::respond(settings, decision, Action::Answer { choice }, yes).await
        }
        Command::Approve(decision) => decide::respond(settings, decision, Action::Approve, false).await,
        Command::Reject { decision, reason, changes } => {
            let action = changes.map_or(Action::Reject { reason }, |note| Action::RequestChanges { note });
            decide::respond(settings, decision, action, false).await
        }
        Command::Cancel { run } => decide::cancel(settings, &run).await,
        Command::Doctor { fix } => doctor::run(settings, fix).await,
        Command::Python { arguments } => doctor::python(&arguments),
        Command::Up(ports) => serve::up(settings, ports).await,
        Command::Keys(command) => keys::run(settings, command).await,
        Command::Serve(args) => serve::serve(settings, args).await,
        Command::Admin(command) => admin::run(settings, command).await,
    }
}

/// Before anything is set up or started for it.
fn check_readable(file: &Path) -> Result<()> {
    let why = match File::open(file) {
        Ok(_) if file.is_dir() => "it is a folder; name a file in it".to_owned(),
        Ok(_) => return Ok(()),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            "there is no such file; check the path".to_owned()
        }
        Err(error) => error.kind().to_string(),
    };
    Err(unusable(format!("cannot read {}: {why}", file.display())))
}
