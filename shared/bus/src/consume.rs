//! The one consume loop: take a slot, pull one message, heartbeat, handle, reply, then acknowledge.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use assay_contracts::envelope::{Envelope, Payload, Queue};
use assay_contracts::notice::Notice;
use assay_telemetry::{measure, trace};
use async_nats::connection::State;
use async_nats::jetstream::consumer::{AckPolicy, PullConsumer, pull};
use async_nats::jetstream::{AckKind, Message};
use futures::{FutureExt, StreamExt};
use tokio::sync::{Notify, Semaphore};
use tracing::Instrument;

use crate::{Bus, Shutdown, is_disk_full, now, outlast, wire};

/// How long a dead worker's message waits before another gets it.
const ACK_WAIT: Duration = Duration::from_secs(10);
const HEARTBEAT: Duration = Duration::from_secs(3);
const PULL_WAIT: Duration = Duration::from_secs(3);
const LEFTOVER_POLL: Duration = Duration::from_millis(25);
const RECONNECT_PAUSE: Duration = Duration::from_millis(500);
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const MAX_DELIVERIES: u32 = 6;

pub struct Delivery<P> {
    pub envelope: Envelope<P>,
    /// From 1.
    pub count: u32,
}

/// Handles one kind of message. It may see a message twice, and may be dropped at any `await`.
pub trait Handler<P: Payload>: Send + Sync + 'static {
    /// Whether work for a cancelled run is dropped.
    const CANCELLABLE: bool = false;
    /// How many more messages to hold when the slots are full, for a handler that chooses among them. These are only
    /// the ones that no replica with a free slot has taken.
    const WAITING_ROOM: usize = 0;

    /// `None` sends no reply. An error has the message delivered again, later.
    fn handle(&self, delivery: &Delivery<P>) -> impl Future<Output = Result<Option<P::Reply>>> + Send;
}

/// A message, with when and on which of the client's successive connections it was asked for.
struct Pulled {
    message: Message,
    asked: Instant,
    connection: u64,
}

enum Disposal {
    Done,
    Again(Duration),
    Dead(String),
}

impl Disposal {
    fn name(&self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Again(_) => "again",
            Self::Dead(_) => "dead",
        }
    }
}

impl Bus {
    /// Serves `queue` with up to `slots` messages in hand, until shutdown. Outlasts a broker's restart or wipe.
    pub async fn consume<P: Payload, H: Handler<P>>(
        &self,
        queue: Queue,
        slots: usize,
        handler: Arc<H>,
        shutdown: &Shutdown,
    ) {
        let room = slots + H::WAITING_ROOM;
        let (free, settled) = (Arc::new(Semaphore::new(room)), Arc::new(Notify::new()));
        let mut consumer = None;
        loop {
            let next = async {
                // The slot comes first: a message that waited here would age while other replicas sat idle.
                let slot = free.clone().acquire_owned().await.expect("never closed");
                while free.available_permits() < H::WAITING_ROOM {
                    if let Ok(Some(message)) = self.pull(queue, &mut consumer, None).await {
                        return (slot, message);
                    }
                    let _ = tokio::time::timeout(LEFTOVER_POLL, settled.notified()).await;
                }
                (slot, self.next_message(queue, &mut consumer).await)
            };
            let (slot, pulled) = tokio::select! {
                biased;
                () = shutdown.draining() => break,
                next = next => next,
            };
            let (bus, handler, shutdown, settled) = (self.clone(), handler.clone(), shutdown.clone(), settled.clone());
            tokio::spawn(async move {
                let started = Instant::now();
                let disposal = tokio::select! {
                    disposal = bus.handle(queue, &pulled.message, handler.as_ref()) => disposal,
                    () = heartbeat(&pulled.message) => unreachable!("the heartbeat never ends"),
                    () = shutdown.aborted() => Disposal::Again(Duration::ZERO),
                };
                measure::message_handled(queue.name(), disposal.name(), started.elapsed());
                if let Err(error) = bus.dispose(&pulled, disposal).await {
                    tracing::warn!(queue = queue.name(), "a message was not settled, so it will come again: {error:#}");
                }
                drop(slot);
                settled.notify_one();
            });
        }
        let _ = free.acquire_many(room as u32).await;
        let _ = tokio::time::timeout(RECONNECT_PAUSE, self.client.flush()).await;
    }

    async fn next_message(&self, queue: Queue, consumer: &mut Option<PullConsumer>) -> Pulled {
        loop {
            match self.pull(queue, consumer, Some(PULL_WAIT)).await {
                Ok(Some(message)) => return message,
                // A pull from a consumer that no longer exists ends in silence too, so look it up again.
                Ok(None) => *consumer = None,
                Err(error) => {
                    tracing::warn!(queue = queue.name(), "cannot pull work, and will try again: {error:#}");
                    *consumer = None;
                    tokio::time::sleep(RECONNECT_PAUSE).await;
                    let _ = self.create_streams().await;
                }
            }
        }
    }

