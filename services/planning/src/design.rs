//! What the playbook or a model proposes, and what a model is told.

use assay_agent::{Brief, Craft, Proposal, StageError, Verdict};
use assay_contracts::plan::{Aggregate, Focus, Horizon, Policy, Task};
use assay_contracts::profile::ColumnProfile;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::plan::Outcome;
use crate::{PROMPT, RISKS, Situation, playbook};

const MANY_COLUMNS: usize = 100;
const SHOWN_LEVELS: usize = 8;
const SHOWN_CHARACTERS: usize = 40;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Design {
    /// The column to predict or explain; null when the goal does not make it clear.
    pub target: Option<String>,
    /// Columns that could be the target, best first.
    pub candidates: Vec<String>,
    /// Null leaves it to the goal's wording and the target's values.
    pub task: Option<Task>,
    /// For a binary task, the value that counts as the event; null lets the values decide.
    pub positive: Option<String>,
    /// The column that orders the rows, if they are a series in time.
    pub time: Option<String>,
    /// The column that names an entity with several rows, or in a forecast the series.
    pub group: Option<String>,
    /// For a forecast. Null, here and in the next four, leaves it to the built-in rules.
    pub horizon: Option<Horizon>,
    /// For a forecast or a breakdown.
    pub aggregate: Option<Aggregate>,
    /// For a breakdown.
    pub focus: Option<Focus>,
    /// The number of segments, if the goal states it.
    pub segments: Option<u32>,
    /// The capacity or the costs, if the goal states them.
    pub policy: Option<Policy>,
    pub exclusions: Vec<Exclusion>,
    /// What the rows are, as a lowercase plural.
    pub row_noun: String,
    /// The goal asks which rows, so they should be ranked.
    pub ranks_rows: bool,
    /// A sentence on the part of the goal that this analysis cannot answer.
    pub unanswered: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Exclusion {
    pub column: String,
    /// One short sentence for the reader, with no numerals.
    pub reason: String,
}

impl Craft for Situation<'_> {
    type Design = Design;
    type Product = Outcome;

    fn step(&self) -> String {
        "plan".to_owned()
    }

    fn brief(&self) -> Brief {
        let name = |column: Option<&ColumnProfile>| column.map(|column| column.name.clone());
        let fixed = &self.fixed;
        let context = json!({
            "goal": self.goal.text,
            "rows": self.profile.rows,
            "fixed": {
                "target": name(fixed.target), "task": fixed.task, "positive": fixed.positive, "time": name(fixed.time),
                "group": name(fixed.group), "include": fixed.include, "exclude": fixed.exclude,
                "horizon": fixed.horizon, "period": fixed.period, "aggregate": fixed.aggregate,
                "segments": fixed.segments, "policy": fixed.policy,
            },
            // Its evidence could quote values, and held-back ones.
        "doubted_by_later_stages": Vec::from_iter(self.feedback.iter().map(|feedback| &feedback.columns)),
        });
        let mut columns = Vec::from_iter(&self.profile.columns);
        let named = playbook::design(self).candidates;
        // A wide table's first columns are described in full, so those that the goal may mean go there.
        if columns.len() > MANY_COLUMNS {
            columns.sort_by_key(|column| !named.contains(&column.name));
        }
        Brief {
            design_instructions: PROMPT,
            context,
            columns: columns.into_iter().map(summary).collect(),
            ..Brief::default()
        }
    }

    fn playbook(&self) -> (Design, Option<String>) {
        (playbook::design(self), None)
    }

    /// No gate can tell whether a column would have been known in time.
    fn risks(&self, proposal: &Proposal<Design>) -> Option<&'static str> {
        (!proposal.design.exclusions.is_empty()).then_some(RISKS)
    }

    async fn execute(&self, proposal: &Proposal<Design>) -> Result<Verdict<Outcome>, StageError> {
        Ok(self.plan(&proposal.design, proposal.proposer).map_or_else(Verdict::Redesign, Verdict::Pass))
    }
}

/// The profile holds no values for personal data or free text, so none can appear here.
fn summary(column: &ColumnProfile) -> Value {
    let shorten = |value: &str| value.chars().take(SHOWN_CHARACTERS).collect::<String>();
    let levels = column.levels.iter().take(SHOWN_LEVELS).map(|level| json!([shorten(&level.value), level.rows]));
    let mut summary = json!({
        "name": column.name, "type": column.kind, "missing": column.missing, "distinct": column.distinct,
        "range": column.range.as_ref().map(|range| [&range.min, &range.max]), "unit": column.unit,
        "commonest": levels.collect::<Vec<_>>(), "hints": column.hints, "personal": column.personal,
    });
    if let Value::Object(fields) = &mut summary {
        fields.retain(|_, value| !value.is_null() && *value != json!([]));
    }
    summary
}
