//! `search`.

use anyhow::Result;
use assay_contracts::api::Page;
use assay_contracts::search::{FoundStep, StepQuery};

use crate::args::team::SearchArgs;
use crate::office::{self, Office, outcome};
use crate::settings::Settings;
use crate::terminal;

const LONGEST_PAGE: u32 = 100;

pub async fn run(
    settings: &Settings,
    SearchArgs { text, stage, proposer, rejected, limit, whose }: SearchArgs,
) -> Result<()> {
    let mut query = StepQuery { text, stage, proposer, rejected: rejected.then_some(true), cursor: None, limit: None };
    let mut found: Vec<FoundStep> = Vec::new();
    office::with(settings, whose.tenant.as_ref(), async |office| {
        loop {
            query.limit = Some(LONGEST_PAGE.min(limit - found.len() as u32));
            let page: Page<FoundStep> = match office {
                Office::Server(server) => server.read("steps", &query).await?,
                Office::Here(caller) => outcome(assay_api::routes::search::steps(caller, &query).await)?,
            };
            found.extend(page.items);
            query.cursor = page.next_cursor;
            if query.cursor.is_none() || found.len() >= limit as usize {
                return Ok(());
            }
        }
    })
    .await?;
    if query.cursor.is_some() {
        terminal::note(format_args!("Stopped at {limit}; --limit looks further."));
    }
    if settings.json {
        return terminal::print_json(&found);
    }
    if found.is_empty() {
        return terminal::print("No step matches.");
    }
    let row = |step: FoundStep| {
        let outcome = if step.rejection.is_some() { "turned down" } else { "passed" }.to_owned();
        let text = terminal::gist(&step.excerpt.or(step.rejection).unwrap_or_default(), 60);
        [step.run.to_string(), step.stage.to_string(), step.name, terminal::word(step.proposer), outcome, text]
    };
    terminal::print_table(["Run", "Stage", "Step", "Proposer", "Outcome", "Text"], found.into_iter().map(row))
}
