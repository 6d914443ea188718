//! What is said about a model holds on rows that it has not seen.
