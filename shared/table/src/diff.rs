//! Compares a column before and after cleaning, cell by cell.

use std::borrow::Cow;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_schema::DataType;
use unicode_normalization::UnicodeNormalization;

use crate::{Column, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellChange {
    /// A position in the column.
    pub row: usize,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// The columns have one type and one length.
pub fn diff(before: &Column, after: &Column) -> Result<Vec<CellChange>> {
    let rows = changed_rows(before, after)?;
    let cells = before.take(&rows)?.texts()?.into_iter().zip(after.take(&rows)?.texts()?);
    Ok(rows.into_iter().zip(cells).map(|(row, (before, after))| CellChange { row, before, after }).collect())
}

/// The positions that [`diff`] lists.
pub fn changed_rows(before: &Column, after: &Column) -> Result<Vec<usize>> {
    fn unequal<T: PartialEq>(old: impl IntoIterator<Item = T>, new: impl IntoIterator<Item = T>) -> Vec<usize> {
        old.into_iter().zip(new).enumerate().filter(|(_, (old, new))| old != new).map(|(row, _)| row).collect()
    }
    if before == after {
        return Ok(Vec::new());
    }
    let whole = [before, after].map(|column| column.0.as_primitive_opt::<Int64Type>());
    Ok(if let Some((old, new)) = before.strs().zip(after.strs()) {
        unequal(old, new)
    } else if let [Some(old), Some(new)] = whole {
        unequal(old, new)
    } else if let Some((old, new)) = before.numbers().zip(after.numbers()) {
        unequal(old, new)
    } else {
        unequal(before.texts()?, after.texts()?)
    })
}

/// Equal for two ways to write the same words: it drops case, accents, garbled encoding, what joins words, and
/// punctuation. A sign at either end (`A-`) stays, and so does a mark before a digit (`1.5`, `1-2`).
pub fn spelling_key(text: &str) -> String {
    let is_kept = |c: &char| !c.is_whitespace() && !c.is_control() && !('\u{300}'..='\u{36f}').contains(c);
    let plain: Vec<char> = ungarbled(text).nfkd().filter(is_kept).collect();
    let matters = |at: &usize| match plain[*at] {
        '_' | '\'' | '’' => false,
        '.' | ',' => plain.get(at + 1).is_some_and(char::is_ascii_digit),
        '-' => *at == 0 || plain.get(at + 1).is_none_or(char::is_ascii_digit),
        _ => true,
    };
    (0..plain.len()).filter(matters).map(|at| plain[at]).collect::<String>().to_lowercase()
}

/// Undoes reading UTF-8 as Windows-1252 or Latin-1, however often that happened.
pub fn ungarbled(text: &str) -> Cow<'_, str> {
    let byte = |c: char| {
        let encoded = || {
            let mut buffer = [0; 4];
            let (bytes, _, is_unmapped) = encoding_rs::WINDOWS_1252.encode(c.encode_utf8(&mut buffer));
            (!is_unmapped).then(|| bytes[0])
        };
        u8::try_from(c).ok().or_else(encoded)
    };
    let undone = || String::from_utf8(text.chars().map(byte).collect::<Option<_>>()?).ok();
    match (!text.is_ascii()).then(undone).flatten() {
        Some(once) => ungarbled(&once).into_owned().into(),
        None => text.into(),
    }
}

impl Column {
    /// This column in the exact type of `original`, undoing what a trip through pandas does: integers with gaps come
    /// back as floats, and dates as timestamps. None when it holds another kind of value, or the cast would lose any.
    pub fn restored_to(&self, original: &Self) -> Option<Self> {
        let (own, wanted) = (self.0.data_type(), original.0.data_type());
        let numbers = self.numbers();
        if self.missing() == self.len() || numbers.as_ref().is_some_and(|cells| cells.iter().all(Option::is_none)) {
            return Some(Self(arrow_array::new_null_array(wanted, self.len())));
        }
        if family(own) != family(wanted) {
            return None;
        }
        // NaN is how pandas spells a gap.
        let source = if own.is_floating() { Self::from(numbers?) } else { self.clone() };
        let cast = arrow_cast::cast(&source.0, wanted).ok()?;
        let lossless = cast.null_count() == source.missing()
            && (family(own) == Family::Text || arrow_cast::cast(&cast, source.0.data_type()).ok()? == source.0.clone());
        lossless.then_some(Self(cast))
    }
}

#[derive(PartialEq)]
enum Family {
    Number,
    Boolean,
    Text,
    Moment,
    Time,
    Other,
}

fn family(kind: &DataType) -> Family {
    match kind {
        DataType::Boolean => Family::Boolean,
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Family::Text,
        DataType::Dictionary(_, values) if family(values) == Family::Text => Family::Text,
        DataType::Date32 | DataType::Date64 | DataType::Timestamp(_, None) => Family::Moment,
        DataType::Time32(_) | DataType::Time64(_) => Family::Time,
        other if other.is_numeric() => Family::Number,
        _ => Family::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_changed_cells_are_listed() {
        let (before, after) = (Column::from(vec![1_i64, -99, 3]), Column::from(vec![Some(1_i64), None, Some(3)]));
        assert_eq!(diff(&before, &after).unwrap(), [CellChange { row: 1, before: Some("-99".into()), after: None }]);
    }

    #[test]
    fn spellings_of_the_same_words_share_a_key() {
        for (one, other) in [("CafÃ©", "cafe"), ("St. John's", "st johns"), ("part_time", "Part-time.")] {
            assert_eq!(spelling_key(one), spelling_key(other));
        }
        for (one, other) in [("A-", "A"), ("1.5", "15"), ("1-2", "12"), ("C++", "C")] {
            assert_ne!(spelling_key(one), spelling_key(other));
        }
    }

    #[test]
    fn a_type_is_restored_only_without_loss() {
        let integers = Column::from(vec![Some(1_i64), None]);
        assert_eq!(Column::from(vec![1.0, f64::NAN]).restored_to(&integers), Some(integers.clone()));
        assert_eq!(Column::from(vec![1.5, 2.0]).restored_to(&integers), None);
        assert_eq!(Column::from(vec!["1", "2"]).restored_to(&integers), None);
    }
}
