//! Which of a tenant's artifacts are still needed: those that a row names, and those of work in progress.

use std::collections::HashSet;

use anyhow::Result;
use assay_contracts::{Digest, Millis, RunId, TenantId};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};

use crate::entities::run;
use crate::registry::Table;
use crate::sql::texts;
use crate::{Database, hold};

#[derive(Debug, Default)]
pub struct Roots {
    pub named: HashSet<Digest>,
    /// Documents whose own digests are needed too.
    pub followed: HashSet<Digest>,
}

pub async fn roots(database: &Database, tenant: &TenantId) -> Result<Roots> {
    hold::forget_passed_calls(database, tenant).await?;
    let mut roots = Roots::default();
    for table in Table::erasable() {
        for (columns, found) in [(table.naming, &mut roots.named), (table.following, &mut roots.followed)] {
            for column in columns {
                let sql = format!("SELECT DISTINCT {column} FROM {} WHERE {}", table.name, table.in_tenant());
                let cells = texts(&**database, &sql, vec![tenant.as_str().into()]).await?;
                found.extend(cells.iter().flat_map(|cell| digests_in(cell.as_bytes())));
            }
        }
    }
    // A replay's spec names journals, and those name replies, that are in no lineage of its own yet.
    let live_specs = "SELECT digest FROM artifacts WHERE label = 'run spec' \
                      AND run IN (SELECT id FROM runs WHERE tenant = $1 AND phase <> 'ended')";
    let specs = texts(&**database, live_specs, vec![tenant.as_str().into()]).await?;
    roots.followed.extend(specs.iter().filter_map(|spec| spec.parse().ok()));
    Ok(roots)
}

/// When the oldest work that is still going on began. What was written since may be its own, and not named yet.
/// A stage starts over when its worker dies, so a run that nobody drives does not count.
pub async fn oldest_work(
    database: &Database,
    tenant: &TenantId,
    is_driven: impl Fn(&RunId) -> bool,
) -> Result<Option<Millis>> {
    let held = hold::oldest(database, tenant).await?;
    let working = run::Entity::find()
        .filter(run::Column::Tenant.eq(tenant.as_str()))
        .filter(run::Column::Phase.eq("working"))
        .select_only()
        .columns([run::Column::Id, run::Column::PhaseSince]);
    let working: Vec<(String, Millis)> = working.into_tuple().all(&**database).await?;
    let driven = working.into_iter().filter(|(run, _)| run.parse().is_ok_and(|run| is_driven(&run)));
    Ok(driven.map(|(_, since)| since).chain(held).min())
}

pub fn digests_in(text: &[u8]) -> impl Iterator<Item = Digest> {
    let words = text.split(|byte| !matches!(byte, b'0'..=b'9' | b'a'..=b'f')).filter(|word| word.len() == 64);
    words.filter_map(|word| std::str::from_utf8(word).ok()?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_are_found_alone_and_inside_json() {
        let (one, two) = (Digest::of("1"), Digest::of("2"));
        assert_eq!(Vec::from_iter(digests_in(one.as_str().as_bytes())), std::slice::from_ref(&one));
        let json = format!(r#"{{"a": ["{one}"], "nested": "{{\"b\":\"{two}\"}}", "longer": "{one}0"}}"#);
        assert_eq!(Vec::from_iter(digests_in(json.as_bytes())), [one, two]);
    }
}
