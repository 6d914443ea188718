//! Temporary files with no name, which vanish however the process ends.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;

use super::{MAX_FILE_BYTES, too_large, unusable};
use crate::{Error, Result};

pub(super) struct Scratch {
    file: BufWriter<File>,
    bytes: u64,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Ok(Self { file: BufWriter::with_capacity(1 << 16, tempfile::tempfile().map_err(no_room)?), bytes: 0 })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes += bytes.len() as u64;
        if self.bytes > MAX_FILE_BYTES {
            return Err(too_large());
        }
        self.file.write_all(bytes).map_err(no_room)
    }

    /// A path that opens what was written, from its start, for as long as `self` lives.
    pub fn finish(&mut self) -> Result<PathBuf> {
        self.file.flush().map_err(no_room)?;
        Ok(format!("/proc/self/fd/{}", self.file.get_ref().as_raw_fd()).into())
    }
}

fn no_room(cause: io::Error) -> Error {
    unusable(format!(
        "needs a temporary file in {}, which cannot be written ({cause}). Free some space, or set TMPDIR to a folder \
         with room.",
        std::env::temp_dir().display()
    ))
}
