//! One-time links. Each is for one person, one request and one digest, and only its token's hash is kept.

use anyhow::{Result, anyhow};
use assay_bus::now;
use assay_contracts::{Digest, Millis, TenantId};
use assay_db::entities::decision_link::{Column, Entity, Model};
use assay_db::entities::request;
use ring::rand::{SecureRandom, SystemRandom};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, IntoActiveModel, QueryFilter};

use crate::requests;

pub const LIFETIME_DAYS: Millis = 7;

/// Returns the link's path.
pub async fn mint(
    connection: &impl ConnectionTrait,
    request: &request::Model,
    person: &str,
    channel: &str,
) -> Result<String> {
    let mut random = [0; 32];
    SystemRandom::new().fill(&mut random).map_err(|_| anyhow!("the system has no random numbers"))?;
    let token = hex::encode(random);
    let link = Model {
        hash: Digest::of(&token).to_string(),
        tenant: request.tenant.clone(),
        run: request.run.clone(),
        request: request.number,
        subject: request.subject.clone(),
        user_name: person.to_owned(),
        channel: channel.to_owned(),
        expires_at: now() + LIFETIME_DAYS * 86_400_000,
    };
    Entity::insert(link.into_active_model()).exec_without_returning(connection).await?;
    Ok(format!("/decide/{}/{token}", request.tenant))
}

/// Whose link it is, and the open request that it decides.
pub async fn follow(
    connection: &impl ConnectionTrait,
    tenant: &TenantId,
    hash: &Digest,
) -> Result<Option<(String, request::Model)>> {
    let link = Entity::find_by_id(hash.as_str()).filter(Column::Tenant.eq(tenant.as_str())).one(connection).await?;
    let Some(link) = link.filter(|link| now() < link.expires_at) else { return Ok(None) };
    let request = requests::numbered(connection, &link.run, link.request).await?;
    let request = request.filter(|request| requests::is_open(request) && request.subject == link.subject);
    Ok(request.map(|request| (link.user_name, request)))
}

pub async fn spend_all(connection: &impl ConnectionTrait, request: &request::Model) -> Result<()> {
    let links = Entity::delete_many().filter(Column::Run.eq(&request.run)).filter(Column::Request.eq(request.number));
    links.exec(connection).await?;
    Ok(())
}
