//! Multi-turn questions over files, runs and databases.

pub mod registry;
