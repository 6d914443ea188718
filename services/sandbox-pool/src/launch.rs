//! The outer wall: the command that starts a warm parent, and the user and environment that it gets.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::thread;

use anyhow::{Context, Result, ensure};
use rustix::process::{geteuid, setsid};

use crate::{Isolation, Runtime, find_program};

/// Where a job's folder is mounted under [`Isolation::Namespaces`].
pub(crate) const MOUNTED_FOLDER: &str = "/assay-job";

const NOBODY: u32 = 65534;

/// A job's whole environment, apart from its paths. One thread and fixed seeds make results repeat.
const VARIABLES: [(&str, &str); 17] = [
    ("LANG", "C.UTF-8"),
    ("TZ", "UTC"),
    ("USER", "job"),
    ("PYTHONHASHSEED", "0"),
    ("PYTHONUTF8", "1"),
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONNOUSERSITE", "1"),
    ("PYTHONSAFEPATH", "1"),
    ("OMP_NUM_THREADS", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("ARROW_IO_THREADS", "1"),
    ("RAYON_NUM_THREADS", "1"),
    ("TOKIO_WORKER_THREADS", "1"),
    // Makes every `n_jobs` serial, and LightGBM count one core.
    ("JOBLIB_MULTIPROCESSING", "0"),
    // DuckDB's count of cores.
    ("SLURM_CPUS_ON_NODE", "1"),
    // Arrow's allocator would start a thread on import, and a process that forks should have none.
    ("JE_ARROW_MALLOC_CONF", "background_thread:false"),
];

/// The user that root's jobs run as.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JobUser(pub u32);

impl JobUser {
    /// None unless this process is root and can change user, which some containers forbid.
    pub fn wanted() -> Option<Self> {
        static WANTED: LazyLock<bool> =
            LazyLock::new(|| geteuid().is_root() && JobUser(NOBODY).can_run(Command::new("/bin/true")));
        WANTED.then_some(Self(NOBODY))
    }

    pub fn can_run(self, mut program: Command) -> bool {
        program.arg("--version").uid(self.0).gid(self.0).stdin(Stdio::null());
        program.output().is_ok_and(|output| output.status.success())
    }
}

pub(crate) struct Launcher {
    pub runtime: Runtime,
    pub isolation: Isolation,
    pub user: Option<JobUser>,
    bubblewrap: Option<PathBuf>,
}

impl Launcher {
    pub fn new(runtime: Runtime, isolation: Isolation) -> Result<Self> {
        let user = JobUser::wanted().filter(|user| {
            let mut python = Command::new(runtime.python());
            python.envs(runtime.variables());
            user.can_run(python)
        });
        let mut bubblewrap = None;
        if isolation == Isolation::Namespaces {
            bubblewrap = Some(find_program("bwrap", runtime.cache()).context("bubblewrap is not installed")?);
            ensure!(
                user.is_some() || !geteuid().is_root(),
                "under root, jobs run as the user nobody, who cannot run {}",
                runtime.python().display()
            );
        }
        Ok(Self { runtime, isolation, user, bubblewrap })
    }

    /// The parent imports `modules`, and expects the pool's socket as its standard input.
    pub fn command(&self, modules: &[&str]) -> Command {
        let mut command = match &self.bubblewrap {
            Some(bubblewrap) => self.inside(bubblewrap),
            None => Command::new(self.runtime.python()),
        };
        command.args(["-m", "assaypool"]).args(modules);
        command.current_dir("/").env_clear().envs(VARIABLES).envs(self.runtime.variables());
        if let Some(JobUser(id)) = self.user {
            command.uid(id).gid(id);
        }
        // A session of its own keeps the terminal, and its Ctrl-C, away.
        // SAFETY: the closure only makes a system call, which is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
        command
    }

    fn inside(&self, bubblewrap: &Path) -> Command {
        let mut command = Command::new(bubblewrap);
        command.args(["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]);
        command.args(["--hostname", "sandbox", "--cap-drop", "ALL", "--proc", "/proc"]);
        // Not `--dev`: its writable folders would be shared by all of the tenant's jobs.
        for device in ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"] {
            command.args(["--dev-bind", device, device]);
        }
        command.args(["--symlink", "/proc/self/fd", "/dev/fd", "--dir", "/dev/shm", "--dir", "/tmp"]);
        command.args(["--dir", MOUNTED_FOLDER]);
        for path in self.runtime.readable() {
            command.arg("--ro-bind").arg(&path).arg(&path);
        }
        command.args(["--remount-ro", "/", "--chdir", "/", "--"]).arg(self.runtime.python());
        command
    }
}

/// Starts `command` from a thread that lasts as long as the process, since `--die-with-parent` follows the thread.
pub(crate) fn spawn(command: Command) -> io::Result<Child> {
    type Request = (Command, mpsc::Sender<io::Result<Child>>);
    static SPAWNER: LazyLock<mpsc::Sender<Request>> = LazyLock::new(|| {
        let (sender, requests) = mpsc::channel::<Request>();
        thread::spawn(move || {
            for (mut command, reply) in requests {
                reply.send(command.spawn()).ok();
            }
        });
        sender
    });
    let (reply, spawned) = mpsc::channel();
    SPAWNER.send((command, reply)).map_err(|_| io::Error::other("the thread that starts sandboxes has ended"))?;
    spawned.recv().map_err(io::Error::other)?
}
