//! A user's Parquet file, read as text so that it is typed by the same rules as any other.

mod cursor;
mod nesting;
mod pages;
mod sizes;
mod spelling;
mod thrift;

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, StringArray};
use arrow_schema::{DataType, Field};
use assay_contracts::reading::{Dialect, FileFormat, ReadOptions};
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::Compression;

use super::guard::guarded;
use super::{BATCH_BYTES, BATCH_CELLS, Batch, Declared, MAX_COLUMNS, Source, choice, too_wide, unusable};
use crate::{Error, Result};

/// How pandas starts the name of an index that has none.
const PANDAS_INDEX: &str = "__index_level_";

pub(super) struct Parquet {
    path: PathBuf,
    metadata: ArrowReaderMetadata,
    header: Vec<String>,
    leaves: Vec<Leaf>,
    notes: Vec<String>,
}

/// A column that is not a struct.
struct Leaf {
    /// Its position among the file's columns, and then in each struct around it.
    path: Vec<usize>,
    kind: DataType,
}

impl Parquet {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let file = File::open(path)?;
        nesting::check(&file)?;
        let metadata = guarded(damaged, || ArrowReaderMetadata::load(&file, Default::default()).map_err(damaged))?;
        let mut chunks = metadata.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks.any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO)) {
            return Err(unusable("is compressed with Brotli or LZO. Write it again with Snappy, zstd, gzip or LZ4."));
        }
        guarded(damaged, || sizes::check(&file, metadata.metadata()))?;
        let (schema, notes) = (metadata.schema().clone(), Vec::from_iter(choice::unused(options, "Parquet", &[])));
        let mut source = Self { path: path.to_owned(), metadata, header: Vec::new(), leaves: Vec::new(), notes };
        for (position, field) in schema.fields().iter().enumerate() {
            match field.name().strip_prefix(PANDAS_INDEX) {
                Some("0__") if field.data_type().is_integer() && !has_levels(schema.fields()) => {
                    source.notes.push("Skipped the row numbers that pandas saved as an index with no name.".to_owned());
                }
                Some(_) => source.add(field, "index".to_owned(), vec![position]),
                None => source.add(field, field.name().clone(), vec![position]),
            }
        }
        // With no column to run out, any number of rows could be claimed.
        if source.header.is_empty() {
            return Err(unusable("has no columns. Export the table again, with its columns."));
        }
        if source.header.len() > MAX_COLUMNS {
            return Err(too_wide());
        }
        source.note(DataType::is_nested, "Lists and maps in", "were kept as JSON text");
        source.note(|kind| matches!(kind, DataType::Timestamp(_, Some(_))), "Times in", "were read in UTC");
        source.note(spelling::is_binary, "Bytes in", "were read as UTF-8, or else written in hexadecimal");
        Ok(source)
    }

    fn add(&mut self, field: &Field, name: String, path: Vec<usize>) {
        let kind = match field.data_type() {
            DataType::Struct(fields) => {
                for (position, field) in fields.iter().enumerate() {
                    self.add(field, format!("{name}.{}", field.name()), [&path[..], &[position]].concat());
                }
                return;
            }
            DataType::Dictionary(_, values) => (**values).clone(),
            other => other.clone(),
        };
        self.header.push(name);
        self.leaves.push(Leaf { path, kind });
    }

    fn note(&mut self, applies: fn(&DataType) -> bool, subject: &str, outcome: &str) {
        let columns = self.header.iter().zip(&self.leaves).filter(|(_, leaf)| applies(&leaf.kind));
        let names: Vec<String> = columns.map(|(name, _)| name.clone()).collect();
        if !names.is_empty() {
            self.notes.push(format!("{subject} {} {outcome}.", choice::listed(&names)));
        }
    }

    fn batch_rows(&self) -> usize {
        let groups = self.metadata.metadata().row_groups().iter();
        let row_bytes = groups.map(|group| group.total_byte_size() / group.num_rows().max(1)).max().unwrap_or(0);
        (BATCH_CELLS / self.header.len().max(1)).min(BATCH_BYTES / row_bytes.max(1) as usize).max(1)
    }
}

fn has_levels(fields: &arrow_schema::Fields) -> bool {
    fields.iter().filter(|field| field.name().starts_with(PANDAS_INDEX)).count() > 1
}

impl Leaf {
    fn texts(&self, columns: &[ArrayRef]) -> Result<StringArray> {
        let mut array = columns[self.path[0]].clone();
        for position in &self.path[1..] {
            // Under a null struct, a required field holds an arbitrary value.
            let absent: BooleanArray = (0..array.len()).map(|row| Some(array.is_null(row))).collect();
            array = arrow_select::nullif::nullif(array.as_struct().column(*position), &absent).map_err(damaged)?;
        }
        spelling::texts(&array).map_err(damaged)
    }
}

impl Source for Parquet {
    fn dialect(&self) -> Dialect {
        Dialect { format: FileFormat::Parquet, encoding: "utf-8".to_owned(), ..Dialect::default() }
    }

    fn header(&self) -> &[String] {
        &self.header
    }

    fn declared(&self, column: usize) -> Option<Declared> {
        self.leaves.get(column)?.kind.is_numeric().then_some(Declared::Numbers)
    }

    fn scan(&self, visit: &mut (dyn FnMut(&Batch) -> Result<()> + Send)) -> Result<Vec<String>> {
        let file = File::open(&self.path)?;
        let mut reader = guarded(damaged, || pages::reader(file, &self.metadata, self.batch_rows()).map_err(damaged))?;
        let mut rows = 0;
        while let Some(stored) = guarded(damaged, || reader.next().transpose().map_err(damaged))? {
            let texts = self.leaves.iter().map(|leaf| leaf.texts(stored.columns()));
            let columns = guarded(damaged, || texts.collect::<Result<Vec<_>>>())?;
            let mut batch = Batch::default();
            for row in 0..stored.num_rows() {
                batch.push_row(columns.iter().map(|cells| if cells.is_valid(row) { cells.value(row) } else { "" }));
            }
            rows += stored.num_rows() as i128;
            visit(&batch)?;
        }
        if rows != self.metadata.metadata().row_groups().iter().map(|group| i128::from(group.num_rows())).sum() {
            return Err(damaged("some of its rows are missing"));
        }
        Ok(self.notes.clone())
    }
}

fn damaged(cause: impl Display) -> Error {
    unusable(format!("is a Parquet file that cannot be read ({cause}). Copy it again, or write it again."))
}
