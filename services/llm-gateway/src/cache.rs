//! Whole replies, by tenant, model and prompt.
//!
//! A run always finds its own, and which of its prompts were too long. So the attempt that follows a pause asks the same
//! questions, gets the same answers, and pays for none.

use anyhow::Result;
use assay_artifacts::Artifacts;
use assay_bus::now;
use assay_contracts::Digest;
use assay_contracts::envelope::Context;
use assay_contracts::llm::{LlmOutcome, LlmRequest};
use assay_contracts::spec::Privacy;
use assay_db::Database;
use assay_db::entities::reply::{ActiveModel, Column, Entity};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, Set};
use serde::de::IgnoredAny;

/// One call's place in the cache.
pub struct Entry<'a> {
    pub database: &'a Database,
    pub artifacts: &'a Artifacts,
    pub context: &'a Context,
    pub request: &'a LlmRequest,
    /// The first on the call's route.
    pub model: &'a str,
    /// That model's, if runs may share its replies.
    pub address: Option<Digest>,
    pub hours: f64,
}

impl Entry<'_> {
    fn prompt(&self) -> String {
        let scanned = if self.request.privacy == Privacy::Full { "as given" } else { "scanned" };
        Digest::of_parts([self.request.prompt.as_str(), scanned]).to_string()
    }

    pub async fn find(&self) -> Result<Option<LlmOutcome>> {
        let (run, oldest) = (self.context.run.as_str(), now().saturating_sub((self.hours * 3.6e6) as i64));
        let shared = self
            .address
            .as_ref()
            .map(|address| Condition::all().add(Column::SharedFrom.eq(address.as_str())).add(Column::At.gt(oldest)));
        let rows = Entity::find()
            .filter(Column::Tenant.eq(self.context.tenant.as_str()))
            .filter(Column::Prompt.eq(self.prompt()))
            .filter(Column::Model.eq(self.model))
            .filter(Condition::any().add(Column::Run.eq(run)).add_option(shared));
        let Some(row) = rows.all(&**self.database).await?.into_iter().max_by_key(|row| (row.run == run, row.at)) else {
            return Ok(None);
        };
        let outcome = serde_json::from_str(&row.outcome)?;
        if let LlmOutcome::Replied { text, sent, .. } = &outcome {
            for digest in [Some(text), sent.as_ref()].into_iter().flatten() {
                if !self.artifacts.contains(digest).await? {
                    return Ok(None);
                }
            }
        }
        if row.run != run {
            // The run must find it again after it has expired for others.
            self.keep(&outcome, false).await?;
        }
        Ok(Some(outcome))
    }

    pub async fn keep(&self, outcome: &LlmOutcome, is_for_others: bool) -> Result<()> {
        let row = ActiveModel {
            tenant: Set(self.context.tenant.to_string()),
            prompt: Set(self.prompt()),
            run: Set(self.context.run.to_string()),
            model: Set(self.model.to_owned()),
            shared_from: Set(self.address.as_ref().filter(|_| is_for_others).map(Digest::to_string)),
            at: Set(now()),
            outcome: Set(serde_json::to_string(outcome)?),
        };
        let mut replace = OnConflict::columns([Column::Tenant, Column::Prompt, Column::Run, Column::Model]);
        replace.update_columns([Column::SharedFrom, Column::At, Column::Outcome]);
        Entity::insert(row).on_conflict(replace).exec_without_returning(&**self.database).await?;
        Ok(())
    }
}

/// A reply without one is no use to any run, and asking again may get a better one.
pub fn holds_an_object(reply: &str) -> bool {
    let answer = reply.rsplit("</think>").next().unwrap_or_default();
    let first = |start| serde_json::Deserializer::from_str(&answer[start..]).into_iter::<IgnoredAny>().next();
    answer.find('{').and_then(first).is_some_and(|object| object.is_ok())
}
