//! The state folder, which several commands may share at once.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use assay_artifacts::{Store, write_atomically};
use assay_contracts::RunId;
use assay_db::Database;
use tempfile::TempDir;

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
        for part in ["runs", "scratch"] {
            // Users' data is for their eyes only.
            let created = DirBuilder::new().recursive(true).mode(0o700).create(root.join(part));
            created.with_context(|| format!("cannot write to {}, the folder that ASSAY_HOME names", root.display()))?;
        }
        Ok(Self { root: root.to_owned() })
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    pub fn store(&self) -> Result<Store> {
        Ok(Store::folder(&self.root.join("artifacts"))?)
    }

    pub async fn database(&self) -> Result<Database> {
        Database::sqlite(&self.root.join("assay.db")).await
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
        let file = File::create(self.run_file(run, "lock"))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// So that a later `assay approve` updates the folder that holds the draft.
    pub fn remember_folder(&self, run: &RunId, folder: &Path) -> io::Result<()> {
        write_atomically(&self.run_file(run, "folder"), std::path::absolute(folder)?.as_os_str().as_bytes())
    }

    pub fn folder_of(&self, run: &RunId) -> Option<PathBuf> {
        fs::read(self.run_file(run, "folder")).ok().map(|bytes| OsStr::from_bytes(&bytes).into())
    }

    fn run_file(&self, run: &RunId, ending: &str) -> PathBuf {
        self.root.join("runs").join(format!("{run}.{ending}"))
    }
}
