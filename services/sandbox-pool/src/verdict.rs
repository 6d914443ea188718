//! From how a job's process ended to a typed failure and its reason.

use assay_contracts::job::{JobFailure, JobLimits};

// The exit codes of `Exit` in `script.py`. They come from inside the job, so they only ever choose among failures.
const RAISED: i32 = 100;
const DENIED: i32 = 101;
const MEMORY: i32 = 102;
const FILE_TOO_LARGE: i32 = 103;
pub(crate) const NO_SPACE: i32 = 104;

#[derive(Debug)]
pub(crate) struct Failure {
    pub kind: JobFailure,
    /// The log's last line. None when the log ends with a traceback that says it all.
    pub reason: Option<String>,
}

impl Failure {
    pub fn new(kind: JobFailure, detail: impl AsRef<str>) -> Self {
        Self { kind, reason: Some(format!("Sandbox: {kind}: {}.", detail.as_ref())) }
    }

    /// `status` is an exit code, or a negated signal. `breach` was seen from outside, and outranks it.
    pub fn of(status: i32, breach: Option<JobFailure>, limits: &JobLimits) -> Option<Self> {
        let kind = match (breach, status) {
            (Some(kind), _) => kind,
            (None, 0) => return None,
            (None, RAISED) => return Some(Self { kind: JobFailure::Exception, reason: None }),
            (None, DENIED) => JobFailure::Denied,
            (None, MEMORY) => JobFailure::Memory,
            (None, FILE_TOO_LARGE | NO_SPACE) => JobFailure::Disk,
            (None, _) if status == -libc::SIGXFSZ => JobFailure::Disk,
            (None, ..0) => JobFailure::Crashed,
            (None, _) => JobFailure::Exception,
        };
        let detail = match kind {
            JobFailure::Denied => "a job has no network, reads only inputs/, and writes only in its own folder".into(),
            JobFailure::Memory => format!("the limit is {} MB", limits.memory_mb),
            JobFailure::Disk => format!("the limit is {} MB, in at most 10,000 files", limits.disk_mb),
            JobFailure::Cpu => format!("the limit is {} s", limits.cpu_seconds),
            JobFailure::WallTime => format!("the limit is {} s", limits.wall_seconds),
            JobFailure::Processes => format!("the limit is {}, threads included", limits.processes),
            JobFailure::Crashed => format!("signal {}", status.unsigned_abs()),
            _ => format!("exit status {status}"),
        };
        Some(Self::new(kind, detail))
    }
}