    async fn pull(
        &self,
        queue: Queue,
        known: &mut Option<PullConsumer>,
        wait: Option<Duration>,
    ) -> Result<Option<Pulled>> {
        let consumer = match known {
            Some(consumer) => consumer,
            None => {
                let config = pull::Config {
                    durable_name: Some(queue.name().to_owned()),
                    filter_subject: wire::work_subject(queue),
                    ack_policy: AckPolicy::Explicit,
                    ack_wait: ACK_WAIT,
                    ..pull::Config::default()
                };
                let stream = self.jetstream.get_stream_no_info(wire::WORK_STREAM).await?;
                known.insert(stream.get_or_create_consumer(queue.name(), config).await?)
            }
        };
        let (asked, connection) = (Instant::now(), self.connection());
        let mut batch = match wait {
            Some(wait) => consumer.batch().max_messages(1).expires(wait).messages().await?,
            None => consumer.fetch().max_messages(1).messages().await?,
        };
        let next = tokio::time::timeout(PULL_WAIT + RECONNECT_PAUSE, batch.next()).await.unwrap_or(None);
        Ok(next.transpose().map_err(|error| anyhow!(error))?.map(|message| Pulled { message, asked, connection }))
    }

    async fn handle<P: Payload, H: Handler<P>>(&self, queue: Queue, message: &Message, handler: &H) -> Disposal {
        let delivery = match wire::decode::<P>(&message.payload) {
            Ok(envelope) => Delivery { envelope, count: message.info().map_or(1, |info| info.delivered as u32) },
            Err(reason) => return Disposal::Dead(reason),
        };
        let context = &delivery.envelope.context;
        let is_late = || context.deadline.is_some_and(|deadline| now() > deadline);
        if is_late() {
            return Disposal::Done;
        }
        if delivery.count > MAX_DELIVERIES {
            return Disposal::Dead(format!("run {}: every worker that took it died or stopped", context.run));
        }
        if let Some(info) = message.info().ok().filter(|_| delivery.count == 1) {
            let waited = now() - (info.published.unix_timestamp_nanos() / 1_000_000) as i64;
            measure::message_waited(queue.name(), Duration::from_millis(waited.max(0) as u64));
        }
        let span = trace::Span::message(queue.name(), traceparent(message), context, delivery.count);
        let answering =
            outlast(|error| self.is_outage(error) && !is_late(), || self.answer(queue, &delivery, handler).boxed());
        let work = span.around(AssertUnwindSafe(answering).catch_unwind());
        let outcome = tokio::select! {
            biased;
            () = self.cancellations.of(&context.tenant, &context.run), if H::CANCELLABLE => return Disposal::Done,
            outcome = work.instrument(assay_telemetry::log_scope(queue.name(), context)) => outcome,
        };
        let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow!("the handler panicked"))) else {
            return Disposal::Done;
        };
        tracing::warn!(queue = queue.name(), run = %context.run, delivery = delivery.count, "{error:#}");
        span.fail("handler");
        if is_disk_full(&error) {
            self.notify(&context.tenant, &context.run, &Notice::DiskFull).await;
        }
        if delivery.count < MAX_DELIVERIES {
            Disposal::Again(FIRST_BACKOFF * 2u32.pow(delivery.count - 1))
        } else {
            Disposal::Dead(format!("run {}: {error:#}", context.run))
        }
    }

    async fn answer<P: Payload>(&self, queue: Queue, delivery: &Delivery<P>, handler: &impl Handler<P>) -> Result<()> {
        let reply = handler.handle(delivery).await?;
        if let Some((reply, call)) = reply.zip(delivery.envelope.call.as_ref()) {
            self.client
                .publish(wire::inbox(queue, &delivery.envelope.context.tenant, call), wire::encode(&reply)?.into())
                .await?;
        }
        Ok(())
    }

    fn connection(&self) -> u64 {
        self.client.statistics().connects.load(Ordering::Relaxed)
    }

    /// Whether the broker was wiped since the message was pulled. Its number then means another message, or none, and
    /// acknowledging it would delete that one, or wedge a cluster of nats-server 2.9.
    async fn has_outlived_its_stream(&self, Pulled { message, asked, connection }: &Pulled) -> Result<bool> {
        let is_connected = self.client.connection_state() == State::Connected && self.connection() == *connection;
        // A process that was paused has yet to learn that its connection is gone.
        if is_connected && asked.elapsed() < PULL_WAIT + RECONNECT_PAUSE {
            return Ok(false);
        }
        let published = message.info().map_err(|error| anyhow!(error))?.published;
        Ok(self.jetstream.get_stream(wire::WORK_STREAM).await?.cached_info().created > published)
    }

    async fn dispose(&self, pulled: &Pulled, disposal: Disposal) -> Result<()> {
        if self.has_outlived_its_stream(pulled).await? {
            return Ok(());
        }
        let message = &pulled.message;
        let ack = match disposal {
            Disposal::Done => AckKind::Ack,
            Disposal::Again(delay) => AckKind::Nak(Some(delay).filter(|delay| !delay.is_zero())),
            Disposal::Dead(reason) => {
                tracing::error!(subject = %message.subject, "dead letter: {reason}");
                self.bury(message, &reason).await?;
                AckKind::Ack
            }
        };
        message.ack_with(ack).await.map_err(|error| anyhow!(error))
    }
}

/// NATS compares header names exactly, and other clients may not write this one in lower case.
fn traceparent(message: &Message) -> Option<&str> {
    let mut headers = message.headers.as_ref()?.iter();
    let (_, values) = headers.find(|(name, _)| AsRef::<str>::as_ref(name).eq_ignore_ascii_case(trace::HEADER))?;
    values.first().map(|value| value.as_str())
}

async fn heartbeat(message: &Message) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let _ = message.ack_with(AckKind::Progress).await;
    }
}
