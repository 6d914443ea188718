//! The arguments of `sources`.

use assay_contracts::SourceName;
use clap::{Args, Subcommand};

use super::team::Whose;

#[derive(Args)]
pub struct SourcesArgs {
    #[command(subcommand)]
    pub command: SourcesCommand,
    #[command(flatten)]
    pub whose: Whose,
}

#[derive(Subcommand)]
pub enum SourcesCommand {
    /// Register a database, and store its address encrypted
    Add {
        /// What questions will call it: lowercase letters, digits and hyphens
        name: SourceName,
        /// A SQLite file, or postgres://USER:PASSWORD@HOST:PORT/DATABASE; `-` reads it from standard input, which
        /// keeps a password out of the shell's history
        address: String,
    },
    /// List the registered databases
    List,
    /// Forget a database and its address
    Remove { name: SourceName },
}
