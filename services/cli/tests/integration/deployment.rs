//! The pipeline with every service in its own process.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::StreamExt;
use rustix::process::Signal;
use tokio::runtime::Runtime;

use crate::support::{Deployment, Nats, Site, tables};

#[test]
fn a_broker_without_tls_and_a_file_without_certificates_are_refused() {
    let (mut site, nats) = (Site::without_servers(), Nats::start());
    site.set("ASSAY_NATS_URL", nats.url.replace("nats://", "tls://"));
    site.assay(&["admin", "dead-letters"]).fails(1, "cannot connect to NATS");
    site.write("ca.pem", "not a certificate");
    site.set("ASSAY_NATS_CA", "ca.pem");
    site.assay(&["admin", "dead-letters"]).fails(2, "ASSAY_NATS_CA: cannot use ca.pem: it holds no PEM certificate");
}

/// The same analysis in one process, to compare with.
fn undisturbed() -> Site {
    let site = Site::with_table(tables::accounts());
    site.analyse(&["--yes"]).succeeds();
    site
}

#[track_caller]
fn assert_same_run(site: &Site, calm: &Site) {
    assert_eq!(site.result()["status"], "published");
    assert_eq!((site.attempts(), &site.result()["usage"]), (calm.attempts(), &calm.result()["usage"]));
    assert_eq!(site.analysis_artifacts(), calm.analysis_artifacts());
    let audit = site.assay(&["show", &site.run_id(), "--json"]).succeeds().json()["audit"].take();
    assert_eq!(
        audit.as_array().unwrap().iter().map(|entry| &entry["action"]).collect::<Vec<_>>(),
        ["opened", "approved", "published"]
    );
    assert_eq!(site.assay(&["admin", "dead-letters", "--json"]).succeeds().json(), serde_json::json!([]));
}

#[test]
fn separate_processes_make_the_same_artifacts_as_one_and_stop_cleanly() {
    let deployment = Deployment::start(Site::with_table(tables::accounts()));
    deployment.site.analyse(&["--yes"]).succeeds();
    assert_same_run(&deployment.site, &undisturbed());
    for service in deployment.services.into_values() {
        service.signal(Signal::TERM);
        service.wait().succeeds();
    }
}

#[test]
fn delivering_every_message_twice_makes_the_same_artifacts() {
    let deployment = Deployment::start(Site::with_table(tables::accounts()));
    let (runtime, repeated) = (Runtime::new().unwrap(), Arc::new(AtomicUsize::new(0)));
    runtime.block_on(async {
        let client = async_nats::connect(&deployment.nats.url).await.unwrap();
        let mut messages = client.subscribe("assay.>").await.unwrap();
        client.flush().await.unwrap();
        let repeated = repeated.clone();
        tokio::spawn(async move {
            while let Some(message) = messages.next().await {
                if message.headers.is_none_or(|headers| headers.get("Repeat").is_none()) {
                    // Without the message id, which would let the broker drop the copy.
                    let mut headers = async_nats::HeaderMap::new();
                    headers.insert("Repeat", "yes");
                    repeated.fetch_add(usize::from(message.subject.starts_with("assay.work.")), Ordering::Relaxed);
                    client.publish_with_headers(message.subject, headers, message.payload).await.unwrap();
                }
            }
        });
    });
    deployment.site.analyse(&["--yes"]).succeeds();
    assert_same_run(&deployment.site, &undisturbed());
    assert!(repeated.load(Ordering::Relaxed) > 30);
}

#[test]
fn a_wiped_broker_and_killed_services_lose_nothing() {
    let mut deployment = Deployment::start(Site::with_table(tables::accounts()));
    let mut command = deployment.site.spawn(&Site::analysis(&[]));
    command.until_it_says("✓ explore");
    // Only the database is left, so only the sweep can bring the work back.
    deployment.services.clear();
    deployment.nats.wipe();
    for name in Deployment::SERVICES {
        deployment.restart(name);
    }
    command.wait().succeeds();
    assert_eq!(deployment.site.result()["status"], "awaiting_approval");

    deployment.nats.wipe();
    deployment.site.assay(&["approve", &deployment.site.run_id()]).succeeds();
    assert_same_run(&deployment.site, &undisturbed());
}

#[test]
fn a_server_refuses_a_weak_sandbox_unless_told_otherwise() {
    let (nats, mut site) = (Nats::start(), Site::new());
    site.set("ASSAY_NATS_URL", &nats.url);
    site.set("ASSAY_SANDBOX", "landlock");
    site.assay(&["serve", "sandbox-pool"]).fails(1, "--allow-weak-sandbox");
}
