//! The consume loop and call leases, on a real broker and database.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use anyhow::{Result, bail};
use assay_bus::wire::Outgoing;
use assay_bus::{Bus, DeadLetter, Delivery, Handler, Shutdown};
use assay_contracts::control::{Signal, SignalReply};
use assay_contracts::envelope::{Context, Envelope, Queue};
use assay_contracts::notice::Notice;
use assay_contracts::{CallId, RunId, TenantId};
use assay_db::{Calls, Database, Scope};
use tokio::sync::{Notify, mpsc, oneshot};

use crate::support::{Nats, PATIENCE, servers};

const MESSAGE: Signal = Signal::Opened { request: 1 };

fn context() -> Context {
    Context::outside_stage(TenantId::local(), RunId::random())
}

fn serve(bus: &Bus, handler: Arc<impl Handler<Signal>>) -> Shutdown {
    let (bus, shutdown) = (bus.clone(), Shutdown::default());
    let stop = shutdown.clone();
    tokio::spawn(async move { bus.consume(Queue::Signals, 1, handler, &stop).await });
    shutdown
}

/// Fails until it has been tried `failures` times.
#[derive(Default)]
struct Flaky {
    failures: u32,
    tries: AtomicU32,
    succeeded: Notify,
}

impl Handler<Signal> for Flaky {
    async fn handle(&self, _: &Delivery<Signal>) -> Result<Option<SignalReply>> {
        if self.tries.fetch_add(1, SeqCst) < self.failures {
            bail!("not\r\nyet");
        }
        self.succeeded.notify_one();
        Ok(Some(SignalReply::Accepted))
    }
}

async fn dead_letters(bus: &Bus, count: usize) -> Vec<DeadLetter> {
    within_patience(async {
        loop {
            match bus.dead_letters(10).await.unwrap() {
                letters if letters.len() == count => return letters,
                _ => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
            }
        }
    })
    .await
}

async fn within_patience<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.expect("it hung")
}

#[tokio::test]
async fn a_message_that_keeps_failing_is_set_aside_and_can_be_redriven() {
    let nats = Nats::start();
    let (bus, handler) = (nats.bus().await, Arc::new(Flaky { failures: 7, ..Flaky::default() }));
    serve(&bus, handler.clone());
    bus.publish(&Envelope::new(context(), MESSAGE)).await.unwrap();
    let letter = dead_letters(&bus, 1).await.remove(0);
    assert_eq!((letter.queue.as_str(), handler.tries.load(SeqCst)), ("signals", 6));
    assert!(letter.reason.ends_with("not  yet"), "{}", letter.reason);

    bus.redrive(letter.number).await.unwrap();
    within_patience(handler.succeeded.notified()).await;
    assert!(bus.dead_letters(10).await.unwrap().is_empty());
    assert!(bus.redrive(letter.number).await.is_err());
}

#[tokio::test]
async fn an_outage_spends_no_deliveries() {
    let nats = Nats::start();
    let bus = nats.bus().await.waiting_out(|error| error.to_string().ends_with("yet"));
    let handler = Arc::new(Flaky { failures: 6, ..Flaky::default() });
    serve(&bus, handler.clone());
    bus.publish(&Envelope::new(context(), MESSAGE)).await.unwrap();
    within_patience(handler.succeeded.notified()).await;
    assert!(bus.dead_letters(10).await.unwrap().is_empty());
}

#[tokio::test]
async fn poison_and_newer_messages_are_parked_and_expired_ones_dropped_without_blocking_the_queue() {
    let nats = Nats::start();
    let (bus, handler) = (nats.bus().await, Arc::new(Flaky::default()));
    let message = || Envelope::new(context(), MESSAGE);
    bus.send(&Outgoing { body: b"not MessagePack".to_vec(), ..Outgoing::new(&message()).unwrap() }).await.unwrap();
    bus.publish(&Envelope { version: 99, ..message() }).await.unwrap();
    bus.publish(&Envelope::new(Context { deadline: Some(1), ..context() }, MESSAGE)).await.unwrap();
    serve(&bus, handler.clone());

    bus.publish(&message()).await.unwrap();
    within_patience(handler.succeeded.notified()).await;
    assert_eq!(handler.tries.load(SeqCst), 1);
    let letters = dead_letters(&bus, 2).await;
    assert!(letters[0].reason.starts_with("malformed") && letters[1].reason.contains("version 99"), "{letters:?}");
}

