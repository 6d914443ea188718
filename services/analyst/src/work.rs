//! What one turn works with: its question, the earlier turns, and the record of its steps.

use std::ops::Deref;
use std::sync::OnceLock;

use anyhow::Context as _;
use assay_agent::{StageError, Workbench};
use assay_contracts::answer::{Evidence, TurnAnswer, TurnStatus};
use assay_contracts::conversation::{Activity, ConversationSpec, TurnSpec, Utterance, result_name};
use assay_contracts::envelope::Context;
use assay_contracts::library::{Asker, Lookup, Recollection};
use assay_contracts::memory::Recalled;
use assay_contracts::notice::Notice;
use assay_contracts::wording::word;
use assay_contracts::{Digest, Millis};
use assay_db::entities::{conversation, turn, turn_step};
use assay_sources::Limits;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Analyst;
use crate::worker::unanswered;

const MOST_JOBS: u32 = 2;
const MOST_BYTES: usize = 128 << 20;

pub type Outcome<T> = Result<T, StageError>;

pub struct Work<'a> {
    pub analyst: &'a Analyst,
    pub context: &'a Context,
    bench: Workbench,
    pub conversation: ConversationSpec,
    pub spec: TurnSpec,
    pub spec_digest: Digest,
    pub asked_at: Millis,
    /// Oldest first.
    pub earlier: Vec<Earlier>,
    recalled: OnceLock<Recollection>,
}

pub struct Earlier {
    /// Of its result's table.
    pub name: String,
    pub asked: Utterance,
    pub answer: TurnAnswer,
}

impl Deref for Work<'_> {
    type Target = Workbench;

    fn deref(&self) -> &Workbench {
        &self.bench
    }
}

impl<'a> Work<'a> {
    pub async fn begin(analyst: &'a Analyst, context: &'a Context, turn: &turn::Model) -> Outcome<Self> {
        let (database, artifacts) = (&*analyst.database, analyst.store.tenant(&context.tenant));
        let conversation = conversation::Entity::find_by_id(&turn.conversation).one(database).await?;
        let conversation: Digest = conversation.context("the conversation was erased")?.spec.parse()?;
        let before = turn::Entity::find()
            .filter(turn::Column::Conversation.eq(&turn.conversation))
            .filter(turn::Column::Number.lt(turn.number))
            .order_by_asc(turn::Column::Number);
        let mut earlier = Vec::new();
        for row in before.all(database).await? {
            let TurnSpec { asked, .. } = artifacts.get_json(&row.spec.parse()?).await?;
            let answer = artifacts.get_json(&row.answer.context("an earlier turn has no answer")?.parse()?).await?;
            earlier.push(Earlier { name: result_name(row.number as u32), asked, answer });
        }
        let spec_digest: Digest = turn.spec.parse()?;
        Ok(Self {
            analyst,
            context,
            conversation: artifacts.get_json(&conversation).await?,
            spec: artifacts.get_json(&spec_digest).await?,
            spec_digest,
            asked_at: turn.created_at,
            earlier,
            recalled: OnceLock::new(),
            bench: Workbench::for_turn(analyst.bus.clone(), artifacts, context.clone(), MOST_JOBS),
        })
    }

    /// The earlier turns that left a table.
    pub fn results(&self) -> impl DoubleEndedIterator<Item = &Earlier> {
        self.earlier.iter().filter(|turn| turn.answer.status == TurnStatus::Answered)
    }

    /// The memories of whoever asks, and of their team, that bear on these words.
    pub async fn recall(&self, asker: Asker, words: String, tables: Vec<String>) -> Outcome<()> {
        let _ = self.recalled.set(self.look_up("recall", asker, &Lookup::ForQuestion { words, tables }).await?);
        Ok(())
    }

    pub fn remembered(&self) -> &[Recalled] {
        self.recalled.get().map_or(&[], |recalled| &recalled.memories)
    }

    /// All that the person has written, a turn or a memory to a line.
    pub fn said(&self) -> String {
        let all = self.earlier.iter().map(|turn| &turn.asked).chain([&self.spec.asked]);
        Vec::from_iter(all.map(Utterance::text).chain(self.remembered().iter().map(|memory| memory.text.as_str())))
            .join("\n")
    }

    pub fn limits(&self) -> Limits {
        let usual = Limits::default();
        let rows = self.spec.max_rows.map_or(usual.rows, |rows| rows as usize);
        Limits { rows, bytes: (usual.bytes / usual.rows * rows).clamp(usual.bytes, MOST_BYTES), ..usual }
    }

    /// For whoever is watching.
    pub async fn is_now(&self, activity: Activity) -> Outcome<()> {
        let update = unanswered(self.context).col_expr(turn::Column::Activity, Expr::value(word(activity)));
        update.exec(&*self.analyst.database).await?;
        self.analyst.bus.notify(&self.context.tenant, &self.context.run, &Notice::Changed).await;
        Ok(())
    }

    /// The conversation's recorded outcome for `key`, from `work` if there is none yet. An error is not recorded.
    pub async fn once<T: Serialize + DeserializeOwned>(
        &self,
        key: serde_json::Value,
        work: impl Future<Output = Outcome<T>>,
    ) -> Outcome<T> {
        let (database, conversation) = (&*self.analyst.database, self.context.run.to_string());
        let id = Digest::of(key.to_string()).to_string();
        if let Some(step) = turn_step::Entity::find_by_id((conversation.clone(), id.clone())).one(database).await? {
            return Ok(self.artifacts.get_json(&step.outcome.parse()?).await?);
        }
        let done = work.await?;
        let outcome = self.artifacts.put(serde_json::to_vec(&done)?).await?.to_string();
        let row = turn_step::Model { conversation, id, tenant: self.context.tenant.to_string(), outcome };
        let insert = turn_step::Entity::insert(row.into_active_model()).on_conflict_do_nothing();
        insert.exec_without_returning(database).await?;
        Ok(done)
    }

    /// Adds what the turn spent and made.
    pub fn account(&self, mut answer: TurnAnswer) -> TurnAnswer {
        let entries = self.recorder.entries().into_iter();
        let mut evidence = Vec::from_iter(entries.map(|entry| Evidence {
            label: format!("{} ({})", entry.label, word(entry.kind)),
            artifact: entry.digest,
        }));
        evidence.sort_by(|one, other| one.label.cmp(&other.label));
        answer.caveats.extend(self.recalled.get().and_then(Recollection::caveat).map(str::to_owned));
        TurnAnswer { usage: self.usage(), evidence, remembered: self.remembered().to_vec(), ..answer }
    }
}
