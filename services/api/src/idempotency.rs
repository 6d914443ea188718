//! `Idempotency-Key`: a repeated request creates nothing new.
//!
//! The first use of a key fixes the id of the run. Creating a run under a given id is safe to repeat, so a repeat
//! never has to wait for the first request, or know whether it finished.

use anyhow::Context as _;
use assay_bus::now;
use assay_contracts::{Digest, Millis, RunId};
use assay_db::Database;
use assay_db::entities::idempotency::{ActiveModel, Column, Entity};
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Set};
use serde::Serialize;

use crate::auth::Caller;
use crate::problem::{ApiError, Kind, Reply};

pub const HEADER: &str = "Idempotency-Key";
const KEPT_FOR: Millis = 24 * 3600 * 1000;
const LONGEST: usize = 255;

/// The route and the key, if the request has one.
pub struct Idempotency(Option<(String, String)>);

impl<S: Sync> FromRequestParts<S> for Idempotency {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        let Some(value) = parts.headers.get(HEADER) else { return Ok(Self(None)) };
        // The draft standard quotes the key; many clients do not.
        match value.to_str().map(|key| key.trim().trim_matches('"')) {
            Ok(key) if (1..=LONGEST).contains(&key.len()) => {
                Ok(Self(Some((parts.uri.path().to_owned(), key.to_owned()))))
            }
            _ => Err(Kind::Malformed.because(format!("{HEADER} must be from 1 to {LONGEST} ASCII characters"))),
        }
    }
}

impl Idempotency {
    fn id(&self, caller: &Caller) -> Option<String> {
        let (route, key) = self.0.as_ref()?;
        Some(Digest::of_parts([caller.identity.tenant.as_str(), route, key]).to_string())
    }

    /// The run id for this request: the same every time that it is sent with this key.
    pub async fn claim(&self, caller: &Caller, request: &impl Serialize) -> Reply<RunId> {
        let Some(id) = self.id(caller) else { return Ok(RunId::random()) };
        let fingerprint = Digest::of(serde_json::to_vec(request)?).to_string();
        let row = ActiveModel {
            id: Set(id.clone()),
            tenant: Set(caller.identity.tenant.to_string()),
            fingerprint: Set(fingerprint.clone()),
            run: Set(RunId::random().to_string()),
            created_at: Set(now()),
        };
        Entity::insert(row).on_conflict_do_nothing().exec_without_returning(&**caller.database()).await?;
        let first =
            Entity::find_by_id(id).one(&**caller.database()).await?.context("the idempotency key expired just now")?;
        if first.fingerprint != fingerprint {
            return Err(Kind::KeyReused.because(format!("send the same request as before, or a new {HEADER}")));
        }
        Ok(first.run.parse()?)
    }

    /// For a request that continued an earlier run instead of creating one.
    pub async fn point_to(&self, caller: &Caller, run: &RunId) -> Reply<()> {
        if let Some(id) = self.id(caller) {
            Entity::update_many()
                .col_expr(Column::Run, Expr::value(run.as_str()))
                .filter(Column::Id.eq(id))
                .exec(&**caller.database())
                .await?;
        }
        Ok(())
    }
}

pub async fn forget_old(database: &Database) -> anyhow::Result<()> {
    Entity::delete_many().filter(Column::CreatedAt.lt(now() - KEPT_FOR)).exec(&**database).await?;
    Ok(())
}
