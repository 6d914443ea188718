//! The profile stage: the user's file becomes the raw table and its profile.

use std::collections::BTreeMap;
use std::path::Path;

use assay_agent::{Agent, Attempt, Conclusion, StageError, Workbench, blocking};
use assay_contracts::joining::Profiled;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::profile::{Format, Profile};
use assay_contracts::reading::ReadOptions;
use assay_table::{Frame, Import, counted};

use crate::explained;

pub struct Profiler;

impl Agent for Profiler {
    type Output = Profiled;

    async fn run(&self, attempt: &Attempt) -> Result<Conclusion<Profiled>, StageError> {
        let dataset = attempt.artifacts.file(&attempt.spec.dataset).await?;
        let scratch = attempt.artifacts.scratch()?;
        let raw = scratch.path().join("raw.parquet");
        let profile =
            import(&dataset, &attempt.spec.dataset_name, &attempt.spec.options.reading, BTreeMap::new(), &raw).await?;
        let raw = attempt.recorder.file(ArtifactKind::Table, "raw table", &raw, &[&attempt.spec.dataset]).await?;
        let (rows, columns) = (counted(profile.rows, "row"), counted(profile.columns.len() as u64, "column"));
        attempt.progress(format!("{rows}, {columns}")).await;
        Ok(Conclusion::Passed(Profiled { raw, profile }))
    }
}

async fn import(
    file: &Path,
    name: &str,
    options: &ReadOptions,
    known: BTreeMap<String, Format>,
    raw: &Path,
) -> Result<Profile, StageError> {
    let (file, name, options, raw) = (file.to_owned(), name.to_owned(), options.clone(), raw.to_owned());
    blocking(move || {
        Import { path: &file, name: &name, options: &options, known: &known }.write_raw(&raw).map_err(explained)
    })
    .await
}

/// The profile and raw table of a file that is no part of a run.
pub(crate) async fn read_file(
    bench: &Workbench,
    file: &Path,
    name: &str,
    options: &ReadOptions,
    known: BTreeMap<String, Format>,
) -> Result<(Profile, Frame), StageError> {
    let scratch = bench.artifacts.scratch()?;
    let raw = scratch.path().join("raw.parquet");
    let profile = import(file, name, options, known, &raw).await?;
    Ok((profile, blocking(move || Ok(Frame::read(raw)?)).await?))
}
