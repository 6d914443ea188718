//! The only place where Python runs.
