//! A private `nats-server` that lives and dies with one command.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};
use assay_bus::{BusOptions, Storage};
use assay_contracts::MessageId;
use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

const LISTENING: &str = "Listening for client connections on ";

pub struct Broker {
    child: Child,
    pub options: BusOptions,
}

impl Broker {
    /// Call it on the main thread: the server is killed when the thread that started it ends.
    pub fn start(program: &Path, folder: &Path) -> Result<Self> {
        // In a file, because anyone can read a command line.
        let password = MessageId::random();
        let config = format!(
            "listen: \"127.0.0.1:-1\"\n\
             authorization {{ user: assay, password: \"{password}\", timeout: 30 }}\n\
             jetstream {{ store_dir: \".\", max_memory_store: 1GB, max_file_store: 1MB }}\n"
        );
        fs::write(folder.join("nats.conf"), config)?;

        let mut command = Command::new(program);
        command
            .args(["--config", "nats.conf"])
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        // Its own group, so that Ctrl-C reaches it only through this command.
        command.process_group(0);
        let parent = getpid();
        // SAFETY: the closure makes two system calls and allocates nothing, which is safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                set_parent_process_death_signal(Some(Signal::KILL))?;
                if getppid() == Some(parent) { Ok(()) } else { Err(std::io::ErrorKind::NotFound.into()) }
            });
        }
        let mut child = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
        let mut log = BufReader::new(child.stderr.take().expect("piped")).lines().map_while(Result::ok);
        let mut broker =
            Self { child, options: BusOptions { urls: String::new(), authority: None, storage: Storage::Memory } };

        let mut last_line = String::new();
        while let Some(line) = log.next() {
            if let Some((_, address)) = line.split_once(LISTENING) {
                broker.options.urls = format!("nats://assay:{password}@{}", address.trim());
                // A full pipe would block the server.
                std::thread::spawn(move || log.for_each(|line| tracing::debug!("nats-server: {line}")));
                return Ok(broker);
            }
            last_line = line;
        }
        bail!("nats-server stopped while starting: {last_line}")
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
