//! What the operator lets a tenant's admin register. By default, nothing.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use assay_client::Refusal;
use assay_contracts::TenantId;
use assay_sources::{Dialect, Limits, Place, Source};
use serde::Deserialize;

const DEFAULT_PORT: u16 = 5432;
/// A database with all of these is some Assay's own.
const STATE_TABLES: &str = "('seaql_migrations', 'outbox', 'ledger', 'api_keys')";

/// `[sources]` in `assay.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSettings {
    /// Absolute paths of folders of SQLite files. `{tenant}` stands for the tenant's name.
    pub folders: Vec<String>,
    /// PostgreSQL servers, as `HOST` or `HOST:PORT`.
    pub hosts: Vec<String>,
}

pub(super) struct Rules {
    pub settings: SourceSettings,
    /// Never allowed, even inside an allowed folder.
    pub home: PathBuf,
}

impl Rules {
    /// The source, with any link resolved. Nothing that is not allowed is touched, not even to see if it exists.
    pub fn admit(&self, tenant: &TenantId, address: &str) -> Result<Source> {
        let source = Source::parse_foreign(address).map_err(invalid)?;
        match source.place() {
            Place::Server { host, port } if self.allows_host(host, port) => Ok(source),
            Place::Server { .. } => {
                Err(invalid("this server may not connect there; its operator can add the host to `[sources] hosts`"))
            }
            Place::File(path) => match self.allowed_file(tenant, path).as_deref().and_then(Path::to_str) {
                Some(path) => Source::parse_foreign(path).map_err(invalid),
                None => Err(invalid(
                    "there is no such file in the folders that this server may read; give an absolute path, or ask \
                     its operator to add the folder to `[sources] folders`",
                )),
            },
        }
    }

    fn allows_host(&self, host: &str, port: u16) -> bool {
        self.settings.hosts.iter().any(|allowed| {
            allowed.eq_ignore_ascii_case(&format!("{host}:{port}"))
                || (port == DEFAULT_PORT && allowed.eq_ignore_ascii_case(host))
        })
    }

    fn allowed_file(&self, tenant: &TenantId, path: &Path) -> Option<PathBuf> {
        let folders =
            self.settings.folders.iter().map(|folder| PathBuf::from(folder.replace("{tenant}", tenant.as_str())));
        let folders: Vec<_> = folders.filter(|folder| folder.is_absolute()).collect();
        let climbs = path.components().any(|part| part == Component::ParentDir);
        if climbs || !folders.iter().any(|folder| path.starts_with(folder)) {
            return None;
        }
        let real = path.canonicalize().ok()?;
        let is_in = |folder: &PathBuf| folder.canonicalize().is_ok_and(|folder| real.starts_with(folder));
        (folders.iter().any(is_in) && !is_in(&self.home)).then_some(real)
    }
}

/// It goes by the tables, because a database has many addresses.
pub(super) async fn refuse_own_state(source: &Source) -> Result<()> {
    let sql = match source.dialect() {
        Dialect::Postgres => {
            format!("SELECT count(DISTINCT relname) FROM pg_catalog.pg_class WHERE relname IN {STATE_TABLES}")
        }
        _ => format!("SELECT count(*) FROM sqlite_schema WHERE name IN {STATE_TABLES}"),
    };
    let found = source.query(&sql, &[], &Limits { seconds: 10, ..Limits::default() }).await.map_err(invalid)?;
    if found.number(0, 0) == Some(4.0) {
        return Err(invalid("this is Assay's own database, which holds every tenant's state"));
    }
    Ok(())
}

pub(super) fn invalid(why: impl ToString) -> anyhow::Error {
    Refusal::Invalid(why.to_string()).into()
}
