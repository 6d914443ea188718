//! `keys`: an operator's commands, which go straight to the database.

use anyhow::Result;
use assay_api::Keys;
use serde_json::json;

use crate::args::KeysCommand;
use crate::backends::Backends;
use crate::settings::Settings;
use crate::terminal::{self, minute};

pub async fn run(settings: &Settings, command: KeysCommand) -> Result<()> {
    let database = Backends::new(settings)?.database().await?;
    let keys = Keys(&database);
    match command {
        KeysCommand::Create { tenant, name } => {
            let (key, secret) = keys.create(&tenant, &name).await?;
            terminal::note(format_args!("Created key {} for the tenant {tenant}. It is shown only once.", key.id));
            let mut document = json!(key);
            document["key"] = json!(secret);
            if settings.json { terminal::print_json(&document) } else { terminal::print(secret) }
        }
        KeysCommand::List if settings.json => terminal::print_json(&keys.list().await?),
        KeysCommand::List => {
            let rows = keys.list().await?.into_iter().map(|key| {
                [key.id, key.tenant, key.name, minute(key.created_at), key.revoked_at.map(minute).unwrap_or_default()]
            });
            terminal::print_table(["Key", "Tenant", "Name", "Created", "Revoked"], rows)
        }
        KeysCommand::Revoke { id } => {
            let key = keys.revoke(&id).await?;
            if settings.json {
                terminal::print_json(&key)
            } else {
                terminal::print(format_args!("Key {} is revoked.", key.id))
            }
        }
    }
}
