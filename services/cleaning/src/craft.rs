//! The recipe as a step of the agent loop: fitted on the training rows, then applied to the rest in a job of its own.

use std::collections::BTreeMap;

use assay_agent::{Brief, Craft, Proposal, StageError, Verdict, Workbench, blocking};
use assay_contracts::Digest;
use assay_contracts::fork::RECIPE_STEP;
use assay_contracts::profile::{ColumnType, ROW_ID};
use assay_contracts::record::Proposer;
use assay_contracts::spec::Privacy;
use assay_table::{Frame, summarise};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::gates::{self, Accepted};
use crate::playbook;
use crate::recipe::{self, Fault, Stored};

pub(crate) const DESIGN_PROMPT: &str = include_str!("../prompts/design.md");
pub(crate) const CODE_PROMPT: &str = include_str!("../prompts/code.md");

pub(crate) const RISKS: &str = include_str!("../prompts/risks.md");

/// Training rows that are cleaned a second time among the others, to see that the result is the same.
const PROBE_ROWS: usize = 200;
/// The other rows may be few, so a share alone would be too strict for them.
const SLACK_CELLS: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Design {
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    pub columns: Vec<String>,
    /// What is wrong in these columns, and how to repair it.
    pub repair: String,
}

pub(crate) struct Recipe<'a> {
    pub bench: &'a Workbench,
    pub columns: &'a [String],
    pub kinds: &'a BTreeMap<String, ColumnType>,
    pub training: Stored,
    /// The rows that [`others_with_probes`] gives.
    pub others: Stored,
    pub goal: &'a str,
    /// Empty when there is no model to read them.
    pub summaries: Vec<Value>,
}

pub(crate) struct Fitted {
    pub code: Digest,
    pub state: Digest,
    pub outputs: [Digest; 2],
    /// Every row, in the file's order.
    pub table: Frame,
}

/// The ids of all rows but the training rows, with a spread of training rows mixed in.
pub(crate) fn others_with_probes(rows: usize, training: &[usize]) -> Vec<usize> {
    let probes = training.iter().copied().step_by(training.len().div_ceil(PROBE_ROWS).max(2));
    let mut others: Vec<usize> = (0..rows).filter(|row| training.binary_search(row).is_err()).chain(probes).collect();
    others.sort_unstable();
    others
}

impl Craft for Recipe<'_> {
    type Design = Design;
    type Product = Fitted;

    fn step(&self) -> String {
        RECIPE_STEP.to_owned()
    }

    fn brief(&self) -> Brief {
        Brief {
            design_instructions: DESIGN_PROMPT,
            code_instructions: Some(CODE_PROMPT),
            context: json!({"goal": self.goal, "rows": self.training.frame.len()}),
            columns: self.summaries.clone(),
            probed: Some(self.training.digest.clone()),
        }
    }

    fn playbook(&self) -> (Design, Option<String>) {
        let (design, code) = playbook::recipe(self.columns, self.kinds);
        (design, Some(code))
    }

    fn review(&self, design: &Design) -> Result<(), String> {
        let unknown = design.steps.iter().flat_map(|step| &step.columns).any(|name| !self.columns.contains(name));
        if unknown { Err("a step names a column that is not in `context.columns`".to_owned()) } else { Ok(()) }
    }

    fn risks(&self, proposal: &Proposal<Design>) -> Option<&'static str> {
        let (_, built_in) = playbook::recipe(self.columns, self.kinds);
        (!proposal.code.as_deref()?.contains(built_in.trim())).then_some(RISKS)
    }

    async fn execute(&self, proposal: &Proposal<Design>) -> Result<Verdict<Fitted>, StageError> {
        let (code, author) = (proposal.code.as_deref().unwrap_or_default(), proposal.proposer);
        let fitted = match recipe::run(self.bench, code, author, &self.training, None).await? {
            Ok(fitted) => fitted,
            Err(Fault::Job(error)) => return Ok(Verdict::Regenerate(error.to_string())),
            Err(Fault::Shape(reason)) => return Ok(Verdict::Regenerate(reason)),
        };
        let (before, after, kinds) = (self.training.frame.clone(), fitted.table.clone(), self.kinds.clone());
        let accepted =
            match blocking(move || Ok(gates::bounded_loss(&before, &after, &kinds, &Accepted::new(), 0)?)).await? {
                Ok(accepted) => accepted,
                Err(reason) => return Ok(Verdict::Redesign(reason)),
            };
        if !author.is_built_in()
            && fitted.table != self.training.frame
            && let Err(reason) = self.check_columns_apart(code, &fitted.table).await?
        {
            return Ok(Verdict::Redesign(reason));
        }
        let applied = match recipe::run(self.bench, code, author, &self.others, Some(&fitted.state)).await? {
            Ok(applied) => applied,
            // The log could show held-back rows, so only the kind of failure goes back.
            Err(Fault::Job(error)) => {
                return Ok(Verdict::Regenerate(format!("on rows that it had not seen, {}", error.failure)));
            }
            Err(Fault::Shape(reason)) => {
                return Ok(Verdict::Regenerate(format!("on rows that it had not seen, {reason}")));
            }
        };
        let (before, training, others, kinds) =
            (self.others.frame.clone(), fitted.table, applied.table, self.kinds.clone());
        let typed = self.training.frame.clone();
        let merged = blocking(move || {
            if let Err(reason) = gates::value_wise(&typed, &[(&typed, &training), (&before, &others)])? {
                return Ok(Err(reason));
            }
            Ok(match gates::bounded_loss(&before, &others, &kinds, &accepted, SLACK_CELLS)? {
                Ok(_) => merge(&training, &others)?,
                Err(reason) => Err(format!("on rows that it had not seen, {reason}")),
            })
        });
        let (code, state, outputs) = (fitted.code, fitted.state, [fitted.output, applied.output]);
        Ok(merged
            .await?
            .map_or_else(Verdict::Regenerate, |table| Verdict::Pass(Fitted { code, state, outputs, table })))
    }
}

