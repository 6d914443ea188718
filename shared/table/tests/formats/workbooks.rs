use assay_contracts::reading::{DecimalMark, FileFormat, ReadOptions};
use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet};

use crate::support::{assert_refused, read, sheet, tables, try_read, xls, zip};

fn book(fill: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut book = Workbook::new();
    fill(book.add_worksheet());
    book.save_to_buffer().unwrap()
}

fn sales(sheet: &mut Worksheet, top: u32, left: u16, rows: u32) {
    sheet.write_row(top, left, ["item", "units", "price"]).unwrap();
    for row in 1..=rows {
        sheet.write(top + row, left, format!("item {row}")).unwrap();
        sheet.write_row(top + row, left + 1, [f64::from(row * 7 % 11), f64::from(row) + 0.5]).unwrap();
    }
}

/// A column of values in one number format, beside a label.
fn shown_as(format: &str, values: &[f64]) -> Vec<String> {
    let bytes = book(|sheet| {
        sheet.write_row(0, 0, ["label", "value"]).unwrap();
        for (row, value) in (1..).zip(values) {
            sheet.write(row, 0, "x").unwrap();
            sheet.write_with_format(row, 1, *value, &Format::new().set_num_format(format)).unwrap();
        }
    });
    read(bytes).cells("value")
}

fn several_sheets() -> Vec<u8> {
    let mut book = Workbook::new();
    let notes = (0..60).map(|line| format!("Remark {line} on how these figures were collected."));
    book.add_worksheet().set_name("Notes").unwrap().write_column(0, 0, notes).unwrap();
    book.add_worksheet().set_name("Blank").unwrap();
    sales(book.add_worksheet().set_name("Returns").unwrap(), 0, 0, 4);
    sales(book.add_worksheet().set_name("Old").unwrap().set_hidden(true), 0, 0, 50);
    sales(book.add_worksheet().set_name("Orders").unwrap(), 0, 0, 9);
    book.save_to_buffer().unwrap()
}

#[test]
fn the_largest_visible_table_is_read_and_the_rest_are_named() {
    let table = read(several_sheets());
    assert_eq!((table.profile.rows, table.profile.dialect.format), (9, FileFormat::Xlsx));
    assert_eq!(table.profile.dialect.sheet.as_deref(), Some("Orders"));
    assert_eq!(table.profile.dialect.other_sheets, ["Notes", "Blank", "Returns", "Old"]);
    table.assert_noted("--sheet");
    assert_eq!(tables(several_sheets()), ["Orders", "Returns"]);
}

#[test]
fn a_sheet_is_chosen_by_name_in_any_case_or_by_number() {
    let bytes = several_sheets();
    let rows = ["returns", "3", "Old"].map(|name| try_read(&bytes, &sheet(name)).unwrap().profile.rows);
    assert_eq!(rows, [4, 4, 50]);
    assert_refused(&bytes, &sheet("Sales"), "\"Old\" and \"Orders\"");
    assert_refused(&bytes, &sheet("Blank"), "no values in the sheet");
}

#[test]
fn a_table_may_start_anywhere_and_far_cells_are_left_out() {
    let bytes = book(|sheet| {
        sales(sheet, 4, 2, 6);
        sheet.write(1_048_575, 16_383, "oops").unwrap();
    });
    let table = read(&bytes);
    assert_eq!((table.names(), table.profile.rows), (vec!["item", "units", "price"], 6));
    table.assert_noted("XFD1048576");
    assert_eq!(read(book(|sheet| sales(sheet, 3000, 0, 6))).profile.rows, 6);
}

#[test]
fn skipped_lines_are_the_rows_of_the_sheet() {
    let bytes = book(|sheet| {
        sheet.write_row(1, 0, ["a title\nof two lines", "by", "us"]).unwrap();
        sales(sheet, 4, 0, 6);
    });
    let options = ReadOptions { skip_lines: Some(4), delimiter: Some(";".into()), ..ReadOptions::default() };
    let table = try_read(bytes, &options).unwrap();
    assert_eq!((table.names(), table.profile.rows), (vec!["item", "units", "price"], 6));
    table.assert_noted("--delimiter had no effect");
}

#[test]
fn merged_headers_and_labels_are_filled_but_a_merged_title_is_not() {
    let table = read(book(|sheet| {
        let plain = Format::new();
        sheet.merge_range(0, 0, 0, 4, "Trade by region", &plain).unwrap();
        sheet.merge_range(1, 0, 2, 0, "Region", &plain).unwrap();
        sheet.merge_range(1, 1, 1, 2, "Sales", &plain).unwrap();
        sheet.merge_range(1, 3, 1, 4, "Costs", &plain).unwrap();
        sheet.write_row(2, 1, ["Q1", "Q2", "Q1", "Q2"]).unwrap();
        sheet.merge_range(3, 0, 5, 0, "North", &plain).unwrap();
        sheet.merge_range(6, 0, 8, 0, "South", &plain).unwrap();
        for row in 3..9 {
            sheet.write_row(row, 1, [row * 13 % 7, row * 5, 40 - row, row * row]).unwrap();
        }
    }));
    assert_eq!(table.names(), ["Region", "Sales Q1", "Sales Q2", "Costs Q1", "Costs Q2"]);
    assert_eq!(table.cells("Region"), ["North", "North", "North", "South", "South", "South"]);
}

