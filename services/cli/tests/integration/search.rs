//! The model search copes with awkward targets and failing candidates.
