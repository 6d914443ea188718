//! Some rows of text, with no allocation for each cell.

#[derive(Debug, Default)]
pub(crate) struct Batch {
    text: String,
    /// Where each cell starts and ends in `text`, row after row.
    cells: Vec<(u32, u32)>,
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
        let mut row_start = 0;
        self.row_ends.iter().map(move |row_end| {
            let row = &self.cells[std::mem::replace(&mut row_start, *row_end as usize)..*row_end as usize];
            row.get(position).map_or("", |(start, end)| &self.text[*start as usize..*end as usize])
        })
    }
}
