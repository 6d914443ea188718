//! Memory and process caps that the kernel enforces, in children of this process's own cgroup.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{process, thread};

use assay_contracts::job::{JobFailure, JobLimits};

/// Under v2 a cgroup cannot hold both processes and capped children, so this process moves to this child.
const OWN_LEAF: &str = "assay-service";
const CONTROLLERS: [&str; 2] = ["memory", "pids"];
const MAX_PIDS: u32 = 4_194_304;

/// The cgroups that jobs' cgroups are made in.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Hierarchy {
    V1 { memory: PathBuf, pids: PathBuf },
    V2(PathBuf),
}

/// One job's. Removed when dropped.
pub(crate) struct Cgroup(Hierarchy);

impl Hierarchy {
    /// Where this process is. Whether it may create cgroups there shows only by trying.
    pub fn own() -> Option<Self> {
        let read = |path| fs::read_to_string(path).ok();
        match Self::parse(&read("/proc/self/cgroup")?, &read("/proc/self/mountinfo")?)? {
            Self::V2(folder) => delegate(folder).map(Self::V2),
            v1 => Some(v1),
        }
    }

    fn parse(membership: &str, mounts: &str) -> Option<Self> {
        let has = |list: &str, controller: &str| list.split(',').any(|item| item == controller);
        // The v2 hierarchy is listed with no controller.
        let locate = |kind: &str, controller: &str| {
            let mut groups = membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
            let (_, own) = groups.find(|(controllers, _)| has(controllers, controller))?;
            mounts.lines().find_map(|line| {
                let (mount, filesystem) = line.split_once(" - ")?;
                let (mount, filesystem): (Vec<_>, Vec<_>) =
                    (mount.split(' ').collect(), filesystem.split(' ').collect());
                let matches = filesystem[0] == kind && (controller.is_empty() || has(filesystem.get(2)?, controller));
                let below = Path::new(own).strip_prefix(mount.get(3)?).ok().filter(|_| matches)?;
                Some(Path::new(mount.get(4)?).join(below))
            })
        };
        match (locate("cgroup", "memory"), locate("cgroup", "pids")) {
            (Some(memory), Some(pids)) => Some(Self::V1 { memory, pids }),
            _ => locate("cgroup2", "").map(Self::V2),
        }
    }

    pub fn folders(&self) -> Vec<&Path> {
        match self {
            Self::V1 { memory, pids } if memory != pids => vec![memory, pids],
            Self::V1 { memory: folder, .. } | Self::V2(folder) => vec![folder],
        }
    }

    pub fn create(&self, name: &str, limits: &JobLimits) -> io::Result<Cgroup> {
        let cgroup = Cgroup(match self {
            Self::V1 { memory, pids } => Self::V1 { memory: memory.join(name), pids: pids.join(name) },
            Self::V2(folder) => Self::V2(folder.join(name)),
        });
        cgroup.0.folders().into_iter().try_for_each(fs::create_dir)?;
        let bytes = (u64::from(limits.memory_mb) << 20).to_string();
        let (memory, swap, pids) = match &cgroup.0 {
            Hierarchy::V1 { memory, pids } => {
                (memory.join("memory.limit_in_bytes"), (memory.join("memory.memsw.limit_in_bytes"), &*bytes), pids)
            }
            Hierarchy::V2(folder) => (folder.join("memory.max"), (folder.join("memory.swap.max"), "0"), folder),
        };
        fs::write(memory, &bytes)?;
        // Absent when the kernel does not account for swap.
        if swap.0.exists() {
            fs::write(swap.0, swap.1)?;
        }
        fs::write(pids.join("pids.max"), limits.processes.min(MAX_PIDS).to_string())?;
        Ok(cgroup)
    }
}

impl Cgroup {
    /// A process joins by writing `0` to each of these.
    pub fn doors(&self) -> io::Result<Vec<File>> {
        // Moving one thread spares v1 a machine-wide lock that takes milliseconds.
        let name = if matches!(self.0, Hierarchy::V1 { .. }) { "tasks" } else { "cgroup.procs" };
        self.0.folders().into_iter().map(|folder| File::options().write(true).open(folder.join(name))).collect()
    }

