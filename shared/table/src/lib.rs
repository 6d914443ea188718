//! Reads, types, profiles, splits and compares tables.
