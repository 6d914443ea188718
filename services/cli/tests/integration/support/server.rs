//! `assay up`, and a plain HTTP client for it.

use reqwest::blocking::{Client, RequestBuilder, Response};
use serde_json::{Value, json};

use super::{PATIENCE, Running, Site, eventually};

pub struct Server {
    pub process: Running,
    pub api: Api,
    pub monitor: String,
}

impl Server {
    pub fn start(site: &Site) -> Self {
        Self::on(site, "127.0.0.1:0")
    }

    pub fn on(site: &Site, address: &str) -> Self {
        let mut process = site.spawn(&["up", "--listen", address, "--monitor", "127.0.0.1:0", "--json"]);
        process.until_it_says("Assay is up");
        let said: Value = serde_json::from_str(&process.stdout()).unwrap();
        let text = |name: &str| said[name].as_str().unwrap().to_owned();
        Self { process, api: Api::new(&text("url"), &text("key")), monitor: format!("http://{}", text("monitor")) }
    }

    /// Another machine, whose commands go to this server.
    pub fn client_site(&self) -> Site {
        let mut site = Site::without_servers();
        site.set("ASSAY_SERVER", &self.api.url);
        site.set("ASSAY_API_KEY", &self.api.key);
        site
    }
}

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub key: String,
    http: Client,
}

pub fn http() -> Client {
    #[expect(deprecated, reason = "the provider that the product uses")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().no_proxy().timeout(PATIENCE).build().unwrap()
}

impl Api {
    pub fn new(url: &str, key: &str) -> Self {
        Self { url: url.to_owned(), key: key.to_owned(), http: http() }
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.http.get(format!("{}{path}", self.url)).bearer_auth(&self.key)
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.http.post(format!("{}{path}", self.url)).bearer_auth(&self.key)
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.http.request(method.to_uppercase().parse().unwrap(), format!("{}{path}", self.url)).bearer_auth(&self.key)
    }

    pub fn upload(&self, table: impl Into<reqwest::blocking::Body>) -> Value {
        self.post("/v1/datasets?name=table.csv").body(table).gives(201)["id"].take()
    }

    pub fn new_run(dataset: &Value, goal: &str) -> Value {
        json!({"dataset": dataset, "goal": goal, "options": {"time_budget_seconds": 1}})
    }

    /// Returns the run's path.
    pub fn start(&self, request: &Value) -> String {
        format!("/v1/runs/{}", self.post("/v1/runs").json(request).gives(201)["id"].as_str().unwrap())
    }

    pub fn until(&self, run: &str, status: &str) -> Value {
        eventually(&format!("the run is {status}"), || {
            let run = self.get(run).gives(200);
            assert!(run["status"] == status || run["status"] != "failed", "{run}");
            (run["status"] == status).then_some(run)
        })
    }

    /// Every item of a list, two to a page.
    pub fn all(&self, path: &str) -> Vec<Value> {
        let (mut items, mut cursor) = (Vec::new(), None::<String>);
        loop {
            let page = self.get(path).query(&[("limit", Some("2")), ("cursor", cursor.as_deref())]).gives(200);
            assert!(page["items"].as_array().unwrap().len() <= 2);
            items.extend(page["items"].as_array().unwrap().clone());
            match page["next_cursor"].as_str() {
                Some(next) => cursor = Some(next.to_owned()),
                None => return items,
            }
        }
    }
}

pub trait Expect {
    #[track_caller]
    fn responds(self, status: u16) -> Response;

    #[track_caller]
    fn gives(self, status: u16) -> Value
    where
        Self: Sized,
    {
        self.responds(status).json().unwrap()
    }

    /// An RFC 9457 problem whose detail holds `words`.
    #[track_caller]
    fn refuses(self, status: u16, words: &str) -> Value
    where
        Self: Sized,
    {
        let response = self.responds(status);
        assert_eq!(response.headers()["content-type"], "application/problem+json");
        let problem: Value = response.json().unwrap();
        assert!(
            problem["status"] == status
                && problem["title"].is_string()
                && problem["detail"].as_str().unwrap().contains(words),
            "{problem}"
        );
        problem
    }
}

impl Expect for RequestBuilder {
    fn responds(self, status: u16) -> Response {
        let response = self.send().unwrap();
        assert!(response.status() == status, "{}: {}", response.status(), response.text().unwrap());
        response
    }
}
