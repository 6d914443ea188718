use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_integer_null, text, text_null};

use super::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let count = |name| big_integer(name).default(0).take();
        let tables = [
            table(
                "tenants",
                &["tenant"],
                [
                    text("tenant"),
                    big_integer("created_at"),
                    big_integer_null("max_storage_bytes"),
                    big_integer_null("max_concurrent_runs"),
                    big_integer_null("retention_days"),
                    count("derived_bytes"),
                    count("swept_at"),
                    big_integer_null("erased_at"),
                ],
            ),
            table(
                "users",
                &["tenant", "name"],
                [
                    text("tenant"),
                    text("name"),
                    text_null("email"),
                    text("role"),
                    big_integer("created_at"),
                    big_integer_null("disabled_at"),
                ],
            ),
            table(
                "usage",
                &["tenant", "month", "run", "user_name"],
                [
                    text("tenant"),
                    text("month"),
                    text("run"),
                    text("user_name"),
                    count("runs"),
                    count("jobs"),
                    count("predictions"),
                ],
            ),
            table(
                "tombstones",
                &["tenant", "kind", "id"],
                [
                    text("tenant"),
                    text("kind"),
                    text("id"),
                    text("cause"),
                    text_null("actor"),
                    big_integer("requested_at"),
                    big_integer_null("quiet_at"),
                    big_integer_null("finished_at"),
                ],
            ),
            table("holds", &["id"], [text("id"), text("tenant"), big_integer("since"), big_integer("held_until")]),
        ];
        for table in tables {
            manager.create_table(table).await?;
        }
        let columns = [
            ("api_keys", text("role").default("admin").take()),
            ("api_keys", text_null("label")),
            ("datasets", count("uploaded_at")),
            ("datasets", text("derived_from").default("").take()),
            ("runs", text_null("user_name")),
            ("runs", count("phase_since")),
        ];
        for (table, column) in columns {
            manager.alter_table(Table::alter().table(table).add_column(column).take()).await?;
        }
        let indexes = [
            index("tombstones", &["finished_at"]),
            index("tombstones", &["tenant", "cause"]),
            index("artifacts", &["digest"]),
        ];
        for index in indexes {
            manager.create_index(index).await?;
        }
        // Until now a tenant and a user existed only through their keys, each of which could do everything.
        let local = format!("SELECT 'local', {}", assay_bus::now());
        let statements = [
            &format!(
                "INSERT INTO tenants (tenant, created_at) SELECT tenant, MIN(created_at) FROM (SELECT tenant, created_at \
                 FROM api_keys UNION ALL SELECT tenant, created_at FROM runs UNION ALL {local}) known GROUP BY tenant"
            ),
            "INSERT INTO users (tenant, name, role, created_at) \
             SELECT tenant, name, 'admin', MIN(created_at) FROM api_keys GROUP BY tenant, name",
            "UPDATE datasets SET uploaded_at = created_at",
            "UPDATE runs SET phase_since = created_at",
        ];
        for statement in statements {
            manager.get_connection().execute_unprepared(statement).await?;
        }
        Ok(())
    }
}
