//! CSV and its relatives.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{OnceLock, mpsc};

use assay_contracts::reading::{Dialect, ReadOptions};

use super::encoding::{Charset, Guess};
use super::layout::{self, Layout};
use super::sample::{Sample, usual_width};
use super::sieve::Sieve;
use super::stream::{Stream, TextFile};
use super::syntax::{Given, Syntax};
use super::{BATCH_CELLS, Batch, Draft, MAX_COLUMNS, Source, notes, signature, sniff, too_wide, totals, unusable};
use crate::{Result, counted};

/// The sample grows past one chunk, up to this size, until it has this many lines.
const SAMPLE_BYTES: usize = 4 << 20;
const SAMPLE_LINES: u64 = 20;
/// A batch is a chunk of the file, unless its rows are much shorter than the header.
const MAX_BATCH_AREA: usize = 4 * BATCH_CELLS;
/// So many control characters are strays, however short the file.
const STRAY_CONTROLS: usize = 4;

pub(crate) struct Delimited {
    file: TextFile,
    syntax: Syntax,
    layout: Layout,
    layout_notes: Vec<String>,
    /// Where the footer starts, if the user counted its lines.
    footer_start: Option<u64>,
    /// The lines of the rows that hold sums.
    totals: OnceLock<Vec<u64>>,
    /// Known after a scan.
    footer_lines: OnceLock<u64>,
}

impl Delimited {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        Self::new(path, options, false)
    }

    /// For a sheet written as CSV. Lines are counted as its rows, also where a cell holds line ends.
    pub fn open_sheet(path: &Path, options: &ReadOptions) -> Result<Self> {
        Self::new(path, options, true)
    }

    fn new(path: &Path, options: &ReadOptions, is_sheet: bool) -> Result<Self> {
        let mut given = Given::new(options)?;
        let head = crate::read::head_of(path)?;
        let named = options.encoding.as_deref().map(|label| Charset::named(label, &head)).transpose()?;
        let guess = named.or_else(|| Charset::of_head(&head)).map(|charset| Guess { charset, doubtful: false });
        let file =
            TextFile { path: path.to_owned(), is_sheet, guess: guess.map_or_else(OnceLock::new, OnceLock::from) };

        let declared = sniff::declared_delimiter(Stream::open(&file, None, 1)?.sample(0, 0)?.text);
        let has_preface = declared.is_some() && options.skip_lines != Some(0);
        let first_line = 1 + options.skip_lines.map_or(u64::from(has_preface), u64::from);
        given.delimiter = given.delimiter.or(declared);
        let syntax = Syntax { counts_rows: is_sheet, ..Self::find_syntax(&file, first_line, &given)? };

        let mut stream = Stream::open(&file, Some(syntax.delimiter.spelling()), first_line)?;
        let sample = stream.sample(SAMPLE_LINES, SAMPLE_BYTES)?;
        let lines = sample.lines(&syntax);
        if lines.iter().any(|line| line.cells.len() > MAX_COLUMNS) {
            return Err(too_wide());
        }
        let is_blank = sample.text.chars().all(|c| c.is_whitespace() || ",;|\"".contains(c));
        let layout = layout::find(&lines, options).filter(|_| !is_blank).ok_or_else(|| match options.skip_lines {
            Some(count @ 1..) => {
                unusable(format!("has no table after {}. Lower --skip-lines.", counted(count.into(), "line")))
            }
            _ if sample.ended => unusable("is empty. Export the table again, with a header and its rows."),
            _ => unusable("does not start with a table. Pass over what is above the header with --skip-lines."),
        })?;
        if options.header_lines.is_some_and(|count| count > 1)
            && lines.last().is_some_and(|last| last.number < layout.data_start)
        {
            return Err(unusable("has no rows near its start below so long a header. Lower --header-lines."));
        }
        let layout_notes = notes::on_layout(&layout, has_preface, options.header_lines.is_some());
        let (totals, footer_lines) = Default::default();
        let mut table = Self { file, syntax, layout, layout_notes, footer_start: None, totals, footer_lines };
        table.footer_start = options.footer_lines.map(|count| table.start_of_last(count as usize)).transpose()?;
        Ok(table)
    }

    fn find_syntax(file: &TextFile, first_line: u64, given: &Given) -> Result<Syntax> {
        let mut stream = Stream::open(file, None, first_line)?;
        let sample = stream.sample(SAMPLE_LINES, SAMPLE_BYTES)?;
        // Files are padded with NULs, and ASCII has a separator of its own for rows.
        let text = sample.text.trim_end_matches('\0');
        let text = if text.contains('\x1f') { text.replace('\x1e', "\n") } else { text.to_owned() };
        let sample = Sample { text: &text, ..sample };
        let syntax = sniff::sniff(sample, given);
        if given.delimiter.is_none() {
            let widths = || sample.lines(&syntax).into_iter().map(|line| line.cells.len());
            let cut_by_control = syntax.delimiter.spelling() == "\x01" && usual_width(widths()).is_some();
            let text = if cut_by_control { text.replace('\x01', ",") } else { text };
            let strays = if text.contains(['\n', '\r']) { STRAY_CONTROLS } else { 0 };
            signature::refuse_other_text(&text.replacen(|c| matches!(c, '\0'..='\x08'), "", strays))?;
        }
        Ok(syntax)
    }

    fn rows(&self) -> Result<Stream<'_>> {
        Stream::open(&self.file, Some(self.syntax.delimiter.spelling()), self.layout.data_start)
    }

    /// The line where the last `count` rows with text start.
    fn start_of_last(&self, count: usize) -> Result<u64> {
        if count == 0 {
            return Ok(u64::MAX);
        }
        let mut last = VecDeque::new();
        self.rows()?.each_row(&self.syntax, |row| {
            last.extend(row.filled().next().map(|_| row.line));
            last.drain(..last.len().saturating_sub(count + 1));
        })?;
        let start = last.get(1).copied().filter(|_| last.len() > count);
        start.ok_or_else(|| {
            unusable(format!("has no rows above its last {}. Lower --footer-lines.", counted(count as u64, "line")))
        })
    }

    fn adds_up(&self, line: u64) -> Result<bool> {
        let totals = match self.totals.get() {
            Some(totals) => totals,
            None => {
                let found = totals::audit(self.rows()?, &self.syntax)?;
                self.totals.get_or_init(|| found)
            }
        };
        Ok(totals.binary_search(&line).is_ok())
    }

    /// `exchange` takes a batch and gives one to fill next, or None to stop.
    fn cut_batches(&self, mut exchange: impl FnMut(Batch) -> Option<Batch>) -> Result<Vec<String>> {
        let (mut stream, mut spent) = (self.rows()?, Batch::default());
        let adds_up = |line| self.adds_up(line);
        let mut sieve = Sieve::new(&self.layout, self.syntax.delimiter.spelling(), self.footer_start, &adds_up);
        while stream.fill()? {
            let (mut draft, spare) = Draft::new(spent, stream.text_bytes());
            while draft.area(self.layout.width) < MAX_BATCH_AREA
                && let Some(row) = stream.next_row(&self.syntax)?
            {
                sieve.push(row, &mut draft)?;
            }
            let batch = draft.finish(stream.take_text(spare));
            let Some(next) = (if batch.len() == 0 { Some(batch) } else { exchange(batch) }) else {
                return Ok(Vec::new());
            };
            spent = next;
        }
        let (mut draft, spare) = Draft::new(spent, 0);
        let tally = sieve.finish(&mut draft)?;
        if draft.area(1) > 0 {
            exchange(draft.finish(spare));
        }
        self.footer_lines.get_or_init(|| tally.footer_lines());
        let notes = self.layout_notes.iter().cloned().chain(tally.notes());
        Ok(notes.chain(notes::on_text(&self.file, stream.repairs)).collect())
    }
}