#[test]
fn number_formats_give_dates_times_durations_and_codes() {
    assert_eq!(shown_as("dd/mm/yy", &[45_352.0, 45_352.5]), ["2024-03-01", "2024-03-01 12:00:00"]);
    assert_eq!(shown_as("hh:mm", &[0.25, 0.0]), ["06:00:00", "00:00:00"]);
    assert_eq!(shown_as("[h]:mm", &[1.5, 0.5]), ["36:00:00", "12:00:00"]);
    assert_eq!(shown_as("00000", &[870.0, 12_345.0]), ["00870", "12345"]);
    assert_eq!(shown_as("0.0%", &[0.125_67, 0.1 + 0.2]), ["0.12567", "0.3"]);
    assert_eq!(shown_as("0.00E+00", &[123_456_789_012_345.0, 7.0]), ["123456789012345", "7"]);
}

#[test]
fn dates_may_count_from_1904() {
    let bytes = book(|sheet| {
        sheet.write(0, 0, "day").unwrap();
        sheet.write_with_format(1, 0, 366, &Format::new().set_num_format("yyyy-mm-dd")).unwrap();
    });
    let bytes = edited(&bytes, "<workbookPr ", "<workbookPr date1904=\"1\" ");
    assert_eq!(read(bytes).cells("day"), ["1905-01-01"]);
}

fn edited(package: &[u8], from: &str, to: &str) -> Vec<u8> {
    let mut archive = ::zip::ZipArchive::new(std::io::Cursor::new(package)).unwrap();
    let parts: Vec<(String, String)> = (0..archive.len())
        .map(|index| {
            let part = archive.by_index(index).unwrap();
            (part.name().unwrap().into_owned(), std::io::read_to_string(part).unwrap().replace(from, to))
        })
        .collect();
    zip(&parts.iter().map(|(name, xml)| (name.as_str(), xml.as_bytes())).collect::<Vec<_>>())
}

#[test]
fn a_number_cell_keeps_its_value_among_texts_with_decimal_commas() {
    let bytes = book(|sheet| {
        sheet.write_row(0, 0, ["mixed", "plain"]).unwrap();
        sheet.write_column(1, 0, ["2,5", "3,75", "1.000,5"]).unwrap();
        sheet.write(4, 0, 1.234).unwrap();
        sheet.write_column(1, 1, [1.234, 2.345, 3.456, 4.567]).unwrap();
    });
    for decimal in [None, Some(DecimalMark::Comma)] {
        let table = try_read(&bytes, &ReadOptions { decimal, ..ReadOptions::default() }).unwrap();
        assert_eq!(table.numbers("mixed"), [2.5, 3.75, 1000.5, 1.234]);
        assert_eq!(table.numbers("plain"), [1.234, 2.345, 3.456, 4.567]);
    }
}

#[test]
fn errors_and_formulas_that_never_ran_are_reported() {
    let bytes = book(|sheet| {
        sheet.write_row(0, 0, ["paid", "ratio"]).unwrap();
        for (row, result) in (1..).zip(["1.5", "#DIV/0!", "999"]) {
            sheet.write(row, 0, row == 1).unwrap();
            sheet.write(row, 1, Formula::new("=1/A2").set_result(result)).unwrap();
        }
    });
    let table = read(edited(&bytes, "<v>999</v>", "<v/>"));
    assert_eq!(table.cells("paid"), ["true", "false", "false"]);
    assert_eq!(table.numbers("ratio"), [1.5]);
    table.assert_noted("first at B3");
    table.assert_noted("1 formula had no saved result");
}

#[test]
fn the_old_binary_format_is_read() {
    let table = read(xls());
    assert_eq!(table.profile.dialect.format, FileFormat::Xls);
    assert_eq!(table.cells("region"), ["Zürich", "Zürich", "Bern"]);
    assert_eq!(table.cells("day"), ["2024-03-01", "2024-03-02", "2024-03-03"]);
    assert_eq!(table.numbers("amount"), [1.234, 2.0, 0.3]);
}

#[test]
fn an_encrypted_or_empty_workbook_is_refused() {
    // The container of an encrypted xlsx file has this stream, where that of an xls file has "Workbook".
    let wide = |name: &str| name.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let mut bytes = xls();
    let entry = memchr::memmem::rfind(&bytes, &wide("Workbook")).unwrap();
    bytes[entry..entry + 32].copy_from_slice(&wide("EncryptedPackage"));
    bytes[entry + 64] = 34;
    assert_refused(bytes, &ReadOptions::default(), "password");
    assert_refused(book(|_| {}), &ReadOptions::default(), "is empty");
}

#[test]
fn the_new_binary_format_is_read() {
    let record = |kind: u16, data: &[u8]| {
        let kind = if kind < 128 { vec![kind as u8] } else { vec![kind as u8 | 0x80, (kind >> 7) as u8] };
        [&kind[..], &[data.len() as u8], data].concat()
    };
    let text = |text: &str| -> Vec<u8> {
        (text.len() as u32).to_le_bytes().into_iter().chain(text.encode_utf16().flat_map(u16::to_le_bytes)).collect()
    };
    let row = |number: u8| record(0, &[&[number][..], &[0; 16]].concat());
    let cell = |kind: u16, value: &[u8]| record(kind, &[&[0; 8], value].concat());
    let tab = record(156, &[vec![0; 8], text("rId1"), text("Data")].concat());
    let book = [record(131, &[]), tab, record(144, &[]), record(157, &[0; 26]), record(132, &[])].concat();
    let cells = [row(0), cell(6, &text("size")), row(1), cell(5, &1.5f64.to_le_bytes())].concat();
    let sheet = [record(129, &[]), record(148, &[0; 16]), record(145, &[]), cells, record(146, &[]), record(130, &[])];
    let links = br#"<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.bin"/></Relationships>"#;
    let table = read(zip(&[
        ("xl/workbook.bin", &book),
        ("xl/_rels/workbook.bin.rels", links),
        ("xl/worksheets/sheet1.bin", &sheet.concat()),
    ]));
    assert_eq!((table.profile.dialect.format, table.numbers("size")), (FileFormat::Xlsb, vec![1.5]));
}
