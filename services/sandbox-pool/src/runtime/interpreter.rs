//! Finding, or fetching, a Python that is new enough.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use crate::cache::{entries, find_program, name_starts_with};
use crate::launch::JobUser;
use crate::{Progress, debian, tool};

const NAMES: [&str; 5] = ["python3", "python3.13", "python3.12", "python3.11", "python3.14"];
const FETCHED_VERSION: &str = "3.12";

const DESCRIBE: &str = "
import ctypes, json, os, ssl, sys, venv
assert sys.version_info >= (3, 11) and sys.implementation.name == 'cpython'
print(json.dumps({
    'executable': os.path.realpath(sys.executable),
    'prefix': os.path.realpath(sys.base_prefix),
    'version': '%d.%d' % sys.version_info[:2],
    'libraries': [],
}))";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Interpreter {
    pub executable: PathBuf,
    prefix: PathBuf,
    pub version: String,
    /// Where its shared libraries are, when it was unpacked and not installed.
    pub libraries: Vec<PathBuf>,
}

impl Interpreter {
    pub fn obtain(cache: &Path, progress: Progress) -> Result<Self> {
        if let Some(installed) = Self::installed() {
            return Ok(installed);
        }
        let folder = cache.join("interpreters");
        if let Some(uv) = find_program("uv", cache) {
            progress(&format!("No usable Python 3.11 or newer was found; fetching {FETCHED_VERSION} with uv"));
            match Self::from_uv(&uv, &folder.join("uv")) {
                Ok(fetched) => return Ok(fetched),
                Err(error) if tool::is_disk_full(&error) => return Err(error),
                Err(_) => progress("uv could not fetch Python"),
            }
        }
        progress("Looking for Python 3.11 or newer among the distribution's packages");
        Self::from_packages(&folder.join("packages"), progress).context(
            "Python 3.11 or newer is needed: install it with `sudo apt-get install python3` \
             (`python3.11` on Ubuntu 22.04), or install uv",
        )
    }

    /// What it needs to start, apart from the system's libraries.
    pub fn files(&self) -> Vec<PathBuf> {
        let own = [self.executable.clone(), self.prefix.join("lib"), self.prefix.join("lib64")];
        own.into_iter().chain(self.libraries.iter().cloned()).collect()
    }

    pub fn command(&self) -> Command {
        python_command(&self.executable, &self.libraries)
    }

    /// The system's own comes first: it outlasts the virtual environment or version manager of the day.
    fn installed() -> Option<Self> {
        let system = NAMES.iter().map(|name| Path::new("/usr/bin").join(name));
        let on_path = NAMES.iter().filter_map(|name| which::which_all(name).ok()).flatten();
        let mut usable = system.chain(on_path).filter_map(|path| Self::describe(&path, Vec::new()).ok());
        let user = JobUser::wanted();
        usable.find(|found| user.is_none_or(|user| user.can_run(found.command())))
    }

    fn from_uv(uv: &Path, folder: &Path) -> Result<Self> {
        let mut install = Command::new(uv);
        // Variables and not flags, which an older uv would reject.
        install.env("UV_PYTHON_INSTALL_DIR", folder).env("UV_PYTHON_BIN_DIR", folder.join("bin"));
        tool::run(install.args(["python", "install", FETCHED_VERSION]))?;
        let found = entries(folder).into_iter().filter(|path| name_starts_with(path, "cpython-"));
        let mut usable = found.filter_map(|path| Self::describe(&path.join("bin/python3"), Vec::new()).ok());
        usable.next().ok_or_else(|| anyhow!("the Python that uv fetched does not start"))
    }

    fn from_packages(folder: &Path, progress: Progress) -> Result<Self> {
        let choices: [&[&str]; 4] = [
            &["python3.13-minimal", "libpython3.13-minimal", "libpython3.13-stdlib"],
            &["python3.12-minimal", "libpython3.12-minimal", "libpython3.12-stdlib"],
            // The pip of that age needs distutils.
            &["python3.11-minimal", "libpython3.11-minimal", "libpython3.11-stdlib", "python3-distutils"],
            &["python3.14-minimal", "libpython3.14-minimal", "libpython3.14-stdlib"],
        ];
        debian::unpack_first(&choices, folder, progress)?;
        let triplet = format!("{}-linux-gnu", env::consts::ARCH);
        let libraries = vec![folder.join("usr/lib").join(&triplet), folder.join("lib").join(&triplet)];
        let mut unpacked = NAMES[1..].iter().map(|name| folder.join("usr/bin").join(name));
        Self::describe(&unpacked.find(|path| path.exists()).context("the packages hold no Python")?, libraries)
    }

    fn describe(path: &Path, libraries: Vec<PathBuf>) -> Result<Self> {
        let description = tool::run(python_command(path, &libraries).args(["-c", DESCRIBE]))?;
        Ok(Self { libraries, ..serde_json::from_str(&description)? })
    }
}

fn python_command(executable: &Path, libraries: &[PathBuf]) -> Command {
    let mut command = Command::new(executable);
    command.arg("-I").env("LD_LIBRARY_PATH", env::join_paths(libraries).unwrap_or_default());
    command
}
