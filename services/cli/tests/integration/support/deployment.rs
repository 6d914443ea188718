//! Every service in its own process, on one broker.

use std::collections::BTreeMap;

use super::{Nats, Running, Site};

pub struct Deployment {
    pub services: BTreeMap<&'static str, Running>,
    pub nats: Nats,
    /// Its commands are clients of these services.
    pub site: Site,
}

impl Deployment {
    pub const SERVICES: [&str; 9] = [
        "orchestrator",
        "approval",
        "llm-gateway",
        "sandbox-pool",
        "planning",
        "cleaning",
        "eda",
        "modeling",
        "interpretation",
    ];

    pub fn start(mut site: Site) -> Self {
        let nats = Nats::start();
        site.set("ASSAY_NATS_URL", &nats.url);
        // The walls have their own tests; these must also run where user namespaces are denied.
        site.set("ASSAY_ALLOW_WEAK_SANDBOX", true);
        let mut services: BTreeMap<_, _> = Self::SERVICES.map(|name| (name, site.spawn(&["serve", name]))).into();
        for service in services.values_mut() {
            service.until_it_says("serving");
        }
        Self { services, nats, site }
    }

    /// Kills the service, and starts it again.
    pub fn restart(&mut self, name: &'static str) {
        self.services.remove(name);
        self.services.insert(name, self.site.spawn(&["serve", name]));
    }
}
