//! Webhooks, e-mail and the one-time links that they carry.

use assay_contracts::Digest;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::hmac;
use serde_json::{Value, json};

use super::receivers::{Message, Receiver};
use super::{Team, let_days_pass, sql};
use crate::support::{Api, Expect, Site, eventually, http};

/// It is only written into messages. A test follows a link's path on its own server.
const PUBLIC_URL: &str = "https://assay.example";

fn notifying() -> Site {
    let mut site = Site::new();
    site.set("ASSAY_PUBLIC_URL", PUBLIC_URL);
    site.set("ASSAY_SECRET_KEY", "7a".repeat(32));
    site
}

impl Team {
    fn add_channel(&self, channel: Value) -> Value {
        self.ada.post("/v1/channels").json(&channel).gives(201)
    }

    /// The channel's latest message, once an attempt at it has ended in an error that holds `words`.
    fn setback(&self, channel: &Value, words: &str) -> Value {
        eventually(words, || {
            let latest = self.ada.get(&route(channel, "deliveries")).gives(200)["items"][0].take();
            latest["error"].as_str().is_some_and(|error| error.contains(words)).then_some(latest)
        })
    }

    fn hurry_retries(&self) {
        sql(&self.site, "UPDATE deliveries SET due_at = 0 WHERE due_at IS NOT NULL").unwrap();
    }
}

fn route(channel: &Value, last: &str) -> String {
    format!("/v1/channels/{}/{last}", channel["id"].as_str().unwrap())
}

fn is_signed(message: &Message, channel: &Value) -> bool {
    let secret = BASE64_STANDARD.decode(channel["secret"].as_str().unwrap().strip_prefix("whsec_").unwrap()).unwrap();
    let signed = format!("{}.{}.{}", message.headers["webhook-id"], message.headers["webhook-timestamp"], message.body);
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &secret), signed.as_bytes());
    message.headers["webhook-signature"].split(' ').any(|given| given == format!("v1,{}", BASE64_STANDARD.encode(tag)))
}

#[test]
fn webhooks_are_guarded_signed_retried_across_a_restart_and_never_redirected() {
    let (mut team, receiver) = (Team::start(notifying()), Receiver::http());
    team.ada.post("/v1/channels").json(&json!({"kind": "webhook", "address": "not a URL"})).refuses(422, "address");
    let webhook = |team: &Team, address: String| team.add_channel(json!({"kind": "webhook", "address": address}));
    let flaky = webhook(&team, receiver.url("/flaky"));
    let by_name = webhook(&team, format!("http://localhost:{}/named", receiver.port));
    let run = team.paused_run(&team.di);
    for channel in [&flaky, &by_name] {
        assert_eq!(team.setback(channel, "not a public one")["state"], "pending");
    }
    assert!(receiver.all().is_empty());
    let listed = team.ada.get("/v1/channels").gives(200).to_string();
    assert!(!listed.contains("whsec_") && !listed.contains("flaky"), "{listed}");
    let in_the_clear =
        "UPDATE channels SET id = id WHERE address || url || secret LIKE '%flaky%' OR secret LIKE 'whsec%'";
    assert_eq!(sql(&team.site, in_the_clear).unwrap(), 0);
    team.site.assay(&["channels", "remove", by_name["id"].as_str().unwrap()]).succeeds();

    team.restart(|team| {
        team.site.set("ASSAY_ALLOW_NETWORKS", "127.0.0.1");
        team.hurry_retries();
    });
    assert_eq!(team.setback(&flaky, "500")["state"], "pending");
    team.hurry_retries();
    let [first, second] = [0, 1].map(|earlier| receiver.nth("/flaky", earlier));
    assert!(is_signed(&first, &flaky) && is_signed(&second, &flaky) && !is_signed(&second, &by_name));
    assert_eq!(first.headers["webhook-id"], second.headers["webhook-id"]);
    let (body, url) = (second.json(), format!("{PUBLIC_URL}/runs/{}", run.id()));
    assert_eq!(
        [&body["type"], &body["data"]["subject"], &body["data"]["url"]],
        [&json!("request.opened"), &run.subject, &json!(url)]
    );
    assert_eq!(body["data"]["link"], Value::Null, "a channel with no user carried a link");

    let rotated = team.ada.post(&route(&flaky, "rotate")).gives(200);
    let [gone, moved] = ["/gone", "/moved"].map(|path| webhook(&team, receiver.url(path)));
    run.act(&team.bo, "reject").gives(202);
    let decided = receiver.nth("/flaky", 2);
    assert!(
        decided.json()["data"]["decision"] == "rejected"
            && is_signed(&decided, &flaky)
            && is_signed(&decided, &rotated)
    );
    team.setback(&moved, "redirects are not followed");
    assert_eq!(team.setback(&gone, "410")["state"], "failed");

    sql(&team.site, "UPDATE channels SET rotated_at = 0").unwrap();
    team.paused_run(&team.di);
    let later = receiver.nth("/flaky", 3);
    assert!(is_signed(&later, &rotated) && !is_signed(&later, &flaky));
    assert_eq!(team.ada.all(&route(&gone, "deliveries")).len(), 1, "a disabled channel was notified");
    assert!(receiver.all().iter().all(|message| !["/elsewhere", "/named"].contains(&message.to.as_str())));
}

