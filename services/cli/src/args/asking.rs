//! The flags of `assay ask`.

use std::path::PathBuf;

use assay_contracts::budget::Budget;
use assay_contracts::spec::Privacy;
use clap::Args;

use super::{Reading, word};

#[derive(Args)]
pub struct AskArgs {
    /// A file, a SQLite file, a database's URL or registered name, a run, or a conversation to continue
    pub source: PathBuf,
    /// In plain words. Without it or --sql, a conversation starts
    pub question: Option<String>,
    /// Run this read-only query, with no language model. A file's table is named after the file
    #[arg(long, value_name = "QUERY", conflicts_with = "question", allow_hyphen_values = true)]
    pub sql: Option<String>,
    /// A further file, as another table (repeats)
    #[arg(long, value_name = "FILE")]
    pub with: Vec<PathBuf>,
    /// Also write the whole result to this .csv or .parquet file
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// The most rows of a result to keep [default: 100000]
    #[arg(long, value_name = "N")]
    pub max_rows: Option<u32>,
    /// The most that the whole conversation may spend on the language model
    #[arg(long, value_name = "USD")]
    max_cost: Option<f64>,
    /// The most tokens that the language model may read and write in the conversation
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The most requests to the language model in the conversation [default: 80]
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,
    /// What the language model may see: schema (no values), masked (no personal data; the default) or full
    #[arg(long, value_name = "LEVEL", env = "ASSAY_PRIVACY", value_parser = word::<Privacy>)]
    pub privacy: Option<Privacy>,
    /// Use these prompts in place of the built-in ones; see `assay prompts export`
    #[arg(long, value_name = "DIR")]
    pub prompts: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

impl AskArgs {
    pub fn budget(&self) -> Budget {
        Budget { usd: self.max_cost, tokens: self.max_tokens, calls: self.max_calls }
    }
}
