//! Users, their keys, and tenants, from the command line and through a server.

use serde_json::json;

use super::{key, text};
use crate::support::{Api, Expect, Server, Site};

#[test]
fn an_admin_manages_users_and_a_change_takes_effect_at_once() {
    let site = Site::new();
    let server = Server::start(&site);
    let url = &server.api.url;
    let admin = Api::new(url, site.assay(&["tenants", "create", "acme", "--admin", "ada"]).succeeds().stdout.trim());
    site.assay(&["tenants", "create", "acme"]).fails(2, "exists");
    site.assay(&["users", "list", "--tenant", "acne"]).fails(2, "there is no tenant acne");
    let mut laptop = server.client_site();
    laptop.set("ASSAY_API_KEY", &admin.key);

    laptop.assay(&["users", "add", "Kim Lee", "--role", "approver", "--email", "kim@example.com"]).succeeds();
    laptop.assay(&["users", "add", "kim  lee", "--role", "viewer"]).fails(2, "already a user \"Kim Lee\"");
    laptop.assay(&["keys", "create", "Kim Lee", "--role", "admin"]).fails(2, "above its user's");
    laptop.assay(&["keys", "create", "nobody"]).fails(2, "there is no user");
    let created = |role| laptop.assay(&["keys", "create", "Kim Lee", "--role", role, "--json"]).succeeds().json();
    let (full, narrow) = (created("approver"), created("viewer"));
    let [kim, dashboard] = [&full, &narrow].map(|created| Api::new(url, text(&created["key"])));
    let who = |api: &Api| {
        let identity = api.get("/v1/me").gives(200);
        json!([identity["tenant"], identity["name"], identity["role"]])
    };
    assert_eq!(
        [who(&kim), who(&dashboard)],
        [json!(["acme", "Kim Lee", "approver"]), json!(["acme", "Kim Lee", "viewer"])]
    );

    laptop.assay(&["users", "set", "Kim Lee", "--role", "analyst"]).succeeds();
    assert_eq!([&who(&kim)[2], &who(&dashboard)[2]], ["analyst", "viewer"]);
    laptop.assay(&["users", "disable", "Kim Lee"]).succeeds();
    kim.get("/v1/me").refuses(401, "disabled");
    let enabled = site.assay(&["users", "enable", "Kim Lee", "--tenant", "acme", "--json"]).succeeds().json();
    assert_eq!(enabled["email"], "kim@example.com");
    laptop.assay(&["keys", "revoke", text(&narrow["id"])]).succeeds();
    dashboard.get("/v1/me").refuses(401, "revoked");
    kim.get("/v1/me").responds(200);
    assert_eq!((admin.all("/v1/keys").len(), admin.all("/v1/users").len()), (3, 2));

    let acts = Vec::from_iter(admin.all("/v1/audit").into_iter().skip(2).map(|mut entry| entry["action"].take()));
    let expected = "user_added key_created key_created role_changed user_disabled user_enabled key_revoked";
    assert_eq!(acts, Vec::from_iter(expected.split(' ')));

    laptop.assay(&["users", "disable", "ada"]).fails(2, "last admin");
    laptop.set("ASSAY_API_KEY", &kim.key);
    laptop.assay(&["users", "list"]).fails(2, "needs the role admin");
}

#[test]
fn two_admins_who_lower_each_other_leave_one() {
    let site = Site::new();
    let server = Server::start(&site);
    let admins = ["one", "two"].map(|name| key(&site, &server.api.url, "acme", name, "admin"));
    for _ in 0..5 {
        let statuses = std::thread::scope(|scope| {
            let lower =
                |api: &Api, other| api.request("patch", &format!("/v1/users/{other}")).json(&json!({"role": "viewer"}));
            let requests = [lower(&admins[0], "two"), lower(&admins[1], "one")];
            requests.map(|it| scope.spawn(|| it.send().unwrap().status().as_u16())).map(|sent| sent.join().unwrap())
        });
        let winner = statuses.iter().position(|status| *status == 200).unwrap();
        assert!(matches!(statuses[1 - winner], 403 | 409), "{statuses:?}");
        let loser = format!("/v1/users/{}", ["two", "one"][winner]);
        admins[winner].request("patch", &loser).json(&json!({"role": "admin"})).responds(200);
    }
}
