//! A real `nats-server` on loopback.

use std::process::Command;

use assay_bus::{Bus, BusOptions, Storage};
use assay_sandbox_pool::{cache_folder, find_program};
use tempfile::TempDir;

use super::Running;

pub struct Nats {
    pub url: String,
    server: Option<Running>,
    _store: TempDir,
}

impl Nats {
    pub fn start() -> Self {
        Self::on_port("-1")
    }

    fn on_port(port: &str) -> Self {
        let program = find_program("nats-server", &cache_folder()).expect("no nats-server: run `assay doctor --fix`");
        let store = TempDir::new().unwrap();
        let mut server =
            Running::start(Command::new(program).args(["-js", "-a", "127.0.0.1", "-p", port, "-sd"]).arg(store.path()));
        let address = server.until_it_says("Listening for client connections on ");
        Self { url: format!("nats://{address}"), server: Some(server), _store: store }
    }

    pub fn stop(&mut self) {
        self.server = None;
    }

    /// Kills the server and starts an empty one at the same address.
    pub fn wipe(&mut self) {
        self.stop();
        *self = Self::on_port(self.url.rsplit(':').next().unwrap());
    }

    pub async fn bus(&self) -> Bus {
        Bus::connect(&BusOptions { urls: self.url.clone(), authority: None, storage: Storage::Disk { replicas: 1 } })
            .await
            .unwrap()
    }
}
