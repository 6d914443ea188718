//! Every route in the OpenAPI document refuses no key, too low a role, and another tenant's ids.
//!
//! Nothing here lists the routes. A path parameter's example is the first item of the collection before it, and is
//! created from that collection's documented example if there is none.

use std::collections::BTreeMap;

use assay_contracts::team::Role;
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use super::{Addresses, document, key, profile, text};
use crate::support::{Api, Expect, Server, Site, tables};

struct Owner {
    api: Api,
    document: Value,
    addresses: Addresses,
    /// For parameters that follow no collection, and for the placeholders in examples.
    known: BTreeMap<&'static str, String>,
}

impl Owner {
    /// `pattern` with real ids, and the first of them.
    fn fill(&self, pattern: &str) -> (String, Option<String>) {
        let (mut path, mut so_far, mut first) = (String::new(), String::new(), None);
        for part in pattern.split('/').skip(1) {
            let value = match part.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
                Some(name) => {
                    let id = self.known.get(name).cloned().or_else(|| self.member(&so_far, &path));
                    let id = id.unwrap_or_else(|| {
                        panic!("no example of {part} in {pattern}: list it at GET {so_far}, with an example at POST")
                    });
                    first.get_or_insert_with(|| id.clone());
                    id
                }
                None => part.to_owned(),
            };
            (path, so_far) = (format!("{path}/{value}"), format!("{so_far}/{part}"));
        }
        (path, first)
    }

    fn member(&self, pattern: &str, path: &str) -> Option<String> {
        let methods = self.document["paths"].get(pattern)?;
        let listed = || methods.get("get").and(self.api.get(path).gives(200)["items"].get(0).cloned());
        let item = listed().or_else(|| {
            let response = self.send(&self.api, "post", pattern, path).send().unwrap();
            assert!(response.status().is_success(), "POST {path}: {}", response.text().unwrap());
            response.json().ok()
        })?;
        let id = ["id", "name"].iter().find_map(|field| item.get(field))?;
        Some(id.as_str().map_or_else(|| id.to_string(), str::to_owned))
    }

    /// A well-formed request, so that any refusal is about who sends it.
    fn send(&self, api: &Api, method: &str, pattern: &str, path: &str) -> RequestBuilder {
        let (operation, mut request) = (&self.document["paths"][pattern][method], api.request(method, path));
        for parameter in operation["parameters"].as_array().into_iter().flatten() {
            if parameter["in"] == "query" && parameter["required"] == true {
                request = request.query(&[(text(&parameter["name"]), self.least(&parameter["schema"]))]);
            }
        }
        let Some(content) = operation["requestBody"]["content"].get("application/json") else { return request };
        let example = content.get("example").cloned().unwrap_or_else(|| self.least(&content["schema"])).to_string();
        let filled = self.known.iter().fold(example, |body, (name, id)| body.replace(&format!("{{{name}}}"), id));
        let mut body: Value = serde_json::from_str(&filled).unwrap();
        if body.get("address").is_some() {
            let own = self.addresses.by_path[pattern].as_object().expect("no address of the test's own for it");
            body.as_object_mut().unwrap().extend(own.clone());
        }
        request.json(&body)
    }

    /// The smallest value that a schema allows.
    fn least(&self, schema: &Value) -> Value {
        let choice = ["oneOf", "anyOf"].iter().find_map(|word| schema[word].get(0));
        match (schema["$ref"].as_str().and_then(|target| target.rsplit('/').next()), choice) {
            (Some("Digest"), _) => json!(self.known["digest"]),
            (Some("RunId"), _) => json!(self.known["run"]),
            (Some(name), _) => self.least(&self.document["components"]["schemas"][name]),
            (None, Some(first)) => self.least(first),
            (None, None) => match (schema.get("const").or(schema["enum"].get(0)), schema["type"].as_str()) {
                (Some(fixed), _) => fixed.clone(),
                (None, Some("object")) => {
                    let required = schema["required"].as_array().into_iter().flatten().map(text);
                    required.map(|name| (name, self.least(&schema["properties"][name]))).collect()
                }
                (None, Some("array")) => json!([self.least(&schema["items"])]),
                (None, Some("integer" | "number")) => json!(1),
                (None, Some("boolean")) => json!(false),
                (None, _) => json!("some"),
            },
        }
    }
}

