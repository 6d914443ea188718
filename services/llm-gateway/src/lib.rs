//! The only door to language model providers.
