//! The bounded pool and its queue.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use assay_artifacts::Artifacts;
use assay_contracts::TenantId;
use assay_contracts::job::{JobFailure, JobRequest, JobResult};
use tokio::sync::{Semaphore, mpsc, watch};

use crate::job::{Job, Started};
use crate::launch::Launcher;
use crate::log::Log;
use crate::outputs::Outputs;
use crate::parent::{Parent, Parents};
use crate::verdict::Failure;
use crate::workspace::Workspace;
use crate::{Isolation, Runtime, request};

/// What most jobs need. Only imports: a thread pool that has run does not survive a fork.
const PRELOADED: &[&str] = &[
    "assaykit",
    "assaykit.job",
    "numpy.random",
    "pandas",
    "pyarrow.dataset",
    "pyarrow.pandas_compat",
    "pyarrow.parquet",
    "scipy.stats",
    "sklearn.compose",
    "sklearn.ensemble",
    "sklearn.impute",
    "sklearn.linear_model",
    "sklearn.pipeline",
    "sklearn.preprocessing",
    "lightgbm",
    "cloudpickle",
];

const SHUT_DOWN: &str = "the sandbox pool has shut down";

#[derive(Clone, Debug)]
pub struct PoolOptions {
    pub runtime: Runtime,
    pub isolation: Isolation,
    /// How many jobs run at once.
    pub slots: usize,
    /// How many tenants keep a warm parent. One with a running job is never evicted.
    pub parents: usize,
    /// Whether to use cgroups where they are writable. Without them a watchdog caps memory and processes.
    pub cgroups: bool,
    /// The folders of running jobs go in its `pools/`.
    pub cache: PathBuf,
}

impl PoolOptions {
    /// A slot for each core.
    pub fn new(runtime: Runtime, isolation: Isolation) -> Self {
        let slots = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self { cache: runtime.cache().to_owned(), runtime, isolation, slots, parents: 4, cgroups: true }
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    launcher: Launcher,
    parents: Parents,
    workspace: Workspace,
    slots: Arc<Semaphore>,
    /// True after `shutdown`. Each running job holds a receiver until it has cleaned up.
    closing: watch::Sender<bool>,
}

impl Pool {
    /// Starts no Python yet. Sweeps what killed pools left.
    pub fn start(options: PoolOptions) -> Result<Self> {
        let PoolOptions { runtime, isolation, slots, parents, cgroups, cache } = options;
        ensure!((1..=Semaphore::MAX_PERMITS).contains(&slots), "the sandbox pool cannot have {slots} slots");
        Ok(Self(Arc::new(Shared {
            launcher: Launcher::new(runtime, isolation)?,
            parents: Parents::new(PRELOADED, parents),
            workspace: Workspace::create(&cache, cgroups)
                .with_context(|| format!("cannot create the sandbox's folder in {}", cache.display()))?,
            slots: Arc::new(Semaphore::new(slots)),
            closing: watch::Sender::new(false),
        })))
    }

    pub fn isolation(&self) -> Isolation {
        self.0.launcher.isolation
    }

    /// The tenants that have a warm parent, least recently used first, each with the id of its outermost process.
    pub fn warm_parents(&self) -> Vec<(TenantId, u32)> {
        self.0.parents.list()
    }

    /// Starts the tenant's parent, so that its imports overlap other work. If that fails, the first job says why.
    pub fn warm(&self, tenant: &TenantId) {
        if !self.0.slots.is_closed()
            && let Err(error) = self.0.parents.get(tenant, &self.0.launcher)
        {
            tracing::debug!(%tenant, "cannot warm the sandbox: {error:#}");
        }
    }

    /// Runs a job for the tenant of `artifacts`, when its turn comes. `on_log` gets each line, without its ending.
    ///
    /// Whatever the job did is in the result; `Err` is the pool's own trouble. Dropping the future kills the job.
    pub async fn run(
        &self,
        artifacts: &Artifacts,
        request: &JobRequest,
        on_log: impl Fn(&str) + Send + Sync,
    ) -> Result<JobResult> {
        if let Some(objection) = request::objection(request, self.isolation()) {
            let Failure { kind, reason } = Failure::new(JobFailure::Refused, objection);
            let log = artifacts.put(Log::new(usize::MAX, on_log).finish(reason.as_deref())).await?;
            return Ok(JobResult { outputs: BTreeMap::new(), log, failure: Some(kind) });
        }
        let slot = self.0.slots.clone().acquire_owned().await.context(SHUT_DOWN)?;
        let closing = self.0.closing.subscribe();
        // Unbounded, but the log's cap bounds what is sent.
        let (sender, mut lines) = mpsc::unbounded_channel::<String>();
        let (shared, artifacts, request) = (self.0.clone(), artifacts.clone(), request.clone());
        // A task of its own, so that a cancelled job keeps its slot until it is really gone.
        let task = tokio::spawn(async move {
            let result = shared.run_to_the_end(&artifacts, &request, &sender, closing.clone()).await;
            drop((shared, slot, closing));
            result
        });
        while let Some(line) = lines.recv().await {
            on_log(&line);
        }
        task.await?
    }

