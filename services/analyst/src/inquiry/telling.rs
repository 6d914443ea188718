//! Asks the model to word a result, and holds its text to the claim gate.

use assay_agent::{Consulted, Message, Unanswered, keep_ends};
use assay_contracts::conversation::Activity;
use assay_contracts::spec::Privacy;
use assay_sources::Rows;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::briefing::{Notebook, without_nulls};
use super::{Inquiry, out_of_budget, ties};
use crate::narrative::{Gate, Narrative};
use crate::result::Computed;
use crate::work::Outcome;

const TELL_PROMPT: &str = include_str!("../../prompts/tell.md");
const MOST_DRAFTS: usize = 3;
const MOST_FOLLOW_UPS: usize = 3;
const SHOWN_ROWS: usize = 30;
const SHOWN_CELLS: usize = 400;
const NAMED_COLUMNS: usize = 40;
const COLUMNS_WITH_EXTREMES: usize = 3;
const RECENT_QUESTIONS: usize = 3;
const LONGEST_REASON: usize = 1000;
const PLAINLY: &str = "The answer is in built-in words, and may not have the form that you asked for";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Draft {
    #[serde(default)]
    text: String,
    #[serde(default)]
    follow_ups: Vec<String>,
    #[serde(default)]
    redo: Option<String>,
}

pub enum Told {
    Narrative(Narrative),
    /// The model saw the result, and wants to change its code.
    Redo(String),
    /// With a caveat, if the reader could have expected more.
    Nothing(Option<String>),
}

impl Inquiry<'_> {
    pub(super) async fn tell(&self, computed: &Computed, may_redo: bool) -> Outcome<Told> {
        // As in a run: a writer who may see no value cannot say what the values show.
        let columns = computed.rows.unique_names();
        if self.terms.privacy == Privacy::Schema || self.veil.names(&computed.code(), &columns) != columns {
            return Ok(Told::Nothing(None));
        }
        self.work.is_now(Activity::Writing).await?;
        let (code, said, context) = (computed.code(), self.work.said(), self.outline());
        let names = self
            .catalogue
            .tables
            .iter()
            .flat_map(|table| table.columns.iter().map(|column| &column.name).chain([&table.name]));
        let gate = Gate::new(&computed.rows, &said, &code, names.map(String::as_str));
        let recent = self.work.earlier.iter().rev().take(RECENT_QUESTIONS).rev().map(|turn| turn.asked.text());
        let mut task = json!({
            "earlier_questions": (!self.work.earlier.is_empty()).then(|| Vec::from_iter(recent)),
            "question": self.question,
            "code": code,
            "assumptions": computed.assumptions,
            "ends_in_a_tie": computed.rows.warnings.iter().any(|warning| warning == ties::CAVEAT),
            "result": self.sample(&code, &computed.rows),
            "may_redo": may_redo,
        });
        for number in 1..=MOST_DRAFTS {
            task["draft_number"] = json!(number);
            let (step, message) =
                (format!("tell {number}"), Message { context: &context, columns: &[], task: task.clone() });
            let consulted =
                self.work.consult::<Draft>(&step, &self.terms, TELL_PROMPT, &|bytes| message.fitted(bytes)).await?;
            task["rejected"] = match consulted {
                Consulted::Replied(Draft { redo: Some(why), text, .. }) if may_redo && text.trim().is_empty() => {
                    return Ok(Told::Redo(keep_ends(&why, LONGEST_REASON)));
                }
                Consulted::Replied(Draft { text, follow_ups, .. }) => match gate.pass(&text) {
                    Ok(narrative) => {
                        let labels = self.remarks(&format!("{code}\n{}", gate.labels()));
                        let follow_ups = labels.suggestions(&follow_ups, MOST_FOLLOW_UPS);
                        return Ok(Told::Narrative(Narrative { follow_ups, ..narrative }));
                    }
                    Err(reason) => json!({"text": text, "reason": reason}),
                },
                Consulted::Unanswered(Unanswered::Malformed(reason)) => json!({"reason": reason}),
                Consulted::Unanswered(Unanswered::Final(why)) => {
                    return Ok(Told::Nothing(Some(format!("{PLAINLY}: {why}."))));
                }
                Consulted::OverBudget(spent) => {
                    return Ok(Told::Nothing(Some(format!("{PLAINLY}: {}.", out_of_budget(spent)))));
                }
            };
        }
        Ok(Told::Nothing(Some(format!("{PLAINLY}: the language model's text kept failing the claim gate."))))
    }

    /// Enough of the schema to suggest further questions.
    fn outline(&self) -> Value {
        let tables = self.selection(&Notebook::default()).tables.into_iter().map(|at| &self.catalogue.tables[at]);
        let lines = tables.map(|table| {
            let names = table.columns.iter().take(NAMED_COLUMNS).map(|column| column.name.as_str());
            format!("{}({})", table.name, Vec::from_iter(names).join(", "))
        });
        json!({"about": self.work.conversation.about, "tables": Vec::from_iter(lines)})
    }

    /// The first rows by their numbers. Of a longer result, also the last and those with each column's extremes.
    fn sample(&self, code: &str, rows: &Rows) -> Value {
        let (count, width) = (rows.rows.len(), rows.columns.len());
        let mut shown = Vec::from_iter(0..count.min(SHOWN_ROWS).min((SHOWN_CELLS / width.max(1)).max(1)));
        let mut extremes = Map::new();
        if shown.len() < count {
            let numeric =
                rows.unique_names().into_iter().enumerate().filter(|(at, _)| rows.columns[*at].kind.is_number());
            // What the code derives usually comes last.
            for (column, name) in numeric.rev().take(COLUMNS_WITH_EXTREMES) {
                let values = || (0..count).filter_map(|row| Some((rows.number(row, column)?, row)));
                let by_value = |one: &(f64, usize), other: &(f64, usize)| one.0.total_cmp(&other.0);
                let Some(((_, least), (_, greatest))) = values().min_by(by_value).zip(values().max_by(by_value)) else {
                    continue;
                };
                if rows.number(least, column) == rows.number(greatest, column) {
                    continue;
                }
                extremes.insert(name, json!({"least_in_row": least + 1, "greatest_in_row": greatest + 1}));
                shown.extend([least, greatest]);
            }
            shown.push(count - 1);
            shown.sort_unstable();
            shown.dedup();
        }
        let cells = self.veil.rows(code, shown.iter().map(|row| &rows.rows[*row]));
        let numbered = shown
            .iter()
            .zip(cells.as_array().into_iter().flatten())
            .map(|(row, cells)| ((row + 1).to_string(), cells.clone()));
        without_nulls(json!({
            "columns": rows.unique_names(),
            "row_count": count,
            "was_cut_short": rows.truncated.map(|_| true),
            "rows": Map::from_iter(numbered),
            "extremes": (!extremes.is_empty()).then_some(extremes),
        }))
    }
}
