//! `audit export` and `audit check`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Result, bail};
use assay_contracts::TenantId;
use assay_contracts::api::Page;
use assay_contracts::audit::{AuditCheck, AuditEntry, AuditHead};
use assay_contracts::wording::thousands;
use assay_db::audit::{self, Checker};

use crate::args::AuditCommand;
use crate::failure::unusable;
use crate::office::{self, Office};
use crate::settings::Settings;
use crate::terminal;

const PAGE: u64 = 100;

pub async fn run(settings: &Settings, command: AuditCommand, tenant: Option<&TenantId>) -> Result<()> {
    let found = match command {
        AuditCommand::Export => {
            return office::with(settings, tenant, async |office| export(settings, office).await).await;
        }
        AuditCommand::Check { file: Some(file), head } => check_file(&file, head)?,
        AuditCommand::Check { file: None, head } => {
            office::with(settings, tenant, async |office| match office {
                Office::Server(server) => server.read("audit/check", &head).await,
                Office::Here(caller) => audit::check(&**caller.database(), caller.tenant(), head).await,
            })
            .await?
        }
    };
    if settings.json {
        terminal::print_json(&found)?;
    }
    match (found.fault, found.head) {
        (Some(fault), _) => {
            bail!("the audit trail is not intact: {fault}. Compare it with a backup or an earlier export")
        }
        _ if settings.json => Ok(()),
        (None, None) => terminal::print("The audit trail is empty."),
        (None, Some(AuditHead { sequence, hash })) => terminal::print(format_args!(
            "The chain is intact up to entry {}. Keep its head elsewhere, and give it to the next check, which then \
             also finds a trail that was cut short or rewritten whole:\n  --head {sequence}:{hash}",
            thousands(sequence)
        )),
    }
}

async fn export(settings: &Settings, office: &Office) -> Result<()> {
    let (mut all, mut after) = (Vec::new(), 0);
    loop {
        let entries = match office {
            Office::Server(server) => {
                server.read::<Page<AuditEntry>>("audit", &[("cursor", after), ("limit", PAGE)]).await?.items
            }
            Office::Here(caller) => audit::page(&**caller.database(), caller.tenant(), None, after, PAGE).await?,
        };
        let Some(last) = entries.last() else { break };
        after = last.sequence;
        if settings.json {
            all.extend(entries);
        } else {
            entries.iter().try_for_each(|entry| terminal::print(serde_json::to_string(entry)?))?;
        }
    }
    if settings.json { terminal::print_json(&all) } else { Ok(()) }
}

/// Takes either form of export: a line for each entry, or with `--json` one list.
fn check_file(path: &Path, head: Option<AuditHead>) -> Result<AuditCheck> {
    let unreadable = |error: std::io::Error| unusable(format!("cannot read {}: {}", path.display(), error.kind()));
    let (mut file, mut checker) = (BufReader::new(File::open(path).map_err(unreadable)?), Checker::new(head));
    if file.fill_buf().map_err(unreadable)?.trim_ascii_start().starts_with(b"[") {
        let entries: Vec<serde_json::Value> = serde_json::from_reader(file)
            .map_err(|error| unusable(format!("{} is not an export of the audit trail: {error}", path.display())))?;
        for entry in entries {
            checker.take(serde_json::from_value(entry).ok().as_ref());
        }
    } else {
        for line in file.split(b'\n') {
            let line = line.map_err(unreadable)?;
            if !line.trim_ascii().is_empty() && !checker.take(serde_json::from_slice(&line).ok().as_ref()) {
                break;
            }
        }
    }
    Ok(checker.finish())
}
