//! `tenants`: an operator's commands, which go straight to the database.

use anyhow::Result;
use assay_api::{Team, Tenants};
use assay_contracts::team::{NewKey, Role, Tenant, TenantLimits};
use assay_contracts::usage::Resource;

use super::keys;
use crate::args::team::{Bound, LimitArgs, TenantsCommand};
use crate::backends::Backends;
use crate::commands::login_name;
use crate::settings::Settings;
use crate::terminal::{self, minute};

pub async fn run(settings: &Settings, command: TenantsCommand) -> Result<()> {
    let database = Backends::new(settings)?.database().await?;
    let tenants = Tenants(&database);
    let tenant = match command {
        TenantsCommand::List if settings.json => return terminal::print_json(&tenants.list().await?),
        TenantsCommand::List => return print(tenants.list().await?),
        TenantsCommand::Create { name, admin, limits } => {
            let tenant = tenants.create(&name, limits.over(TenantLimits::default())).await?;
            if let Some(user) = admin {
                let team = Team { database: &database, tenant: &name, by: &login_name() };
                return keys::print_new(
                    settings,
                    &team.enrol(&NewKey { user, role: Some(Role::Admin), label: None }).await?,
                );
            }
            tenant
        }
        TenantsCommand::Set { name, limits } => {
            tenants.limit(&name, limits.over(tenants.get(&name).await?.limits)).await?
        }
    };
    if settings.json { terminal::print_json(&tenant) } else { print(vec![tenant]) }
}

impl LimitArgs {
    fn over(&self, before: TenantLimits) -> TenantLimits {
        let bytes = |Bound(megabytes)| megabytes.map(|megabytes| u64::from(megabytes) << 20);
        TenantLimits {
            max_storage_bytes: self.max_storage_mb.map_or(before.max_storage_bytes, bytes),
            max_concurrent_runs: self.max_runs.map_or(before.max_concurrent_runs, |Bound(runs)| runs),
            retention_days: self.retention_days.map_or(before.retention_days, |Bound(days)| days),
        }
    }
}

fn print(tenants: Vec<Tenant>) -> Result<()> {
    let row = |Tenant { name, created_at, limits, erased_at }| {
        let [storage, runs, days] = [
            limits.max_storage_bytes.map(|bytes| Resource::StorageBytes.amount(bytes as f64)),
            limits.max_concurrent_runs.map(|runs| runs.to_string()),
            limits.retention_days.map(|days| days.to_string()),
        ]
        .map(|limit| limit.unwrap_or_else(|| "no limit".to_owned()));
        [name.to_string(), storage, runs, days, minute(created_at), erased_at.map(minute).unwrap_or_default()]
    };
    terminal::print_table(
        ["Tenant", "Storage", "Runs at once", "Days kept", "Created", "Erased"],
        tenants.into_iter().map(row),
    )
}
