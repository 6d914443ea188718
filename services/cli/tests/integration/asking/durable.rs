//! A turn outlasts the process that began it.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};

use rustix::process::Signal;
use serde_json::json;

use super::{BY_REGION, ask, change_shop, say, shop, sql};
use crate::support::{Expect, Provider, Reply, Server, Site, eventually};

/// Its first request for the narrative hangs until the sender is dropped.
fn hanging_once(site: &mut Site) -> (Provider, mpsc::Sender<()>) {
    let ((release, released), has_hung) = (mpsc::channel::<()>(), AtomicBool::new(false));
    let released = Mutex::new(released);
    let provider = Provider::serve(site, move |request| {
        if request.task["result"].is_null() {
            return Reply::Json(sql(BY_REGION));
        }
        if !has_hung.swap(true, SeqCst) {
            let _ = released.lock().unwrap().recv();
        }
        Reply::Json(say("{region[1]} leads, with {revenue[1]}."))
    });
    (provider, release)
}

fn until_it_writes(provider: &Provider) {
    eventually("the narrative is asked for", || (provider.requests().len() == 2).then_some(()));
}

#[test]
fn the_same_command_finishes_a_killed_turn_and_repeats_no_finished_call_or_query() {
    let mut site = shop();
    site.write("assay.toml", "[gateway]\ncache_hours = 0\n");
    let (provider, _release) = hanging_once(&mut site);
    let killed = site.spawn(&["ask", "shop.sqlite", "Which region buys most?"]);
    until_it_writes(&provider);
    killed.signal(Signal::KILL);
    killed.wait();

    change_shop(&site, "DELETE FROM orders");
    let answer = ask(&site, &["shop.sqlite", "Which region buys most?"]);
    assert_eq!((&answer["text"], &answer["id"]), (&json!("Europe leads, with 1,550.75."), &json!(1)));
    assert_eq!(provider.requests().len(), 3, "only the call in flight is made again");
    assert_eq!(site.assay(&["conversations", "--json"]).succeeds().json().as_array().unwrap().len(), 1);
}

#[test]
fn a_restarted_server_finishes_a_turn_unasked() {
    let mut site = shop();
    let (provider, _release) = hanging_once(&mut site);
    site.assay(&["sources", "add", "shop", "shop.sqlite"]).succeeds();
    let server = Server::start(&site);
    let id = server.api.post("/v1/conversations").json(&json!({"source": "shop"})).gives(201)["id"].take();
    let (turns, question) =
        (format!("/v1/conversations/{}/turns", id.as_str().unwrap()), json!({"question": "Who buys most?"}));
    assert_eq!(server.api.post(&turns).json(&question).gives(202)["status"], "working");
    until_it_writes(&provider);
    server.api.post(&turns).json(&question).refuses(409, "no answer yet");
    server.process.signal(Signal::KILL);
    server.process.wait();

    let api = (&Server::start(&site), format!("{turns}/1?wait=20"));
    let turn = eventually("it is answered", || {
        Some(api.0.api.get(&api.1).gives(200)).filter(|turn| turn["status"] != "working")
    });
    assert_eq!((&turn["text"], provider.requests().len()), (&json!("Europe leads, with 1,550.75."), 3));
}
