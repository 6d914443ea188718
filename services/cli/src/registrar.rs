//! Lends the API the analyst's registry of sources.

use anyhow::Result;
use assay_analyst::registry::{Registrar, Registry};
use assay_api::SourceRegistry;
use assay_contracts::source::{NewSource, RegisteredSource};
use assay_contracts::{SourceName, TenantId};
use async_trait::async_trait;

/// Whoever comes through the API is a tenant's admin, and never the operator.
pub struct ForAdmins(pub Registry);

#[async_trait]
impl SourceRegistry for ForAdmins {
    async fn add(&self, tenant: &TenantId, new: &NewSource, by: &str) -> Result<RegisteredSource> {
        self.0.add(tenant, new, by, Registrar::Admin).await
    }

    async fn list(&self, tenant: &TenantId) -> Result<Vec<RegisteredSource>> {
        self.0.list(tenant).await
    }

    async fn find(&self, tenant: &TenantId, name: &SourceName) -> Result<Option<RegisteredSource>> {
        self.0.find(tenant, name).await
    }

    async fn remove(&self, tenant: &TenantId, name: &SourceName, by: &str) -> Result<RegisteredSource> {
        self.0.remove(tenant, name, by).await
    }
}
