//! Small Parquet files whose counts would exhaust the memory, the stack or the time of whoever believed them.

use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use assay_contracts::reading::ReadOptions;
use parquet::arrow::ArrowWriter;
use parquet::basic::Encoding;
use parquet::file::properties::{WriterProperties, WriterVersion};

use crate::support::{assert_refused, read};

// The format's own numbers for types and encodings.
const INT64: u64 = 2;
const BYTE_ARRAY: u64 = 6;
const PLAIN: u64 = 0;
const RLE: u64 = 3;
const DELTA_LENGTH_BYTE_ARRAY: u64 = 6;
const DELTA_BYTE_ARRAY: u64 = 7;
const RLE_DICTIONARY: u64 = 8;

/// A Thrift type, and a value in the compact protocol.
#[derive(Clone)]
struct Thrift(u8, Vec<u8>);

fn varint(number: u64) -> Vec<u8> {
    if number < 0x80 { vec![number as u8] } else { [vec![number as u8 | 0x80], varint(number >> 7)].concat() }
}

fn int(number: u64) -> Thrift {
    Thrift(5, varint(number << 1))
}

fn long(number: u64) -> Thrift {
    Thrift(6, varint(number << 1))
}

fn name() -> Thrift {
    Thrift(8, b"\x01a".to_vec())
}

fn list(items: Vec<Thrift>) -> Thrift {
    let head = [vec![0xf0 | items[0].0], varint(items.len() as u64)].concat();
    Thrift(9, head.into_iter().chain(items.into_iter().flat_map(|item| item.1)).collect())
}

fn record<const N: usize>(fields: [(u8, Thrift); N]) -> Thrift {
    let (mut bytes, mut last) = (Vec::new(), 0);
    for (id, Thrift(kind, value)) in fields {
        bytes.push(((id - last) << 4) | kind);
        bytes.extend(value);
        last = id;
    }
    Thrift(12, [bytes, vec![0]].concat())
}

/// `kind` is the page's type, and `own` is the part of the header that goes with it.
fn page(kind: u64, own: (u8, Thrift), body: &[u8]) -> Vec<u8> {
    let size = int(body.len() as u64);
    [&record([(1, int(kind)), (2, size.clone()), (3, size), own]).1, body].concat()
}

fn one_value(encoding: u64, body: &[u8]) -> Vec<u8> {
    page(0, (5, record([(1, int(1)), (2, int(encoding)), (3, int(RLE)), (4, int(RLE))])), body)
}

fn file(pages: &[u8], schema: Vec<Thrift>, chunks: Thrift, rows: u64) -> Vec<u8> {
    let group = record([(1, chunks), (2, long(1)), (3, long(rows))]);
    let footer = record([(1, int(1)), (2, list(schema)), (3, long(rows)), (4, list(vec![group]))]).1;
    [b"PAR1", pages, &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()
}

/// One row of one column, inside `structs` structs.
fn one_cell(kind: u64, structs: usize, pages: &[u8]) -> Vec<u8> {
    let mut schema = vec![record([(3, int(0)), (4, name()), (5, int(1))]); structs + 1];
    schema.push(record([(1, int(kind)), (3, int(0)), (4, name())]));
    let (encodings, path, size) = (list(vec![int(PLAIN)]), list(vec![name()]), long(pages.len() as u64));
    #[rustfmt::skip]
    let chunk = record([
        (1, int(kind)), (2, encodings), (3, path), (4, int(0)), (5, long(1)), (6, size.clone()), (7, size), (9, long(4)),
    ]);
    file(pages, schema, list(vec![record([(2, long(4)), (3, chunk)])]), 1)
}

#[test]
fn a_dictionary_must_hold_its_entries() {
    let with_entries = |entries: u64| {
        let dictionary = page(2, (7, record([(1, int(entries)), (2, int(PLAIN))])), &7_i64.to_le_bytes());
        one_cell(INT64, 0, &[dictionary, one_value(RLE_DICTIONARY, &[0, 2])].concat())
    };
    assert_eq!(read(with_entries(1)).cells("a"), ["7"]);
    assert_refused(with_entries(i32::MAX as u64), &ReadOptions::default(), "claims more values");
}

#[test]
fn a_page_must_not_have_more_lengths_than_values() {
    let lengths = |count: u64, first: u64| [128, 4, count, first << 1].map(varint).concat();
    let text = |encoding: u64, runs: &[Vec<u8>]| {
        one_cell(BYTE_ARRAY, 0, &one_value(encoding, &[runs.concat(), b"x".to_vec()].concat()))
    };
    assert_eq!(read(text(DELTA_BYTE_ARRAY, &[lengths(1, 0), lengths(1, 1)])).cells("a"), ["x"]);
    for bytes in [
        text(DELTA_LENGTH_BYTE_ARRAY, &[lengths(1 << 40, 1)]),
        text(DELTA_BYTE_ARRAY, &[lengths(1 << 40, 0), lengths(1, 1)]),
        text(DELTA_BYTE_ARRAY, &[lengths(1, 0), lengths(1 << 40, 1)]),
    ] {
        assert_refused(bytes, &ReadOptions::default(), "claims more values");
    }
}

#[test]
fn honest_lengths_pass_in_every_layout() {
    let texts = Vec::from_iter((0..700).map(|row| (row % 7 > 0).then(|| format!("w{}", "x".repeat(row * row % 41)))));
    let mut lists = ListBuilder::new(StringBuilder::new());
    texts.iter().for_each(|text| lists.append_value([text.clone(), None]));
    let columns: [(&str, ArrayRef); 3] = [
        ("text", Arc::new(StringArray::from(texts.clone()))),
        ("list", Arc::new(lists.finish())),
        ("none", Arc::new(StringArray::new_null(texts.len()))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        for encoding in [Encoding::DELTA_LENGTH_BYTE_ARRAY, Encoding::DELTA_BYTE_ARRAY] {
            let properties = WriterProperties::builder().set_writer_version(version).set_encoding(encoding);
            let properties = properties.set_dictionary_enabled(false).set_max_row_group_row_count(Some(400)).build();
            let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
            writer.write(&batch).unwrap();
            let expected = Vec::from_iter(texts.iter().cloned().map(Option::unwrap_or_default));
            assert_eq!(read(writer.into_inner().unwrap()).cells("text"), expected);
        }
    }
}

#[test]
fn no_page_may_unpack_without_limit() {
    let greedy = record([(1, int(0)), (2, int(i32::MAX as u64)), (3, int(0))]).1;
    let pages = [one_value(PLAIN, &7_i64.to_le_bytes()), greedy].concat();
    assert_refused(one_cell(INT64, 0, &pages), &ReadOptions::default(), "unpacks to more than");
}

#[test]
fn nesting_has_a_limit() {
    let inside = |structs: usize| one_cell(INT64, structs, &one_value(PLAIN, &7_i64.to_le_bytes()));
    assert_eq!(read(inside(63)).cells(&["a"; 64].join(".")), ["7"]);
    for structs in [64, 50_000] {
        assert_refused(inside(structs), &ReadOptions::default(), "more than 64 levels");
    }
}

#[test]
fn rows_without_columns_are_not_counted_out() {
    let no_chunks = Thrift(9, vec![12]);
    let bytes = file(&[], vec![record([(4, name())])], no_chunks, 1 << 60);
    assert_refused(bytes, &ReadOptions::default(), "has no columns");
}
