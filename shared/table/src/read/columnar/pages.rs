//! Checks the counts in each page before it is decoded. The decoders allocate whatever a page claims, and no guard can
//! catch an allocation that fails.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::cursor::Cursor;

/// The lengths of a page's texts are unpacked at once, and equal ones take no room in the file.
const MAX_PAGE_TEXTS: u64 = 1 << 26;

pub(super) fn reader(
    file: File,
    metadata: &ArrowReaderMetadata,
    batch_rows: usize,
) -> Result<ParquetRecordBatchReader> {
    let fields = Some(metadata.schema().fields());
    let levels = parquet_to_arrow_field_levels(metadata.parquet_schema(), ProjectionMask::all(), fields)?;
    let groups = Groups { file: Arc::new(file), metadata: metadata.metadata().clone() };
    ParquetRecordBatchReader::try_new_with_row_groups(&levels, &groups, batch_rows.min(groups.num_rows()).max(1), None)
}

#[derive(Clone)]
struct Groups {
    file: Arc<File>,
    metadata: Arc<ParquetMetaData>,
}

impl RowGroups for Groups {
    fn num_rows(&self) -> usize {
        self.row_groups().map(|group| group.num_rows() as usize).fold(0, usize::saturating_add)
    }

    fn column_chunks(&self, column: usize) -> Result<Box<dyn PageIterator>> {
        Ok(Box::new(Chunks { groups: self.clone(), column, unread: 0..self.metadata.num_row_groups() }))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(self.metadata.row_groups().iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

/// One column's part of each row group.
struct Chunks {
    groups: Groups,
    column: usize,
    unread: Range<usize>,
}

impl PageIterator for Chunks {}

impl Iterator for Chunks {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        let group = self.groups.metadata.row_group(self.unread.next()?);
        let chunk = group.column(self.column);
        let pages = SerializedPageReader::new(self.groups.file.clone(), chunk, group.num_rows() as usize, None);
        Some(pages.map(|pages| Box::new(Checked { pages, column: chunk.column_descr_ptr() }) as _))
    }
}

struct Checked {
    pages: SerializedPageReader<File>,
    column: ColumnDescPtr,
}

impl Iterator for Checked {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Checked {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.pages.get_next_page()? {
            Some(page) if !holds_its_values(&page, &self.column) => {
                Err(ParquetError::General("a page claims more values than it holds".to_owned()))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.pages.at_record_boundary()
    }
}

fn holds_its_values(page: &Page, column: &ColumnDescriptor) -> bool {
    let claimed = u64::from(page.num_values());
    let runs_of_lengths = match page.encoding() {
        // Each entry takes a bit at least.
        _ if page.is_dictionary_page() => return claimed <= 8 * page.buffer().len() as u64,
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
        Encoding::DELTA_BYTE_ARRAY => 2,
        _ => return true,
    };
    let Some(mut values) = after_levels(page, column) else { return false };
    // A page of nulls may have nothing more.
    values.0.is_empty() || (0..runs_of_lengths).all(|_| skip_deltas(&mut values, claimed.min(MAX_PAGE_TEXTS)).is_some())
}

fn after_levels<'a>(page: &'a Page, column: &ColumnDescriptor) -> Option<Cursor<'a>> {
    let mut bytes = Cursor(page.buffer());
    match page {
        Page::DataPage { num_values, rep_level_encoding, def_level_encoding, .. } => {
            let levels = [(column.max_rep_level(), rep_level_encoding), (column.max_def_level(), def_level_encoding)];
            for (highest, encoding) in levels.into_iter().filter(|(highest, _)| *highest > 0) {
                let length = match encoding {
                    Encoding::RLE => u32::from_le_bytes(bytes.take(4)?.try_into().ok()?).into(),
                    _ => (u64::from(*num_values) * u64::from(highest.ilog2() + 1)).div_ceil(8),
                };
                bytes.take(length)?;
            }
        }
        Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
            bytes.take(u64::from(*rep_levels_byte_len) + u64::from(*def_levels_byte_len))?;
        }
        Page::DictionaryPage { .. } => {}
    }
    Some(bytes)
}

/// Passes over a run of delta-packed numbers. None if it claims more than `most`, or its blocks are not there.
fn skip_deltas(bytes: &mut Cursor, most: u64) -> Option<()> {
    let (block_size, miniblocks, count, _first) = (bytes.varint()?, bytes.varint()?, bytes.varint()?, bytes.varint()?);
    let mut left = Some(count).filter(|count| *count <= most)?.saturating_sub(1);
    while left > 0 {
        let (_least, widths) = (bytes.varint()?, bytes.take(miniblocks)?);
        let miniblock_size = block_size.checked_div(miniblocks)?;
        for width in widths {
            if left > 0 {
                // Some writers do not pad the last one.
                let length = miniblock_size.checked_mul(u64::from(*width))? / 8;
                bytes.take(length.min(bytes.0.len() as u64))?;
                left = left.saturating_sub(miniblock_size);
            }
        }
    }
    Some(())
}