#[test]
fn a_link_decides_once_for_its_person_and_a_get_never_spends_it() {
    let (mut site, mail, chat) = (notifying(), Receiver::smtp(), Receiver::http());
    site.set("ASSAY_SMTP_URL", format!("smtp://127.0.0.1:{}", mail.port));
    site.set("ASSAY_MAIL_FROM", "Assay <assay@mail.example>");
    site.set("ASSAY_ALLOW_NETWORKS", "127.0.0.1");
    let team = Team::start(site);
    for name in ["Bo", "Cy", "Di"] {
        team.site.assay(&["users", "set", name, "--email", &format!("{name}@mail.example")]).succeeds();
    }
    team.site.assay(&["channels", "add", "email"]).succeeds();
    team.add_channel(json!({"kind": "slack", "address": chat.url("/boss"), "user": "Ada", "escalations_only": true}));
    let goal = "Which accounts lapsed? <b>&<!channel>\r\nBcc: eve@mail.example";
    let run = team.waiting(team.di.start(&Api::new_run(&team.dataset, goal)), "awaiting_approval");

    let link_in = |text: &str| {
        let path = text.split_once(&format!("{PUBLIC_URL}/decide/local/")).unwrap().1;
        format!("{}/decide/local/{}", team.ada.url, &path[..64])
    };
    let [to_bo, to_cy] = ["<Bo@mail.example>", "<Cy@mail.example>"].map(|to| mail.nth(to, 0));
    assert!(
        to_bo.headers["subject"].contains("approval of its plan") && !to_bo.headers.contains_key("bcc"),
        "{to_bo:?}"
    );
    let [link, cys] = [&to_bo, &to_cy].map(|message| link_in(&message.body));
    let page = |request: reqwest::blocking::RequestBuilder, status| request.responds(status).text().unwrap();
    let decide = |link: &str, decision: &str| {
        http()
            .post(link)
            .header("content-type", "application/x-www-form-urlencoded")
            .body(format!("decision={decision}"))
    };
    for _ in 0..2 {
        let shown = http().get(format!("{link}?decision=approve")).responds(200);
        assert_eq!(shown.headers()["referrer-policy"], "no-referrer");
        let shown = shown.text().unwrap();
        assert!(
            shown.contains("The plan is to predict lapsed") && shown.contains(">Bo<") && !shown.contains("<b>"),
            "{shown}"
        );
    }
    assert_eq!(team.trail(&run), ["opened"]);
    page(http().get(link.replace("/local/", "/other/")), 410);

    let token = link.rsplit('/').next().unwrap();
    let stored =
        |hash: &str| sql(&team.site, &format!("UPDATE decision_links SET run = run WHERE hash = '{hash}'")).unwrap();
    assert_eq!([stored(token), stored(Digest::of(token).as_str())], [0, 1]);

    let_days_pass(&team.site, &run, 15);
    let escalated = chat.nth("/boss", 0).json()["text"].as_str().unwrap().to_owned();
    assert!(
        escalated.starts_with("*Overdue") && escalated.contains("&lt;b&gt;&amp;&lt;!channel&gt; Bcc"),
        "{escalated}"
    );
    sql(&team.site, "UPDATE decision_links SET expires_at = 0 WHERE user_name = 'Ada'").unwrap();
    page(decide(&link_in(&escalated), "approve"), 410);

    // A link has its person's role as it is now, and a refused decision does not spend it.
    team.site.assay(&["users", "set", "Cy", "--role", "viewer"]).succeeds();
    assert!(page(decide(&cys, "approve"), 403).contains("needs the role approver"));
    run.act(&team.ada, "claim").gives(200);
    assert!(page(decide(&link, "approve"), 409).contains("Ada has claimed"));
    run.act(&team.ada, "release").gives(200);
    assert!(page(decide(&link, "approve"), 200).contains("You approved"));
    for spent in [decide(&link, "approve"), decide(&link, "reject"), http().get(&link), http().get(&cys)] {
        assert!(page(spent, 410).contains("has been used"));
    }
    assert_eq!(team.trail(&run), ["opened", "escalated", "claimed Ada", "released Ada", "approved Bo"]);
    assert!(mail.all().iter().all(|message| !message.to.contains("Di@") && !message.to.contains("eve@")));
    assert!(!team.server.as_ref().unwrap().stderr().contains(token), "the link was logged");
}
