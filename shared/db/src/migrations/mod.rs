//! The schema's history. A released migration never changes; a new one is added after it.

mod m001_runs;
mod m002_budgets;
mod m003_tenants;
mod m004_approvals;
mod m005_sessions;
mod m006_sources;
mod m007_conversations;
mod m008_library;

use sea_orm_migration::prelude::*;

pub struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![
            Box::new(m001_runs::Migration),
            Box::new(m002_budgets::Migration),
            Box::new(m003_tenants::Migration),
            Box::new(m004_approvals::Migration),
            Box::new(m005_sessions::Migration),
            Box::new(m006_sources::Migration),
            Box::new(m007_conversations::Migration),
            Box::new(m008_library::Migration),
        ]
    }
}

fn serial() -> ColumnDef {
    ColumnDef::new("id").big_integer().not_null().auto_increment().primary_key().take()
}

/// An empty `key` means that one of the columns is [`serial`].
fn table(
    name: &'static str,
    key: &[&'static str],
    columns: impl IntoIterator<Item = ColumnDef>,
) -> TableCreateStatement {
    let mut table = Table::create().table(name).take();
    for column in columns {
        table.col(column);
    }
    if !key.is_empty() {
        table.primary_key(&mut columns_of(Index::create(), key));
    }
    table
}

fn index(table: &'static str, columns: &[&'static str]) -> IndexCreateStatement {
    columns_of(Index::create().name(format!("{table}_by_{}", columns.join("_"))).table(table).take(), columns)
}

fn columns_of(mut index: IndexCreateStatement, columns: &[&'static str]) -> IndexCreateStatement {
    for column in columns {
        index.col(*column);
    }
    index
}
