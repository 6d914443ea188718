//! What the analyst gives back for one turn of a conversation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::conversation::{Activity, Utterance};
use crate::memory::Recalled;
use crate::record::{Proposer, Usage};
use crate::{Digest, Millis, RunId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    pub conversation: RunId,
    /// From 1.
    pub id: u32,
    pub asked: Utterance,
    pub user: String,
    pub created_at: Millis,
    pub activity: Activity,
    #[serde(flatten)]
    pub answer: TurnAnswer,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TurnAnswer {
    pub status: TurnStatus,
    /// The narrative, with every number filled in from `table`; or why there is no answer.
    pub text: String,
    /// Set, with the status `cannot_answer`, when the question can be read in several ways.
    pub clarification: Option<Clarification>,
    /// What ran, or was last tried: `sql`, then `python`.
    pub code: String,
    pub sql: Option<String>,
    pub python: Option<String>,
    pub table: ResultTable,
    pub chart: Option<Chart>,
    /// How a language model read the question.
    pub assumptions: Vec<String>,
    /// The memories that it was given.
    #[serde(default)]
    pub remembered: Vec<Recalled>,
    /// From built-in checks. No model writes or sees them.
    pub caveats: Vec<String>,
    pub follow_ups: Vec<String>,
    /// Who wrote `text`.
    pub writer: Option<Proposer>,
    pub usage: Usage,
    /// Every prompt, reply, script and log of the turn, as artifacts.
    pub evidence: Vec<Evidence>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TurnStatus {
    #[default]
    Working,
    Answered,
    CannotAnswer,
    /// The file or the SQL that was given cannot be used.
    BadInput,
    /// The model, the database or a service could not be used, or a budget is spent.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Clarification {
    pub question: String,
    /// Each can be sent as the next question.
    pub options: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub label: String,
    pub artifact: Digest,
}

/// Empty unless the turn was answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResultTable {
    /// What later turns call it.
    pub name: Option<String>,
    pub columns: Vec<String>,
    /// Of each column, such as `integer`, `decimal`, `text` or `date`.
    pub types: Vec<String>,
    /// The first rows. The artifact `json` has them all.
    pub rows: Vec<Vec<Value>>,
    pub row_count: u64,
    /// Whether the query had more rows than were kept.
    pub truncated: bool,
    pub json: Option<Digest>,
    pub parquet: Option<Digest>,
}

impl ResultTable {
    pub fn is_number(&self, column: usize) -> bool {
        self.types.get(column).is_some_and(|kind| matches!(kind.as_str(), "integer" | "decimal" | "float"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Chart {
    pub kind: ChartKind,
    /// Its one message.
    pub title: String,
    /// What the points' labels, or their `x`, are.
    pub by: String,
    /// What their `y` is.
    pub measure: String,
    pub series: Vec<ChartSeries>,
    /// What is left out.
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChartKind {
    Bars,
    Lines,
    Dots,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChartSeries {
    pub name: String,
    pub points: Vec<ChartPoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChartPoint {
    pub label: String,
    pub x: f64,
    pub y: f64,
}

/// A cell as the data has it. A missing one is empty.
pub fn cell_text(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A cell for a table that a person reads: a long fraction is shortened, and everything else is as it is.
pub fn cell_shown(cell: &Value) -> String {
    match cell.as_f64().filter(|_| cell.is_f64()) {
        Some(number) => rounded(number, 4),
        None => cell_text(cell),
    }
}

/// With separators, and two decimals or else three significant digits.
pub fn amount(number: f64) -> String {
    grouped(&rounded(number, 2))
}

/// To `decimals` places, or to more where fewer than three digits would be left. No zero ends the fraction.
fn rounded(number: f64, decimals: i32) -> String {
    let size = number.abs();
    if size != 0.0 && !(1e-6..1e15).contains(&size) {
        return format!("{number:.2e}");
    }
    let places = if size == 0.0 { 0 } else { decimals.max(2 - size.log10().floor() as i32) as usize };
    let text = format!("{:.places$}", number + 0.0);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// Puts separators into a plain decimal number.
pub fn grouped(number: &str) -> String {
    let (sign, rest) = number.split_at(usize::from(number.starts_with('-')));
    let (whole, fraction) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len()));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{sign}{}{fraction}", groups.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_short_but_never_rounded_to_nothing() {
        let shown = [1234567.891, -1200.0, 0.0, 0.004567, 0.5, 3e-9, 100.0].map(amount);
        assert_eq!(shown, ["1,234,567.89", "-1,200", "0", "0.00457", "0.5", "3.00e-9", "100"]);
    }
}
