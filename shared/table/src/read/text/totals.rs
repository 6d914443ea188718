//! Tells rows of totals from rows that are only called so, by adding up the rows above them.

use super::cut::Row;
use super::stream::Stream;
use super::syntax::Syntax;
use crate::typing::number;
use crate::{Result, parse_number};

/// A label is among a row's first cells that are not blank.
const LABEL_CELLS: usize = 3;
const MAX_LABEL_BYTES: usize = 80;
const SUMMED_COLUMNS: usize = 64;
/// How many places are remembered from which a subtotal may count.
const MAX_MARKS: usize = 32;

/// Whether a cell starts or ends with a word for a total or an average.
pub(super) fn is_label(cell: &str) -> bool {
    // This sees cells of every row, so it turns most away by their length or their ends.
    let is_digit = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_digit);
    if !(3..=MAX_LABEL_BYTES).contains(&cell.len())
        || (is_digit(cell.as_bytes().first()) && is_digit(cell.as_bytes().last()))
    {
        return false;
    }
    if cell.is_ascii() {
        let mut words = cell.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        return words.next().is_some_and(is_ascii_total_word) || words.next_back().is_some_and(is_ascii_total_word);
    }
    let mut words = cell.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty());
    words.next().is_some_and(is_total_word) || words.next_back().is_some_and(is_total_word)
}

fn is_ascii_total_word(word: &[u8]) -> bool {
    const ASCII: &[&str] = &[
        "total",
        "totals",
        "subtotal",
        "subtotals",
        "sum",
        "overall",
        "average",
        "mean",
        "totale",
        "totali",
        "subtotale",
        "totaux",
        "totales",
        "totais",
        "totaal",
        "subtotaal",
        "totalt",
        "summe",
        "gesamt",
        "gesamtsumme",
        "insgesamt",
        "zwischensumme",
        "ergebnis",
        "gesamtergebnis",
        "somme",
        "suma",
        "soma",
        "summa",
        "razem",
        "celkem",
        "toplam",
        "jumlah",
    ];
    word.len() >= 3 && ASCII.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word))
}

fn is_total_word(word: &str) -> bool {
    const OTHER: &[&str] = &["итого", "итог", "всего", "разом", "σύνολο", "összesen", "yhteensä", "ogółem", "المجموع"];
    // These languages write no space before the word.
    const ENDINGS: &[&str] =
        &["合计", "总计", "小计", "汇总", "合計", "総計", "總計", "小計", "集計", "합계", "소계", "총계"];
    if word.is_ascii() {
        return is_ascii_total_word(word.as_bytes());
    }
    OTHER.iter().any(|known| known.len() == word.len() && word.chars().flat_map(char::to_lowercase).eq(known.chars()))
        || ENDINGS.iter().any(|ending| word.ends_with(ending))
}

pub(super) fn is_labelled(row: Row) -> bool {
    row.filled().take(LABEL_CELLS).any(is_label)
}

/// Numbers alone, with the first cell blank: how a sum under a column looks.
pub(super) fn is_bare(row: Row) -> bool {
    row.cells().next().is_some_and(|first| first.bytes().all(|byte| byte == b' '))
        && row.filled().all(|cell| parse_number(cell).is_some())
}

