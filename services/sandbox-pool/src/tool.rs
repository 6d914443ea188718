//! Running an installer or another short-lived program to its end.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};
use rustix::fs::Mode;
use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal, umask};

const COMPLAINT_LINES: usize = 8;

/// Returns the standard output. The program dies with this thread, and what it writes is readable by all.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let caller = getpid();
    // SAFETY: the closure only makes system calls, which is safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            umask(Mode::from_raw_mode(0o022));
            set_parent_process_death_signal(Some(Signal::KILL))?;
            if getppid() == Some(caller) { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
        });
    }
    let output =
        command.env("LC_ALL", "C.UTF-8").stdin(Stdio::null()).output().with_context(|| format!("cannot run {name}"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let complaint = String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
    if complaint.contains("No space left on device") {
        return Err(io::Error::from_raw_os_error(libc::ENOSPC)).context(format!("{name} failed"));
    }
    Err(anyhow!("{name} failed ({}): {}", output.status, last_lines(&complaint)))
}

pub(crate) fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text.trim().lines().collect();
    lines[lines.len().saturating_sub(COMPLAINT_LINES)..].join("\n")
}

/// A full disk is worth no second attempt by other means.
pub(crate) fn is_disk_full(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|io| io.kind() == io::ErrorKind::StorageFull)
}
