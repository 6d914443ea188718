//! `channels`.

use anyhow::Result;
use assay_api::routes::channels;
use assay_client::Method;
use assay_contracts::TenantId;
use assay_contracts::api::Page;
use assay_contracts::channel::{Channel, Delivery, NewChannel};

use crate::args::ChannelsCommand;
use crate::office::{self, Office, outcome};
use crate::settings::Settings;
use crate::terminal::{self, minute, word};

pub async fn run(settings: &Settings, command: ChannelsCommand, tenant: Option<&TenantId>) -> Result<()> {
    office::with(settings, tenant, async |office| {
        let sends = matches!(command, ChannelsCommand::Add { .. } | ChannelsCommand::Test { .. });
        if sends && matches!(office, Office::Here(_)) && settings.approval.public_url.is_none() {
            terminal::warning(
                "nothing is sent until `assay up` or `assay serve approval` runs with ASSAY_PUBLIC_URL set",
            );
        }
        match command {
            ChannelsCommand::Add { kind, address, user, escalations_only } => {
                let new = NewChannel { kind, address, user, escalations_only };
                let channel = match office {
                    Office::Server(server) => server.write(Method::POST, &["channels"], &new).await?,
                    Office::Here(caller) => outcome(channels::add(caller, new).await)?,
                };
                tell(settings, &channel, "is added")
            }
            ChannelsCommand::List => list(settings, office).await,
            ChannelsCommand::Remove { id } => {
                let channel = match office {
                    Office::Server(server) => server.delete(&["channels", &id]).await?,
                    Office::Here(caller) => outcome(channels::remove(caller, &id).await)?,
                };
                tell(settings, &channel, "is removed, and its links no longer work")
            }
            ChannelsCommand::Rotate { id } => {
                let channel = match office {
                    Office::Server(server) => server.write(Method::POST, &["channels", &id, "rotate"], &()).await?,
                    Office::Here(caller) => outcome(channels::rotate(caller, &id).await)?,
                };
                tell(settings, &channel, "has a new secret, and the old one signs too for a day")
            }
            ChannelsCommand::Test { id } => {
                let queued: Delivery = match office {
                    Office::Server(server) => server.write(Method::POST, &["channels", &id, "test"], &()).await?,
                    Office::Here(caller) => outcome(channels::test(caller, &id).await)?,
                };
                if settings.json {
                    return terminal::print_json(&queued);
                }
                terminal::print(format_args!("A test is queued. `assay channels deliveries {id}` says how it went."))
            }
            ChannelsCommand::Deliveries { id } => deliveries(settings, office, &id).await,
        }
    })
    .await
}

/// A secret is all that goes to standard output, so that a script can keep it.
fn tell(settings: &Settings, channel: &Channel, what: &str) -> Result<()> {
    let said = format!("Channel {} {what}.", channel.id);
    match &channel.secret {
        _ if settings.json => terminal::print_json(channel),
        Some(secret) => {
            terminal::note(format_args!("{said} This secret is shown only once."));
            terminal::print(secret)
        }
        None => terminal::print(said),
    }
}

async fn list(settings: &Settings, office: &Office) -> Result<()> {
    let all: Vec<Channel> = match office {
        Office::Server(server) => server.read::<Page<Channel>>("channels", &()).await?.items,
        Office::Here(caller) => outcome(channels::all(caller).await)?,
    };
    if settings.json {
        return terminal::print_json(&all);
    }
    if all.is_empty() {
        return terminal::print("Nobody is notified yet. Try `assay channels add --help`.");
    }
    let row = |channel: Channel| {
        let hears = match channel.disabled_at {
            Some(at) => format!("nothing: disabled {}", minute(at)),
            None => if channel.escalations_only { "escalations" } else { "everything" }.to_owned(),
        };
        let address = channel
            .address
            .unwrap_or_else(|| if channel.user.is_some() { "the user's" } else { "every approver's" }.to_owned());
        [channel.id, word(channel.kind), address, channel.user.unwrap_or_default(), hears]
    };
    terminal::print_table(["Channel", "Kind", "Address", "Links for", "Hears"], all.into_iter().map(row))
}

async fn deliveries(settings: &Settings, office: &Office, id: &str) -> Result<()> {
    let Page { items, .. }: Page<Delivery> = match office {
        Office::Server(server) => server.read(&format!("channels/{id}/deliveries"), &()).await?,
        Office::Here(caller) => outcome(channels::deliveries(caller, id, None, Default::default()).await)?,
    };
    if settings.json {
        return terminal::print_json(&items);
    }
    let row = |delivery: Delivery| {
        let state = delivery.next_attempt_at.map_or(delivery.state, |at| format!("due {}", minute(at)));
        let run = delivery.run.map(|run| run.to_string()).unwrap_or_default();
        let (attempts, error) = (delivery.attempts.to_string(), delivery.error.unwrap_or_default());
        [minute(delivery.created_at), word(delivery.happening), run, state, attempts, error]
    };
    terminal::print_table(["When", "What", "Run", "State", "Attempts", "Last error"], items.into_iter().map(row))
}
