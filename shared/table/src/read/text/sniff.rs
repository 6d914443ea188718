//! Works out the delimiter and the quoting from the start of a file.

use std::collections::BTreeMap;

use assay_contracts::reading::Escape;

use super::aligned;
use super::cut::Row;
use super::sample::{Sample, Shape, is_rule, starts_comment, usual_width};
use super::syntax::{Delimiter, Given, Syntax};

const ROWS: usize = 300;
/// Past this many cells, a few rows are enough.
const CELLS: usize = 20_000;
const FEW_ROWS: usize = 40;
/// The cells of each row whose content is judged.
const JUDGED_CELLS: usize = 12;
/// A tie goes to the earlier one.
const USUAL: [&str; 4] = [",", ";", "\t", "|"];
/// These are more often part of a value, so they must cut nearly every row alike.
const RARE: [&str; 12] = ["\x1f", "\x01", "^", "~", ":", "#", "¦", "§", "，", "；", "=", ", "];
const RARE_PRIOR: f64 = 0.8;

/// The delimiter that an Excel `sep=;` line declares.
pub(super) fn declared_delimiter(text: &str) -> Option<String> {
    let line = text.split(['\n', '\r']).next()?.trim_start_matches('"');
    let mut rest = line.get(..4).filter(|start| start.eq_ignore_ascii_case("sep=")).map(|_| line[4..].chars())?;
    let delimiter = rest.next().filter(|mark| !mark.is_alphanumeric() && *mark != '"')?;
    match (delimiter, rest.as_str()) {
        ('\\', "t") => Some("\t".to_owned()),
        _ => rest.all(|mark| mark == delimiter || "\",; ".contains(mark)).then(|| delimiter.to_string()),
    }
}

pub(super) fn sniff(sample: Sample, given: &Given) -> Syntax {
    let sample = Sample { text: after_comments(sample.text), ..sample };
    let lines = sample.text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let lines: Vec<&str> = lines.filter(|line| !is_rule([*line].into_iter())).take(ROWS).collect();
    let fallback = given.delimiter.clone().map_or(Delimiter::None, Delimiter::Text);
    let mut best: Option<(f64, Syntax, Fit)> = None;
    for (delimiter, prior) in candidates(&lines, given) {
        let (syntax, fit) = best_quoting(sample, delimiter, given);
        let plausible = given.delimiter.is_some() || fit.is_plausible(&syntax.delimiter, &lines);
        let score = if plausible { prior * fit.score() } else { 0.0 };
        if score > best.as_ref().map_or(0.0, |best| best.0) {
            best = Some((score, syntax, fit));
        }
    }
    let (mut syntax, fit) = best.map_or_else(|| best_quoting(sample, fallback, given), |best| (best.1, best.2));
    syntax.padded = given.delimiter.is_none() && fit.spaced > 0 && fit.unspaced == 0;
    let count = |byte| memchr::memchr_iter(byte, sample.text.as_bytes()).count();
    let lone_returns = count(b'\r') - sample.text.matches("\r\n").count();
    if lone_returns * 4 < count(b'\n') {
        syntax.return_needs_cells = fit.width;
    }
    syntax
}

/// Leaves the last comment, which may be the header.
fn after_comments(text: &str) -> &str {
    let (mut last, mut at) = (0, 0);
    for line in text.split_inclusive(['\n', '\r']) {
        if starts_comment(line) {
            last = at;
        } else if !line.trim().is_empty() {
            return &text[last..];
        }
        at += line.len();
    }
    text
}

/// Each with a weight for how likely it is beforehand.
fn candidates(lines: &[&str], given: &Given) -> Vec<(Delimiter, f64)> {
    let text = |text: &str| Delimiter::Text(text.to_owned());
    let mut spaces = vec![(Delimiter::Blanks, RARE_PRIOR), (text(" "), RARE_PRIOR - 0.01)];
    // Titles and remarks are not lined up with the table. Where every line has as many words, blanks are enough.
    let table: Vec<&str> = lines.iter().copied().skip_while(|line| !line.trim().contains("  ")).collect();
    let body = table.iter().rposition(|line| line.trim().contains("  ")).map_or(0, |last| last + 1);
    let words = |line: &&str| line.split_whitespace().count();
    if body * 3 >= lines.len() * 2 && table[..body].iter().any(|line| words(line) != words(&table[0])) {
        // A first line with no padding is the header if it has a word for each column, and otherwise a title.
        let whole = aligned::column_starts(lines).filter(|starts| words(&lines[0]) == starts.len() + 1);
        let aligned = aligned::column_starts(&table[..body]).into_iter().chain(whole).max_by_key(Vec::len);
        spaces.extend(aligned.map(|starts| (Delimiter::Aligned(starts), RARE_PRIOR + 0.02)));
    }
    match given.delimiter.as_deref() {
        Some(" ") => return spaces,
        Some(_) => return Vec::new(),
        None if is_one_column_of_values(lines) => return Vec::new(),
        None => {}
    }
    let mut all: Vec<_> = USUAL.map(|mark| (text(mark), 1.0)).into();
    all.extend(RARE.map(|mark| (text(mark), if mark < " " { 1.0 } else { RARE_PRIOR })));
    // It must beat its own characters, which cut the same rows into more cells.
    all.extend(commonest_run(lines).map(|run| (text(run), 1.12 * if run.contains('|') { 1.0 } else { RARE_PRIOR })));
    all.extend(spaces);
    let quote = given.quote.flatten();
    all.retain(|(delimiter, _)| {
        let mark = delimiter.spelling();
        let share = if USUAL.contains(&mark) { 0 } else { lines.len() / 4 };
        lines.iter().filter(|line| line.contains(mark)).count() > share && !mark.bytes().any(|byte| Some(byte) == quote)
    });
    all
}

