//! How fast, and how many at once, for each provider and each tenant.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

use assay_contracts::TenantId;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::settings::Rate;
use crate::target::Target;

/// Calls that a replica holds, most of them perhaps only waiting.
pub const CALLS_IN_HAND: usize = 512;
const CALLS_IN_HAND_FOR_A_TENANT: usize = CALLS_IN_HAND / 4;
const PROVIDER_REQUESTS_PER_MINUTE: Option<NonZeroU32> = NonZeroU32::new(600);
const PROVIDER_REQUESTS_AT_ONCE: usize = 16;
/// Fewer, so that one tenant cannot fill a provider.
const TENANT_REQUESTS_AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Throttles {
    providers: Mutex<HashMap<String, Arc<Throttle>>>,
    tenants: Mutex<HashMap<TenantId, Arc<Tenant>>>,
}

pub struct Tenant {
    pub throttle: Throttle,
    pub in_hand: Semaphore,
}

impl Throttles {
    pub fn provider(&self, target: &Target) -> Arc<Throttle> {
        let requests_per_minute = target.rate.requests_per_minute.or(PROVIDER_REQUESTS_PER_MINUTE);
        let new = || Arc::new(Throttle::new(Rate { requests_per_minute, ..target.rate }, PROVIDER_REQUESTS_AT_ONCE));
        self.providers.lock().expect("no holder panics").entry(target.provider.clone()).or_insert_with(new).clone()
    }

    pub fn tenant(&self, tenant: &TenantId, rate: Rate) -> Arc<Tenant> {
        let new = || {
            let in_hand = Semaphore::new(CALLS_IN_HAND_FOR_A_TENANT);
            Arc::new(Tenant { throttle: Throttle::new(rate, TENANT_REQUESTS_AT_ONCE), in_hand })
        };
        self.tenants.lock().expect("no holder panics").entry(tenant.clone()).or_insert_with(new).clone()
    }
}

pub struct Throttle {
    requests: Option<DefaultDirectRateLimiter>,
    /// With the most that it can grant at once.
    tokens: Option<(DefaultDirectRateLimiter, NonZeroU32)>,
    /// First come, first served, so that small requests cannot starve a large one.
    line: tokio::sync::Mutex<()>,
    at_once: Semaphore,
}

impl Throttle {
    fn new(rate: Rate, at_once: usize) -> Self {
        let limiter = |limit| RateLimiter::direct(Quota::per_minute(limit));
        Self {
            requests: rate.requests_per_minute.map(limiter),
            tokens: rate.tokens_per_minute.map(|limit| (limiter(limit), limit)),
            line: tokio::sync::Mutex::default(),
            at_once: Semaphore::new(rate.requests_at_once.map_or(at_once, |limit| limit.get() as usize)),
        }
    }

    /// Waits until the rates allow a request. One that is larger than a minute's tokens takes the whole minute.
    pub async fn pace(&self, tokens: u32) {
        let _turn = self.line.lock().await;
        if let Some(requests) = &self.requests {
            requests.until_ready().await;
        }
        if let Some(((limiter, most), tokens)) = self.tokens.as_ref().zip(NonZeroU32::new(tokens)) {
            limiter.until_n_ready(tokens.min(*most)).await.expect("it is within the burst");
        }
    }

    pub async fn slot(&self) -> SemaphorePermit<'_> {
        self.at_once.acquire().await.expect("never closed")
    }
}
