//! The PostgreSQL and S3 servers that `scripts/with-servers` starts. Under it, every test's site uses them.

use std::collections::BTreeMap;

use assay_artifacts::S3Options;
use assay_contracts::MessageId;
use aws_sdk_s3::config::{BehaviorVersion, Credentials, Region};
use sea_orm::ConnectionTrait;

const BUCKET: &str = "assay-tests";

pub fn are_running() -> bool {
    std::env::var_os("TEST_POSTGRES_URL").is_some()
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run this test under scripts/with-servers"))
}

/// The address of a new, empty database.
pub fn new_database() -> String {
    let (url, name) = (variable("TEST_POSTGRES_URL"), format!("test_{}", MessageId::random()));
    let create = async {
        let server = sea_orm::Database::connect(&url).await.unwrap();
        server.execute_unprepared(&format!("CREATE DATABASE {name}")).await.unwrap();
        server.close().await.unwrap();
    };
    // On its own thread, because the caller may be inside a runtime.
    std::thread::scope(|scope| {
        scope.spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(create)).join().unwrap()
    });
    format!("{}/{name}", url.rsplit_once('/').unwrap().0)
}

/// A place in the bucket that nothing else uses.
pub fn new_prefix(cache_bytes: u64) -> S3Options {
    S3Options {
        authority: None,
        bucket: BUCKET.to_owned(),
        prefix: format!("{}/", MessageId::random()),
        endpoint: Some(variable("TEST_S3_ENDPOINT")),
        region: None,
        access_key: variable("TEST_S3_KEY"),
        secret_key: variable("TEST_S3_SECRET"),
        session_token: None,
        cache_bytes,
    }
}

pub fn settings() -> BTreeMap<String, String> {
    let s3 = new_prefix(0);
    let settings = [
        ("ASSAY_DATABASE_URL", new_database()),
        ("ASSAY_ARTIFACTS_URL", format!("s3://{BUCKET}/{}", s3.prefix)),
        ("AWS_ENDPOINT_URL", s3.endpoint.unwrap()),
        ("AWS_ACCESS_KEY_ID", s3.access_key),
        ("AWS_SECRET_ACCESS_KEY", s3.secret_key),
        // Small enough that a run evicts copies and fetches them again.
        ("ASSAY_ARTIFACT_CACHE_MB", "1".to_owned()),
    ];
    settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// For looking at the bucket without the code under test.
pub struct RawBucket {
    client: aws_sdk_s3::Client,
    prefix: String,
}

impl RawBucket {
    pub fn at(prefix: &str) -> Self {
        let config = aws_sdk_s3::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .http_client(aws_smithy_http_client::Builder::new().build_http())
            .region(Region::new("us-east-1"))
            .credentials_provider(Credentials::new(
                variable("TEST_S3_KEY"),
                variable("TEST_S3_SECRET"),
                None,
                None,
                "tests",
            ))
            .endpoint_url(variable("TEST_S3_ENDPOINT"))
            .force_path_style(true);
        Self { client: aws_sdk_s3::Client::from_conf(config.build()), prefix: prefix.to_owned() }
    }

    pub fn of(settings: &BTreeMap<String, String>) -> Option<Self> {
        Some(Self::at(settings.get("ASSAY_ARTIFACTS_URL")?.strip_prefix(&format!("s3://{BUCKET}/"))?))
    }

    /// Finished objects, and uploads that were begun and neither finished nor aborted.
    pub async fn count(&self) -> (usize, usize) {
        let objects = self.client.list_objects_v2().bucket(BUCKET).prefix(&self.prefix).send().await.unwrap();
        let uploads = self.client.list_multipart_uploads().bucket(BUCKET).prefix(&self.prefix).send().await.unwrap();
        (objects.contents().len(), uploads.uploads().len())
    }

    pub async fn contents(&self) -> Vec<Vec<u8>> {
        let listed = self.client.list_objects_v2().bucket(BUCKET).prefix(&self.prefix).send().await.unwrap();
        assert_ne!(listed.is_truncated, Some(true));
        let mut contents = Vec::new();
        for object in listed.contents() {
            match self.client.get_object().bucket(BUCKET).set_key(object.key.clone()).send().await {
                Ok(object) => contents.push(object.body.collect().await.unwrap().to_vec()),
                Err(error) => assert!(error.into_service_error().is_no_such_key()),
            }
        }
        contents
    }

    pub async fn overwrite(&self, name: &str, content: &[u8]) {
        let put = self.client.put_object().bucket(BUCKET).key(format!("{}{name}", self.prefix));
        put.body(content.to_vec().into()).send().await.unwrap();
    }
}
