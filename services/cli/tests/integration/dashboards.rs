//! Every query of every Grafana dashboard, put to a real Prometheus that has scraped a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::support::{Api, Expect, Provider, Request, Running, Server, Site, eventually, http, tables};

const DASHBOARDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../infra/grafana/dashboards");
/// For Grafana's own variables. It covers the whole test.
const WINDOW: &str = "1h";
const TAKE_LABELS: [&str; 6] = ["by", "without", "on", "ignoring", "group_left", "group_right"];
const OPERATORS: [&str; 5] = ["and", "or", "unless", "bool", "offset"];

/// The names in a query. Prometheus itself answers an unknown one with silence.
#[derive(Default)]
struct Names<'a> {
    /// Each with the labels that it is filtered by.
    metrics: Vec<(&'a str, Vec<&'a str>)>,
    grouping: Vec<&'a str>,
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let outside_quotes = text.split('"').step_by(2);
    outside_quotes.flat_map(|part| part.split(|character| !is_name_part(character))).filter(|word| !word.is_empty())
}

impl<'a> Names<'a> {
    fn of(query: &'a str) -> Self {
        let (mut names, mut rest) = (Self::default(), query);
        while let Some(start) = rest.find(is_name_part) {
            let word = words(&rest[start..]).next().unwrap();
            rest = rest[start + word.len()..].trim_start();
            let mut enclosed = |open: char, close: char| {
                let (inside, after) = rest.strip_prefix(open).and_then(|it| it.split_once(close)).unwrap_or(("", rest));
                rest = after;
                words(inside).collect::<Vec<_>>()
            };
            if TAKE_LABELS.contains(&word) {
                names.grouping.extend(enclosed('(', ')'));
                continue;
            }
            let filters = enclosed('{', '}');
            let is_call = rest.starts_with('(') || rest.starts_with("by ") || rest.starts_with("without ");
            if !is_call && !OPERATORS.contains(&word) && !word.starts_with(char::is_numeric) {
                names.metrics.push((word, filters));
            }
        }
        names
    }
}

struct Prometheus {
    url: String,
    _process: Running,
}

impl Prometheus {
    fn scraping(monitor: &str, site: &Site) -> Self {
        let is_there = Command::new("prometheus").arg("--version").output().is_ok();
        assert!(is_there, "no prometheus on PATH: run this test under scripts/with-servers, which gets it");
        let target = json!({"targets": [monitor.trim_start_matches("http://")], "labels": {"service": "all"}});
        let job = json!({"job_name": "assay", "scrape_interval": "1s", "static_configs": [target]});
        site.write("prometheus.yml", json!({"scrape_configs": [job]}).to_string());
        let flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=samples", "--web.listen-address=127.0.0.1:0"];
        let mut process = Running::start(site.command("prometheus").args(flags));
        let address = process.until_it_says("msg=\"Listening on\"");
        process.until_it_says("Server is ready");
        let address = address.split_once("address=").unwrap().1.split(' ').next().unwrap();
        Self { url: format!("http://{address}/api/v1"), _process: process }
    }

    fn ask(&self, path: &str, parameter: (&str, &str)) -> Result<Value> {
        let mut reply: Value = http().get(format!("{}/{path}", self.url)).query(&[parameter]).send()?.json()?;
        ensure!(reply["status"] == "success", "Prometheus refuses it: {}", reply["error"]);
        Ok(reply["data"].take())
    }

    fn list(&self, path: &str, selector: &str) -> Result<BTreeSet<String>> {
        Ok(serde_json::from_value(self.ask(path, ("match[]", selector))?)?)
    }

    fn series(&self, query: &str) -> Result<Vec<Value>> {
        Ok(serde_json::from_value(self.ask("query", ("query", query))?["result"].take())?)
    }

    fn until(&self, condition: &str) {
        eventually(condition, || self.series(condition).unwrap().pop());
    }

    /// The values of a `label_values(METRIC, LABEL)` variable, as Grafana writes them when all are ticked.
    fn choices(&self, variable: &str) -> Result<String> {
        let arguments = variable.strip_prefix("label_values(").and_then(|rest| rest.strip_suffix(')'));
        let (metric, label) = arguments.and_then(|it| it.split_once(", ")).context("it is not label_values")?;
        let values = Vec::from_iter(self.list(&format!("label/{label}/values"), metric)?);
        ensure!(!values.is_empty(), "it offers no choice");
        Ok(format!("({})", values.join("|")))
    }

