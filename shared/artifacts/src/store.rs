//! Reading and writing artifacts.

use std::fs::File;
use std::io::{self, Cursor};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use assay_contracts::{Digest, TenantId};
use futures::FutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::cache::{Cache, Pin};
use crate::folder::{Folder, Spooled, digest_of};
use crate::s3::{self, Bucket, S3Options};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("artifact {} is not in the store", .0.short())]
    Missing(Digest),
    #[error("artifact {} is damaged: its content no longer matches its digest", .0.short())]
    Corrupt(Digest),
    #[error("an artifact is not the document that was expected")]
    Json(#[from] serde_json::Error),
    #[error("cannot use the artifact store")]
    Io(#[from] io::Error),
    #[error("cannot use the S3 bucket: {0}")]
    S3(String),
}

/// Whether `error`, or one of its causes, is the bucket's: that is for its server or its operator to mend.
pub fn is_outage(error: &(dyn std::error::Error + 'static)) -> bool {
    std::iter::successors(Some(error), |error| error.source()).any(|it| matches!(it.downcast_ref(), Some(Error::S3(_))))
}

pub type Result<T> = std::result::Result<T, Error>;

/// Every tenant's artifacts. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) backend: Arc<Backend>,
}

#[derive(Debug)]
pub(crate) struct Backend {
    /// The artifacts themselves, or copies of the bucket's.
    pub folder: Folder,
    /// Its futures are boxed wherever they are awaited: they are large enough to overflow a stage's stack.
    pub remote: Option<(Bucket, Cache)>,
}

/// One tenant's artifacts. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Artifacts {
    pub(crate) backend: Arc<Backend>,
    tenant: TenantId,
}

/// An artifact on this machine's disk, already checked. Read it, and keep this value while you do.
#[derive(Debug)]
pub struct LocalFile {
    path: PathBuf,
    pin: Option<Pin>,
    backend: Arc<Backend>,
}

/// Written to this machine's disk, but not yet an artifact. It is removed when dropped.
pub struct Staged(Spooled);

impl Staged {
    pub fn digest(&self) -> &Digest {
        &self.0.digest
    }

    pub fn bytes(&self) -> u64 {
        self.0.bytes
    }
}

impl Drop for LocalFile {
    fn drop(&mut self) {
        self.pin = None;
        if let Some((_, cache)) = &self.backend.remote {
            cache.trim();
        }
    }
}

impl Deref for LocalFile {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl AsRef<Path> for LocalFile {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

impl Store {
    pub fn folder(root: &Path) -> Result<Self> {
        Ok(Self { backend: Arc::new(Backend { folder: Folder::open(root, true)?, remote: None }) })
    }

    /// `cache` must be this process's alone, and start empty.
    pub async fn s3(options: &S3Options, cache: &Path) -> Result<Self> {
        let remote = Some((Bucket::open(options).boxed().await?, Cache::new(options.cache_bytes)));
        Ok(Self { backend: Arc::new(Backend { folder: Folder::open(cache, false)?, remote }) })
    }

    /// Whether the store can be reached now.
    pub async fn check(&self) -> Result<()> {
        match &self.backend.remote {
            Some((bucket, _)) => bucket.check().boxed().await,
            None => Ok(tokio::fs::metadata(self.backend.folder.partial()).await.map(drop)?),
        }
    }

    pub fn tenant(&self, tenant: &TenantId) -> Artifacts {
        Artifacts { backend: self.backend.clone(), tenant: tenant.clone() }
    }
}

impl Artifacts {
    pub fn tenant(&self) -> &TenantId {
        &self.tenant
    }

    pub async fn put(&self, bytes: impl Into<Vec<u8>>) -> Result<Digest> {
        self.put_reader(Cursor::new(bytes.into())).await
    }

    /// Quicker, for an artifact that nothing durable names until a later write, such as an attempt's journal. Until
    /// then a power cut can lose it, whole.
    pub async fn put_ahead(&self, bytes: Vec<u8>) -> Result<Digest> {
        if self.backend.remote.is_some() {
            return self.put(bytes).await;
        }
        let (backend, tenant) = (self.backend.clone(), self.tenant.clone());
        off_thread(move || Ok(backend.folder.keep_ahead(&tenant, &bytes)?)).await
    }

    pub async fn put_json(&self, document: &impl Serialize) -> Result<Digest> {
        self.put(serde_json::to_vec(document)?).await
    }

    pub async fn put_file(&self, path: &Path) -> Result<Digest> {
        self.put_reader(File::open(path)?).await
    }

    /// Streams `source` into the store. If it fails half way, nothing is left.
    pub async fn put_reader(&self, source: impl io::Read + Send + 'static) -> Result<Digest> {
        self.put_staged(self.stage(source).await?).await
    }

    /// For a caller that must know the digest before it lets the content in.
    pub async fn stage(&self, source: impl io::Read + Send + 'static) -> Result<Staged> {
        self.spool(source).await.map(Staged)
    }

    pub async fn put_staged(&self, Staged(spooled): Staged) -> Result<Digest> {
        let digest = spooled.digest.clone();
        if let Some((bucket, _)) = &self.backend.remote {
            bucket.put(&self.name(&digest), spooled.file.path(), spooled.bytes).boxed().await?;
        }
        self.keep(spooled).await?;
        Ok(digest)
    }

