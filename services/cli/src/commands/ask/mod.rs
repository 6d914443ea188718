//! `ask` and `conversations`.

mod dialogue;
mod results;
mod target;

use std::time::Duration;

use anyhow::Result;
use assay_client::{Client, Refusal, check_turn};
use assay_contracts::answer::{Turn, TurnStatus};
use assay_contracts::conversation::{Conversation, TurnSpec, Utterance};
use assay_contracts::spec::RunOptions;
use assay_contracts::{RunId, TenantId};
use indicatif::ProgressBar;

pub use self::results::as_inputs;
use self::target::Target;
use super::follow::login_name;
use crate::args::AskArgs;
use crate::failure::unusable;
use crate::session::{self, Needs, Session};
use crate::settings::Settings;
use crate::terminal::{self, answer};

const LOCK_POLL: Duration = Duration::from_millis(200);
const TICK: Duration = Duration::from_millis(100);
const TITLE_WIDTH: usize = 60;

pub async fn ask(settings: &Settings, args: AskArgs) -> Result<()> {
    let asked = args.sql.clone().map(Utterance::Sql).or(args.question.clone().map(Utterance::Question));
    let target = Target::find(settings, &args).await?;
    let request = asked.map(|asked| request(settings, &args, asked)).transpose()?;
    match (&args.out, &request) {
        (Some(_), None) => return Err(unusable("--out needs a question or --sql; in a conversation, type /save FILE")),
        (Some(out), _) => results::check_destination(out)?,
        (None, _) => {}
    }
    let may_use_model = settings.model.is_some() && args.sql.is_none();
    let needs = Needs::Asking { python: may_use_model || target.needs_python() };
    session::with(settings, needs, async |session| {
        let conversation = target.open(session, &args, request.as_ref()).await?;
        take(session, &conversation.id).await?;
        let Some(request) = request else { return dialogue::hold(session, &args, &conversation).await };
        let turn = match finish_last(session.client(), &conversation).await? {
            Some(interrupted) if interrupted.asked == request.asked => interrupted,
            _ => follow(session.client(), session.client().ask(&conversation.id, &request).await?).await?,
        };
        failure_of(&turn).map_or(Ok(()), Err)?;
        if let (Some(out), TurnStatus::Answered) = (&args.out, turn.answer.status) {
            results::save(session.client(), &turn, out).await?;
        }
        if settings.json {
            turn.answer.caveats.iter().for_each(terminal::warning);
            return terminal::print_json(&results::whole(session.client(), turn).await?);
        }
        terminal::print(answer::render(&turn))?;
        terminal::show(answer::hint(&format!("To go on: assay ask {} [QUESTION]", conversation.id)));
        Ok(())
    })
    .await
}

fn request(settings: &Settings, args: &AskArgs, asked: Utterance) -> Result<TurnSpec> {
    let model = settings.model.clone().filter(|_| matches!(asked, Utterance::Question(_)));
    let prompts = crate::prompts::for_command(settings, args.prompts.as_deref())?;
    let request =
        TurnSpec { asked, model, budget: args.budget(), max_rows: args.max_rows, user: login_name(), prompts };
    check_turn(&request, request.model.is_some() || settings.server.is_some())?;
    // In a deployment the gateway has the keys, and this command need not.
    if let (Some(model), true) = (&request.model, settings.is_standalone()) {
        let (max_cost_usd, privacy) = (request.budget.usd, args.privacy.unwrap_or_default());
        let options = RunOptions { max_cost_usd, privacy, ..RunOptions::default() };
        let checked = settings.gateway.check_run(&TenantId::local(), &request.user, model, &options);
        checked.map_err(|error| unusable(format!("{error:#}")))?;
    }
    Ok(request)
}

async fn take(session: &Session<'_>, conversation: &RunId) -> Result<()> {
    if !session.try_hold(conversation)? {
        terminal::note("Another command is holding this conversation; waiting for that one.");
        while !session.try_hold(conversation)? {
            tokio::time::sleep(LOCK_POLL).await;
        }
    }
    Ok(())
}

/// A turn that an interruption left open is finished before another is asked.
async fn finish_last(client: &dyn Client, conversation: &Conversation) -> Result<Option<Turn>> {
    let open = if conversation.is_working { client.turns(&conversation.id).await?.pop() } else { None };
    let Some(turn) = open else { return Ok(None) };
    terminal::note(format_args!("Finishing the last question of {}.", conversation.id));
    Ok(Some(follow(client, turn).await?))
}

async fn follow(client: &dyn Client, mut turn: Turn) -> Result<Turn> {
    let spinner = ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
    spinner.enable_steady_tick(TICK);
    while turn.answer.status == TurnStatus::Working {
        spinner.set_message(turn.activity.words());
        turn = client.next_news(&turn).await?;
    }
    Ok(turn)
}

fn failure_of(turn: &Turn) -> Option<anyhow::Error> {
    match turn.answer.status {
        TurnStatus::BadInput => Some(unusable(&turn.answer.text)),
        TurnStatus::Failed => Some(anyhow::anyhow!("{}", turn.answer.text)),
        TurnStatus::Working | TurnStatus::Answered | TurnStatus::CannotAnswer => None,
    }
}

pub async fn find(client: &dyn Client, prefix: &str) -> Result<Conversation> {
    let mut matches =
        if prefix.parse::<RunId>().is_ok() { client.conversations(Some(prefix), 2).await? } else { Vec::new() };
    match (matches.pop(), matches.is_empty()) {
        (Some(conversation), true) => Ok(conversation),
        (Some(_), false) => Err(unusable(format!("several conversations start with {prefix:?}; type more of the id"))),
        (None, _) => {
            Err(Refusal::NotFound(format!("there is no conversation {prefix:?}; `assay conversations` lists them"))
                .into())
        }
    }
}

pub async fn conversations(settings: &Settings, id: Option<&str>, limit: u32) -> Result<()> {
    session::with(settings, Needs::Asking { python: false }, async |session| match id {
        Some(id) => show(session, id).await,
        None => list(settings, session.client().conversations(None, limit).await?),
    })
    .await
}

fn list(settings: &Settings, all: Vec<Conversation>) -> Result<()> {
    if settings.json {
        return terminal::print_json(&all);
    }
    if all.is_empty() {
        terminal::note("There are no conversations yet. Start one with `assay ask FILE`.");
        return Ok(());
    }
    let row = |Conversation { id, about, title, created_at, turns, .. }| {
        let title = terminal::gist(&title.unwrap_or_default().replace('\n', " "), TITLE_WIDTH);
        [id.to_string(), terminal::minute(created_at), turns.to_string(), about, title]
    };
    terminal::print_table(["Conversation", "Started", "Turns", "About", "First question"], all.into_iter().map(row))
}

async fn show(session: &Session<'_>, id: &str) -> Result<()> {
    let conversation = find(session.client(), id).await?;
    let turns = session.client().turns(&conversation.id).await?;
    if session.settings.json {
        return terminal::print_json(&serde_json::json!({"conversation": conversation, "turns": turns}));
    }
    turns.iter().try_for_each(|turn| terminal::print(format_args!("{}{}", answer::heading(turn), answer::render(turn))))
}
