use assay_contracts::reading::{FileFormat, ReadOptions};

use crate::support::{assert_refused, ods, ods_row, ods_text, read, zip};

fn cell(attributes: &str, shown: &str) -> String {
    format!("<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>")
}

#[test]
fn stored_values_repeats_and_merges_are_read() {
    let header = ods_row(&["place", "day", "spent", "code", "a", "b"].map(ods_text));
    let rest = [
        cell(r#"office:value-type="date" office:date-value="2024-03-01""#, "1.3.24"),
        cell(r#"office:value-type="time" office:time-value="PT36H30M00S""#, "36:30"),
        cell(r#"office:value-type="float" office:value="870""#, "0870"),
        cell(r#"office:value-type="float" office:value="1.234" table:number-columns-repeated="2""#, "1,2"),
        r#"<table:table-cell table:number-columns-repeated="16000"/>"#.to_owned(),
    ]
    .concat();
    let label = r#"<table:table-cell table:number-rows-spanned="3"><office:annotation><text:p>a comment</text:p>
        </office:annotation><text:p>R<text:s/>&amp; <text:span>D</text:span></text:p></table:table-cell>"#;
    let table = read(ods(&format!(
        r#"<table:table table:name="Old" table:style-name="unseen">{}</table:table>
        <table:table table:name="New">{header}<table:table-row>{label}{rest}</table:table-row>
        <table:table-row table:number-rows-repeated="2"><table:covered-table-cell/>{rest}</table:table-row>
        <table:table-row table:number-rows-repeated="1048000"><table:table-cell/></table:table-row></table:table>"#,
        header.repeat(9)
    )));
    assert_eq!((table.profile.dialect.format, table.profile.dialect.sheet.as_deref()), (FileFormat::Ods, Some("New")));
    for (name, value) in [("place", "R & D"), ("day", "2024-03-01"), ("spent", "36:30:00"), ("code", "0870")] {
        assert_eq!(table.cells(name), [value; 3]);
    }
    assert_eq!(table.numbers("b"), [1.234; 3]);
}

#[test]
fn endless_repeats_and_encryption_are_refused() {
    let wide = cell(r#"table:number-columns-repeated="1000""#, "x");
    let row = format!(r#"<table:table-row table:number-rows-repeated="1000000">{wide}</table:table-row>"#);
    assert_refused(ods(&format!("<table:table>{row}</table:table>")), &ReadOptions::default(), "repeated cells");
    let locked = zip(&[("content.xml", b"\x01"), ("META-INF/manifest.xml", b"<manifest:encryption-data/>")]);
    assert_refused(locked, &ReadOptions::default(), "password");
}
