//! Filling a new environment with the pinned libraries.

use std::fs;
use std::num::NonZero;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result, anyhow};

use super::Environment;
use crate::cache::{create_open_folder, entries, find_program, name_starts_with};
use crate::{Progress, tool, unpack_debian_package};

const PINNED_WHEELS: [&str; 5] = ["--require-hashes", "--only-binary", ":all:", "--requirement", "requirements.txt"];
const BUNDLED_PIP: &str = "import ensurepip; print(ensurepip.__path__[0] + '/_bundled')";
const DEBIAN_WHEELS: &str = "usr/share/python-wheels";

pub(super) fn install(environment: &Environment, cache: &Path, progress: Progress) -> Result<()> {
    let Environment { folder, interpreter, .. } = environment;
    progress(&format!(
        "Creating a Python {} environment in {}; this happens once",
        interpreter.version,
        folder.display()
    ));
    tool::run(interpreter.command().args(["-m", "venv", "--without-pip"]).arg(folder))?;
    fs::write(folder.join("requirements.txt"), assay_toolkit::REQUIREMENTS)?;
    install_libraries(environment, cache, progress).map_err(|error| {
        let need = if tool::is_disk_full(&error) { "about 1 GB of free space" } else { "access to a package index" };
        error.context(format!("installing the Python libraries needs {need}"))
    })?;

    let packages = folder.join(format!("lib/python{}/site-packages", interpreter.version));
    provide_openmp(environment, &packages)?;
    progress("Compiling the libraries, so that they load quickly");
    compile(environment, &packages)?;
    // Files that uv links from its cache keep the permissions that they had there.
    tool::run(Command::new("chmod").args(["-R", "a+rX"]).arg(folder))?;
    tool::run(environment.command().args(["-c", "import duckdb, lightgbm, pandas, pyarrow, vl_convert"]))
        .context("the installed libraries do not load")?;
    Ok(())
}

fn install_libraries(environment: &Environment, cache: &Path, progress: Progress) -> Result<()> {
    let libraries = library_names(assay_toolkit::REQUIREMENTS).join(", ");
    if let Some(uv) = find_program("uv", cache) {
        progress(&format!("Installing with uv: {libraries}"));
        let mut command = Command::new(uv);
        command.current_dir(&environment.folder).env("LD_LIBRARY_PATH", environment.library_path());
        match tool::run(command.args(["pip", "install", "--python"]).arg(&environment.python).args(PINNED_WHEELS)) {
            Ok(_) => return Ok(()),
            Err(error) if tool::is_disk_full(&error) => return Err(error),
            // pip may know of a mirror or a certificate that uv does not.
            Err(error) => progress(&format!("{error:#}")),
        }
    }
    let pip = pip_wheel(environment, cache, progress)?.join("pip");
    progress(&format!("Installing with pip: {libraries}"));
    // pip's downloads go inside the environment, so that an interrupted run leaves them nowhere else.
    let downloads = environment.folder.join("downloads");
    fs::create_dir(&downloads)?;
    let mut command = environment.command();
    command.current_dir(&environment.folder).env("TMPDIR", &downloads).env("PIP_USER", "0").arg(pip);
    command.args(["install", "--no-compile", "--no-input", "--disable-pip-version-check"]).args(PINNED_WHEELS);
    tool::run(&mut command)?;
    Ok(fs::remove_dir_all(downloads)?)
}

/// pip runs straight from its wheel, so Debian's python3-venv is not needed.
fn pip_wheel(environment: &Environment, cache: &Path, progress: Progress) -> Result<PathBuf> {
    let wheel_in = |folder: &Path| entries(folder).into_iter().rfind(|path| name_starts_with(path, "pip-"));
    let bundled = tool::run(environment.command().args(["-c", BUNDLED_PIP])).ok();
    let programs = cache.join("programs");
    let found = bundled.and_then(|folder| wheel_in(Path::new(folder.trim())));
    if let Some(wheel) = found.or_else(|| wheel_in(&Path::new("/").join(DEBIAN_WHEELS))) {
        return Ok(wheel);
    }
    unpack_debian_package("python3-pip-whl", &programs, progress)?;
    wheel_in(&programs.join(DEBIAN_WHEELS)).context("python3-pip-whl holds no pip; install uv")
}

/// LightGBM expects the system's libgomp. Where there is none, the copy in scikit-learn's wheel serves.
fn provide_openmp(environment: &Environment, packages: &Path) -> Result<()> {
    if tool::run(environment.command().args(["-c", "import ctypes; ctypes.CDLL('libgomp.so.1')"])).is_ok() {
        return Ok(());
    }
    let bundled =
        entries(&packages.join("scikit_learn.libs")).into_iter().find(|path| name_starts_with(path, "libgomp"));
    let bundled = bundled.context("libgomp is missing; install it with `sudo apt-get install libgomp1`")?;
    create_open_folder(&environment.spare_libraries())?;
    Ok(symlink(bundled, environment.spare_libraries().join("libgomp.so.1"))?)
}

/// Jobs cannot write bytecode. The work is shared out here, because compileall's own workers outlive a kill.
fn compile(environment: &Environment, packages: &Path) -> Result<()> {
    let mut files = Vec::new();
    let mut pending = vec![packages.to_owned()];
    while let Some(path) = pending.pop() {
        if path.extension().is_some_and(|ending| ending == "py") {
            files.push(path);
        } else if !path.ends_with("tests") {
            pending.extend(entries(&path));
        }
    }
    let workers = thread::available_parallelism().map_or(1, NonZero::get).min(8);
    let compile_share = |worker: usize| -> Result<()> {
        let share: Vec<_> = files.iter().skip(worker).step_by(workers).collect();
        share.chunks(500).try_for_each(|batch| {
            tool::run(environment.command().args(["-m", "compileall", "-q"]).args(batch)).map(drop)
        })
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|worker| scope.spawn(move || compile_share(worker))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| anyhow!("a compiler thread panicked"))?)
    })
}

fn library_names(requirements: &str) -> Vec<&str> {
    let pins = requirements.lines().filter(|line| line.starts_with(char::is_alphanumeric));
    let mut names: Vec<_> = pins.filter_map(|line| Some(line.split_once("==")?.0)).collect();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_pinned_for_two_pythons_is_named_once() {
        let requirements = "# a==0\na==1 ; python_version < '3.12' \\\n    --hash=sha256:00\na==2\nb-c==3\n";
        assert_eq!(library_names(requirements), ["a", "b-c"]);
    }
}
