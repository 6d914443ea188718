//! Asking questions: the list of conversations, and one conversation.

use std::sync::Arc;

use askama::Template;
use assay_client::Conversations;
use assay_contracts::answer::{Turn, TurnStatus, cell_shown};
use assay_contracts::api::CreateRun;
use assay_contracts::conversation::{
    Conversation, CreateConversation, CreateTurn, Subject, Utterance, conversation_id, result_name,
};
use assay_contracts::record::Proposer;
use assay_contracts::spec::RunSpec;
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId};
use axum::Router;
use axum::http::header;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use serde::Deserialize;

use super::figure::Figure;
use super::{Asked, Frame, Ids, Page, Posted, Section, Visitor, render_form, words};
use crate::App;
use crate::problem::Kind;
use crate::routes::{conversations, datasets, runs, tables};

const LISTED: u32 = 30;
/// Older turns are reached by a link, so that a long conversation loads quickly.
const SHOWN_TURNS: u32 = 20;
const SHOWN_ROWS: usize = 10;
const LONGEST_CELL: usize = 300;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/ask", get(start).post(open))
        .route("/ask/{conversation}", get(show).post(ask))
        .route("/ask/{conversation}/{turn}/table.csv", get(download))
        .route("/ask/{conversation}/{turn}/run", post(analyse))
}

/// What was typed, to show again if it is refused.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Typed {
    /// `dataset:DIGEST`, `run:ID` or `source:NAME`.
    subject: String,
    text: String,
    /// `sql`, or nothing for a question.
    language: String,
    /// A button's, in place of `text`.
    suggestion: Option<String>,
    /// Made with the form, so that sending it twice asks once.
    key: Option<RunId>,
}

impl Typed {
    fn is_sql(&self) -> bool {
        self.language == "sql"
    }

    /// Each browser tab has its own key, and going back to type something else is another question.
    fn key(&self, visitor: &Visitor) -> RunId {
        let (key, said) =
            (self.key.clone().unwrap_or_else(RunId::random), self.suggestion.as_ref().unwrap_or(&self.text));
        let parts = [visitor.caller.tenant().as_str(), key.as_str(), &self.subject, &self.language, said];
        Digest::of_parts(parts).as_str().parse().expect("a digest is a slug")
    }

    fn turn(&self) -> CreateTurn {
        match &self.suggestion {
            None if self.is_sql() => CreateTurn { sql: Some(self.text.clone()), ..CreateTurn::default() },
            chosen => {
                CreateTurn { question: Some(chosen.as_ref().unwrap_or(&self.text).clone()), ..CreateTurn::default() }
            }
        }
    }

    fn conversation(&self) -> Option<CreateConversation> {
        let blank = CreateConversation::default();
        Some(match self.subject.split_once(':')? {
            ("dataset", id) => CreateConversation { datasets: vec![id.parse().ok()?], ..blank },
            ("run", id) => CreateConversation { run: Some(id.parse().ok()?), ..blank },
            ("source", name) => CreateConversation { source: Some(name.parse().ok()?), ..blank },
            _ => return None,
        })
    }
}

/// The box that a question is typed into.
struct Composer {
    typed: Typed,
    key: RunId,
    has_model: bool,
    may_ask: bool,
    fault: Option<String>,
}

impl Composer {
    fn new(visitor: &Visitor, typed: Typed, fault: Option<String>) -> Self {
        let has_model = visitor.caller.app.api.default_model.is_some();
        Self { typed, key: RunId::random(), has_model, may_ask: visitor.may(Role::Analyst), fault }
    }
}

struct Choice {
    value: String,
    words: String,
}