    /// Kills running jobs, fails queued ones, and removes everything that the pool made.
    pub async fn shutdown(&self) {
        self.0.slots.close();
        self.0.closing.send_replace(true);
        self.0.closing.closed().await;
        let shared = self.0.clone();
        let clear = move || {
            shared.parents.clear();
            shared.workspace.clear();
        };
        tokio::task::spawn_blocking(clear).await.ok();
    }
}

/// What a job holds, kept outside the cancellable work so that it is always closed in order.
type Held = Option<(Arc<Parent>, Job)>;

impl Shared {
    async fn run_to_the_end(
        &self,
        artifacts: &Artifacts,
        request: &JobRequest,
        lines: &mpsc::UnboundedSender<String>,
        mut closing: watch::Receiver<bool>,
    ) -> Result<JobResult> {
        let mut held = None;
        let on_line = |line: &str| drop(lines.send(line.to_owned()));
        let result = tokio::select! {
            biased;
            _ = async { closing.wait_for(|closing| *closing).await.is_ok() } => Err(anyhow!(SHUT_DOWN)),
            () = lines.closed() => Err(anyhow!("the job was cancelled")),
            result = self.execute(artifacts, request, on_line, &mut held) => result,
        };
        if let Some((_parent, job)) = held {
            job.close().await;
        }
        self.parents.evict();
        result
    }

    async fn execute(
        &self,
        artifacts: &Artifacts,
        request: &JobRequest,
        on_line: impl Fn(&str),
        held: &mut Held,
    ) -> Result<JobResult> {
        let code = artifacts.file(&request.code).await.context("cannot read the job's code")?;
        let mut files = Vec::new();
        for (name, digest) in &request.inputs {
            files.push((name, artifacts.file(digest).await.with_context(|| format!("cannot read the input {name}"))?));
        }
        let inputs: Vec<_> = files.iter().map(|(name, file)| (name.as_str(), &**file)).collect();

        // A parent's death shows when it is next used. None of the job's code has run, so a second try is safe.
        let tenant = artifacts.tenant();
        let mut started = match self.start(tenant, request, &code, &inputs, held).await {
            Ok(started) => started,
            Err(error) => {
                tracing::debug!(%tenant, "replacing the warm parent: {error:#}");
                self.start(tenant, request, &code, &inputs, held).await?
            }
        };
        let (_, job) = held.as_ref().context("the job is gone")?;
        let mut log = Log::new(request.limits.log_kb as usize * 1024, on_line);
        let checked = match job.finish(&mut started, &mut log).await? {
            Some(failure) => Err(failure),
            None => Outputs::check(&started.work, &request.outputs, request.limits.output_mb)?,
        };

        let mut outputs = BTreeMap::new();
        if let Ok(folder) = &checked {
            for name in &request.outputs {
                outputs.insert(name.clone(), artifacts.put_reader(folder.open(name)?).await?);
            }
        }
        let failure = checked.err();
        let log = log.finish(failure.as_ref().and_then(|failure| failure.reason.as_deref()));
        Ok(JobResult { outputs, log: artifacts.put(log).await?, failure: failure.map(|failure| failure.kind) })
    }

    async fn start(
        &self,
        tenant: &TenantId,
        request: &JobRequest,
        code: &Path,
        inputs: &[(&str, &Path)],
        held: &mut Held,
    ) -> Result<Started> {
        if let Some((_parent, failed)) = held.take() {
            failed.close().await;
        }
        let parent = self.parents.get(tenant, &self.launcher)?;
        let started = async {
            let job = Job::prepare(&parent, &self.launcher, &self.workspace, request.limits).await?;
            held.insert((parent.clone(), job)).1.start(&self.launcher, code, inputs).await
        };
        started.await.inspect_err(|_| self.parents.discard(&parent))
    }
}
