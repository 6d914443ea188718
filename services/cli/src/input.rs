//! A file named on the command line.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use assay_cleaning::NewFile;

use crate::failure::unusable;
use crate::terminal;

pub struct Input {
    /// Its name is the path as typed.
    pub file: NewFile,
    /// A pipe can be read only once, so it is copied. The copy has no name, and goes with the process.
    _copy: Option<File>,
}

impl Input {
    /// `-` is standard input. Call it before anything is set up or started for the file.
    pub fn open(path: &Path) -> Result<Self> {
        let refuse = |why: &str| Err(unusable(format!("cannot read {}: {why}", path.display())));
        if path == Path::new("-") {
            if io::stdin().is_terminal() {
                return refuse("nothing is piped in; name a file");
            }
            return Self::copied(io::stdin().lock(), "standard input".to_owned());
        }
        let name = path.display().to_string();
        match File::open(path) {
            Ok(_) if path.is_dir() => refuse("it is a folder; name a file in it"),
            Ok(_) if path.is_file() => Ok(Self { file: NewFile { path: path.to_owned(), name }, _copy: None }),
            Ok(pipe) => Self::copied(pipe, name),
            Err(error) if error.kind() == io::ErrorKind::NotFound => refuse("there is no such file; check the path"),
            Err(error) => refuse(&error.kind().to_string()),
        }
    }

    pub fn open_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        assay_client::checks::files(paths.len())?;
        paths.iter().map(|path| Self::open(path)).collect()
    }

    pub fn copied(pipe: impl Read, name: String) -> Result<Self> {
        // One byte more than the reader takes, so that it refuses an endless pipe.
        let mut pipe = pipe.take(assay_table::MAX_FILE_BYTES + 1);
        let copy = tempfile::tempfile().and_then(|mut copy| io::copy(&mut pipe, &mut copy).map(|_| copy));
        let copy = copy.with_context(|| format!("cannot copy {name} to {}", std::env::temp_dir().display()))?;
        let path = format!("/proc/self/fd/{}", copy.as_raw_fd()).into();
        Ok(Self { file: NewFile { path, name }, _copy: Some(copy) })
    }

    /// Without its folder.
    pub fn short_name(&self) -> String {
        terminal::plain(Path::new(&self.file.name).file_name().unwrap_or_default().display()).replace('\n', " ")
    }
}
