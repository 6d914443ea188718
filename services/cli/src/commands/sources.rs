//! `sources`: through a server with an admin's key, or straight on the database.

use anyhow::Result;
use assay_analyst::registry::Registrar;
use assay_api::Tenants;
use assay_client::Method;
use assay_contracts::source::{NewSource, RegisteredSource};
use assay_contracts::{SourceName, TenantId};

use crate::args::sources::{SourcesArgs, SourcesCommand};
use crate::backends::Backends;
use crate::commands::login_name;
use crate::office;
use crate::settings::Settings;
use crate::terminal::{self, minute};

enum Request {
    List,
    Add(NewSource),
    Remove(SourceName),
}

pub async fn run(settings: &Settings, SourcesArgs { command, whose }: SourcesArgs) -> Result<()> {
    let request = match command {
        SourcesCommand::List => Request::List,
        SourcesCommand::Add { name, address } if address == "-" => {
            let line = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
            Request::Add(NewSource { name, address: line.trim().to_owned() })
        }
        SourcesCommand::Add { name, address } => Request::Add(NewSource { name, address }),
        SourcesCommand::Remove { name } => Request::Remove(name),
    };
    let sources = send(settings, &request, whose.tenant).await?;
    if let Request::Add(_) = request {
        sources.iter().flat_map(|source| &source.warnings).for_each(terminal::warning);
    }
    match request {
        Request::List if settings.json => terminal::print_json(&sources),
        _ if settings.json => terminal::print_json(&sources[0]),
        Request::Add(new) => terminal::print(format_args!("Registered. Ask about it with `assay ask {}`.", new.name)),
        Request::Remove(name) => terminal::print(format_args!("The source {name} is removed.")),
        Request::List if sources.is_empty() => {
            terminal::print("No sources yet. `assay sources add NAME ADDRESS` adds one.")
        }
        Request::List => {
            terminal::print_table(["Source", "Engine", "Database", "Added", "By"], sources.into_iter().map(row))
        }
    }
}

async fn send(settings: &Settings, request: &Request, tenant: Option<TenantId>) -> Result<Vec<RegisteredSource>> {
    if let Some(server) = office::server(settings, tenant.as_ref()).await? {
        return Ok(match request {
            Request::List => server.list("sources").await?,
            Request::Add(new) => vec![server.write(Method::POST, &["sources"], new).await?],
            Request::Remove(name) => vec![server.delete(&["sources", name.as_str()]).await?],
        });
    }
    let backends = Backends::new(settings)?;
    if let Some(tenant) = &tenant {
        Tenants(&backends.database().await?).get(tenant).await?;
    }
    let (registry, tenant, by) = (backends.registry().await?, tenant.unwrap_or_else(TenantId::local), login_name());
    Ok(match request {
        Request::List => registry.list(&tenant).await?,
        Request::Add(new) => vec![registry.add(&tenant, new, &by, Registrar::Operator).await?],
        Request::Remove(name) => vec![registry.remove(&tenant, name, &by).await?],
    })
}

fn row(source: RegisteredSource) -> [String; 5] {
    [source.name.to_string(), source.engine, source.label, minute(source.created_at), source.created_by]
}
