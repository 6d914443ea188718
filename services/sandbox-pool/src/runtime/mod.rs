//! The Python environment that jobs run in.
//!
//! `cache/python/REQUIREMENTS-INTERPRETER/` holds the libraries, and `cache/sources/DIGEST/` Assay's own Python.

mod install;
mod interpreter;
mod sources;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use assay_artifacts::write_atomically;
use assay_contracts::Digest;

use self::interpreter::Interpreter;
use crate::Progress;
use crate::cache::{entries, lock_folder, name_starts_with};

/// Written last, so an environment without it was interrupted.
const READY: &str = "ready.json";

/// What the interpreter and the libraries need from the system.
const SYSTEM_FILES: [&str; 6] = ["/usr/lib", "/usr/lib64", "/lib", "/lib64", "/usr/share/zoneinfo", "/etc/ld.so.cache"];

/// A complete Python environment with the toolkit beside it.
#[derive(Clone, Debug)]
pub struct Runtime {
    cache: PathBuf,
    environment: Environment,
    sources: PathBuf,
}

#[derive(Clone, Debug)]
struct Environment {
    folder: PathBuf,
    python: PathBuf,
    interpreter: Interpreter,
}

impl Runtime {
    /// Builds whatever is missing, which takes a minute or so the first time. Blocks.
    pub fn ensure(cache: &Path, progress: Progress) -> Result<Self> {
        let environment = match Environment::find(cache) {
            Some(environment) => Ok(environment),
            None => Environment::build(cache, progress),
        };
        environment.and_then(|environment| Self::with_sources(cache, environment)).with_context(|| {
            format!("cannot set up Python in {} (ASSAY_CACHE chooses another folder)", cache.display())
        })
    }

    /// The runtime, if its libraries are installed. Downloads nothing.
    pub fn find(cache: &Path) -> Option<Self> {
        Self::with_sources(cache, Environment::find(cache)?).ok()
    }

    pub fn python(&self) -> &Path {
        &self.environment.python
    }

    pub(crate) fn cache(&self) -> &Path {
        &self.cache
    }

    /// The variables with which [`Self::python`] finds the toolkit and its shared libraries.
    pub fn variables(&self) -> [(&'static str, OsString); 2] {
        [("PYTHONPATH", self.sources.clone().into()), ("LD_LIBRARY_PATH", self.environment.library_path())]
    }

    /// Everything on the host that a job may read.
    pub(crate) fn readable(&self) -> Vec<PathBuf> {
        let Environment { folder, interpreter, .. } = &self.environment;
        let mut paths = SYSTEM_FILES.map(PathBuf::from).to_vec();
        for path in interpreter.files().into_iter().chain([folder.clone(), self.sources.clone()]) {
            if !paths.iter().any(|known| path.starts_with(known)) {
                paths.push(path);
            }
        }
        paths.retain(|path| path.exists());
        paths
    }

    fn with_sources(cache: &Path, environment: Environment) -> Result<Self> {
        let cache = cache.canonicalize()?;
        let sources = sources::unpack(&cache.join("sources"), &environment)?;
        Ok(Self { cache, environment, sources })
    }
}

impl Environment {
    fn new(folder: PathBuf, interpreter: Interpreter) -> Self {
        Self { python: folder.join("bin/python"), folder, interpreter }
    }

    fn name(interpreter: &Interpreter) -> String {
        let identity = [interpreter.executable.as_os_str().as_encoded_bytes(), interpreter.version.as_bytes()];
        format!("{}-{}", requirements_key(), Digest::of_parts(identity).short())
    }

    /// Starts no process, because every command comes through here.
    fn find(cache: &Path) -> Option<Self> {
        let key = requirements_key();
        let folders = entries(&cache.canonicalize().ok()?.join("python"));
        folders.into_iter().filter(|folder| name_starts_with(folder, &key)).find_map(|folder| {
            let interpreter = serde_json::from_slice(&fs::read(folder.join(READY)).ok()?).ok()?;
            let found = Self::new(folder, interpreter);
            // A system upgrade can take the interpreter away.
            (found.python.canonicalize().ok()? == found.interpreter.executable).then_some(found)
        })
    }

    fn build(cache: &Path, progress: Progress) -> Result<Self> {
        let fits_a_search_path = cache.to_str().is_some_and(|path| !path.contains(':'));
        ensure!(fits_a_search_path, "the folder's path must be UTF-8, with no ':' in it");
        let waiting = || progress("Waiting for another command that is setting up Python");
        let _lock = lock_folder(&cache.join("python"), waiting)?;
        if let Some(built_meanwhile) = Self::find(cache) {
            return Ok(built_meanwhile);
        }
        let cache = cache.canonicalize()?;
        let interpreter = Interpreter::obtain(&cache, progress)?;
        let environment = Self::new(cache.join("python").join(Self::name(&interpreter)), interpreter);
        if environment.folder.exists() {
            fs::remove_dir_all(&environment.folder)?;
        }
        if let Err(error) = install::install(&environment, &cache, progress) {
            // Gives the space back. If this fails too, the next attempt starts by trying again.
            fs::remove_dir_all(&environment.folder).ok();
            return Err(error);
        }
        rustix::fs::syncfs(fs::File::open(&environment.folder)?)?;
        write_atomically(&environment.folder.join(READY), &*serde_json::to_vec(&environment.interpreter)?)?;
        Ok(environment)
    }

    /// Stand-ins for shared libraries that the system lacks.
    fn spare_libraries(&self) -> PathBuf {
        self.folder.join("spare-libraries")
    }

    fn library_path(&self) -> OsString {
        let folders = self.interpreter.libraries.iter().cloned().chain([self.spare_libraries()]);
        std::env::join_paths(folders.filter(|folder| folder.exists())).unwrap_or_default()
    }

    fn command(&self) -> std::process::Command {
        let mut command = std::process::Command::new(&self.python);
        command.arg("-I").env("LD_LIBRARY_PATH", self.library_path());
        command
    }
}

fn requirements_key() -> String {
    Digest::of(assay_toolkit::REQUIREMENTS).short().to_owned()
}
