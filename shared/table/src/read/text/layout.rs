//! Tells the titles and the header from the data.

use std::collections::BTreeSet;

use assay_contracts::reading::ReadOptions;

use super::header;
use super::sample::{Columns, Line, Shape, usual_width};

const MAX_TITLE_LINES: usize = 500;
const MAX_HEADER_ROWS: usize = 5;

#[derive(Default)]
pub(super) struct Layout {
    /// Empty when the file has no header.
    pub names: Vec<String>,
    /// The header's rows as the file has them.
    pub header_rows: Vec<Vec<String>>,
    /// The first line of the header, or of the data if there is none. Lines count from 1.
    pub start: u64,
    pub data_start: u64,
    /// The rows from `start` to `data_start` that are not blank.
    pub header_lines: usize,
    /// How many of them make the names.
    pub named_lines: usize,
    /// The lines of dashes, units or descriptions.
    pub described: Vec<u64>,
    /// The line of a first row that may be one of them too, but was kept.
    pub doubtful_row: Option<u64>,
    pub width: usize,
    /// The number of cells that a row usually fills.
    pub usual_fill: usize,
    pub columns: Columns,
    /// Comments come before the table.
    pub commented: bool,
}

/// None when no line is left for a table.
pub(super) fn find(sample: &[Line], options: &ReadOptions) -> Option<Layout> {
    let all: Vec<&Line> = sample.iter().filter(|line| line.filled > 0).collect();
    let lines: Vec<&Line> = all.iter().copied().filter(|line| !line.is_rule()).collect();
    let page = Page::new(&lines)?;
    let free = options.skip_lines.is_none();
    let mut top = if free { page.first_after_titles() } else { 0 };
    let mut end = top + 1;
    if let Some(count) = options.header_lines.map(|count| count as usize) {
        // The groups above the names are among the lines that the user counted.
        top = if free { page.with_groups(top).max(end.saturating_sub(count)).min(top) } else { top };
        end = lines.len().min(top + count);
    } else if !is_data(lines[top], &lines[end..]) || page.is_grouped_by_years(top) {
        let continues = |at: usize| header::continues(lines[at - 1], lines[at], &lines[at + 1..]);
        end = (end..lines.len()).find(|at| at - top == MAX_HEADER_ROWS || !continues(*at)).unwrap_or(lines.len());
        top = page.with_groups(top);
    } else {
        while top > 0 && page.is_sparse_data(top - 1) {
            top -= 1;
        }
        end = top;
        top -= usize::from(top > 0 && page.is_thin_header(top - 1));
    }
    let (rows, below) = (&lines[top..end], &lines[end..]);
    let describes = |at: usize| at == 1 && header::only_describes(rows[0], rows[1]) || header::is_dashed(rows[at]);
    let named = (1..rows.len()).find(|at| describes(*at) || is_units(rows, *at));
    let (named, described) = rows.split_at(named.unwrap_or(rows.len()));
    let commented = lines[..top].iter().any(|line| line.is_comment());
    let names = if rows.is_empty() { Vec::new() } else { fit_names(header::join(named), below, commented) };
    let mut data_start = rows.last().map_or(lines[top].number, |last| last.next_number());
    if let Some(rule) = all.iter().find(|line| line.number == data_start && line.is_rule()) {
        data_start = rule.next_number();
    }
    let first_row = below.split_first().filter(|_| options.header_lines.is_none() && !rows.is_empty());
    let doubtful_row = first_row.filter(|(first, rest)| header::may_continue(first, rest));
    Some(Layout {
        width: if names.is_empty() { page.width } else { names.len() },
        names,
        header_rows: rows.iter().map(|row| row.cells.clone()).collect(),
        start: lines[top].number,
        data_start,
        header_lines: rows.len(),
        named_lines: named.len(),
        described: described.iter().map(|row| row.number).collect(),
        doubtful_row: doubtful_row.map(|(first, _)| first.number),
        usual_fill: page.usual_fill,
        columns: Columns::of(below),
        commented,
    })
}

/// Below a header of several rows, a last one in brackets.
fn is_units(rows: &[&Line], at: usize) -> bool {
    at > 1 && at + 1 == rows.len() && rows[at].entries().all(|(_, cell)| cell.starts_with(['[', '(']))
}

