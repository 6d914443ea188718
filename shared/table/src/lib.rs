//! Reads, types, profiles, splits and compares tables. Synchronous, and free of Python.

mod column;
mod error;
mod export;
mod frame;
mod typing;

pub use column::Column;
pub use error::{Error, Result};
pub use export::spreadsheet_safe;
pub use frame::Frame;
pub use typing::number::parse_number;
