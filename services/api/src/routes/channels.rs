//! Where a tenant's notifications go. They hold secrets, so they go straight to the database and never over the bus.

use assay_bus::now;
use assay_contracts::api::Page;
use assay_contracts::channel::{Channel, ChannelKind, Delivery, Happening, NewChannel};
use assay_contracts::team::Role;
use assay_contracts::{Millis, RunId};
use assay_db::audit::{self, Act};
use assay_db::entities::channel::{ActiveModel, Column, Entity, Model};
use assay_db::entities::{decision_link, delivery};
use assay_db::{oversight, people};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sea_orm::sea_query::Expr;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, PaginatorTrait, QueryFilter,
    QueryOrder, QuerySelect, QueryTrait, Set,
};
use url::Url;

use crate::auth::Caller;
use crate::extract::Limit;
use crate::problem::{Kind, Reply};

/// They fit one page.
const MOST_CHANNELS: u64 = 100;
const LONGEST_ADDRESS: usize = 2000;

pub async fn add(caller: &Caller, new: NewChannel) -> Reply<Channel> {
    caller.require(Role::Admin)?;
    let invalid = |why: &str| Kind::Invalid.because(why);
    let user = match &new.user {
        Some(name) => {
            let found = people::find(&**caller.database(), caller.tenant(), name).await?;
            Some(found.ok_or_else(|| invalid(&format!("there is no user {name:?}; `assay users list` shows them")))?)
        }
        None => None,
    };
    match &new.address {
        Some(address) => check_address(new.kind, address).map_err(invalid)?,
        None if new.kind != ChannelKind::Email => return Err(invalid("a webhook needs its URL as the address")),
        None if user.as_ref().is_none_or(|user| user.email.is_some()) => {}
        None => {
            return Err(invalid("that user has no e-mail address; give one here, or with `assay users set --email`"));
        }
    }
    let secret = (new.kind == ChannelKind::Webhook).then(new_secret);
    let url = new.address.clone().filter(|_| new.kind != ChannelKind::Email);
    let origin = url.as_deref().map(Url::parse).transpose()?.map(|url| url.origin().ascii_serialization());
    let mut row = Model {
        id: RunId::random().to_string(),
        tenant: caller.tenant().to_string(),
        kind: serde_json::to_string(&new.kind)?,
        address: origin.or(new.address),
        user_name: user.map(|user| user.name),
        escalations_only: new.escalations_only,
        url: None,
        secret: None,
        old_secret: None,
        rotated_at: None,
        created_at: now(),
        disabled_at: None,
    };
    (row.url, row.secret) = (seal(caller, &row, url.as_deref())?, seal(caller, &row, secret.as_deref())?);
    let transaction = audit::begin(caller.database(), caller.tenant()).await?;
    if Entity::find().filter(Column::Tenant.eq(&row.tenant)).count(&transaction).await? >= MOST_CHANNELS {
        return Err(Kind::Conflict.because(format!("a tenant may have {MOST_CHANNELS} channels; remove one first")));
    }
    Entity::insert(row.clone().into_active_model()).exec_without_returning(&transaction).await?;
    commit(transaction, caller, "channel_added", &row.id).await?;
    Ok(Channel { secret, ..describe(row)? })
}

pub async fn all(caller: &Caller) -> Reply<Vec<Channel>> {
    caller.require(Role::Admin)?;
    let own = Entity::find().filter(Column::Tenant.eq(caller.tenant().as_str()));
    let rows = own.order_by_asc(Column::CreatedAt).order_by_asc(Column::Id).all(&**caller.database()).await?;
    rows.into_iter().map(describe).collect()
}

/// Its links go with it.
pub async fn remove(caller: &Caller, id: &str) -> Reply<Channel> {
    let transaction = audit::begin(caller.database(), caller.tenant()).await?;
    let row = find(&transaction, caller, id).await?;
    Entity::delete_by_id(id).exec(&transaction).await?;
    delivery::Entity::delete_many().filter(delivery::Column::Channel.eq(id)).exec(&transaction).await?;
    decision_link::Entity::delete_many().filter(decision_link::Column::Channel.eq(id)).exec(&transaction).await?;
    commit(transaction, caller, "channel_removed", id).await?;
    describe(row)
}

pub async fn rotate(caller: &Caller, id: &str) -> Reply<Channel> {
    let transaction = audit::begin(caller.database(), caller.tenant()).await?;
    let row = find(&transaction, caller, id).await?;
    if row.secret.is_none() {
        return Err(Kind::Conflict.because("only a webhook has a secret"));
    }
    let secret = Some(new_secret());
    let changes = ActiveModel {
        secret: Set(seal(caller, &row, secret.as_deref())?),
        old_secret: Set(row.secret.clone()),
        rotated_at: Set(Some(now())),
        ..Default::default()
    };
    Entity::update_many().set(changes).filter(Column::Id.eq(id)).exec(&transaction).await?;
    commit(transaction, caller, "channel_rotated", id).await?;
    Ok(Channel { secret, ..describe(row)? })
}

