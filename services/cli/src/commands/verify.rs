//! `verify`: checks a run folder from anywhere, with no model and no run of this home.

use std::cell::OnceCell;

use anyhow::{Result, bail};
use assay_agent::{Rerun, rerun};
use assay_artifacts::Artifacts;
use assay_contracts::TenantId;
use assay_contracts::job::{JobRequest, JobResult};
use assay_contracts::journal::Journal;
use assay_contracts::stage::Stage;
use assay_contracts::wording::counted;
use assay_sandbox_pool::{Isolation, Pool};
use assay_verify::{Check, Engine, Options, Verdict, Verification};

use crate::args::VerifyArgs;
use crate::backends::Backends;
use crate::failure::unusable;
use crate::run_folder::{RunFolder, locate};
use crate::services::local_pool;
use crate::settings::Settings;
use crate::{session, terminal};

const MOST_DIFFERENCES_SHOWN: usize = 25;

pub async fn run(settings: &Settings, VerifyArgs { dir, all, strict, tolerance }: VerifyArgs) -> Result<()> {
    let dir = locate(&settings.home, &dir);
    let folder = RunFolder::open(&dir)?;
    let draft = folder.draft()?;
    // A stage that panics on a malformed artifact is caught, and reported as a difference.
    std::panic::set_hook(Box::new(|panic| tracing::debug!("{panic}")));
    let backends = Backends::throwaway(settings)?;
    let artifacts = backends.store().await?.tenant(&TenantId::local());
    let engine = Local { settings, artifacts: &artifacts, pool: OnceCell::new() };
    let options = Options { all, tolerance, jobs_at_once: settings.sandbox_slots };
    let checks = assay_verify::verify(&folder.files, &folder.manifest, draft, &artifacts, &engine, &options);
    let found = session::unless_interrupted(Box::pin(checks)).await;
    if let Some(pool) = engine.pool.get() {
        pool.shutdown().await;
    }
    let found = found?;

    if settings.json { terminal::print_json(&found) } else { terminal::print(terminal::plain(describe(&found))) }?;
    match found.verdict {
        Verdict::Failed => {
            let differences = counted(found.differences.len() as u64, "difference");
            bail!("{} does not verify: {differences}. Do not rely on it; ask for a fresh copy", dir.display())
        }
        Verdict::Partial if strict => {
            bail!("{} is only partly verified; check it with the version of Assay that wrote it", dir.display())
        }
        Verdict::Partial | Verdict::Verified => Ok(()),
    }
}

fn describe(found: &Verification) -> String {
    let mut lines = vec![String::new()];
    for difference in found.differences.iter().take(MOST_DIFFERENCES_SHOWN) {
        let [place, recorded, found] =
            [&difference.place, &difference.recorded, &difference.found].map(|text| text.replace('\n', " "));
        lines.push(format!("{place}\n  recorded  {recorded}\n  found     {found}"));
    }
    if let more @ 1.. = found.differences.len().saturating_sub(MOST_DIFFERENCES_SHOWN) {
        lines.push(format!("And {more} more, which --json lists."));
    }
    let run = &found.run_id;
    let verdict = match found.verdict {
        Verdict::Failed => return lines.join("\n"),
        Verdict::Verified => format!("Run {run} is verified: its report follows from the data and code in the folder."),
        Verdict::Partial => format!(
            "Run {run} is only PARTLY verified, for the reasons above. The version of Assay that wrote it can check \
             the rest."
        ),
    };
    lines.extend(found.notes.iter().chain(&found.not_recomputed).map(|note| note.replace('\n', " ")));
    lines.extend((lines.len() > 1).then(String::new));
    lines.push(verdict);
    lines.push(match &found.signature {
        Some(_) => format!(
            "The folder cannot prove who signed. `assay show {run}`, where it ran, should list draft {} as approved.",
            found.draft.short()
        ),
        None => "It is an unsigned draft.".to_owned(),
    });
    lines.join("\n")
}

struct Local<'a> {
    settings: &'a Settings,
    artifacts: &'a Artifacts,
    /// Started for the first job, so that a folder which fails a cheap check costs no Python.
    pool: OnceCell<Pool>,
}

impl Engine for Local<'_> {
    async fn rerun(&self, journal: &Journal) -> Result<Rerun> {
        let artifacts = self.artifacts;
        assay_client::checks::spec(&artifacts.get_json(&journal.task.spec).await?)?;
        match journal.task.stage {
            Stage::Profile => Box::pin(rerun(assay_cleaning::Profiler, artifacts, journal)).await,
            Stage::Plan => Box::pin(rerun(assay_planning::Planner, artifacts, journal)).await,
            Stage::Clean => Box::pin(rerun(assay_cleaning::Cleaner, artifacts, journal)).await,
            Stage::Explore => Box::pin(rerun(assay_eda::Explorer, artifacts, journal)).await,
            Stage::Model => Box::pin(rerun(assay_modeling::Modeler, artifacts, journal)).await,
            Stage::Interpret => Box::pin(rerun(assay_interpretation::Interpreter, artifacts, journal)).await,
            Stage::Publish => bail!("publishing needs the records of whoever signed"),
        }
    }

    async fn execute(&self, request: &JobRequest) -> Result<JobResult> {
        let pool = match self.pool.get() {
            Some(pool) => pool,
            None => {
                terminal::note("    running the recorded jobs, which can take as long as the run did");
                local_pool(self.settings).map(|pool| self.pool.get_or_init(|| pool))?
            }
        };
        if pool.isolation() == Isolation::None {
            return Err(unusable(
                "the folder's jobs were refused, because its code is untrusted and jobs run here with no isolation. \
                 Install bubblewrap and allow user namespaces, or use a kernel with Landlock (Linux 5.13 or newer); \
                 `assay doctor` says what is missing",
            ));
        }
        pool.run(self.artifacts, request, |_| {}).await
    }

    fn progress(&self, Check { name, passed, summary }: &Check) {
        let said = if *passed { format!("✓ {name:<10} {summary}") } else { format!("✗ {name}") };
        terminal::note(format_args!("  {}", said.replace('\n', " ")));
    }
}
