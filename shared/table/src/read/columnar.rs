//! A user's Parquet file, read as text so that it is typed by the same rules as any other.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use assay_contracts::reading::{Dialect, FileFormat};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::{BATCH_CELLS, Batch, Declared, MAX_COLUMNS, Source, too_wide, unusable};
use crate::{Column, Error, Result};

pub(super) struct Parquet {
    path: PathBuf,
    header: Vec<String>,
    numeric: Vec<bool>,
}

impl Parquet {
    pub fn open(path: &Path) -> Result<Self> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?).map_err(unreadable)?;
        let fields = builder.schema().fields();
        if fields.len() > MAX_COLUMNS {
            return Err(too_wide());
        }
        let (header, numeric) =
            fields.iter().map(|field| (field.name().clone(), field.data_type().is_numeric())).unzip();
        Ok(Self { path: path.to_owned(), header, numeric })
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
        self.numeric[column].then_some(Declared::Numbers)
    }

    fn scan(&self, visit: &mut (dyn FnMut(&Batch) -> Result<()> + Send)) -> Result<Vec<String>> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(&self.path)?).map_err(unreadable)?;
        for batch in builder.with_batch_size(BATCH_CELLS / self.header.len().max(1)).build().map_err(unreadable)? {
            let batch = batch.map_err(unreadable)?;
            let mut rows = vec![Vec::new(); batch.num_rows()];
            for array in batch.columns() {
                for (row, cell) in rows.iter_mut().zip(Column(array.clone()).texts().map_err(unreadable)?) {
                    row.push(cell.unwrap_or_default());
                }
            }
            let mut batch = Batch::default();
            rows.into_iter().for_each(|row| batch.push_row(row));
            visit(&batch)?;
        }
        Ok(Vec::new())
    }
}

fn unreadable(cause: impl Display) -> Error {
    unusable(format!(
        "is a Parquet file that cannot be read ({cause}). Write it again with Snappy compression, or as CSV."
    ))
}
