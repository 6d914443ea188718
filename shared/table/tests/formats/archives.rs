use assay_contracts::reading::{FileFormat, Packing, ReadOptions};

use crate::support::{assert_refused, gzip, read, sheet, tables, try_read, xls, zip};

const SMALL: &[u8] = b"id,shop\n1,a\n";
const LARGE: &[u8] = b"id,item\n1,x\n2,y\n3,z\n";

#[test]
fn every_member_of_a_gzip_file_is_read() {
    let table = read([gzip(LARGE), gzip("4,w\n")].concat());
    assert_eq!((table.profile.rows, table.profile.dialect.packing), (4, Some(Packing::Gzip)));
    assert_eq!(tables(gzip(r#"{"a":[{"x":1},{"x":2}],"b":[{"y":1}]}"#)), ["a", "b"]);
}

#[test]
fn the_tables_of_a_zip_file_are_told_from_its_other_members() {
    let prose = "Read this first, please.\n".repeat(9);
    let bytes = zip(&[
        ("README.txt", prose.as_bytes()),
        ("__MACOSX/d/._orders.csv", prose.as_bytes()),
        ("d/logo.png", &[1; 99]),
        ("d/shops.csv", SMALL),
        ("d/orders.csv", LARGE),
    ]);
    assert_eq!(tables(&bytes), ["d/orders.csv", "d/shops.csv"]);
    assert_eq!(read(&bytes).profile.dialect.sheet.as_deref(), Some("d/orders.csv"));
    assert_eq!(try_read(&bytes, &sheet("Shops")).unwrap().names(), ["id", "shop"]);
    assert_refused(&bytes, &sheet("other"), "d/shops.csv");
    assert_refused(zip(&[("README.md", b"a,b")]), &ReadOptions::default(), "no table");
}

#[test]
fn a_workbook_in_a_zip_file_is_read_by_the_name_that_it_reports() {
    let bytes = zip(&[("book.xls", &xls())]);
    let dialect = read(&bytes).profile.dialect;
    assert_eq!((dialect.format, dialect.sheet.as_deref()), (FileFormat::Xls, Some("book.xls/Data")));
    for name in ["book.xls/Data", "Data", "book.xls"] {
        assert_eq!(try_read(&bytes, &sheet(name)).unwrap().profile.rows, 3);
    }
}

#[test]
fn an_archive_that_is_cut_anywhere_is_refused() {
    for bytes in [gzip(LARGE), zip(&[("a.csv", LARGE)])] {
        for length in 4..bytes.len() {
            assert_refused(&bytes[..length], &ReadOptions::default(), "damaged or cut short");
        }
    }
}

#[test]
fn bombs_are_refused() {
    assert_refused(gzip(gzip(gzip(gzip(LARGE)))), &ReadOptions::default(), "deep");
    assert_refused(gzip(vec![b'0'; 1 << 20]).repeat(200), &ReadOptions::default(), "times its size");
    let mut bytes = zip(&[("a.csv", LARGE)]);
    let size = memchr::memmem::find(&bytes, b"PK\x01\x02").unwrap() + 24;
    bytes[size..size + 4].copy_from_slice(&2_000_000_000u32.to_le_bytes());
    assert_refused(bytes, &ReadOptions::default(), "times its size");
}

#[test]
fn other_formats_are_refused_by_name() {
    assert_refused(b"BZh91AY&SY", &ReadOptions::default(), "bzip2");
    assert_refused(gzip([&[b'a'; 257][..], b"ustar\0"].concat()), &ReadOptions::default(), "tar archive");
    assert_refused(zip(&[("word/document.xml", b"<a/>")]), &ReadOptions::default(), "Word");
}