#[derive(Template)]
#[template(path = "web/ask_start.html")]
struct StartPage {
    frame: Frame,
    groups: Vec<(&'static str, Vec<Choice>)>,
    composer: Composer,
    conversations: Vec<Conversation>,
    older: Option<String>,
}

#[derive(Default, Deserialize)]
struct Opening {
    run: Option<RunId>,
    dataset: Option<Digest>,
    before: Option<RunId>,
}

async fn start(visitor: Visitor, Asked(Opening { run, dataset, before }): Asked<Opening>) -> Page {
    let subject = run.map(|run| format!("run:{run}")).or(dataset.map(|id| format!("dataset:{id}"))).unwrap_or_default();
    start_page(&visitor, Typed { subject, ..Typed::default() }, before, None).await
}

async fn start_page(visitor: &Visitor, typed: Typed, before: Option<RunId>, fault: Option<String>) -> Page {
    let (caller, mut reports) = (&visitor.caller, Vec::new());
    if let Some(run) = typed.conversation().and_then(|wanted| wanted.run) {
        let spec: RunSpec = caller.client().document(&caller.client().run(&run).await?.spec).await?;
        reports.push(Choice {
            value: format!("run:{run}"),
            words: format!("{}: {}", spec.dataset_name, words::clipped(&spec.goal, 80)),
        });
    }
    let files = datasets::all(caller)
        .await?
        .into_iter()
        .map(|file| Choice { value: format!("dataset:{}", file.id), words: file.name });
    let databases = caller.app.api.sources.list(caller.tenant()).await?.into_iter();
    let databases =
        databases.map(|source| Choice { value: format!("source:{}", source.name), words: source.name.to_string() });
    let mut groups = vec![("This report", reports), ("Files", files.collect()), ("Databases", databases.collect())];
    groups.retain(|(_, choices)| !choices.is_empty());

    let mut conversations = caller.nats.conversations_before(None, before, LISTED + 1).await?;
    let has_more = conversations.len() > LISTED as usize;
    conversations.truncate(LISTED as usize);
    let older = conversations.last().filter(|_| has_more).map(|last| format!("/ask?before={}", last.id));
    let (frame, was_refused) = (visitor.frame(Section::Ask, "Ask").await, fault.is_some());
    render_form(
        &StartPage { frame, groups, composer: Composer::new(visitor, typed, fault), conversations, older },
        was_refused,
    )
}

async fn open(Posted(visitor, typed): Posted<Typed>) -> Page {
    visitor.must(Role::Analyst)?;
    let (caller, key) = (&visitor.caller, typed.key(&visitor));
    let opening = async {
        let wanted = typed.conversation().ok_or_else(|| Kind::Invalid.because("choose what to ask about"))?;
        let first = conversations::specify_turn(caller, &typed.turn()).await?;
        let opened =
            caller.nats.open_as(&conversation_id(&key), &conversations::specify(caller, &wanted).await?).await?;
        Page::Ok(caller.nats.ask_as(&opened.id, &key, &first).await?)
    };
    match opening.await {
        Ok(turn) => Ok(Redirect::to(&format!("/ask/{}", turn.conversation)).into_response()),
        Err(error) => start_page(&visitor, typed, None, Some(error.mendable()?)).await,
    }
}

#[derive(Template)]
#[template(path = "web/ask.html")]
struct ConversationPage {
    frame: Frame,
    conversation: Conversation,
    report: Option<String>,
    turns: Vec<Shown>,
    /// The last turn of the page before.
    earlier: Option<u32>,
    is_latest: bool,
    composer: Composer,
}

struct Shown {
    turn: Turn,
    figure: Option<Figure>,
    /// None for a missing cell.
    rows: Vec<Vec<Option<String>>>,
}

impl Shown {
    fn new(turn: Turn) -> Self {
        let cell =
            |cell: &serde_json::Value| (!cell.is_null()).then(|| words::clipped(&cell_shown(cell), LONGEST_CELL));
        let rows = turn.answer.table.rows.iter().map(|row| row.iter().map(cell).collect()).collect();
        Self { figure: turn.answer.chart.as_ref().map(Figure::of), rows, turn }
    }

    fn is_working(&self) -> bool {
        self.turn.answer.status == TurnStatus::Working
    }

    fn has_failed(&self) -> bool {
        matches!(self.turn.answer.status, TurnStatus::Failed | TurnStatus::BadInput)
    }

    fn is_sql(&self) -> bool {
        matches!(self.turn.asked, Utterance::Sql(_))
    }

    fn is_long(&self) -> bool {
        self.rows.len() > SHOWN_ROWS
    }

    fn size(&self) -> String {
        match words::counted(self.turn.answer.table.row_count, "row") {
            all if (self.rows.len() as u64) < self.turn.answer.table.row_count => {
                format!("the first {} of {all}", self.rows.len())
            }
            all => all,
        }
    }

