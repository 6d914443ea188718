//! The profile stage: the user's files become a raw table and its profile, for each table whose rows may be analysed.

use std::collections::BTreeMap;

use assay_agent::{Agent, Attempt, Conclusion, StageError, Workbench, blocking};
use assay_contracts::Digest;
use assay_contracts::joining::{Joining, Profiled, View};
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::profile::{Format, Profile};
use assay_contracts::reading::ReadOptions;
use assay_table::join::{Joined, Joiner};
use assay_table::{Frame, counted};

use crate::{NewFile, explained};

pub struct Profiler;

impl Agent for Profiler {
    type Output = Profiled;

    async fn run(&self, attempt: &Attempt) -> Result<Conclusion<Profiled>, StageError> {
        let (spec, scratch) = (attempt.spec.clone(), attempt.artifacts.scratch()?);
        let (files, mut paths) = (spec.files(), Vec::new());
        for file in &files {
            paths.push((attempt.artifacts.file(&file.dataset).await?, file.name.clone()));
        }
        let folder = scratch.path().to_owned();
        let (main, others) = blocking(move || {
            let (files, options) = (paths.iter().map(|(path, name)| (&**path, name.as_str())), &spec.options);
            let joiner = Joiner::new(files, &options.reading, &folder);
            joiner.views(&options.joining, options.target.as_deref()).map_err(explained)
        })
        .await?;

        let sources: Vec<&Digest> = files.iter().map(|file| &file.dataset).collect();
        let store = async |Joined { raw, profile, joining, caveats }| {
            let raw = attempt.recorder.file(ArtifactKind::Table, "raw table", &raw, &sources).await?;
            Ok::<_, StageError>(View { raw, profile, joining, caveats })
        };
        let mut profiled = Profiled { main: store(main).await?, others: Vec::new() };
        for other in others {
            profiled.others.push(store(other).await?);
        }
        attempt.progress(headline(&profiled.main)).await;
        Ok(Conclusion::Passed(profiled))
    }
}

fn headline(View { profile, joining, .. }: &View) -> String {
    let size = format!("{}, {}", counted(profile.rows, "row"), counted(profile.columns.len() as u64, "column"));
    let Some(joining) = joining else { return size };
    let used: usize = joining.tables.iter().map(|table| table.parts.len().max(1)).sum();
    match used + joining.left_out.len() {
        all if all == used => format!("{size}, from {used} tables"),
        all => format!("{size}, from {used} of {all} tables"),
    }
}

/// The profile and raw table of new files, joined as a run's were.
pub(crate) async fn read_joined(
    bench: &Workbench,
    files: &[NewFile],
    options: &ReadOptions,
    joining: Option<Joining>,
    known: BTreeMap<String, Format>,
    needed: &[String],
) -> Result<(Profile, Frame), StageError> {
    let scratch = bench.artifacts.scratch()?;
    let (files, options, needed, folder) =
        (files.to_vec(), options.clone(), needed.to_vec(), scratch.path().to_owned());
    blocking(move || {
        let joiner = Joiner::new(files.iter().map(|file| (file.path.as_path(), file.name.as_str())), &options, &folder);
        let (raw, profile) = joiner.replay(joining.as_ref(), &known, &needed).map_err(explained)?;
        Ok((profile, Frame::read(raw)?))
    })
    .await
}