impl Recipe<'_> {
    /// Values that never repeat could hide a rule that reads another column. So the recipe is fitted again with the
    /// columns out of step, and must do the same to each value.
    async fn check_columns_apart(&self, code: &str, cleaned: &Frame) -> Result<Result<(), String>, StageError> {
        let (typed, cleaned) = (self.training.frame.clone(), cleaned.clone());
        let moved = gates::misaligned(&typed)?;
        let moved = recipe::store(self.bench, "misaligned training rows", moved, &[&self.training.digest]).await?;
        let Ok(again) = recipe::run(self.bench, code, Proposer::Model, &moved, None).await? else {
            return Ok(Err("it failed when each column's values were reordered; clean each column alone".to_owned()));
        };
        blocking(move || Ok(gates::value_wise(&typed, &[(&typed, &cleaned), (&moved.frame, &again.table)])?)).await
    }
}

/// Every row once, in the order of the ids, provided that the rows in both tables agree.
fn merge(training: &Frame, others: &Frame) -> assay_table::Result<Result<Frame, String>> {
    let mut positions: BTreeMap<i64, usize> = training.row_ids()?.into_iter().zip(0..).collect();
    let (mut originals, mut probes) = (Vec::new(), Vec::new());
    for (position, id) in others.row_ids()?.into_iter().enumerate() {
        let first = *positions.entry(id).or_insert(training.len() + position);
        if first < training.len() {
            originals.push(first);
            probes.push(position);
        }
    }
    if let Err(reason) = gates::row_wise(&training.take(&originals)?, &others.take(&probes)?)? {
        return Ok(Err(reason));
    }
    let order: Vec<usize> = positions.into_values().collect();
    let mut merged = Frame::new();
    for name in training.names() {
        merged = merged.with(name, training.column(name)?.chain(others.column(name)?)?.take(&order)?)?;
    }
    Ok(Ok(merged))
}

/// What a model is told about the training rows.
pub(crate) fn summaries(
    training: &Frame,
    kinds: &BTreeMap<String, ColumnType>,
    privacy: Privacy,
) -> assay_table::Result<Vec<Value>> {
    let columns: Vec<_> = training
        .names()
        .into_iter()
        .filter(|name| *name != ROW_ID)
        .map(|name| (name.to_owned(), kinds[name]))
        .collect();
    summarise(training, &columns, privacy == Privacy::Full)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(ids: &[i64], values: &[&str]) -> Frame {
        Frame::new().with(ROW_ID, ids.to_vec()).unwrap().with("x", values.to_vec()).unwrap()
    }

    #[test]
    fn probes_are_checked_and_then_dropped() {
        assert_eq!(others_with_probes(5, &[0, 2, 3]), [0, 1, 3, 4]);
        let training = rows(&[0, 2, 3], &["a", "c", "d"]);
        let merged = merge(&training, &rows(&[0, 1, 3, 4], &["a", "b", "d", "e"])).unwrap();
        assert_eq!(merged, Ok(rows(&[0, 1, 2, 3, 4], &["a", "b", "c", "d", "e"])));
        assert!(merge(&training, &rows(&[0, 1, 3, 4], &["a", "b", "changed", "e"])).unwrap().is_err());
    }

    #[test]
    fn a_model_sees_categories_but_free_text_only_under_full_privacy() {
        let table = rows(&[0, 1], &["private words", "private words"]);
        let shows = |kind, privacy| {
            summaries(&table, &[("x".to_owned(), kind)].into(), privacy).unwrap()[0].to_string().contains("private")
        };
        assert!(shows(ColumnType::Category, Privacy::Masked) && !shows(ColumnType::Text, Privacy::Masked));
        assert!(shows(ColumnType::Text, Privacy::Full));
    }
}