/// A delimiter of several signs, such as `||` or `~|~`.
fn commonest_run<'a>(lines: &[&'a str]) -> Option<&'a str> {
    let mut counts = BTreeMap::new();
    let runs = lines.iter().take(FEW_ROWS).flat_map(|line| line.split(|mark| !"|~^:#@$*!<>".contains(mark)).take(1000));
    for run in runs.filter(|run| (2..=5).contains(&run.len())) {
        *counts.entry(run).or_insert(0) += 1;
    }
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(run, _)| run)
}

/// Under a header with no delimiter, `1,5` is a number and `12:30` a time, and not two cells.
fn is_one_column_of_values(lines: &[&str]) -> bool {
    let is_value = |line: &&str| match Shape::of(line) {
        Shape::Number => !line.trim().contains(' '),
        Shape::Address => !line.contains([',', ';', '\t', '|']),
        shape => shape != Shape::Words,
    };
    lines.len() > 1 && !lines[0].contains([',', ';', '\t', '|']) && lines[1..].iter().all(is_value) && {
        // `a:b` above `1:2` is a table after all.
        !(lines[0].contains(':') && Shape::of(lines[0]) == Shape::Words)
    }
}

/// The usual quoting stays unless another fits better.
fn best_quoting(sample: Sample, delimiter: Delimiter, given: &Given) -> (Syntax, Fit) {
    let spelling = delimiter.spelling().to_owned();
    let usual = Syntax::new(delimiter);
    let (quote, escape) = (given.quote.unwrap_or(usual.quote), given.escape.unwrap_or(usual.escape));
    let first = Syntax { quote, escape, ..usual };
    let mut best = (first.clone(), Fit::of(sample, &first));
    let mut others = Vec::new();
    if given.quote.is_none() && best.1.apostrophes > 0 && !spelling.contains('\'') {
        others.push(Syntax { quote: Some(b'\''), ..first.clone() });
    }
    if given.escape.is_none() && !spelling.contains('\\') {
        for syntax in others.clone().into_iter().chain([first.clone()]) {
            let escaped = |mark: &str| sample.text.contains(&format!("\\{mark}"));
            if escaped(&spelling) || syntax.quote.is_some_and(|quote| escaped(&char::from(quote).to_string())) {
                others.push(Syntax { escape: Escape::Backslash, ..syntax });
            }
        }
    }
    for syntax in others {
        let fit = Fit::of(sample, &syntax);
        if fit.quoting_score() > best.1.quoting_score() {
            best = (syntax, fit);
        }
    }
    best
}

/// How well a syntax cuts the sample.
#[derive(Default)]
struct Fit {
    /// Of each row that is not blank or a comment.
    widths: Vec<usize>,
    /// The usual width, and the rows that have it.
    width: usize,
    even_rows: usize,
    /// Rows with two cells or more that are not blank.
    paired_rows: usize,
    misquoted_rows: usize,
    cells: usize,
    quoted: usize,
    numbers: usize,
    /// Cells that start with one.
    apostrophes: usize,
    leftovers: f64,
    /// Cells after a delimiter that do, and do not, start with a space.
    spaced: usize,
    unspaced: usize,
}

impl Fit {
    fn of(sample: Sample, syntax: &Syntax) -> Self {
        let (mut fit, mut cells, mut comments) = (Self::default(), 0, Vec::new());
        sample.each_row(syntax, |row| {
            if row.unquoted(syntax.quote).next().is_some_and(starts_comment) {
                comments.push(row.width());
            } else if row.filled().next().is_some() && !is_rule(row.filled()) {
                fit.add(row, syntax);
            }
            cells += row.width();
            fit.widths.len() + comments.len() < ROWS && (cells < CELLS || fit.widths.len() < FEW_ROWS)
        });
        // So many are rows that start with a colour or a number sign.
        if comments.len() > fit.widths.len() * 4 {
            fit.paired_rows += comments.len();
            fit.widths.append(&mut comments);
        }
        (fit.width, fit.even_rows) = usual_width(fit.widths.iter().copied()).unwrap_or((1, fit.widths.len()));
        fit
    }

