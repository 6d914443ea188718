//! Settings: flags, then the environment, then `assay.toml`.

use std::fmt::Display;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::Result;
use assay_llm_gateway::GatewaySettings;
use assay_orchestrator::Capacity;
use assay_sandbox_pool::Isolation;
use serde::Deserialize;

use crate::args::Global;
use crate::failure::unusable;

const FILE: &str = "assay.toml";

pub struct Settings {
    pub json: bool,
    pub verbose: bool,
    pub home: PathBuf,
    pub model: Option<String>,
    /// A shared broker. Without one, each command starts its own.
    pub nats_url: Option<String>,
    pub nats_replicas: usize,
    /// None takes the strongest that works.
    pub sandbox: Option<Isolation>,
    pub sandbox_slots: usize,
    pub capacity: Capacity,
    pub gateway: GatewaySettings,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    model: Option<String>,
    nats_url: Option<String>,
    nats_replicas: Option<NonZero<usize>>,
    sandbox: Option<Isolation>,
    sandbox_slots: Option<NonZero<usize>>,
    stages_in_flight: Option<NonZero<u32>>,
    stages_per_tenant: Option<NonZero<u32>>,
    gateway: GatewaySettings,
}

impl Settings {
    /// Whether commands run the services themselves.
    pub fn is_standalone(&self) -> bool {
        self.nats_url.is_none()
    }

    pub fn load(global: Global) -> Result<Self> {
        let home = match global.home.filter(|home| !home.as_os_str().is_empty()) {
            Some(home) => std::path::absolute(home)?,
            None => default_home()?,
        };
        let file = [PathBuf::from(FILE), home.join(FILE)]
            .iter()
            .find(|path| path.exists())
            .map(|path| read(path))
            .transpose()?
            .unwrap_or_default();
        let sandbox = variable::<String>("ASSAY_SANDBOX")?.map(|name| serde_json::from_value(name.into()));
        let cores = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        Ok(Self {
            json: global.json,
            verbose: global.verbose,
            home,
            // An empty value switches off a model that the file names.
            model: global.model.or(file.model).filter(|model| !model.is_empty()),
            nats_url: variable("ASSAY_NATS_URL")?.or(file.nats_url),
            nats_replicas: variable("ASSAY_NATS_REPLICAS")?.or(file.nats_replicas).map_or(1, NonZero::get),
            sandbox: sandbox.transpose().map_err(|error| unusable(format!("ASSAY_SANDBOX: {error}")))?.or(file.sandbox),
            sandbox_slots: variable("ASSAY_SANDBOX_SLOTS")?.or(file.sandbox_slots).unwrap_or(cores).get(),
            capacity: Capacity {
                total: variable("ASSAY_STAGES_IN_FLIGHT")?.or(file.stages_in_flight).map_or(16, NonZero::get),
                per_tenant: variable("ASSAY_STAGES_PER_TENANT")?.or(file.stages_per_tenant).map_or(4, NonZero::get),
            },
            gateway: file.gateway,
        })
    }
}

fn variable<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>> {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    value.map(|value| value.parse().map_err(|error| unusable(format!("{name}: {error}")))).transpose()
}

fn read(path: &Path) -> Result<File> {
    let problem = |error: &dyn Display| unusable(format!("cannot read {}: {error}", path.display()));
    toml::from_str(&std::fs::read_to_string(path).map_err(|error| problem(&error))?).map_err(|error| problem(&error))
}

fn default_home() -> Result<PathBuf> {
    let data = variable::<PathBuf>("XDG_DATA_HOME")?.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    data.map(|data| data.join("assay"))
        .ok_or_else(|| unusable("there is no home folder to keep runs in; set ASSAY_HOME"))
}
