//! Assay's behaviour through its real parts. One binary, because each would take long to link.
//!
//! A test that needs unprivileged user namespaces has `namespaces` in its name.

mod approval;
mod bad_input;
mod deployment;
mod model;
mod pipeline;
mod recovery;
mod sandbox;
mod support;
mod transport;
