//! A user's memories, and their team's. Nobody reaches another user's, an admin included.

use assay_bus::now;
use assay_client::Conversations;
use assay_contracts::MemoryId;
use assay_contracts::answer::{TurnAnswer, TurnStatus};
use assay_contracts::api::Page;
use assay_contracts::conversation::{Subject, Utterance, result_name};
use assay_contracts::memory::{
    ColumnCorrection, Forgotten, Memory, MemoryChange, MemoryScope, NewMemory, SavedMemory, TurnOf, layout_of,
};
use assay_contracts::plan::Plan;
use assay_contracts::team::Role;
use assay_knowledge::memory::{Content, Memories, in_own_words};
use assay_knowledge::search;
use axum::Json;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::auth::Caller;
use crate::extract::{Document, Ids, Limit, Paging, Parameters};
use crate::openapi::{Operation, Routes};
use crate::problem::{Kind, Reply};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    /// Only those that share a word with this, best first.
    pub words: Option<String>,
    /// The last page's `next_cursor`.
    pub cursor: Option<String>,
    #[serde(default)]
    pub limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Whose {
    /// Your own, or the team's.
    scope: MemoryScope,
}

pub fn routes(routes: Routes) -> Routes {
    const ALL: &str = "/v1/memories";
    const ONE: &str = "/v1/memories/{memory}";
    let adding = "Remember a definition, a correction to a column, or a query. Saying the same again renews it.";
    let changing = "Change a memory, which also renews it. A team's memory is changed by its author, or an approver.";
    let clearing = "Erase all your own memories, and the key that they were under. An admin can erase the team's.";
    let writing = |operation: Operation| operation.may(Kind::Conflict).may(Kind::OverQuota);
    routes
        .add(
            Operation::get(Role::Viewer, ALL, "listMemories", "List your memories and your team's, newest first.")
                .query::<Search>()
                .gives::<Page<Memory>>(200, "One page")
                .may(Kind::Conflict),
            async |caller: Caller, Parameters(Search { words, cursor, limit }): Parameters<Search>| {
                let found = list(&caller, words.as_deref()).await?;
                Paging { cursor, limit }.after(found, |memory| memory.id.to_string()).map(Json)
            },
        )
        .add(
            writing(Operation::post(Role::Analyst, ALL, "addMemory", adding))
                .takes::<NewMemory>()
                .example(json!({"text": "Revenue excludes refunds", "scope": "team"}))
                .gives::<SavedMemory>(201, "The memory, and any that it pushed out")
                .may(Kind::NotFound)
                .may(Kind::Gone),
            async |caller: Caller, Document(new): Document<NewMemory>| {
                Reply::Ok((StatusCode::CREATED, Json(add(&caller, new).await?)))
            },
        )
        .add(
            Operation::delete(Role::Analyst, ALL, "eraseMemories", clearing)
                .query::<Whose>()
                .gives::<Forgotten>(200, "How many"),
            async |caller: Caller, Parameters(Whose { scope }): Parameters<Whose>| {
                erase_all(&caller, scope).await.map(Json)
            },
        )
        .add(
            Operation::get(Role::Viewer, ONE, "getMemory", "Fetch a memory.")
                .gives::<Memory>(200, "The memory")
                .may(Kind::Conflict),
            async |caller: Caller, Ids(id): Ids<MemoryId>| Reply::Ok(Json(of(&caller).get(&id).await?)),
        )
        .add(
            writing(Operation::patch(Role::Analyst, ONE, "changeMemory", changing))
                .takes::<MemoryChange>()
                .gives::<SavedMemory>(200, "The memory, and any that it pushed out"),
            async |caller: Caller, Ids(id): Ids<MemoryId>, Document(wanted): Document<MemoryChange>| {
                change(&caller, &id, &wanted).await.map(Json)
            },
        )
        .add(
            Operation::delete(
                Role::Analyst,
                ONE,
                "eraseMemory",
                "Erase a memory. Runs and turns that used it keep their copy.",
            )
            .gives::<Memory>(200, "What it was")
            .may(Kind::Conflict),
            async |caller: Caller, Ids(id): Ids<MemoryId>| erase(&caller, &id).await.map(Json),
        )
}

fn of(caller: &Caller) -> Memories<'_> {
    let api = &caller.app.api;
    let (tenant, user) = (caller.tenant(), Some(caller.identity.name.as_str()));
    let (sealer, is_approver) = (api.sealer.as_ref(), caller.identity.role >= Role::Approver);
    Memories { database: &api.database, sealer, settings: &api.memory, tenant, user, is_approver, now: now() }
}

pub async fn list(caller: &Caller, words: Option<&str>) -> Reply<Vec<Memory>> {
    let all = of(caller).list().await?;
    let text = |memory: &Memory| format!("{} {}", memory.text, memory.correction.as_ref().map_or("", |it| &it.column));
    Ok(search::matching(words, all, text))
}

