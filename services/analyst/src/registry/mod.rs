//! The databases that each tenant may ask about. A request names one of them, and never a host or a path.
//!
//! An address is encrypted before it is stored, and leaves this module only inside a [`Source`], which shows no
//! credential.

mod rules;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use assay_client::Refusal;
use assay_contracts::source::{NewSource, RegisteredSource};
use assay_contracts::wording::word;
use assay_contracts::{Digest, SourceName, TenantId};
use assay_db::audit::{self, Act};
use assay_db::entities::source::{Column, Entity, Model};
use assay_db::{Database, Sealer};
use assay_sources::{Place, Source};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter};

pub use rules::SourceSettings;
use rules::{Rules, invalid};

const LONGEST_ADDRESS: usize = 4096;

/// Who registers a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Registrar {
    /// Someone at the machine's own command line, who can read its files anyway.
    Operator,
    /// A tenant's admin, through the API. The operator's [`SourceSettings`] bind them.
    Admin,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Registry {
    database: Database,
    /// None on a deployment that was given no key.
    sealer: Option<Sealer>,
    rules: Arc<Rules>,
}

impl Registry {
    pub fn new(database: Database, sealer: Option<Sealer>, settings: SourceSettings, home: PathBuf) -> Self {
        Self { database, sealer, rules: Arc::new(Rules { settings, home }) }
    }

    /// Connects first, so that a wrong address is never stored.
    pub async fn add(
        &self,
        tenant: &TenantId,
        new: &NewSource,
        by: &str,
        registrar: Registrar,
    ) -> Result<RegisteredSource> {
        let taken = || Refusal::Conflict(format!("there is already a source {}; remove it first", new.name));
        if self.row(tenant, &new.name).await?.is_some() {
            return Err(taken().into());
        }
        let row = self.examine(tenant, new, by, registrar).await?;
        let unless_taken = OnConflict::columns([Column::Tenant, Column::Name]).do_nothing().to_owned();
        let transaction = self.database.write().await?;
        let insert = Entity::insert(row.clone().into_active_model()).on_conflict(unless_taken);
        if insert.exec_without_returning(&transaction).await? == 0 {
            return Err(taken().into());
        }
        record(transaction, tenant, "source_added", &new.name, by).await?;
        describe(row)
    }

    /// Registers an address from the command line under a name made from it, so that its conversations can go on later.
    pub async fn remember(&self, tenant: &TenantId, address: &str, by: &str) -> Result<SourceName> {
        let address = absolute(address)?;
        let name = derived_name(&Source::parse(&address).map_err(invalid)?)?;
        let row = self.examine(tenant, &NewSource { name: name.clone(), address }, by, Registrar::Operator).await?;
        let mut renewal = OnConflict::columns([Column::Tenant, Column::Name]);
        renewal.update_columns([Column::SealedAddress, Column::ByOperator, Column::Warnings]);
        Entity::insert(row.into_active_model()).on_conflict(renewal).exec_without_returning(&*self.database).await?;
        Ok(name)
    }

    /// The operator's rules are applied again, because they or the file's links may have changed.
    pub async fn open(&self, tenant: &TenantId, name: &SourceName) -> Result<Source> {
        let row = self.row(tenant, name).await?.ok_or_else(|| missing(name))?;
        let registrar = if row.by_operator { Registrar::Operator } else { Registrar::Admin };
        let address = self.sealer()?.open(&row.seal_context(), &row.sealed_address).map_err(|error| {
            invalid(format!("the source {name} cannot be opened: {error}; restore the key, or register it again"))
        })?;
        self.source(tenant, &address, registrar)
    }

    /// By name.
    pub async fn list(&self, tenant: &TenantId) -> Result<Vec<RegisteredSource>> {
        let mut rows = Entity::find().filter(Column::Tenant.eq(tenant.as_str())).all(&*self.database).await?;
        rows.sort_by(|one, other| one.name.cmp(&other.name));
        rows.into_iter().map(describe).collect()
    }

    pub async fn find(&self, tenant: &TenantId, name: &SourceName) -> Result<Option<RegisteredSource>> {
        self.row(tenant, name).await?.map(describe).transpose()
    }

