//! Budgets: reserve the most that a request can use before it is sent, and settle after.
//!
//! Each is one transaction on the request's own row and the accounts of its run, user and tenant. Updating an account
//! locks it, always in that order, which is what makes a check atomic across replicas.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use anyhow::Result;
use assay_contracts::CallId;
use assay_contracts::budget::Spent;
use assay_db::entities::ledger::{ActiveModel, Column, Entity};
use assay_db::{Database, LEASE_RENEWAL, lease_end};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect, Set};
use tokio::sync::Notify;

use crate::accounts::{Payer, Verdict};
use crate::prices::{Charge, Tokens, dollars, nanodollars};
use crate::target::Target;

/// Another replica's settlements are not announced.
const POLL: Duration = Duration::from_millis(100);

pub struct Ledger {
    synced: Database,
    unsynced: Database,
    settled: Notify,
    /// Calls that wait on one account take turns, so that only one of them polls it.
    lines: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
}

/// Counts as spent in full unless it is settled.
pub struct Reservation<'a> {
    ledger: &'a Ledger,
    payer: &'a Payer<'a>,
    id: i64,
    charge: Charge,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub requests: u32,
    pub nanodollars: i64,
}

impl Ledger {
    pub fn new(synced: Database, unsynced: Database) -> Self {
        Self { synced, unsynced, settled: Notify::new(), lines: Mutex::default() }
    }

    /// What a worker that died holding the call had used.
    pub async fn spent_on(&self, call: &CallId) -> Result<Tally> {
        let rows = Entity::find().filter(Column::Call.eq(call.as_str())).select_only().column(Column::CostUsd);
        let costs: Vec<f64> = rows.into_tuple().all(&*self.synced).await?;
        Ok(Tally { requests: costs.len() as u32, nanodollars: costs.into_iter().map(nanodollars).sum() })
    }

    /// Waits while only other requests' reservations are in the way. `slot` is what the request must hold while it is
    /// sent; it is given up for the wait.
    pub async fn reserve<'a, F: Future>(
        &'a self,
        payer: &'a Payer<'a>,
        target: &Target,
        charge: Charge,
        slot: impl Fn() -> F,
    ) -> Result<Result<(Reservation<'a>, F::Output), Spent>> {
        let mut turn = None;
        loop {
            let (slot, settled) = (slot().await, self.settled.notified());
            let transaction = self.unsynced.write().await?;
            let account = match payer.reserve(&transaction, charge).await? {
                Verdict::Fits => {
                    let id = Entity::insert(entry(payer, target, charge)).exec(&transaction).await?.last_insert_id;
                    transaction.commit().await?;
                    return Ok(Ok((Reservation { ledger: self, payer, id, charge }, slot)));
                }
                Verdict::Passes(spent) => {
                    transaction.rollback().await?;
                    return Ok(Err(spent));
                }
                Verdict::DependsOnOthers(account) => account,
            };
            transaction.rollback().await?;
            drop(slot);
            if turn.as_ref().is_some_and(|(waited_on, _)| *waited_on == account) {
                let _ = tokio::time::timeout(POLL, settled).await;
            } else {
                drop(turn.take());
                turn = Some((account, self.line(account).lock_owned().await));
            }
        }
    }

    fn line(&self, account: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut lines = self.lines.lock().expect("no holder panics");
        lines.retain(|_, line| line.strong_count() > 0);
        let line = lines.get(account).and_then(Weak::upgrade).unwrap_or_default();
        lines.insert(account.to_owned(), Arc::downgrade(&line));
        line
    }
}

fn entry(payer: &Payer<'_>, target: &Target, charge: Charge) -> ActiveModel {
    ActiveModel {
        tenant: Set(payer.context.tenant.to_string()),
        run: Set(payer.context.run.to_string()),
        user_name: Set(payer.user.map(str::to_owned)),
        call: Set(payer.call.to_string()),
        model: Set(target.name.clone()),
        at: Set(payer.at.timestamp_millis()),
        outcome: Set("reserved".to_owned()),
        held_until: Set(Some(lease_end())),
        cost_usd: Set(dollars(charge.nanodollars)),
        charged_tokens: Set(charge.tokens),
        input_usd_per_million: Set(target.prices.map(|prices| prices.input)),
        cached_input_usd_per_million: Set(target.prices.map(|prices| prices.cached)),
        cache_write_usd_per_million: Set(target.prices.map(|prices| prices.cache_write)),
        output_usd_per_million: Set(target.prices.map(|prices| prices.output)),
        ..Default::default()
    }
}

impl Reservation<'_> {
    /// Keeps the reservation alive during `request`: nobody waits for a dead worker's. The first renewal also
    /// flushes it, so that a power cut cannot lose it, and the wait for the disk is spent while the provider works.
    pub async fn held_during<T>(&self, request: impl Future<Output = T>) -> T {
        let ended = Notify::new();
        let renew = async {
            loop {
                let (outcome, held_until) = (Set("sent".to_owned()), Set(Some(lease_end())));
                let changes = ActiveModel { outcome, held_until, ..Default::default() };
                if let Err(error) = self.update(changes, &*self.ledger.synced).await {
                    tracing::warn!("a reservation was not renewed: {error:#}");
                }
                if tokio::time::timeout(LEASE_RENEWAL, ended.notified()).await.is_ok() {
                    return;
                }
            }
        };
        let request = async {
            let answer = request.await;
            ended.notify_one();
            answer
        };
        // Joined, not raced: a renewal that landed after the settlement would undo it.
        tokio::join!(request, renew).0
    }

    /// Safe to repeat.
    pub async fn settle(&self, outcome: &str, tokens: Option<Tokens>, charge: Charge) -> Result<()> {
        let count = |part: fn(Tokens) -> u32| Set(tokens.map(part).map(i64::from));
        let changes = ActiveModel {
            outcome: Set(outcome.to_owned()),
            held_until: Set(None),
            cost_usd: Set(dollars(charge.nanodollars)),
            charged_tokens: Set(charge.tokens),
            input_tokens: count(|tokens| tokens.input),
            cached_input_tokens: count(|tokens| tokens.cached),
            cache_write_tokens: count(|tokens| tokens.written_to_cache),
            output_tokens: count(|tokens| tokens.output),
            ..Default::default()
        };
        let transaction = self.ledger.unsynced.write().await?;
        if self.update(changes, &transaction).await? {
            self.payer.correct(&transaction, self.charge, charge).await?;
        }
        transaction.commit().await?;
        self.ledger.settled.notify_waiters();
        Ok(())
    }

    /// False if it is settled already.
    async fn update(&self, changes: ActiveModel, connection: &impl ConnectionTrait) -> Result<bool> {
        let unsettled = Entity::update_many().filter(Column::Id.eq(self.id)).filter(Column::HeldUntil.is_not_null());
        Ok(unsettled.set(changes).exec(connection).await?.rows_affected == 1)
    }
}
