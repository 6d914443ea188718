//! Artifacts as objects in an S3 bucket. Bodies stream from and to files, and are never held in memory.

use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use aws_sdk_s3::Client;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::config::{
    BehaviorVersion, Credentials, Region, RequestChecksumCalculation, ResponseChecksumValidation,
};
use aws_sdk_s3::error::{DisplayErrorContext, ProvideErrorMetadata, SdkError};
use aws_sdk_s3::primitives::{ByteStream, ByteStreamError, Length};
use aws_sdk_s3::types::{BucketLocationConstraint, CompletedMultipartUpload, CompletedPart, CreateBucketConfiguration};
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use futures::{StreamExt, TryStreamExt};
use tokio_util::io::SyncIoBridge;

use crate::folder::ABANDONED_AFTER;
use crate::turns::Turns;
use crate::{Error, Result, Stored};

/// Larger files go up in parts of at least this size.
const PART_BYTES: u64 = 16 << 20;
const MOST_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 3;
const DEFAULT_REGION: &str = "us-east-1";

/// Not `Debug`: it holds a secret.
#[derive(Clone)]
pub struct S3Options {
    pub bucket: String,
    /// Empty, or ending in a slash.
    pub prefix: String,
    /// None for Amazon's.
    pub endpoint: Option<String>,
    /// Certificates to trust in place of the system's, as PEM.
    pub authority: Option<Vec<u8>>,
    pub region: Option<String>,
    pub access_key: String,
    pub secret_key: String,
    pub session_token: Option<String>,
    /// The most that local copies may take.
    pub cache_bytes: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Bucket {
    client: Client,
    name: String,
    prefix: String,
    writers: Turns,
}

fn failed<E: ProvideErrorMetadata + std::error::Error + 'static, R: std::fmt::Debug>(error: SdkError<E, R>) -> Error {
    Error::S3(match (error.code(), error.message()) {
        (Some(code), Some(message)) => format!("{code}: {message}"),
        (Some(code), None) => code.to_owned(),
        _ => DisplayErrorContext(&error).to_string().chars().take(300).collect(),
    })
}

/// Tells a download that broke off from trouble with the local disk.
pub(crate) fn blame(error: Error) -> Error {
    match error {
        Error::Io(error) if error.get_ref().is_some_and(|cause| cause.is::<ByteStreamError>()) => {
            Error::S3(format!("a download broke off: {error}"))
        }
        other => other,
    }
}

impl Bucket {
    /// Creates the bucket if there is none.
    pub async fn open(options: &S3Options) -> Result<Self> {
        let region = options.region.as_deref().unwrap_or(DEFAULT_REGION);
        let credentials =
            Credentials::new(&options.access_key, &options.secret_key, options.session_token.clone(), None, "settings");
        let trusted = options
            .authority
            .clone()
            .map_or_else(TrustStore::default, |pem| TrustStore::empty().with_pem_certificate(pem));
        let tls = TlsContext::builder().with_trust_store(trusted).build().map_err(io::Error::other)?;
        let mut config = aws_sdk_s3::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .http_client(
                aws_smithy_http_client::Builder::new()
                    .tls_provider(Provider::Rustls(CryptoMode::Ring))
                    .tls_context(tls)
                    .build_https(),
            )
            .region(Region::new(region.to_owned()))
            .credentials_provider(credentials)
            .timeout_config(
                TimeoutConfig::builder()
                    .connect_timeout(Duration::from_secs(5))
                    .read_timeout(Duration::from_secs(120))
                    .build(),
            )
            // Some compatible servers refuse the SDK's checksums, and every read checks the digest anyway.
            .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
            .response_checksum_validation(ResponseChecksumValidation::WhenRequired)
            .force_path_style(options.endpoint.is_some());
        config.set_endpoint_url(options.endpoint.clone());
        let bucket = Self {
            client: Client::from_conf(config.build()),
            name: options.bucket.clone(),
            prefix: options.prefix.clone(),
            writers: Turns::default(),
        };

        if bucket.check().await.is_err() {
            let place = CreateBucketConfiguration::builder()
                .location_constraint(BucketLocationConstraint::from(region))
                .build();
            let create = bucket.client.create_bucket().bucket(&bucket.name);
            let created =
                create.set_create_bucket_configuration((region != DEFAULT_REGION).then_some(place)).send().await;
            // Another replica may have created it meanwhile.
            if let (Err(error), Err(_)) = (created, bucket.check().await) {
                return Err(failed(error));
            }
        }
        bucket.abort_abandoned_uploads().await;
        Ok(bucket)
    }

    pub async fn check(&self) -> Result<()> {
        self.client.head_bucket().bucket(&self.name).send().await.map(drop).map_err(failed)
    }

    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    pub async fn contains(&self, name: &str) -> Result<bool> {
        match self.client.head_object().bucket(&self.name).key(self.key(name)).send().await {
            Ok(_) => Ok(true),
            Err(error) if error.as_service_error().is_some_and(|error| error.is_not_found()) => Ok(false),
            Err(error) => Err(failed(error)),
        }
    }

