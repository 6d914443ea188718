//! What a client can do with conversations, over NATS or over HTTP.

use std::time::Duration;

use anyhow::{Result, anyhow};
use assay_contracts::answer::{ResultTable, Turn, TurnAnswer};
use assay_contracts::api::Page;
use assay_contracts::conversation::{
    Conversation, ConversationSpec, ConversationView, CreateConversation, CreateTurn, Desk, DeskReply, MOST_TURNS,
    NewConversation, RunOutputs, Subject, TurnSpec, TurnView, Utterance, conversation_id,
};
use assay_contracts::spec::RunSpec;
use assay_contracts::stage::Stage;
use assay_contracts::{Digest, MessageId, RunId};
use async_trait::async_trait;
use futures::StreamExt;
use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::Value;

use crate::{Client, HttpClient, NatsClient, Refusal, checks};

const LONGEST_SQL: usize = 100_000;
const MOST_ROWS: u32 = 1_000_000;
/// How long [`Conversations::next_news`] waits.
const NEWS_SECONDS: u64 = 5;

#[async_trait]
pub trait Conversations: Send + Sync {
    async fn open(&self, request: &NewConversation) -> Result<Conversation>;
    async fn conversation(&self, id: &RunId) -> Result<Conversation>;
    /// Newest first, narrowed to the ids that start with `prefix`.
    async fn conversations(&self, prefix: Option<&str>, limit: u32) -> Result<Vec<Conversation>>;
    /// Returns once the question is durable. It is a conflict while the last one has no answer.
    async fn ask(&self, id: &RunId, request: &TurnSpec) -> Result<Turn>;
    /// Oldest first.
    async fn turns(&self, id: &RunId) -> Result<Vec<Turn>>;
    /// The turn, as soon as it has an answer, and otherwise after a few seconds. Locally, after any change.
    async fn next_news(&self, turn: &Turn) -> Result<Turn>;
}

impl dyn Client + '_ {
    /// Every row of a result, of which a turn holds only the first.
    pub async fn all_rows(&self, table: &ResultTable) -> Result<Vec<Vec<Value>>> {
        #[derive(Deserialize)]
        struct Stored {
            rows: Vec<Vec<Value>>,
        }
        match &table.json {
            Some(stored) if (table.rows.len() as u64) < table.row_count => {
                Ok(self.document::<Stored>(stored).await?.rows)
            }
            _ => Ok(table.rows.clone()),
        }
    }
}

/// The result's Parquet file, for a run to analyse.
pub fn analysable(turn: &Turn) -> Result<&Digest> {
    let refusal = match (&turn.answer.table.parquet, turn.answer.table.truncated) {
        (Some(_), _) if turn.answer.table.row_count == 0 => "has no rows",
        (Some(parquet), false) => return Ok(parquet),
        (Some(_), true) => "was cut short, so a run would miss rows; ask again with a higher --max-rows (`max_rows`)",
        (None, _) => "does not exist, since the turn has no answer",
    };
    Err(Refusal::Conflict(format!("the result of turn {} {refusal}", turn.id)).into())
}

fn invalid(text: impl Into<String>) -> anyhow::Error {
    Refusal::Invalid(text.into()).into()
}

/// What can be told from the request alone. A server supplies the model itself.
pub fn check_turn(request: &TurnSpec, has_model: bool) -> Result<()> {
    match &request.asked {
        Utterance::Question(_) if !has_model => {
            return Err(invalid(
                "a question in plain words needs a language model. Set ASSAY_MODEL (such as anthropic/NAME, openai/NAME \
                 or ollama/NAME) and that provider's key where Assay runs; `assay doctor` then checks it. \
                 SQL needs no model: `assay ask SOURCE --sql QUERY`",
            ));
        }
        Utterance::Question(text) => checks::text("the question", text)?,
        Utterance::Sql(text) if text.trim().is_empty() => return Err(invalid("the SQL is empty")),
        Utterance::Sql(text) if text.len() > LONGEST_SQL => {
            return Err(invalid(format!("the SQL is longer than {LONGEST_SQL} bytes; shorten it")));
        }
        Utterance::Sql(_) => {}
    }
    if request.max_rows.is_some_and(|rows| !(1..=MOST_ROWS).contains(&rows)) {
        return Err(invalid(format!("the most rows to keep must be from 1 to {MOST_ROWS}")));
    }
    if request.budget.usd.is_some_and(|cost| !cost.is_finite() || cost < 0.0) {
        return Err(invalid("the maximum cost must be a number of dollars, zero or more"));
    }
    Ok(())
}