/// The status and the body, with `id` taken out.
fn answer(request: RequestBuilder, id: &str) -> (u16, String) {
    let response = request.send().unwrap();
    (response.status().as_u16(), response.text().unwrap().replace(id, "ID"))
}

#[test]
fn every_route_refuses_no_key_too_low_a_role_and_another_tenants_ids() {
    let mut site = Site::new();
    let (addresses, settings) = Addresses::of(&mut site);
    site.write("assay.toml", settings);
    let server = Server::start(&site);
    let url = &server.api.url;
    let team = |tenant| Role::ALL.map(|role| (role, key(&site, url, tenant, &format!("{tenant}-{role}"), role.name())));
    let (colleagues, rivals) = (team("ours"), team("theirs"));
    let api = colleagues[Role::ALL.len() - 1].1.clone();
    let dataset = api.upload(tables::accounts());
    let run = profile(&api, &dataset).rsplit('/').next().unwrap().to_owned();
    let (dataset, file) = (text(&dataset).to_owned(), "report.md".to_owned());
    let known =
        [("run", run.clone()), ("other_run", run), ("dataset", dataset.clone()), ("digest", dataset), ("name", file)];
    let owner = Owner { api, document: document(url), addresses, known: known.into() };

    let paths = owner.document["paths"].as_object().unwrap();
    let filled = Vec::from_iter(paths.keys().map(|pattern| (pattern, owner.fill(pattern))));
    let ids = Vec::from_iter(filled.iter().filter_map(|(_, (_, id))| id.as_deref()));
    let missing = || {
        let readable = filled.iter().filter(|(pattern, _)| paths[*pattern].get("get").is_some());
        let status = |(pattern, (path, _)): &(&String, (String, _))| {
            owner.send(&owner.api, "get", pattern, path).send().unwrap().status()
        };
        Vec::from_iter(
            readable.filter(|it| [401, 404, 410].contains(&status(it).as_u16())).map(|(pattern, _)| *pattern),
        )
    };
    let (before, guesser, mut checked) = (missing(), Api::new(url, "assay_guess"), 0);

    for (pattern, (path, id)) in &filled {
        for (method, operation) in paths[*pattern].as_object().unwrap() {
            let (route, send) = (format!("{method} {pattern}"), |api: &Api| owner.send(api, method, pattern, path));
            let least: Role = text(&operation["x-role"]).parse().unwrap();
            assert!(method == "get" || least > Role::Viewer, "a viewer may {route}");

            let (client, keyless) = send(&owner.api).build_split();
            let mut keyless = keyless.unwrap();
            keyless.headers_mut().remove("authorization");
            RequestBuilder::from_parts(client, keyless).refuses(401, "Authorization");
            send(&guesser).refuses(401, "unknown or revoked");
            for (_, lower) in colleagues.iter().filter(|(role, _)| *role < least) {
                send(lower).refuses(403, &format!("needs the role {least}"));
            }

            for (_, rival) in rivals.iter().filter(|(role, _)| *role >= least) {
                if let Some(id) = id {
                    // Word for word what they are told of an id that nobody has, so they cannot even learn that it exists.
                    let unused = format!("{}{}", &id[..id.len() - 1], if id.ends_with('0') { 1 } else { 0 });
                    let refusal = answer(send(rival), id);
                    assert_eq!(refusal.0, 404, "{route}: {}", refusal.1);
                    assert_eq!(
                        refusal,
                        answer(owner.send(rival, method, pattern, &path.replace(id, &unused)), &unused),
                        "{route}"
                    );
                    assert!(
                        method != "get" || answer(send(&owner.api), id) != refusal,
                        "{route}: the example is not real"
                    );
                } else if method == "get" {
                    let seen = send(rival).responds(200).text().unwrap();
                    assert!(!ids.iter().any(|id| seen.contains(id)), "{route} shows another tenant's ids: {seen}");
                } else if ["{run}", "{dataset}", "{digest}"]
                    .iter()
                    .any(|id| operation["requestBody"].to_string().contains(id))
                {
                    let (status, said) = answer(send(rival), "ID");
                    assert!(matches!(status, 404 | 422) && said.contains("there is no"), "{route}: {said}");
                }
            }
            checked += 1;
        }
    }
    assert!(checked >= 60, "only {checked} routes are documented");
    assert_eq!(missing(), before, "a refused request removed something");
}