/// Lines the names up with the rows.
fn fit_names(mut names: Vec<String>, below: &[&Line], commented: bool) -> Vec<String> {
    let below = Columns::first_table(below);
    if names[0] == "#" && !below.is_empty() && below.iter().all(|row| row.cells.len() + 1 == names.len()) {
        names.remove(0);
    } else if commented && names[0].starts_with('#') && names[0].len() > 1 {
        names[0] = names[0].trim_start_matches('#').to_owned();
    }
    // R writes row labels first, and no name above them.
    let labels: BTreeSet<&str> = below.iter().map(|row| row.cell(0)).collect();
    if below.len() > 1
        && labels.len() == below.len()
        && below.iter().all(|row| row.cells.len() == names.len() + 1)
        && below.iter().any(|row| !row.cell(names.len()).is_empty())
    {
        names.insert(0, String::new());
    }
    names
}

/// The lines with text at the start of a file.
struct Page<'a> {
    lines: &'a [&'a Line],
    width: usize,
    usual_fill: usize,
}

impl<'a> Page<'a> {
    fn new(lines: &'a [&'a Line]) -> Option<Self> {
        let comments = lines.iter().take_while(|line| line.is_comment()).count();
        let body = if comments < lines.len() { &lines[comments..] } else { lines };
        let width = usual_width(body.iter().map(|line| line.cells.len())).map_or(1, |(width, _)| width);
        let mut fills: Vec<usize> = body.iter().filter(|line| line.cells.len() >= width).map(|l| l.filled).collect();
        fills.sort_unstable();
        Some(Self { lines, width, usual_fill: *fills.get(fills.len() / 2)? })
    }

    fn first_after_titles(&self) -> usize {
        let searched = self.lines.len().min(MAX_TITLE_LINES);
        let mut at = 0;
        while at < searched {
            match self.preamble(at) {
                0 if self.is_title(at) => at += 1,
                0 => return at,
                length => at += length,
            }
        }
        0
    }

    fn is_set_apart(&self, at: usize) -> bool {
        self.lines.get(at + 1).is_some_and(|next| self.lines[at].next_number() < next.number)
    }

    fn names_columns(&self, at: usize) -> bool {
        self.lines.get(at).is_some_and(|line| Columns::of(&self.lines[at + 1..]).are_named_by(line))
    }

    fn is_title(&self, at: usize) -> bool {
        let (line, Some(next)) = (self.lines[at], self.lines.get(at + 1)) else { return false };
        let (first, narrow) = (line.cell(0), line.cells.len() < self.width);
        if self.width == 1 {
            let is_prose = first.contains(' ') && self.is_set_apart(at) && !self.is_set_apart(at + 1);
            return first.starts_with("# ") && (at > 0 || next.is_comment())
                || first.starts_with("```")
                || (at < 3 && is_prose && !next.has_values() && self.names_columns(at + 1));
        }
        let is_merged = line.filled > 1 && line.is_lone() && !next.is_lone() && !next.has_values();
        let fits = line.cells.len() == self.width || (line.filled > 2 && line.extent() == next.extent());
        let is_misfit = !fits && (narrow || first != "#");
        (line.filled == 1 && !first.is_empty() && (self.usual_fill > 1 || narrow))
            || (is_merged && (first.contains(' ') || self.is_set_apart(at) || self.names_columns(at + 1)))
            || line.filled * 2 < self.usual_fill
            || (narrow && self.is_set_apart(at))
            || (first.ends_with(':') && line.filled == 2 && self.usual_fill > 2)
            || (line.is_comment() && (is_misfit || self.is_commented_out(at)))
    }

    /// A comment as wide as the table is its header, unless another header follows.
    fn is_commented_out(&self, at: usize) -> bool {
        let comments = self.lines[at..].iter().take_while(|line| line.is_comment()).count();
        let rows = self.lines.len() - at;
        comments < rows
            && if comments > 1 {
                !self.lines[at + 1].has_values() || comments * 2 < rows
            } else {
                self.names_columns(at + 1)
            }
    }

    /// The length of a block of keys and values at `at`: lines that all stop short of a header that follows them.
    fn preamble(&self, at: usize) -> usize {
        let is_thin = |line: &Line| line.cells.len() < self.width || line.extent() <= 2;
        let length = self.lines[at..].iter().take(MAX_TITLE_LINES).take_while(|line| is_thin(line)).count();
        let Some(header) = self.lines.get(at + length).filter(|_| length > 0 && self.width > 2) else { return 0 };
        let (block, rest) = (&self.lines[at..at + length], self.lines.len() - at - length);
        let apart = self.is_set_apart(at + length - 1) && !header.has_values() && header.filled >= self.usual_fill;
        let is_header = rest > 1 && (apart || (self.names_columns(at + length) && header.filled * 2 > self.width));
        if is_header && block.iter().all(|line| line.filled < header.filled) { length } else { 0 }
    }

    /// Where the header starts, with the rows of group labels above `top`.
    fn with_groups(&self, top: usize) -> usize {
        let is_group = |at: &usize| header::is_group_row(self.lines[*at], self.lines[at + 1]);
        (0..top).rev().take(MAX_HEADER_ROWS).take_while(is_group).last().unwrap_or(top)
    }

    /// Years that are merged over the names below them, and so are no data.
    fn is_grouped_by_years(&self, top: usize) -> bool {
        let only_years = self.lines[top].shapes().iter().all(|shape| *shape != Shape::Number);
        only_years && self.names_columns(top + 1) && !self.lines[top + 1].has_values()
    }

    /// A row with most cells empty, in a table with no header.
    fn is_sparse_data(&self, at: usize) -> bool {
        let line = self.lines[at];
        line.cells.len() == self.width && !self.is_set_apart(at) && is_data(line, &self.lines[at + 1..])
    }

    /// A header with most of its names left blank, or written as a comment.
    fn is_thin_header(&self, at: usize) -> bool {
        let line = self.lines[at];
        let is_title = line.filled == 1 && (self.is_set_apart(at) || line.cell(0).contains(' '));
        line.cells.len() == self.width && !is_title
    }
}

