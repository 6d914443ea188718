//! The commands of approvers and admins: on a server through its routes, or here through the functions behind them.

use anyhow::Result;
use assay_api::routes::{policy, publications};
use assay_client::Method;
use assay_contracts::approval::LeaseAction;
use assay_contracts::oversight::{ApprovalPolicy, Pause, Standing, SupersedeRequest, WithdrawRequest};

use super::inspect::find;
use super::{approvals, audit, channels};
use crate::args::{Grounds, OversightCommand, PolicyArgs, time_in_words};
use crate::failure::unusable;
use crate::office::{self, Office, outcome};
use crate::settings::Settings;
use crate::terminal;

pub async fn run(settings: &Settings, command: OversightCommand) -> Result<()> {
    match command {
        OversightCommand::Approvals { run: Some(run), .. } => approvals::show(settings, &run).await,
        OversightCommand::Approvals { run: None, limit } => approvals::list(settings, limit).await,
        OversightCommand::Claim { claim, renew } => {
            approvals::lease(settings, claim, if renew { LeaseAction::Renew } else { LeaseAction::Claim }).await
        }
        OversightCommand::Release { claim, force } => {
            approvals::lease(settings, claim, if force { LeaseAction::Revoke } else { LeaseAction::Release }).await
        }
        OversightCommand::Edit(args) => approvals::edit(settings, *args).await,
        OversightCommand::Withdraw { run, why } => retract(settings, &run, None, why).await,
        OversightCommand::Supersede { run, successor, why } => retract(settings, &run, Some(&successor), why).await,
        OversightCommand::Policy(args) => set_policy(settings, &args).await,
        OversightCommand::Channels { command, whose } => channels::run(settings, command, whose.tenant.as_ref()).await,
        OversightCommand::Audit { command, whose } => audit::run(settings, command, whose.tenant.as_ref()).await,
    }
}

async fn retract(
    settings: &Settings,
    run: &str,
    successor: Option<&str>,
    Grounds { reason, whose }: Grounds,
) -> Result<()> {
    let standing: Standing = office::with(settings, whose.tenant.as_ref(), async |office| {
        let run = find(office.client(), run).await?.id;
        let successor = match successor {
            Some(successor) => Some(find(office.client(), successor).await?.id),
            None => None,
        };
        match (office, successor) {
            (Office::Here(caller), successor) => outcome(publications::retract(caller, &run, successor, reason).await),
            (Office::Server(server), None) => {
                server.write(Method::POST, &["runs", run.as_str(), "withdraw"], &WithdrawRequest { reason }).await
            }
            (Office::Server(server), Some(successor)) => {
                let body = SupersedeRequest { successor, reason };
                server.write(Method::POST, &["runs", run.as_str(), "supersede"], &body).await
            }
        }
    })
    .await?;
    match &standing.retraction {
        Some(retraction) if !settings.json => terminal::print(format_args!(
            "The report of run {} is {retraction}. Copies that people already have do not say so.",
            standing.run
        )),
        _ => terminal::print_json(&standing),
    }
}

async fn set_policy(settings: &Settings, args: &PolicyArgs) -> Result<()> {
    if args.no_pause.contains(&Pause::Report) {
        return Err(unusable("the report always pauses, because only a person's signature publishes it"));
    }
    let policy = office::with(settings, args.whose.tenant.as_ref(), async |office| {
        let before: ApprovalPolicy = match office {
            Office::Server(server) => server.read("policy", &()).await?,
            Office::Here(caller) => outcome(policy::find(caller).await)?,
        };
        match (office, args.over(&before)) {
            (_, after) if after == before => Ok(before),
            (Office::Server(server), after) => server.write(Method::PUT, &["policy"], &after).await,
            (Office::Here(caller), after) => outcome(policy::set(caller, after).await),
        }
    })
    .await?;
    if settings.json {
        return terminal::print_json(&policy);
    }
    let rows = [
        ("Pauses", Vec::from_iter(policy.pauses.iter().map(|pause| pause.name())).join(", ")),
        ("Four eyes", if policy.four_eyes { "on" } else { "off" }.to_owned()),
        ("Lease", time_in_words(Some(policy.lease_seconds))),
        ("Escalate after", time_in_words(policy.escalate_after_seconds)),
        ("Expire after", time_in_words(policy.expire_after_seconds)),
    ];
    terminal::print_table(["Rule", "Value"], rows.map(|(rule, value)| [rule.to_owned(), value]))
}
