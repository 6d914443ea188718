//! One job, as the pool sees it: the conversation with its keeper, its log and its clock.

use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use assay_contracts::job::{JobFailure, JobLimits};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::time::{Instant, sleep_until, timeout};

use crate::cgroup::Cgroup;
use crate::channel::Channel;
use crate::launch::{Launcher, MOUNTED_FOLDER};
use crate::log::Log;
use crate::parent::Parent;
use crate::verdict::{self, Failure};
use crate::workspace::{JobFolder, Workspace};
use crate::{Isolation, seccomp};

const BETWEEN_CGROUP_LOOKS: Duration = Duration::from_millis(100);
/// Covers copying the inputs.
const SET_UP_TIMEOUT: Duration = Duration::from_secs(600);
const STOP_TIMEOUT: Duration = Duration::from_secs(30);
const NEARLY_FULL: u64 = 1 << 20;

/// The other half is `order.py`. The log, the code, each cgroup and each input follow it, as open files.
#[derive(Serialize)]
struct Order<'a> {
    isolation: Isolation,
    folder: &'a Path,
    readable: Vec<PathBuf>,
    seccomp: Vec<u64>,
    cgroups: usize,
    inputs: Vec<&'a str>,
    cpu_seconds: u32,
    memory_mb: u32,
    disk_mb: u32,
    processes: u32,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Report {
    /// Comes with the job's working folder.
    Started,
    /// Every process of the job is gone.
    Ended {
        status: i32,
        breach: Option<JobFailure>,
    },
    Broken {
        reason: String,
        errno: Option<i32>,
    },
}

/// Dropping it stops the job and removes what it had on the host, which can block.
pub(crate) struct Job {
    keeper: Channel,
    cgroup: Option<Cgroup>,
    folder: Option<JobFolder>,
    limits: JobLimits,
}

/// A job whose code is running.
pub(crate) struct Started {
    pub work: OwnedFd,
    output: pipe::Receiver,
}

impl Job {
    pub async fn prepare(
        parent: &Parent,
        launcher: &Launcher,
        workspace: &Workspace,
        limits: JobLimits,
    ) -> Result<Self> {
        let keeper = parent.fork().await?;
        let cgroup = workspace.cgroup(&limits).context("cannot create a cgroup for the job")?;
        let on_host = launcher.isolation != Isolation::Namespaces;
        let folder = on_host.then(|| workspace.job_folder(launcher.user)).transpose();
        Ok(Self { keeper, cgroup, folder: folder.context("cannot create a folder for the job")?, limits })
    }

