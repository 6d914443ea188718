//! Taking the declared files out of a job's folder, once all of its processes have ended.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};

use assay_contracts::job::JobFailure;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, openat, statat};
use rustix::io::Errno;

use crate::verdict::Failure;

const NO_LINKS: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

/// A job's `outputs/`, in which every declared name is a regular file.
pub(crate) struct Outputs(Option<OwnedFd>);

impl Outputs {
    /// `work` is the folder that the job ran in. The outer error is the host's, the inner one the job's.
    pub fn check(work: impl AsFd, names: &[String], cap_mb: u32) -> io::Result<Result<Self, Failure>> {
        let Some(first) = names.first() else { return Ok(Ok(Self(None))) };
        let folder = match openat(work, "outputs", NO_LINKS | OFlags::DIRECTORY, Mode::empty()) {
            Ok(folder) => folder,
            Err(errno) => return blame(errno, first).map(Err),
        };
        let mut total = 0_u64;
        for name in names {
            let opened = statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).and_then(|found| {
                let regular = FileType::from_raw_mode(found.st_mode).is_file();
                if regular { openat(&folder, name, NO_LINKS, Mode::empty()) } else { Err(Errno::LOOP) }
            });
            match opened {
                Ok(file) => total = total.saturating_add(File::from(file).metadata()?.len()),
                Err(errno) => return blame(errno, name).map(Err),
            }
        }
        if total > u64::from(cap_mb) << 20 {
            return Ok(Err(Failure::new(JobFailure::OutputTooLarge, format!("the limit is {cap_mb} MB"))));
        }
        Ok(Ok(Self(Some(folder))))
    }

    pub fn open(&self, name: &str) -> io::Result<File> {
        let folder = self.0.as_ref().ok_or(io::ErrorKind::NotFound)?;
        Ok(openat(folder, name, NO_LINKS, Mode::empty())?.into())
    }
}

fn blame(errno: Errno, name: &str) -> io::Result<Failure> {
    let kind = match errno {
        Errno::NOENT => JobFailure::OutputMissing,
        Errno::LOOP | Errno::NOTDIR | Errno::ACCESS => JobFailure::OutputNotAFile,
        _ => return Err(errno.into()),
    };
    Ok(Failure::new(kind, format!("outputs/{name}")))
}
