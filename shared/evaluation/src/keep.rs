//! Saving the files of trials that went wrong, before the scratch folder goes.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::record::{Evaluation, Status};

/// A copy that fails is noted, since the scores are still worth having.
pub fn keep_failures(evaluation: &mut Evaluation, out: &Path) {
    for case in &mut evaluation.cases {
        for trial in &mut case.trials {
            if case.status != Status::Regressed && trial.checks.iter().all(|check| check.fault.is_none()) {
                continue;
            }
            let place = out.join(format!("{}-{}", case.name, trial.repeat));
            match copy(&trial.folder, &place) {
                Ok(()) => trial.kept = Some(place),
                Err(error) => evaluation.notes.push(format!("Could not keep {}: {error}", place.display())),
            }
        }
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    // It holds the user's data, as a home does.
    DirBuilder::new().recursive(true).mode(0o700).create(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, place) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            copy(&entry.path(), &place)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), place)?;
        }
    }
    Ok(())
}