    fn add(&mut self, row: Row, syntax: &Syntax) {
        let marks = row.record.marks;
        self.widths.push(row.width());
        self.paired_rows += usize::from(row.filled().nth(1).is_some());
        self.misquoted_rows += usize::from(marks.stray_quote || marks.bare_quote);
        self.cells += row.width().min(JUDGED_CELLS);
        self.quoted += row.width() - row.unquoted(syntax.quote).count();
        let first = row.cells().next().map(str::as_ptr);
        for (at, cell) in row.unquoted(syntax.quote).enumerate().filter(|(_, cell)| !cell.is_empty()) {
            if Some(cell.as_ptr()) != first {
                *if cell.starts_with(' ') { &mut self.spaced } else { &mut self.unspaced } += 1;
            }
            let cell = cell.trim();
            self.apostrophes += usize::from(cell.starts_with('\'') && cell != "''");
            if at < JUDGED_CELLS {
                let is_number = is_plain_number(cell);
                self.numbers += usize::from(is_number);
                self.leftovers += if is_number { 0.0 } else { leftover(cell) };
            }
        }
    }

    fn share(&self, rows: usize) -> f64 {
        rows as f64 / self.widths.len().max(1) as f64
    }

    /// Whether the rows could be cut like this at all, rather than be one column.
    fn is_plausible(&self, delimiter: &Delimiter, lines: &[&str]) -> bool {
        let (mark, rows) = (delimiter.spelling(), self.widths.len());
        if self.width == 1 {
            return false;
        }
        if USUAL.contains(&mark) {
            let cut_rows = self.widths.iter().filter(|width| **width > 1).count();
            // One comma below a lone name is more likely prose than a table of one row.
            let repeated = self.even_rows > 1 || (mark != "," && rows == 2);
            // And so is `Byron, Ada` on every line.
            let prose = mark == "," && self.width == 2 && self.spaced >= cut_rows && self.numbers == 0;
            return self.widths[0] > 1 || (repeated && !prose && (self.share(cut_rows) >= 0.5 || self.is_block()));
        }
        let titles = self.widths.iter().take_while(|width| **width != self.width).count();
        let even = self.even_rows > 1
            && (self.even_rows + 1).min(rows - titles) * 10 >= (rows - titles) * 9
            && self.even_rows * 3 >= rows * 2
            && self.share(self.paired_rows) > 0.5;
        let is_aligned = matches!(delimiter, Delimiter::Aligned(_));
        let numeric = self.numbers * 6 >= self.cells;
        even && (titles == 0 || is_aligned || (self.width > 2 && numeric))
            && match delimiter {
                Delimiter::Aligned(_) => true,
                // Spaces separate words far more often than cells.
                _ if mark == " " => {
                    let padded = lines.iter().filter(|line| line.trim().contains("  ")).count() * 2 > lines.len();
                    let steady = self.even_rows == rows && rows > 5 && self.width > 3;
                    numeric || padded || steady || self.quoted * 6 >= self.cells
                }
                _ => mark != ":" || !lines.iter().all(|line| line.contains("://")),
            }
    }

    /// Some wide rows in a run: a table among prose.
    fn is_block(&self) -> bool {
        self.width > 2 && self.widths.windows(3).any(|run| run.iter().all(|width| *width == self.width))
    }

    /// High when rows are equally wide, and cells hold no leftovers of another syntax.
    fn quoting_score(&self) -> f64 {
        let ragged = self.widths.iter().filter(|width| **width > 1 && **width != self.width).count();
        (self.share(self.even_rows) + 0.3 * self.share(ragged))
            * (1.0 - 0.9 * self.leftovers / self.cells.max(1) as f64)
            * (1.0 - 0.4 * self.share(self.misquoted_rows))
    }

    fn score(&self) -> f64 {
        let headed = if self.widths.first() == Some(&self.width) { 1.0 } else { 0.75 };
        // A sign that only ever ends the line separates nothing, and two columns are little evidence.
        let paired = if self.paired_rows == 0 { 0.5 } else { 1.0 };
        self.quoting_score() * headed * paired * (1.0 - 0.2 / self.width as f64)
    }
}

/// `-1.5e3`, `1,5` or `1.234,50`; not `1,2,3`.
fn is_plain_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok() || (cell.contains(',') && !cell.contains(' ') && Shape::of(cell) == Shape::Number)
}

/// How strongly a cell without quotes suggests that the syntax is another, from 0 to 1.
fn leftover(cell: &str) -> f64 {
    // In prose a space follows the sign.
    let holds_tight = |mark: char| cell.split(mark).skip(1).any(|rest| !rest.starts_with(' '));
    let in_apostrophes = cell.starts_with('\'') && (cell.ends_with('\'') || cell.matches('\'').count() == 1);
    if cell.contains(['\t', '\x1f', '\x01']) || cell.starts_with('"') || cell.contains("\\\"") || cell.contains("\"\"")
    {
        1.0
    } else if holds_tight(';') || cell.contains('|') || cell.matches('"').count() > 1 && holds_tight(',') {
        0.8
    } else if holds_tight(',') || in_apostrophes {
        0.6
    } else if cell.contains(';') {
        0.3
    } else if cell.contains(',') {
        0.1
    } else {
        0.0
    }
}
