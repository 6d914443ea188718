//! The registry of a tenant's tools: publishing, enabling and finding them.

mod checks;
mod meter;
mod running;

use anyhow::Result;
use assay_agent::Workbench;
use assay_client::Refusal;
use assay_contracts::library::ToolsFound;
use assay_contracts::tool::{NewTool, Tool, ToolManifest, ToolState};
use assay_contracts::{Digest, Millis, TenantId};
use assay_db::Database;
use assay_db::audit::{self, Act};
use assay_db::entities::tool::{Column, Entity, Model};
use sea_orm::sea_query::Expr;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, PaginatorTrait, QueryFilter,
    QueryOrder, Select,
};

pub use self::meter::ToolCall;
pub use self::running::bench;
use crate::search::matching;

const MOST_VERSIONS: u64 = 500;
const MOST_FOUND: usize = 4;

pub struct Tools<'a> {
    pub database: &'a Database,
    pub tenant: &'a TenantId,
    pub now: Millis,
}

fn package(row: &Model) -> Result<NewTool> {
    Ok(serde_json::from_str(&row.package)?)
}

fn searched(manifest: &ToolManifest) -> String {
    format!("{} {}", manifest.name, manifest.description)
}

impl Tools<'_> {
    /// Stores it only if every example holds in the sandbox. Publishing the very same again is no error.
    pub async fn publish(&self, bench: &Workbench, new: &NewTool, by: &str) -> Result<Tool> {
        checks::package(new)?;
        let (id, json) = (new.manifest.id(), serde_json::to_string(new)?);
        if !self.is_published(&**self.database, new).await? {
            running::verify(bench, new).await?;
            let transaction = audit::begin(self.database, self.tenant).await?;
            if !self.is_published(&transaction, new).await? {
                let row = Model {
                    tenant: self.tenant.to_string(),
                    id: id.clone(),
                    name: new.manifest.name.clone(),
                    package: json,
                    published_by: by.to_owned(),
                    published_at: self.now,
                    enabled_at: None,
                };
                self.record(&transaction, "tool_published", &row, by).await?;
                Entity::insert(row.into_active_model()).exec_without_returning(&transaction).await?;
            }
            transaction.commit().await?;
        }
        self.get(&id).await
    }

    /// An error if it neither is nor may be.
    async fn is_published(&self, connection: &impl ConnectionTrait, new: &NewTool) -> Result<bool> {
        let id = new.manifest.id();
        match self.all().filter(Column::Id.eq(&id)).one(connection).await? {
            Some(row) if package(&row)? == *new => Ok(true),
            Some(_) => Err(Refusal::Conflict(format!("{id} is published and cannot change; raise its version")).into()),
            None if self.all().count(connection).await? >= MOST_VERSIONS => {
                let why = format!("the tenant has {MOST_VERSIONS} versions of tools, the most that it may; remove one");
                Err(Refusal::OverQuota(why).into())
            }
            None => Ok(false),
        }
    }

    /// By name, newest first; or those that match `words`, best first.
    pub async fn list(&self, words: Option<&str>) -> Result<Vec<Tool>> {
        let rows =
            self.all().order_by_asc(Column::Name).order_by_desc(Column::PublishedAt).all(&**self.database).await?;
        let mut tools = Vec::new();
        for row in rows {
            tools.push(self.describe(row).await?);
        }
        Ok(matching(words, tools, |tool| searched(&tool.manifest)))
    }

    pub async fn get(&self, id: &str) -> Result<Tool> {
        self.describe(self.row(&**self.database, id).await?).await
    }

    /// Enabling a version disables the tool's others, and forgets its failures.
    pub async fn set_enabled(&self, id: &str, is_enabled: bool, by: &str) -> Result<Tool> {
        let transaction = audit::begin(self.database, self.tenant).await?;
        let row = self.row(&transaction, id).await?;
        let set = |time: Option<Millis>| {
            Entity::update_many().filter(Column::Tenant.eq(&row.tenant)).col_expr(Column::EnabledAt, Expr::value(time))
        };
        if is_enabled {
            set(None).filter(Column::Name.eq(&row.name)).exec(&transaction).await?;
        }
        set(is_enabled.then_some(self.now)).filter(Column::Id.eq(&row.id)).exec(&transaction).await?;
        self.record(&transaction, if is_enabled { "tool_enabled" } else { "tool_disabled" }, &row, by).await?;
        transaction.commit().await?;
        self.get(&row.id).await
    }

    pub async fn remove(&self, id: &str, by: &str) -> Result<Tool> {
        let tool = self.get(id).await?;
        let transaction = audit::begin(self.database, self.tenant).await?;
        let row = self.row(&transaction, &tool.id).await?;
        self.record(&transaction, "tool_removed", &row, by).await?;
        Entity::delete_by_id((row.tenant, row.id)).exec(&transaction).await?;
        transaction.commit().await?;
        Ok(tool)
    }

    /// For an agent: only those that it can call now.
    pub async fn find(&self, words: &str) -> Result<ToolsFound> {
        let mut cards = Vec::new();
        for row in self.enabled().order_by_asc(Column::Name).all(&**self.database).await? {
            if !self.is_broken(&**self.database, &row).await? {
                cards.push(package(&row)?.manifest);
            }
        }
        let in_all = cards.len() as u32;
        let found = matching(Some(words), cards, searched);
        Ok(ToolsFound { tools: found.into_iter().take(MOST_FOUND).map(Into::into).collect(), in_all })
    }

    fn all(&self) -> Select<Entity> {
        Entity::find().filter(Column::Tenant.eq(self.tenant.as_str()))
    }

    fn enabled(&self) -> Select<Entity> {
        self.all().filter(Column::EnabledAt.is_not_null())
    }

    async fn row(&self, connection: &impl ConnectionTrait, id: &str) -> Result<Model> {
        let is_id =
            id.split_once('@').is_some_and(|(name, version)| checks::is_name(name) && checks::is_version(version));
        let found = if is_id { self.all().filter(Column::Id.eq(id)).one(connection).await? } else { None };
        let unknown = || format!("there is no tool {id:?}; name it as NAME@VERSION, as `assay tools list` does");
        found.ok_or_else(|| Refusal::NotFound(unknown()).into())
    }

    async fn describe(&self, row: Model) -> Result<Tool> {
        let state = match row.enabled_at {
            None => ToolState::Verified,
            Some(_) if self.is_broken(&**self.database, &row).await? => ToolState::Bypassed,
            Some(_) => ToolState::Enabled,
        };
        let (NewTool { manifest, code }, meter) = (package(&row)?, self.meter(&row).await?);
        Ok(Tool {
            id: row.id,
            state,
            manifest,
            code,
            published_by: row.published_by,
            published_at: row.published_at,
            meter,
        })
    }

    async fn record(
        &self,
        transaction: &DatabaseTransaction,
        action: &'static str,
        row: &Model,
        by: &str,
    ) -> Result<()> {
        let digest = Digest::of(&row.package);
        audit::append(transaction, self.tenant, Act::new(action).about(digest.as_str()).by(by)).await
    }
}
