//! Warm parents: Python processes that have imported the libraries, and fork a keeper for each job.

use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::process::Child;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use assay_contracts::TenantId;
use rustix::fs::{MemfdFlags, memfd_create};
use tokio::time::timeout;

use crate::channel::{Channel, socket_pair};
use crate::launch::{Launcher, spawn};
use crate::tool::last_lines;

const START_TIMEOUT: Duration = Duration::from_secs(180);

/// Ends when dropped.
pub(crate) struct Parent {
    process: Child,
    socket: OwnedFd,
    /// What it printed, which explains a failed start.
    output: File,
    /// A keeper that is forked already, and knows of no job yet.
    spare: Mutex<Option<OwnedFd>>,
}

impl Parent {
    /// Returns at once; the imports go on in the background.
    pub fn start(launcher: &Launcher, modules: &[&str]) -> Result<Self> {
        let (socket, theirs) = socket_pair()?;
        let output = File::from(memfd_create("parent-output", MemfdFlags::CLOEXEC)?);
        let mut command = launcher.command(modules);
        command.stdin(theirs).stdout(output.try_clone()?).stderr(output.try_clone()?);
        let process = spawn(command).context("cannot start the sandbox")?;
        Ok(Self { process, socket, output, spare: Mutex::default() })
    }

    /// A channel to a keeper that has had no job. The next job's is forked meanwhile.
    pub async fn fork(&self) -> Result<Channel> {
        let control = Channel::new(self.socket.try_clone()?)?;
        let ready = timeout(START_TIMEOUT, control.has_spoken()).await.context("the sandbox took too long to start")?;
        ensure!(ready?, "the sandbox did not start: {}", self.last_words());
        loop {
            let (ours, theirs) = socket_pair()?;
            control.send_file(theirs.as_fd()).await.context("the sandbox's Python has ended")?;
            if let Some(earlier) = self.spare.lock().unwrap_or_else(PoisonError::into_inner).replace(ours) {
                return Ok(Channel::new(earlier)?);
            }
        }
    }

    fn last_words(&self) -> String {
        let mut text = vec![0; 1 << 16];
        let length = self.output.read_at(&mut text, 0).unwrap_or(0);
        last_lines(&String::from_utf8_lossy(&text[..length]))
    }
}

impl Drop for Parent {
    fn drop(&mut self) {
        if let Err(error) = self.process.kill().and_then(|()| self.process.wait()) {
            tracing::warn!(%error, "cannot end a warm parent");
        }
    }
}

/// One parent for each tenant, the least recently used first.
pub(crate) struct Parents {
    modules: &'static [&'static str],
    capacity: usize,
    warm: Mutex<Vec<(TenantId, Arc<Parent>)>>,
}

impl Parents {
    pub fn new(modules: &'static [&'static str], capacity: usize) -> Self {
        Self { modules, capacity, warm: Mutex::default() }
    }

    /// The parent is not evicted while the caller holds it.
    pub fn get(&self, tenant: &TenantId, launcher: &Launcher) -> Result<Arc<Parent>> {
        let mut warm = self.lock();
        let parent = match warm.iter().position(|(owner, _)| owner == tenant) {
            Some(index) => warm.remove(index).1,
            None => Arc::new(Parent::start(launcher, self.modules)?),
        };
        warm.push((tenant.clone(), parent.clone()));
        drop(warm);
        self.evict();
        Ok(parent)
    }

    /// Ends idle parents until no more than the capacity are left.
    pub fn evict(&self) {
        let mut warm = self.lock();
        while warm.len() > self.capacity
            && let Some(idle) = warm.iter().position(|(_, parent)| Arc::strong_count(parent) == 1)
        {
            warm.remove(idle);
        }
    }

    /// The tenant's next job gets a new parent.
    pub fn discard(&self, broken: &Arc<Parent>) {
        self.lock().retain(|(_, parent)| !Arc::ptr_eq(parent, broken));
    }

    pub fn clear(&self) {
        self.lock().clear();
    }

    /// Tenants, with the process id of their parent or of the bubblewrap around it.
    pub fn list(&self) -> Vec<(TenantId, u32)> {
        self.lock().iter().map(|(tenant, parent)| (tenant.clone(), parent.process.id())).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(TenantId, Arc<Parent>)>> {
        self.warm.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
