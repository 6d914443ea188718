use std::io::{Cursor, Read, Write};

use assay_contracts::profile::{Format, Profile};
use assay_contracts::reading::ReadOptions;
use assay_table::{Error, Frame, Import, convert, tables_in};
use flate2::Compression;
use flate2::write::GzEncoder;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub struct Table {
    pub profile: Profile,
    raw: Frame,
}

impl Table {
    pub fn names(&self) -> Vec<&str> {
        self.profile.columns.iter().map(|column| column.name.as_str()).collect()
    }

    pub fn cells(&self, name: &str) -> Vec<String> {
        self.raw.texts(name).unwrap().into_iter().map(Option::unwrap_or_default).collect()
    }

    pub fn numbers(&self, name: &str) -> Vec<f64> {
        let column = self.profile.columns.iter().find(|column| column.name == name).unwrap();
        let format: &Format = &column.format;
        let typed = convert(self.raw.column(name).unwrap(), column.kind, format).unwrap();
        typed.column.positions().unwrap().into_iter().flatten().collect()
    }

    #[track_caller]
    pub fn assert_noted(&self, words: &str) {
        assert!(self.profile.notes.iter().any(|note| note.contains(words)), "{words}: {:?}", self.profile.notes);
    }
}

pub fn try_read(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, Error> {
    let folder = tempfile::tempdir().unwrap();
    let (path, raw) = (folder.path().join("in"), folder.path().join("raw"));
    std::fs::write(&path, bytes).unwrap();
    let profile = Import { path: &path, name: "in", options, known: &Default::default() }.write_raw(&raw)?;
    Ok(Table { profile, raw: Frame::read(raw).unwrap() })
}

#[track_caller]
pub fn read(bytes: impl AsRef<[u8]>) -> Table {
    try_read(bytes, &ReadOptions::default()).unwrap()
}

pub fn sheet(name: &str) -> ReadOptions {
    ReadOptions { sheet: Some(name.to_owned()), ..ReadOptions::default() }
}

#[track_caller]
pub fn assert_refused(bytes: impl AsRef<[u8]>, options: &ReadOptions, words: &str) {
    match try_read(bytes, options) {
        Err(Error::Unusable(message)) => assert!(message.contains(words), "{words}: {message}"),
        other => panic!("not refused for {words}: {:?}", other.map(|table| table.profile)),
    }
}

pub fn tables(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    tables_in(file.path(), "in").unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Written with xlwt: a cover, and a sheet of three rows with a merged label, dates and numbers.
pub fn xls() -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(&include_bytes!("two_sheets.xls.gz")[..]).read_to_end(&mut bytes).unwrap();
    bytes
}

/// `tables` is the XML of the sheets. The table style `unseen` hides one.
pub fn ods(tables: &str) -> Vec<u8> {
    let content = format!(
        r#"<office:document-content><office:automatic-styles><style:style style:name="unseen">
        <style:table-properties table:display="false"/></style:style></office:automatic-styles>
        <office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body></office:document-content>"#
    );
    zip(&[("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"), ("content.xml", content.as_bytes())])
}

pub fn ods_text(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('\n', "</text:p><text:p>");
    format!(r#"<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#)
}

pub fn ods_row(cells: &[String]) -> String {
    format!("<table:table-row>{}</table:table-row>", cells.concat())
}

pub fn parquet(columns: Vec<(&str, arrow_array::ArrayRef)>, compression: parquet::basic::Compression) -> Vec<u8> {
    let batch = arrow_array::RecordBatch::try_from_iter(columns).unwrap();
    let properties = parquet::file::properties::WriterProperties::builder().set_compression(compression).build();
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}
