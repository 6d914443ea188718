//! A correction redoes only what it touches, and `diff` says what came of it.

use serde_json::{Value, json};

use crate::support::{Site, tables};

fn fork(site: &Site, run: &str, out: &str, correction: &[&str]) -> Value {
    site.assay(&[&["fork", run, "--out", out, "--yes"], correction].concat()).succeeds();
    site.json(&format!("{out}/result.json"))
}

fn redone(result: &Value) -> Vec<&str> {
    let stages = result["stages"].as_array().unwrap().iter();
    stages.filter(|line| line["inherited"] == false).map(|line| line["stage"].as_str().unwrap()).collect()
}

fn change<'a>(diff: &'a Value, part: &str, what: &str) -> Option<&'a Value> {
    diff[part].as_array().unwrap().iter().find(|change| change["what"] == what)
}

#[test]
fn a_fork_inherits_what_is_upstream_and_names_the_run_that_it_supersedes() {
    let site = Site::with_table(tables::loans());
    site.analyse(&["--yes"]).succeeds();
    let (first, original) = (site.run_id(), site.result());
    site.assay(&["fork", &first]).fails(2, "nothing differs");
    site.write("mine.py", "print(undefined)");
    site.assay(&["fork", &first, "--code", "test over time=mine.py"]).fails(2, "cannot be replaced");
    site.assay(&["fork", &first, "--code", "candidate=mine.py"]).fails(2, "`undefined` is never defined");

    let code = site.assay(&["steps", &first, "cleaning recipe"]).succeeds().stdout;
    site.write("recipe.py", format!("# Mine.\n{}", code.replace("\"office\"", "")));
    site.write(
        "mine.py",
        "from assaykit.learners import linear, with_features\nfrom assaykit.training import run\n\
         run(lambda data: with_features(data, lambda rows: {'heavy': rows.debt / rows.income > 0.5}, linear))\n",
    );
    let edited = fork(&site, &first, "edited", &["--code", "candidate=mine.py"]);
    assert_eq!(redone(&edited), ["model", "interpret", "publish"]);
    assert_eq!((&edited["supersedes"], &edited["findings"]), (&json!(first), &original["findings"]));
    assert!(edited["model"]["holdout"].as_f64() < original["model"]["holdout"].as_f64());
    assert!(
        edited["usage"]["executions"].as_u64() > Some(0)
            && edited["caveats"].to_string().contains("scored at least 1 model.")
    );
    assert!(site.read("edited/report.md").contains(&first));

    let second = edited["run_id"].as_str().unwrap();
    let narrower =
        fork(&site, second, "narrower", &["--exclude", "office", "--seed", "7", "--code", "cleaning recipe=recipe.py"]);
    assert_eq!(redone(&narrower), ["plan", "clean", "explore", "model", "interpret", "publish"]);
    assert!(narrower["caveats"].to_string().contains("scored at least 2 models."));

    let diff = site.assay(&["diff", &first, "narrower", "--json"]).succeeds().json();
    assert_eq!(change(&diff, "request", "exclude").unwrap()["after"], json!(["office"]));
    assert_eq!(change(&diff, "data", "column \"office\": role").unwrap()["after"], "excluded");
    assert_eq!(change(&diff, "data", "rows split digest"), None, "the held-back rows changed");
    assert_eq!(change(&diff, "scores", "held-back score").unwrap()["before"], original["model"]["holdout"]);
    assert!(change(&diff, "cost", "jobs").is_some() && change(&diff, "code", "candidate").is_some());
    assert_eq!(site.assay(&["show", "out", "--json"]).succeeds().json()["run_id"], first, "a folder names its run");
    assert!(site.assay(&["predict", &first[..8], "table.csv"]).succeeds().stdout.contains("prediction"));
    let text = site.assay(&["diff", "out", "narrower"]).succeeds().stdout;
    assert!(text.contains("+# Mine.") && text.contains("Prompts: the same"), "{text}");
}
