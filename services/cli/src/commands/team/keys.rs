//! `keys`: through a server with an admin's key, or straight on the database.

use anyhow::Result;
use assay_api::{Keys, Team};
use assay_client::Method;
use assay_contracts::TenantId;
use assay_contracts::team::{CreatedKey, Key, NewKey};

use crate::args::team::KeysCommand;
use crate::backends::Backends;
use crate::commands::login_name;
use crate::office;
use crate::settings::Settings;
use crate::terminal::{self, minute};

pub async fn run(settings: &Settings, command: KeysCommand, tenant: Option<TenantId>) -> Result<()> {
    if let Some(server) = office::server(settings, tenant.as_ref()).await? {
        return match command {
            KeysCommand::Create { name, role, label } => {
                print_new(settings, &server.write(Method::POST, &["keys"], &NewKey { user: name, role, label }).await?)
            }
            KeysCommand::List => print_all(settings, server.list("keys").await?),
            KeysCommand::Revoke { id } => print_revoked(settings, &server.delete(&["keys", &id]).await?),
        };
    }
    let (database, by, local) = (Backends::new(settings)?.database().await?, login_name(), TenantId::local());
    let mut keys = Keys(&database).list().await?;
    keys.retain(|key| tenant.as_ref().is_none_or(|tenant| *tenant == key.tenant));
    let team = Team { database: &database, tenant: tenant.as_ref().unwrap_or(&local), by: &by };
    match command {
        KeysCommand::Create { name, role, label } => {
            print_new(settings, &team.enrol(&NewKey { user: name, role, label }).await?)
        }
        KeysCommand::List => print_all(settings, keys),
        KeysCommand::Revoke { id } => {
            let tenant = keys.iter().find(|key| key.id == id).map_or(team.tenant, |key| &key.tenant);
            print_revoked(settings, &Team { tenant, ..team }.revoke_key(&id).await?)
        }
    }
}

pub fn print_new(settings: &Settings, created: &CreatedKey) -> Result<()> {
    let Key { id, tenant, name, role, .. } = &created.record;
    terminal::note(format_args!("Created key {id} for {name} ({role}) in the tenant {tenant}. It is shown only once."));
    if settings.json { terminal::print_json(created) } else { terminal::print(&created.key) }
}

fn print_all(settings: &Settings, keys: Vec<Key>) -> Result<()> {
    if settings.json {
        return terminal::print_json(&keys);
    }
    let row = |Key { id, tenant, name, label, role, created_at, revoked_at }| {
        let revoked = revoked_at.map(minute).unwrap_or_default();
        [id, tenant.to_string(), name, role.to_string(), label.unwrap_or_default(), minute(created_at), revoked]
    };
    terminal::print_table(["Key", "Tenant", "User", "Role", "Label", "Created", "Revoked"], keys.into_iter().map(row))
}

fn print_revoked(settings: &Settings, key: &Key) -> Result<()> {
    if settings.json { terminal::print_json(key) } else { terminal::print(format_args!("Key {} is revoked.", key.id)) }
}
