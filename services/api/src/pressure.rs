//! Back-pressure: past a bound a request is refused at once, so that neither memory nor anyone's wait grows with load.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use assay_contracts::{Digest, TenantId};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use crate::problem::{ApiError, Kind, Reply};
use crate::{ApiSettings, App};

/// A burst of new runs waits here, and not in the database's pool, where others' reads would wait behind it.
const SUBMISSIONS_AT_ONCE: usize = 4;
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub struct Pressure {
    settings: ApiSettings,
    rate: DefaultKeyedRateLimiter<TenantId>,
    in_flight: Semaphore,
    shares: Mutex<HashMap<TenantId, Weak<Share>>>,
    /// Keys whose tenant is past its rate, and until when.
    resting: Mutex<HashMap<Digest, Instant>>,
}

struct Share {
    in_flight: Arc<Semaphore>,
    submissions: Semaphore,
}

/// Counts against the tenant until it is dropped, which for an event stream is when that ends.
pub struct Admission {
    share: Arc<Share>,
    _in_flight: OwnedSemaphorePermit,
}

impl Pressure {
    pub fn new(settings: &ApiSettings) -> Self {
        Self {
            rate: RateLimiter::keyed(Quota::per_second(settings.requests_per_second).allow_burst(settings.burst)),
            in_flight: Semaphore::new(settings.max_requests_in_flight.get() as usize),
            shares: Mutex::default(),
            resting: Mutex::default(),
            settings: settings.clone(),
        }
    }

    /// Spares the database a look-up for a key that would only be refused.
    pub fn screen(&self, key: &Digest) -> Reply<()> {
        let until = self.resting.lock().expect("no holder panics").get(key).copied();
        until
            .and_then(|until| until.checked_duration_since(Instant::now()))
            .map_or(Ok(()), |wait| Err(self.too_fast(wait)))
    }

    fn too_fast(&self, wait: Duration) -> ApiError {
        let detail = format!("a tenant may send {} requests a second", self.settings.requests_per_second);
        Kind::RateLimited.because(detail).retry_after(wait)
    }

    pub fn admit(&self, tenant: &TenantId, key: Option<Digest>) -> Reply<Admission> {
        if let Err(refused) = self.rate.check_key(tenant) {
            let wait = refused.wait_time_from(self.rate.clock().now());
            self.resting.lock().expect("no holder panics").extend(key.map(|key| (key, Instant::now() + wait)));
            return Err(self.too_fast(wait));
        }
        let most = self.settings.max_requests_in_flight.get().div_ceil(2);
        let share = self.share(tenant, most as usize);
        let refusal = |_| busy(format!("a tenant may have {most} requests and event streams open at once"));
        Ok(Admission { _in_flight: share.in_flight.clone().try_acquire_owned().map_err(refusal)?, share })
    }

    fn share(&self, tenant: &TenantId, most: usize) -> Arc<Share> {
        let mut shares = self.shares.lock().expect("no holder panics");
        shares.get(tenant).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (in_flight, submissions) = (Arc::new(Semaphore::new(most)), Semaphore::new(SUBMISSIONS_AT_ONCE));
            let share = Arc::new(Share { in_flight, submissions });
            shares.insert(tenant.clone(), Arc::downgrade(&share));
            share
        })
    }

    pub fn forget_idle_tenants(&self) {
        self.rate.retain_recent();
        self.resting.lock().expect("no holder panics").clear();
        self.shares.lock().expect("no holder panics").retain(|_, share| share.strong_count() > 0);
    }
}

impl Admission {
    pub async fn turn_to_submit(&self) -> SemaphorePermit<'_> {
        self.share.submissions.acquire().await.expect("never closed")
    }
}

/// Comes before the key is looked up, which is itself work.
pub async fn shed(State(app): State<Arc<App>>, request: Request, next: Next) -> Reply<Response> {
    let refusal = |_| busy("this server is handling all the requests that it can".to_owned());
    let _in_flight = app.pressure.in_flight.try_acquire().map_err(refusal)?;
    Ok(next.run(request).await)
}

fn busy(detail: String) -> ApiError {
    Kind::RateLimited.because(detail).retry_after(RETRY_AFTER)
}
