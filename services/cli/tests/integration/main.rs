//! Assay's behaviour through its real parts. One binary, because each would take long to link.
//!
//! A test that needs unprivileged user namespaces has `namespaces` in its name. Under `scripts/with-servers`, a
//! test runs on PostgreSQL and S3 instead of SQLite and a folder.

mod api;
mod approval;
mod asking;
mod bad_input;
mod breakdown;
mod cleaning;
mod dashboards;
mod deployment;
mod evaluation;
mod files;
mod findings;
mod forecast;
mod fork;
mod formats;
mod gateway;
mod golden;
mod improving;
mod joins;
mod model;
mod on_servers;
mod oversight;
mod personal;
mod pipeline;
mod recovery;
mod sandbox;
mod search;
mod segments;
mod sources;
mod support;
mod teams;
mod telemetry;
mod terminal;
mod transport;
mod trust;
mod uploads;
mod verify;
