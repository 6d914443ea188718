//! Stopping in two steps: take no new work, then drop what is left.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

const SURVEY_PERIOD: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default)]
pub struct Shutdown {
    draining: CancellationToken,
    aborted: CancellationToken,
}

impl Shutdown {
    /// Loops stop taking work, and finish what they hold.
    pub fn drain(&self) {
        self.draining.cancel();
    }

    /// Work in hand is dropped and handed back to its queue.
    pub fn abort(&self) {
        self.draining.cancel();
        self.aborted.cancel();
    }

    /// For work that another replica can replay at no cost: it is handed back as soon as draining starts.
    pub fn without_grace(&self) -> Self {
        Self { draining: self.draining.clone(), aborted: self.draining.clone() }
    }

    pub fn is_draining(&self) -> bool {
        self.draining.is_cancelled()
    }

    pub async fn draining(&self) {
        self.draining.cancelled().await;
    }

    pub async fn aborted(&self) {
        self.aborted.cancelled().await;
    }

    /// Calls `survey` every few seconds until it is time to stop, if anyone collects metrics.
    pub async fn keep_measuring<F: Future<Output = anyhow::Result<()>>>(&self, survey: impl Fn() -> F) {
        while assay_telemetry::measure::is_enabled() {
            if let Some(Err(error)) = self.draining.run_until_cancelled(survey()).await {
                tracing::debug!("gauges were not updated: {error:#}");
            }
            if !self.pause(SURVEY_PERIOD, std::future::pending()).await {
                return;
            }
        }
    }

    /// Waits for `wake` or `period`, whichever is first. False once it is time to stop.
    pub async fn pause(&self, period: Duration, wake: impl Future<Output = ()>) -> bool {
        self.draining.run_until_cancelled(tokio::time::timeout(period, wake)).await.is_some() && !self.is_draining()
    }
}
