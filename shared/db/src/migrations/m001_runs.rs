use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_integer_null, blob, boolean, double, text, text_null};

use super::{index, serial, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let tables = [
            table(
                "runs",
                &["id"],
                [
                    text("id"),
                    text("tenant"),
                    text("trace"),
                    text_null("traceparent"),
                    text_null("identity"),
                    big_integer("created_at"),
                    big_integer("version"),
                    text("state"),
                    text("phase"),
                    big_integer_null("due_at"),
                ],
            ),
            table(
                "events",
                &["run", "sequence"],
                [text("run"), big_integer("sequence"), text_null("event"), text("summary")],
            ),
            table(
                "outbox",
                &[],
                [serial(), text("run"), text("subject"), text("message_id"), text_null("traceparent"), blob("body")],
            ),
            table("artifacts", &["run", "digest"], [text("run"), text("digest"), text("kind"), text("label")]),
            table("edges", &["run", "child", "parent"], [text("run"), text("child"), text("parent")]),
            table(
                "calls",
                &["id"],
                [
                    text("id"),
                    text("queue"),
                    text("tenant"),
                    text("run"),
                    text("holder"),
                    big_integer("leased_until"),
                    text_null("reply"),
                ],
            ),
            table(
                "ledger",
                &[],
                [
                    serial(),
                    text("tenant"),
                    text("run"),
                    text("call"),
                    text("model"),
                    big_integer("at"),
                    double("cost_usd"),
                    big_integer_null("input_tokens"),
                    big_integer_null("output_tokens"),
                ],
            ),
            table(
                "requests",
                &["run", "number"],
                [
                    text("run"),
                    big_integer("number"),
                    text("tenant"),
                    text("trace"),
                    text_null("traceparent"),
                    big_integer("opened_at"),
                    text("kind"),
                    text("subject"),
                    text("state"),
                    text_null("decision"),
                    big_integer_null("decided_at"),
                ],
            ),
            table(
                "audit",
                &[],
                [
                    serial(),
                    text("tenant"),
                    text("run"),
                    big_integer("at"),
                    text("action"),
                    text("subject"),
                    text_null("actor"),
                    boolean("automatic"),
                ],
            ),
            table("publications", &["run"], [text("run"), text("tenant"), text("digest"), big_integer("at")]),
            table(
                "api_keys",
                &["id"],
                [
                    text("id"),
                    text("tenant"),
                    text("name"),
                    text("hash"),
                    big_integer("created_at"),
                    big_integer_null("revoked_at"),
                ],
            ),
            table(
                "datasets",
                &["tenant", "digest"],
                [text("tenant"), text("digest"), text("name"), big_integer("bytes"), big_integer("created_at")],
            ),
            table(
                "idempotency",
                &["id"],
                [text("id"), text("tenant"), text("fingerprint"), text("run"), big_integer("created_at")],
            ),
        ];
        for table in tables {
            manager.create_table(table).await?;
        }
        let indexes = [
            index("runs", &["tenant", "identity"]).unique().take(),
            index("runs", &["tenant", "created_at", "id"]),
            index("runs", &["phase", "tenant", "created_at"]),
            index("runs", &["due_at"]),
            index("ledger", &["run"]),
            index("requests", &["state"]),
            index("audit", &["run"]),
            index("api_keys", &["hash"]).unique().take(),
            index("datasets", &["tenant", "created_at", "digest"]),
            index("idempotency", &["created_at"]),
        ];
        for index in indexes {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}
