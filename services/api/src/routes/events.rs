//! A run's transitions as server-sent events. They are read from the orchestrator's log, so any replica can resume
//! any stream; notices only say when to look.

use std::convert::Infallible;
use std::time::Duration;

use assay_contracts::RunId;
use assay_contracts::notice::Notice;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use futures::stream::BoxStream;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use crate::auth::Caller;
use crate::extract::Ids;
use crate::problem::{Kind, Reply};

pub const LAST_EVENT_ID: &str = "Last-Event-ID";
/// In case a notice is missed. The key is checked again as often.
const POLL: Duration = Duration::from_secs(3);
const BUFFERED_EVENTS: usize = 256;

pub async fn follow(caller: Caller, Ids(run): Ids<RunId>, headers: HeaderMap) -> Reply<Response> {
    let seen = headers
        .get(LAST_EVENT_ID)
        .filter(|id| !id.is_empty())
        .map(|id| id.to_str().ok().and_then(|id| id.trim().parse::<u64>().ok()));
    let seen = seen
        .map(|id| id.ok_or_else(|| Kind::Malformed.because(format!("{LAST_EVENT_ID} must be the id of a transition"))))
        .transpose()?;
    let view = caller.client().run(&run).await?;
    if seen > Some(view.sequence) {
        return Err(Kind::Malformed
            .because(format!("this run's last event is {}, which is before {LAST_EVENT_ID}", view.sequence)));
    }
    // This is how a browser is told not to reconnect.
    if view.status.has_ended() && seen == Some(view.sequence) {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }

    let notices = caller.client().notices(&run).await?;
    let (sender, mut receiver) = mpsc::channel(BUFFERED_EVENTS);
    tokio::spawn(async move {
        tokio::select! {
            () = sender.closed() => {}
            // The client reconnects, and another replica goes on from its last id.
            () = caller.app.shutdown.draining() => {}
            relayed = relay(&caller, &run, seen, notices, &sender) => if let Err(error) = relayed {
                tracing::warn!(%run, "an event stream ended early: {error:#}");
            },
        }
    });
    let events = futures::stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok::<_, Infallible>);
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

async fn relay(
    caller: &Caller,
    run: &RunId,
    mut seen: Option<u64>,
    mut notices: BoxStream<'static, Notice>,
    sender: &mpsc::Sender<Event>,
) -> anyhow::Result<()> {
    while caller.is_still_allowed().await? {
        let transitions = caller.nats.events(run, seen).await?;
        for transition in &transitions {
            sender
                .send(Event::default().event("transition").id(transition.sequence.to_string()).json_data(transition)?)
                .await?;
            if transition.status.has_ended() {
                return Ok(());
            }
            seen = Some(transition.sequence);
        }
        let next_poll = Instant::now() + POLL;
        while transitions.is_empty() {
            let (name, notice) = match timeout_at(next_poll, notices.next()).await {
                Ok(Some(notice @ Notice::Progress { .. })) => ("progress", notice),
                Ok(Some(notice @ Notice::JobLog { .. })) => ("log", notice),
                Ok(Some(_)) | Err(_) => break,
                Ok(None) => return Ok(()),
            };
            // Live news is dropped for a client that cannot keep up.
            let _ = sender.try_send(Event::default().event(name).json_data(notice)?);
        }
    }
    Ok(())
}
