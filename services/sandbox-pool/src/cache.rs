//! The cache folder that all homes share.

use std::env;
use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

/// Where Assay keeps its Python environment and the programs that it fetched. It may not exist yet.
pub fn cache_folder() -> PathBuf {
    let setting = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(folder) = setting("ASSAY_CACHE") {
        return std::path::absolute(&folder).unwrap_or(folder);
    }
    // Root's jobs run as another user, to whom root's home is closed.
    if geteuid().is_root() {
        return PathBuf::from("/var/cache/assay");
    }
    let base = setting("XDG_CACHE_HOME").filter(|folder| folder.is_absolute());
    base.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache")).join("assay")
}

/// Looks on `PATH`, in `/usr/sbin`, then among the packages unpacked into `cache/programs`.
pub fn find_program(name: &str, cache: &Path) -> Option<PathBuf> {
    let elsewhere = [PathBuf::from("/usr/sbin"), cache.join("programs/usr/bin"), cache.join("programs/usr/sbin")];
    which::which(name).ok().or_else(|| elsewhere.iter().find_map(|folder| which::which(folder.join(name)).ok()))
}

/// Like `create_dir_all`, but whatever the umask, the user that jobs run as can enter the new folders.
pub(crate) fn create_open_folder(folder: &Path) -> io::Result<()> {
    if folder.as_os_str().is_empty() || folder.is_dir() {
        return Ok(());
    }
    folder.parent().map_or(Ok(()), create_open_folder)?;
    match fs::create_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && folder.is_dir() => Ok(()),
        created => created.and_then(|()| fs::set_permissions(folder, Permissions::from_mode(0o755))),
    }
}

/// Creates `folder` and locks it until the file is closed, or this process dies.
pub(crate) fn lock_folder(folder: &Path, before_waiting: impl FnOnce()) -> io::Result<File> {
    create_open_folder(folder)?;
    let lock = File::open(folder)?;
    match lock.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            before_waiting();
            lock.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error),
    }
    Ok(lock)
}

/// The paths in `folder`, in order; none when it cannot be read.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub(crate) fn name_starts_with(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unpacked_program_is_found_once_it_is_executable() {
        let cache = tempfile::tempdir().unwrap();
        let program = cache.path().join("programs/usr/sbin/assay-test-program");
        create_open_folder(program.parent().unwrap()).unwrap();
        fs::write(&program, "").unwrap();
        assert_eq!(find_program("assay-test-program", cache.path()), None);
        fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
        assert_eq!(find_program("assay-test-program", cache.path()), Some(program));
    }
}
