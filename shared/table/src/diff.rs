//! Compares a column before and after cleaning, cell by cell.

use arrow_array::Array;
use arrow_schema::DataType;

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
    if before == after {
        return Ok(Vec::new());
    }
    let pairs = before.texts()?.into_iter().zip(after.texts()?).enumerate();
    Ok(pairs
        .filter(|(_, (old, new))| old != new)
        .map(|(row, (before, after))| CellChange { row, before, after })
        .collect())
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
    fn a_type_is_restored_only_without_loss() {
        let integers = Column::from(vec![Some(1_i64), None]);
        assert_eq!(Column::from(vec![1.0, f64::NAN]).restored_to(&integers), Some(integers.clone()));
        assert_eq!(Column::from(vec![1.5, 2.0]).restored_to(&integers), None);
        assert_eq!(Column::from(vec!["1", "2"]).restored_to(&integers), None);
    }
}
