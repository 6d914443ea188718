//! Every service in its own process, on one broker.

use std::collections::BTreeMap;

use super::{Api, Nats, Running, Site};

pub struct Deployment {
    pub services: BTreeMap<&'static str, Running>,
    pub nats: Nats,
    /// Its commands are clients of these services.
    pub site: Site,
}

impl Deployment {
    pub const SERVICES: [&str; 12] = [
        "api",
        "orchestrator",
        "approval",
        "llm-gateway",
        "sandbox-pool",
        "planning",
        "cleaning",
        "eda",
        "modeling",
        "interpretation",
        "analyst",
        "library",
    ];

    pub fn start(mut site: Site) -> Self {
        let nats = Nats::start();
        site.set("ASSAY_NATS_URL", &nats.url);
        site.set("ASSAY_LISTEN", "127.0.0.1:0");
        // The walls have their own tests; these must also run where user namespaces are denied.
        site.set("ASSAY_ALLOW_WEAK_SANDBOX", true);
        let mut services: BTreeMap<_, _> = Self::SERVICES.map(|name| (name, site.spawn(&["serve", name]))).into();
        for service in services.values_mut() {
            service.until_it_says("serving");
        }
        Self { services, nats, site }
    }

    pub fn api(&mut self) -> Api {
        let key = self.site.assay(&["keys", "create", "tester"]).succeeds().stdout;
        Api::new(&self.services.get_mut("api").unwrap().address_of("api"), key.trim())
    }

    /// Kills the service, and starts it again.
    pub fn restart(&mut self, name: &'static str) {
        self.services.remove(name);
        self.services.insert(name, self.site.spawn(&["serve", name]));
    }
}
