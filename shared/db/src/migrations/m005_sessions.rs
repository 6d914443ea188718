use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, text, text_null};

use super::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for name in ["sessions", "sign_in_links"] {
            let columns =
                [text("hash"), text("tenant"), text("user_name"), text_null("api_key"), big_integer("expires_at")];
            manager.create_table(table(name, &["hash"], columns)).await?;
            manager.create_index(index(name, &["tenant", "user_name"])).await?;
        }
        Ok(())
    }
}