/// The lines of the rows that add up, in order. It takes a pass over the file, so it is asked only when a row looks
/// like a total.
pub(super) fn audit(stream: Stream, syntax: &Syntax) -> Result<Vec<u64>> {
    let (mut sums, mut marks) = (Sums::default(), vec![Sums::default()]);
    let (mut totals, mut labelled, mut last) = (Vec::new(), 0, None);
    stream.each_row(syntax, |row| {
        if !row.filled().any(|cell| readings(cell).is_some()) {
            // A blank line or a heading may start a group.
            return mark(&mut marks, &sums);
        }
        let has_label = is_labelled(row);
        labelled += usize::from(has_label);
        let fewest_rows = if has_label { 1 } else { 3 };
        let adds_up = |mark: &Sums| sums.rows >= mark.rows + fewest_rows && sums.explain(mark, row);
        let from = (has_label || is_bare(row)).then(|| marks.iter().rposition(adds_up)).flatten();
        last = from.map(|from| (row.line, from == 0 && sums.rows > 1));
        match from {
            Some(from) if has_label => {
                totals.push(row.line);
                marks.truncate(from + 1);
                mark(&mut marks, &sums);
            }
            _ => sums.add(row),
        }
    })?;
    // Where few of the rows with such a label add up, it is a category, and they do so by chance.
    if totals.len() * 2 < labelled {
        totals.clear();
    }
    totals.extend(last.filter(|(line, of_all)| *of_all && totals.last() != Some(line)).map(|(line, _)| line));
    Ok(totals)
}

fn mark(marks: &mut Vec<Sums>, sums: &Sums) {
    if marks.last().is_some_and(|last| last.rows < sums.rows) {
        if marks.len() == MAX_MARKS {
            marks.remove(MAX_MARKS / 2);
        }
        marks.push(sums.clone());
    }
}

/// Of the data rows so far.
#[derive(Clone, Default)]
struct Sums {
    rows: u64,
    columns: Vec<Sum>,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    /// With a decimal point, and with a decimal comma, where a cell can be read both ways.
    readings: [f64; 2],
    count: u64,
}

impl Sums {
    fn add(&mut self, row: Row) {
        self.rows += 1;
        self.columns.resize(self.columns.len().max(row.width().min(SUMMED_COLUMNS)), Sum::default());
        for (sum, cell) in self.columns.iter_mut().zip(row.cells()) {
            if let Some([point, comma]) = readings(cell) {
                *sum = Sum { readings: [sum.readings[0] + point, sum.readings[1] + comma], count: sum.count + 1 };
            }
        }
    }

    /// Whether `row` holds the sums, or the means, of the rows since `mark`. Some of its numbers may be rates.
    fn explain(&self, mark: &Self, row: Row) -> bool {
        let (mut numbers, mut sums, mut means) = (0, 0, 0);
        // A number before the label is a key, such as a year.
        let label = row.cells().position(|cell| is_label(cell.trim())).unwrap_or(0);
        for (at, (cell, now)) in row.cells().zip(&self.columns).enumerate().skip(label) {
            let then = mark.columns.get(at).copied().unwrap_or_default();
            let Some(stated) = readings(cell).filter(|stated| stated[0] != 0.0) else { continue };
            let count = (now.count - then.count) as f64;
            let decimals =
                cell.rsplit_once(['.', ',']).map_or(0, |(_, end)| end.bytes().filter(u8::is_ascii_digit).count());
            let unit = 0.1_f64.powi(decimals as i32);
            let agrees = |divisor: f64| {
                (0..2).any(|way| {
                    let size = stated[way].abs();
                    // Each row may have been rounded.
                    let slack = (unit * count.sqrt()).min(size * 0.001) + size * 1e-9;
                    ((now.readings[way] - then.readings[way]) / divisor - stated[way]).abs() <= slack
                })
            };
            numbers += 1;
            sums += usize::from(agrees(1.0));
            means += usize::from(count > 1.0 && !agrees(1.0) && agrees(count));
        }
        let says_mean = || row.filled().any(|cell| ["average", "mean"].contains(&cell.to_lowercase().as_str()));
        let agreed = if sums > 0 || (means > 0 && says_mean()) { sums + means } else { 0 };
        agreed > 0 && agreed * 2 >= numbers
    }
}

/// The two differ only for a cell such as `1.234` or `1,234`.
fn readings(cell: &str) -> Option<[f64; 2]> {
    let number = number::read(cell.trim())?;
    Some([number.value(false), number.value(true)]).filter(|readings| readings[0].is_finite())
}
