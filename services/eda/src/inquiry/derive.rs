//! Makes the columns that an inquiry declared. The job that makes one is given its sources, and never the target.

use assay_agent::{Attempt, StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::inquiry::Derived;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::modeling::{Input, Problem};
use assay_contracts::profile::{ColumnType, ROW_ID};
use assay_contracts::record::Proposer;
use assay_table::{Column, Frame};
use serde::{Deserialize, Serialize};

use super::vocabulary::Vocabulary;
use super::written::Declared;
use super::{Field, line};
use crate::RESULT;

const MOST_CATEGORIES: usize = 200;

#[derive(Clone)]
pub struct Recipe {
    pub declared: Declared,
    pub code: String,
    pub author: Proposer,
    /// Of its cells on the training rows, once they are made.
    pub fingerprint: Option<Digest>,
}

/// Derived columns, for the rows of one table.
#[derive(Default)]
pub struct Extended {
    pub columns: Vec<Derived>,
    /// With the row id. None when there are no columns.
    pub file: Option<Digest>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Cells {
    Numbers(Vec<Option<f64>>),
    Words(Vec<Option<String>>),
}

impl Extended {
    pub fn problem(&self, problem: &Problem) -> Problem {
        let mut problem = problem.clone();
        problem.inputs.extend(self.columns.iter().map(|made| Input { name: made.name.clone(), kind: made.kind }));
        problem
    }

    /// For all labelled rows. A column whose code fails there is left out, and no reason goes to its author.
    pub async fn of_all_rows(attempt: &Attempt, labelled: &Digest, recipes: &[Recipe]) -> Result<Self, StageError> {
        if recipes.is_empty() {
            return Ok(Self::default());
        }
        let path = attempt.artifacts.file(labelled).await?;
        let (table, vocabulary) = blocking(move || {
            let table = Frame::read(&path)?;
            Ok((table.clone(), Vocabulary::of(&table)?))
        })
        .await?;
        let mut made = Vec::new();
        for recipe in recipes {
            let cells = recipe.run(attempt, "derive a column", &recipe.sources_in(&table)?, labelled).await?;
            made.extend(cells.ok().filter(|cells| cells.check(&vocabulary).is_ok()).map(|cells| (recipe, cells)));
        }
        Self::store(attempt, &table, labelled, made).await
    }

    async fn store(
        attempt: &Attempt,
        table: &Frame,
        parent: &Digest,
        made: Vec<(&Recipe, Cells)>,
    ) -> Result<Self, StageError> {
        let (mut frame, mut columns) = (table.select(&[ROW_ID])?, Vec::new());
        for (Recipe { declared: Declared { name, sources }, code, author, .. }, cells) in made {
            let (kind, column) = cells.into_column();
            frame = frame.with(name, column)?;
            let (name, sources, code) = (name.clone(), sources.clone(), Digest::of(code));
            columns.push(Derived { name, kind, sources, code, proposer: *author });
        }
        if columns.is_empty() {
            return Ok(Self::default());
        }
        let parents = Vec::from_iter(columns.iter().map(|made| &made.code).chain([parent]));
        let file =
            attempt.recorder.bytes(ArtifactKind::Table, "derived columns", frame.to_parquet()?, &parents).await?;
        Ok(Self { columns, file: Some(file) })
    }
}

/// The inner error is for the code's author to read.
pub async fn on_training(
    field: &Field<'_>,
    step: &str,
    recipes: &mut [Recipe],
) -> Result<Result<Extended, String>, StageError> {
    let (attempt, step, mut made) = (field.attempt, format!("{step}: derive a column"), Vec::new());
    for recipe in recipes {
        let sources = recipe.sources_in(&field.table)?;
        let fault = |reason: &str| Ok(Err(format!("the derived column {:?}: {reason}", recipe.declared.name)));
        let cells = match recipe.run(attempt, &step, &sources, field.file).await? {
            Ok(cells) => cells,
            Err(reason) => return fault(&reason),
        };
        if let Err(reason) = cells.check(&field.vocabulary) {
            return fault(&reason);
        }
        let backwards = sources.take(&Vec::from_iter((0..sources.len()).rev()))?;
        let backwards = backwards.with(ROW_ID, sources.column(ROW_ID)?.clone())?;
        match recipe.run(attempt, &step, &backwards, field.file).await? {
            Ok(again) if again != cells => {}
            Ok(_) => return fault("it does not depend on its sources"),
            Err(reason) => return fault(&reason),
        }
        recipe.fingerprint = Some(Digest::of(serde_json::to_vec(&cells)?));
        made.push((&*recipe, cells));
    }
    Ok(Ok(Extended::store(attempt, &field.table, field.file, made).await?))
}

impl Recipe {
    fn sources_in(&self, table: &Frame) -> assay_table::Result<Frame> {
        let is_wanted = |name: &&str| *name == ROW_ID || self.declared.sources.iter().any(|source| source == name);
        table.select(&Vec::from_iter(table.names().into_iter().filter(is_wanted)))
    }

    async fn run(
        &self,
        attempt: &Attempt,
        step: &str,
        sources: &Frame,
        parent: &Digest,
    ) -> Result<Result<Cells, String>, StageError> {
        let bytes = sources.to_parquet()?;
        let file = attempt.recorder.bytes(ArtifactKind::Table, "sources of a derived column", bytes, &[parent]).await?;
        let job = line::job(&self.code, self.author, &file, Some(&self.declared.name));
        Ok(match attempt.run_job(step, job).await? {
            Ok(outputs) => serde_json::from_slice(&attempt.artifacts.get(&outputs[RESULT]).await?)
                .ok()
                .filter(|cells: &Cells| cells.len() == sources.len())
                .ok_or_else(|| "it needs a number for each row, or a word for each".to_owned()),
            Err(error) => Err(format!("given only its sources, {error}")),
        })
    }
}

impl Cells {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(cells) => cells.len(),
            Self::Words(cells) => cells.len(),
        }
    }

    /// A category reaches the reader as a group's name.
    fn check(&self, vocabulary: &Vocabulary) -> Result<(), String> {
        let Self::Words(cells) = self else { return Ok(()) };
        let categories = std::collections::BTreeSet::from_iter(cells.iter().flatten());
        if categories.len() > MOST_CATEGORIES {
            return Err(format!("it has more than {MOST_CATEGORIES} categories"));
        }
        categories.into_iter().try_for_each(|category| vocabulary.check(category, &[]))
    }

    fn into_column(self) -> (ColumnType, Column) {
        match self {
            Self::Numbers(cells) if cells.iter().flatten().all(|cell| cell.fract() == 0.0) => {
                (ColumnType::Integer, cells.into())
            }
            Self::Numbers(cells) => (ColumnType::Float, cells.into()),
            Self::Words(cells) => (ColumnType::Category, cells.into()),
        }
    }
}
