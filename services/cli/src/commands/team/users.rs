//! `users`: through a server with an admin's key, or straight on the database.

use anyhow::Result;
use assay_api::{Team, Tenants};
use assay_client::Method;
use assay_contracts::TenantId;
use assay_contracts::team::{NewUser, User, UserChange};

use crate::args::team::UsersCommand;
use crate::backends::Backends;
use crate::commands::login_name;
use crate::office;
use crate::settings::Settings;
use crate::terminal::{self, minute};

enum Request {
    List,
    Add(NewUser),
    Change(String, UserChange),
}

pub async fn run(settings: &Settings, command: UsersCommand, tenant: Option<TenantId>) -> Result<()> {
    let disabling = |disabled| UserChange { disabled: Some(disabled), ..UserChange::default() };
    let request = match command {
        UsersCommand::List => Request::List,
        UsersCommand::Add { name, role, email } => Request::Add(NewUser { name, email, role }),
        UsersCommand::Set { name, role, email } => Request::Change(name, UserChange { role, email, disabled: None }),
        UsersCommand::Disable { name } => Request::Change(name, disabling(true)),
        UsersCommand::Enable { name } => Request::Change(name, disabling(false)),
    };
    let users: Vec<User> = if let Some(server) = office::server(settings, tenant.as_ref()).await? {
        match &request {
            Request::List => server.list("users").await?,
            Request::Add(user) => vec![server.write(Method::POST, &["users"], user).await?],
            Request::Change(name, change) => vec![server.write(Method::PATCH, &["users", name], change).await?],
        }
    } else {
        let (database, tenant) = (Backends::new(settings)?.database().await?, tenant.unwrap_or_else(TenantId::local));
        Tenants(&database).get(&tenant).await?;
        let team = Team { database: &database, tenant: &tenant, by: &login_name() };
        match &request {
            Request::List => team.users().await?,
            Request::Add(user) => vec![team.add_user(user).await?],
            Request::Change(name, change) => vec![team.change_user(name, change).await?],
        }
    };
    match request {
        Request::List if settings.json => terminal::print_json(&users),
        _ if settings.json => terminal::print_json(&users[0]),
        _ if users.is_empty() => terminal::print("No users yet. `assay users add NAME --role admin` adds the first."),
        _ => terminal::print_table(["User", "Role", "E-mail", "Added", "Status"], users.into_iter().map(row)),
    }
}

fn row(User { name, email, role, created_at, disabled }: User) -> [String; 5] {
    let status = if disabled { "disabled" } else { "active" };
    [name, role.to_string(), email.unwrap_or_default(), minute(created_at), status.to_owned()]
}
