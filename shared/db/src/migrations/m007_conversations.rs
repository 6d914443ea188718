use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_integer_null, boolean, text, text_null};

use super::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let conversation = [
            text("id"),
            text("tenant"),
            text("user_name"),
            text("spec"),
            text("trace"),
            big_integer("created_at"),
            big_integer("asked_at"),
        ];
        manager.create_table(table("conversations", &["id"], conversation)).await?;
        manager.create_index(index("conversations", &["tenant", "created_at"])).await?;

        let origin = [text("conversation"), text("origin"), text("tenant")];
        manager.create_table(table("conversation_origins", &["conversation", "origin"], origin)).await?;
        manager.create_index(index("conversation_origins", &["tenant", "origin"])).await?;

        let turn = [
            text("conversation"),
            big_integer("number"),
            text("tenant"),
            text("request_key"),
            text("spec"),
            text_null("answer"),
            text("activity"),
            big_integer("created_at"),
            boolean("is_served"),
            text_null("holder"),
            big_integer_null("due_at"),
            big_integer("pickups"),
        ];
        manager.create_table(table("turns", &["conversation", "number"], turn)).await?;
        manager.create_index(index("turns", &["due_at"])).await?;

        let step = [text("conversation"), text("id"), text("tenant"), text("outcome")];
        manager.create_table(table("turn_steps", &["conversation", "id"], step)).await
    }
}
