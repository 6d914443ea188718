//! `admin`: an operator's commands on a deployment's broker and database.

use anyhow::{Result, ensure};
use assay_contracts::wording::counted;
use assay_db::resealing;

use crate::args::AdminCommand;
use crate::backends::Backends;
use crate::failure::unusable;
use crate::session::deployment_bus;
use crate::settings::Settings;
use crate::terminal;

pub async fn run(settings: &Settings, command: AdminCommand) -> Result<()> {
    match command {
        AdminCommand::Reseal => reseal(settings).await,
        AdminCommand::DeadLetters { limit } => match deployment_bus(settings).await?.dead_letters(limit).await? {
            letters if settings.json => terminal::print_json(&letters),
            letters if letters.is_empty() => terminal::print("No dead letters."),
            letters => terminal::print_table(
                ["Number", "Queue", "Reason"],
                letters.into_iter().map(|letter| [letter.number.to_string(), letter.queue, letter.reason]),
            ),
        },
        AdminCommand::Redrive { numbers } => {
            let bus = deployment_bus(settings).await?;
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

async fn reseal(settings: &Settings) -> Result<()> {
    if settings.server.is_some() {
        return Err(unusable("this is the operator's command, and works on the server's own database; drop --server"));
    }
    let backends = Backends::new(settings)?;
    let sealer = backends.sealer()?.ok_or_else(|| unusable("set ASSAY_SECRET_KEY to NEW,OLD"))?;
    let done = resealing::reseal(&backends.database().await?, &sealer).await?;
    let said = format!("Encrypted {} under the first key.", counted(done.resealed, "secret"));
    terminal::report(settings.json, &done, said)?;
    let left = counted(done.unreadable, "secret");
    ensure!(done.unreadable == 0, "no key in ASSAY_SECRET_KEY opens {left}; add the old key after a comma, and repeat");
    Ok(())
}
