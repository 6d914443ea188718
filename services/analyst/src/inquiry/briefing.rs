//! What the model is told before it writes code. It is built from the stored turns each time, within a budget.

use assay_agent::{Message, keep_ends, told};
use assay_contracts::answer::TurnStatus;
use assay_contracts::conversation::{Activity, Utterance};
use assay_contracts::llm::BYTES_PER_TOKEN;
use assay_contracts::wording::has_word;
use assay_sources::{Limits, Selection};
use serde_json::{Value, json};

use super::{Inquiry, Move};
use crate::data::disclosure;
use crate::work::{Earlier, Outcome, Work};

pub const FEW_ROWS: usize = 5;
const MOST_TABLES: usize = 15;
const SCHEMA_TOKENS: usize = 10_000;
const HISTORY_TOKENS: usize = 4000;
/// The latest turns are shown with their code and first rows, and older ones by their question and columns.
const TURNS_IN_DETAIL: usize = 3;
const OLD_QUESTION_CHARACTERS: usize = 300;
const LOOK_ROWS: usize = 30;
const LOOK_SECONDS: u32 = 20;
const MOST_LOOKED_UP: usize = 8;

#[derive(Default)]
pub struct Notebook {
    pub seen: Vec<Value>,
    /// Tables that the model asked to see.
    pub tables: Vec<String>,
    pub rejected: Value,
}

