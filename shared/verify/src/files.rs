//! Every artifact and file is there, and has the digest that the manifest gives it.

use std::fs::File;
use std::io::{self, Take};

use anyhow::Result;
use assay_artifacts::Artifacts;
use assay_contracts::Digest;
use assay_contracts::folder::{FOLDER_FILES, Manifest, NOTEBOOK_FILE};
use assay_contracts::wording::counted;
use serde_json::Value;

use crate::record::{document, explain};
use crate::{Folder, Verification};

const MOST_FILES: usize = 50_000;
const MOST_BYTES: u64 = 64 << 30;

pub async fn check(
    folder: &Folder,
    manifest: &Manifest,
    artifacts: &Artifacts,
    found: &mut Verification,
) -> Result<String> {
    let counts = [(manifest.artifacts.len(), "artifact"), (manifest.files.len(), "file")];
    let summary = counts.map(|(count, noun)| counted(count as u64, noun)).join(" and ");
    if manifest.artifacts.len() + manifest.files.len() > MOST_FILES {
        found.differs("manifest.json", &summary, format!("more than the {MOST_FILES} that a run can have"));
        return Ok(summary);
    }
    let mut room = MOST_BYTES;
    for entry in &manifest.artifacts {
        let place = format!("{}/{} ({})", Folder::ARTIFACTS, entry.digest, entry.label);
        match import(folder.artifact(&entry.digest), artifacts, &mut room).await? {
            Ok(digest) if digest == entry.digest => {}
            Ok(digest) => found.differs(place, format!("digest {}", entry.digest.short()), digest.short()),
            Err(error) => found.differs(place, "a file", error),
        }
    }
    for (name, recorded) in &manifest.files {
        match import(folder.file(name), artifacts, &mut room).await? {
            Ok(digest) if digest == *recorded => {}
            Ok(digest) if name == NOTEBOOK_FILE && was_only_run(artifacts, recorded, &digest).await? => {
                found
                    .notes
                    .push(format!("{name} was run and saved. Its cells are unchanged; its outputs were not read."));
            }
            Ok(digest) => found.differences.extend(explain(artifacts, name, recorded, &digest).await?),
            Err(error) => found.differs(name, "a file", error),
        }
    }
    for name in FOLDER_FILES.iter().copied().filter(|name| !manifest.files.contains_key(*name)) {
        if !folder.file(name).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            found.differs(name, "no such file", "one");
        }
    }
    Ok(summary)
}

/// The inner error is the folder's fault; the outer one is this machine's.
async fn import(file: io::Result<Take<File>>, artifacts: &Artifacts, room: &mut u64) -> Result<io::Result<Digest>> {
    Ok(match file {
        Ok(file) if file.limit() > *room => Err(io::Error::other(format!("more than {} GB in all", MOST_BYTES >> 30))),
        Ok(file) => {
            *room -= file.limit();
            Ok(artifacts.put_reader(file).await?)
        }
        Err(error) => Err(error),
    })
}

/// Jupyter saves outputs and its own settings into a notebook that it runs.
async fn was_only_run(artifacts: &Artifacts, recorded: &Digest, found: &Digest) -> Result<bool> {
    let (Ok(recorded), Ok(found)) = (document(artifacts, recorded).await?, document(artifacts, found).await?) else {
        return Ok(false);
    };
    Ok(cells(&found).any(|cell| cell["execution_count"].is_u64()) && sources(&recorded) == sources(&found))
}

fn cells(notebook: &Value) -> impl Iterator<Item = &Value> {
    notebook["cells"].as_array().into_iter().flatten()
}

fn sources(notebook: &Value) -> Vec<(&Value, String)> {
    let text = |source: &Value| match source {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        whole => whole.as_str().unwrap_or_default().to_owned(),
    };
    let all = cells(notebook).map(|cell| (&cell["cell_type"], text(&cell["source"])));
    all.filter(|(_, text)| !text.is_empty()).collect()
}
