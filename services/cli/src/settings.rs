//! Settings: flags, then the environment, then `assay.toml`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::Result;
use assay_analyst::registry::SourceSettings;
use assay_api::ApiSettings;
use assay_approval::ApprovalSettings;
use assay_artifacts::S3Options;
use assay_contracts::api::NO_MODEL;
use assay_knowledge::memory::MemorySettings;
use assay_llm_gateway::GatewaySettings;
use assay_orchestrator::Capacity;
use assay_sandbox_pool::Isolation;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;

use crate::args::Global;
use crate::failure::unusable;

const FILE: &str = "assay.toml";

pub struct Settings {
    pub json: bool,
    pub verbose: bool,
    pub home: PathBuf,
    pub model: Option<String>,
    pub server: Option<String>,
    pub api_key: Option<String>,
    /// PostgreSQL. Without it, SQLite in the home.
    pub database_url: Option<String>,
    /// `s3://BUCKET/PREFIX`. Without it, a folder in the home.
    artifacts_url: Option<String>,
    artifact_cache_mb: u32,
    /// A shared broker. Without one, each command starts its own.
    pub nats_url: Option<String>,
    nats_ca: Option<PathBuf>,
    pub nats_replicas: usize,
    /// None takes the strongest that works.
    pub sandbox: Option<Isolation>,
    pub sandbox_slots: usize,
    pub capacity: Capacity,
    /// Encrypts memories and stored credentials. Without it, a key that is generated in the home.
    pub secret_key: Option<String>,
    pub sources: SourceSettings,
    pub memory: MemorySettings,
    pub gateway: GatewaySettings,
    pub api: ApiSettings,
    pub approval: ApprovalSettings,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    model: Option<String>,
    server: Option<String>,
    database_url: Option<String>,
    artifacts_url: Option<String>,
    artifact_cache_mb: Option<u32>,
    nats_url: Option<String>,
    nats_ca: Option<PathBuf>,
    nats_replicas: Option<NonZero<usize>>,
    sandbox: Option<Isolation>,
    sandbox_slots: Option<NonZero<usize>>,
    stages_in_flight: Option<NonZero<u32>>,
    stages_per_tenant: Option<NonZero<u32>>,
    queued_runs_per_tenant: Option<NonZero<u32>>,
    sources: SourceSettings,
    memory: MemorySettings,
    gateway: GatewaySettings,
    api: ApiSettings,
    approval: ApprovalSettings,
}

impl Settings {
    /// Whether commands run the services themselves.
    pub fn is_standalone(&self) -> bool {
        self.nats_url.is_none() && self.server.is_none()
    }

    pub fn load(global: Global) -> Result<Self> {
        let home = match global.home.filter(|home| !home.as_os_str().is_empty()) {
            Some(home) => std::path::absolute(home)?,
            None => default_home()?,
        };
        let file = find_file(&home).map(|path| read(&path)).transpose()?.unwrap_or_default();
        let sandbox = variable::<String>("ASSAY_SANDBOX")?.map(|name| serde_json::from_value(name.into()));
        let server = global.server.or(file.server).filter(|server| !server.is_empty());
        let cores = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        let database_url: Option<String> = variable("ASSAY_DATABASE_URL")?.or(file.database_url);
        if database_url.as_ref().is_some_and(|url| !url.starts_with("postgres://") && !url.starts_with("postgresql://"))
        {
            return Err(unusable("ASSAY_DATABASE_URL must be postgres://USER:PASSWORD@HOST:PORT/NAME"));
        }
        Ok(Self {
            json: global.json,
            verbose: global.verbose,
            home,
            // An empty value switches off a model that the file names.
            model: global
                .model
                .or(file.model)
                .filter(|model| !model.is_empty() && (model != NO_MODEL || server.is_some())),
            server,
            api_key: variable("ASSAY_API_KEY")?,
            database_url,
            artifacts_url: variable("ASSAY_ARTIFACTS_URL")?.or(file.artifacts_url),
            artifact_cache_mb: variable("ASSAY_ARTIFACT_CACHE_MB")?.or(file.artifact_cache_mb).unwrap_or(2048),
            nats_url: variable("ASSAY_NATS_URL")?.or(file.nats_url),
            nats_ca: variable("ASSAY_NATS_CA")?.or(file.nats_ca),
            nats_replicas: variable("ASSAY_NATS_REPLICAS")?.or(file.nats_replicas).map_or(1, NonZero::get),
            sandbox: sandbox.transpose().map_err(|error| unusable(format!("ASSAY_SANDBOX: {error}")))?.or(file.sandbox),
            sandbox_slots: variable("ASSAY_SANDBOX_SLOTS")?.or(file.sandbox_slots).unwrap_or(cores).get(),
            capacity: Capacity {
                total: variable("ASSAY_STAGES_IN_FLIGHT")?.or(file.stages_in_flight).map_or(16, NonZero::get),
                per_tenant: variable("ASSAY_STAGES_PER_TENANT")?.or(file.stages_per_tenant).map_or(4, NonZero::get),
                queued_per_tenant: variable("ASSAY_QUEUED_RUNS_PER_TENANT")?
                    .or(file.queued_runs_per_tenant)
                    .map_or(10_000, NonZero::get),
            },
            secret_key: variable("ASSAY_SECRET_KEY")?,
            sources: file.sources,
            memory: file.memory,
            gateway: GatewaySettings { variables: environment(), ..file.gateway },
            api: file.api,
            approval: ApprovalSettings {
                public_url: variable("ASSAY_PUBLIC_URL")?.or(file.approval.public_url),
                allow_networks: variable::<String>("ASSAY_ALLOW_NETWORKS")?
                    .map_or(file.approval.allow_networks, |list| {
                        list.split(',').map(|it| it.trim().to_owned()).collect()
                    }),
                smtp_url: variable("ASSAY_SMTP_URL")?.or(file.approval.smtp_url),
                mail_from: variable("ASSAY_MAIL_FROM")?.or(file.approval.mail_from),
            },
        })
    }

