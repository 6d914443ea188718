//! Keeping garbage collection away from artifacts that work outside a run has written, but no row names yet.

use std::time::Duration;

use anyhow::Result;
use assay_bus::now;
use assay_contracts::{Millis, RunId, TenantId};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, Set};

use crate::Database;
use crate::entities::hold::{ActiveModel, Column, Entity};
use crate::sql::execute;

const HELD_FOR: Millis = 30_000;
const RENEWAL: Duration = Duration::from_secs(8);
const PASSING: &str = "passing-";

/// Nothing that the tenant writes while `work` runs is collected before it ends.
pub async fn during<T>(database: &Database, tenant: &TenantId, work: impl Future<Output = T>) -> Result<T> {
    named(database, tenant, &passing_id(), work).await
}

/// An id for work that leaves nothing behind: calls made under it are forgotten once its hold has ended.
pub fn passing_id() -> RunId {
    format!("{PASSING}{}", RunId::random()).parse().expect("a valid id")
}

/// The same as [`during`], under a [`passing_id`].
pub async fn named<T>(database: &Database, tenant: &TenantId, id: &RunId, work: impl Future<Output = T>) -> Result<T> {
    let since = now();
    let renew = || {
        let row = ActiveModel {
            id: Set(id.to_string()),
            tenant: Set(tenant.to_string()),
            since: Set(since),
            held_until: Set(now() + HELD_FOR),
        };
        let extending = OnConflict::column(Column::Id).update_column(Column::HeldUntil).to_owned();
        Entity::insert(row).on_conflict(extending).exec_without_returning(&**database)
    };
    let keep_renewing = async {
        loop {
            tokio::time::sleep(RENEWAL).await;
            if let Err(error) = renew().await {
                tracing::warn!("a hold on new artifacts was not renewed: {error:#}");
            }
        }
    };
    renew().await?;
    let output = tokio::select! {
        output = work => output,
        () = keep_renewing => unreachable!("renewal never ends"),
    };
    // If this fails, the hold soon expires.
    let _ = Entity::delete_by_id(id.as_str()).exec(&**database).await;
    Ok(output)
}

/// When the oldest hold that is still alive began. Also clears away the dead ones.
pub(crate) async fn oldest(database: &Database, tenant: &TenantId) -> Result<Option<Millis>> {
    let of_tenant = Column::Tenant.eq(tenant.as_str());
    Entity::delete_many().filter(of_tenant.clone()).filter(Column::HeldUntil.lt(now())).exec(&**database).await?;
    Ok(Entity::find().filter(of_tenant).order_by_asc(Column::Since).one(&**database).await?.map(|hold| hold.since))
}

pub(crate) async fn forget_passed_calls(database: &Database, tenant: &TenantId) -> Result<()> {
    let sql =
        format!("DELETE FROM calls WHERE tenant = $1 AND run LIKE '{PASSING}%' AND run NOT IN (SELECT id FROM holds)");
    execute(&**database, &sql, vec![tenant.as_str().into()]).await.map(drop)
}
