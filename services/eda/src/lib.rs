//! Tests hypotheses, and looks for leaks and wrong types.
