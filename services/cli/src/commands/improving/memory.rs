//! `memory`.

use anyhow::Result;
use assay_api::routes::memories;
use assay_client::Method;
use assay_contracts::memory::{
    ColumnCorrection, ColumnUse, Forgotten, Importance, Memory, MemoryChange, MemoryScope, NewMemory, SavedMemory,
    TurnOf,
};
use assay_contracts::reading::ColumnOptions;

use crate::args::improving::{MemoryCommand, NewMemoryArgs};
use crate::commands::{ask, inspect};
use crate::office::{self, Office, outcome};
use crate::services::Service;
use crate::settings::Settings;
use crate::terminal;

const TEXT_WIDTH: usize = 70;

fn scope(is_teams: bool) -> MemoryScope {
    if is_teams { MemoryScope::Team } else { MemoryScope::Personal }
}

/// The analyst holds the turns whose queries are approved.
pub async fn with_office<T>(settings: &Settings, work: impl AsyncFnOnce(&Office) -> Result<T>) -> Result<T> {
    office::beside(settings, None, &[Service::Analyst], work).await
}

pub async fn run(settings: &Settings, command: MemoryCommand) -> Result<()> {
    with_office(settings, async |office| match command {
        MemoryCommand::List { words } => {
            let found = match office {
                Office::Server(server) => server.search("memories", words.as_deref()).await?,
                Office::Here(caller) => outcome(memories::list(caller, words.as_deref()).await)?,
            };
            list(settings, found)
        }
        MemoryCommand::Add(args) => confirm(settings, &add(office, request(office, *args).await?).await?),
        MemoryCommand::Edit { id, text, sql, importance, team, personal } => {
            let change = MemoryChange { text, sql, importance, scope: (team || personal).then(|| scope(team)) };
            let saved = match office {
                Office::Server(server) => server.write(Method::PATCH, &["memories", id.as_str()], &change).await?,
                Office::Here(caller) => outcome(memories::change(caller, &id, &change).await)?,
            };
            confirm(settings, &saved)
        }
        MemoryCommand::Forget { id: Some(id), .. } => {
            let memory: Memory = match office {
                Office::Server(server) => server.delete(&["memories", id.as_str()]).await?,
                Office::Here(caller) => outcome(memories::erase(caller, &id).await)?,
            };
            terminal::report(settings.json, &memory, format_args!("Erased: {}", memory.words()))
        }
        MemoryCommand::Forget { id: None, team, .. } => {
            let forgotten: Forgotten = match office {
                Office::Server(server) => server.delete_where(&["memories"], &[("scope", scope(team))]).await?,
                Office::Here(caller) => outcome(memories::erase_all(caller, scope(team)).await)?,
            };
            let count = format!("{} {}", forgotten.erased, if forgotten.erased == 1 { "memory" } else { "memories" });
            terminal::report(settings.json, &forgotten, format_args!("Erased {count}."))
        }
    })
    .await
}

async fn request(office: &Office, args: NewMemoryArgs) -> Result<NewMemory> {
    let about = |column, usage| ColumnCorrection { column, usage, ..ColumnCorrection::default() };
    let typed = |(column, kind)| ColumnCorrection {
        reading: ColumnOptions { kind: Some(kind), ..ColumnOptions::default() },
        ..about(column, None)
    };
    let corrections = [
        args.exclude.map(|column| about(column, Some(ColumnUse::Exclude))),
        args.include.map(|column| about(column, Some(ColumnUse::Include))),
        args.keep.map(|column| ColumnCorrection { keep: true, ..about(column, None) }),
        args.kind_of.map(typed),
    ];
    let mut new = NewMemory {
        text: args.text.unwrap_or_default(),
        scope: scope(args.team),
        importance: args.importance,
        sql: args.sql,
        correction: corrections.into_iter().flatten().next(),
        ..NewMemory::default()
    };
    if let Some(prefix) = args.run {
        new.run = Some(inspect::find(office.client(), &prefix).await?.id);
    }
    if let Some(prefix) = args.approve {
        let conversation = ask::find(office.client(), prefix.as_str()).await?;
        new.turn = Some(TurnOf { number: args.turn.unwrap_or(conversation.turns), conversation: conversation.id });
    }
    Ok(new)
}

pub async fn add(office: &Office, new: NewMemory) -> Result<SavedMemory> {
    match office {
        Office::Server(server) => server.write(Method::POST, &["memories"], &new).await,
        Office::Here(caller) => outcome(memories::add(caller, new).await),
    }
}

/// Also warns of what was evicted.
pub fn acknowledgement(SavedMemory { memory, evicted }: &SavedMemory) -> String {
    evicted
        .iter()
        .for_each(|gone| terminal::warning(format_args!("to make room, this was forgotten: {}", gone.words())));
    let whose = if memory.scope == MemoryScope::Team { "your team" } else { "you" };
    let sql = memory.sql.iter().flat_map(|sql| sql.lines()).map(|line| format!("\n  {line}"));
    format!("Remembered for {whose}, as {}: {}{}", memory.id, memory.words(), String::from_iter(sql))
}

fn confirm(settings: &Settings, saved: &SavedMemory) -> Result<()> {
    terminal::report(settings.json, saved, acknowledgement(saved))
}

fn list(settings: &Settings, found: Vec<Memory>) -> Result<()> {
    if settings.json {
        return terminal::print_json(&found);
    }
    if found.is_empty() {
        return terminal::print("No memories found. `assay memory add \"Revenue excludes refunds\"` makes one.");
    }
    let row = |memory: Memory| {
        let strength = match memory.importance {
            Importance::Pinned => "pinned".to_owned(),
            _ if memory.faded => "faded".to_owned(),
            _ => format!("{:.2}", memory.strength),
        };
        let text = terminal::gist(&memory.words().replace('\n', " "), TEXT_WIDTH);
        [
            memory.id.to_string(),
            terminal::word(memory.kind),
            terminal::word(memory.scope),
            strength,
            memory.uses.to_string(),
            text,
        ]
    };
    terminal::print_table(["Memory", "Kind", "Scope", "Strength", "Uses", "Text"], found.into_iter().map(row))
}
