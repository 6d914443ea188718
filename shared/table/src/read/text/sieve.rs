//! Keeps the data rows below the header, and counts everything else.

use std::collections::BTreeSet;

use super::Draft;
use super::cut::{Marks, Row};
use super::layout::Layout;
use super::notes::{Lines, Tally};
use super::sample::{Line, Shape, is_rule, starts_comment};
use super::totals;
use crate::Result;

/// A longer run of footer-like rows is data.
const MAX_HELD_ROWS: usize = 40;
/// In a lone column, a blank line between rows is a missing value, up to this many in a run.
const MAX_MISSING_RUN: u64 = 10_000;

/// Answers whether the row on a line holds the sums of rows above it.
pub(super) type Auditor<'a> = &'a dyn Fn(u64) -> Result<bool>;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A footer if no data follows, and a title if a header does.
    Remark,
    /// It has the label of a total, and does not add up.
    Labelled,
    /// It has only numbers, and none in the first column.
    Bare,
    Total,
    /// It starts a second table, if values follow.
    Header,
}

struct Held {
    line: Line,
    role: Role,
    after_gap: bool,
}

pub(super) struct Sieve<'a> {
    layout: &'a Layout,
    delimiter: &'a str,
    adds_up: Auditor<'a>,
    /// The line where the footer starts, if the user counted it. Then nothing else is taken for one.
    footer_start: Option<u64>,
    /// The number of cells up to the last that has a name.
    named: usize,
    /// Rows that are data only if more data follows.
    held: Vec<Held>,
    /// The run of blank lines just passed: its first line and its length.
    blanks: (u64, u64),
    /// A blank line has come since the last row that was kept.
    after_gap: bool,
    /// Rows that were kept: in all, after a gap, and although they looked like remarks.
    kept: u64,
    kept_after_gap: u64,
    kept_remarks: u64,
    tally: Tally,
}

