//! Database entities, migrations, the outbox and call leases.
