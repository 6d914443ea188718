//! A tenant's approval policy.

use assay_contracts::Digest;
use assay_contracts::oversight::{ApprovalPolicy, Pause};
use assay_contracts::team::Role;
use assay_db::audit::{self, Act};
use assay_db::entities::policy::{Entity, Model};
use assay_db::oversight;
use sea_orm::{EntityTrait, IntoActiveModel};

use crate::auth::Caller;
use crate::problem::{Kind, Reply};

const LONGEST_LEASE_SECONDS: u32 = 7 * 86_400;

pub async fn find(caller: &Caller) -> Reply<ApprovalPolicy> {
    Ok(oversight::policy(&**caller.database(), caller.tenant()).await?)
}

pub async fn set(caller: &Caller, mut policy: ApprovalPolicy) -> Reply<ApprovalPolicy> {
    caller.require(Role::Admin)?;
    policy.pauses.insert(Pause::Report);
    check(&policy).map_err(|why| Kind::Invalid.because(why))?;
    let (tenant, json) = (caller.tenant(), serde_json::to_string(&policy)?);
    let transaction = audit::begin(caller.database(), tenant).await?;
    if oversight::policy(&transaction, tenant).await? != policy {
        let (digest, detail) = (Digest::of(&json), if policy.four_eyes { "four_eyes" } else { "two_eyes" });
        Entity::delete_by_id(tenant.as_str()).exec(&transaction).await?;
        let row = Model { tenant: tenant.to_string(), policy: json };
        Entity::insert(row.into_active_model()).exec_without_returning(&transaction).await?;
        let act = Act::new("policy_set").about(digest.as_str()).detail(detail).by(&caller.identity.name);
        audit::append(&transaction, tenant, act).await?;
    }
    transaction.commit().await?;
    Ok(policy)
}

fn check(policy: &ApprovalPolicy) -> Result<(), &'static str> {
    match (policy.escalate_after_seconds, policy.expire_after_seconds) {
        _ if !(1..=LONGEST_LEASE_SECONDS).contains(&policy.lease_seconds) => {
            Err("a lease lasts from a second to a week")
        }
        (Some(0), _) | (_, Some(0)) => Err("a request must wait at least a second before it escalates or expires"),
        (Some(escalate), Some(expire)) if escalate >= expire => {
            Err("a request must escalate before it expires; make the escalation sooner, or never")
        }
        _ => Ok(()),
    }
}
