use std::sync::Arc;

use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{
    ArrayRef, BinaryArray, Decimal128Array, DictionaryArray, Float32Array, Int64Array, ListArray, StructArray,
    TimestampMillisecondArray, TimestampNanosecondArray,
};
use arrow_schema::{DataType, Field};
use parquet::basic::Compression;

use crate::support::{parquet, read};

#[test]
fn every_type_is_spelled_under_every_compression() {
    let inner: ArrayRef = Arc::new(Int64Array::from(vec![7, 8]));
    let fields = vec![Field::new("x", DataType::Int64, false)].into();
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>([Some(vec![Some(1), None]), None]);
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("point", Arc::new(StructArray::new(fields, vec![inner.clone()], Some(vec![true, false].into())))),
        ("list", Arc::new(lists)),
        ("price", Arc::new(Decimal128Array::from(vec![1234, -5]).with_precision_and_scale(9, 3).unwrap())),
        ("kind", Arc::new(DictionaryArray::<Int32Type>::from_iter([Some("a"), None]))),
        ("bytes", Arc::new(BinaryArray::from_vec(vec![b"text", b"\xff\x01"]))),
        ("zoned", Arc::new(TimestampMillisecondArray::from(vec![0, 1500]).with_timezone("Asia/Tokyo"))),
        ("fine", Arc::new(TimestampNanosecondArray::from(vec![Some(1), None]))),
        ("single", Arc::new(Float32Array::from(vec![0.1, f32::NAN]))),
        ("__index_level_0__", inner),
    ];
    let expected = [
        ("point.x", ["7", ""]),
        ("list", ["[1,null]", ""]),
        ("price", ["1.234", "-0.005"]),
        ("kind", ["a", ""]),
        ("bytes", ["text", "0xff01"]),
        ("zoned", ["1970-01-01 00:00:00", "1970-01-01 00:00:01.500"]),
        ("fine", ["1970-01-01 00:00:00.000000001", ""]),
        ("single", ["0.1", ""]),
    ];
    let (zstd, gzip) = (Compression::ZSTD(Default::default()), Compression::GZIP(Default::default()));
    for compression in [Compression::SNAPPY, zstd, gzip, Compression::LZ4_RAW] {
        let table = read(parquet(columns.clone(), compression));
        assert_eq!(table.names(), expected.map(|(name, _)| name));
        for (name, cells) in expected {
            assert_eq!(table.cells(name), cells);
        }
        assert_eq!(table.numbers("price"), [1.234, -0.005]);
        table.assert_noted("\"zoned\" were read in UTC");
        table.assert_noted("pandas");
    }
}