/// It also gives a disabled channel another chance.
pub async fn test(caller: &Caller, id: &str) -> Reply<Delivery> {
    let transaction = audit::begin(caller.database(), caller.tenant()).await?;
    let row = find(&transaction, caller, id).await?;
    let enabled = ActiveModel { disabled_at: Set(None), ..Default::default() };
    Entity::update_many().set(enabled).filter(Column::Id.eq(id)).exec(&transaction).await?;
    let queued = oversight::enqueue(&transaction, &row, Happening::Test, None, None).await?.pop();
    let queued = queued.ok_or_else(|| {
        Kind::Conflict.because("no approver has an e-mail address; `assay users set --email` gives one")
    })?;
    commit(transaction, caller, "channel_tested", id).await?;
    describe_delivery(queued)
}

pub async fn deliveries(caller: &Caller, id: &str, cursor: Option<String>, limit: Limit) -> Reply<Page<Delivery>> {
    use delivery::Column::{Channel, CreatedAt, Id};
    find(&**caller.database(), caller, id).await?;
    let position = |cursor: String| {
        let parts = cursor.split_once('.').filter(|(_, id)| !id.contains('\0'));
        let parsed = parts.and_then(|(at, id)| Some((at.parse::<Millis>().ok()?, id.to_owned())));
        parsed.ok_or_else(|| Kind::Malformed.because("the cursor is not one that this list gave"))
    };
    let query = delivery::Entity::find()
        .filter(Channel.eq(id))
        .apply_if(cursor.map(position).transpose()?, |query, (at, id)| {
            let own = Expr::tuple([Expr::col(CreatedAt), Expr::col(Id)]);
            query.filter(sea_orm::ExprTrait::lt(own, Expr::tuple([Expr::val(at), Expr::val(id)])))
        })
        .order_by_desc(CreatedAt)
        .order_by_desc(Id)
        .limit(u64::from(limit.to_fetch()));
    let rows = query.all(&**caller.database()).await?;
    let items = rows.into_iter().map(describe_delivery).collect::<Reply<Vec<_>>>()?;
    Ok(limit.page(items, |delivery| format!("{}.{}", delivery.created_at, delivery.id)))
}

async fn find(connection: &impl ConnectionTrait, caller: &Caller, id: &str) -> Reply<Model> {
    caller.require(Role::Admin)?;
    let missing = || Kind::NotFound.because(format!("there is no channel {id:?}; `assay channels list` shows them"));
    if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(missing());
    }
    Entity::find_by_id(id)
        .filter(Column::Tenant.eq(caller.tenant().as_str()))
        .one(connection)
        .await?
        .ok_or_else(missing)
}

async fn commit(transaction: DatabaseTransaction, caller: &Caller, action: &'static str, id: &str) -> Reply<()> {
    audit::append(&transaction, caller.tenant(), Act::new(action).about(id).by(&caller.identity.name)).await?;
    Ok(transaction.commit().await?)
}

fn seal(caller: &Caller, row: &Model, secret: Option<&str>) -> Reply<Option<String>> {
    let Some(secret) = secret else { return Ok(None) };
    let no_key = "a webhook is kept encrypted, and there is no key: the operator must set ASSAY_SECRET_KEY";
    let sealer = caller.app.api.sealer.as_ref().ok_or_else(|| Kind::Invalid.because(no_key))?;
    Ok(Some(sealer.seal(&row.seal_context(), secret)?))
}

fn new_secret() -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()))
}

/// Where a URL leads is checked at each connection, because that can change.
fn check_address(kind: ChannelKind, address: &str) -> Result<(), &'static str> {
    if address.len() > LONGEST_ADDRESS || address.contains(|letter: char| letter.is_control() || letter.is_whitespace())
    {
        return Err("the address is too long, or holds a space or a control character");
    }
    if kind == ChannelKind::Email {
        let is_part = |part: &str| !part.is_empty() && !part.contains(['@', '<', '>', ',', ';', ':', '"', '(', ')']);
        let is_one = address.split_once('@').is_some_and(|(user, domain)| is_part(user) && is_part(domain));
        return if is_one { Ok(()) } else { Err("give one e-mail address, such as ada@example.com") };
    }
    match Url::parse(address) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(()),
        _ => Err("the address must be a URL that starts with https://"),
    }
}

fn describe(row: Model) -> Reply<Channel> {
    Ok(Channel {
        id: row.id,
        kind: serde_json::from_str(&row.kind)?,
        address: row.address,
        user: row.user_name,
        escalations_only: row.escalations_only,
        created_at: row.created_at,
        disabled_at: row.disabled_at,
        secret: None,
    })
}

fn describe_delivery(row: delivery::Model) -> Reply<Delivery> {
    Ok(Delivery {
        id: row.id,
        happening: serde_json::from_str(&row.happening)?,
        run: row.run.map(RunId::try_from).transpose()?,
        created_at: row.created_at,
        state: row.state,
        attempts: row.attempts as u32,
        next_attempt_at: row.due_at,
        error: row.error,
    })
}
