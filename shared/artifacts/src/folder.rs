//! Artifacts as files in a folder. Everything here blocks.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use assay_contracts::{Digest, TenantId};
use sha2::{Digest as _, Sha256};
use tempfile::NamedTempFile;

/// No write takes this long, so anything unfinished and older belongs to a process that died.
pub(crate) const ABANDONED_AFTER: Duration = Duration::from_secs(6 * 3600);
/// A file is locked by its writer within this time.
const LOCKED_WITHIN: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct Folder {
    root: PathBuf,
    /// False for a cache, whose files need not survive a power cut.
    is_durable: bool,
}

/// Written and hashed, but not yet an artifact. It is removed when dropped.
pub(crate) struct Spooled {
    pub file: NamedTempFile,
    pub digest: Digest,
    pub bytes: u64,
}

impl Folder {
    pub fn open(root: &Path, is_durable: bool) -> io::Result<Self> {
        let folder = Self { root: std::path::absolute(root)?, is_durable };
        fs::create_dir_all(folder.partial())?;
        folder.clear_partial(false)?;
        Ok(folder)
    }

    /// With `is_alone`, whatever is there was abandoned, however new it is.
    pub fn clear_partial(&self, is_alone: bool) -> io::Result<()> {
        for entry in fs::read_dir(self.partial())?.flatten() {
            let path = entry.path();
            let age = entry.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
            let is_older = |limit| is_alone || age > Some(limit);
            if path.is_dir() {
                if is_older(ABANDONED_AFTER) {
                    let _ = fs::remove_dir_all(path);
                }
            } else if is_older(LOCKED_WITHIN) && File::open(&path).is_ok_and(|file| file.try_lock().is_ok()) {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn of_tenant(&self, tenant: &TenantId) -> PathBuf {
        self.root.join(tenant.as_str())
    }

    /// Where unfinished files go. No tenant name starts with a dot.
    pub fn partial(&self) -> PathBuf {
        self.root.join(".partial")
    }

    pub fn path(&self, tenant: &TenantId, digest: &Digest) -> PathBuf {
        self.of_tenant(tenant).join(digest.as_str())
    }

    pub fn spool(&self, source: impl Read) -> io::Result<Spooled> {
        let mut file = NamedTempFile::new_in(self.partial())?;
        file.as_file().lock()?;
        let digest = copy_hashing(source, &mut file)?;
        Ok(Spooled { bytes: file.as_file().metadata()?.len(), file, digest })
    }

    pub fn keep(&self, tenant: &TenantId, Spooled { file, digest, .. }: Spooled) -> io::Result<()> {
        let path = self.path(tenant, &digest);
        // Opened again once its time is renewed, in case it was being removed. A damaged copy is replaced.
        let renewed = File::open(&path).and_then(|stored| stored.set_modified(SystemTime::now()));
        if renewed.and_then(|()| digest_of(File::open(&path)?)).is_ok_and(|stored| stored == digest) {
            return Ok(());
        }
        fs::create_dir_all(self.of_tenant(tenant))?;
        if self.is_durable { commit(file, &path) } else { Ok(file.persist(path).map(drop)?) }
    }

    /// Flushes the content but not the name, which the tenant's next ordinary write flushes with its own.
    pub fn keep_ahead(&self, tenant: &TenantId, bytes: &[u8]) -> io::Result<Digest> {
        let Spooled { file, digest, .. } = self.spool(bytes)?;
        fs::create_dir_all(self.of_tenant(tenant))?;
        file.as_file().sync_data()?;
        file.persist(self.path(tenant, &digest))?;
        Ok(digest)
    }
}

pub fn digest_of(source: impl Read) -> io::Result<Digest> {
    copy_hashing(source, &mut io::sink())
}

fn copy_hashing(mut source: impl Read, sink: &mut impl Write) -> io::Result<Digest> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 17]);
    loop {
        match source.read(&mut buffer) {
            Ok(0) => return Ok(Digest::from_hasher(hasher)),
            Ok(length) => {
                hasher.update(&buffer[..length]);
                sink.write_all(&buffer[..length])?;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

/// Replaces `path` so that, even after a crash, it holds either all of the new content or what it held before.
pub fn write_atomically(path: &Path, mut content: impl Read) -> io::Result<()> {
    let mut file = beside(path)?;
    io::copy(&mut content, &mut file)?;
    commit(file, path)
}

/// The same, but `path` is left alone unless the content has the `expected` digest.
pub fn write_checked(path: &Path, content: impl Read, expected: &Digest) -> io::Result<()> {
    let mut file = beside(path)?;
    if copy_hashing(content, &mut file)? != *expected {
        return Err(io::Error::new(io::ErrorKind::InvalidData, crate::Error::Corrupt(expected.clone())));
    }
    commit(file, path)
}

fn beside(path: &Path) -> io::Result<NamedTempFile> {
    // The umask decides, as for any file that a user asks for.
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(parent_of(path))
}

fn commit(file: NamedTempFile, path: &Path) -> io::Result<()> {
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(parent_of(path))?.sync_all()
}

fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
