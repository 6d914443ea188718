//! A breakdown reconciles, and finds where a measure concentrates.
