//! `admin`: an operator's commands on a deployment's broker.

use anyhow::Result;

use crate::args::AdminCommand;
use crate::session::deployment_bus;
use crate::settings::Settings;
use crate::terminal;

pub async fn run(settings: &Settings, command: AdminCommand) -> Result<()> {
    let bus = deployment_bus(settings).await?;
    match command {
        AdminCommand::DeadLetters { limit } => match bus.dead_letters(limit).await? {
            letters if settings.json => terminal::print_json(&letters),
            letters if letters.is_empty() => terminal::print("No dead letters."),
            letters => terminal::print_table(
                ["Number", "Queue", "Reason"],
                letters.into_iter().map(|letter| [letter.number.to_string(), letter.queue, letter.reason]),
            ),
        },
        AdminCommand::Redrive { numbers } => {
            for number in &numbers {
                bus.redrive(*number).await?;
            }
            if settings.json {
                terminal::print_json(&serde_json::json!({"redriven": numbers}))
            } else {
                terminal::print(format_args!("Redrove {}.", numbers.len()))
            }
        }
    }
}
