//! The databases that a tenant may ask about. An address goes in, and never comes out.

use anyhow::Result;
use assay_contracts::api::Page;
use assay_contracts::source::{NewSource, RegisteredSource};
use assay_contracts::team::Role;
use assay_contracts::{SourceName, TenantId};
use async_trait::async_trait;
use axum::Json;
use axum::http::StatusCode;
use serde_json::json;

use crate::auth::Caller;
use crate::extract::{Document, Ids, Paging, Parameters};
use crate::openapi::{Operation, Routes};
use crate::problem::{Kind, Reply};

/// The analyst's registry. It is called in this process, so that no credential is ever in a message.
#[async_trait]
pub trait SourceRegistry: Send + Sync {
    /// Within the folders and hosts that the operator allows.
    async fn add(&self, tenant: &TenantId, new: &NewSource, by: &str) -> Result<RegisteredSource>;
    async fn list(&self, tenant: &TenantId) -> Result<Vec<RegisteredSource>>;
    async fn find(&self, tenant: &TenantId, name: &SourceName) -> Result<Option<RegisteredSource>>;
    async fn remove(&self, tenant: &TenantId, name: &SourceName, by: &str) -> Result<RegisteredSource>;
}

pub fn routes(routes: Routes) -> Routes {
    let register = "Register a database to ask about. The server connects to it first. Its operator must have allowed \
                    the host, or the file's folder.";
    let forget = "Forget a source and its address. Its conversations keep their answers, and can ask no more.";
    routes
        .add(
            Operation::get(Role::Viewer, "/v1/sources", "listSources", "List the registered databases, by name.")
                .query::<Paging<String>>()
                .gives::<Page<RegisteredSource>>(200, "One page"),
            async |caller: Caller, Parameters(paging): Parameters<Paging<String>>| {
                paging.after(list(&caller).await?, |source| source.name.to_string()).map(Json)
            },
        )
        .add(
            Operation::post(Role::Admin, "/v1/sources", "addSource", register)
                .takes::<NewSource>()
                .example(json!({"name": "shop", "address": "/srv/databases/shop.sqlite"}))
                .gives::<RegisteredSource>(201, "The source")
                .may(Kind::Conflict),
            async |caller: Caller, Document(new): Document<NewSource>| {
                Reply::Ok((StatusCode::CREATED, Json(add(&caller, &new).await?)))
            },
        )
        .add(
            Operation::get(Role::Viewer, "/v1/sources/{source}", "getSource", "Describe a source.")
                .gives::<RegisteredSource>(200, "The source"),
            async |caller: Caller, Ids(name): Ids<SourceName>| {
                let source = caller.app.api.sources.find(caller.tenant(), &name).await?;
                source.map(Json).ok_or_else(|| Kind::NotFound.because(format!("there is no source {name}")))
            },
        )
        .add(
            Operation::delete(Role::Admin, "/v1/sources/{source}", "removeSource", forget)
                .gives::<RegisteredSource>(200, "What it was"),
            async |caller: Caller, Ids(name): Ids<SourceName>| remove(&caller, &name).await.map(Json),
        )
}

pub async fn list(caller: &Caller) -> Reply<Vec<RegisteredSource>> {
    Ok(caller.app.api.sources.list(caller.tenant()).await?)
}

async fn add(caller: &Caller, new: &NewSource) -> Reply<RegisteredSource> {
    caller.require(Role::Admin)?;
    Ok(caller.app.api.sources.add(caller.tenant(), new, &caller.identity.name).await?)
}

async fn remove(caller: &Caller, name: &SourceName) -> Reply<RegisteredSource> {
    caller.require(Role::Admin)?;
    Ok(caller.app.api.sources.remove(caller.tenant(), name, &caller.identity.name).await?)
}
