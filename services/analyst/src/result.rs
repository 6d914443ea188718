//! An executed result, and how it becomes a turn's answer and a table for later turns.

use assay_contracts::answer::{ResultTable, TurnAnswer, TurnStatus};
use assay_contracts::conversation::result_name;
use assay_contracts::record::Proposer;
use assay_contracts::wording::{has_word, word};
use assay_sources::Rows;

use crate::chart;
use crate::data::Data;
use crate::narrative::{self, Narrative};
use crate::work::{Outcome, Work};

/// What an answer itself holds of its table.
const FIRST_ROWS: usize = 100;
const FIRST_BYTES: usize = 256 << 10;

pub struct Computed {
    pub sql: Option<String>,
    pub python: Option<String>,
    pub rows: Rows,
    pub caveats: Vec<String>,
    pub assumptions: Vec<String>,
}

pub fn code_of(sql: Option<&str>, python: Option<&str>) -> String {
    Vec::from_iter(sql.into_iter().chain(python).map(str::trim)).join("\n\n")
}

impl Computed {
    pub fn of_sql(sql: &str, rows: Rows) -> Self {
        Self { sql: Some(sql.to_owned()), python: None, rows, caveats: Vec::new(), assumptions: Vec::new() }
    }

    pub fn code(&self) -> String {
        code_of(self.sql.as_deref(), self.python.as_deref())
    }

    /// Without a narrative that passed its gate, the built-in one stands.
    pub async fn into_answer(self, work: &Work<'_>, data: &Data<'_>, told: Option<Narrative>) -> Outcome<TurnAnswer> {
        let code = self.code();
        let Self { sql, python, rows, caveats: own, assumptions } = self;
        let mut caveats = rows.warnings.clone();
        if rows.truncated.is_some() {
            caveats.push("Narrow the query, or raise --max-rows (`max_rows` in the API), to get the rest.".to_owned());
        }
        for caveat in own.into_iter().chain(data.caveats(&code).await?) {
            caveats.extend((!caveats.contains(&caveat)).then_some(caveat));
        }
        let inherited = inherited_caveats(work, &code, &caveats);
        caveats.extend(inherited);

        let chart = chart::of(&rows, told.as_ref().map_or(&[], |told| &told.cited));
        let (text, follow_ups, writer) = match told {
            Some(told) => (told.text, told.follow_ups, Proposer::Model),
            None => (narrative::plain(&rows, chart.as_ref()), Vec::new(), Proposer::Playbook),
        };
        Ok(TurnAnswer {
            status: TurnStatus::Answered,
            text,
            code,
            sql,
            python,
            table: store(work, rows).await?,
            chart,
            assumptions,
            caveats,
            follow_ups,
            writer: Some(writer),
            ..TurnAnswer::default()
        })
    }
}

/// What was wrong with an earlier result is wrong with whatever is built on it.
fn inherited_caveats(work: &Work<'_>, code: &str, own: &[String]) -> Vec<String> {
    let mut inherited = Vec::new();
    for turn in work.results().filter(|turn| has_word(code, &turn.name)) {
        let fresh = turn.answer.caveats.iter().filter(|caveat| !own.contains(caveat));
        inherited.extend(fresh.map(|caveat| match caveat.starts_with("From result_") {
            true => caveat.clone(),
            false => format!("From {}: {caveat}", turn.name),
        }));
    }
    inherited
}

async fn store(work: &Work<'_>, rows: Rows) -> Outcome<ResultTable> {
    let (rows, json, parquet) = assay_agent::blocking(move || {
        let (json, parquet) = (serde_json::to_vec(&rows)?, rows.to_parquet()?);
        Ok((rows, json, parquet))
    })
    .await?;
    let mut bytes = 0;
    let fits = |row: &&Vec<serde_json::Value>| {
        bytes += serde_json::json!(row).to_string().len();
        bytes <= FIRST_BYTES
    };
    let kind_name = |kind| word(kind).to_lowercase();
    Ok(ResultTable {
        name: Some(result_name(work.context.attempt)),
        columns: rows.unique_names(),
        types: rows.columns.iter().map(|field| kind_name(field.kind)).collect(),
        rows: rows.rows.iter().take(FIRST_ROWS).take_while(fits).cloned().collect(),
        row_count: rows.rows.len() as u64,
        truncated: rows.truncated.is_some(),
        json: Some(work.artifacts.put(json).await?),
        parquet: Some(work.artifacts.put(parquet).await?),
    })
}

/// Typed by their first row.
#[cfg(test)]
pub fn rows_for_test(names: &[&str], rows: serde_json::Value) -> Rows {
    use serde_json::json;
    let column = |(at, name): (usize, &&str)| {
        let kind = match &rows[0][at] {
            cell if cell.is_i64() => "integer",
            cell if cell.is_number() => "float",
            cell if cell.is_boolean() => "boolean",
            _ => "text",
        };
        json!({"name": name, "kind": kind, "native": ""})
    };
    let columns = Vec::from_iter(names.iter().enumerate().map(column));
    let whole = json!({"dialect": "duckdb", "columns": columns, "rows": rows, "truncated": null, "warnings": []});
    serde_json::from_value(whole).unwrap()
}