    pub async fn start(&self, launcher: &Launcher, code: &Path, inputs: &[(&str, &Path)]) -> Result<Started> {
        let (output, log) = io::pipe()?;
        let output = pipe::Receiver::from_owned_fd(output.into())?;
        let set_up = async {
            match self.send_order(launcher, log, code, inputs).await {
                // The keeper has left, and its report says why.
                Err(error) if matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset) => {}
                sent => sent.context("cannot hand the job to the sandbox")?,
            }
            self.report().await
        };
        match timeout(SET_UP_TIMEOUT, set_up).await.context("the sandbox took too long to set the job up")?? {
            (Report::Started, Some(work)) => Ok(Started { work, output }),
            _ => bail!("the job's keeper did not start it"),
        }
    }

    /// Waits for the end, enforcing the wall time. `None` is success.
    pub async fn finish(&self, started: &mut Started, log: &mut Log<impl Fn(&str)>) -> Result<Option<Failure>> {
        let deadline = Instant::now() + Duration::from_secs(self.limits.wall_seconds.into());
        let mut next_look = Instant::now() + BETWEEN_CGROUP_LOOKS;
        let mut stopped: Option<(JobFailure, Instant)> = None;
        let mut buffer = vec![0; 1 << 16];
        let mut log_is_open = true;
        let (status, seen_by_keeper) = loop {
            tokio::select! {
                biased;
                report = self.report() => match report?.0 {
                    Report::Ended { status, breach } => break (status, breach),
                    _ => bail!("the job's keeper did not say how it ended"),
                },
                () = sleep_until(next_look) => {
                    let now = Instant::now();
                    next_look = now + BETWEEN_CGROUP_LOOKS;
                    if let Some((_, since)) = stopped {
                        anyhow::ensure!(now < since + STOP_TIMEOUT, "the job's keeper did not stop it");
                    } else if let Some(kind) = self.cgroup_breach().or((now >= deadline).then_some(JobFailure::WallTime)) {
                        stopped = Some((kind, now));
                        self.keeper.hang_up();
                    }
                }
                read = started.output.read(&mut buffer), if log_is_open => match read? {
                    0 => log_is_open = false,
                    length => log.push(&buffer[..length]),
                },
            }
        };
        // No writer is left, so whatever the pipe holds now is all there is.
        while let Ok(length @ 1..) = rustix::io::read(&started.output, &mut buffer) {
            log.push(&buffer[..length]);
        }
        let breach = self.cgroup_breach().or(seen_by_keeper).or(stopped.map(|(kind, _)| kind));
        if breach.is_none() && status != 0 {
            self.check_host_disk(status)?;
        }
        Ok(Failure::of(status, breach, &self.limits))
    }

    /// Ends the job if it still runs, waits until its processes are gone, and cleans up.
    pub async fn close(self) {
        self.keeper.hang_up();
        let stopped = async { while let Ok(Some(_)) = self.keeper.receive().await {} };
        timeout(STOP_TIMEOUT, stopped).await.ok();
        let Self { cgroup, folder, .. } = self;
        tokio::task::spawn_blocking(move || drop((cgroup, folder))).await.ok();
    }

    async fn send_order(
        &self,
        launcher: &Launcher,
        log: PipeWriter,
        code: &Path,
        inputs: &[(&str, &Path)],
    ) -> io::Result<()> {
        let doors = self.cgroup.as_ref().map(Cgroup::doors).transpose()?.unwrap_or_default();
        let order = Order {
            isolation: launcher.isolation,
            folder: self.folder.as_ref().map_or(Path::new(MOUNTED_FOLDER), |folder| &folder.0),
            readable: launcher.runtime.readable(),
            seccomp: seccomp::filter(launcher.isolation),
            cgroups: doors.len(),
            inputs: inputs.iter().map(|(name, _)| *name).collect(),
            cpu_seconds: self.limits.cpu_seconds,
            memory_mb: self.limits.memory_mb,
            disk_mb: self.limits.disk_mb,
            processes: self.limits.processes,
        };
        self.keeper.send(&serde_json::to_vec(&order)?, None).await?;
        self.keeper.send_file(log.as_fd()).await?;
        self.keeper.send_file(File::open(code)?.as_fd()).await?;
        for door in &doors {
            self.keeper.send_file(door.as_fd()).await?;
        }
        for (_, path) in inputs {
            self.keeper.send_file(File::open(path)?.as_fd()).await?;
        }
        Ok(())
    }

    async fn report(&self) -> Result<(Report, Option<OwnedFd>)> {
        let (message, file) = self.keeper.receive().await?.context("the sandbox ended under the job")?;
        match serde_json::from_slice(&message)? {
            Report::Broken { reason, errno: Some(errno) } => {
                Err(io::Error::from_raw_os_error(errno)).context(format!("the sandbox failed: {reason}"))
            }
            Report::Broken { reason, errno: None } => Err(anyhow!("the sandbox failed: {reason}")),
            report => Ok((report, file)),
        }
    }

    fn cgroup_breach(&self) -> Option<JobFailure> {
        self.cgroup.as_ref().and_then(Cgroup::breach)
    }

    /// A job that failed within its own quota, on a disk that is full, is not to blame.
    fn check_host_disk(&self, status: i32) -> Result<()> {
        let Some(JobFolder(folder)) = &self.folder else { return Ok(()) };
        let disk = rustix::fs::statvfs(folder)?;
        // The job's deleted files have given their space back by now.
        let needed = if status == verdict::NO_SPACE { u64::from(self.limits.disk_mb) << 20 } else { NEARLY_FULL };
        if disk.f_bavail.saturating_mul(disk.f_frsize) < needed {
            let full = io::Error::from_raw_os_error(libc::ENOSPC);
            return Err(full).context(format!("the disk that holds {} is full", folder.display()));
        }
        Ok(())
    }
}
