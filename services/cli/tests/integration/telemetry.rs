//! What an operator sees of a deployment: one trace for a run, JSON logs, and health.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::{Router, routing};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::{Api, Deployment, Expect, Nats, Provider, Request, Site, eventually, http, tables};

/// Words of the user's that must reach no trace and no log.
const PRIVATE: [&str; 6] = ["private.example", "balance", "lapsed", "Which accounts", "table.csv", Provider::KEY];

#[test]
fn a_run_across_processes_is_one_connected_trace_with_no_user_data() {
    let (runtime, exports) = (Runtime::new().unwrap(), Arc::new(Mutex::new(Vec::<Bytes>::new())));
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let mut site = Site::new();
    site.set("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
    let received = exports.clone();
    let collector =
        Router::new().route("/v1/traces", routing::post(async move |body: Bytes| received.lock().unwrap().push(body)));
    runtime.spawn(axum::serve(listener, collector).into_future());
    let _provider = Provider::serve(&mut site, Request::agreeable_reply);

    let mut deployment = Deployment::start(site);
    let api = deployment.api();
    let run = api.start(&Api::new_run(&api.upload(tables::accounts()), "Which accounts lapsed, and why?"));
    let draft = api.until(&run, "awaiting_approval")["waiting_on"].take();
    api.post(&format!("{run}/approve")).json(&json!({"subject": draft})).responds(202);
    let trace = api.until(&run, "published")["trace"].take();
    let mut logs = String::new();
    for service in std::mem::take(&mut deployment.services).into_values() {
        service.signal(Signal::TERM);
        logs += &service.wait().succeeds().stderr;
    }

    let (exports, mut spans) = (exports.lock().unwrap(), BTreeMap::new());
    for batch in exports.iter().flat_map(|body| ExportTraceServiceRequest::decode(&body[..]).unwrap().resource_spans) {
        let name =
            batch.resource.unwrap().attributes.into_iter().find(|attribute| attribute.key == "service.name").unwrap();
        let service = Deployment::SERVICES
            .into_iter()
            .find(|service| format!("{name:?}").contains(&format!("\"assay-{service}\"")))
            .unwrap();
        spans.extend(
            batch
                .scope_spans
                .into_iter()
                .flat_map(|scope| scope.spans)
                .map(|span| (span.span_id.clone(), (service, span))),
        );
    }
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    assert!(spans.values().all(|(_, span)| trace == hex(&span.trace_id)));
    let parentless: Vec<_> = spans
        .values()
        .filter(|(_, span)| !spans.contains_key(&span.parent_span_id))
        .map(|(_, span)| &span.name)
        .collect();
    assert_eq!(parentless, ["run"]);
    let services: BTreeSet<_> = spans.values().map(|(service, _)| *service).collect();
    let on_the_way = Deployment::SERVICES.into_iter().filter(|service| !["api", "analyst"].contains(service));
    assert_eq!(services, on_the_way.collect());

    let (_, chat) = spans.values().find(|(_, span)| span.name == "chat scripted").unwrap();
    let keys: Vec<_> = chat.attributes.iter().map(|attribute| attribute.key.trim_start_matches("gen_ai.")).collect();
    assert_eq!(keys[..3], ["operation.name", "provider.name", "request.model"]);
    let counted = ["input", "output", "cache_read.input", "cache_creation.input"];
    assert_eq!(keys[3..], counted.map(|kind| format!("usage.{kind}_tokens")));
    assert_eq!(spans[&chat.parent_span_id].1.name, "process llm");

    let lines: Vec<Value> =
        logs.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect();
    assert!(lines.iter().any(|line| line["span"]["trace_id"] == trace));
    let exported = String::from_utf8_lossy(&exports.concat()).into_owned();
    for words in PRIVATE {
        assert!(!exported.contains(words) && !logs.contains(words), "{words} got out");
    }
}

#[test]
fn a_service_is_ready_only_while_it_can_work_and_finishes_a_request_before_it_stops() {
    let (mut nats, mut site) = (Nats::start(), Site::new());
    site.set("ASSAY_NATS_URL", &nats.url);
    let mut service =
        site.spawn(&["serve", "api", "orchestrator", "--listen", "127.0.0.1:0", "--monitor", "127.0.0.1:0"]);
    let (monitor, http) = (service.address_of("monitor"), http());
    let until_ready = |status: u16| {
        http.get(format!("{monitor}/healthz")).responds(200);
        let response =
            || http.get(format!("{monitor}/readyz")).send().ok().filter(|response| response.status() == status);
        eventually(&format!("readiness is {status}"), response).json::<Value>().unwrap()
    };
    assert_eq!(until_ready(200), json!({"accepting_work": true, "nats": true, "database": true, "artifacts": true}));
    nats.stop();
    assert_eq!(until_ready(503)["nats"], false);
    nats.wipe();
    until_ready(200);

    let api = Api::new(&service.address_of("api"), site.assay(&["keys", "create", "slow"]).succeeds().stdout.trim());
    let (rest, mut sender) = std::io::pipe().unwrap();
    let upload = std::thread::spawn(move || api.upload(reqwest::blocking::Body::new(rest)));
    std::io::Write::write_all(&mut sender, &vec![b'x'; 1 << 20]).unwrap();
    eventually("the upload begins", || {
        site.files("home").into_iter().find(|file| file.parent().unwrap().ends_with(".partial"))
    });
    service.signal(Signal::TERM);
    assert_eq!(until_ready(503)["accepting_work"], false);
    drop(sender);
    assert_eq!(upload.join().unwrap(), assay_contracts::Digest::of(vec![b'x'; 1 << 20]).as_str());
    service.wait().succeeds();
}
