//! NATS JetStream transport: one consume loop, calls and notices.