    /// The cap that the job has run into, if any.
    pub fn breach(&self) -> Option<JobFailure> {
        let (memory, pids) = match &self.0 {
            Hierarchy::V1 { memory, pids } => (memory.join("memory.oom_control"), pids.join("pids.events")),
            Hierarchy::V2(folder) => (folder.join("memory.events"), folder.join("pids.events")),
        };
        let happened = |file: &Path, event: &str| {
            let counts = fs::read_to_string(file).unwrap_or_default();
            counts.lines().filter_map(|line| line.split_once(' ')).any(|(name, count)| name == event && count != "0")
        };
        let out_of_memory = happened(&memory, "oom_kill").then_some(JobFailure::Memory);
        out_of_memory.or_else(|| happened(&pids, "max").then_some(JobFailure::Processes))
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        for folder in self.0.folders() {
            remove(folder);
        }
    }
}

/// Waits a little for processes that are still dying. True once the cgroup is gone.
pub(crate) fn remove(cgroup: &Path) -> bool {
    for _ in 0..200 {
        match fs::remove_dir(cgroup) {
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => thread::sleep(Duration::from_millis(10)),
            _ => break,
        }
    }
    !cgroup.exists()
}

/// The v2 cgroup whose children can be capped: `own`, if it holds only this process and its children.
fn delegate(own: PathBuf) -> Option<PathBuf> {
    let base = if own.ends_with(OWN_LEAF) { own.parent()?.to_owned() } else { own };
    let lists_controllers = |file: &str| {
        let listed = fs::read_to_string(base.join(file)).unwrap_or_default();
        CONTROLLERS.iter().all(|controller| listed.split_whitespace().any(|name| name == *controller))
    };
    if lists_controllers("cgroup.subtree_control") {
        return Some(base);
    }
    let members = fs::read_to_string(base.join("cgroup.procs")).ok()?;
    if !lists_controllers("cgroup.controllers") || !members.lines().all(is_own_process) {
        return None;
    }
    fs::create_dir_all(base.join(OWN_LEAF)).ok()?;
    members.lines().try_for_each(|pid| fs::write(base.join(OWN_LEAF).join("cgroup.procs"), pid)).ok()?;
    fs::write(base.join("cgroup.subtree_control"), "+memory +pids").ok()?;
    Some(base)
}

fn is_own_process(pid: &str) -> bool {
    let own = process::id().to_string();
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    pid == own || status.lines().any(|line| line.strip_prefix("PPid:").is_some_and(|parent| parent.trim() == own))
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNIFIED: &str = "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

    #[test]
    fn v1_is_found_below_the_root_of_its_mount() {
        let mounts = format!(
            "{UNIFIED}31 25 0:27 /box /cg/memory rw - cgroup cgroup rw,memory\n\
             32 25 0:28 / /cg/pids rw - cgroup cgroup rw,pids\n"
        );
        let found = Hierarchy::parse("5:pids:/a\n4:memory:/box/b\n0::/\n", &mounts);
        assert_eq!(found, Some(Hierarchy::V1 { memory: "/cg/memory/b".into(), pids: "/cg/pids/a".into() }));
    }

    #[test]
    fn v2_is_found_when_v1_has_no_controllers() {
        let found = Hierarchy::parse("1:name=systemd:/x\n0::/system.slice/assay.service\n", UNIFIED);
        assert_eq!(found, Some(Hierarchy::V2("/sys/fs/cgroup/system.slice/assay.service".into())));
    }

    #[test]
    fn a_v2_cgroup_is_rearranged_only_when_no_stranger_is_in_it() {
        let folder = tempfile::tempdir().unwrap();
        let file = |name: &str| folder.path().join(name);
        fs::write(file("cgroup.controllers"), "cpu memory pids\n").unwrap();
        let stranger = std::os::unix::process::parent_id();
        fs::write(file("cgroup.procs"), format!("{}\n{stranger}\n", process::id())).unwrap();
        assert_eq!(delegate(folder.path().to_owned()), None);
        assert!(!file(OWN_LEAF).exists());

        fs::write(file("cgroup.procs"), format!("{}\n", process::id())).unwrap();
        assert_eq!(delegate(folder.path().to_owned()).as_deref(), Some(folder.path()));
        assert_eq!(fs::read_to_string(file("cgroup.subtree_control")).unwrap(), "+memory +pids");
    }
}
