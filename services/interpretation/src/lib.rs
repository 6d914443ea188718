//! Writes the report from the evidence.