/// A row is data, not names, when it has a number or a date wherever the rows below it do; or, with no such columns,
/// when its words come again below.
fn is_data(row: &Line, below: &[&Line]) -> bool {
    let (columns, below) = (Columns::of(below), Columns::first_table(below));
    let (mut alike, mut labels) = (0, 0);
    for (at, shape) in row.shapes().iter().enumerate().filter(|(_, shape)| **shape != Shape::Nothing) {
        let Some(typed) = columns.typed(at) else { continue };
        let seen = below.iter().filter(|row| row.shapes().get(at) == Some(shape)).count();
        match shape {
            Shape::Words if typed.pure || !below.iter().any(|other| other.cell(at) == row.cell(at)) => return false,
            Shape::Words => {}
            Shape::Year if typed.usual == Shape::Number && seen * 4 < below.len() => labels += 1,
            _ if seen > 0 || (*shape, typed.usual) == (Shape::Number, Shape::Year) => alike += 1,
            Shape::Year | Shape::Date => labels += 1,
            _ => return false,
        }
    }
    if alike + labels == 0 {
        let recurs = |(at, cell): &(usize, &str)| {
            let times = below.iter().filter(|other| other.cell(*at) == *cell && other.cell(0) != row.cell(0)).count();
            times > 1 && times * 4 > below.len()
        };
        return row.entries().take(row.shapes().len()).filter(recurs).count() * 2 >= row.filled.max(2);
    }
    alike > labels && !numbers_the_columns(row, below, alike)
}

/// 0, 1, 2 or 2021, 2022, 2023, where the next row does not count like that too.
fn numbers_the_columns(row: &Line, below: &[&Line], alike: usize) -> bool {
    let counts_up = |line: &Line| {
        let numbers: Vec<i64> = line.cells.iter().filter_map(|cell| cell.trim().parse().ok()).collect();
        numbers.len() >= alike.max(2) && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
    };
    // pandas writes `,0` above one unnamed column and its row labels.
    let is_series = row.cells == ["", "0"] && below.iter().all(|line| !line.cell(0).is_empty());
    is_series || (counts_up(row) && !below.first().is_some_and(|next| counts_up(next)))
}