impl<'a> Sieve<'a> {
    pub fn new(layout: &'a Layout, delimiter: &'a str, footer_start: Option<u64>, adds_up: Auditor<'a>) -> Self {
        Self {
            layout,
            delimiter,
            adds_up,
            footer_start,
            named: layout.names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1),
            held: Vec::new(),
            blanks: (0, 0),
            after_gap: false,
            kept: 0,
            kept_after_gap: 0,
            kept_remarks: 0,
            tally: Tally::default(),
        }
    }

    pub fn push(&mut self, row: Row, draft: &mut Draft) -> Result<()> {
        let Some(first) = row.filled().next() else {
            self.blanks = (if self.blanks.1 == 0 { row.line } else { self.blanks.0 }, self.blanks.1 + 1);
            self.after_gap = true;
            return Ok(());
        };
        let in_footer = self.footer_start.is_some_and(|start| row.line >= start);
        let judged = self.footer_start.is_none();
        let is_aside = judged && self.is_aside(row, first);
        self.end_blanks((self.layout.width == 1 && !in_footer && !is_aside).then_some(draft));
        if let Some((_, lines)) = &mut self.tally.second_table {
            lines.add(row.line);
        } else if in_footer {
            self.tally.footers.add(row.line);
        } else if !judged {
            self.keep(row, draft);
        } else if is_aside {
            self.tally.asides.add(row.line);
        } else if self.repeats_header(row) {
            self.tally.repeated_headers.add(row.line);
            while let Some(title) = self.held.pop_if(|held| held.role == Role::Remark && held.after_gap) {
                self.tally.asides.add(title.line.number);
            }
            self.release(draft);
            self.after_gap = false;
        } else if self.held.last().is_some_and(|last| self.heads_a_table(last, row)) {
            self.start_second_table(row.line, draft)?;
        } else if let Some(role) = self.role(row, first)? {
            if self.held.len() == MAX_HELD_ROWS {
                self.release(draft);
            }
            self.held.push(Held { line: Line::new(row), role, after_gap: self.after_gap });
        } else {
            self.release(draft);
            self.keep(row, draft);
        }
        Ok(())
    }

    pub fn finish(mut self, draft: &mut Draft) -> Result<Tally> {
        self.end_blanks(None);
        self.end_table(draft)?;
        Ok(self.tally)
    }

    /// The blank lines become rows of `draft`, if there is one.
    fn end_blanks(&mut self, draft: Option<&mut Draft>) {
        let (first, length) = std::mem::take(&mut self.blanks);
        match draft.filter(|_| length <= MAX_MISSING_RUN) {
            Some(draft) => (0..length).for_each(|_| draft.push_spans(&[], "")),
            None => (first..first + length).for_each(|line| self.tally.empty.add(line)),
        }
    }

    /// A comment or a drawn line. `#12` or `#N/A` may well start a row.
    fn is_aside(&self, row: Row, first: &str) -> bool {
        if !starts_comment(first) {
            let drawn = !first.starts_with(|sign: char| sign.is_ascii_alphanumeric()) && is_rule(row.filled());
            return drawn && (self.layout.width > 1 || first == "```");
        }
        let spaced = first.trim_start_matches(['#', '/']).chars().next().is_none_or(|next| next == ' ');
        let at_start = row.cells().next().is_some_and(starts_comment) && !self.repeats_header(row);
        let misfit = self.layout.width > 1 && row.width() != self.layout.width;
        let misplaced = self.layout.columns.typed(0).is_some() && first.len() > 1;
        at_start && ((misfit && (spaced || row.width() == 1)) || (spaced && (self.layout.commented || misplaced)))
    }

    fn repeats_header(&self, row: Row) -> bool {
        // Files that were joined end to end keep their byte order marks.
        let plain = |cell: &'_ str, name: &'_ str| {
            cell.strip_prefix('\u{feff}').map_or(cell, |rest| rest.trim_matches('"')).trim() == name.trim()
        };
        let same = |names: &Vec<String>| {
            let mut cells = row.cells();
            names.iter().all(|name| plain(cells.next().unwrap_or(""), name)) && cells.all(|cell| cell.trim().is_empty())
        };
        (self.layout.width > 1 || self.layout.columns.typed(0).is_some()) && self.layout.header_rows.iter().any(same)
    }

    /// None for a plain row.
    fn role(&self, row: Row, first: &str) -> Result<Option<Role>> {
        let layout = self.layout;
        if layout.width == 1 || (self.kept == 0 && self.held.is_empty()) {
            return Ok(None);
        }
        if totals::is_labelled(row) {
            return Ok(Some(if (self.adds_up)(row.line)? { Role::Total } else { Role::Labelled }));
        }
        if totals::is_bare(row) {
            return Ok(Some(Role::Bare));
        }
        // Where blank lines are the habit, one more means nothing.
        let apart = self.after_gap && self.kept_after_gap * 4 <= self.kept;
        let is_prose = || first.contains(' ') || !first.contains(char::is_alphanumeric);
        if row.filled().all(|cell| cell == first) && layout.usual_fill > 1 {
            let misplaced = layout.columns.typed(0).is_some();
            let leads = row.cells().next().is_some_and(|cell| !cell.is_empty());
            let telling = apart || (leads && (misplaced || (is_prose() && (row.width() == 1 || layout.width > 3))));
            let merged = row.filled().nth(1).is_some();
            let is_remark = if merged { is_prose() && layout.width > 2 } else { telling };
            return Ok((is_remark && (apart || Shape::of(first) == Shape::Words)).then_some(Role::Remark));
        }
        if !apart {
            return Ok(None);
        }
        let line = Line::new(row);
        let is_pair = line.extent() == 2 && (layout.usual_fill > 4 || first.ends_with(':'));
        Ok(if self.may_be_header(&line) { Some(Role::Header) } else { is_pair.then_some(Role::Remark) })
    }

    fn may_be_header(&self, line: &Line) -> bool {
        let (layout, is_words) = (self.layout, |shape: &Shape| matches!(shape, Shape::Words | Shape::Year));
        let misplaced = layout.columns.beside(line).filter(|(_, shape, typed)| *shape == Shape::Words && typed.pure);
        let misplaced: BTreeSet<&str> = misplaced.map(|(cell, ..)| cell).collect();
        let enough = misplaced.len() > 1 || self.kept_after_gap == 0 || !self.held.is_empty();
        let ragged = self.tally.short.count + self.tally.long.count > 0;
        let other_width = self.named > 0 && !ragged && line.cells.len() != layout.width && !line.has_values();
        line.shapes().iter().filter(|shape| is_words(shape)).count() == line.filled.min(line.shapes().len())
            && line.shapes().contains(&Shape::Words)
            && enough
            && ((!misplaced.is_empty() && layout.columns.are_named_by(line)) || other_width)
    }

    /// Whether `row` is the first of a table under `last`.
    fn heads_a_table(&self, last: &Held, row: Row) -> bool {
        let header = &last.line;
        let same_width = row.width() == header.cells.len();
        last.role == Role::Header
            && header.next_number() == row.line
            && ((same_width && row.width() != self.layout.width) || {
                let line = Line::new(row);
                line.has_values() && line.extent() <= header.cells.len() && header.filled * 2 > line.filled
            })
    }

    fn start_second_table(&mut self, line: u64, draft: &mut Draft) -> Result<()> {
        let is_title = |held: &Held| held.role == Role::Header || (held.role == Role::Remark && held.after_gap);
        let start = self.held.iter().rposition(|held| !is_title(held)).map_or(0, |last| last + 1);
        let (mut lines, mut header) = (Lines::default(), line);
        for held in self.held.drain(start..) {
            header = held.line.number;
            lines.add(header);
        }
        lines.add(line);
        self.tally.second_table = Some((header, lines));
        self.end_table(draft)
    }

    /// No data follows, so the held rows are a footer, back to the last that looks like data.
    fn end_table(&mut self, draft: &mut Draft) -> Result<()> {
        let mut start = self.held.len();
        while let Some(held) = start.checked_sub(1).map(|at| &self.held[at]) {
            let after_total = self.held[..start - 1].iter().any(|held| held.role == Role::Total);
            let is_footer = match held.role {
                Role::Total => true,
                Role::Remark => held.after_gap || after_total || self.reads_as_remark(&held.line),
                Role::Header => held.line.filled * 2 <= self.layout.usual_fill,
                Role::Bare => (self.adds_up)(held.line.number)?,
                Role::Labelled => held.after_gap || after_total || self.is_unlike_data(&held.line),
            };
            if !is_footer {
                break;
            }
            start -= 1;
        }
        self.held.drain(start..).for_each(|held| self.tally.footers.add(held.line.number));
        self.release(draft);
        Ok(())
    }

    /// A name with nothing beside it is a row, and so is a line like others that were.
    fn reads_as_remark(&self, line: &Line) -> bool {
        let text = line.cell(0);
        let is_sentence = text.split(' ').count() > 3 || text.contains(':') || !text.starts_with(char::is_alphanumeric);
        let misplaced = self.layout.columns.typed(0).is_some();
        line.cells.len() == 1 || (self.kept_remarks == 0 && (is_sentence || misplaced || line.filled > 1))
    }

    /// Whether a row with a total's label has it where values belong, or leaves out most of what rows have.
    fn is_unlike_data(&self, line: &Line) -> bool {
        let words = line.shapes().iter().filter(|shape| **shape == Shape::Words).count();
        let misplaced = self.layout.columns.beside(line).any(|(cell, ..)| totals::is_label(cell));
        let is_grand = line.entries().any(|(_, cell)| cell.eq_ignore_ascii_case("grand total") || cell.ends_with(':'));
        let thin = line.filled + 1 < self.layout.usual_fill || line.filled == 1;
        let one_word = line.entries().any(|(_, cell)| totals::is_label(cell) && !cell.contains(' '));
        words == 1 && (misplaced || is_grand || (thin && one_word && self.tally.kept_totals.count == 0))
    }

    /// Data follows the held rows, so they are data too, unless they add up.
    fn release(&mut self, draft: &mut Draft) {
        if self.held.is_empty() {
            return;
        }
        for Held { line, role, .. } in std::mem::take(&mut self.held) {
            match role {
                Role::Total => {
                    self.tally.totals.add(line.number);
                    continue;
                }
                Role::Labelled if is_only_a_label(&line) => self.tally.kept_totals.add(line.number),
                Role::Remark => self.kept_remarks += 1,
                _ => {}
            }
            self.count(line.number, line.marks, line.cells.len(), line.extent() > self.layout.width);
            draft.push_row(&line.cells);
        }
    }

    fn keep(&mut self, row: Row, draft: &mut Draft) {
        let (width, marks) = (self.layout.width, row.record.marks);
        let long = row.width() > width && row.cells().skip(width).any(|cell| !cell.trim().is_empty());
        self.count(row.line, marks, row.width(), long);
        if marks.inner_lines > 0 && width > 1 {
            let delimiters: usize = row.cells().map(|cell| cell.matches(self.delimiter).count()).sum();
            if delimiters == marks.inner_lines as usize * (width - 1)
                && (width > 3 || marks.inner_lines > 2 || self.delimiter != ",")
            {
                self.tally.swallowing.add(row.line);
            }
        }
        self.kept_after_gap += u64::from(std::mem::take(&mut self.after_gap));
        draft.push_spans(&row.record.spans, &row.record.rewritten);
    }

    fn count(&mut self, line: u64, marks: Marks, cells: usize, long: bool) {
        self.kept += 1;
        let tally = &mut self.tally;
        for (seen, lines) in [
            (cells < self.named, &mut tally.short),
            (long, &mut tally.long),
            (marks.stray_quote, &mut tally.stray_quotes),
            (marks.bare_quote, &mut tally.bare_quotes),
            (marks.formula, &mut tally.formulas),
        ] {
            if seen {
                lines.add(line);
            }
        }
    }
}

/// Numbers and a total's label, with no other words: worth a note, where `Total Recall` among other text is not.
fn is_only_a_label(line: &Line) -> bool {
    line.has_values() && line.shapes().iter().filter(|shape| **shape == Shape::Words).count() == 1
}
