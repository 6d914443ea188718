//! A conversation at the terminal, or a line at a time from a pipe.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Result;
use assay_client::Refusal;
use assay_contracts::answer::{Turn, TurnStatus};
use assay_contracts::conversation::{Conversation, Utterance};
use assay_contracts::memory::{NewMemory, TurnOf};

use super::{failure_of, finish_last, follow, request, results};
use crate::args::AskArgs;
use crate::commands::improving::memory;
use crate::failure::unusable;
use crate::session::Session;
use crate::terminal::{self, answer};

const HELP: &str = "Type a question, or the number of a suggestion. /sql QUERY runs your own query, /save FILE writes the \
                    last result as .csv or .parquet, /remember TEXT keeps a definition, /approve keeps the last query, \
                    and /quit or Ctrl-D ends.";

pub async fn hold(session: &Session<'_>, args: &AskArgs, conversation: &Conversation) -> Result<()> {
    let (client, is_typed, is_json) = (session.client(), io::stdin().is_terminal(), session.settings.json);
    terminal::note(format_args!("Conversation {} about {}", conversation.id, conversation.about));
    if is_typed {
        terminal::show(answer::hint(HELP));
    }
    finish_last(client, conversation).await?;
    let mut turns = client.turns(&conversation.id).await?;
    if let Some(last) = turns.last().filter(|_| is_typed && !is_json) {
        terminal::print(format_args!("\n{}{}", answer::heading(last), answer::render(last)))?;
    }
    let before = turns.len();
    while let Some(line) = next_line(is_typed).await?.filter(|line| line != "/quit") {
        match obey(session, args, conversation, &turns, &line).await {
            Ok(None) => {}
            Ok(Some(turn)) => {
                // A person can try again. A script must not go on as though it had an answer.
                match failure_of(&turn) {
                    Some(error) if !is_typed => return Err(error),
                    Some(error) => terminal::error(error),
                    None if is_json => turn.answer.caveats.iter().for_each(terminal::warning),
                    None if is_typed => terminal::print(answer::render(&turn))?,
                    None => terminal::print(format_args!("{}{}", answer::heading(&turn), answer::render(&turn)))?,
                }
                turns.push(turn);
            }
            Err(error) if is_typed && error.is::<Refusal>() => terminal::error(format_args!("{error:#}")),
            Err(error) => return Err(error),
        }
    }
    terminal::show(answer::hint(&format!("To go on: assay ask {}", conversation.id)));
    if !is_json {
        return Ok(());
    }
    let mut whole = Vec::new();
    for turn in turns.drain(before..) {
        whole.push(results::whole(client, turn).await?);
    }
    terminal::print_json(
        &serde_json::json!({"conversation": client.conversation(&conversation.id).await?, "turns": whole}),
    )
}

async fn next_line(is_typed: bool) -> Result<Option<String>> {
    if is_typed {
        return terminal::ask(">").await;
    }
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next().transpose()).await??;
    Ok(line.map(|line| line.trim().to_owned()))
}

/// None for a line that asks nothing.
async fn obey(
    session: &Session<'_>,
    args: &AskArgs,
    conversation: &Conversation,
    turns: &[Turn],
    line: &str,
) -> Result<Option<Turn>> {
    let client = session.client();
    let suggested = || answer::suggestions(turns.last()?).get(line.parse::<usize>().ok()?.checked_sub(1)?).cloned();
    let asked = match line.split_once(char::is_whitespace).unwrap_or((line, "")) {
        ("", _) => return Ok(None),
        ("/sql", sql) => Utterance::Sql(sql.trim().to_owned()),
        ("/save", file) => {
            let last = turns.iter().rfind(|turn| turn.answer.status == TurnStatus::Answered);
            let file = Path::new(file.trim());
            results::check_destination(file)?;
            results::save(client, last.ok_or_else(|| unusable("there is no result to save yet"))?, file).await?;
            return Ok(None);
        }
        (word @ ("/remember" | "/approve"), text) => {
            let turn = (word == "/approve")
                .then(|| TurnOf { conversation: conversation.id.clone(), number: turns.len() as u32 });
            let new = NewMemory { text: text.to_owned(), turn, ..NewMemory::default() };
            let saved =
                Box::pin(memory::with_office(session.settings, async |office| memory::add(office, new).await)).await?;
            terminal::note(memory::acknowledgement(&saved));
            return Ok(None);
        }
        ("/help", _) => {
            terminal::show(answer::hint(HELP));
            return Ok(None);
        }
        (word, _) if word.starts_with('/') => {
            return Err(unusable(format!("there is no command {word}; /help lists them")));
        }
        _ => Utterance::Question(suggested().unwrap_or_else(|| line.to_owned())),
    };
    let request = request(session.settings, args, asked)?;
    Ok(Some(follow(client, client.ask(&conversation.id, &request).await?).await?))
}
