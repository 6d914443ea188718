//! The raw table: the row id, then every cell as text.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use assay_contracts::profile::ROW_ID;
use parquet::arrow::ArrowWriter;
use rayon::prelude::*;

use crate::Result;
use crate::frame::parquet_writer;
use crate::read::Batch;

pub(super) struct RawWriter {
    /// Each column's position in a row, and its name.
    pub columns: Vec<(usize, String)>,
    schema: SchemaRef,
    writer: ArrowWriter<File>,
    rows: i64,
}

impl RawWriter {
    pub fn create(path: &Path, columns: Vec<(usize, String)>) -> Result<Self> {
        let mut fields = vec![Field::new(ROW_ID, DataType::Int64, true)];
        fields.extend(columns.iter().map(|(_, name)| Field::new(name, DataType::Utf8, true)));
        let schema = Arc::new(Schema::new(fields));
        Ok(Self { columns, writer: parquet_writer(File::create(path)?, schema.clone())?, schema, rows: 0 })
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        let ids = self.rows..self.rows + batch.len() as i64;
        self.rows = ids.end;
        let mut arrays: Vec<ArrayRef> = vec![Arc::new(Int64Array::from_iter_values(ids))];
        arrays.par_extend(self.columns.par_iter().map(|(position, _)| {
            let mut texts = StringBuilder::with_capacity(batch.len(), 8 * batch.len());
            batch.column(*position).for_each(|cell| texts.append_option((!cell.is_empty()).then_some(cell)));
            Arc::new(texts.finish()) as ArrayRef
        }));
        Ok(self.writer.write(&RecordBatch::try_new(self.schema.clone(), arrays)?)?)
    }

    pub fn close(self) -> Result<()> {
        self.writer.close()?;
        Ok(())
    }
}