impl Inquiry<'_> {
    pub(super) fn today(&self) -> String {
        chrono::DateTime::from_timestamp_millis(self.work.asked_at).unwrap_or_default().format("%Y-%m-%d").to_string()
    }

    pub(super) fn plan_message(&self, notebook: &Notebook, number: usize, bytes: usize) -> String {
        let tokens = bytes / BYTES_PER_TOKEN;
        let (dialect, level) = (self.data.dialect(), disclosure(self.terms.privacy));
        let context = json!({
            "about": self.work.conversation.about,
            "goal_of_the_analysis": self.data.goal(),
            "dialect": dialect.to_string(),
            "dialect_notes": dialect.advice(),
            "python_can_load": match self.data.is_database() {
                true => "only \"query\" and earlier results: Python cannot reach the database",
                false => "every table, \"query\" and earlier results",
            },
            "tables": self.index.render(&self.selection(notebook), level, SCHEMA_TOKENS.min(tokens * 2 / 5)),
            "remembered": told(self.work.remembered()),
            "tools": (self.tools.in_all > 0).then_some(&self.tools.tools),
            "tools_in_all": (self.tools.in_all > 0).then_some(self.tools.in_all),
        });
        let task = json!({
            "today": self.today(),
            "earlier": self.history(HISTORY_TOKENS.min(tokens / 5) * BYTES_PER_TOKEN),
            "question": self.question,
            "seen": (!notebook.seen.is_empty()).then_some(&notebook.seen),
            "rejected": without_nulls(notebook.rejected.clone()),
            "looks_left": self.most_looks() - notebook.seen.len(),
            // Two equal faults would otherwise make equal prompts, and the cache would give the same reply.
            "proposal_number": number,
        });
        Message { context: &without_nulls(context), columns: &[], task }.fitted(bytes)
    }

    /// A definition or an approved query can name a table that the question does not.
    pub(super) fn selection(&self, notebook: &Notebook) -> Selection {
        let (topic, remembered) = (topic(self.work), self.work.remembered());
        let definitions = remembered.iter().filter(|memory| memory.sql.is_none()).map(|memory| memory.text.as_str());
        let questions = [topic.as_str()].into_iter().chain(definitions);
        let approved = remembered.iter().find_map(|memory| memory.sql.as_deref()).unwrap_or_default();
        let last_code = self.work.results().next_back().map_or("", |turn| &turn.answer.code);
        let code = format!("{last_code}\n{approved}\n{}", notebook.rejected["sql"].as_str().unwrap_or_default());
        let used = self.catalogue.tables.iter().map(|table| table.name.as_str()).filter(|name| has_word(&code, name));
        let keep = Vec::from_iter(notebook.tables.iter().map(String::as_str).chain(used));
        self.index.retrieve(&Vec::from_iter(questions).join("\n"), &keep, MOST_TABLES.max(keep.len()))
    }

    fn history(&self, mut bytes: usize) -> Option<Vec<Value>> {
        let mut told = Vec::new();
        for (age, turn) in self.work.earlier.iter().rev().enumerate() {
            let forms = [age < TURNS_IN_DETAIL, false].map(|in_detail| self.recall(turn, in_detail));
            let Some(form) = forms.into_iter().find(|form| form.to_string().len() <= bytes) else {
                told.push(json!(format!("[{} earlier turns]", self.work.earlier.len() - age)));
                break;
            };
            bytes -= form.to_string().len();
            told.push(form);
        }
        told.reverse();
        (!told.is_empty()).then_some(told)
    }

    /// Never its narrative, which has the real values filled in.
    fn recall(&self, turn: &Earlier, in_detail: bool) -> Value {
        let (answer, table) = (&turn.answer, &turn.answer.table);
        let question = match &turn.asked {
            Utterance::Question(text) if in_detail => text.clone(),
            Utterance::Question(text) => keep_ends(text, OLD_QUESTION_CHARACTERS),
            Utterance::Sql(_) => "(the person's own SQL)".to_owned(),
        };
        let mut told = json!({"question": question});
        match (answer.status, &answer.clarification) {
            (TurnStatus::Answered, _) => {
                let names = self.veil.names(&answer.code, &table.columns);
                let columns = names.iter().zip(&table.types).map(|(name, kind)| format!("{name}: {kind}"));
                told["result"] = json!(turn.name);
                told["columns"] = columns.collect();
                told["row_count"] = json!(table.row_count);
                told["was_cut_short"] = json!(table.truncated.then_some(true));
                if in_detail {
                    told["sql"] = json!(answer.sql);
                    told["python"] = json!(answer.python);
                    told["assumptions"] = json!((!answer.assumptions.is_empty()).then_some(&answer.assumptions));
                    told["first_rows"] = self.veil.rows(&answer.code, table.rows.iter().take(FEW_ROWS));
                }
            }
            (_, Some(asked)) => told["you_asked"] = json!(asked),
            _ => told["outcome"] = json!("no answer"),
        }
        without_nulls(told)
    }

    /// Only what comes from the catalogue or the engine is shown as seen; a model cannot write a result of its own.
    pub(super) async fn look(&self, chosen: &Move, notebook: &mut Notebook) -> Outcome<()> {
        self.work.is_now(Activity::Looking).await?;
        let mut seen = json!({});
        for wanted in chosen.tables.iter().take(MOST_LOOKED_UP) {
            let bare = wanted.replace(['"', '`'], "").to_lowercase();
            let is_it = |name: &str| bare == name || bare.ends_with(&format!(".{name}"));
            let found = self.catalogue.tables.iter().find(|table| is_it(&table.name.to_lowercase()));
            notebook.tables.extend(found.map(|table| table.name.clone()));
            seen["tables"][wanted] = json!(found.map_or("there is no such table", |_| "now in context.tables"));
        }
        for text in chosen.values.iter().take(MOST_LOOKED_UP) {
            let matches = self.index.look_up(text, MOST_LOOKED_UP);
            let found = self.index.render_matches(&matches, disclosure(self.terms.privacy));
            let nothing = "nothing like it is among the sampled values that you may see; a query can search them all";
            seen["values"][text] = json!(if found.trim().is_empty() { nothing } else { &found });
        }
        if let Some(sql) = chosen.code().sql {
            let limits = Limits { seconds: LOOK_SECONDS, rows: LOOK_ROWS, ..Limits::default() };
            seen["result"] = match self.data.query(&sql, &limits).await? {
                Ok(rows) => self.veil.preview(&sql, &rows, LOOK_ROWS),
                Err(error) => json!(self.veil.query_error(&sql, &error)),
            };
            seen["sql"] = json!(sql);
        }
        self.look_at_tools(chosen, &mut seen).await?;
        notebook.seen.push(seen);
        Ok(())
    }
}

/// A follow-up names little, so the turns before it count too.
pub fn topic(work: &Work<'_>) -> String {
    let recent = work.earlier.iter().rev().take(TURNS_IN_DETAIL).map(|turn| &turn.asked);
    Vec::from_iter([&work.spec.asked].into_iter().chain(recent).map(Utterance::text)).join("\n")
}

pub fn without_nulls(mut document: Value) -> Value {
    document.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    document
}
