//! Artifacts as files in a folder. Everything here blocks.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use assay_contracts::{Digest, TenantId};
use sha2::{Digest as _, Sha256};
use tempfile::NamedTempFile;

/// No write takes this long, so an older partial file belongs to a process that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(6 * 3600);

#[derive(Debug)]
pub(crate) struct Folder {
    root: PathBuf,
}

impl Folder {
    pub fn open(root: &Path) -> io::Result<Self> {
        let folder = Self { root: std::path::absolute(root)? };
        fs::create_dir_all(folder.partial())?;
        for entry in fs::read_dir(folder.partial())?.flatten() {
            let age = entry.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED_AFTER) {
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
        Ok(folder)
    }

    /// Where unfinished files go. No tenant name starts with a dot.
    pub fn partial(&self) -> PathBuf {
        self.root.join(".partial")
    }

    pub fn path(&self, tenant: &TenantId, digest: &Digest) -> PathBuf {
        self.root.join(tenant.as_str()).join(digest.as_str())
    }

    pub fn put(&self, tenant: &TenantId, source: impl Read) -> io::Result<Digest> {
        let mut file = NamedTempFile::new_in(self.partial())?;
        let digest = copy_hashing(source, &mut file)?;
        let path = self.path(tenant, &digest);
        // A damaged copy is replaced by writing the artifact again.
        if !File::open(&path).and_then(digest_of).is_ok_and(|stored| stored == digest) {
            fs::create_dir_all(self.root.join(tenant.as_str()))?;
            commit(file, &path)?;
        }
        Ok(digest)
    }
}

pub(crate) fn digest_of(source: impl Read) -> io::Result<Digest> {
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
    use std::os::unix::fs::PermissionsExt;
    let mut builder = tempfile::Builder::new();
    // The umask decides, as for any file that a user asks for.
    builder.permissions(fs::Permissions::from_mode(0o666));
    let mut file = builder.tempfile_in(parent_of(path))?;
    io::copy(&mut content, &mut file)?;
    commit(file, path)
}

fn commit(file: NamedTempFile, path: &Path) -> io::Result<()> {
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(parent_of(path))?.sync_all()
}

fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