impl NatsClient {
    /// Safe to repeat: a conversation that already has this id is returned.
    pub async fn open_as(&self, id: &RunId, request: &NewConversation) -> Result<Conversation> {
        let (mut privacy, mut outputs) = (request.privacy.unwrap_or_default(), None);
        let (about, origins) = match &request.subject {
            Subject::Database { source } => (request.label.clone().unwrap_or_else(|| source.to_string()), Vec::new()),
            Subject::Files { files } => {
                checks::files(files.len())?;
                for file in files {
                    checks::name("the file's name", &file.name)?;
                    if !self.artifacts.contains(&file.dataset).await? {
                        return Err(invalid(format!("there is no dataset {}; upload it first", file.dataset)));
                    }
                }
                let names: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
                (names.join(", "), files.iter().map(|file| file.dataset.to_string()).collect())
            }
            Subject::Run { run } => {
                let view = self.run(run).await?;
                let uncleaned = || Refusal::Conflict(format!("run {run} has no cleaned table yet; ask about its file"));
                let cleaned = view.outputs.get(&Stage::Clean).cloned().ok_or_else(uncleaned)?;
                let spec: RunSpec = self.artifacts.get_json(&view.spec).await?;
                privacy = request.privacy.map_or(spec.options.privacy, |wanted| wanted.min(spec.options.privacy));
                outputs =
                    Some(RunOutputs { spec: view.spec, cleaned, draft: view.outputs.get(&Stage::Interpret).cloned() });
                let origins = spec.files().into_iter().map(|file| file.dataset.to_string()).chain([run.to_string()]);
                (format!("the analysis of {}", spec.dataset_name), origins.collect())
            }
        };
        let spec = ConversationSpec { request: request.clone(), about, privacy, run: outputs };
        let spec = self.artifacts.put_json(&spec).await?;
        self.one_conversation(id, Desk::Open { spec, origins, user: request.user.clone() }).await
    }

    /// Newest first, from the one after `before`.
    pub async fn conversations_before(
        &self,
        prefix: Option<&str>,
        before: Option<RunId>,
        limit: u32,
    ) -> Result<Vec<Conversation>> {
        self.listed(&RunId::random(), Desk::List { prefix: prefix.map(str::to_owned), before, limit }).await
    }

    /// Safe to repeat: a turn that already has this key is returned.
    pub async fn ask_as(&self, id: &RunId, key: &RunId, request: &TurnSpec) -> Result<Turn> {
        check_turn(request, request.model.is_some())?;
        let desk = Desk::Ask { key: key.clone(), spec: self.artifacts.put_json(request).await? };
        self.told(id, desk).await?.pop().ok_or_else(|| anyhow!("the analyst gave back no turn"))
    }

    pub async fn turns_after(&self, id: &RunId, after: u32, limit: u32) -> Result<Vec<Turn>> {
        self.told(id, Desk::Turns { after, limit }).await
    }

    pub async fn turn(&self, id: &RunId, number: u32) -> Result<Turn> {
        let turn = self.turns_after(id, number.saturating_sub(1), 1).await?.pop().filter(|turn| turn.id == number);
        turn.ok_or_else(|| Refusal::NotFound(format!("conversation {id} has no turn {number}")).into())
    }

    /// The turn, as soon as `is_news`, or else after `patience`.
    pub async fn await_turn(
        &self,
        id: &RunId,
        number: u32,
        patience: Duration,
        is_news: impl Fn(&Turn) -> bool,
    ) -> Result<Turn> {
        let (mut notices, until) = (self.notices(id).await?.fuse(), tokio::time::Instant::now() + patience);
        let mut is_late = patience.is_zero();
        loop {
            let turn = self.turn(id, number).await?;
            if is_late || is_news(&turn) {
                return Ok(turn);
            }
            is_late = !matches!(tokio::time::timeout_at(until, notices.next()).await, Ok(Some(_)));
        }
    }

    async fn one_conversation(&self, id: &RunId, desk: Desk) -> Result<Conversation> {
        self.listed(id, desk).await?.pop().ok_or_else(|| refusal(id, DeskReply::NotFound))
    }

    async fn listed(&self, id: &RunId, desk: Desk) -> Result<Vec<Conversation>> {
        let describe = async |ConversationView { id, spec: digest, created_at, turns, first, is_working }| {
            let ConversationSpec { request, about, privacy, .. } = self.artifacts.get_json(&digest).await?;
            let title = match first {
                Some(first) => Some(self.artifacts.get_json::<TurnSpec>(&first).await?.asked.text().to_owned()),
                None => None,
            };
            let (subject, user) = (request.subject, request.user);
            Ok(Conversation { id, subject, about, title, privacy, user, created_at, turns, is_working, spec: digest })
        };
        match self.send(id, desk).await? {
            DeskReply::Conversations { conversations } => try_join_all(conversations.into_iter().map(describe)).await,
            other => Err(refusal(id, other)),
        }
    }

