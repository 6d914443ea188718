//! A user's machine: an empty folder to work in, with a home of its own.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use assay_contracts::folder::Manifest;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use super::{eventually, servers};

pub struct Site {
    folder: TempDir,
    pub variables: BTreeMap<String, String>,
}

impl Site {
    /// On PostgreSQL and S3, if they are running.
    pub fn new() -> Self {
        let mut site = Self::without_servers();
        if servers::are_running() {
            site.variables.extend(servers::settings());
        }
        site
    }

    pub fn without_servers() -> Self {
        let folder = TempDir::new().unwrap();
        let variables = BTreeMap::from([("ASSAY_HOME".to_owned(), folder.path().join("home").display().to_string())]);
        Self { folder, variables }
    }

    /// With `table.csv`.
    pub fn with_table(table: impl AsRef<[u8]>) -> Self {
        let site = Self::new();
        site.write("table.csv", table);
        site
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.insert(name.to_owned(), value.to_string());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Every file below `folder`.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let (mut files, mut pending) = (Vec::new(), vec![self.path(folder)]);
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.flatten().map(|entry| entry.path())),
                Err(_) => files.push(path),
            }
        }
        files
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn manifest(&self, folder: &str) -> Manifest {
        serde_json::from_str(&self.read(&format!("{folder}/manifest.json"))).unwrap()
    }

    /// `program`, with none of the developer's own settings but the shared cache.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let is_setting = |name: &str| {
            ["ASSAY_", "OPENAI_", "ANTHROPIC_", "OTEL_", "AWS_"].iter().any(|prefix| name.starts_with(prefix))
        };
        for (name, _) in std::env::vars().filter(|(name, _)| is_setting(name) && name != "ASSAY_CACHE") {
            command.env_remove(name);
        }
        command.envs(&self.variables).env("NO_PROXY", "127.0.0.1").current_dir(self.folder.path()).stdin(Stdio::null());
        command
    }

    pub fn spawn(&self, arguments: &[&str]) -> Running {
        Running::start(self.command(env!("CARGO_BIN_EXE_assay")).args(arguments))
    }

    pub fn assay(&self, arguments: &[&str]) -> Done {
        self.spawn(arguments).wait()
    }

    /// The arguments that analyse `table.csv` into `out`, with a small search.
    pub fn analysis<'a>(extra: &[&'a str]) -> Vec<&'a str> {
        [
            &["run", "table.csv", "--goal", "Which accounts lapsed, and why?", "--out", "out", "--time-budget", "1"],
            extra,
        ]
        .concat()
    }

    pub fn analyse(&self, extra: &[&str]) -> Done {
        self.assay(&Self::analysis(extra))
    }

    pub fn result(&self) -> Value {
        self.json("out/result.json")
    }

    pub fn run_id(&self) -> String {
        self.result()["run_id"].as_str().unwrap().to_owned()
    }

    /// Each attempt as "stage attempt outcome".
    pub fn attempts(&self) -> Vec<String> {
        let line = |line: &Value| format!("{} {} {}", line["stage"], line["attempt"], line["outcome"]).replace('"', "");
        self.result()["stages"].as_array().unwrap().iter().map(line).collect()
    }

    pub fn column(&self, name: &str) -> Value {
        self.result()["columns"].as_array().unwrap().iter().find(|column| column["name"] == name).unwrap().clone()
    }

    /// Everything that the analysis made. Publishing is left out, because it records who signed which run, and when.
    pub fn analysis_artifacts(&self) -> Vec<String> {
        let manifest = self.manifest("out");
        let draft = &manifest.outputs[&assay_contracts::stage::Stage::Interpret];
        let (mut found, mut pending) = (std::collections::BTreeSet::new(), vec![draft]);
        while let Some(digest) = pending.pop() {
            let entry = manifest.artifacts.iter().find(|entry| entry.digest == *digest).expect("the lineage is whole");
            if found.insert(format!("{} {}", entry.label, entry.digest)) {
                pending.extend(&entry.parents);
            }
        }
        found.into_iter().collect()
    }
}

/// Killed when dropped.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let [out, err] = [&stdout, &stderr].map(|file| File::options().append(true).open(file).unwrap());
        Self {
            child: command.stdout(out).stderr(err).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")),
            stdout,
            stderr,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stdout(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    /// The URL of a service's `api` or `monitor` port, once it serves.
    pub fn address_of(&mut self, port: &str) -> String {
        let rest = self.until_it_says(&format!("\"{port}\":\""));
        format!("http://{}", rest.split('"').next().unwrap())
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    /// Waits until standard error holds `words`, and returns the rest of that line.
    pub fn until_it_says(&mut self, words: &str) -> String {
        eventually(&format!("the process says {words:?}"), || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            let said = self.stderr();
            let rest =
                said.split_once(words).and_then(|(_, rest)| rest.split_once('\n')).map(|(line, _)| line.to_owned());
            assert!(rest.is_some() || !has_ended, "it ended without saying {words:?}:\n{said}");
            rest
        })
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn wait(mut self) -> Done {
        let status = eventually("the process ends", || self.child.try_wait().unwrap());
        Done { status: status.code(), stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let said = self.stderr();
            let lines: Vec<_> = said.lines().filter(|line| !line.contains(r#""level":"INFO""#)).collect();
            eprintln!("process {} said:\n{}", self.id(), lines[lines.len().saturating_sub(20)..].join("\n"));
        }
    }
}

#[derive(Debug)]
pub struct Done {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Done {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    /// One message, with no stack trace, that holds `words`.
    #[track_caller]
    pub fn fails(self, status: i32, words: &str) -> Self {
        let errors: Vec<_> = self.stderr.lines().filter(|line| line.starts_with("error:")).collect();
        assert!(
            self.status == Some(status) && errors.len() == 1 && errors[0].contains(words),
            "wanted {words:?}: {self:#?}"
        );
        assert!(!self.stderr.contains("panicked") && !self.stderr.contains("Traceback"), "{}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
