//! The bounded loop that every stage agent runs.
