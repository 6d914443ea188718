//! The first inputs in the formats that cannot be written by hand.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, DictionaryArray, Float64Array, Int64Array, ListArray,
    RecordBatch, StringArray, StructArray, TimestampMillisecondArray,
};
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};

use crate::package;

const CSV: &str = "place,amount\nŁódź,1.5\nOslo,2\n";
const XLS: &[u8] = include_bytes!("../../../shared/table/tests/formats/two_sheets.xls.gz");

pub fn write(corpus: &Path) {
    let mut xls = Vec::new();
    GzDecoder::new(XLS).read_to_end(&mut xls).unwrap();
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(CSV.as_bytes()).unwrap();
    let mut seeds = vec![
        xls,
        gzip.finish().unwrap(),
        package::zipped(format!("\x0ca.csv\n{CSV}\x0cb.json\n[{{\"a\":1}}]").as_bytes()).unwrap(),
        format!("\u{feff}{CSV}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        CSV.chars().flat_map(|letter| u32::from(letter).to_be_bytes()).collect(),
        b"place;amount\nCr\xe8me br\xfbl\xe9e;1,5\nZ\xfcrich;2\n".to_vec(),
    ];
    let compressions = [Compression::SNAPPY, Compression::ZSTD(Default::default()), Compression::LZ4_RAW];
    for (column, compression) in columns().into_iter().zip(compressions.into_iter().cycle()) {
        seeds.push(parquet(&column, Compression::UNCOMPRESSED, WriterVersion::PARQUET_1_0));
        seeds.push(parquet(&column, compression, WriterVersion::PARQUET_2_0));
    }
    for (number, seed) in seeds.iter().enumerate() {
        std::fs::write(corpus.join(format!("generated-{number}")), seed).unwrap();
    }
}

fn columns() -> Vec<ArrayRef> {
    let whole: ArrayRef = Arc::new(Int64Array::from(vec![Some(7), None]));
    vec![
        Arc::new(StructArray::try_from(vec![("x", whole.clone())]).unwrap()),
        Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>([Some(vec![Some(1), None]), None])),
        Arc::new(Decimal128Array::from(vec![1234, -5]).with_precision_and_scale(30, 3).unwrap()),
        Arc::new(DictionaryArray::<Int32Type>::from_iter([Some("a"), None])),
        Arc::new(TimestampMillisecondArray::from(vec![0, 1500]).with_timezone("+09:00")),
        Arc::new(Float64Array::from(vec![0.1, f64::NAN])),
        Arc::new(StringArray::from(vec!["one", "two"])),
        Arc::new(BooleanArray::from(vec![true, false])),
        Arc::new(Date32Array::from(vec![19_000, -1])),
        whole,
    ]
}

/// The first version keeps Arrow's schema and a dictionary, and the second has neither.
fn parquet(column: &ArrayRef, compression: Compression, version: WriterVersion) -> Vec<u8> {
    let is_first = version == WriterVersion::PARQUET_1_0;
    let batch = RecordBatch::try_from_iter([("a", column.clone())]).unwrap();
    let properties = WriterProperties::builder().set_compression(compression).set_writer_version(version);
    let properties = properties.set_dictionary_enabled(is_first).build();
    let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(!is_first);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}
