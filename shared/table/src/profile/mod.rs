//! Two passes over a file: the first decides the types, and the second summarises the typed values.

mod distinct;
mod entities;
mod personal;
mod summary;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use assay_contracts::profile::{Format, Profile, ROW_ID};
use parquet::arrow::ArrowWriter;
use rayon::prelude::*;

use self::entities::Sample;
use self::personal::Signs;
use self::summary::Summary;
use crate::frame::parquet_writer;
use crate::read::{self, Naming, Row, Source, unusable};
use crate::typing::evidence::{Evidence, Habits};
use crate::{Error, Result};

/// Hashes kept for counting distinct values, shared among the columns.
const DISTINCT_BUDGET: usize = 1 << 22;

/// Profiles a user's file, and writes nothing.
pub fn profile_file(path: impl AsRef<Path>) -> Result<Profile> {
    let path = path.as_ref();
    Import { path, name: &path.display().to_string(), known: &BTreeMap::new() }.run(None)
}

/// A user's file on its way to the raw table.
pub struct Import<'a> {
    pub path: &'a Path,
    /// What messages call the file.
    pub name: &'a str,
    /// How columns of these names were read before. It settles what the file itself leaves open.
    pub known: &'a BTreeMap<String, Format>,
}

impl Import<'_> {
    /// Writes the raw table (the row id, then every cell as text) and returns its profile.
    pub fn write_raw(&self, raw: &Path) -> Result<Profile> {
        self.run(Some(raw))
    }

    fn run(&self, raw: Option<&Path>) -> Result<Profile> {
        read::open(self.path).and_then(|source| self.profile(&*source, raw)).map_err(|error| match error {
            Error::Unusable(predicate) => Error::Unusable(format!("{} {predicate}", self.name)),
            other => other,
        })
    }

    fn profile(&self, source: &dyn Source, raw: Option<&Path>) -> Result<Profile> {
        let Survey { rows, columns, mut notes } = survey(source)?;
        let filled: Vec<bool> = columns.iter().map(|(evidence, _)| evidence.filled > 0).collect();
        let naming = Naming::new(source.header(), &filled);
        if rows == 0 || naming.columns.is_empty() {
            return Err(unusable("has a header but no rows. Export the table again, with its rows."));
        }
        notes.extend(naming.notes.iter().cloned());
        let dialect = source.dialect();
        let habits = Habits::of(columns.iter().map(|(evidence, _)| evidence), &dialect.delimiter);
        let exact_distinct = (DISTINCT_BUDGET / naming.columns.len()).clamp(1 << 10, 1 << 16);
        let mut summaries = Vec::new();
        for (position, name) in &naming.columns {
            let (evidence, signs) = &columns[*position];
            let decision = evidence.decide(name, habits, self.known.get(name).copied());
            let personal = signs.verdict(name, decision.kind);
            summaries.push((*position, Summary::new(name.clone(), decision, personal, exact_distinct)));
        }
        let mut writer = raw.map(|path| RawWriter::create(path, &naming)).transpose()?;
        let mut sample = Sample::new(naming.columns.iter().map(|(position, _)| *position));
        source.scan(&mut |batch| {
            sample.observe(batch);
            summaries.par_iter_mut().for_each(|(at, summary)| cells(batch, *at).for_each(|cell| summary.observe(cell)));
            writer.as_mut().map_or(Ok(()), |writer| writer.write(batch))
        })?;
        writer.map(|raw| raw.writer.close()).transpose()?;
        let mut columns: Vec<_> = summaries.into_iter().map(|(_, summary)| summary.finish()).collect();
        sample.mark_entity(&mut columns, rows);
        Ok(Profile { rows, dialect, columns, notes })
    }
}

struct Survey {
    rows: u64,
    columns: Vec<(Evidence, Signs)>,
    notes: Vec<String>,
}

fn survey(source: &dyn Source) -> Result<Survey> {
    let mut columns = vec![<(Evidence, Signs)>::default(); source.header().len()];
    for (_, (evidence, _)) in columns.iter_mut().enumerate().filter(|(at, _)| source.declares_numbers(*at)) {
        evidence.insist_on_point();
    }
    let mut rows = 0;
    let notes = source.scan(&mut |batch| {
        rows += batch.len() as u64;
        columns.resize_with(batch.iter().map(Vec::len).fold(columns.len(), usize::max), Default::default);
        columns.par_iter_mut().enumerate().for_each(|(position, (evidence, signs))| {
            for text in cells(batch, position).map(str::trim).filter(|text| !text.is_empty()) {
                evidence.observe(text);
                signs.observe(text);
            }
        });
        Ok(())
    })?;
    Ok(Survey { rows, columns, notes })
}

fn cells(batch: &[Row], position: usize) -> impl Iterator<Item = &str> {
    batch.iter().map(move |row| row.get(position).map_or("", String::as_str))
}

struct RawWriter<'a> {
    naming: &'a Naming,
    schema: SchemaRef,
    writer: ArrowWriter<File>,
    rows: i64,
}

impl<'a> RawWriter<'a> {
    fn create(path: &Path, naming: &'a Naming) -> Result<Self> {
        let mut fields = vec![Field::new(ROW_ID, DataType::Int64, true)];
        fields.extend(naming.columns.iter().map(|(_, name)| Field::new(name, DataType::Utf8, true)));
        let schema = Arc::new(Schema::new(fields));
        Ok(Self { naming, writer: parquet_writer(File::create(path)?, schema.clone())?, schema, rows: 0 })
    }

    fn write(&mut self, batch: &[Row]) -> Result<()> {
        let ids = self.rows..self.rows + batch.len() as i64;
        self.rows = ids.end;
        let mut arrays: Vec<ArrayRef> = vec![Arc::new(Int64Array::from_iter_values(ids))];
        for (position, _) in &self.naming.columns {
            let texts: StringArray = cells(batch, *position).map(|cell| (!cell.is_empty()).then_some(cell)).collect();
            arrays.push(Arc::new(texts));
        }
        Ok(self.writer.write(&RecordBatch::try_new(self.schema.clone(), arrays)?)?)
    }
}