    /// Its conversations keep their answers, and can ask no more.
    pub async fn remove(&self, tenant: &TenantId, name: &SourceName, by: &str) -> Result<RegisteredSource> {
        let row = self.row(tenant, name).await?.ok_or_else(|| missing(name))?;
        let transaction = self.database.write().await?;
        if Entity::delete_by_id((tenant.to_string(), name.to_string())).exec(&transaction).await?.rows_affected == 0 {
            return Err(missing(name));
        }
        record(transaction, tenant, "source_removed", name, by).await?;
        describe(row)
    }

    async fn row(&self, tenant: &TenantId, name: &SourceName) -> Result<Option<Model>> {
        Ok(Entity::find_by_id((tenant.to_string(), name.to_string())).one(&*self.database).await?)
    }

    fn sealer(&self) -> Result<&Sealer> {
        self.sealer.as_ref().ok_or_else(|| {
            invalid("a source's address is kept encrypted, and there is no key: set ASSAY_SECRET_KEY to what `openssl rand -hex 32` prints")
        })
    }

    fn source(&self, tenant: &TenantId, address: &str, registrar: Registrar) -> Result<Source> {
        match registrar {
            Registrar::Operator => Source::parse(address).map_err(invalid),
            Registrar::Admin => self.rules.admit(tenant, address),
        }
    }

    async fn examine(&self, tenant: &TenantId, new: &NewSource, by: &str, registrar: Registrar) -> Result<Model> {
        if new.address.len() > LONGEST_ADDRESS {
            return Err(invalid(format!("an address may have at most {LONGEST_ADDRESS} bytes")));
        }
        let address = if registrar == Registrar::Operator { absolute(&new.address)? } else { new.address.clone() };
        let source = self.source(tenant, &address, registrar)?;
        let sealer = self.sealer()?;
        let warnings = source.check().await.map_err(invalid)?;
        if registrar == Registrar::Admin {
            rules::refuse_own_state(&source).await?;
        }
        let row = Model {
            tenant: tenant.to_string(),
            name: new.name.to_string(),
            engine: word(source.dialect()),
            label: source.label(),
            sealed_address: String::new(),
            by_operator: registrar == Registrar::Operator,
            warnings: serde_json::to_string(&warnings)?,
            created_by: by.to_owned(),
            created_at: assay_bus::now(),
        };
        Ok(Model { sealed_address: sealer.seal(&row.seal_context(), &address)?, ..row })
    }
}

/// Commits, with an entry in the audit trail. The trail is never erased, so it gets only the name's digest.
async fn record(
    transaction: DatabaseTransaction,
    tenant: &TenantId,
    action: &'static str,
    name: &SourceName,
    by: &str,
) -> Result<()> {
    let subject = Digest::of(name.as_str());
    audit::append(&transaction, tenant, Act::new(action).about(subject.as_str()).by(by)).await?;
    Ok(transaction.commit().await?)
}

/// A later process may have another working folder.
fn absolute(address: &str) -> Result<String> {
    let source = Source::parse(address).map_err(invalid)?;
    let Place::File(path) = source.place() else { return Ok(address.to_owned()) };
    let path = std::path::absolute(path).map_err(invalid)?;
    path.to_str().map(str::to_owned).context("the path of a SQLite file must be UTF-8")
}

/// As in `shop-3fa2c19e07b4`.
fn derived_name(source: &Source) -> Result<SourceName> {
    let label = source.label().to_ascii_lowercase();
    let stem = label.split('.').next().unwrap_or_default().split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut stem = stem.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    stem.truncate(40);
    let stem = if stem.is_empty() { "database" } else { &stem };
    Ok(format!("{stem}-{}", Digest::of(source.identity()).short()).parse()?)
}

fn missing(name: &SourceName) -> anyhow::Error {
    Refusal::NotFound(format!("there is no source {name}; `assay sources list` shows those that are registered")).into()
}

fn describe(row: Model) -> Result<RegisteredSource> {
    Ok(RegisteredSource {
        name: row.name.parse()?,
        engine: row.engine,
        label: row.label,
        warnings: serde_json::from_str(&row.warnings)?,
        created_by: row.created_by,
        created_at: row.created_at,
    })
}
