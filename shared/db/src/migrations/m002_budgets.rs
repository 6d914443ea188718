use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_integer_null, double_null, text, text_null};

use super::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = [
            text_null("user_name"),
            text("outcome").default("sent").take(),
            big_integer_null("held_until"),
            big_integer("charged_tokens").default(0).take(),
            big_integer_null("cached_input_tokens"),
            big_integer_null("cache_write_tokens"),
            double_null("input_usd_per_million"),
            double_null("cached_input_usd_per_million"),
            double_null("cache_write_usd_per_million"),
            double_null("output_usd_per_million"),
        ];
        // SQLite adds one column at a time.
        for column in columns {
            manager.alter_table(Table::alter().table("ledger").add_column(column).take()).await?;
        }
        manager.create_index(index("ledger", &["call"])).await?;
        manager.create_index(index("ledger", &["tenant", "held_until"])).await?;

        let totals = [text("id"), big_integer("nanodollars"), big_integer("tokens"), big_integer("calls")];
        manager.create_table(table("accounts", &["id"], totals)).await?;
        let reply = [
            text("tenant"),
            text("prompt"),
            text("run"),
            text("model"),
            text_null("shared_from"),
            big_integer("at"),
            text("outcome"),
        ];
        manager.create_table(table("replies", &["tenant", "prompt", "run", "model"], reply)).await
    }
}
