//! Connecting, creating the streams and publishing.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use assay_contracts::envelope::{Envelope, Payload, Queue};
use assay_telemetry::measure;
use async_nats::jetstream::stream::{Config, DiscardPolicy, RetentionPolicy, StorageType};
use async_nats::{ConnectOptions, Event, HeaderMap, ServerAddr, jetstream};
use futures::TryStreamExt;

use crate::notices::Cancellations;
use crate::outage::Unpublished;
use crate::wire::{DEAD_PREFIX, DEAD_STREAM, Outgoing, WORK_PREFIX, WORK_STREAM, work_subject};

#[derive(Clone)]
pub struct BusOptions {
    /// One or more `nats://[user:password@]host:port`, separated by commas. With `tls://` in any, all must have TLS.
    pub urls: String,
    /// The certificates to trust in place of the system's. With them, too, all servers must have TLS.
    pub authority: Option<PathBuf>,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// For a broker that dies with its command.
    Memory,
    Disk {
        replicas: usize,
    },
}

/// A connection to NATS. Cheap to clone.
#[derive(Clone)]
pub struct Bus {
    pub(crate) client: async_nats::Client,
    pub(crate) jetstream: jetstream::Context,
    pub(crate) cancellations: Cancellations,
    pub(crate) outages: Option<fn(&anyhow::Error) -> bool>,
    pub(crate) storage: Storage,
}

impl Bus {
    pub async fn connect(options: &BusOptions) -> Result<Self> {
        let servers: Vec<ServerAddr> = options
            .urls
            .split(',')
            .map(|url| url.trim().parse())
            .collect::<Result<_, _>>()
            .context("the NATS address is not a URL")?;
        let mut connect = ConnectOptions::new()
            .require_tls(options.authority.is_some() || servers.iter().any(ServerAddr::tls_required))
            // The only news of a subject that this user is not allowed.
            .event_callback(|event| async move {
                if let Event::ServerError(error) = event {
                    tracing::warn!("{error}");
                }
            });
        if let Some(file) = &options.authority {
            connect = connect.add_root_certificates(file.clone());
        }
        if let Some((user, password)) = servers.iter().find_map(|server| server.username().zip(server.password())) {
            connect = connect.user_and_password(user.to_owned(), password.to_owned());
            // So that the broker can keep each user out of the others' inboxes.
            connect = connect.custom_inbox_prefix(format!("_INBOX.{}", user.replace(['.', '*', '>'], "_")));
        }
        let hosts: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
        let client = connect
            .connect(servers)
            .await
            .with_context(|| format!("cannot connect to NATS at {}", hosts.join(", ")))?;
        let cancellations = Cancellations::watch(&client).await?;
        let bus = Self {
            jetstream: jetstream::new(client.clone()),
            client,
            cancellations,
            outages: None,
            storage: options.storage,
        };
        bus.create_streams().await.context("cannot create the NATS streams; is JetStream enabled?")?;
        Ok(bus)
    }

    /// Also called after an error, because a wiped broker comes back without them.
    pub(crate) async fn create_streams(&self) -> Result<()> {
        let (storage, num_replicas) = match self.storage {
            Storage::Memory => (StorageType::Memory, 1),
            Storage::Disk { replicas } => (StorageType::File, replicas),
        };
        for (name, prefix, retention) in [
            (WORK_STREAM, WORK_PREFIX, RetentionPolicy::WorkQueue),
            (DEAD_STREAM, DEAD_PREFIX, RetentionPolicy::Limits),
        ] {
            let config = Config {
                name: name.to_owned(),
                subjects: vec![format!("{prefix}.>")],
                retention,
                // A full stream must refuse new work, not evict work that nobody has done.
                discard: DiscardPolicy::New,
                storage,
                num_replicas,
                ..Config::default()
            };
            self.jetstream.get_or_create_stream(config).await?;
        }
        Ok(())
    }

    /// Whether the broker can take work now.
    pub async fn check(&self) -> Result<()> {
        anyhow::ensure!(
            self.client.connection_state() == async_nats::connection::State::Connected,
            "not connected to NATS"
        );
        Ok(self.jetstream.get_stream(WORK_STREAM).await.map(drop)?)
    }

    /// Reports how many messages each queue holds, and how many are dead.
    pub async fn measure_depths(&self) -> Result<()> {
        let stream = self.jetstream.get_stream_no_info(WORK_STREAM).await?;
        let depths: HashMap<String, usize> =
            stream.info_with_subjects(format!("{WORK_PREFIX}.>")).await?.try_collect().await?;
        for queue in Queue::all() {
            measure::queue_depth(queue.name(), depths.get(&work_subject(queue)).map_or(0, |depth| *depth as u64));
        }
        measure::dead_letters(self.jetstream.get_stream(DEAD_STREAM).await?.cached_info().state.messages);
        Ok(())
    }

    /// Returns once the broker has stored the message.
    pub async fn publish<P: Payload>(&self, envelope: &Envelope<P>) -> Result<()> {
        self.send(&Outgoing::new(envelope)?).await
    }

    pub async fn send(&self, message: &Outgoing) -> Result<()> {
        let mut headers = HeaderMap::new();
        headers.insert(async_nats::header::NATS_MESSAGE_ID, message.message_id.as_str());
        if let Some(traceparent) = &message.traceparent {
            headers.insert(assay_telemetry::trace::HEADER, traceparent.as_str());
        }
        self.store(&message.subject, headers, &message.body).await
    }

    pub(crate) async fn store(&self, subject: &str, headers: HeaderMap, body: &[u8]) -> Result<()> {
        let publish = || async {
            self.jetstream
                .publish_with_headers(subject.to_owned(), headers.clone(), body.to_vec().into())
                .await?
                .await?;
            anyhow::Ok(())
        };
        if publish().await.is_ok() {
            return Ok(());
        }
        let again = async {
            self.create_streams().await?;
            publish().await
        };
        again.await.with_context(|| Unpublished(subject.to_owned()))
    }
}
