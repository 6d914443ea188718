use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, boolean, text};

use super::table;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = [
            text("tenant"),
            text("name"),
            text("engine"),
            text("label"),
            text("sealed_address"),
            boolean("by_operator"),
            text("warnings"),
            text("created_by"),
            big_integer("created_at"),
        ];
        manager.create_table(table("sources", &["tenant", "name"], columns)).await
    }
}
