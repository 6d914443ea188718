//! Delimited text, in any encoding and layout.
//!
//! Opening looks at the start of the file: `encoding`, then `sniff` for the syntax, then `layout` for the header.
//! A scan is a `stream` of text, which `cut` makes rows of, and from which `sieve` keeps the data.

mod aligned;
mod cut;
mod delimited;
mod encoding;
mod header;
mod layout;
mod notes;
mod quoted;
mod sample;
mod search;
mod sieve;
mod sniff;
mod stream;
mod syntax;
mod totals;

pub(super) use delimited::Delimited;

use super::batch::{Draft, Span};
use super::{BATCH_CELLS, Batch, MAX_COLUMNS, Source, signature, too_wide, unusable};
