//! Makes the columns that an inquiry declared. The job that makes one is given its sources, and never the target.

use assay_agent::{Attempt, StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::inquiry::Derived;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::modeling::{Input, Problem};
use assay_contracts::profile::{ColumnType, ROW_ID};
use assay_contracts::record::Proposer;
use assay_table::{Column, Frame};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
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
            let cells = recipe.run(attempt, "derive a column", &table, labelled, 0).await?;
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
        let fault = |reason: &str| Ok(Err(format!("the derived column {:?}: {reason}", recipe.declared.name)));
        let cells = match recipe.run(attempt, &step, &field.table, field.file, 0).await? {
            Ok(cells) => cells,
            Err(reason) => return fault(&reason),
        };
        if let Err(reason) = cells.check(&field.vocabulary) {
            return fault(&reason);
        }
        match recipe.run(attempt, &step, &field.table, field.file, 1).await? {
            Ok(again) if !again.agree_with(&cells) => {
                return fault("it depends on chance, or on the order of the rows");
            }
            Ok(_) if cells.are_all_equal() => return fault("it is the same for every row"),
            Ok(_) => {}
            Err(reason) => return fault(&reason),
        }
        recipe.fingerprint = Some(Digest::of(serde_json::to_vec(&cells)?));
        made.push((&*recipe, cells));
    }
    Ok(Ok(Extended::store(attempt, &field.table, field.file, made).await?))
}

impl Recipe {
    /// The job gets the rows shuffled and numbered afresh: a file's order can give its outcomes away.
    async fn run(
        &self,
        attempt: &Attempt,
        step: &str,
        table: &Frame,
        parent: &Digest,
        shuffle: u8,
    ) -> Result<Result<Cells, String>, StageError> {
        let is_wanted = |name: &&str| *name == ROW_ID || self.declared.sources.iter().any(|source| source == name);
        let sources = table.select(&Vec::from_iter(table.names().into_iter().filter(is_wanted)))?;
        // Seeded by what the job is never told.
        let mut seed = [shuffle; 32];
        seed[1..].copy_from_slice(&parent.as_str().as_bytes()[..31]);
        let (order, bytes) = blocking(move || {
            let mut order = Vec::from_iter(0..sources.len());
            order.shuffle(&mut ChaCha8Rng::from_seed(seed));
            let shuffled = sources.take(&order)?.with(ROW_ID, Vec::from_iter(0..order.len() as i64))?;
            Ok((order, shuffled.to_parquet()?))
        })
        .await?;
        let file = attempt.recorder.bytes(ArtifactKind::Table, "sources of a derived column", bytes, &[parent]).await?;
        let job = line::job(&self.code, self.author, &file, Some(&self.declared.name));
        let written = match attempt.run_job(step, job).await? {
            Ok(outputs) => attempt.artifacts.get(&outputs[RESULT]).await?,
            Err(error) => return Ok(Err(format!("given only its sources, {error}"))),
        };
        blocking(move || {
            let cells = serde_json::from_slice(&written).ok().and_then(|cells| match cells {
                Cells::Numbers(cells) => unshuffled(cells, &order).map(Cells::Numbers),
                Cells::Words(cells) => unshuffled(cells, &order).map(Cells::Words),
            });
            Ok(cells.ok_or_else(|| "it needs a number for each row, or a word for each".to_owned()))
        })
        .await
    }
}

fn unshuffled<T: Clone>(cells: Vec<Option<T>>, order: &[usize]) -> Option<Vec<Option<T>>> {
    (cells.len() == order.len()).then(|| {
        let mut restored = vec![None; order.len()];
        order.iter().zip(cells).for_each(|(row, cell)| restored[*row] = cell);
        restored
    })
}

impl Cells {
    /// A sum over the rows differs in its last digits with their order.
    fn agree_with(&self, other: &Self) -> bool {
        let (Self::Numbers(own), Self::Numbers(other)) = (self, other) else { return self == other };
        own.iter().zip(other).all(|pair| match pair {
            (Some(own), Some(other)) => (own - other).abs() <= 1e-9 * own.abs().max(1.0),
            (own, other) => own == other,
        })
    }

    fn are_all_equal(&self) -> bool {
        match self {
            Self::Numbers(cells) => cells.windows(2).all(|pair| pair[0] == pair[1]),
            Self::Words(cells) => cells.windows(2).all(|pair| pair[0] == pair[1]),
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
