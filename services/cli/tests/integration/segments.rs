//! Segments, through a whole run.
