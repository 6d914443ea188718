//! A raw table on disk, read in batches.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use assay_contracts::joining::SourceTable;
use assay_contracts::profile::{ColumnProfile, Format, Profile, ROW_ID};
use assay_contracts::reading::ReadOptions;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};

use crate::frame::parquet_writer;
use crate::{Error, Import, Result, text_key};

const BATCH_CELLS: usize = 1 << 18;
const BATCH_ROWS: usize = 8192;

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub name: String,
    /// Its file's position among the user's files.
    pub file: usize,
    pub raw: PathBuf,
    pub profile: Profile,
    /// The tables that were stacked to make it. Its last column then names each row's part.
    pub parts: Vec<String>,
}

impl Table {
    /// Its own name, then those of its parts.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.parts).map(String::as_str)
    }

    /// By its name, or failing that by the only name that differs just in case or spacing.
    pub fn find(&self, name: &str) -> Option<&ColumnProfile> {
        let columns = &self.profile.columns;
        columns.iter().find(|column| column.name == name).or_else(|| {
            let wanted = text_key(name).to_lowercase();
            let mut alike = columns.iter().filter(|column| text_key(&column.name).to_lowercase() == wanted);
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    pub fn column(&self, name: &str) -> Result<&ColumnProfile> {
        self.find(name).ok_or_else(|| {
            Error::Unusable(format!(
                "The table \"{}\" has no column \"{name}\", which a join needs. Add it.",
                self.name
            ))
        })
    }

    pub fn column_names(&self) -> Vec<&str> {
        self.profile.columns.iter().map(|column| column.name.as_str()).collect()
    }

    pub fn part_column(&self) -> Option<&str> {
        self.profile.columns.last().filter(|_| !self.parts.is_empty()).map(|column| column.name.as_str())
    }

    pub fn shape(&self) -> SourceTable {
        let unusual = self.profile.columns.iter().filter(|column| column.format != Format::default());
        SourceTable {
            name: self.name.clone(),
            columns: self.column_names().into_iter().map(str::to_owned).collect(),
            parts: self.parts.clone(),
            part_column: self.part_column().map(str::to_owned),
            formats: unusual.map(|column| (column.name.clone(), column.format.clone())).collect(),
        }
    }

    /// Batches of these columns, in this order, each with its number of rows.
    pub fn batches<'a>(
        &self,
        names: &'a [&str],
    ) -> Result<impl Iterator<Item = Result<(usize, Vec<StringArray>)>> + 'a> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(&self.raw)?)?;
        let positions = names.iter().chain([&ROW_ID]).map(|name| builder.schema().index_of(name));
        let positions = positions.collect::<std::result::Result<Vec<_>, _>>()?;
        let mask = ProjectionMask::roots(builder.parquet_schema(), positions);
        let rows = (BATCH_CELLS / names.len().max(1)).clamp(1, BATCH_ROWS);
        Ok(builder.with_projection(mask).with_batch_size(rows).build()?.map(move |batch| {
            let batch = batch?;
            let text = |name: &&str| {
                let array = batch.column_by_name(name).ok_or_else(|| Error::NoColumn((*name).to_owned()))?;
                Ok(arrow_cast::cast(array, &DataType::Utf8)?.as_string::<i32>().clone())
            };
            Ok((batch.num_rows(), names.iter().map(text).collect::<Result<_>>()?))
        }))
    }

    /// Passes each row's cells in these columns to `visit`, for as long as it returns true. A blank is empty.
    pub fn scan(&self, names: &[&str], mut visit: impl FnMut(&[&str]) -> bool) -> Result<()> {
        for batch in self.batches(names)? {
            let (rows, arrays) = batch?;
            let mut columns: Vec<_> = arrays.iter().map(|array| array.iter()).collect();
            let mut cells = Vec::with_capacity(names.len());
            for _ in 0..rows {
                cells.clear();
                cells.extend(columns.iter_mut().map(|column| column.next().flatten().unwrap_or_default()));
                if !visit(&cells) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

/// Writes a raw table, and numbers its rows.
pub(super) struct Writer {
    schema: SchemaRef,
    writer: ArrowWriter<File>,
    rows: i64,
}

impl Writer {
    pub fn create(path: &Path, names: &[&str]) -> Result<Self> {
        let mut fields = vec![Field::new(ROW_ID, DataType::Int64, true)];
        fields.extend(names.iter().map(|name| Field::new(*name, DataType::Utf8, true)));
        let schema = Arc::new(Schema::new(fields));
        Ok(Self { writer: parquet_writer(File::create(path)?, schema.clone())?, schema, rows: 0 })
    }

    pub fn write(&mut self, rows: usize, columns: impl IntoIterator<Item = StringArray>) -> Result<()> {
        let ids = self.rows..self.rows + rows as i64;
        self.rows = ids.end;
        let mut arrays: Vec<ArrayRef> = vec![Arc::new(Int64Array::from_iter_values(ids))];
        arrays.extend(columns.into_iter().map(|column| Arc::new(column) as ArrayRef));
        Ok(self.writer.write(&RecordBatch::try_new(self.schema.clone(), arrays)?)?)
    }

    pub fn close(self) -> Result<()> {
        self.writer.close()?;
        Ok(())
    }
}

/// Profiles the columns of a table that [`Writer`] wrote, by the rules for a user's file.
pub(super) fn describe(
    path: &Path,
    names: &[&str],
    options: &ReadOptions,
    known: &BTreeMap<String, Format>,
) -> Result<Vec<ColumnProfile>> {
    let mut columns = Import { path, name: "The joined table", options, known }.describe()?.columns;
    if columns.len() != names.len() + 1 {
        return Err(Error::WrongLength { column: ROW_ID.to_owned(), expected: names.len() + 1, found: columns.len() });
    }
    columns.remove(0);
    columns.iter_mut().zip(names).for_each(|(column, name)| column.name = (*name).to_owned());
    Ok(columns)
}

/// The user's options about cells, without those about a file's layout.
pub(super) fn cell_options(options: &ReadOptions) -> ReadOptions {
    ReadOptions {
        decimal: options.decimal,
        date_order: options.date_order,
        missing: options.missing.clone(),
        not_missing: options.not_missing.clone(),
        columns: options.columns.clone(),
        ..ReadOptions::default()
    }
}
