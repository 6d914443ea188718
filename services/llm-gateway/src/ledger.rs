//! A run's budget: reserve before each request, settle after.

use anyhow::Result;
use assay_bus::now;
use assay_contracts::CallId;
use assay_contracts::budget::{Holder, Limit, Spent, Unit};
use assay_contracts::envelope::Context;
use assay_contracts::llm::LlmRequest;
use assay_db::Database;
use assay_db::entities::ledger::{ActiveModel, Column, Entity};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect, Select, Set};

use crate::provider::Tokens;

pub struct Account<'a> {
    pub database: &'a Database,
    pub context: &'a Context,
    pub call: &'a CallId,
    pub request: &'a LlmRequest,
}

/// Counts as spent in full unless it is settled.
pub struct Reservation<'a> {
    database: &'a Database,
    id: i64,
}

impl Account<'_> {
    /// The inner error says which budget would be passed.
    pub async fn reserve(&self, cost_usd: f64, max_requests: u32) -> Result<Result<Reservation<'_>, Spent>> {
        let transaction = self.database.write_alone(&format!("budget of {}", self.context.run)).await?;
        let (requests, spent) = total(self.of_run(), &transaction).await?;
        let over = |unit, amount| Ok(Err(Spent { holder: Holder::Run, limit: Limit { unit, amount } }));
        let max_requests = self.request.budget.calls.unwrap_or(max_requests.into());
        if u64::from(requests) >= max_requests {
            return over(Unit::Calls, max_requests as f64);
        }
        if let Some(budget) = self.request.budget.usd.filter(|budget| spent + cost_usd > *budget) {
            return over(Unit::Usd, budget);
        }
        let row = ActiveModel {
            tenant: Set(self.context.tenant.to_string()),
            run: Set(self.context.run.to_string()),
            call: Set(self.call.to_string()),
            model: Set(self.request.model.clone()),
            at: Set(now()),
            cost_usd: Set(cost_usd),
            ..Default::default()
        };
        let id = Entity::insert(row).exec(&transaction).await?.last_insert_id;
        transaction.commit().await?;
        Ok(Ok(Reservation { database: self.database, id }))
    }

    /// Requests and dollars, with those of a worker that died holding the call.
    pub async fn spent_on_call(&self) -> Result<(u32, f64)> {
        total(self.of_run().filter(Column::Call.eq(self.call.as_str())), &**self.database).await
    }

    fn of_run(&self) -> Select<Entity> {
        Entity::find().filter(Column::Run.eq(self.context.run.as_str()))
    }
}

impl Reservation<'_> {
    pub async fn settle(self, tokens: Option<Tokens>, cost_usd: f64) -> Result<()> {
        let changes = ActiveModel {
            cost_usd: Set(cost_usd),
            input_tokens: Set(tokens.map(|tokens| tokens.input.into())),
            output_tokens: Set(tokens.map(|tokens| tokens.output.into())),
            ..Default::default()
        };
        Entity::update_many().set(changes).filter(Column::Id.eq(self.id)).exec(&**self.database).await?;
        Ok(())
    }
}

async fn total(rows: Select<Entity>, connection: &impl ConnectionTrait) -> Result<(u32, f64)> {
    let costs: Vec<f64> = rows.select_only().column(Column::CostUsd).into_tuple().all(connection).await?;
    Ok((costs.len() as u32, costs.iter().fold(0.0, |sum, cost| sum + cost)))
}
