//! Conversations with the analyst, and their turns.

use std::time::Duration;

use assay_client::{Conversations, analysable};
use assay_contracts::answer::{ResultTable, Turn, TurnStatus, cell_text};
use assay_contracts::api::{Dataset, Page};
use assay_contracts::conversation::{
    Conversation, ConversationSpec, CreateConversation, CreateTurn, ID_PREFIX, NewConversation, Subject, TurnSpec,
    Utterance, conversation_id, result_name,
};
use assay_contracts::erasure::Tombstone;
use assay_contracts::spec::{NamedDataset, RunSpec};
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId};
use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::quotas::Storage;
use super::tables::{self, Format};
use super::{datasets, erasures, runs};
use crate::auth::Caller;
use crate::extract::{Document, Ids, Limit, Paging, Parameters};
use crate::idempotency::Idempotency;
use crate::openapi::{Operation, Routes};
use crate::problem::{Kind, Reply};

const LONGEST_WAIT_SECONDS: u32 = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Filter {
    /// Only the conversations whose id starts with this.
    prefix: Option<RunId>,
    /// The last page's `next_cursor`.
    cursor: Option<RunId>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Patience {
    /// Seconds to wait for the answer, if there is none yet. Over 20 counts as 20.
    #[serde(default)]
    wait: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Wanted {
    #[serde(default)]
    format: Format,
}

pub fn routes(routes: Routes) -> Routes {
    const ALL: &str = "/v1/conversations";
    const ONE: &str = "/v1/conversations/{conversation}";
    const TURNS: &str = "/v1/conversations/{conversation}/turns";
    const TURN: &str = "/v1/conversations/{conversation}/turns/{turn}";
    const TABLE: &str = "/v1/conversations/{conversation}/turns/{turn}/table";
    const DATASET: &str = "/v1/conversations/{conversation}/turns/{turn}/dataset";
    let opening = Operation::post(
        Role::Analyst,
        ALL,
        "createConversation",
        "Start a conversation about datasets, a run or a database.",
    )
    .idempotent()
    .takes::<CreateConversation>()
    .example(json!({"datasets": ["{dataset}"]}))
    .gives::<Conversation>(201, "The conversation");
    let ask = "Ask a question, or run a query. The turn is `working` until it has an answer, and until then the \
               conversation takes no other.";
    let asking = Operation::post(Role::Analyst, TURNS, "createTurn", ask)
        .idempotent()
        .takes::<CreateTurn>()
        .example(json!({"sql": "SELECT 1"}))
        .gives::<Turn>(202, "The question is durable, and will be answered");
    let keep = "Make a turn's result a dataset, to start a run from. A result that was cut short is a conflict.";
    let keeping =
        Operation::post(Role::Analyst, DATASET, "createResultDataset", keep).gives::<Dataset>(201, "The dataset");
    let erase = "Erase a conversation, with its results and prompts. Send it again to see whether it has finished.";
    let erasing = Operation::delete(Role::Admin, ONE, "eraseConversation", erase)
        .gives::<Tombstone>(200, "It is erased")
        .gives::<Tombstone>(202, "It can no longer be reached, and its bytes are being removed");
    let read = |path, id, description| Operation::get(Role::Viewer, path, id, description);
    let listing = read(ALL, "listConversations", "List conversations, newest first.").query::<Filter>();
    let turns = read(TURNS, "listTurns", "List a conversation's turns, oldest first.").query::<Paging<String>>();
    let turn = read(TURN, "getTurn", "Fetch a turn, with the first rows of its result.").query::<Patience>();
    let table = read(TABLE, "getTurnTable", "Fetch every row of a turn's result.").query::<Wanted>();
    routes
        .add(opening.may(Kind::NotFound).may(Kind::Conflict).may(Kind::Gone), create)
        .add(listing.gives::<Page<Conversation>>(200, "One page"), list)
        .add(
            read(ONE, "getConversation", "Describe a conversation.").gives::<Conversation>(200, "The conversation"),
            get,
        )
        .add(erasing, delete)
        .add(asking.may(Kind::Conflict).may(Kind::OverQuota), create_turn)
        .add(turns.gives::<Page<Turn>>(200, "One page"), list_turns)
        .add(turn.gives::<Turn>(200, "The turn"), get_turn)
        .add(table.gives::<ResultTable>(200, "The table").or_csv().may(Kind::Conflict), get_table)
        .add(keeping.may(Kind::Conflict).may(Kind::OverQuota).may(Kind::Gone), create_dataset)
}

async fn create(
    caller: Caller,
    key: Idempotency,
    Document(request): Document<CreateConversation>,
) -> Reply<impl IntoResponse> {
    // Before the key is claimed, so that a corrected request can reuse it.
    let new = specify(&caller, &request).await?;
    let opened = caller.nats.open_as(&conversation_id(&key.claim(&caller, &request).await?), &new).await?;
    Ok((StatusCode::CREATED, [(header::LOCATION, format!("/v1/conversations/{}", opened.id))], Json(opened)))
}

pub async fn specify(caller: &Caller, request: &CreateConversation) -> Reply<NewConversation> {
    caller.require(Role::Analyst)?;
    let subject = match (request.datasets.as_slice(), request.run.clone(), request.source.clone()) {
        ([], Some(run), None) => Subject::Run { run },
        ([], None, Some(source)) => {
            let unknown = || {
                Kind::Invalid
                    .because(format!("there is no run or registered database {source}; an admin registers one"))
            };
            caller.app.api.sources.find(caller.tenant(), &source).await?.ok_or_else(unknown)?;
            Subject::Database { source }
        }
        (ids @ [_, ..], None, None) => {
            assay_client::checks::files(ids.len())?;
            let mut files = Vec::new();
            for id in ids {
                files.push(NamedDataset { dataset: id.clone(), name: datasets::uploaded(caller, id).await?.name });
            }
            Subject::Files { files }
        }
        _ => return Err(Kind::Invalid.because("name exactly one of `datasets`, `run` and `source`")),
    };
    let (reading, user) = (request.reading.clone(), caller.identity.name.clone());
    Ok(NewConversation { subject, label: None, reading, privacy: request.privacy, user })
}

async fn list(
    caller: Caller,
    Parameters(Filter { prefix, cursor, limit }): Parameters<Filter>,
) -> Reply<Json<Page<Conversation>>> {
    if let Some(cursor) = &cursor
        && !caller.nats.conversations(Some(cursor.as_str()), 1).await?.iter().any(|found| found.id == *cursor)
    {
        return Err(Kind::Malformed.because("the cursor is not one that this list gave"));
    }
    let found = caller.nats.conversations_before(prefix.as_ref().map(RunId::as_str), cursor, limit.to_fetch()).await?;
    Ok(Json(limit.page(found, |conversation| conversation.id.to_string())))
}

async fn get(caller: Caller, Ids(id): Ids<RunId>) -> Reply<Json<Conversation>> {
    Ok(Json(caller.nats.conversation(&id).await?))
}

async fn delete(caller: Caller, Ids(id): Ids<RunId>) -> Reply<(StatusCode, Json<Tombstone>)> {
    if !id.as_str().starts_with(ID_PREFIX) {
        return Err(Kind::NotFound.because(format!("there is no conversation {id}")));
    }
    erasures::run(&caller, &id).await.map(erasures::with_status)
}

async fn create_turn(
    caller: Caller,
    Ids(id): Ids<RunId>,
    key: Idempotency,
    Document(request): Document<CreateTurn>,
) -> Reply<impl IntoResponse> {
    caller.nats.conversation(&id).await?;
    let spec = specify_turn(&caller, &request).await?;
    let turn = caller.nats.ask_as(&id, &key.claim(&caller, &request).await?, &spec).await?;
    Ok((StatusCode::ACCEPTED, [(header::LOCATION, format!("/v1/conversations/{id}/turns/{}", turn.id))], Json(turn)))
}

pub async fn specify_turn(caller: &Caller, request: &CreateTurn) -> Reply<TurnSpec> {
    caller.require(Role::Analyst)?;
    let CreateTurn { question, sql, model, budget, max_rows } = request.clone();
    let (asked, model) = match (question, sql) {
        (Some(question), None) => (Utterance::Question(question), runs::offered(&caller.app.api, model.as_deref())?),
        (None, Some(sql)) => (Utterance::Sql(sql), None),
        _ => return Err(Kind::Invalid.because("give exactly one of `question` and `sql`")),
    };
    let spec =
        TurnSpec { asked, model, budget, max_rows, user: caller.identity.name.clone(), prompts: Default::default() };
    assay_client::check_turn(&spec, spec.model.is_some())?;
    Storage::of(&**caller.database(), caller.tenant()).await?.ensure_room(1)?;
    Ok(spec)
}

async fn list_turns(
    caller: Caller,
    Ids(id): Ids<RunId>,
    Parameters(paging): Parameters<Paging<String>>,
) -> Reply<Json<Page<Turn>>> {
    let unknown = |_| Kind::Malformed.because("the cursor is not one that this list gave");
    let after = paging.cursor.as_deref().map_or(Ok(0), str::parse).map_err(unknown)?;
    let turns = caller.nats.turns_after(&id, after, paging.limit.to_fetch()).await?;
    Ok(Json(paging.limit.page(turns, |turn| turn.id.to_string())))
}

async fn get_turn(
    caller: Caller,
    Ids((id, number)): Ids<(RunId, u32)>,
    Parameters(Patience { wait }): Parameters<Patience>,
) -> Reply<Json<Turn>> {
    let patience = Duration::from_secs(wait.min(LONGEST_WAIT_SECONDS).into());
    tokio::select! {
        turn = caller.nats.await_turn(&id, number, patience, |turn| turn.answer.status != TurnStatus::Working) => Ok(Json(turn?)),
        () = caller.app.shutdown.draining() => Ok(Json(caller.nats.turn(&id, number).await?)),
    }
}

async fn get_table(
    caller: Caller,
    Ids((id, number)): Ids<(RunId, u32)>,
    Parameters(Wanted { format }): Parameters<Wanted>,
) -> Reply<Response> {
    let table = whole_table(&caller, &id, number).await?;
    Ok(match format {
        Format::Json => Json(table).into_response(),
        Format::Csv => tables::reply(to_csv(table)).into_response(),
    })
}

pub async fn whole_table(caller: &Caller, id: &RunId, number: u32) -> Reply<ResultTable> {
    let table = caller.nats.turn(id, number).await?.answer.table;
    if table.name.is_none() {
        return Err(Kind::Conflict.because(format!("turn {number} has no result")));
    }
    Ok(ResultTable { rows: caller.client().all_rows(&table).await?, ..table })
}

pub fn to_csv(ResultTable { columns, rows, .. }: ResultTable) -> Vec<u8> {
    tables::csv([columns].into_iter().chain(rows.iter().map(|row| row.iter().map(cell_text).collect())))
}

async fn create_dataset(caller: Caller, Ids((id, number)): Ids<(RunId, u32)>) -> Reply<impl IntoResponse> {
    let dataset = as_dataset(&caller, &id, number).await?;
    Ok((StatusCode::CREATED, [(header::LOCATION, format!("/v1/datasets/{}", dataset.id))], Json(dataset)))
}

/// It is erased with any dataset that the conversation reads.
pub async fn as_dataset(caller: &Caller, id: &RunId, number: u32) -> Reply<Dataset> {
    caller.require(Role::Analyst)?;
    let (conversation, turn) = (caller.nats.conversation(id).await?, caller.nats.turn(id, number).await?);
    let parquet = analysable(&turn)?;
    let spec: ConversationSpec = caller.artifacts.get_json(&conversation.spec).await?;
    let files = match (conversation.subject, spec.run) {
        (Subject::Files { files }, _) => files,
        (_, Some(run)) => caller.artifacts.get_json::<RunSpec>(&run.spec).await?.files(),
        (_, None) => Vec::new(),
    };
    let sources: Vec<Digest> = files.into_iter().map(|file| file.dataset).collect();
    let bytes = tokio::fs::metadata(caller.artifacts.file(parquet).await?).await?.len();
    datasets::register(caller, parquet, &format!("{}.parquet", result_name(number)), bytes, &sources).await
}
