//! The commands about tenants, users, keys, usage and erasure.

mod datasets;
mod erase;
mod keys;
mod search;
mod tenants;
mod usage;
mod users;

use anyhow::Result;

use crate::args::team::TeamCommand;
use crate::settings::Settings;

pub async fn run(settings: &Settings, command: TeamCommand) -> Result<()> {
    match command {
        TeamCommand::Search(args) => search::run(settings, args).await,
        TeamCommand::Datasets(whose) => datasets::run(settings, whose.tenant.as_ref()).await,
        TeamCommand::Erase(args) => erase::run(settings, args).await,
        TeamCommand::Usage(args) => usage::run(settings, args).await,
        TeamCommand::Quotas(whose) => usage::quotas(settings, whose.tenant.as_ref()).await,
        TeamCommand::Users { command, whose } => users::run(settings, command, whose.tenant).await,
        TeamCommand::Keys { command, whose } => keys::run(settings, command, whose.tenant).await,
        TeamCommand::Tenants(command) => tenants::run(settings, command).await,
        TeamCommand::Gc => erase::collect(settings).await,
    }
}
