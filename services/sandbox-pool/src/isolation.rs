//! How strongly this machine can confine a job.

use std::path::Path;
use std::{fmt, fs, thread};

use anyhow::{Result, anyhow, bail};
use assay_contracts::job::JobLimits;
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::launch::Launcher;
use crate::log::Log;
use crate::parent::Parent;
use crate::workspace::Workspace;
use crate::{Runtime, find_program, tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Isolation {
    /// Both walls: bubblewrap around the warm parent, and namespaces and seccomp around each job.
    Namespaces,
    /// Landlock and seccomp around each job, for machines that deny user namespaces.
    Landlock,
    /// Limits only. Untrusted code is refused.
    None,
}

/// The strongest isolation that works here.
#[derive(Clone, Debug, Serialize)]
pub struct Probe {
    pub isolation: Isolation,
    /// Why it is not [`Isolation::Namespaces`].
    pub shortfall: Option<Shortfall>,
}

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{reason}. To fix it, {remedy}")]
pub struct Shortfall {
    pub reason: String,
    pub remedy: String,
}

impl Isolation {
    /// Runs an empty job under each isolation, strongest first, until one works. Blocks briefly.
    pub fn probe(runtime: &Runtime, cache: &Path) -> Probe {
        let Err(first) = Self::Namespaces.check(runtime, cache) else {
            return Probe { isolation: Self::Namespaces, shortfall: None };
        };
        let Err(second) = Self::Landlock.check(runtime, cache) else {
            return Probe { isolation: Self::Landlock, shortfall: Some(first) };
        };
        let reason = format!("{}; {}", first.reason, second.reason);
        let remedy = if first.remedy == second.remedy {
            first.remedy
        } else {
            format!("{}; or {}", first.remedy, second.remedy)
        };
        Probe { isolation: Self::None, shortfall: Some(Shortfall { reason, remedy }) }
    }

    /// Runs an empty job under this isolation. Blocks briefly.
    pub fn check(self, runtime: &Runtime, cache: &Path) -> Result<(), Shortfall> {
        // On a thread of its own, because the caller may be inside an async runtime.
        let trial =
            || tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(self.trial(runtime, cache));
        let outcome = thread::scope(|scope| scope.spawn(trial).join()).unwrap_or_else(|_| Err(anyhow!("it panicked")));
        outcome.map_err(|error| Shortfall {
            reason: format!("cannot run a job with {self}: {error:#}"),
            remedy: self.remedy(&error, runtime, cache),
        })
    }

    async fn trial(self, runtime: &Runtime, cache: &Path) -> Result<()> {
        let launcher = Launcher::new(runtime.clone(), self)?;
        let workspace = Workspace::create(cache, false)?;
        let parent = Parent::start(&launcher, &[])?;
        let job = Job::prepare(&parent, &launcher, &workspace, JobLimits::default()).await?;
        let mut log = Log::new(4096, |_: &str| {});
        let ended = async { job.finish(&mut job.start(&launcher, Path::new("/dev/null"), &[]).await?, &mut log).await };
        let ended = ended.await;
        job.close().await;
        match ended? {
            Some(failure) => bail!("{}", log.finish(failure.reason.as_deref()).trim()),
            None => Ok(()),
        }
    }

    fn remedy(self, error: &anyhow::Error, runtime: &Runtime, cache: &Path) -> String {
        let is_set = |name: &str, value: &str| {
            fs::read_to_string(Path::new("/proc/sys").join(name.replace('.', "/")))
                .is_ok_and(|text| text.trim() == value)
        };
        let blocking_settings = [
            ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
            ("kernel.unprivileged_userns_clone", "0", "1"),
            ("user.max_user_namespaces", "0", "16384"),
        ];
        if tool::is_disk_full(error) {
            format!("free some space on the disk that holds {}", cache.display())
        } else if self == Self::None || Workspace::create(cache, false).is_err() {
            format!("set ASSAY_CACHE to a writable folder, or delete {} to set Python up again", cache.display())
        } else if self == Self::Landlock {
            "use Linux 5.13 or newer, with `landlock` among its `lsm=` boot options".to_owned()
        } else if find_program("bwrap", runtime.cache()).is_none() {
            "run `assay doctor --fix`, or `sudo apt-get install bubblewrap`".to_owned()
        } else if Launcher::new(runtime.clone(), self).is_err() {
            "run as another user than root, or set ASSAY_CACHE to a folder that every user can enter".to_owned()
        } else if let Some((name, _, open)) = blocking_settings.iter().find(|(name, closed, _)| is_set(name, closed)) {
            format!("allow user namespaces with `sudo sysctl {name}={open}`")
        } else {
            "allow user namespaces; in Docker, pass `--security-opt` with each of `seccomp=unconfined`, \
             `apparmor=unconfined` and `systempaths=unconfined`"
                .to_owned()
        }
    }
}

impl fmt::Display for Isolation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Namespaces => "bubblewrap, namespaces and seccomp",
            Self::Landlock => "Landlock and seccomp",
            Self::None => "no isolation",
        })
    }
}
