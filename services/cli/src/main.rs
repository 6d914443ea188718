//! The `assay` command: a client, a private copy of every service, or chosen services of a deployment.

mod args;
mod backends;
mod broker;
mod commands;
mod custody;
mod demo_data;
mod failure;
mod home;
mod input;
mod monitor;
mod office;
mod prompts;
mod registrar;
mod run_folder;
mod scoring;
mod services;
mod session;
mod settings;
mod setup;
mod terminal;

use assay_telemetry::Audience;

use crate::args::{Cli, Command};
use crate::services::Service;
use crate::settings::Settings;

#[tokio::main]
async fn main() {
    let cli = Cli::read();
    assay_agent::declare_version(concat!(env!("CARGO_PKG_VERSION"), "+", env!("ASSAY_FINGERPRINT")));
    assay_agent::declare_prompts(prompts::BUILT_IN);
    #[expect(deprecated, reason = "the post-quantum provider would add minutes of C to every first build")]
    rustls::crypto::ring::default_provider().install_default().expect("the first to install one");
    let (audience, name) = match &cli.command {
        Command::Serve(args) => (Audience::Operator, format!("assay-{}", Service::label(&args.services))),
        Command::Up(_) => (Audience::Host, "assay".to_owned()),
        _ => (Audience::Person, "assay".to_owned()),
    };
    let status =
        match assay_telemetry::init(audience, &name).and_then(|exporter| Ok((exporter, Settings::load(cli.global)?))) {
            Ok((exporter, settings)) => {
                let outcome = commands::run(cli.command, &settings).await;
                tokio::task::block_in_place(|| exporter.finish());
                outcome.map_or_else(|error| failure::report(&error, Some(&settings.home)), |()| 0)
            }
            Err(error) => failure::report(&error, None),
        };
    // Returning would wait for blocking work, such as a prompt, that nobody needs any more.
    std::process::exit(status);
}