    fn class(&self, column: &usize) -> &'static str {
        if self.turn.answer.table.is_number(*column) { "number" } else { "" }
    }

    fn can_start_a_run(&self) -> bool {
        self.turn.answer.table.row_count > SHOWN_ROWS as u64 && !self.turn.answer.table.truncated
    }

    fn provenance(&self) -> &'static str {
        match self.turn.answer.writer {
            Some(Proposer::Model) => {
                "A language model wrote the code and the words. Every number is filled in from the result."
            }
            _ => "A language model wrote the code.",
        }
    }

    fn suggestions(&self) -> &[String] {
        self.turn.answer.clarification.as_ref().map_or(&self.turn.answer.follow_ups, |asked| &asked.options)
    }
}

#[derive(Deserialize)]
struct Window {
    until: Option<u32>,
}

async fn show(visitor: Visitor, Ids(id): Ids<RunId>, Asked(Window { until }): Asked<Window>) -> Page {
    conversation_page(&visitor, &id, until, Typed::default(), None).await
}

async fn conversation_page(
    visitor: &Visitor,
    id: &RunId,
    until: Option<u32>,
    typed: Typed,
    fault: Option<String>,
) -> Page {
    let mut conversation = visitor.caller.nats.conversation(id).await?;
    let last = until.unwrap_or(u32::MAX).min(conversation.turns);
    let after = last.saturating_sub(SHOWN_TURNS);
    let turns =
        Vec::from_iter(visitor.caller.nats.turns_after(id, after, last - after).await?.into_iter().map(Shown::new));
    // The turn may have ended between the two requests.
    conversation.is_working = turns.iter().any(Shown::is_working);
    let frame = visitor.frame(Section::Ask, format!("Asking about {}", conversation.about)).await;
    let was_refused = fault.is_some();
    let page = ConversationPage {
        frame: if conversation.is_working { frame.refreshing() } else { frame },
        report: if let Subject::Run { run } = &conversation.subject { Some(format!("/runs/{run}")) } else { None },
        earlier: (after > 0).then_some(after),
        is_latest: last == conversation.turns,
        composer: Composer::new(visitor, typed, fault),
        conversation,
        turns,
    };
    render_form(&page, was_refused)
}

async fn ask(Ids(id): Ids<RunId>, Posted(visitor, typed): Posted<Typed>) -> Page {
    visitor.must(Role::Analyst)?;
    let asking = async {
        let spec = conversations::specify_turn(&visitor.caller, &typed.turn()).await?;
        Page::Ok(visitor.caller.nats.ask_as(&id, &typed.key(&visitor), &spec).await?)
    };
    match asking.await {
        Ok(turn) => Ok(Redirect::to(&format!("/ask/{id}#turn-{}", turn.id)).into_response()),
        Err(error) => conversation_page(&visitor, &id, None, typed, Some(error.mendable()?)).await,
    }
}

async fn download(visitor: Visitor, Ids((id, number)): Ids<(RunId, u32)>) -> Page {
    let csv = conversations::to_csv(conversations::whole_table(&visitor.caller, &id, number).await?);
    let attachment = format!("attachment; filename=\"{}.csv\"", result_name(number));
    Ok(([(header::CONTENT_DISPOSITION, attachment)], tables::reply(csv)).into_response())
}

#[derive(Deserialize)]
struct Goal {
    goal: String,
}

async fn analyse(Ids((id, number)): Ids<(RunId, u32)>, Posted(visitor, Goal { goal }): Posted<Goal>) -> Page {
    visitor.must(Role::Analyst)?;
    let starting = async {
        assay_client::checks::text("the goal", &goal)?;
        let dataset = conversations::as_dataset(&visitor.caller, &id, number).await?.id;
        let privacy = visitor.caller.nats.conversation(&id).await?.privacy;
        let request = serde_json::json!({"dataset": dataset, "goal": goal, "options": {"privacy": privacy}, "reuse": "unfinished"});
        runs::start(&visitor.caller, &serde_json::from_value::<CreateRun>(request)?).await
    };
    match starting.await {
        Ok(run) => Ok(Redirect::to(&format!("/runs/{}", run.view.id)).into_response()),
        Err(error) => conversation_page(&visitor, &id, None, Typed::default(), Some(error.mendable()?)).await,
    }
}
