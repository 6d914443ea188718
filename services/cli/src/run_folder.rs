//! The folder that `--out` names: the report, and all that is needed to use the run on another machine.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use assay_artifacts::{Artifacts, write_atomically};
use assay_client::{Client, Deliverables};
use assay_contracts::control::RunView;
use assay_contracts::folder::{FOLDER_FILES, FOLDER_FORMAT, Manifest};
use assay_contracts::result::RESULT_FILE;
use assay_contracts::stage::{Stage, StageOutput};
use assay_contracts::{Digest, RunId};
use assay_verify::Folder;
use futures::{StreamExt, TryStreamExt};

use crate::failure::unusable;
use crate::home::Home;

const MANIFEST: &str = "manifest.json";
const ARTIFACTS: &str = Folder::ARTIFACTS;
pub const REPORT: &str = "report.html";
const WRITES_AT_ONCE: usize = 8;

pub fn default_for(dataset_name: &str, run: &RunId) -> PathBuf {
    let stem = Path::new(dataset_name).file_stem().unwrap_or_default().to_string_lossy();
    let stem: String = stem.chars().take(40).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    Path::new("assay-out").join(format!("{}-{:.8}", stem.trim_matches('-'), run))
}

/// Refuses a place that cannot be written, or where a file that is not Assay's would be replaced.
pub fn check_destination(folder: &Path) -> Result<()> {
    let refuse = |why: String| {
        Err(unusable(format!("cannot write the run to {}: {why}; choose another --out", folder.display())))
    };
    let existing = folder.ancestors().find(|place| place.exists()).unwrap_or(Path::new("."));
    if !existing.is_dir() {
        return refuse(format!("{} is not a folder", existing.display()));
    }
    if let Err(error) = rustix::fs::access(existing, rustix::fs::Access::WRITE_OK) {
        return refuse(io::Error::from(error).kind().to_string());
    }
    match FOLDER_FILES.iter().copied().chain([MANIFEST, ARTIFACTS]).find(|name| folder.join(name).exists()) {
        Some(name) if RunFolder::open(folder).is_err() => {
            refuse(format!("its {name} was not written by this version of Assay"))
        }
        _ => Ok(()),
    }
}

/// `path`, unless nothing is there and it starts the id of one run whose folder is where the run last wrote it.
pub fn locate(home: &Path, path: &Path) -> PathBuf {
    let written = || {
        let (run, folder) = Home::folder_by_prefix(home, path.to_str()?)?;
        RunFolder::open(&folder).ok().filter(|held| held.manifest.run_id == run).map(|_| folder)
    };
    (!path.exists()).then(written).flatten().unwrap_or_else(|| path.to_owned())
}

/// Whether writing `run` there would replace no other run.
pub fn is_free_for(folder: &Path, run: &RunId) -> bool {
    RunFolder::open(folder).ok().is_none_or(|held| held.manifest.run_id == *run)
}

/// Replaces whatever run the folder held. `result.json` is written last, so its status is never ahead of the files.
pub async fn write(client: &dyn Client, run: &RunView, deliverables: &Deliverables, folder: &Path) -> Result<()> {
    check_destination(folder)?;
    let result = deliverables.result.to_json();
    let mut files = deliverables.files.clone();
    files.insert(RESULT_FILE.to_owned(), Digest::of(&result));
    let manifest = Manifest {
        format: FOLDER_FORMAT,
        run_id: run.id.clone(),
        spec: run.spec.clone(),
        outputs: run.outputs.clone(),
        history: run.history.clone(),
        files,
        artifacts: client.lineage(&run.id).await?,
    };
    let written = async {
        fs::create_dir_all(folder)?;
        for name in
            FOLDER_FILES.iter().copied().filter(|name| *name == RESULT_FILE || !manifest.files.contains_key(*name))
        {
            fs::remove_file(folder.join(name))
                .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
        }
        // First, so that an interrupted folder is still known to be Assay's.
        write_atomically(&folder.join(MANIFEST), serde_json::to_vec_pretty(&manifest)?.as_slice())?;
        write_artifacts(client, &manifest, &folder.join(ARTIFACTS)).await?;
        for name in FOLDER_FILES.iter().copied().filter(|name| *name != RESULT_FILE) {
            if let Some(digest) = manifest.files.get(name) {
                client.save_artifact(digest, &folder.join(name)).await?;
            }
        }
        anyhow::Ok(write_atomically(&folder.join(RESULT_FILE), result.as_bytes())?)
    };
    written.await.with_context(|| format!("cannot write to {}", folder.display()))
}

async fn write_artifacts(client: &dyn Client, manifest: &Manifest, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let wanted: BTreeSet<&Digest> = manifest.artifacts.iter().map(|entry| &entry.digest).collect();
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().to_string_lossy().parse::<Digest>().is_ok_and(|digest| !wanted.contains(&digest)) {
            fs::remove_file(entry.path())?;
        }
    }
    let save = async |digest: &Digest| client.save_artifact(digest, &folder.join(digest.as_str())).await;
    futures::stream::iter(wanted).map(save).buffer_unordered(WRITES_AT_ONCE).try_collect().await
}

/// A folder that may have come from anywhere: nothing in it is used before its digest is checked.
pub struct RunFolder {
    path: PathBuf,
    pub files: Folder,
    pub manifest: Manifest,
}

impl RunFolder {
    pub fn open(path: &Path) -> Result<Self> {
        let not_one = |why: String| {
            unusable(format!("{} is not a run folder ({why}); name the folder that `assay run` wrote", path.display()))
        };
        let files = Folder::open(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => not_one("there is no such folder".to_owned()),
            other => not_one(other.to_string()),
        })?;
        let bytes = files.document(MANIFEST).map_err(|error| not_one(format!("{MANIFEST}: {error}")))?;
        let manifest: serde_json::Value =
            serde_json::from_slice(&bytes).map_err(|error| not_one(format!("{MANIFEST}: {error}")))?;
        if manifest["format"].as_u64().is_some_and(|format| format > u64::from(FOLDER_FORMAT)) {
            return Err(unusable(format!(
                "{} was written by a newer version of Assay; upgrade to use it",
                path.display()
            )));
        }
        let manifest = serde_json::from_value(manifest).map_err(|error| not_one(format!("{MANIFEST}: {error}")))?;
        Ok(Self { path: path.to_owned(), files, manifest })
    }

    pub fn draft(&self) -> Result<&Digest> {
        self.manifest.outputs.get(&Stage::Interpret).ok_or_else(|| {
            let (path, run) = (self.path.display(), &self.manifest.run_id);
            unusable(format!(
                "{path} holds no report, because run {run} did not get that far; `assay show {run}` says why"
            ))
        })
    }

    /// Copies one artifact into `store`.
    pub async fn import(&self, digest: &Digest, store: &Artifacts) -> Result<()> {
        if let Ok(file) = self.files.artifact(digest)
            && store.put_reader(file).await? == *digest
        {
            return Ok(());
        }
        Err(unusable(format!(
            "{} is missing or was changed; write the folder again with `assay show {} --out DIR`",
            self.path.join(ARTIFACTS).join(digest.as_str()).display(),
            self.manifest.run_id
        )))
    }

    pub async fn output<T: StageOutput>(&self, store: &Artifacts) -> Result<Option<T>> {
        let Some(digest) = self.manifest.outputs.get(&T::STAGE) else { return Ok(None) };
        self.import(digest, store).await?;
        Ok(Some(store.get_json(digest).await?))
    }
}