pub async fn add(caller: &Caller, new: NewMemory) -> Reply<SavedMemory> {
    caller.require(Role::Analyst)?;
    let NewMemory { text, scope, importance, sql, turn, correction, run } = new;
    let content = match (sql, turn, correction, run) {
        (sql, None, None, None) => Content { text, sql, ..Content::default() },
        (None, Some(turn), None, None) => approved_query(caller, &turn, text).await?,
        (None, None, Some(correction), Some(run)) => {
            let plan: Option<Plan> = caller.client().output(&caller.client().run(&run).await?).await?;
            let plan = plan.ok_or_else(|| Kind::Conflict.because(format!("run {run} has no plan yet")))?;
            let columns = Vec::from_iter(plan.columns.into_iter().map(|column| column.name));
            let unknown = || Kind::Invalid.because(format!("run {run} has no column {:?}", correction.column));
            let column = columns.iter().find(|name| correction.is_about(name)).ok_or_else(unknown)?.clone();
            let (correction, layout) = (Some(ColumnCorrection { column, ..correction }), Some(layout_of(&columns)));
            Content { text, sql: None, correction, layout }
        }
        _ => return Err(Kind::Invalid.because("give at most one of `sql`, `turn`, and `correction` with its `run`")),
    };
    Ok(of(caller).add(content, scope, importance).await?)
}

/// A model's SQL can quote the data, so it keeps only the values that people wrote.
async fn approved_query(caller: &Caller, wanted: &TurnOf, text: String) -> Reply<Content> {
    let (id, number) = (&wanted.conversation, wanted.number);
    let (turn, earlier) = (caller.nats.turn(id, number).await?, caller.nats.turns_after(id, 0, number).await?);
    let refusal = |why: &str| Kind::Conflict.because(format!("turn {number} {why}"));
    let sql = turn.answer.sql.filter(|_| turn.answer.status == TurnStatus::Answered && turn.answer.python.is_none());
    let sql = sql.ok_or_else(|| refusal("was not answered by SQL alone, so it has no query to remember"))?;
    if (1..number).any(|before| sql.to_lowercase().contains(&result_name(before))) {
        return Err(refusal("builds on an earlier result, which no other conversation has"));
    }
    let is_suggested = |words: &str| {
        let suggests = |answer: &TurnAnswer| {
            let options = answer.clarification.iter().flat_map(|asked| &asked.options);
            answer.follow_ups.iter().chain(options).any(|suggestion| suggestion == words)
        };
        earlier.iter().any(|turn| suggests(&turn.answer))
    };
    let (text, sql) = match turn.asked {
        Utterance::Question(question) if text.trim().is_empty() && is_suggested(&question) => {
            return Err(Kind::Invalid.because("the model worded that question; give the memory a text of your own"));
        }
        Utterance::Sql(_) if text.trim().is_empty() => {
            return Err(Kind::Invalid.because("give the memory a text: the question that the query answers"));
        }
        Utterance::Sql(_) => (text, sql),
        Utterance::Question(question) => {
            let engine = match caller.nats.conversation(id).await?.subject {
                Subject::Database { source } => caller.app.api.sources.find(caller.tenant(), &source).await?,
                Subject::Files { .. } | Subject::Run { .. } => None,
            };
            let said = {
                let typed = earlier.iter().map(|turn| turn.asked.text()).filter(|words| !is_suggested(words));
                Vec::from_iter(typed.chain([text.as_str()])).join("\n")
            };
            let sql = in_own_words(&sql, engine.as_ref().map(|source| source.engine.as_str()), &said);
            (if text.trim().is_empty() { question } else { text }, sql)
        }
    };
    Ok(Content { text, sql: Some(sql), ..Content::default() })
}

pub fn may_change(caller: &Caller, memory: &Memory) -> bool {
    let is_theirs = memory.scope == MemoryScope::Personal || memory.author == caller.identity.name;
    caller.identity.role >= if is_theirs { Role::Analyst } else { Role::Approver }
}

async fn changeable(caller: &Caller, id: &MemoryId) -> Reply<Memory> {
    let memory = of(caller).get(id).await?;
    caller.require(if may_change(caller, &memory) { Role::Analyst } else { Role::Approver })?;
    Ok(memory)
}

pub async fn change(caller: &Caller, id: &MemoryId, change: &MemoryChange) -> Reply<SavedMemory> {
    changeable(caller, id).await?;
    Ok(of(caller).change(id, change).await?)
}

pub async fn erase(caller: &Caller, id: &MemoryId) -> Reply<Memory> {
    changeable(caller, id).await?;
    Ok(of(caller).erase(id).await?)
}

pub async fn erase_all(caller: &Caller, scope: MemoryScope) -> Reply<Forgotten> {
    caller.require(if scope == MemoryScope::Team { Role::Admin } else { Role::Analyst })?;
    Ok(Forgotten { erased: of(caller).erase_all(scope).await? })
}
