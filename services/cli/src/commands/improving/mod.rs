//! The commands about memory, tools, prompts and rollouts.

mod editions;
pub mod memory;
mod rollout;
mod tools;

use anyhow::Result;
use assay_contracts::wording::counted;

use crate::args::improving::{ImprovingCommand, MemoryCommand, PromptsCommand, ToolsCommand};
use crate::settings::Settings;
use crate::{prompts, terminal};

pub async fn run(settings: &Settings, command: ImprovingCommand) -> Result<()> {
    match command {
        ImprovingCommand::Memory { command } => {
            memory::run(settings, command.unwrap_or(MemoryCommand::List { words: None })).await
        }
        ImprovingCommand::Tools { command, whose } => {
            tools::run(settings, command.unwrap_or(ToolsCommand::List { words: None }), whose.tenant.as_ref()).await
        }
        ImprovingCommand::Prompts(PromptsCommand::Export { dir }) => {
            prompts::export(&dir)?;
            if settings.json {
                return terminal::print_json(&Vec::from_iter(prompts::BUILT_IN.iter().map(|(name, _)| name)));
            }
            let (count, dir) = (counted(prompts::BUILT_IN.len() as u64, "prompt"), dir.display());
            terminal::print(format_args!("Wrote {count}. Edit some, then score them: assay eval --prompts {dir}"))
        }
        ImprovingCommand::Rollout(command) => rollout::run(settings, command).await,
    }
}
