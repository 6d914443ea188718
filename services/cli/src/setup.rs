//! Getting what Assay needs into the user's cache, without root.

use std::path::PathBuf;

use anyhow::{Context, Result};
use assay_sandbox_pool::{Isolation, Probe, Runtime, cache_folder, find_program, unpack_debian_package};

use crate::terminal;

pub struct Program {
    pub name: &'static str,
    package: &'static str,
}

pub const NATS: Program = Program { name: "nats-server", package: "nats-server" };
pub const BUBBLEWRAP: Program = Program { name: "bwrap", package: "bubblewrap" };

fn announce(step: &str) {
    terminal::note(format_args!("Setting up: {step}"));
}

impl Program {
    pub fn find(&self) -> Option<PathBuf> {
        find_program(self.name, &cache_folder())
    }

    pub fn ensure(&self) -> Result<PathBuf> {
        if self.find().is_none() {
            unpack_debian_package(self.package, &cache_folder().join("programs"), &announce)?;
        }
        self.find().with_context(|| format!("{} is missing; install it and put it on PATH", self.name))
    }
}

pub fn python() -> Result<Runtime> {
    Runtime::ensure(&cache_folder(), &announce)
}

/// The Python environment, and the isolation that `wanted` names or else the strongest that works.
pub fn sandbox(wanted: Option<Isolation>) -> Result<(Runtime, Probe)> {
    let cache = cache_folder();
    // Only on first use: where it cannot be had, every later command would wait for the same failure.
    if Runtime::find(&cache).is_none()
        && let Err(error) = BUBBLEWRAP.ensure()
    {
        terminal::warning(format_args!("{error:#}"));
    }
    let runtime = python()?;
    let probe = probe(&runtime, wanted)?;
    Ok((runtime, probe))
}

pub fn probe(runtime: &Runtime, wanted: Option<Isolation>) -> Result<Probe> {
    let Some(isolation) = wanted else { return Ok(Isolation::probe(runtime, &cache_folder())) };
    isolation.check(runtime, &cache_folder())?;
    Ok(Probe { isolation, shortfall: None })
}

/// What a user should know when jobs do not have both walls.
pub fn weakness(probe: &Probe) -> Option<String> {
    let consequence = match probe.isolation {
        Isolation::Namespaces => return None,
        Isolation::Landlock => "jobs are confined by Landlock and seccomp instead of namespaces",
        Isolation::None => "jobs are not confined, so only Assay's own code will run",
    };
    Some(match &probe.shortfall {
        Some(shortfall) => format!("{consequence}: {shortfall}"),
        None => format!("{consequence}, because the `sandbox` setting says so"),
    })
}
