//! A table in memory, read from and written to Parquet.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{Array, RecordBatch, RecordBatchOptions, RecordBatchReader, new_empty_array};
use arrow_schema::{Field, Schema, SchemaRef};
use assay_contracts::profile::ROW_ID;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::{Column, Error, Result};

const BATCH_ROWS: usize = 65_536;
/// A writer holds one row group in memory.
const ROW_GROUP_BYTES: usize = 1 << 26;

/// Named columns of one length. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    columns: Vec<(String, Column)>,
}

impl Frame {
    /// No columns yet: add them with [`Frame::with`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column at the end, or replaces the one of that name.
    pub fn with(mut self, name: &str, column: impl Into<Column>) -> Result<Self> {
        let column = column.into();
        if !self.columns.is_empty() && column.len() != self.len() {
            return Err(Error::WrongLength { column: name.to_owned(), expected: self.len(), found: column.len() });
        }
        match self.columns.iter_mut().find(|(existing, _)| existing == name) {
            Some((_, slot)) => *slot = column,
            None => self.columns.push((name.to_owned(), column)),
        }
        Ok(self)
    }

    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::collect(ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?)
    }

    /// Only these columns, and the row id if the table has one, in the file's order.
    pub fn read_columns(path: impl AsRef<Path>, names: &[impl AsRef<str>]) -> Result<Self> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
        let position = |name: &str| builder.schema().index_of(name).map_err(|_| Error::NoColumn(name.to_owned()));
        let mut wanted = names.iter().map(|name| position(name.as_ref())).collect::<Result<Vec<_>>>()?;
        wanted.extend(position(ROW_ID).ok());
        let mask = ProjectionMask::roots(builder.parquet_schema(), wanted);
        Self::collect(builder.with_projection(mask))
    }

    fn collect(builder: ParquetRecordBatchReaderBuilder<File>) -> Result<Self> {
        let reader = builder.with_batch_size(BATCH_ROWS).build()?;
        let schema = reader.schema();
        let mut pieces = vec![Vec::new(); schema.fields().len()];
        for batch in reader {
            pieces.iter_mut().zip(batch?.columns()).for_each(|(pieces, piece)| pieces.push(piece.clone()));
        }
        let mut columns = Vec::new();
        // Each column's pieces are freed once it is whole, so the table is never held twice.
        for (pieces, field) in pieces.into_iter().zip(schema.fields()) {
            let parts: Vec<&dyn Array> = pieces.iter().map(|piece| piece.as_ref()).collect();
            let whole = if parts.is_empty() {
                new_empty_array(field.data_type())
            } else {
                arrow_select::concat::concat(&parts)?
            };
            columns.push((field.name().clone(), Column(whole)));
        }
        Ok(Self { columns })
    }

    /// Equal frames give equal bytes.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_to(File::create(path)?)
    }

    /// The bytes that [`Frame::write`] would write.
    pub fn to_parquet(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes)?;
        Ok(bytes)
    }

    fn write_to(&self, sink: impl Write + Send) -> Result<()> {
        let batch = self.batch()?;
        let mut writer = parquet_writer(sink, batch.schema())?;
        writer.write(&batch)?;
        writer.close()?;
        Ok(())
    }

    pub(crate) fn batch(&self) -> Result<RecordBatch> {
        let fields = self.columns.iter().map(|(name, column)| Field::new(name, column.0.data_type().clone(), true));
        let arrays = self.columns.iter().map(|(_, column)| column.0.clone()).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(self.len()));
        Ok(RecordBatch::try_new_with_options(Arc::new(Schema::new(fields.collect::<Vec<_>>())), arrays, &options)?)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every column's name in order, the row id and the fold included.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|(name, _)| name.as_str()).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|(existing, _)| existing == name)
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        let found = self.columns.iter().find(|(existing, _)| existing == name);
        found.map(|(_, column)| column).ok_or_else(|| Error::NoColumn(name.to_owned()))
    }

    /// The [`ROW_ID`] column. It is an error if that is absent, or holds anything but whole numbers.
    pub fn row_ids(&self) -> Result<Vec<i64>> {
        let whole = |cell: Option<f64>| cell.filter(|id| id.fract() == 0.0).map(|id| id as i64);
        self.numbers(ROW_ID)?.into_iter().map(whole).collect::<Option<_>>().ok_or_else(|| Error::WrongType {
            column: ROW_ID.to_owned(),
            expected: "whole numbers",
            found: "gaps or fractions".to_owned(),
        })
    }

    /// Any numeric or boolean column. NaN counts as missing.
    pub fn numbers(&self, name: &str) -> Result<Vec<Option<f64>>> {
        let column = self.column(name)?;
        column.numbers().ok_or_else(|| Error::WrongType {
            column: name.to_owned(),
            expected: "numbers",
            found: column.0.data_type().to_string(),
        })
    }

    /// Any column, rendered as [`Column::texts`] describes.
    pub fn texts(&self, name: &str) -> Result<Vec<Option<String>>> {
        self.column(name)?.texts()
    }

    /// The rows at these positions (not row ids), in this order.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        let columns = self.columns.iter().map(|(name, column)| Ok((name.clone(), column.take(rows)?)));
        Ok(Self { columns: columns.collect::<Result<_>>()? })
    }

    /// Exactly these columns, in this order.
    pub fn select(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        let columns = names.iter().map(|name| Ok((name.as_ref().to_owned(), self.column(name.as_ref())?.clone())));
        Ok(Self { columns: columns.collect::<Result<_>>()? })
    }
}

pub(crate) fn parquet_writer<W: Write + Send>(sink: W, schema: SchemaRef) -> Result<ArrowWriter<W>> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES))
        .build();
    Ok(ArrowWriter::try_new(sink, schema, Some(properties))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Frame {
        let frame = Frame::new().with(ROW_ID, vec![4_i64, 7, 9]).unwrap();
        let frame = frame.with("size", vec![Some(3.0), None, Some(f64::NAN)]).unwrap();
        frame.with("open", vec![true, false, true]).unwrap().with("town", vec![Some("Ys"), None, Some("")]).unwrap()
    }

    #[test]
    fn chosen_columns_come_back_with_the_row_id() {
        let file = tempfile::NamedTempFile::new().unwrap();
        sample().write(&file).unwrap();
        let frame = Frame::read_columns(&file, &["open", "size"]).unwrap();
        assert_eq!(frame.names(), [ROW_ID, "size", "open"]);
        assert_eq!(frame.row_ids().unwrap(), [4, 7, 9]);
        assert_eq!(frame.numbers("open").unwrap(), [Some(1.0), Some(0.0), Some(1.0)]);
        assert_eq!(frame.texts("size").unwrap(), [Some("3".to_owned()), None, None]);
        assert!(matches!(Frame::read_columns(&file, &["absent"]), Err(Error::NoColumn(_))));
    }

    #[test]
    fn a_table_with_no_rows_keeps_its_columns() {
        let file = tempfile::NamedTempFile::new().unwrap();
        sample().take(&[]).unwrap().write(&file).unwrap();
        let frame = Frame::read(&file).unwrap();
        assert_eq!((frame.len(), frame.names().len()), (0, 4));
    }

    #[test]
    fn misuse_is_an_error() {
        assert!(matches!(sample().numbers("town"), Err(Error::WrongType { .. })));
        assert!(matches!(sample().with("short", vec![1_i64]), Err(Error::WrongLength { .. })));
        assert!(sample().take(&[3]).is_err());
    }
}
