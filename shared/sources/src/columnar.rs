//! A result as typed Parquet, for later queries and for Python.

use std::error::Error as StdError;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, Float64Array, RecordBatch, StringArray};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::rows::text_of;
use crate::{Error, Kind, Result, Rows};

const DECIMAL_DIGITS: usize = 38;

impl Rows {
    /// The columns take their [unique names](Self::unique_names). The same rows give the same bytes.
    pub fn to_parquet(&self) -> Result<Vec<u8>> {
        let write = || -> Result<Vec<u8>, Box<dyn StdError>> {
            let columns = self.unique_names().into_iter().enumerate().map(|(at, name)| (name, self.array(at), true));
            let batch = RecordBatch::try_from_iter_with_nullable(columns)?;
            let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties))?;
            writer.write(&batch)?;
            Ok(writer.into_inner()?)
        };
        write().map_err(|error| Error::invalid(format!("the result cannot be stored as a table: {error}")))
    }

    /// A column with a cell that its type cannot hold, such as an infinite date, stays text.
    fn array(&self, column: usize) -> ArrayRef {
        let texts: StringArray = self.cells(column).map(text_of).collect();
        let floats = || Arc::new((0..self.rows.len()).map(|row| self.number(row, column)).collect::<Float64Array>());
        let unit =
            || if texts.iter().flatten().any(has_nanoseconds) { TimeUnit::Nanosecond } else { TimeUnit::Microsecond };
        let target = match self.columns[column].kind {
            Kind::Boolean => DataType::Boolean,
            Kind::Integer => DataType::Int64,
            Kind::Float => return floats(),
            Kind::Decimal => match decimal_type(&texts) {
                Some(exact) => exact,
                None => return floats(),
            },
            Kind::Bytes => {
                let bytes = texts.iter().map(|text| hex::decode(text?.strip_prefix("\\x")?).ok());
                return Arc::new(bytes.collect::<BinaryArray>());
            }
            Kind::Date => DataType::Date32,
            Kind::Time => DataType::Time64(unit()),
            Kind::Timestamp => DataType::Timestamp(unit(), None),
            Kind::Instant => DataType::Timestamp(unit(), Some("+00:00".into())),
            Kind::Text | Kind::Interval | Kind::Json | Kind::Nested | Kind::Mixed => return Arc::new(texts),
        };
        let strictly = CastOptions { safe: false, ..CastOptions::default() };
        let is_before_the_era = texts.iter().flatten().any(|text| text.contains("BC"));
        let typed = cast_with_options(&texts, &target, &strictly).ok().filter(|_| !is_before_the_era);
        typed.unwrap_or_else(|| Arc::new(texts))
    }
}

fn has_nanoseconds(moment: &str) -> bool {
    moment.split_once('.').is_some_and(|(_, fraction)| fraction.trim_end_matches('Z').len() > 6)
}

/// None if no decimal type holds every cell.
fn decimal_type(texts: &StringArray) -> Option<DataType> {
    let (mut whole, mut scale) = (1, 0);
    for text in texts.iter().flatten() {
        let digits = text.trim_start_matches('-');
        let (before, after) = digits.split_once('.').unwrap_or((digits, ""));
        if !before.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        (whole, scale) = (whole.max(before.len()), scale.max(after.len()));
    }
    // The widest, because DuckDB's arithmetic overflows at its operands' precision.
    (whole + scale <= DECIMAL_DIGITS).then_some(DataType::Decimal128(DECIMAL_DIGITS as u8, scale as i8))
}

#[cfg(test)]
mod tests {
    use arrow_cast::display::array_value_to_string;
    use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
    use serde_json::json;

    use super::*;
    use crate::testing::rows;

    #[test]
    fn each_kind_becomes_its_type_and_what_does_not_fit_stays_whole() {
        let cases = [
            (Kind::Boolean, json!(true), "Boolean", "true"),
            (Kind::Integer, json!(i64::MIN), "Int64", "-9223372036854775808"),
            (Kind::Decimal, json!("-12345678901234567890.50"), "Decimal128(38, 2)", "-12345678901234567890.50"),
            (Kind::Decimal, json!("NaN"), "Float64", "NaN"),
            (Kind::Float, json!("-Infinity"), "Float64", "-inf"),
            (Kind::Bytes, json!("\\x00ff"), "Binary", "00ff"),
            (Kind::Date, json!("2024-02-29"), "Date32", "2024-02-29"),
            (Kind::Date, json!("infinity"), "Utf8", "infinity"),
            (Kind::Date, json!("0044-03-15 BC"), "Utf8", "0044-03-15 BC"),
            (Kind::Time, json!("01:02:03.5"), "Time64", "01:02:03.500"),
            (Kind::Timestamp, json!("2024-01-02T03:04:05.123456789"), "Timestamp", "2024-01-02T03:04:05.123456789"),
            (Kind::Instant, json!("2024-01-02T03:04:05Z"), "Timestamp", "2024-01-02T03:04:05Z"),
            (Kind::Nested, json!([1, null]), "Utf8", "[1,null]"),
        ];
        let fields: Vec<_> = cases.iter().map(|case| ("a", case.0)).collect();
        let cells: Vec<_> = cases.iter().map(|case| case.1.clone()).collect();
        let result = rows(&fields, json!([cells, vec![(); cases.len()]]));

        let mut file = tempfile::tempfile().unwrap();
        std::io::Write::write_all(&mut file, &result.to_parquet().unwrap()).unwrap();
        let batch = ParquetRecordBatchReader::try_new(file, 9).unwrap().next().unwrap().unwrap();
        assert_eq!(batch.schema().field(1).name(), "a_2");
        for (column, (_, _, stored, shown)) in batch.columns().iter().zip(cases) {
            assert!(column.data_type().to_string().starts_with(stored), "{shown}: {}", column.data_type());
            assert_eq!((array_value_to_string(column, 0).unwrap().as_str(), column.is_null(1)), (shown, true));
        }
    }

    #[test]
    fn a_repeated_name_never_takes_another_columns() {
        let fields = ["a", "A", "a_2", ""].map(|name| (name, Kind::Text));
        let result = rows(&fields, json!([]));
        assert_eq!(result.unique_names(), ["a", "A_3", "a_2", "column"]);
        assert!(result.to_parquet().is_ok());
    }
}
