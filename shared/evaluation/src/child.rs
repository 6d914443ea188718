//! Running the `assay` command on a case, in a home of its own.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use anyhow::{Context, Result};
use assay_contracts::usage::{UsageLine, UsageReport};
use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};
use tokio::process::Command;

use crate::case::{Case, Work};

/// In a trial's folder.
pub(crate) const HOME: &str = "home";
pub(crate) const RUN: &str = "run";

/// The only parts of `assay.toml` that a trial gets: the others can name shared state.
const SHARED_KEYS: [&str; 3] = ["gateway", "sandbox", "sandbox_slots"];
/// The same for variables that start with `ASSAY_`, unless the settings name one as a provider's key.
const SHARED_VARIABLES: [&str; 5] =
    ["ASSAY_DISABLE_GATE", "ASSAY_LOG", "ASSAY_PRIVACY", "ASSAY_SANDBOX", "ASSAY_SANDBOX_SLOTS"];

pub struct Launcher {
    pub program: PathBuf,
    /// Thrown away afterwards. It is the children's current folder, so every path here is absolute.
    pub scratch: PathBuf,
    /// Where Python and the broker are installed.
    pub cache: PathBuf,
    pub model: Option<String>,
    pub prompts: Option<PathBuf>,
    /// Those that hold providers' keys.
    pub key_variables: Vec<String>,
}

impl Launcher {
    /// Gives the children the user's providers, prices and sandbox.
    pub fn share_settings(&self, file: &Path) -> Result<()> {
        let mut settings: toml::Table = toml::from_str(&fs::read_to_string(file)?)?;
        settings.retain(|key, _| SHARED_KEYS.contains(&key));
        Ok(fs::write(self.scratch.join("assay.toml"), toml::to_string(&settings)?)?)
    }

    /// The model that the case would be run with.
    pub(crate) fn model_for(&self, case: &Case) -> Option<&str> {
        self.model.as_deref().filter(|_| !matches!(case.work, Work::Sql(_)))
    }

    pub(crate) async fn attempt(&self, case: &Case, repeat: u32, share: Option<f64>, folder: &Path) -> Result<Output> {
        fs::create_dir_all(folder)?;
        let model = self.model_for(case);
        let mut command = self.command(folder);
        command.arg(if matches!(case.work, Work::Goal(_)) { "run" } else { "ask" });
        command.args(model.map(|model| flag("--model", model)));
        command.args(self.prompts.iter().filter(|_| model.is_some()).map(|prompts| flag("--prompts", prompts)));
        command.args(share.map(|share| flag("--max-cost", share.to_string()))).args(&case.options);
        let (first, others) = (&case.data[0], case.data[1..].iter().map(|file| flag("--with", file)));
        match &case.work {
            Work::Goal(goal) => {
                // A run that fails writes its folder only if that exists.
                fs::create_dir(folder.join(RUN))?;
                command.args((!case.sets("--seed")).then(|| flag("--seed", (repeat - 1).to_string())));
                command.args([flag("--goal", goal), flag("--out", folder.join(RUN))]).args(["--yes", "--"]);
                command.args(&case.data)
            }
            Work::Question(question) => command.args(others).arg("--").arg(first).arg(question),
            Work::Sql(sql) => command.args(others).arg(flag("--sql", sql)).arg("--").arg(first),
        };
        let output = command.output().await.with_context(|| format!("cannot start {}", self.program.display()))?;
        fs::write(folder.join("output.json"), &output.stdout)?;
        fs::write(folder.join("log.txt"), &output.stderr)?;
        Ok(output)
    }

    /// From the trial's ledger, which also knows what a command spent before it failed.
    pub(crate) async fn usage(&self, folder: &Path) -> Option<UsageLine> {
        let output = self.command(folder).arg("usage").output().await.ok()?;
        serde_json::from_slice::<UsageReport>(&output.stdout).ok().map(|report| report.total)
    }

    /// Start it on the main thread: the child is killed when the thread that started it ends.
    fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
            if name.starts_with("ASSAY_") && !SHARED_VARIABLES.contains(&&*name) && !self.key_variables.contains(&name)
            {
                command.env_remove(name);
            }
        }
        command.env("ASSAY_HOME", folder.join(HOME)).env("ASSAY_CACHE", &self.cache).env_remove("CLICOLOR_FORCE");
        // Its own group, so that Ctrl-C reaches it only through this command.
        command.arg("--json").current_dir(&self.scratch).stdin(Stdio::null()).process_group(0).kill_on_drop(true);
        let parent = getpid();
        // SAFETY: the closure makes two system calls and allocates nothing, which is safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                set_parent_process_death_signal(Some(Signal::KILL))?;
                if getppid() == Some(parent) { Ok(()) } else { Err(std::io::ErrorKind::NotFound.into()) }
            });
        }
        command
    }
}

/// As one argument, so that a value may start with a hyphen.
fn flag(name: &str, value: impl Into<OsString>) -> OsString {
    OsString::from_iter([name.into(), "=".into(), value.into()])
}
