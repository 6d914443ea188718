//! Where state is kept: in the home, or in the PostgreSQL and S3 servers that the settings name.

use anyhow::{Context, Result};
use assay_analyst::registry::Registry;
use assay_artifacts::Store;
use assay_db::{Database, Sealer};
use tokio::sync::OnceCell;

use crate::failure::unusable;
use crate::home::{Home, Scratch};
use crate::settings::Settings;

/// Each is opened on first use, so a process needs only the credentials of what its services touch.
pub struct Backends<'a> {
    /// None for state that is thrown away.
    settings: Option<&'a Settings>,
    pub home: Home,
    database: OnceCell<Database>,
    store: OnceCell<Store>,
    pub scratch: Scratch,
}

impl<'a> Backends<'a> {
    pub fn new(settings: &'a Settings) -> Result<Self> {
        let home = Home::open(&settings.home)?;
        Ok(Self {
            settings: Some(settings),
            scratch: home.scratch()?,
            home,
            database: OnceCell::new(),
            store: OnceCell::new(),
        })
    }

    /// For work that belongs to no run.
    pub fn throwaway(settings: &'a Settings) -> Result<Self> {
        let lasting = Self::new(settings)?;
        Ok(Self { settings: None, home: Home::open(lasting.scratch.path())?, ..lasting })
    }

    pub async fn database(&self) -> Result<Database> {
        let open = async || match self.settings.and_then(|settings| settings.database_url.as_ref()) {
            Some(url) => Database::postgres(url).await,
            None => Database::sqlite(&self.home.path().join("assay.db")).await,
        };
        self.database.get_or_try_init(open).await.cloned()
    }

    pub async fn store(&self) -> Result<Store> {
        let open = async || match self.settings.map(Settings::s3).transpose()?.flatten() {
            Some(options) => Store::s3(&options, &self.scratch.path().join("artifacts"))
                .await
                .context("cannot open the store that ASSAY_ARTIFACTS_URL names"),
            None => Ok(Store::folder(&self.home.path().join("artifacts"))?),
        };
        self.store.get_or_try_init(open).await.cloned()
    }

    /// None when the state is shared and no key is set: a key generated here would be this machine's alone.
    pub fn sealer(&self) -> Result<Option<Sealer>> {
        match self.settings {
            Some(Settings { secret_key: Some(keys), .. }) => {
                Sealer::from_keys(keys).map(Some).map_err(|error| unusable(format!("ASSAY_SECRET_KEY: {error}")))
            }
            Some(Settings { database_url: Some(_), .. }) => Ok(None),
            _ => Sealer::from_file(&self.home.path().join("secret.key")).map(Some),
        }
    }

    pub async fn registry(&self) -> Result<Registry> {
        let allowed = self.settings.map(|settings| settings.sources.clone()).unwrap_or_default();
        Ok(Registry::new(self.database().await?, self.sealer()?, allowed, self.home.path().to_owned()))
    }

    /// Those that have been opened.
    pub fn in_use(&self) -> (Option<Database>, Option<Store>) {
        (self.database.get().cloned(), self.store.get().cloned())
    }
}