impl Source for Delimited {
    /// The footer, and the encoding of a file that starts as ASCII, are known only after a scan.
    fn dialect(&self) -> Dialect {
        Dialect {
            delimiter: self.syntax.delimiter.spelling().to_owned(),
            quote: self.syntax.quote.map(|quote| char::from(quote).to_string()),
            escape: Some(self.syntax.escape),
            encoding: self.file.charset().name(),
            skip_lines: (self.layout.start - 1) as u32,
            header_lines: self.layout.header_lines as u32,
            footer_lines: self.footer_lines.get().map_or(0, |lines| *lines as u32),
            ..Dialect::default()
        }
    }

    fn header(&self) -> &[String] {
        &self.layout.names
    }

    /// A thread of its own reads and cuts the next batches while `visit` works.
    fn scan(&self, visit: &mut (dyn FnMut(&Batch) -> Result<()> + Send)) -> Result<Vec<String>> {
        std::thread::scope(|scope| {
            let (send, ready) = mpsc::sync_channel(2);
            let (give_back, spent) = mpsc::channel();
            let exchange = move |batch| send.send(batch).ok().map(|()| spent.try_recv().unwrap_or_default());
            let cutter = scope.spawn(|| self.cut_batches(exchange));
            for batch in ready {
                visit(&batch)?;
                // This fails only when the cutter has finished.
                give_back.send(batch).ok();
            }
            cutter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
