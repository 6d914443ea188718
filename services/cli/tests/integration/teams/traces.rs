//! Looking for a value in everything that a site keeps, without the code under test.

use std::collections::BTreeSet;
use std::fs;

use assay_table::Frame;

use super::query;
use crate::support::Site;
use crate::support::servers::RawBucket;

/// The kinds of place that hold `value`: `database`, `parquet` or `file`.
pub fn places_with(site: &Site, value: &str) -> BTreeSet<&'static str> {
    let holds = |bytes: &[u8]| bytes.windows(value.len()).any(|window| window.eq_ignore_ascii_case(value.as_bytes()));
    let (mut places, mut contents) = (BTreeSet::new(), Vec::new());
    // SQLite's file and log, the store or the copies of the bucket's objects, unfinished files, and marks.
    for path in site.files("home") {
        let is_database = path.file_name().unwrap().to_string_lossy().starts_with("assay.db");
        contents.push((if is_database { "database" } else { "file" }, fs::read(&path).unwrap_or_default()));
    }
    if let Some(bucket) = RawBucket::of(&site.variables) {
        let objects = tokio::runtime::Runtime::new().unwrap().block_on(bucket.contents());
        contents.extend(objects.into_iter().map(|bytes| ("file", bytes)));
        let tables = query(site, "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'");
        let rows = Vec::from_iter(tables.iter().map(|table| format!("SELECT t::text FROM {table} t")));
        contents.push(("database", query(site, &rows.join(" UNION ALL ")).concat().into_bytes()));
    }
    for (place, bytes) in contents {
        if bytes.starts_with(b"PAR1") && bytes.ends_with(b"PAR1") {
            let (file, mut cells) = (tempfile::NamedTempFile::new().unwrap(), Vec::new());
            fs::write(&file, &bytes).unwrap();
            Frame::read(&file).unwrap().write_csv(&mut cells).unwrap();
            places.extend(holds(&cells).then_some("parquet"));
        }
        places.extend(holds(&bytes).then_some(place));
    }
    places
}

/// Writes an artifact as a worker would.
pub fn write_artifact(site: &Site, tenant: &str, content: &str) -> String {
    let digest = assay_contracts::Digest::of(content);
    match RawBucket::of(&site.variables) {
        Some(bucket) => tokio::runtime::Runtime::new()
            .unwrap()
            .block_on(bucket.overwrite(&format!("{tenant}/{digest}"), content.as_bytes())),
        None => site.write(&format!("home/artifacts/{tenant}/{digest}"), content),
    }
    digest.to_string()
}
