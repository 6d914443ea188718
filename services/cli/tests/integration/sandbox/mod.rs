//! Real jobs in the real sandbox. Everything that they reach for is made here.

mod jobs;
mod pool;

use std::fs;
use std::io::{BufRead, BufReader, ErrorKind};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use assay_artifacts::{Artifacts, Store};
use assay_contracts::TenantId;
use assay_contracts::job::{JobFailure, JobLimits, JobRequest, JobResult, Trust};
use assay_sandbox_pool::{Isolation, Pool, PoolOptions, Runtime, cache_folder};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::ensure(&cache_folder(), &|step| eprintln!("{step}")).unwrap());

fn start(isolation: Isolation, adjust: impl FnOnce(&mut PoolOptions)) -> Pool {
    isolation.check(&RUNTIME, &cache_folder()).unwrap_or_else(|shortfall| panic!("{shortfall}"));
    let mut options = PoolOptions { slots: 8, ..PoolOptions::new(RUNTIME.clone(), isolation) };
    adjust(&mut options);
    Pool::start(options).unwrap()
}

/// Open to every user, so that only the sandbox stands between a job and what is in it.
fn open_folder() -> TempDir {
    let folder = TempDir::new_in("/tmp").unwrap();
    open_up(folder.path());
    folder
}

fn open_up(path: &Path) {
    fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
}

fn limits(adjust: impl FnOnce(&mut JobLimits)) -> JobLimits {
    let mut limits = JobLimits::default();
    adjust(&mut limits);
    limits
}

/// Each job has the input `in.txt`, and must write `out.txt`.
struct Bench {
    pool: Pool,
    artifacts: Artifacts,
    store: Store,
    _folder: TempDir,
}

const NORMAL: &str = "open('outputs/out.txt', 'w').write(open('inputs/in.txt').read().upper())";

impl Bench {
    fn new(pool: &Pool) -> Self {
        let folder = TempDir::new().unwrap();
        let store = Store::folder(folder.path()).unwrap();
        Self { pool: pool.clone(), artifacts: store.tenant(&TenantId::local()), store, _folder: folder }
    }

    async fn request(&self, code: &str, limits: JobLimits) -> JobRequest {
        JobRequest {
            code: self.artifacts.put(code).await.unwrap(),
            inputs: [("in.txt".to_owned(), self.artifacts.put("hello").await.unwrap())].into(),
            outputs: vec!["out.txt".to_owned()],
            limits,
            trust: if self.pool.isolation() == Isolation::None { Trust::BuiltIn } else { Trust::Untrusted },
        }
    }

    async fn run(&self, request: &JobRequest) -> (JobResult, String) {
        let result = self.pool.run(&self.artifacts, request, |_| {}).await.unwrap();
        let log = self.artifacts.get_text(&result.log).await.unwrap();
        (result, log)
    }

    async fn output(&self, code: &str) -> String {
        let (result, log) = self.run(&self.request(code, JobLimits::default()).await).await;
        assert_eq!(result.failure, None, "{code}\n{log}");
        self.artifacts.get_text(&result.outputs["out.txt"]).await.unwrap()
    }

    /// Returns the log, after checking that the pool lives on.
    async fn fails_within(&self, limits: JobLimits, expected: JobFailure, code: &str) -> String {
        let (result, log) = self.run(&self.request(code, limits).await).await;
        assert_eq!(result.failure, Some(expected), "{code}\n{log}");
        assert!(result.outputs.is_empty());
        assert!(expected == JobFailure::Exception || log.lines().last().unwrap().contains(&expected.to_string()));
        assert_eq!(self.output(NORMAL).await, "HELLO");
        log
    }

    async fn fails(&self, expected: JobFailure, code: &str) -> String {
        self.fails_within(JobLimits::default(), expected, code).await
    }

    /// Starts a job that runs `code` and then sleeps, and returns the first line that it printed.
    async fn hold(&self, code: &str) -> (JoinHandle<anyhow::Result<JobResult>>, String) {
        let request = self.request(&format!("{code}\nimport time; time.sleep(300)"), JobLimits::default()).await;
        let (pool, artifacts) = (self.pool.clone(), self.artifacts.clone());
        let (sender, first_line) = oneshot::channel();
        let sender = Mutex::new(Some(sender));
        let on_log = move |line: &str| drop(sender.lock().unwrap().take().map(|sender| sender.send(line.to_owned())));
        (tokio::spawn(async move { pool.run(&artifacts, &request, on_log).await }), first_line.await.unwrap())
    }
}

/// Code that gives its process a name by which the host can find it, and starts a child of the same name.
fn named_processes() -> (String, String) {
    let name = format!("job{}", &assay_contracts::RunId::random().as_str()[..12]);
    let code = format!(
        "import ctypes, os, time\nctypes.CDLL(None).prctl(15, b'{name}')\n\
         if os.fork() == 0: time.sleep(300)\nprint(os.getcwd())"
    );
    (name, code)
}

/// The id, parent and name of each process that has not ended.
fn processes() -> Vec<(u32, u32, String)> {
    let describe = |entry: fs::DirEntry| {
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        let (pid, rest) = stat.split_once(" (")?;
        let (name, rest) = rest.rsplit_once(") ")?;
        let parent = rest.split(' ').nth(1)?.parse().ok()?;
        (!rest.starts_with('Z')).then_some((pid.parse().ok()?, parent, name.to_owned()))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
}

fn count_named(name: &str) -> usize {
    processes().iter().filter(|process| process.2 == name).count()
}

fn with_descendants(root: u32) -> Vec<u32> {
    let (all, mut found) = (processes(), vec![root]);
    while let Some(child) = all.iter().find(|(pid, parent, _)| found.contains(parent) && !found.contains(pid)) {
        found.push(child.0);
    }
    found
}

async fn until_gone(pids: &[u32]) {
    for _ in 0..1500 {
        if !processes().iter().any(|process| pids.contains(&process.0)) {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("some of {pids:?} live on");
}
