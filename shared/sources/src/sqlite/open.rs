//! Opening a SQLite file so that no byte of it changes, and no file appears beside it.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};
use url::Url;

use super::{label, math};
use crate::{Error, Result};

const MAGIC: &[u8] = b"SQLite format 3\0";
const ATTEMPTS: usize = 3;
const LONGEST_VALUE: i32 = 256 << 20;
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
/// The heap's limit is the whole process's, so it is far above what any sane query needs.
const SETTINGS: &str = "PRAGMA hard_heap_limit = 2147483648; PRAGMA cell_size_check = ON; PRAGMA mmap_size = 0";

/// Even a read-only connection to a file in WAL mode would create its `-wal` and `-shm` files, and leave them.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// A rollback journal, which readers do not touch.
    Locking,
    /// Another program has the log open, and its index is only read.
    SharedLog,
    /// A log was left with no index, so the index is built in memory.
    AbandonedLog,
    /// WAL mode, but nobody has the file open.
    Closed,
}

pub(crate) fn is_database(path: &Path) -> bool {
    header(path).is_some_and(|header| header.starts_with(MAGIC))
}

fn header(path: &Path) -> Option<[u8; 20]> {
    let mut header = [0; 20];
    // Reading a pipe would take its bytes.
    path.is_file().then(|| File::open(path)?.read_exact(&mut header))?.ok()?;
    Some(header)
}

/// Runs `work` in one read transaction. It runs again if a writer changed the file while no lock could be held.
pub(super) fn reading<T>(path: &Path, mut work: impl FnMut(&mut Connection) -> Result<T>) -> Result<T> {
    let unusable = |why: &dyn ToString| Error::unreachable(format!("cannot read {}: {}", label(path), why.to_string()));
    let path = &fs::canonicalize(path).map_err(|error| unusable(&error))?;
    if !path.is_file() {
        return Err(unusable(&"it is not a file"));
    }
    for _ in 0..ATTEMPTS {
        let (mode, before) = (mode(path), stamp(path));
        let mut connection = open(path, mode).map_err(|error| unusable(&explain(&error)))?;
        let before = if mode == Mode::Locking { stamp(path) } else { before };
        let outcome = work(&mut connection);
        if mode == Mode::SharedLog || stamp(path) == before {
            return outcome;
        }
    }
    Err(unusable(&"it kept changing while it was read; try again"))
}

fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn mode(path: &Path) -> Mode {
    match (beside(path, "-wal").exists(), beside(path, "-shm").exists()) {
        (true, true) => Mode::SharedLog,
        (true, false) => Mode::AbandonedLog,
        _ if header(path).is_some_and(|header| header[19] == 2) => Mode::Closed,
        _ => Mode::Locking,
    }
}

fn stamp(path: &Path) -> [Option<(u64, i64, i64)>; 2] {
    [path, &beside(path, "-wal")]
        .map(|file| fs::metadata(file).ok().map(|facts| (facts.len(), facts.mtime(), facts.mtime_nsec())))
}

fn open(path: &Path, mode: Mode) -> rusqlite::Result<Connection> {
    let mut address = Url::from_file_path(path).map_err(|()| rusqlite::Error::InvalidPath(label(path).into()))?;
    address.set_query(Some(match mode {
        Mode::Locking => "mode=ro",
        Mode::SharedLog => "mode=ro&readonly_shm=1",
        Mode::AbandonedLog => "mode=ro&vfs=unix-none",
        Mode::Closed => "mode=ro&immutable=1",
    }));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NOFOLLOW;
    let connection = Connection::open_with_flags(address.as_str(), flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, LONGEST_VALUE)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 2000)?;
    if mode == Mode::AbandonedLog {
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    }
    connection.execute_batch(SETTINGS)?;
    math::register(&connection)?;
    connection.execute_batch("BEGIN")?;
    connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    Ok(connection)
}

/// SQLite's own words would name the whole path.
fn explain(error: &rusqlite::Error) -> String {
    use rusqlite::ErrorCode::*;
    match error.sqlite_error_code() {
        Some(NotADatabase) => "it is not a SQLite database, or is encrypted".to_owned(),
        Some(CannotOpen | PermissionDenied) => "it cannot be opened; check its permissions".to_owned(),
        Some(DatabaseBusy | DatabaseLocked) => "another program keeps it locked; try again".to_owned(),
        Some(ReadOnly) => "a write to it was interrupted; open it once with `sqlite3` to recover it".to_owned(),
        _ => error.to_string(),
    }
}
