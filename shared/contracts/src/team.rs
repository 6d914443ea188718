//! Tenants, their users, and the keys that those users call with.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Millis, TenantId};

/// Each may do all that the one before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Reads the tenant's datasets, runs and reports.
    Viewer,
    /// Also uploads, starts and cancels runs, answers their questions, and predicts.
    Analyst,
    /// Also signs and rejects.
    Approver,
    /// Also manages users and keys, and erases.
    Admin,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Viewer, Self::Analyst, Self::Approver, Self::Admin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Analyst => "analyst",
            Self::Approver => "approver",
            Self::Admin => "admin",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a role; choose viewer, analyst, approver or admin")]
pub struct UnknownRole(String);

impl FromStr for Role {
    type Err = UnknownRole;

    fn from_str(text: &str) -> Result<Self, UnknownRole> {
        Self::ALL.into_iter().find(|role| role.name() == text).ok_or_else(|| UnknownRole(text.to_owned()))
    }
}

/// One person. Users are disabled but never renamed or removed, so a name in the audit trail always means the same one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct User {
    pub name: String,
    /// Where requests for their decision are sent.
    pub email: Option<String>,
    pub role: Role,
    pub created_at: Millis,
    /// Their keys and sessions are refused.
    pub disabled: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    /// Unique in the tenant, whatever its case.
    pub name: String,
    pub email: Option<String>,
    pub role: Role,
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserChange {
    pub role: Option<Role>,
    /// Empty removes the address.
    pub email: Option<String>,
    pub disabled: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    /// Also the middle part of the key, so that a leaked one can be found and revoked.
    pub id: String,
    pub tenant: TenantId,
    /// Its user's.
    pub name: String,
    /// What it is for.
    pub label: Option<String>,
    /// The most that it may do. It never does more than its user may.
    pub role: Role,
    pub created_at: Millis,
    pub revoked_at: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// The name of the user whose key it is.
    pub user: String,
    /// At most the user's, which is the default.
    pub role: Option<Role>,
    /// What it is for.
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CreatedKey {
    #[serde(flatten)]
    pub record: Key,
    /// The key itself, which cannot be had again.
    pub key: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tenant {
    pub name: TenantId,
    pub created_at: Millis,
    #[serde(flatten)]
    pub limits: TenantLimits,
    pub erased_at: Option<Millis>,
}

/// What an operator allows a tenant. Null is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TenantLimits {
    pub max_storage_bytes: Option<u64>,
    /// Runs that are queued or at work. One that waits for a person does not count.
    pub max_concurrent_runs: Option<u32>,
    /// How long ended runs and unused datasets are kept.
    pub retention_days: Option<u32>,
}
