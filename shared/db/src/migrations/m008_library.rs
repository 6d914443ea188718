use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_integer_null, double, text, text_null};

use super::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let memories = [
            text("tenant"),
            text("id"),
            text("owner"),
            text("sealed"),
            text_null("sealed_vector"),
            text("importance"),
            text("author"),
            big_integer("written_at"),
            big_integer_null("used_at"),
            big_integer("uses"),
        ];
        let tools = [
            text("tenant"),
            text("id"),
            text("name"),
            text("package"),
            text("published_by"),
            big_integer("published_at"),
            big_integer_null("enabled_at"),
        ];
        let tool_calls = [
            text("id"),
            text("tenant"),
            text("tool"),
            text("run"),
            text_null("user_name"),
            big_integer("at"),
            text("outcome"),
            big_integer("milliseconds"),
        ];
        let rollouts = [
            text("name"),
            text_null("instead_of"),
            text_null("model"),
            text("prompts"),
            double("share"),
            big_integer("started_at"),
            big_integer_null("rolled_back_at"),
        ];
        let tables = [
            table("memories", &["tenant", "id"], memories),
            table("memory_keys", &["tenant", "owner"], [text("tenant"), text("owner"), text("sealed_key")]),
            table("tools", &["tenant", "id"], tools),
            table("tool_calls", &["id"], tool_calls),
            table("rollouts", &["name"], rollouts),
        ];
        for table in tables {
            manager.create_table(table).await?;
        }
        for column in ["edition", "model"] {
            manager.alter_table(Table::alter().table("runs").add_column(text_null(column)).take()).await?;
        }
        let indexes = [
            index("memories", &["tenant", "owner"]),
            index("tool_calls", &["tenant", "tool", "at"]),
            index("tool_calls", &["run"]),
        ];
        for index in indexes {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}
