//! Getting a Debian or Ubuntu package without root.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cache::{create_open_folder, entries, lock_folder};
use crate::{Progress, tool};

/// Unpacks a package, and those of its dependencies that the system lacks, under `into`. Installs and starts nothing.
pub fn unpack_debian_package(name: &str, into: &Path, progress: Progress) -> Result<()> {
    unpack_first(&[&[name]], into, progress)
        .with_context(|| format!("cannot fetch the package {name}; install it with `sudo apt-get install {name}`"))
}

/// Unpacks the first set of packages that the distribution has.
pub(crate) fn unpack_first(choices: &[&[&str]], into: &Path, progress: Progress) -> Result<()> {
    for name in choices.iter().copied().flatten() {
        let allowed = |letter: char| letter.is_ascii_alphanumeric() || "+-.".contains(letter);
        ensure!(name.starts_with(char::is_alphanumeric) && name.chars().all(allowed), "{name:?} is no package name");
    }
    let into = std::path::absolute(into)?;
    let _lock = lock_folder(&into, || progress("Waiting for another command that is fetching a package"))?;
    let staging = into.join(".partial");
    if staging.exists() {
        fs::remove_dir_all(&staging)?;
    }
    let unpacked = unpack_through(&staging, choices, &into, progress);
    let removed = fs::remove_dir_all(&staging);
    unpacked.and(removed.map_err(Into::into))
}

fn unpack_through(staging: &Path, choices: &[&[&str]], into: &Path, progress: Progress) -> Result<()> {
    let (archives, lists, tree) = (staging.join("archives"), staging.join("lists"), staging.join("tree"));
    for folder in [&archives, &lists.join("partial"), &tree] {
        create_open_folder(folder)?;
    }
    let mut apt = Apt { archives: &archives, private_lists: None };
    if let Err(error) = apt.download_first(choices, progress) {
        if tool::is_disk_full(&error) {
            return Err(error);
        }
        progress("The system's package list is empty or stale; fetching a private one");
        apt.private_lists = Some(&lists);
        tool::run(apt.command().arg("update"))?;
        apt.download_first(choices, progress)?;
    }
    for archive in entries(&archives) {
        tool::run(Command::new("dpkg").arg("-x").arg(archive).arg(&tree))?;
    }
    Ok(move_tree(&tree, into)?)
}

struct Apt<'a> {
    archives: &'a Path,
    private_lists: Option<&'a Path>,
}

impl Apt<'_> {
    fn command(&self) -> Command {
        let mut command = Command::new("apt-get");
        command.current_dir(self.archives).arg("-q");
        if let Some(lists) = self.private_lists {
            // The system's hooks would act on the system's state, so they are cleared.
            let settings = lists.with_file_name("apt.conf");
            if fs::write(&settings, "#clear APT::Update;\n").is_ok() {
                command.arg("-c").arg(settings);
            }
            command.arg(format!("-oDir::State::Lists={}", lists.display()));
            command.args(["-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache=", "-oAcquire::Languages=none"]);
        }
        command
    }

    fn download_first(&self, choices: &[&[&str]], progress: Progress) -> Result<()> {
        let mut outcome = Ok(());
        for names in choices {
            outcome = self.download(names, progress);
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    fn download(&self, names: &[&str], progress: Progress) -> Result<()> {
        entries(self.archives).iter().try_for_each(fs::remove_file)?;
        let plan = tool::run(self.command().args(["--simulate", "--no-install-recommends", "install"]).args(names))?;
        let mut packages = names.to_vec();
        packages.extend(missing_packages(&plan).filter(|package| !names.contains(package)));
        progress(&format!("Fetching {} with apt-get download (nothing is installed)", packages.join(", ")));
        tool::run(self.command().arg("download").args(packages)).map(drop)
    }
}

/// An upgrade names the installed version in brackets; a missing package goes straight to the new one.
fn missing_packages(plan: &str) -> impl Iterator<Item = &str> {
    let steps = plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split_once(' '));
    steps.filter(|(_, versions)| versions.starts_with('(')).map(|(package, _)| package)
}

/// Renames file by file, so that a program is never seen half written.
fn move_tree(from: &Path, to: &Path) -> std::io::Result<()> {
    create_open_folder(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() { move_tree(&entry.path(), &target)? } else { fs::rename(entry.path(), target)? }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_packages_that_the_system_lacks_are_fetched() {
        let plan = "Reading package lists...\nInst libold [1.0] (1.1 Debian:12/stable [amd64])\n\
                    Inst libnew (2.0 Debian:12/stable [amd64])\nConf libnew (2.0 Debian:12/stable [amd64])\n";
        assert_eq!(missing_packages(plan).collect::<Vec<_>>(), ["libnew"]);
    }

    #[test]
    fn an_option_is_not_a_package_name() {
        let folder = tempfile::tempdir().unwrap();
        let error = unpack_debian_package("--purge", folder.path(), &|_| {}).unwrap_err();
        assert!(format!("{error:#}").contains("is no package name"));
    }
}
