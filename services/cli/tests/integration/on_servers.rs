//! What only PostgreSQL and S3 do. These need `scripts/with-servers`.

use std::io::Read;

use assay_artifacts::{Error, Store};
use assay_contracts::{Digest, TenantId};
use assay_db::Database;
use sea_orm::ConnectionTrait;
use tempfile::TempDir;

use crate::support::servers::{self, RawBucket};
use crate::support::{PATIENCE, Site};

#[tokio::test]
async fn replicas_that_start_together_migrate_once() {
    let url = servers::new_database();
    let replicas = futures::future::try_join_all((0..8).map(|_| Database::postgres(&url))).await.unwrap();
    assert_eq!(replicas.len(), 8);
}

#[tokio::test]
async fn a_dropped_connection_is_an_outage_and_a_wrong_statement_is_not() {
    let database = Database::postgres(&servers::new_database()).await.unwrap();
    let is_outage = async |sql| assay_db::is_outage(&database.execute_unprepared(sql).await.unwrap_err().into());
    assert!(!is_outage("SELECT nothing FROM runs").await);
    assert!(is_outage("SELECT pg_terminate_backend(pg_backend_pid())").await);
}

#[tokio::test]
async fn a_large_artifact_goes_up_in_parts_and_the_cache_stays_within_its_bound() {
    let (options, [one, two]) = (servers::new_prefix(1 << 20), [(); 2].map(|()| TempDir::new().unwrap()));
    let writer = Store::s3(&options, one.path()).await.unwrap().tenant(&TenantId::local());
    let reader = Store::s3(&options, two.path()).await.unwrap().tenant(&TenantId::local());
    let large: Vec<u8> = (0..40_000_003_u32).map(|index| (index % 251) as u8).collect();
    let digest = writer.put(large.clone()).await.unwrap();

    let in_use = reader.file(&digest).await.unwrap();
    for number in 0..8_u8 {
        let small = writer.put(vec![number; 300_000]).await.unwrap();
        assert_eq!(reader.get(&small).await.unwrap(), vec![number; 300_000]);
    }
    assert!(std::fs::read(&in_use).unwrap() == large);
    drop(in_use);
    for cache in [&one, &two] {
        let files = std::fs::read_dir(cache.path().join("local")).unwrap();
        assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() <= options.cache_bytes);
    }
    assert_eq!(RawBucket::at(&options.prefix).count().await, (9, 0));
}

#[tokio::test]
async fn a_changed_object_is_noticed_and_a_missing_one_is_named() {
    let (options, cache) = (servers::new_prefix(0), TempDir::new().unwrap());
    let store = Store::s3(&options, cache.path()).await.unwrap();
    let artifacts = store.tenant(&TenantId::local());
    let digest = artifacts.put("original").await.unwrap();
    assert!(!store.tenant(&"other".parse().unwrap()).contains(&digest).await.unwrap());
    assert!(matches!(artifacts.get(&Digest::of("never stored")).await, Err(Error::Missing(_))));

    RawBucket::at(&options.prefix).overwrite(&format!("local/{digest}"), b"0riginal").await;
    assert!(matches!(artifacts.get(&digest).await, Err(Error::Corrupt(_))));
}

#[tokio::test]
async fn a_multipart_upload_that_is_dropped_is_aborted() {
    let (options, cache) = (servers::new_prefix(0), TempDir::new().unwrap());
    let artifacts = Store::s3(&options, cache.path()).await.unwrap().tenant(&TenantId::local());
    let bucket = RawBucket::at(&options.prefix);
    let until = async |counts| while bucket.count().await != counts {};
    // Seen twice, so that the uploader has had the reply that names the upload.
    let under_way = async {
        for _ in 0..3 {
            until((0, 1)).await
        }
    };
    tokio::select! {
        _ = artifacts.put_reader(std::io::repeat(1).take(400 << 20)) => panic!("it was never seen in parts"),
        () = under_way => {}
    }
    tokio::time::timeout(PATIENCE, until((0, 0))).await.unwrap();
}

#[test]
fn wrong_credentials_are_named_and_never_printed() {
    let mut site = Site::new();
    site.assay(&["doctor"]).succeeds();
    let url = site.variables["ASSAY_DATABASE_URL"].clone();
    site.set("ASSAY_DATABASE_URL", url.replace('@', "a-wrong-password@"));
    site.set("AWS_SECRET_ACCESS_KEY", "a-wrong-secret");
    let done = site.assay(&["doctor"]).fails(1, "database, artifacts");
    assert!(
        done.stdout.contains("password authentication failed") && !done.stdout.contains("a-wrong"),
        "{}",
        done.stdout
    );
}