    fn check(&self, query: &str, legend: &str) -> Result<()> {
        ensure!(!query.contains('$'), "unknown variable");
        let (series, names) = (self.series(query)?, Names::of(query));
        ensure!(!names.metrics.is_empty(), "it reads no metric");
        for (metric, filters) in &names.metrics {
            let labels = self.list("labels", metric)?;
            ensure!(!labels.is_empty(), "unknown metric {metric}");
            for label in filters.iter().chain(&names.grouping) {
                ensure!(labels.contains(*label), "unknown label {label} of {metric}");
            }
        }
        ensure!(!series.is_empty(), "no data");
        for (label, _) in legend.split("{{").filter_map(|part| part.split_once("}}")) {
            ensure!(series.iter().all(|series| series["metric"][label].is_string()), "the legend lacks {label}");
        }
        Ok(())
    }

    /// What is wrong with a dashboard, one line for each query.
    fn faults(&self, dashboard: &Value) -> Vec<String> {
        let mut faults = Vec::new();
        let mut variables = BTreeMap::from(["$__rate_interval", "$__range"].map(|name| (name.into(), WINDOW.into())));
        for variable in dashboard["templating"]["list"].as_array().unwrap() {
            let name = format!("${}", variable["name"].as_str().unwrap());
            match self.choices(variable["query"].as_str().unwrap()) {
                Ok(choices) => drop(variables.insert(name, choices)),
                Err(fault) => faults.push(format!("{}, {name}: {fault}", dashboard["title"])),
            }
        }
        for panel in dashboard["panels"].as_array().unwrap() {
            assert_eq!(panel["datasource"]["uid"], "prometheus", "{panel}");
            for target in panel["targets"].as_array().unwrap() {
                let query = target["expr"].as_str().unwrap().to_owned();
                let query = variables.iter().fold(query, |query, (name, value)| query.replace(name, value));
                if let Err(fault) = self.check(&query, target["legendFormat"].as_str().unwrap_or_default()) {
                    faults.push(format!("{}, {}: {fault}: {query}", dashboard["title"], panel["title"]));
                }
            }
        }
        faults
    }
}

#[test]
fn every_dashboard_query_finds_its_metrics_and_labels_in_a_live_run() {
    let mut site = Site::new();
    let _provider = Provider::serve(&mut site, Request::agreeable_reply);
    let server = Server::start(&site);
    let prometheus = Prometheus::scraping(&server.monitor, &site);
    prometheus.until("up == 1");

    let api = &server.api;
    let run = api.start(&Api::new_run(&api.upload(tables::accounts()), "Which accounts lapsed, and why?"));
    let draft = api.until(&run, "awaiting_approval")["waiting_on"].take();
    api.post(&format!("{run}/approve")).json(&json!({"subject": draft})).responds(202);
    api.until(&run, "published");
    // A rate needs two samples, and these are the last series to appear.
    prometheus.until("count_over_time(assay_stage_duration_seconds_count{stage=\"publish\"}[1h]) >= 2");
    prometheus.until("assay_runs and on () assay_queue_messages and on () assay_approvals_waiting");

    let files = fs::read_dir(DASHBOARDS).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let files: Vec<_> = files.collect();
    let faults: Vec<_> =
        files.iter().flat_map(|file| prometheus.faults(&serde_json::from_str(file).unwrap())).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));

    let exposed = http().get(format!("{}/metrics", server.monitor)).responds(200).text().unwrap();
    for metric in exposed.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(files.iter().any(|file| file.contains(metric)), "no dashboard shows {metric}");
    }

    // The check itself can fail, even where the query has an answer.
    for (query, legend, expected) in [
        ("sum(assay_runs", "", "Prometheus refuses it"),
        ("sum(rate(assay_walks_total[$__range])) or vector(0)", "", "unknown metric assay_walks_total"),
        ("max(assay_runs{colour!=\"red\"})", "", "unknown label colour"),
        ("max by (colour) (assay_runs)", "", "unknown label colour"),
        ("max(assay_runs{phase=\"asleep\"})", "", "no data"),
        ("max(assay_runs{phase=~\"$phase\"})", "", "unknown variable"),
        ("max(assay_runs)", "{{phase}}", "the legend lacks phase"),
    ] {
        let panel = json!({"datasource": {"uid": "prometheus"}, "targets": [{"expr": query, "legendFormat": legend}]});
        let faults = prometheus.faults(&json!({"templating": {"list": []}, "panels": [panel]}));
        assert!(faults.len() == 1 && faults[0].contains(expected), "{query}: {faults:?}");
    }
    assert!(prometheus.choices("label_values(assay_runs, colour)").is_err());
}