    /// The objects whose names are `folder` and then a digest.
    pub async fn list(&self, folder: &str) -> Result<Vec<Stored>> {
        let (prefix, mut found) = (self.key(folder), Vec::new());
        let mut pages = self.client.list_objects_v2().bucket(&self.name).prefix(&prefix).into_paginator().send();
        while let Some(page) = pages.next().await {
            found.extend(page.map_err(failed)?.contents().iter().filter_map(|object| {
                Some(Stored {
                    digest: object.key()?.strip_prefix(&prefix)?.parse().ok()?,
                    bytes: object.size.unwrap_or_default() as u64,
                    written_at: object.last_modified?.try_into().ok()?,
                })
            }));
        }
        Ok(found)
    }

    /// S3 cannot delete on this condition, so a write in the instant between the two requests is lost.
    pub async fn remove_unless_written(&self, name: &str, since: SystemTime) -> Result<bool> {
        let written = match self.client.head_object().bucket(&self.name).key(self.key(name)).send().await {
            Ok(object) => object.last_modified.and_then(|time| SystemTime::try_from(time).ok()),
            Err(error) if error.as_service_error().is_some_and(|error| error.is_not_found()) => return Ok(true),
            Err(error) => return Err(failed(error)),
        };
        if written >= Some(since) {
            return Ok(false);
        }
        self.client.delete_object().bucket(&self.name).key(self.key(name)).send().await.map_err(failed)?;
        Ok(true)
    }

    /// The reader blocks, so use it off the async threads.
    pub async fn get(&self, name: &str) -> Result<Option<impl Read + Send + use<>>> {
        match self.client.get_object().bucket(&self.name).key(self.key(name)).send().await {
            Ok(object) => Ok(Some(SyncIoBridge::new(Box::pin(object.body.into_async_read())))),
            Err(error) if error.as_service_error().is_some_and(|error| error.is_no_such_key()) => Ok(None),
            Err(error) => Err(failed(error)),
        }
    }

    /// Two writers of one key write the same bytes, so no condition is needed.
    pub async fn put(&self, name: &str, file: &Path, bytes: u64) -> Result<()> {
        let key = self.key(name);
        if bytes <= PART_BYTES {
            // Parallel jobs store the same script, and SeaweedFS makes a key's second writer sleep for a second.
            let _turn = self.writers.take(&key).await;
            let request = self.client.put_object().bucket(&self.name).key(key).body(slice(file, 0, bytes).await?);
            return request.send().await.map(drop).map_err(failed);
        }
        let created =
            self.client.create_multipart_upload().bucket(&self.name).key(&key).send().await.map_err(failed)?;
        let mut upload = Upload { bucket: self.clone(), key, id: created.upload_id };
        let part_bytes = PART_BYTES.max(bytes.div_ceil(MOST_PARTS));
        let parts = futures::stream::iter(0..bytes.div_ceil(part_bytes)).map(|index| {
            let offset = index * part_bytes;
            upload.part(index as i32 + 1, slice(file, offset, part_bytes.min(bytes - offset)))
        });
        let parts = CompletedMultipartUpload::builder()
            .set_parts(Some(parts.buffered(PARTS_AT_ONCE).try_collect().await?))
            .build();
        let complete = self
            .client
            .complete_multipart_upload()
            .bucket(&self.name)
            .key(&upload.key)
            .set_upload_id(upload.id.clone());
        complete.multipart_upload(parts).send().await.map_err(failed)?;
        upload.id = None;
        Ok(())
    }

    /// Those of killed processes. Best effort: the keys may lack the right to list them.
    async fn abort_abandoned_uploads(&self) {
        let Ok(listed) = self.client.list_multipart_uploads().bucket(&self.name).prefix(&self.prefix).send().await
        else {
            return;
        };
        for upload in listed.uploads.unwrap_or_default() {
            let age = upload.initiated.and_then(|time| SystemTime::try_from(time).ok()?.elapsed().ok());
            if let Some(key) = upload.key.filter(|_| age.is_some_and(|age| age > ABANDONED_AFTER)) {
                drop(Upload { bucket: self.clone(), key, id: upload.upload_id });
            }
        }
    }
}

async fn slice(file: &Path, offset: u64, bytes: u64) -> Result<ByteStream> {
    let body = ByteStream::read_from()
        .path(file)
        .offset(offset)
        .length(Length::Exact(bytes))
        .buffer_size(1 << 17)
        .build()
        .await;
    Ok(body.map_err(io::Error::other)?)
}

/// Aborted when dropped, unless it was completed.
struct Upload {
    bucket: Bucket,
    key: String,
    id: Option<String>,
}

impl Upload {
    async fn part(&self, number: i32, body: impl Future<Output = Result<ByteStream>>) -> Result<CompletedPart> {
        let request =
            self.bucket.client.upload_part().bucket(&self.bucket.name).key(&self.key).set_upload_id(self.id.clone());
        let sent = request.part_number(number).body(body.await?).send().await.map_err(failed)?;
        Ok(CompletedPart::builder().part_number(number).set_e_tag(sent.e_tag).build())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(
                self.bucket
                    .client
                    .abort_multipart_upload()
                    .bucket(&self.bucket.name)
                    .key(&self.key)
                    .upload_id(id)
                    .send(),
            );
        }
    }
}
