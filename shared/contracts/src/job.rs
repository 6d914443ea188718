//! A piece of Python to run in the sandbox.
//!
//! A job starts in an empty scratch folder, reads `inputs/NAME` and writes `outputs/NAME`.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobRequest {
    /// Python source, run as `__main__`.
    pub code: Digest,
    /// File name to content.
    pub inputs: BTreeMap<String, Digest>,
    /// The files that the job must write. Nothing else leaves the sandbox.
    pub outputs: Vec<String>,
    pub limits: JobLimits,
    pub trust: Trust,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// Only Assay's own code runs.
    BuiltIn,
    /// A language model wrote the code, or an input that is executed (a saved model) came from one or from elsewhere.
    Untrusted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct JobLimits {
    pub wall_seconds: u32,
    pub cpu_seconds: u32,
    pub memory_mb: u32,
    /// Everything that the job writes, outputs included.
    pub disk_mb: u32,
    /// Processes and threads together.
    pub processes: u32,
    /// All declared outputs together.
    pub output_mb: u32,
    pub log_kb: u32,
}

impl Default for JobLimits {
    fn default() -> Self {
        Self {
            wall_seconds: 300,
            cpu_seconds: 300,
            memory_mb: 4096,
            disk_mb: 2048,
            processes: 64,
            output_mb: 1024,
            log_kb: 256,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobResult {
    /// Every declared output, or none when the job failed.
    pub outputs: BTreeMap<String, Digest>,
    /// Standard output and error, cut to the cap. It ends with the traceback or the reason for a failure.
    pub log: Digest,
    pub failure: Option<JobFailure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobFailure {
    /// The code raised, or exited with a non-zero status.
    Exception,
    /// The code reached for the network, or for a file or system call outside its sandbox.
    Denied,
    Memory,
    Cpu,
    WallTime,
    Disk,
    Processes,
    OutputMissing,
    /// An output is a link, a folder or a device.
    OutputNotAFile,
    OutputTooLarge,
    /// The interpreter died from a signal.
    Crashed,
    /// The request is malformed, or is untrusted on a machine that cannot confine it.
    Refused,
}

impl fmt::Display for JobFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Exception => "the code raised an error",
            Self::Denied => "the code reached outside its sandbox",
            Self::Memory => "the job ran out of memory",
            Self::Cpu => "the job used up its processor time",
            Self::WallTime => "the job ran past its time limit",
            Self::Disk => "the job filled its scratch space",
            Self::Processes => "the job started too many processes",
            Self::OutputMissing => "the job did not write a declared output",
            Self::OutputNotAFile => "an output is not a regular file",
            Self::OutputTooLarge => "the outputs are too large",
            Self::Crashed => "the interpreter crashed",
            Self::Refused => "the sandbox refused the job",
        })
    }
}
