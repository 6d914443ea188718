//! Reading and writing artifacts.

use std::fs::File;
use std::io::{self, Cursor};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use assay_contracts::{Digest, TenantId};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::folder::{Folder, digest_of};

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
}

pub type Result<T> = std::result::Result<T, Error>;

/// Every tenant's artifacts. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Store {
    folder: Arc<Folder>,
}

/// One tenant's artifacts. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Artifacts {
    folder: Arc<Folder>,
    tenant: TenantId,
}

/// An artifact on this machine's disk, already checked. Read it, and keep this value while you do.
#[derive(Debug)]
pub struct LocalFile {
    path: PathBuf,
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
        Ok(Self { folder: Arc::new(Folder::open(root)?) })
    }

    pub fn tenant(&self, tenant: &TenantId) -> Artifacts {
        Artifacts { folder: self.folder.clone(), tenant: tenant.clone() }
    }
}

impl Artifacts {
    pub fn tenant(&self) -> &TenantId {
        &self.tenant
    }

    pub async fn put(&self, bytes: impl Into<Vec<u8>>) -> Result<Digest> {
        self.put_reader(Cursor::new(bytes.into())).await
    }

    pub async fn put_json(&self, document: &impl Serialize) -> Result<Digest> {
        self.put(serde_json::to_vec(document)?).await
    }

    pub async fn put_file(&self, path: &Path) -> Result<Digest> {
        self.put_reader(File::open(path)?).await
    }

    /// Streams `source` into the store.
    pub async fn put_reader(&self, source: impl io::Read + Send + 'static) -> Result<Digest> {
        let this = self.clone();
        off_thread(move || Ok(this.folder.put(&this.tenant, source)?)).await
    }

    pub async fn get(&self, digest: &Digest) -> Result<Vec<u8>> {
        let (path, digest) = (self.folder.path(&self.tenant, digest), digest.clone());
        off_thread(move || {
            let bytes = std::fs::read(path).map_err(|error| read_error(error, &digest))?;
            if Digest::of(&bytes) == digest { Ok(bytes) } else { Err(Error::Corrupt(digest)) }
        })
        .await
    }

    pub async fn get_text(&self, digest: &Digest) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.get(digest).await?).into_owned())
    }

    pub async fn get_json<T: DeserializeOwned>(&self, digest: &Digest) -> Result<T> {
        Ok(serde_json::from_slice(&self.get(digest).await?)?)
    }

    /// For artifacts too large to hold in memory.
    pub async fn file(&self, digest: &Digest) -> Result<LocalFile> {
        let (path, digest) = (self.folder.path(&self.tenant, digest), digest.clone());
        off_thread(move || {
            let found = File::open(&path).and_then(digest_of).map_err(|error| read_error(error, &digest))?;
            if found == digest { Ok(LocalFile { path }) } else { Err(Error::Corrupt(digest)) }
        })
        .await
    }

    pub async fn contains(&self, digest: &Digest) -> Result<bool> {
        Ok(tokio::fs::try_exists(self.folder.path(&self.tenant, digest)).await?)
    }

    /// A private folder for files on their way into the store; it is removed when dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        Ok(TempDir::new_in(self.folder.partial())?)
    }
}

fn read_error(error: io::Error, digest: &Digest) -> Error {
    if error.kind() == io::ErrorKind::NotFound { Error::Missing(digest.clone()) } else { Error::Io(error) }
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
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
