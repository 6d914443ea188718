//! Assay's own Python, unpacked under its digest so that a change to it costs no reinstall.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use assay_contracts::Digest;

use super::Environment;
use crate::cache::{create_open_folder, lock_folder};
use crate::tool;

macro_rules! pool_files {
    ($($name:literal),*) => {
        [$((concat!("assaypool/", $name), include_str!(concat!("../../python/assaypool/", $name)))),*]
    };
}

const POOL_FILES: &[(&str, &str)] = &pool_files![
    "__init__.py",
    "__main__.py",
    "confine.py",
    "keeper.py",
    "kernel.py",
    "landlock.py",
    "order.py",
    "script.py",
    "watchdog.py"
];

/// Returns the folder, under `parent`, to put on Python's path.
pub(super) fn unpack(parent: &Path, environment: &Environment) -> Result<PathBuf> {
    let identity = [assay_toolkit::version().as_str(), &environment.interpreter.version];
    let digest = Digest::of_parts(POOL_FILES.iter().map(|(_, source)| *source).chain(identity));
    let folder = parent.join(digest.short());
    if folder.exists() {
        return Ok(folder);
    }
    let _lock = lock_folder(parent, || {})?;
    if folder.exists() {
        return Ok(folder);
    }
    let partial = parent.join("partial");
    if partial.exists() {
        fs::remove_dir_all(&partial)?;
    }
    let toolkit = assay_toolkit::files().into_iter().map(|(path, source)| (Path::new("assaykit").join(path), source));
    let pool = POOL_FILES.iter().map(|(path, source)| (PathBuf::from(path), source.as_bytes()));
    for (path, source) in toolkit.chain(pool) {
        let path = partial.join(path);
        create_open_folder(path.parent().unwrap_or(&partial))?;
        let mut file = File::create(&path)?;
        file.set_permissions(Permissions::from_mode(0o644))?;
        file.write_all(source)?;
        file.sync_all()?;
    }
    tool::run(environment.command().args(["-m", "compileall", "-q"]).arg(&partial))?;
    fs::rename(&partial, &folder)?;
    Ok(folder)
}
