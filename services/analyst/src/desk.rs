//! Opening, listing and adding to conversations. It reads no artifact, so it never waits behind a turn.

use std::sync::Arc;

use anyhow::Result;
use assay_bus::{Delivery, Handler, now};
use assay_contracts::conversation::{Activity, ConversationView, Desk, DeskReply, MOST_TURNS, TurnView};
use assay_contracts::envelope::Context;
use assay_contracts::wording::word;
use assay_contracts::{Digest, RunId, TraceId};
use assay_db::entities::{conversation, conversation_origin, turn};
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect};

use crate::Analyst;
use crate::worker::{RESEND_AFTER, send};

pub struct Clerk(pub Arc<Analyst>);

impl Handler<Desk> for Clerk {
    async fn handle(&self, delivery: &Delivery<Desk>) -> Result<Option<DeskReply>> {
        let context = &delivery.envelope.context;
        Ok(Some(match &delivery.envelope.payload {
            Desk::Open { spec, origins, user } => {
                self.open(context, spec, origins, user).await?;
                self.get(context).await?
            }
            Desk::Get => self.get(context).await?,
            Desk::List { prefix, before, limit } => {
                self.list(context, prefix.as_deref(), before.as_ref(), *limit).await?
            }
            Desk::Ask { key, spec } => self.ask(context, key, spec).await?,
            Desk::Turns { after, limit } => self.turns(context, *after, *limit).await?,
        }))
    }
}

async fn find(database: &impl ConnectionTrait, context: &Context, id: &RunId) -> Result<Option<conversation::Model>> {
    let of_tenant = conversation::Column::Tenant.eq(context.tenant.as_str());
    Ok(conversation::Entity::find_by_id(id.as_str()).filter(of_tenant).one(database).await?)
}

fn turns_of(conversation: &str) -> sea_orm::Select<turn::Entity> {
    turn::Entity::find().filter(turn::Column::Conversation.eq(conversation)).order_by_asc(turn::Column::Number)
}

impl Clerk {
    async fn open(&self, context: &Context, spec: &Digest, origins: &[String], user: &str) -> Result<()> {
        let row = conversation::Model {
            id: context.run.to_string(),
            tenant: context.tenant.to_string(),
            user_name: user.to_owned(),
            spec: spec.to_string(),
            trace: TraceId::random().to_string(),
            created_at: now(),
            asked_at: now(),
        };
        let transaction = self.0.database.write().await?;
        for origin in origins {
            let (conversation, tenant) = (row.id.clone(), row.tenant.clone());
            let origin = conversation_origin::Model { conversation, origin: origin.clone(), tenant };
            let insert = conversation_origin::Entity::insert(origin.into_active_model()).on_conflict_do_nothing();
            insert.exec_without_returning(&transaction).await?;
        }
        let insert = conversation::Entity::insert(row.into_active_model()).on_conflict_do_nothing();
        insert.exec_without_returning(&transaction).await?;
        Ok(transaction.commit().await?)
    }

    async fn get(&self, context: &Context) -> Result<DeskReply> {
        self.describe(Vec::from_iter(find(&*self.0.database, context, &context.run).await?)).await
    }

    async fn list(
        &self,
        context: &Context,
        prefix: Option<&str>,
        before: Option<&RunId>,
        limit: u32,
    ) -> Result<DeskReply> {
        use conversation::Column::{CreatedAt, Id, Tenant};
        let mut query = conversation::Entity::find().filter(Tenant.eq(context.tenant.as_str()));
        if let Some(prefix) = prefix {
            query = query.filter(Id.starts_with(prefix));
        }
        if let Some(before) = before {
            let Some(last) = find(&*self.0.database, context, before).await? else { return Ok(DeskReply::NotFound) };
            let position = Expr::tuple([Expr::val(last.created_at), Expr::val(last.id)]);
            query = query.filter(Expr::tuple([Expr::col(CreatedAt), Expr::col(Id)]).lt(position));
        }
        let newest_first = query.order_by_desc(CreatedAt).order_by_desc(Id).limit(u64::from(limit));
        self.describe(newest_first.all(&*self.0.database).await?).await
    }

    async fn describe(&self, rows: Vec<conversation::Model>) -> Result<DeskReply> {
        let ids = rows.iter().map(|row| row.id.as_str());
        let turns = turn::Entity::find().filter(turn::Column::Conversation.is_in(ids)).all(&*self.0.database).await?;
        let view = |row: conversation::Model| {
            let own = Vec::from_iter(turns.iter().filter(|turn| turn.conversation == row.id));
            Ok(ConversationView {
                id: row.id.parse()?,
                spec: row.spec.parse()?,
                created_at: row.created_at,
                turns: own.len() as u32,
                first: own.iter().find(|turn| turn.number == 1).map(|turn| turn.spec.parse()).transpose()?,
                is_working: own.iter().any(|turn| turn.answer.is_none()),
            })
        };
        Ok(DeskReply::Conversations { conversations: rows.into_iter().map(view).collect::<Result<_>>()? })
    }

    async fn ask(&self, context: &Context, key: &RunId, spec: &Digest) -> Result<DeskReply> {
        let transaction = self.0.database.write_alone(context.run.as_str()).await?;
        let Some(found) = find(&transaction, context, &context.run).await? else { return Ok(DeskReply::NotFound) };
        let earlier = turns_of(&found.id).all(&transaction).await?;
        if let Some(same) = earlier.iter().find(|turn| turn.request_key == key.as_str()) {
            return Ok(DeskReply::Turns { turns: vec![view(same)?] });
        }
        if earlier.iter().any(|turn| turn.answer.is_none()) {
            return Ok(DeskReply::Busy);
        }
        if earlier.len() >= MOST_TURNS as usize {
            return Ok(DeskReply::Full);
        }
        let row = turn::Model {
            conversation: found.id.clone(),
            number: earlier.len() as i64 + 1,
            tenant: found.tenant,
            request_key: key.to_string(),
            spec: spec.to_string(),
            answer: None,
            activity: word(Activity::Waiting),
            created_at: now(),
            is_served: self.0.is_server,
            holder: None,
            due_at: Some(now() + RESEND_AFTER),
            pickups: 0,
        };
        turn::Entity::insert(row.clone().into_active_model()).exec_without_returning(&transaction).await?;
        conversation::Entity::update_many()
            .col_expr(conversation::Column::AskedAt, Expr::value(row.created_at))
            .filter(conversation::Column::Id.eq(found.id))
            .exec(&transaction)
            .await?;
        transaction.commit().await?;
        if let Err(error) = send(&self.0, &row).await {
            tracing::warn!("a turn was not queued, and the sweep will send it: {error:#}");
        }
        Ok(DeskReply::Turns { turns: vec![view(&row)?] })
    }

    async fn turns(&self, context: &Context, after: u32, limit: u32) -> Result<DeskReply> {
        let database = &*self.0.database;
        let Some(found) = find(database, context, &context.run).await? else { return Ok(DeskReply::NotFound) };
        let page = turns_of(&found.id).filter(turn::Column::Number.gt(i64::from(after))).limit(u64::from(limit));
        Ok(DeskReply::Turns { turns: page.all(database).await?.iter().map(view).collect::<Result<_>>()? })
    }
}

fn view(row: &turn::Model) -> Result<TurnView> {
    Ok(TurnView {
        number: row.number as u32,
        spec: row.spec.parse()?,
        created_at: row.created_at,
        activity: serde_json::from_value(row.activity.as_str().into())?,
        answer: row.answer.as_deref().map(str::parse).transpose()?,
    })
}