/// Never finishes, and says when it starts and when it is dropped.
struct Endless(mpsc::UnboundedSender<&'static str>);

impl Handler<Signal> for Endless {
    const CANCELLABLE: bool = true;

    async fn handle(&self, _: &Delivery<Signal>) -> Result<Option<SignalReply>> {
        struct Guard<'a>(&'a Endless);
        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                let _ = self.0.0.send("dropped");
            }
        }
        let _guard = Guard(self);
        self.0.send("started")?;
        std::future::pending().await
    }
}

#[tokio::test]
async fn cancelling_drops_work_and_stopping_hands_it_to_another_worker() {
    let nats = Nats::start();
    let (bus, (sender, mut news)) = (nats.bus().await, mpsc::unbounded_channel());
    let shutdown = serve(&bus, Arc::new(Endless(sender)));
    let cancelled = context();
    bus.publish(&Envelope::new(cancelled.clone(), MESSAGE)).await.unwrap();
    assert_eq!(within_patience(news.recv()).await, Some("started"));
    bus.notify(&cancelled.tenant, &cancelled.run, &Notice::Cancelled).await;
    assert_eq!(within_patience(news.recv()).await, Some("dropped"));

    bus.publish(&Envelope::new(context(), MESSAGE)).await.unwrap();
    assert_eq!(within_patience(news.recv()).await, Some("started"));
    shutdown.abort();
    let successor = Arc::new(Flaky::default());
    serve(&bus, successor.clone());
    within_patience(successor.succeeded.notified()).await;
}

/// Says when it has a message, and finishes with it when it is told to.
struct Held(mpsc::UnboundedSender<oneshot::Sender<()>>);

impl Handler<Signal> for Held {
    async fn handle(&self, _: &Delivery<Signal>) -> Result<Option<SignalReply>> {
        let (release, released) = oneshot::channel();
        self.0.send(release)?;
        released.await?;
        Ok(None)
    }
}

#[tokio::test]
async fn a_message_from_before_a_wipe_does_not_acknowledge_the_one_that_has_its_number_now() {
    let mut nats = Nats::start();
    let (sender, mut taken) = mpsc::unbounded_channel();
    let (old, handler, stopping) = (nats.bus().await, Arc::new(Held(sender)), Shutdown::default());
    old.publish(&Envelope::new(context(), MESSAGE)).await.unwrap();
    let (_, in_hand) = tokio::join!(old.consume(Queue::Signals, 1, handler.clone(), &stopping), async {
        let before = within_patience(taken.recv()).await.unwrap();
        nats.wipe();
        let new = nats.bus().await;
        new.publish(&Envelope::new(context(), MESSAGE)).await.unwrap();
        serve(&new, handler.clone());
        let after = within_patience(taken.recv()).await.unwrap();
        within_patience(async {
            while old.check().await.is_err() {
                tokio::task::yield_now().await
            }
        })
        .await;
        stopping.drain();
        before.send(()).unwrap();
        after
    });
    // The new message is still there to be delivered again when its handler fails.
    drop(in_hand);
    within_patience(taken.recv()).await.unwrap();
}

#[tokio::test]
async fn a_call_is_done_once_and_a_dead_holders_lease_is_taken_over() {
    let folder = tempfile::tempdir().unwrap();
    let database = if servers::are_running() {
        Database::postgres(&servers::new_database()).await.unwrap()
    } else {
        Database::sqlite(&folder.path().join("test.db")).await.unwrap()
    };
    let worker = |scope| Calls::new(database.clone(), &scope);
    let call = Envelope { call: Some(CallId::random()), ..Envelope::new(context(), MESSAGE) };
    let must_not_run = || async { panic!("the work was done twice") };

    assert!(worker(Scope::Everything).once(&call, async { bail!("trouble") }).await.is_err());
    let (doomed, leased) = (worker(Scope::Everything), Notify::new());
    let stuck = doomed.once(&call, async {
        leased.notify_one();
        std::future::pending().await
    });
    tokio::select! {
        _ = stuck => unreachable!(),
        () = async {
            leased.notified().await;
            assert_eq!(worker(Scope::Everything).once(&call, must_not_run()).await.unwrap(), None);
        } => {}
    }
    let reply = Some(SignalReply::Accepted);
    assert_eq!(worker(Scope::nothing_yet()).once(&call, async { Ok(SignalReply::Accepted) }).await.unwrap(), reply);
    assert_eq!(worker(Scope::Everything).once(&call, must_not_run()).await.unwrap(), reply);
}
