//! Logging and trace context.
