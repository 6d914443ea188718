//! Finds rows that are copies of each other.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};

use crate::{Column, Frame, Result, text_key};

/// When a row can expect this many identical partners by chance alone, identical rows are not copies.
const CHANCE_PARTNERS: f64 = 0.5;

/// Numbers the distinct keys from zero, in order of first appearance.
pub fn dense_codes<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Vec<usize> {
    let mut seen = HashMap::new();
    let code = |key| {
        let next = seen.len();
        *seen.entry(key).or_insert(next)
    };
    keys.into_iter().map(code).collect()
}

/// Dense codes in which a gap is one more value, and text that differs only in case or spacing is the same.
fn loose_codes(column: &Column) -> Result<Vec<usize>> {
    let coded = column.coded()?;
    let classes = match column.take(&coded.firsts)?.strs() {
        Some(values) => dense_codes(values.map(|value| value.map(text_key))),
        None => (0..coded.firsts.len()).collect(),
    };
    let gap = classes.iter().max().map_or(0, |last| last + 1);
    Ok(coded.codes.iter().map(|code| classes.get(*code as usize).copied().unwrap_or(gap)).collect())
}

/// How many rows are the same as an earlier one in every column.
pub fn exact_repeats(table: &Frame) -> Result<usize> {
    let (mut codes, mut distinct) = (vec![0; table.len()], table.len().min(1));
    for name in table.names() {
        if distinct == table.len() {
            break;
        }
        codes = dense_codes(codes.into_iter().zip(table.column(name)?.coded()?.codes));
        distinct = codes.iter().max().map_or(0, |last| last + 1);
    }
    Ok(table.len() - distinct)
}

/// Gives rows that agree in all of `columns` the same code. None when the columns are so coarse that separate cases
/// must often agree: a few yes-or-no answers, say.
pub fn find_copies(table: &Frame, columns: &[&str]) -> Result<Option<Vec<usize>>> {
    let rows = table.len();
    let (mut codes, mut chance_partners) = (vec![0; rows], rows as f64);
    for name in columns {
        let cells = loose_codes(table.column(name)?)?;
        let mut counts = vec![0.0; rows];
        cells.iter().for_each(|cell| counts[*cell] += 1.0);
        chance_partners *= counts.iter().map(|count| (count / rows as f64).powi(2)).sum::<f64>();
        codes = dense_codes(codes.into_iter().zip(cells));
        if codes.last().is_some_and(|last| last + 1 == rows) {
            return Ok(Some(codes));
        }
    }
    Ok((chance_partners < CHANCE_PARTNERS).then_some(codes))
}

/// About how many rows would repeat an earlier one if `columns` were unrelated.
pub fn chance_repeats(table: &Frame, columns: &[&str]) -> Result<f64> {
    let pairs = |rows: f64| rows * (rows - 1.0) / 2.0;
    let all_pairs = pairs(table.len() as f64);
    let mut expected = all_pairs;
    for name in columns {
        let mut counts = vec![0.0; table.len()];
        let cells = loose_codes(table.column(name)?)?;
        cells.iter().for_each(|cell| counts[*cell] += 1.0);
        expected *= counts.into_iter().map(pairs).sum::<f64>() / all_pairs;
    }
    Ok(expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn detailed_rows_that_agree_are_copies_and_coarse_ones_are_not() {
        let column = |modulus: i64| (0..60).map(|row| row % 30 % modulus).collect::<Vec<_>>();
        let table = Frame::new().with("a", column(30)).unwrap().with("b", column(7)).unwrap();
        let table = table.with("c", column(2)).unwrap();
        let codes = find_copies(&table, &["a", "b"]).unwrap().unwrap();
        assert_eq!(codes[..30], codes[30..]);
        assert_eq!((codes[29], exact_repeats(&table).unwrap()), (29, 30));
        assert_eq!(find_copies(&table, &["b", "c"]).unwrap(), None);
    }

    #[test]
    fn chance_repeats_fall_with_each_column() {
        let table = Frame::new().with("a", vec![1_i64, 1, 2, 2]).unwrap().with("b", vec![1_i64, 2, 3, 4]).unwrap();
        assert_eq!([chance_repeats(&table, &["a"]).unwrap(), chance_repeats(&table, &["a", "b"]).unwrap()], [2.0, 0.0]);
    }
}