    async fn told(&self, id: &RunId, desk: Desk) -> Result<Vec<Turn>> {
        let describe = async |TurnView { number, spec, created_at, activity, answer }| {
            let TurnSpec { asked, user, .. } = self.artifacts.get_json(&spec).await?;
            let answer = match answer {
                Some(answer) => self.artifacts.get_json(&answer).await?,
                None => TurnAnswer::default(),
            };
            Ok(Turn { conversation: id.clone(), id: number, asked, user, created_at, activity, answer })
        };
        match self.send(id, desk).await? {
            DeskReply::Turns { turns } => try_join_all(turns.into_iter().map(describe)).await,
            other => Err(refusal(id, other)),
        }
    }
}

fn refusal(id: &RunId, reply: DeskReply) -> anyhow::Error {
    match reply {
        DeskReply::NotFound => Refusal::NotFound(format!("there is no conversation {id}")).into(),
        DeskReply::Busy => Refusal::Conflict("the last question has no answer yet; wait for it".to_owned()).into(),
        DeskReply::Full => {
            Refusal::Conflict(format!("a conversation holds at most {MOST_TURNS} turns; start a new one")).into()
        }
        other => anyhow!("unexpected reply: {other:?}"),
    }
}

#[async_trait]
impl Conversations for NatsClient {
    async fn open(&self, request: &NewConversation) -> Result<Conversation> {
        self.open_as(&conversation_id(&RunId::random()), request).await
    }

    async fn conversation(&self, id: &RunId) -> Result<Conversation> {
        self.one_conversation(id, Desk::Get).await
    }

    async fn conversations(&self, prefix: Option<&str>, limit: u32) -> Result<Vec<Conversation>> {
        self.conversations_before(prefix, None, limit).await
    }

    async fn ask(&self, id: &RunId, request: &TurnSpec) -> Result<Turn> {
        self.ask_as(id, &RunId::random(), request).await
    }

    async fn turns(&self, id: &RunId) -> Result<Vec<Turn>> {
        self.turns_after(id, 0, MOST_TURNS).await
    }

    async fn next_news(&self, turn: &Turn) -> Result<Turn> {
        let patience = Duration::from_secs(NEWS_SECONDS);
        self.await_turn(&turn.conversation, turn.id, patience, |now| now.activity != turn.activity).await
    }
}

/// The server acts under the key's name, whatever a request's `user`.
#[async_trait]
impl Conversations for HttpClient {
    async fn open(&self, request: &NewConversation) -> Result<Conversation> {
        let key = MessageId::random();
        let mut body =
            CreateConversation { reading: request.reading.clone(), privacy: request.privacy, ..Default::default() };
        match request.subject.clone() {
            Subject::Files { files } => body.datasets = files.into_iter().map(|file| file.dataset).collect(),
            Subject::Run { run } => body.run = Some(run),
            Subject::Database { source } => body.source = Some(source),
        }
        self.json(|| self.post("conversations").header("Idempotency-Key", key.as_str()).json(&body)).await
    }

    async fn conversation(&self, id: &RunId) -> Result<Conversation> {
        self.json(|| self.get(&format!("conversations/{id}"))).await
    }

    async fn conversations(&self, prefix: Option<&str>, limit: u32) -> Result<Vec<Conversation>> {
        let request = || self.get("conversations").query(&[("limit", limit)]).query(&[("prefix", prefix)]);
        Ok(self.json::<Page<Conversation>>(request).await?.items)
    }

    async fn ask(&self, id: &RunId, request: &TurnSpec) -> Result<Turn> {
        let (TurnSpec { asked, model, budget, max_rows, .. }, key) = (request.clone(), MessageId::random());
        let (question, sql) = match asked {
            Utterance::Question(question) => (Some(question), None),
            Utterance::Sql(sql) => (None, Some(sql)),
        };
        let (path, body) = (format!("conversations/{id}/turns"), CreateTurn { question, sql, model, budget, max_rows });
        self.json(|| self.post(&path).header("Idempotency-Key", key.as_str()).json(&body)).await
    }

    async fn turns(&self, id: &RunId) -> Result<Vec<Turn>> {
        self.list(&format!("conversations/{id}/turns")).await
    }

    async fn next_news(&self, turn: &Turn) -> Result<Turn> {
        let path = format!("conversations/{}/turns/{}", turn.conversation, turn.id);
        self.json(|| self.get(&path).query(&[("wait", NEWS_SECONDS)])).await
    }
}
