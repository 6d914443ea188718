//! Two passes over a file: the first decides the types, and the second summarises the typed values.

mod distinct;
mod entities;
mod options;
mod summary;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use assay_contracts::profile::{Format, Profile, ROW_ID};
use assay_contracts::reading::ReadOptions;
use parquet::arrow::ArrowWriter;
use rayon::prelude::*;

use self::entities::Sample;
pub use self::options::check_columns;
use self::summary::Summary;
use crate::Result;
use crate::frame::parquet_writer;
use crate::personal::Signs;
use crate::read::{self, Batch, Declared, Naming, Source, unusable};
use crate::typing::evidence::{Evidence, Habits};

/// Hashes kept for counting distinct values, shared among the columns.
const DISTINCT_BUDGET: usize = 1 << 22;

/// Profiles a user's file, and writes nothing.
pub fn profile_file(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Profile> {
    let path = path.as_ref();
    Import { path, name: &path.display().to_string(), options, known: &BTreeMap::new() }.run(None)
}

/// A user's file on its way to the raw table.
pub struct Import<'a> {
    pub path: &'a Path,
    /// What messages call the file.
    pub name: &'a str,
    pub options: &'a ReadOptions,
    /// How columns of these names were read before. It settles what the file itself leaves open.
    pub known: &'a BTreeMap<String, Format>,
}

impl Import<'_> {
    /// Writes the raw table (the row id, then every cell as text) and returns its profile.
    pub fn write_raw(&self, raw: &Path) -> Result<Profile> {
        self.run(Some(raw))
    }

    /// Profiles the file, and writes nothing.
    pub fn describe(&self) -> Result<Profile> {
        self.run(None)
    }

    fn run(&self, raw: Option<&Path>) -> Result<Profile> {
        let profile = read::open(self.path, self.options).and_then(|source| self.profile(&*source, raw));
        profile.map_err(|error| read::about(self.name, error))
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
            let decision = evidence.decide(name, habits, self.known.get(name));
            let personal =
                signs.verdict(name, decision.kind).filter(|verdict| !verdict.mentioned).map(|verdict| verdict.kind);
            summaries.push((*position, Summary::new(name.clone(), decision, personal, exact_distinct)));
        }
        let mut writer = raw.map(|path| RawWriter::create(path, &naming)).transpose()?;
        let mut sample = Sample::new(naming.columns.iter().map(|(position, _)| *position));
        source.scan(&mut |batch| {
            sample.observe(batch);
            summaries.par_iter_mut().for_each(|(at, summary)| batch.column(*at).for_each(|cell| summary.observe(cell)));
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
    for (_, (evidence, _)) in
        columns.iter_mut().enumerate().filter(|(at, _)| source.declared(*at) == Some(Declared::Numbers))
    {
        evidence.insist_on_point();
    }
    let mut rows = 0;
    let notes = source.scan(&mut |batch| {
        rows += batch.len() as u64;
        columns.resize_with(batch.width().max(columns.len()), Default::default);
        columns.par_iter_mut().enumerate().for_each(|(position, (evidence, signs))| {
            for text in batch.column(position).map(str::trim).filter(|text| !text.is_empty()) {
                evidence.observe(text);
                signs.observe(text, 1);
            }
        });
        Ok(())
    })?;
    Ok(Survey { rows, columns, notes })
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

    fn write(&mut self, batch: &Batch) -> Result<()> {
        let ids = self.rows..self.rows + batch.len() as i64;
        self.rows = ids.end;
        let mut arrays: Vec<ArrayRef> = vec![Arc::new(Int64Array::from_iter_values(ids))];
        for (position, _) in &self.naming.columns {
            let texts: StringArray = batch.column(*position).map(|cell| (!cell.is_empty()).then_some(cell)).collect();
            arrays.push(Arc::new(texts));
        }
        Ok(self.writer.write(&RecordBatch::try_new(self.schema.clone(), arrays)?)?)
    }
}
