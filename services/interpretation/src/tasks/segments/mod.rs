//! The report of a segments.

use super::Telling;
use crate::sources::Sources;

pub fn telling(_sources: &Sources) -> Option<Box<dyn Telling + '_>> {
    None
}
