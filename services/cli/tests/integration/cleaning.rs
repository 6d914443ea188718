//! Cleaning as a user meets it: alone, in a run, and on a new file.

use serde_json::{Value, json};

use crate::support::Site;

const TOWNS: [&str; 6] = ["Ashford", "Brighton", "Carlisle", "Durham", "Exeter", "Falmouth"];
const HEADER: &str = "depot,town,load,source,late";

/// A depot determines its town, and deliveries to the first towns are mostly late.
fn delivery(row: usize) -> String {
    let (depot, load) = (row * 7 % 12, 20 + row * row % 61 + row % 17);
    let late = if (depot < 6) == row.is_multiple_of(11) { "no" } else { "yes" };
    format!("D{depot:02},{},{load},van,{late}\n", TOWNS[depot / 2])
}

/// With a typo, a gap, two placeholders, an outlier and a stray space.
fn deliveries() -> String {
    let faults = [(12, 1, "Ashfprd"), (24, 1, ""), (3, 2, "-999"), (4, 2, "-999"), (5, 2, "88000"), (36, 0, "D00 ")];
    let rows = (0..400).map(|row| {
        let line = delivery(row);
        let mut cells: Vec<&str> = line.split(',').collect();
        faults.iter().filter(|fault| fault.0 == row).for_each(|(_, column, text)| cells[*column] = text);
        cells.join(",")
    });
    format!("{HEADER}\n{}", String::from_iter(rows))
}

fn clean(site: &Site, extra: &[&str]) -> Value {
    site.write("in.csv", deliveries());
    site.assay(&[&["clean", "in.csv", "--out", "clean.csv", "--json"], extra].concat()).succeeds().json()
}

#[test]
fn cleaning_alone_repairs_reports_logs_and_imputes() {
    let site = Site::new();
    let report = clean(&site, &["--impute", "--log", "log.csv"]);
    assert_eq!(report["gaps"], json!([{"column": "load", "cells": 2, "strategy": "median"}]));
    assert_eq!((&report["doubts"][0]["column"], &report["constants"]), (&json!("load"), &json!(["source"])));
    assert_eq!(report["repairs"][0]["override"], "--keep \"depot\"");

    let (table, log) = (site.read("clean.csv"), site.read("log.csv"));
    assert!(table.lines().count() == 401 && table.contains("88000") && !table.contains(",,"), "{table}");
    for line in [
        "13,town,\"typo, in a value that another column determines\",Ashfprd,Ashford",
        "25,town,\"gap, in a value that another column determines\",,Ashford",
        "4,load,placeholder for a missing value,-999,\n",
        "4,load,imputed: the median,,",
    ] {
        assert!(log.contains(line), "{line} is not in {log}");
    }
}

#[test]
fn a_kept_column_is_untouched_and_an_unknown_one_is_refused() {
    let site = Site::new();
    clean(&site, &["--keep", "town", "--keep", "LOAD", "--keep", "depot", "--keep", "late", "--impute"]);
    assert_eq!(site.read("clean.csv"), deliveries());
    site.assay(&["clean", "in.csv", "--out", "clean.csv", "--keep", "weight"]).fails(2, "--keep names \"weight\"");
    site.assay(&["clean", "in.csv", "--out", "clean.csv", "--log", "clean.csv"]).fails(2, "another output");
}

#[test]
fn a_run_reports_its_repairs_and_replays_them_on_a_new_file() {
    let site = Site::new();
    site.write("in.csv", deliveries());
    site.assay(&["run", "in.csv", "--goal", "Predict late", "--target", "late", "--out", "out", "--yes"]).succeeds();
    let report = site.read("out/report.md");
    for words in ["another column determines", "such as 88000", "The training fold", "keep"] {
        assert!(report.contains(words), "{words} is not in {report}");
    }

    site.write("new.csv", "depot,town,load\nD02,Brighton,\nD02,Brihgton,-999\nD02,,-9999\n");
    let done = site.assay(&["predict", "out", "new.csv"]).succeeds();
    let lines: Vec<&str> = done.stdout.lines().skip(1).collect();
    assert_eq!(lines, [lines[0]; 3]);
    assert!(done.stderr.contains("2 cells repaired as in training"), "{}", done.stderr);
}
