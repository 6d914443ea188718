//! Files that hold no table.

use assay_table::{Error, profile_file};

#[test]
fn each_unusable_file_gets_its_own_message() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("in.csv");
    let message = |path: &std::path::Path| match profile_file(path, &Default::default()) {
        Err(Error::Unusable(text)) if text.starts_with(path.to_str().unwrap()) => text,
        other => panic!("{other:?}"),
    };
    assert!(message(folder.path()).contains("is a folder"));
    assert!(message(&file).contains("does not exist"));
    let noise: Vec<u8> = (0..4000_u32).map(|n| (n * n / 7) as u8).collect();
    let cases: [(&[u8], _); 6] = [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n,,\n", "is empty"),
        (b"a,b\n\n", "no rows"),
        (&noise, "binary"),
        (b"<!DOCTYPE html>\n<p>", "HTML"),
        (b"PAR1\0cut short", "Parquet"),
    ];
    for (bytes, expected) in cases {
        std::fs::write(&file, bytes).unwrap();
        assert!(message(&file).contains(expected), "{}", message(&file));
    }
}
