//! Findings, confounding and leaks, through a whole run.