    pub async fn get(&self, digest: &Digest) -> Result<Vec<u8>> {
        self.checked(digest, |path| std::fs::read(path).map(|bytes| (Digest::of(&bytes), bytes)))
            .await
            .map(|(_, bytes)| bytes)
    }

    pub async fn get_text(&self, digest: &Digest) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.get(digest).await?).into_owned())
    }

    pub async fn get_json<T: DeserializeOwned>(&self, digest: &Digest) -> Result<T> {
        Ok(serde_json::from_slice(&self.get(digest).await?)?)
    }

    /// For artifacts too large to hold in memory.
    pub async fn file(&self, digest: &Digest) -> Result<LocalFile> {
        self.checked(digest, |path| Ok((digest_of(File::open(path)?)?, ()))).await.map(|(file, ())| file)
    }

    pub async fn contains(&self, digest: &Digest) -> Result<bool> {
        match &self.backend.remote {
            Some((bucket, _)) => bucket.contains(&self.name(digest)).boxed().await,
            None => Ok(tokio::fs::try_exists(self.backend.folder.path(&self.tenant, digest)).await?),
        }
    }

    /// A private folder for files on their way into the store; it is removed when dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        Ok(TempDir::new_in(self.backend.folder.partial())?)
    }

    pub(crate) fn name(&self, digest: &Digest) -> String {
        format!("{}/{digest}", self.tenant)
    }

    fn local(&self, digest: &Digest) -> LocalFile {
        let path = self.backend.folder.path(&self.tenant, digest);
        let pin = self.backend.remote.as_ref().map(|(_, cache)| cache.pin(&path));
        LocalFile { path, pin, backend: self.backend.clone() }
    }

    async fn spool(&self, source: impl io::Read + Send + 'static) -> Result<Spooled> {
        let backend = self.backend.clone();
        off_thread(move || Ok(backend.folder.spool(source)?)).await
    }

    async fn keep(&self, spooled: Spooled) -> Result<()> {
        let (file, tenant, bytes) = (self.local(&spooled.digest), self.tenant.clone(), spooled.bytes);
        off_thread(move || {
            file.backend.folder.keep(&tenant, spooled)?;
            file.backend.remote.iter().for_each(|(_, cache)| cache.admit(&file, bytes));
            Ok(())
        })
        .await
    }

    /// What `read` gives for the artifact's local file, if the digest that it also gives is the right one.
    async fn checked<T: Send + 'static>(
        &self,
        digest: &Digest,
        read: fn(&Path) -> io::Result<(Digest, T)>,
    ) -> Result<(LocalFile, T)> {
        let file = self.local(digest);
        let attempt = || {
            let (path, digest) = (file.to_path_buf(), digest.clone());
            off_thread(move || match read(&path) {
                Ok((found, content)) if found == digest => Ok(content),
                Ok(_) => Err(Error::Corrupt(digest)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Error::Missing(digest)),
                Err(error) => Err(error.into()),
            })
        };
        let content = match (attempt().await, &self.backend.remote) {
            (Err(Error::Missing(_) | Error::Corrupt(_)), Some((bucket, _))) => {
                let object =
                    bucket.get(&self.name(digest)).boxed().await?.ok_or_else(|| Error::Missing(digest.clone()))?;
                let spooled = self.spool(object).await.map_err(s3::blame)?;
                if spooled.digest != *digest {
                    return Err(Error::Corrupt(digest.clone()));
                }
                self.keep(spooled).await?;
                attempt().await?
            }
            (outcome, _) => outcome?,
        };
        Ok((file, content))
    }
}

pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)?
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    fn store() -> (TempDir, Store) {
        let root = TempDir::new().unwrap();
        let store = Store::folder(root.path()).unwrap();
        (root, store)
    }

    #[tokio::test]
    async fn knowing_a_digest_gives_another_tenant_nothing() {
        let (_root, store) = store();
        let digest = store.tenant(&TenantId::local()).put("secret").await.unwrap();
        assert_eq!(store.tenant(&TenantId::local()).get(&digest).await.unwrap(), b"secret");
        assert!(matches!(store.tenant(&"other".parse().unwrap()).get(&digest).await, Err(Error::Missing(_))));
    }

    #[tokio::test]
    async fn a_changed_byte_is_noticed_and_writing_again_repairs_it() {
        let (_root, store) = store();
        let artifacts = store.tenant(&TenantId::local());
        let digest = artifacts.put("original").await.unwrap();
        std::fs::write(artifacts.file(&digest).await.unwrap(), "0riginal").unwrap();
        assert!(matches!(artifacts.get(&digest).await, Err(Error::Corrupt(_))));
        assert!(matches!(artifacts.file(&digest).await, Err(Error::Corrupt(_))));
        artifacts.put("original").await.unwrap();
        assert_eq!(artifacts.get_text(&digest).await.unwrap(), "original");
    }

    #[tokio::test]
    async fn an_interrupted_write_leaves_nothing() {
        struct Broken;
        impl Read for Broken {
            fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
                Err(io::ErrorKind::ConnectionReset.into())
            }
        }
        let (root, store) = store();
        assert!(store.tenant(&TenantId::local()).put_reader(b"half".chain(Broken)).await.is_err());
        assert_eq!(std::fs::read_dir(root.path().join(".partial")).unwrap().count(), 0);
        assert!(!root.path().join("local").exists());
    }
}
