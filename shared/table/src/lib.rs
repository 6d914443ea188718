//! Reads, types, profiles, splits and compares tables. Synchronous, and free of Python.

mod cells;
mod column;
mod diff;
mod duplicates;
mod edges;
mod error;
mod export;
mod frame;
pub mod join;
mod personal;
mod profile;
mod read;
pub mod series;
mod split;
mod summaries;
mod typing;
mod wording;

pub use cells::Coded;
pub use column::Column;
pub use diff::{CellChange, changed_rows, diff, spelling_key, ungarbled};
pub use duplicates::{chance_repeats, dense_codes, exact_repeats, find_copies};
pub use edges::round_edges;
pub use error::{Error, Result};
pub use export::spreadsheet_safe;
pub use frame::Frame;
pub use personal::{Tokens, holds_personal_data, personal_identifiers};
pub use profile::{Import, check_columns, profile_file};
pub use read::{MAX_FILE_BYTES, tables_in};
pub use split::{Assignment, Case, Place};
pub use summaries::summarise;
pub use typing::cell::{Absence, plain_form, text_key};
pub use typing::convert::{Converted, convert, labels};
pub use typing::number::parse_number;
pub use wording::{counted, thousands, words};
