use sea_orm::{ConnectionTrait, DbBackend, Statement};
use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_integer_null, boolean, text, text_null};

use super::{index, table};
use crate::audit::{self, Act};

const SQLITE: &[&str] = &[
    "UPDATE requests SET spec = COALESCE((SELECT json_extract(state, '$.spec') FROM runs WHERE id = requests.run), '')",
    "CREATE TRIGGER audit_entries_stay BEFORE UPDATE ON audit_entries
     BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END",
    "CREATE TRIGGER audit_entries_remain BEFORE DELETE ON audit_entries
     BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END",
    // INSERT OR REPLACE fires no trigger for the row that it removes.
    "CREATE TRIGGER audit_entries_are_new BEFORE INSERT ON audit_entries
     WHEN EXISTS (SELECT 1 FROM audit_entries WHERE tenant = NEW.tenant AND sequence = NEW.sequence)
     BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END",
    "CREATE TRIGGER audit_heads_advance BEFORE UPDATE ON audit_heads
     WHEN NEW.sequence <> OLD.sequence + 1 OR NEW.tenant <> OLD.tenant
     BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END",
    "CREATE TRIGGER audit_heads_remain BEFORE DELETE ON audit_heads
     BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END",
    "CREATE TRIGGER audit_heads_are_new BEFORE INSERT ON audit_heads
     WHEN EXISTS (SELECT 1 FROM audit_heads WHERE tenant = NEW.tenant)
     BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END",
];

const POSTGRES: &[&str] = &[
    "UPDATE requests SET spec = COALESCE((SELECT runs.state::json ->> 'spec' FROM runs WHERE id = requests.run), '')",
    "CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql
     AS 'BEGIN RAISE EXCEPTION ''the audit trail is append-only''; END'",
    "CREATE TRIGGER audit_entries_stay BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_entries
     FOR EACH STATEMENT EXECUTE FUNCTION refuse_audit_change()",
    "CREATE TRIGGER audit_heads_remain BEFORE DELETE OR TRUNCATE ON audit_heads
     FOR EACH STATEMENT EXECUTE FUNCTION refuse_audit_change()",
    "CREATE TRIGGER audit_heads_advance BEFORE UPDATE ON audit_heads FOR EACH ROW
     WHEN (NEW.sequence <> OLD.sequence + 1 OR NEW.tenant <> OLD.tenant) EXECUTE FUNCTION refuse_audit_change()",
];

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = [
            text("spec").default("").take(),
            text_null("pause"),
            text_null("holder"),
            big_integer_null("leased_until"),
            big_integer_null("escalated_at"),
            big_integer_null("expires_at"),
            big_integer_null("due_at"),
        ];
        for column in columns {
            manager.alter_table(Table::alter().table("requests").add_column(column).take()).await?;
        }
        for table in tables() {
            manager.create_table(table).await?;
        }
        let indexes = [
            index("requests", &["due_at"]),
            index("requests", &["tenant", "state", "opened_at", "run"]),
            index("requests", &["state", "kind"]),
            index("audit_entries", &["tenant", "run", "sequence"]),
            index("audit_actors", &["tenant", "id"]),
            index("channels", &["tenant"]),
            index("deliveries", &["due_at"]),
            index("deliveries", &["created_at"]),
            index("deliveries", &["channel", "created_at"]),
            index("deliveries", &["run"]),
            index("decision_links", &["run"]),
        ];
        for index in indexes {
            manager.create_index(index).await?;
        }
        let connection = manager.get_connection();
        let own = if manager.get_database_backend() == DbBackend::Postgres { POSTGRES } else { SQLITE };
        let shared =
            ["DROP INDEX requests_by_state", r#"UPDATE requests SET pause = '"report"' WHERE kind = '"sign_off"'"#];
        for statement in own.iter().chain(&shared) {
            connection.execute_unprepared(statement).await?;
        }
        chain_old_entries(connection).await.map_err(|error| DbErr::Migration(format!("{error:#}")))?;
        manager.drop_table(Table::drop().table("audit").take()).await
    }
}

async fn chain_old_entries(connection: &impl ConnectionTrait) -> anyhow::Result<()> {
    const ACTIONS: [&str; 6] = ["opened", "answered", "approved", "rejected", "changes_requested", "published"];
    let query = Statement::from_string(connection.get_database_backend(), "SELECT * FROM audit ORDER BY id");
    for row in connection.query_all_raw(query).await? {
        let text = |column| row.try_get::<String>("", column);
        let (action, subject, run) = (text("action")?, text("subject")?, text("run")?.parse()?);
        let by: Option<String> = row.try_get("", "actor")?;
        let action = ACTIONS.into_iter().find(|known| *known == action).unwrap_or("withdrawn");
        let act = Act::new(action).of(&run).about(&subject).by_any(by.as_deref());
        let act = Act { automatic: row.try_get("", "automatic")?, ..act };
        audit::append_at(connection, &text("tenant")?.parse()?, act, row.try_get("", "at")?).await?;
    }
    Ok(())
}

fn tables() -> [TableCreateStatement; 8] {
    [
        table(
            "audit_entries",
            &["tenant", "sequence"],
            [
                text("tenant"),
                big_integer("sequence"),
                big_integer("at"),
                text("action"),
                text_null("run"),
                text_null("subject"),
                text_null("detail"),
                text_null("actor"),
                boolean("automatic"),
                text("previous"),
                text("hash"),
            ],
        ),
        table("audit_heads", &["tenant"], [text("tenant"), big_integer("sequence"), text("hash")]),
        table("audit_actors", &["tenant", "name"], [text("tenant"), text("name"), text("salt"), text("id")]),
        table("policies", &["tenant"], [text("tenant"), text("policy")]),
        table(
            "retractions",
            &["run"],
            [text("run"), text("tenant"), big_integer("at"), text_null("successor"), text("actor"), text("reason")],
        ),
        table(
            "channels",
            &["id"],
            [
                text("id"),
                text("tenant"),
                text("kind"),
                text_null("address"),
                text_null("user_name"),
                boolean("escalations_only"),
                text_null("url"),
                text_null("secret"),
                text_null("old_secret"),
                big_integer_null("rotated_at"),
                big_integer("created_at"),
                big_integer_null("disabled_at"),
            ],
        ),
        table(
            "deliveries",
            &["id"],
            [
                text("id"),
                text("tenant"),
                text("channel"),
                text_null("user_name"),
                text("happening"),
                text_null("run"),
                big_integer_null("request"),
                big_integer("created_at"),
                text("state"),
                big_integer("attempts"),
                big_integer_null("due_at"),
                text_null("error"),
            ],
        ),
        table(
            "decision_links",
            &["hash"],
            [
                text("hash"),
                text("tenant"),
                text("run"),
                big_integer("request"),
                text("subject"),
                text("user_name"),
                text("channel"),
                big_integer("expires_at"),
            ],
        ),
    ]
}
