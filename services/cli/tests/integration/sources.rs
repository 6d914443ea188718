//! Registering databases: who may, what they can reach, and where the address never shows.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use assay_analyst::registry::{Registry, SourceSettings};
use assay_contracts::TenantId;
use assay_db::{Database, Sealer};
use sea_orm::ConnectionTrait;
use serde_json::json;

use crate::support::{Api, Expect, Server, Site, servers};

/// An empty file is a SQLite database with no tables.
fn database(site: &Site, name: &str) -> String {
    fs::create_dir_all(site.path(name).parent().unwrap()).unwrap();
    site.write(name, "");
    site.path(name).display().to_string()
}

fn key(site: &Site, server: &Server, tenant: &str, user: &str) -> Api {
    let made = site.assay(&["keys", "create", user, "--tenant", tenant, "--json"]).succeeds().json();
    Api::new(&server.api.url, made["key"].as_str().unwrap())
}

#[test]
fn an_admin_registers_only_files_in_the_tenants_own_folder() {
    let site = Site::without_servers();
    let (own, theirs) = (database(&site, "data/local/shop.db"), database(&site, "data/acme/shop.db"));
    site.write(
        "assay.toml",
        format!("[sources]\nfolders = {}", json!([site.path("data/{tenant}"), site.path("home")])),
    );
    let server = Server::start(&site);
    let add = |api: &Api, address: &str| api.post("/v1/sources").json(&json!({"name": "shop", "address": address}));

    let at = |name: &str| site.path(name).display().to_string();
    symlink(&theirs, at("data/local/link.db")).unwrap();
    for address in [
        theirs.clone(),
        at("data/local/../acme/shop.db"),
        at("data/local/link.db"),
        at("home/assay.db"),
        at("absent.db"),
    ] {
        add(&server.api, &address).refuses(422, "[sources] folders");
    }
    site.write("data/local/notes.db", "not a database, though it is long enough to have a header".repeat(9));
    add(&server.api, &at("data/local/notes.db")).refuses(422, "not a SQLite database");
    add(&server.api, "postgres://kim:s3cret@db.invalid/shop").refuses(422, "[sources] hosts");

    server.api.post("/v1/users").json(&json!({"name": "kim", "role": "approver"})).gives(201);
    let (member, stranger) = (key(&site, &server, "local", "kim"), key(&site, &server, "acme", "ode"));
    add(&member, &own).refuses(403, "admin");
    let remote = server.client_site();
    assert_eq!(remote.assay(&["sources", "add", "shop", &own, "--json"]).succeeds().json()["label"], "shop.db");
    add(&server.api, &own).refuses(409, "already");
    assert_eq!(member.all("/v1/sources")[0]["engine"], "sqlite");
    assert!(!member.get("/v1/sources/shop").gives(200).to_string().contains("data/local"));
    stranger.get("/v1/sources/shop").refuses(404, "no source");

    assert!(remote.assay(&["sources", "list"]).succeeds().stdout.contains("shop.db"));
    remote.assay(&["sources", "remove", "shop"]).succeeds();
    remote.assay(&["sources", "remove", "shop"]).fails(2, "no source shop");
    let actions: Vec<_> = server.api.all("/v1/audit").iter().map(|entry| entry["action"].clone()).collect();
    assert!(actions.ends_with(&[json!("source_added"), json!("source_removed")]), "{actions:?}");
}

#[tokio::test]
async fn a_stored_address_opens_only_with_its_key_in_its_own_row() {
    let site = Site::without_servers();
    database(&site, "private-folder/shop.db");
    site.assay(&["sources", "add", "shop", "private-folder/shop.db"]).succeeds();
    assert_eq!(fs::metadata(site.path("home/secret.key")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_nowhere(&site, "private-folder");

    let state = Database::sqlite(&site.path("home/assay.db")).await.unwrap();
    let registry = |key: &str| {
        Registry::new(state.clone(), Sealer::from_keys(key).ok(), SourceSettings::default(), site.path("home"))
    };
    let (own, tenant, name) = (registry(&site.read("home/secret.key")), TenantId::local(), "shop".parse().unwrap());
    own.open(&tenant, &name).await.unwrap().check().await.unwrap();
    let refusal = async |registry: &Registry, tenant| registry.open(tenant, &name).await.unwrap_err().to_string();
    assert!(refusal(&registry(&"ab".repeat(32)), &tenant).await.contains("another key"));
    assert!(refusal(&registry(""), &tenant).await.contains("ASSAY_SECRET_KEY"));

    let path = site.path("private-folder/shop.db").display().to_string();
    let remembered = own.remember(&tenant, &path, "kim").await.unwrap();
    assert_eq!(own.remember(&tenant, &format!("sqlite://{path}"), "kim").await.unwrap(), remembered);
    state.execute_unprepared("UPDATE sources SET tenant = 'acme'").await.unwrap();
    assert!(refusal(&own, &"acme".parse().unwrap()).await.contains("has been altered"));
}

fn assert_nowhere(site: &Site, secret: &str) {
    for file in site.files("home") {
        assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).contains(secret), "{}", file.display());
    }
}

mod on_servers {
    use super::*;

    #[test]
    fn a_password_is_never_shown_and_the_state_database_is_out_of_reach() {
        let (mut site, address) = (Site::new(), servers::new_database());
        let (credentials, place) = address.rsplit_once('@').unwrap();
        let (password, host) = (credentials.rsplit_once(':').unwrap().1, place.split_once('/').unwrap().0);
        site.variables.remove("ASSAY_SECRET_KEY");
        site.assay(&["sources", "add", "shop", &address]).fails(2, "ASSAY_SECRET_KEY");

        site.set("ASSAY_SECRET_KEY", "5a".repeat(32));
        site.set("ASSAY_LOG", "assay=debug,sqlx=debug");
        // The driver would fall back on this for an address with no password.
        site.set("PGPASSWORD", password);
        site.write("assay.toml", format!("[sources]\nhosts = ['{host}']"));
        let server = Server::start(&site);
        let add = |address: &str| server.api.post("/v1/sources").json(&json!({"name": "shop", "address": address}));
        add(&site.variables["ASSAY_DATABASE_URL"]).refuses(422, "Assay's own database");
        add(&address.replace(&format!(":{password}"), "")).refuses(422, "password is wrong");
        add(&format!("{address}?host=db.invalid")).refuses(422, "may set only: sslmode");

        let added = add(&address).gives(201);
        assert!(added["warnings"][0].as_str().unwrap().contains("superuser"));
        assert_eq!(server.api.all("/v1/sources"), std::slice::from_ref(&added));
        assert!(!added.to_string().contains(password) && !server.process.stderr().contains(password));
        assert_nowhere(&site, password);
    }
}
