//! What the command says of a model and its settings, and what it must never say.

use super::*;
use crate::support::Site;

/// Each of the models' checks, as "name status detail".
fn findings(site: &Site) -> String {
    let report = site.assay(&["doctor", "--json"]).json();
    let checks = report["checks"].as_array().unwrap().iter().skip_while(|check| check["name"] != "model");
    checks.map(|it| format!("{} {} {}\n", it["name"], it["status"], it["detail"]).replace(['"', '\\'], "")).collect()
}

#[test]
fn doctor_tries_every_model_on_the_route_and_names_each_remedy() {
    let mut site = Site::without_servers();
    let provider = Provider::serve(&mut site, |request| match request.body["model"].as_str().unwrap() {
        "locked" => Reply::Error(401, format!("{} is not a key", Provider::KEY)),
        "missing" => Reply::Error(404, "no such model".into()),
        "plain" if request.body["response_format"].is_object() => Reply::Error(400, "no response_format".into()),
        "deaf" => Reply::Json(json!("Ready!")),
        _ => Reply::Json(json!({"ready": true})),
    });
    site.set("OLLAMA_BASE_URL", &provider.url);
    // It is bound, so the port is this test's, but it does not listen.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let settings = format!(
        r#"
        [gateway.providers]
        gone = {{ protocol = "openai", url = "http://{}" }}
        keyless = {{ protocol = "anthropic", url = "{}", key_variable = "ASSAY_UNSET_KEY" }}
        [gateway.models."openai/scripted"]
        input_usd_per_million = 1
        output_usd_per_million = 1
        cheap = "ollama/small"
        fallbacks = ["openai/locked", "openai/missing", "openai/plain", "openai/deaf", "gone/m", "keyless/m"]
        "#,
        closed.local_addr().unwrap(),
        provider.url
    );
    site.write("assay.toml", settings);
    let said = findings(&site);
    for (start, remedy) in [
        ("model ok openai/scripted answered", "127.0.0.1"),
        ("cheap model warning ollama/small has a small context", "OLLAMA_CONTEXT_LENGTH"),
        ("cheap model warning ollama/small has no price", "input_usd_per_million"),
        ("fallback warning openai/locked refused the key: HTTP 401: [key] is", "OPENAI_API_KEY"),
        ("fallback warning openai/missing was not found", "the model's name"),
        ("fallback warning openai/plain has no structured output", "structured_output = prompt"),
        ("fallback warning openai/deaf has no structured output", "upgrade"),
        ("fallback warning gone/m cannot be reached", "[gateway.providers.gone]"),
        ("fallback warning the model keyless/m needs a key", "ASSAY_UNSET_KEY"),
    ] {
        assert!(said.lines().any(|line| line.starts_with(start) && line.contains(remedy)), "{start}:\n{said}");
    }
    assert!(!said.contains("\nmodel "), "{said}");
}

#[test]
fn no_credential_is_printed_or_logged_even_when_the_provider_repeats_it() {
    const PASSWORD: &str = "pass-9-word";
    let mut site = Site::without_servers();
    let provider = Provider::serve(&mut site, |request| {
        Reply::Error(403, format!("<{}> <{}> <{PASSWORD}>", request.authorization, Provider::KEY))
    });
    site.set("OPENAI_BASE_URL", provider.url.replace("//", &format!("//me:{PASSWORD}@")) + "?token=in-the-query");
    site.set("ASSAY_LOG", "trace");
    let refused = site.assay(&["doctor"]).fails(1, "model");
    assert!(refused.stdout.contains("<Basic [key]> <[key]> <[key]>"), "{}", refused.stdout);
    site.write("assay.toml", format!("\n[gateway.providers.openai]\nkey = {:?}", Provider::KEY));
    let mistaken = site.assay(&["doctor"]).fails(2, "line 3: unknown field `key`");

    let encoded = provider.requests().remove(0).authorization;
    let said = [refused.stdout, refused.stderr, mistaken.stderr].concat();
    for secret in [Provider::KEY, PASSWORD, "in-the-query", &encoded] {
        assert!(!said.contains(secret), "{secret}");
    }
}

#[test]
fn a_mistake_in_the_settings_is_named_before_anything_runs() {
    let site = Site::without_servers();
    for (settings, words) in [
        ("providers.own.url = 'http://host'", "needs a protocol and a url"),
        ("providers.openai.key_variable = 'sk-1'", "not the key"),
        ("models.'openai/m'.fallbacks = ['opnai/m']", "cannot use the model \"opnai/m\""),
        ("models.'openai/m'.input_usd_per_million = 1", "needs both"),
        ("tenants.acme.providers = ['antropic']", "no provider named"),
        ("tenants.Acme.monthly_budget.usd = 1", "not a valid tenant name"),
        ("run_ceiling.usd = nan", "zero or more"),
    ] {
        site.write("assay.toml", format!("[gateway]\n{settings}"));
        site.assay(&["runs"]).fails(2, words);
    }
}
