//! The running totals that a request counts against, and whether it fits their budgets.

use anyhow::{Context as _, Result};
use assay_bus::now;
use assay_contracts::CallId;
use assay_contracts::budget::{Budget, Holder, Limit, Spent, Unit};
use assay_contracts::envelope::Context;
use assay_db::entities::{account, ledger};
use chrono::{DateTime, Datelike, Utc};
use sea_orm::{ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter, Statement};

use crate::policy::Policy;
use crate::prices::{Charge, nanodollars};

/// Whose budgets one request counts against.
pub struct Payer<'a> {
    pub context: &'a Context,
    pub call: &'a CallId,
    pub user: Option<&'a str>,
    /// A request belongs to the month in which it was made, whenever it is settled.
    pub at: DateTime<Utc>,
    accounts: Vec<Account>,
}

struct Account {
    id: String,
    holder: Holder,
    budget: Budget,
}

pub enum Verdict<'a> {
    Fits,
    /// It may fit this account once other requests are settled.
    DependsOnOthers(&'a str),
    Passes(Spent),
}

impl<'a> Payer<'a> {
    pub fn new(
        policy: &Policy<'_>,
        context: &'a Context,
        call: &'a CallId,
        user: Option<&'a str>,
        budget: Budget,
    ) -> Self {
        let (tenant, at) = (&context.tenant, Utc::now());
        let month = format!("{tenant}/{}-{:02}", at.year(), at.month());
        let account = |id, holder, budget| Account { id, holder, budget };
        let accounts = [
            Some(account(format!("{tenant}/run/{}", context.run), Holder::Run, policy.run_budget(budget))),
            user.map(|user| account(format!("{month}/{user}"), Holder::User, policy.user_budget(user))),
            Some(account(month, Holder::Tenant, policy.tenant_budget())),
        ];
        Self { context, call, user, at, accounts: accounts.into_iter().flatten().collect() }
    }

    /// Adds a request to every account. Unless it fits, the transaction must be rolled back.
    pub async fn reserve(&self, transaction: &DatabaseTransaction, charge: Charge) -> Result<Verdict<'_>> {
        let totals = self.add(transaction, charge, 1).await?;
        let mut verdict = Verdict::Fits;
        // The widest first: raising a run's budget is no use while its tenant's is spent.
        for account in self.accounts.iter().rev() {
            let total = totals.iter().find(|total| total.id == account.id).context("an account was not updated")?;
            if passed(account.budget, total, Charge::default()).is_none() {
                continue;
            }
            match passed(account.budget, total, self.unsettled(transaction, account.holder).await?) {
                Some(limit) => return Ok(Verdict::Passes(Spent { holder: account.holder, limit })),
                None => verdict = Verdict::DependsOnOthers(&account.id),
            }
        }
        Ok(verdict)
    }

    pub async fn correct(&self, transaction: &DatabaseTransaction, reserved: Charge, used: Charge) -> Result<()> {
        let change =
            Charge { nanodollars: used.nanodollars - reserved.nanodollars, tokens: used.tokens - reserved.tokens };
        self.add(transaction, change, 0).await.map(drop)
    }

    /// One statement, which SQLite and PostgreSQL both take, gives the new totals.
    async fn add(&self, transaction: &DatabaseTransaction, charge: Charge, calls: i64) -> Result<Vec<account::Model>> {
        let rows: Vec<_> = (0..self.accounts.len()).map(|at| format!("(${}, $1, $2, $3)", at + 4)).collect();
        let sql = format!(
            "INSERT INTO accounts (id, nanodollars, tokens, calls) VALUES {} ON CONFLICT (id) DO UPDATE SET \
             nanodollars = accounts.nanodollars + excluded.nanodollars, tokens = accounts.tokens + excluded.tokens, \
             calls = accounts.calls + excluded.calls RETURNING id, nanodollars, tokens, calls",
            rows.join(", ")
        );
        let mut values = Vec::from([charge.nanodollars, charge.tokens, calls].map(sea_orm::Value::from));
        values.extend(self.accounts.iter().map(|account| account.id.as_str().into()));
        let statement = Statement::from_sql_and_values(transaction.get_database_backend(), sql, values);
        Ok(account::Entity::find().from_raw_sql(statement).all(transaction).await?)
    }

    /// What live workers have reserved, and may yet give back. It reads only requests that are in flight.
    async fn unsettled(&self, transaction: &DatabaseTransaction, holder: Holder) -> Result<Charge> {
        let held = ledger::Entity::find()
            .filter(ledger::Column::Tenant.eq(self.context.tenant.as_str()))
            .filter(ledger::Column::HeldUntil.gt(now()));
        let is_holders = |row: &ledger::Model| match holder {
            Holder::Run => row.run == self.context.run.as_str(),
            Holder::User => row.user_name.as_deref() == self.user,
            Holder::Tenant => true,
        };
        Ok(held.all(transaction).await?.into_iter().filter(is_holders).fold(Charge::default(), |sum, row| Charge {
            nanodollars: sum.nanodollars + nanodollars(row.cost_usd),
            tokens: sum.tokens + row.charged_tokens,
        }))
    }
}

/// The limit that `total` is past, even with `refund` taken off. A call is never given back.
fn passed(budget: Budget, total: &account::Model, refund: Charge) -> Option<Limit> {
    let counted = |unit, limit: Option<u64>, used: i64| {
        limit.filter(|limit| i128::from(used) > i128::from(*limit)).map(|limit| Limit { unit, amount: limit as f64 })
    };
    let usd = budget.usd.filter(|usd| total.nanodollars - refund.nanodollars > nanodollars(*usd));
    counted(Unit::Calls, budget.calls, total.calls).or(usd.map(|amount| Limit { unit: Unit::Usd, amount })).or(counted(
        Unit::Tokens,
        budget.tokens,
        total.tokens - refund.tokens,
    ))
}
