//! Decides each column's type, and converts text to it.

pub(crate) mod number;
