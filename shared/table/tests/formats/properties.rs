use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, StringArray};
use assay_contracts::reading::ReadOptions;
use assay_table::{Error, Frame};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};

use crate::support::{gzip, ods, ods_row, ods_text, parquet, read, try_read, xls, zip};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn text(alphabet: &str) -> impl Strategy<Value = String> + use<> {
    vec(select(alphabet.chars().collect::<Vec<_>>()), 0..8).prop_map(String::from_iter)
}

fn rows() -> impl Strategy<Value = Vec<(String, f64)>> {
    let label = text("ab ,;\"'\\\n<&[{é中😀").prop_map(|text| format!("x{text}x"));
    vec((label, (-999_999..999_999).prop_map(|thousandths| f64::from(thousandths) / 1000.0)), 2..12)
}

fn in_every_format(rows: &[(String, f64)]) -> Vec<Vec<u8>> {
    let (labels, amounts): (Vec<String>, Vec<f64>) = rows.iter().cloned().unzip();
    let records: Vec<Value> = rows.iter().map(|(label, amount)| json!({"label": label, "amount": amount})).collect();
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().write_row(0, 0, ["label", "amount"]).unwrap();
    sheet.write_column(1, 0, labels.clone()).unwrap().write_column(1, 1, amounts.clone()).unwrap();
    let number = |amount| format!(r#"<table:table-cell office:value-type="float" office:value="{amount}"/>"#);
    let body: String = rows.iter().map(|(label, amount)| ods_row(&[ods_text(label), number(amount)])).collect();
    let arrays: Vec<(&str, ArrayRef)> = vec![
        ("label", Arc::new(StringArray::from(labels.clone()))),
        ("amount", Arc::new(Float64Array::from(amounts.clone()))),
    ];
    let columnar = parquet(arrays, parquet::basic::Compression::SNAPPY);
    vec![
        book.save_to_buffer().unwrap(),
        ods(&format!("<table:table>{}{body}</table:table>", ods_row(&["label", "amount"].map(ods_text)))),
        serde_json::to_vec_pretty(&json!({"rows": records})).unwrap(),
        json!({"label": labels, "amount": amounts}).to_string().into_bytes(),
        gzip(&lines),
        lines.into_bytes(),
        zip(&[("table", &columnar)]),
        columnar,
    ]
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn tables_survive_every_format(rows in rows()) {
        let (labels, amounts): (Vec<String>, Vec<f64>) = rows.iter().cloned().unzip();
        for bytes in in_every_format(&rows) {
            let table = read(bytes);
            prop_assert_eq!(&table.cells("label"), &labels);
            prop_assert_eq!(&table.numbers("amount"), &amounts);
        }
    }

    #[test]
    fn damage_is_read_or_refused(rows in rows(), damage in vec(any::<(Index, u8, bool)>(), 8)) {
        for whole in in_every_format(&rows).into_iter().chain([xls()]) {
            for (place, byte, cut) in &damage {
                let (mut bytes, at) = (whole.clone(), place.index(whole.len()));
                bytes[at] = *byte;
                bytes.truncate(if *cut { at } else { whole.len() });
                let error = try_read(bytes, &ReadOptions::default()).err();
                prop_assert!(matches!(error, None | Some(Error::Unusable(_))), "{error:?}");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn exported_text_starts_no_formula(text in text("=+-@＝＋－＠ \t\r\n\u{a0}\u{feff}\",1.A("), number in -1e9..0.0) {
        let frame = Frame::new().with(&text, vec![text.clone()]).unwrap().with("n", vec![number]).unwrap();
        let mut bytes = b"first,line\n".to_vec();
        frame.write_csv(&mut bytes).unwrap();
        let records: Vec<_> = csv::Reader::from_reader(&bytes[..]).records().map(Result::unwrap).collect();
        for cell in [&records[0][0], &records[1][0]] {
            let seen = cell.trim_start_matches([' ', '\n', '\u{a0}', '\u{feff}']);
            let is_formula = seen.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || cell.starts_with(['\t', '\r']);
            prop_assert!(!is_formula || cell.parse::<f64>().is_ok(), "{cell:?}");
            prop_assert_eq!(cell.trim_start_matches('\''), &text);
        }
        prop_assert_eq!(records[1][1].parse::<f64>(), Ok(number));
    }
}
