//! The `assay` command: a client, a private copy of every service, or chosen services of a deployment.

mod args;
mod broker;
mod commands;
mod demo_data;
mod failure;
mod home;
mod run_folder;
mod services;
mod session;
mod settings;
mod setup;
mod terminal;

use assay_telemetry::Audience;
use clap::Parser;

use crate::args::{Cli, Command};
use crate::settings::Settings;

#[tokio::main]
async fn main() {
    let cli = Cli::parse();
    assay_telemetry::init(if matches!(cli.command, Command::Serve(_)) { Audience::Operator } else { Audience::Person });
    let status = match Settings::load(cli.global) {
        Ok(settings) => match commands::run(cli.command, &settings).await {
            Ok(()) => 0,
            Err(error) => failure::report(&error, Some(&settings.home)),
        },
        Err(error) => failure::report(&error, None),
    };
    // Returning would wait for blocking work, such as a prompt, that nobody needs any more.
    std::process::exit(status);
}
