//! Some rows of text, with no allocation for each cell.

/// Where a cell starts and ends in a text.
pub(super) type Span = (u32, u32);

#[derive(Debug, Default)]
pub(crate) struct Batch {
    text: String,
    /// Where each cell starts and ends in `text`, row after row.
    cells: Vec<Span>,
    /// Where each row ends in `cells`.
    row_ends: Vec<u32>,
    width: usize,
}

impl Batch {
    pub fn push_row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        let first = self.cells.len();
        for cell in cells {
            let start = self.text.len() as u32;
            self.text.push_str(cell.as_ref());
            self.cells.push((start, self.text.len() as u32));
        }
        self.width = self.width.max(self.cells.len() - first);
        self.row_ends.push(self.cells.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.row_ends.len()
    }

    /// The number of cells in the widest row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One cell for each row; empty where a row is too short.
    pub fn column(&self, position: usize) -> impl Iterator<Item = &str> {
        self.column_from(position, 0)
    }

    #[inline(always)]
    pub fn column_from(&self, position: usize, first_row: usize) -> impl Iterator<Item = &str> {
        let mut row_start = first_row.checked_sub(1).map_or(0, |before| self.row_ends[before] as usize);
        self.row_ends[first_row..].iter().map(move |row_end| {
            let row = &self.cells[std::mem::replace(&mut row_start, *row_end as usize)..*row_end as usize];
            row.get(position).map_or("", |(start, end)| &self.text[*start as usize..*end as usize])
        })
    }
}

/// Builds a batch around a text that is still being cut, so that the text is never copied.
pub(super) struct Draft {
    /// Its text has only the cells that the source does not spell out. They will follow the source.
    batch: Batch,
    source_bytes: u32,
}

impl Draft {
    /// Takes over the memory of `spent`, and returns its emptied text for another use.
    pub fn new(mut spent: Batch, source_bytes: usize) -> (Self, String) {
        let mut text = std::mem::take(&mut spent.text);
        text.clear();
        spent.cells.clear();
        spent.row_ends.clear();
        spent.width = 0;
        (Self { batch: spent, source_bytes: source_bytes as u32 }, text)
    }

    /// A span past the end of the source is one of `rewritten`.
    pub fn push_spans(&mut self, spans: &[Span], rewritten: &str) {
        let batch = &mut self.batch;
        if rewritten.is_empty() {
            batch.cells.extend_from_slice(spans);
        } else {
            let shift = batch.text.len() as u32;
            let moved = |&(start, end): &Span| {
                if end > self.source_bytes { (start + shift, end + shift) } else { (start, end) }
            };
            batch.cells.extend(spans.iter().map(moved));
            batch.text.push_str(rewritten);
        }
        batch.width = batch.width.max(spans.len());
        batch.row_ends.push(batch.cells.len() as u32);
    }

    pub fn push_row(&mut self, cells: &[String]) {
        let first = self.batch.cells.len();
        self.batch.push_row(cells);
        for (start, end) in &mut self.batch.cells[first..] {
            *start += self.source_bytes;
            *end += self.source_bytes;
        }
    }

    /// The number of cells, were every row as wide as the widest, and at least `width`.
    pub fn area(&self, width: usize) -> usize {
        self.batch.len() * self.batch.width.max(width)
    }

    pub fn finish(self, mut source: String) -> Batch {
        source.push_str(&self.batch.text);
        Batch { text: source, ..self.batch }
    }
}
