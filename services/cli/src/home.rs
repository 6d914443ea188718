//! The state folder, which several commands may share at once.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use assay_api::SharedHome;
use assay_artifacts::write_atomically;
use assay_contracts::{RunId, TenantId};
use tempfile::TempDir;

const SERVER_LOCK: &str = "up.lock";

#[derive(Clone)]
pub struct Home {
    root: PathBuf,
}

/// A folder that lasts as long as one command. If the command is killed, the next one removes it.
pub struct Scratch {
    folder: TempDir,
    _in_use: File,
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Home {
    pub fn open(root: &Path) -> Result<Self> {
        for part in ["runs", "scratch", "served"] {
            // Users' data is for their eyes only.
            let created = DirBuilder::new().recursive(true).mode(0o700).create(root.join(part));
            created.with_context(|| format!("cannot write to {}, the folder that ASSAY_HOME names", root.display()))?;
        }
        Ok(Self { root: root.to_owned() })
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    pub fn scratch(&self) -> Result<Scratch> {
        let parent = self.root.join("scratch");
        // Held so that no sweep sees a folder between its creation and its lock.
        let sweeping = File::open(&parent)?;
        sweeping.lock()?;
        for entry in fs::read_dir(&parent)?.flatten() {
            if File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let folder = TempDir::new_in(parent)?;
        let in_use = File::open(folder.path())?;
        in_use.lock()?;
        Ok(Scratch { folder, _in_use: in_use })
    }

    /// None while another command holds it. The system releases it however the command ends.
    pub fn try_lock(&self, run: &RunId) -> Result<Option<File>> {
        let Some(lock) = try_lock(&self.run_file(run, "lock"))? else { return Ok(None) };
        if self.is_served(run)? {
            return Ok(None);
        }
        self.stop_serving(run);
        Ok(Some(lock))
    }

    /// `assay up` holds this one lock for all the runs that it has marked, because thousands may be waiting.
    pub fn try_lock_server(&self) -> Result<Option<File>> {
        try_lock(&self.root.join(SERVER_LOCK))
    }

    /// Marks the run as `assay up`'s. False while another command holds it.
    pub fn try_serve(&self, tenant: &TenantId, run: &RunId) -> Result<bool> {
        let Some(_lock) = try_lock(&self.run_file(run, "lock"))? else { return Ok(false) };
        write_atomically(&self.mark(run), tenant.as_str().as_bytes())?;
        Ok(true)
    }

    pub fn is_served(&self, run: &RunId) -> Result<bool> {
        Ok(self.mark(run).exists() && self.try_lock_server()?.is_none())
    }

    pub fn stop_serving(&self, run: &RunId) {
        let _ = fs::remove_file(self.mark(run));
    }

    pub fn served(&self) -> Vec<(TenantId, RunId)> {
        let read = |mark: fs::DirEntry| {
            Some((fs::read_to_string(mark.path()).ok()?.parse().ok()?, mark.file_name().to_str()?.parse().ok()?))
        };
        fs::read_dir(self.root.join("served")).into_iter().flatten().flatten().filter_map(read).collect()
    }

    fn mark(&self, run: &RunId) -> PathBuf {
        self.root.join("served").join(run.as_str())
    }

    /// So that a later `assay approve` updates the folder that holds the draft.
    pub fn remember_folder(&self, run: &RunId, folder: &Path) -> io::Result<()> {
        write_atomically(&self.run_file(run, "folder"), std::path::absolute(folder)?.as_os_str().as_bytes())
    }

    pub fn folder_of(&self, run: &RunId) -> Option<PathBuf> {
        fs::read(self.run_file(run, "folder")).ok().map(|bytes| OsStr::from_bytes(&bytes).into())
    }

    /// None unless just one run with a folder has an id that starts so.
    pub fn folder_by_prefix(root: &Path, prefix: &str) -> Option<(RunId, PathBuf)> {
        let run_of = |entry: fs::DirEntry| {
            entry.file_name().to_str()?.strip_suffix(".folder").filter(|run| run.starts_with(prefix))?.parse().ok()
        };
        let runs: Vec<RunId> = fs::read_dir(root.join("runs")).ok()?.flatten().filter_map(run_of).collect();
        let [run] = <[RunId; 1]>::try_from(runs).ok()?;
        Self { root: root.to_owned() }.folder_of(&run).map(|folder| (run, folder))
    }

    fn run_file(&self, run: &RunId, ending: &str) -> PathBuf {
        self.root.join("runs").join(format!("{run}.{ending}"))
    }
}

/// What the home's locks tell an erasure.
pub struct Watch {
    pub home: Home,
    /// This process takes requests, any of which may be writing.
    pub serves: bool,
}

impl SharedHome for Watch {
    fn is_driven(&self, run: &RunId) -> bool {
        let is_free = try_lock(&self.home.run_file(run, "lock")).is_ok_and(|lock| lock.is_some());
        !is_free || self.home.is_served(run).unwrap_or(true)
    }

    /// Every command holds one scratch folder.
    fn is_idle(&self) -> bool {
        let commands = || {
            let parent = self.home.root.join("scratch");
            let looking = File::open(&parent)?;
            looking.lock()?;
            let is_held =
                |entry: &fs::DirEntry| File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_err());
            io::Result::Ok(fs::read_dir(&parent)?.flatten().filter(is_held).count())
        };
        !self.serves && commands().is_ok_and(|count| count == 1)
    }

    fn forget(&self, run: &RunId) {
        self.home.stop_serving(run);
        // Its path holds the name of the run's file.
        let _ = fs::remove_file(self.home.run_file(run, "folder"));
    }
}

fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = File::create(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}
