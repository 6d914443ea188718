//! Turning an error into one message and an exit status.

use std::fmt;
use std::path::Path;

use assay_agent::StageError;
use assay_client::Refusal;

use crate::terminal;

const FAILED: i32 = 1;
const UNUSABLE_INPUT: i32 = 2;
const INTERRUPTED: i32 = 130;

/// With less than this, SQLite fails in ways that do not name the cause.
const LEAST_FREE_BYTES: u64 = 64 << 10;

#[derive(Debug)]
pub struct Interrupted;

impl fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Stopped. Finished work is kept; the same command continues from here.")
    }
}

impl std::error::Error for Interrupted {}

/// Bad usage or input. The text names the cause and the remedy.
pub fn unusable(text: impl Into<String>) -> anyhow::Error {
    Refusal::Invalid(text.into()).into()
}

pub fn from_stage(error: StageError) -> anyhow::Error {
    match error {
        StageError::BadInput(text) => unusable(text),
        StageError::Rejected(text) => anyhow::anyhow!(text),
        StageError::Trouble(error) => error,
        StageError::Paused(question) => anyhow::anyhow!(question.text),
    }
}

pub fn is_out_of_room(folder: &Path) -> bool {
    let Some(disk) = folder.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok()) else { return false };
    let free_blocks = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
    disk.f_blocks > 0 && free_blocks * disk.f_frsize < LEAST_FREE_BYTES
}

pub fn report(error: &anyhow::Error, home: Option<&Path>) -> i32 {
    if error.is::<Interrupted>() {
        terminal::note(error);
        return INTERRUPTED;
    }
    if error.is::<Refusal>() {
        terminal::error(format_args!("{error:#}"));
        return UNUSABLE_INPUT;
    }
    if assay_bus::is_disk_full(error) || home.is_some_and(is_out_of_room) {
        terminal::error(format_args!(
            "the disk is full ({error}). Nothing is lost: free some space, then run the same command again"
        ));
    } else {
        terminal::error(format_args!("{error:#}"));
    }
    FAILED
}