    pub fn nats_authority(&self) -> Result<Option<PathBuf>> {
        self.nats_ca.as_ref().map(|file| certificates("ASSAY_NATS_CA", file).map(|_| file.clone())).transpose()
    }

    /// Keys come from the environment alone, so nothing is ever asked of a metadata service.
    pub fn s3(&self) -> Result<Option<S3Options>> {
        let Some(url) = &self.artifacts_url else { return Ok(None) };
        let place =
            url.strip_prefix("s3://").map(|place| place.trim_end_matches('/')).filter(|place| !place.is_empty());
        let place = place.ok_or_else(|| unusable("ASSAY_ARTIFACTS_URL must be s3://BUCKET or s3://BUCKET/PREFIX"))?;
        let (bucket, prefix) =
            place.split_once('/').map_or((place, String::new()), |(bucket, prefix)| (bucket, format!("{prefix}/")));
        let required = |name| variable(name)?.ok_or_else(|| unusable(format!("an S3 store needs {name}")));
        Ok(Some(S3Options {
            bucket: bucket.to_owned(),
            prefix,
            endpoint: variable("AWS_ENDPOINT_URL")?,
            authority: variable::<PathBuf>("AWS_CA_BUNDLE")?
                .map(|file| certificates("AWS_CA_BUNDLE", &file))
                .transpose()?,
            region: variable("AWS_REGION")?,
            access_key: required("AWS_ACCESS_KEY_ID")?,
            secret_key: required("AWS_SECRET_ACCESS_KEY")?,
            session_token: variable("AWS_SESSION_TOKEN")?,
            cache_bytes: u64::from(self.artifact_cache_mb) << 20,
        }))
    }
}

pub fn find_file(home: &Path) -> Option<PathBuf> {
    [PathBuf::from(FILE), home.join(FILE)].into_iter().find(|path| path.exists())
}

fn variable<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>> {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    value.map(|value| value.parse().map_err(|error| unusable(format!("{name}: {error}")))).transpose()
}

/// Checked here, because the clients would fail later and less clearly.
fn certificates(setting: &str, file: &Path) -> Result<Vec<u8>> {
    let problem = |error: &dyn Display| unusable(format!("{setting}: cannot use {}: {error}", file.display()));
    let (pem, mut roots) = (std::fs::read(file).map_err(|error| problem(&error))?, rustls::RootCertStore::empty());
    for certificate in CertificateDer::pem_slice_iter(&pem) {
        roots.add(certificate.map_err(|error| problem(&error))?).map_err(|error| problem(&error))?;
    }
    if roots.is_empty() { Err(problem(&"it holds no PEM certificate")) } else { Ok(pem) }
}

fn environment() -> BTreeMap<String, String> {
    std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
}

fn read(path: &Path) -> Result<File> {
    let problem = |error: &dyn Display| unusable(format!("cannot read {}: {error}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| problem(&error))?;
    // The parser's own rendering quotes the line, which may hold a password.
    let file: File = toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        problem(&format_args!("line {}: {}", before.matches('\n').count() + 1, error.message()))
    })?;
    file.gateway.validate().map_err(|error| problem(&format_args!("{error:#}")))?;
    Ok(file)
}

fn default_home() -> Result<PathBuf> {
    let data = variable::<PathBuf>("XDG_DATA_HOME")?.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    data.map(|data| data.join("assay"))
        .ok_or_else(|| unusable("there is no home folder to keep runs in; set ASSAY_HOME"))
}
