//! Opens a run folder's files without following a link, or a name that leads out of it.

use std::fs::File;
use std::io::{self, Read, Take};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use assay_contracts::Digest;
use rustix::fs::{Mode, OFlags, openat};
use rustix::io::Errno;

const LARGEST_FILE: u64 = 16 << 30;
/// For what is read into memory whole.
pub(crate) const LARGEST_DOCUMENT: u64 = 256 << 20;

pub struct Folder(OwnedFd);

impl Folder {
    pub const ARTIFACTS: &str = "artifacts";

    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::open(path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?))
    }

    /// It ends where the file did when it was opened.
    pub fn file(&self, name: &str) -> io::Result<Take<File>> {
        regular_file(&self.0, name, LARGEST_FILE)
    }

    pub fn artifact(&self, digest: &Digest) -> io::Result<Take<File>> {
        regular_file(entry(&self.0, Self::ARTIFACTS)?, digest.as_str(), LARGEST_FILE)
    }

    pub fn document(&self, name: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        regular_file(&self.0, name, LARGEST_DOCUMENT)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

fn entry(folder: impl AsFd, name: &str) -> io::Result<OwnedFd> {
    if name.starts_with('.') || name.contains('/') {
        return Err(io::Error::other("a name that no run folder has"));
    }
    // Without NONBLOCK, opening a named pipe would wait for a writer.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    openat(folder, name, flags, Mode::empty()).map_err(|error| match error {
        Errno::LOOP => io::Error::other("a link, which is not followed"),
        Errno::NOENT => io::Error::new(io::ErrorKind::NotFound, "no such file"),
        other => other.into(),
    })
}

fn regular_file(folder: impl AsFd, name: &str, most_bytes: u64) -> io::Result<Take<File>> {
    let file = File::from(entry(folder, name)?);
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    if metadata.len() > most_bytes {
        return Err(io::Error::other(format!("a file of more than {} MB", most_bytes >> 20)));
    }
    Ok(file.take(metadata.len()))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_the_folders_own_regular_files_of_a_sane_size_are_opened() {
        let root = tempfile::tempdir().unwrap();
        let (inside, digest) = (root.path().join("run"), Digest::of("outside"));
        fs::create_dir_all(inside.join("folder")).unwrap();
        fs::write(root.path().join(digest.as_str()), "outside").unwrap();
        fs::write(inside.join("own"), "inside").unwrap();
        symlink(root.path().join(digest.as_str()), inside.join("link")).unwrap();
        symlink(root.path(), inside.join(Folder::ARTIFACTS)).unwrap();
        rustix::fs::mkfifoat(rustix::fs::CWD, inside.join("pipe"), Mode::RWXU).unwrap();
        File::create(inside.join("huge")).unwrap().set_len(LARGEST_DOCUMENT + 1).unwrap();

        let folder = Folder::open(&inside).unwrap();
        assert_eq!(folder.document("own").unwrap(), b"inside");
        let beside = format!("../{digest}");
        for (name, why) in
            [("link", "link"), ("pipe", "regular"), ("folder", "regular"), ("huge", "MB"), (&beside, "name")]
        {
            assert!(folder.document(name).unwrap_err().to_string().contains(why), "{name}");
        }
        assert!(folder.artifact(&digest).unwrap_err().to_string().contains("link"));
    }
}
