//! What a pool creates on the host, and the sweep for what a killed pool left.
//!
//! `cache/pools/NAME/` is locked while its pool lives. It holds the jobs' folders, and the list of the places where
//! the pool makes cgroups, all of whose names start with `NAME`.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use assay_contracts::job::JobLimits;

use crate::cache::{entries, lock_folder, name_starts_with};
use crate::cgroup::{self, Cgroup, Hierarchy};
use crate::launch::JobUser;

const PREFIX: &str = "assay-";
const CGROUP_LIST: &str = "cgroups";

pub(crate) struct Workspace {
    folder: PathBuf,
    hierarchy: Option<Hierarchy>,
    next: AtomicU64,
    _lock: File,
}

/// A job's folder on the host. Removed when dropped.
pub(crate) struct JobFolder(pub PathBuf);

impl Workspace {
    pub fn create(cache: &Path, use_cgroups: bool) -> io::Result<Self> {
        let pools = cache.join("pools");
        // Keeps another pool's sweep away until the new folder is locked.
        let _creating = lock_folder(&pools, || {})?;
        for abandoned in entries(&pools).iter().filter(|folder| name_starts_with(folder, PREFIX)) {
            if File::open(abandoned).is_ok_and(|lock| lock.try_lock().is_ok()) {
                clear(abandoned);
            }
        }
        let folder = tempfile::Builder::new().prefix(PREFIX).rand_bytes(12).tempdir_in(pools.canonicalize()?)?.keep();
        fs::set_permissions(&folder, Permissions::from_mode(0o711))?;
        let _lock = lock_folder(&folder, || {})?;
        let hierarchy = use_cgroups.then(Hierarchy::own).flatten();
        let mut workspace = Self { folder, hierarchy, next: AtomicU64::new(0), _lock };
        if let Some(hierarchy) = &workspace.hierarchy {
            fs::write(workspace.folder.join(CGROUP_LIST), serde_json::to_vec(&hierarchy.folders())?)?;
            if workspace.cgroup(&JobLimits::default()).is_err() {
                workspace.hierarchy = None;
            }
        }
        Ok(workspace)
    }

    pub fn cgroup(&self, limits: &JobLimits) -> io::Result<Option<Cgroup>> {
        let pool = self.folder.file_name().unwrap_or_default().display();
        let name = format!("{pool}-{}", self.next.fetch_add(1, Ordering::Relaxed));
        self.hierarchy.as_ref().map(|hierarchy| hierarchy.create(&name, limits)).transpose()
    }

    pub fn job_folder(&self, owner: Option<JobUser>) -> io::Result<JobFolder> {
        let path = self.folder.join(self.next.fetch_add(1, Ordering::Relaxed).to_string());
        DirBuilder::new().mode(0o700).create(&path)?;
        let folder = JobFolder(path);
        if let Some(JobUser(id)) = owner {
            chown(&folder.0, Some(id), Some(id))?;
        }
        Ok(folder)
    }

    pub fn clear(&self) {
        clear(&self.folder);
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Drop for JobFolder {
    fn drop(&mut self) {
        remove_tree(&self.0);
    }
}

/// Keeps the list of cgroups, for the next sweep, while one of them cannot be removed.
fn clear(pool: &Path) {
    let list = fs::read(pool.join(CGROUP_LIST)).unwrap_or_default();
    let places: Vec<PathBuf> = serde_json::from_slice(&list).unwrap_or_default();
    let prefix = format!("{}-", pool.file_name().unwrap_or_default().display());
    let cgroups = places.iter().flat_map(|place| entries(place)).filter(|path| name_starts_with(path, &prefix));
    if cgroups.filter(|path| !cgroup::remove(path)).count() == 0 {
        remove_tree(pool);
    } else {
        entries(pool).iter().filter(|path| path.is_dir()).for_each(|job| remove_tree(job));
    }
}

/// By `rm`, because a job can build a tree that is closed to its owner, or deep enough to overflow our stack.
fn remove_tree(folder: &Path) {
    let succeeds = |program: &str, options: &[&str]| {
        let mut command = Command::new(program);
        command.args(options).arg(folder).process_group(0).output().is_ok_and(|output| output.status.success())
    };
    let remove = || succeeds("/bin/rm", &["-rf"]);
    if !remove() {
        succeeds("/bin/chmod", &["-R", "u+rwx"]);
        if !remove() {
            tracing::warn!(folder = %folder.display(), "cannot remove a sandbox folder");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_pool_sweeps_what_a_dead_one_left_and_spares_a_live_one() {
        let cache = tempfile::tempdir().unwrap();
        let live = Workspace::create(cache.path(), false).unwrap();
        let running = live.job_folder(None).unwrap();

        let (dead, cgroups) = (cache.path().join("pools/assay-dead"), cache.path().join("cgroup"));
        for folder in [dead.join("0/work/closed/inner"), cgroups.join("assay-dead-1"), cgroups.join("assay-deadly-1")] {
            fs::create_dir_all(folder).unwrap();
        }
        fs::set_permissions(dead.join("0/work/closed"), Permissions::from_mode(0o000)).unwrap();
        fs::write(dead.join(CGROUP_LIST), serde_json::to_vec(&[&cgroups]).unwrap()).unwrap();

        drop(Workspace::create(cache.path(), false).unwrap());
        assert_eq!(entries(&cache.path().join("pools")), std::slice::from_ref(&live.folder));
        assert_eq!(entries(&cgroups), [cgroups.join("assay-deadly-1")]);
        assert!(running.0.exists());
    }
}
