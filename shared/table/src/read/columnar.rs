//! A user's Parquet file, read as text so that it is typed by the same rules as any other.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use assay_contracts::profile::Dialect;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::{BATCH_CELLS, MAX_COLUMNS, Row, Source, too_wide, unusable};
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
        Dialect { delimiter: String::new(), encoding: "parquet".to_owned() }
    }

    fn header(&self) -> &[String] {
        &self.header
    }

    fn declares_numbers(&self, column: usize) -> bool {
        self.numeric[column]
    }

    fn scan(&self, visit: &mut dyn FnMut(&[Row]) -> Result<()>) -> Result<Vec<String>> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(&self.path)?).map_err(unreadable)?;
        for batch in builder.with_batch_size(BATCH_CELLS / self.header.len().max(1)).build().map_err(unreadable)? {
            let batch = batch.map_err(unreadable)?;
            let mut rows = vec![Row::new(); batch.num_rows()];
            for array in batch.columns() {
                for (row, cell) in rows.iter_mut().zip(Column(array.clone()).texts().map_err(unreadable)?) {
                    row.push(cell.unwrap_or_default());
                }
            }
            visit(&rows)?;
        }
        Ok(Vec::new())
    }
}

fn unreadable(cause: impl Display) -> Error {
    unusable(format!(
        "is a Parquet file that cannot be read ({cause}). Write it again with Snappy compression, or as CSV."
    ))
}
