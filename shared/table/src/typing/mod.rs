//! Decides each column's type, and converts text to it.

pub(crate) mod cell;
pub(crate) mod convert;
pub(crate) mod evidence;
pub(crate) mod moment;
pub(crate) mod number;
