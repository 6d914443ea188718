//! Waiting for a server that is down. That is no fault of the work, so it spends no delivery and no attempt.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};

use crate::Bus;

/// After this another replica gets the work, in case only this one is cut off.
const PATIENCE: Duration = Duration::from_secs(120);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The broker did not store a message.
#[derive(Debug)]
pub(crate) struct Unpublished(pub String);

impl fmt::Display for Unpublished {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot publish to {}", self.0)
    }
}

impl Bus {
    /// Has handlers wait for the broker, and for the servers whose errors `is_outage` knows.
    pub fn waiting_out(self, is_outage: fn(&Error) -> bool) -> Self {
        Self { outages: Some(is_outage), ..self }
    }

    pub fn is_outage(&self, error: &Error) -> bool {
        self.outages.is_some_and(|is_outage| error.is::<Unpublished>() || is_outage(error))
    }
}

/// Starts `work` again for as long as a server is down, within reason. It must be safe to repeat.
pub async fn outlast<T, Work: Future<Output = Result<T>>>(
    is_outage: impl Fn(&Error) -> bool,
    work: impl Fn() -> Work,
) -> Result<T> {
    let (mut since, mut pause) = (None, FIRST_PAUSE);
    loop {
        match work().await {
            Err(error) if is_outage(&error) && since.get_or_insert_with(Instant::now).elapsed() < PATIENCE => {
                if pause == FIRST_PAUSE {
                    tracing::warn!("waiting for a server: {error:#}");
                }
            }
            outcome => return outcome,
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}
