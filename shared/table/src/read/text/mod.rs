//! Delimited text, in any encoding and layout.

mod decode;
mod delimited;
mod layout;
mod records;
mod sniff;

pub(super) use delimited::Delimited;

use super::{BATCH_CELLS, Batch, MAX_COLUMNS, Source, signature, too_wide, unusable};

/// One row's cells. A ragged row has more or fewer than the header.
type Row = Vec<String>;
