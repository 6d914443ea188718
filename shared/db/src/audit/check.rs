//! Checking a trail, in the database or as it was exported.

use anyhow::Result;
use assay_contracts::audit::{AuditCheck, AuditEntry, AuditHead};
use assay_contracts::{MessageId, TenantId};
use sea_orm::{ConnectionTrait, EntityTrait};

use super::{actor_of, entry, hash_of, stored};
use crate::entities::audit_head;

const PAGE: u64 = 500;

/// Takes a trail's entries in order, and stops at the first that is wrong.
pub struct Checker {
    /// Heads that the trail once had, and so must pass through.
    recorded: Vec<AuditHead>,
    head: Option<AuditHead>,
    fault: Option<String>,
}

impl Checker {
    pub fn new(recorded: impl IntoIterator<Item = AuditHead>) -> Self {
        Self { recorded: recorded.into_iter().collect(), head: None, fault: None }
    }

    fn count(&self) -> u64 {
        self.head.as_ref().map_or(0, |head| head.sequence)
    }

    /// `entry` is None if it cannot be read as one. False once there is a fault.
    pub fn take(&mut self, entry: Option<&AuditEntry>) -> bool {
        if self.fault.is_none() {
            match self.follows(entry) {
                Ok(head) => self.head = Some(head),
                Err(fault) => self.fault = Some(fault),
            }
        }
        self.fault.is_none()
    }

    fn follows(&self, entry: Option<&AuditEntry>) -> Result<AuditHead, String> {
        let sequence = self.count() + 1;
        let entry = entry.ok_or_else(|| format!("entry {sequence} cannot be read"))?;
        let hash = hash_of(entry);
        // A salt has one length, or letters could be moved between it and the name.
        let is_named_truly = |name: &String| {
            let salt = entry.salt.as_ref().filter(|salt| salt.parse::<MessageId>().is_ok());
            salt.is_some_and(|salt| entry.actor.as_deref() == Some(actor_of(salt, name).as_str()))
        };
        let fault = if entry.sequence != sequence {
            format!("is missing or out of order: entry {} stands in its place", entry.sequence)
        } else if hash.as_str() != entry.hash {
            "was edited or moved: it does not have its hash".to_owned()
        } else if entry.previous != self.head.as_ref().map_or("", |head| head.hash.as_str()) {
            "does not follow the entry before it: one of the two was rewritten".to_owned()
        } else if !entry.by.as_ref().is_none_or(is_named_truly) {
            "is shown under another name than its actor's".to_owned()
        } else if self.recorded.iter().any(|head| head.sequence == sequence && head.hash != hash) {
            "is not the recorded head: the trail was rewritten at or before it".to_owned()
        } else {
            return Ok(AuditHead { sequence, hash });
        };
        Err(format!("entry {sequence} {fault}"))
    }

    pub fn finish(self) -> AuditCheck {
        let entries = self.count();
        let beyond = self.recorded.iter().map(|head| head.sequence).max().filter(|longest| *longest > entries);
        let fault = self.fault.or_else(|| {
            beyond.map(|longest| format!("the trail was cut short: it ends at entry {entries}, but had {longest}"))
        });
        AuditCheck { intact: fault.is_none(), entries, head: self.head, fault }
    }
}

/// Against the database's own head, and `recorded`.
pub async fn check(
    connection: &impl ConnectionTrait,
    tenant: &TenantId,
    recorded: Option<AuditHead>,
) -> Result<AuditCheck> {
    // Read before and after, since entries may be added meanwhile.
    let mut checker = Checker::new(own_head(connection, tenant).await?.into_iter().chain(recorded));
    loop {
        let (rows, actors) = stored(connection, tenant, None, checker.count(), PAGE).await?;
        if rows.is_empty() || !rows.into_iter().all(|row| checker.take(entry(row, &actors).ok().as_ref())) {
            break;
        }
    }
    let written = own_head(connection, tenant).await?.map_or(0, |head| head.sequence);
    if checker.fault.is_none() && checker.count() > written {
        checker.fault = Some(format!("entry {} lies past the head that the database holds", written + 1));
    }
    Ok(checker.finish())
}

async fn own_head(connection: &impl ConnectionTrait, tenant: &TenantId) -> Result<Option<AuditHead>> {
    let row = audit_head::Entity::find_by_id(tenant.as_str()).one(connection).await?;
    Ok(row.and_then(|row| Some(AuditHead { sequence: row.sequence.try_into().ok()?, hash: row.hash.parse().ok()? })))
}
