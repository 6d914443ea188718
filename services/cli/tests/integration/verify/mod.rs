//! `verify`, `replay` and the notebook, all on one run that a scripted model took part in.

mod forgery;

use std::fs;

use assay_contracts::journal::FIT_STEP;
use assay_contracts::stage::Stage;
use serde_json::{Value, json};

use self::forgery::Forgery;
use crate::support::{Provider, Site, tables};

const PAGES: [&str; 2] = ["report.html", "report.md"];
const DIGEST_LENGTH: usize = 64;

/// Returns what it printed.
pub fn run_notebook(site: &Site, folder: &str) -> String {
    let notebook = format!("{folder}/notebook.ipynb");
    site.assay(&["python", "-m", "assaykit.run_notebook", &notebook]).succeeds().stdout
}

#[test]
fn a_run_is_verified_elsewhere_and_replayed_and_no_forgery_of_it_passes() {
    let mut site = Site::with_table(tables::accounts());
    let provider = Provider::serve(&mut site, |request| request.agreeable_reply());
    let goal = "Tell me something.\n\n# <b>Anything</b>";
    site.assay(&["run", "table.csv", "--goal", goal, "--time-budget", "1", "--out", "out"]).succeeds();
    site.assay(&["verify", "out"]).fails(2, "holds no report");
    let run = site.run_id();
    site.assay(&["answer", &run, "lapsed"]).succeeds();
    site.assay(&["reject", &run, "--changes", "Say more about trials."]).succeeds();
    a_draft_is_unsigned_and_its_code_never_runs_unconfined(&mut site);
    site.assay(&["approve", &run, "--as", "Robin"]).succeeds();
    let requests = provider.requests().len();

    the_notebook_gives_the_same_numbers_and_leaves_a_folder_that_verifies(&site);
    a_changed_byte_or_a_link_is_noticed(&site);
    a_changed_edge_or_signature_is_noticed(&site);
    a_changed_number_is_noticed_though_every_digest_is_fixed(&site);
    claiming_another_version_gives_no_plain_pass(&site);
    a_replay_has_the_same_results_and_no_signature(&site);
    assert_eq!(provider.requests().len(), requests);
}

fn a_draft_is_unsigned_and_its_code_never_runs_unconfined(site: &mut Site) {
    site.set("ASSAY_SANDBOX", "none");
    let said = site.assay(&["verify", "out"]).fails(2, "bubblewrap").stderr;
    assert!(said.contains("nobody has signed") && said.contains("✓ stages"), "{said}");
    site.variables.remove("ASSAY_SANDBOX");
}

fn the_notebook_gives_the_same_numbers_and_leaves_a_folder_that_verifies(site: &Site) {
    let copy = Forgery::of(site);
    copy.write();
    let printed = run_notebook(&copy.site, "copy");
    assert!(printed.contains("held-back rows") && printed.contains("fit the recipe"), "{printed}");

    let mut notebook = copy.site.json("copy/notebook.ipynb");
    let text = |cell: &Value| String::from_iter(cell["source"].as_array().unwrap().iter().filter_map(Value::as_str));
    let cells = Vec::from_iter(notebook["cells"].as_array().unwrap().iter().map(text));
    assert!(cells[0].ends_with("\n\n    Tell me something. # <b>Anything</b>") && cells[1].contains("Warning"));
    let by_model = cells.iter().position(|cell| cell.contains("Written by the scripted model")).unwrap();
    assert!(cells[by_model - 1].contains("no sandbox"), "{}", cells[by_model - 1]);

    // As Jupyter would save it.
    notebook["cells"][by_model]["execution_count"] = json!(2);
    copy.site.write("copy/notebook.ipynb", notebook.to_string());
    let found = copy.site.assay(&["verify", "copy", "--json"]).succeeds().json();
    assert_eq!((&found["verdict"], &found["signature"]["by"]), (&json!("verified"), &json!("Robin")), "{found:#}");
    copy.site.write("copy/notebook.ipynb", notebook.to_string().replace("Written by", "Changed by"));
    copy.fails("files");
}

fn a_changed_byte_or_a_link_is_noticed(site: &Site) {
    let copy = Forgery::of(site);
    let folder = copy.write();
    let files = Vec::from_iter(copy.site.files("copy").into_iter().filter(|file| !file.ends_with("manifest.json")));
    for file in &files {
        let mut bytes = fs::read(file).unwrap();
        let last = bytes.pop().unwrap_or_default();
        fs::write(file, [bytes, vec![last ^ 1]].concat()).unwrap();
    }
    assert_eq!(copy.fails("files").as_array().unwrap().len(), files.len());

    copy.write();
    fs::remove_file(folder.join("report.md")).unwrap();
    std::os::unix::fs::symlink(site.path("out/report.md"), folder.join("report.md")).unwrap();
    assert!(copy.fails("files").to_string().contains("a link"));
    copy.site.write("copy/manifest.json", "{\"format\": 1");
    copy.site.assay(&["verify", "copy"]).fails(2, "not a run folder");
}

fn a_changed_edge_or_signature_is_noticed(site: &Site) {
    let mut cut = Forgery::of(site);
    cut.manifest.artifacts.iter_mut().find(|entry| entry.label == "training rows").unwrap().parents.pop();
    assert!(cut.is_caught_by("lineage").contains("an edge from"));

    let mut circular = Forgery::of(site);
    let draft = circular.manifest.outputs[&Stage::Interpret].clone();
    circular.manifest.artifacts.iter_mut().find(|entry| entry.label == "dataset").unwrap().parents.push(draft.clone());
    assert!(circular.is_caught_by("lineage").contains("no edge"));

    let renamed = Forgery::of(site).replace(&["result.json", "publish"], "Robin", "Kim").is_caught_by("signature");
    assert!(renamed.contains("Signed by Kim"), "{renamed}");
    let other = "0".repeat(DIGEST_LENGTH);
    Forgery::of(site).replace(&["result.json", "publish"], draft.as_str(), &other).is_caught_by("signature");
}

fn a_changed_number_is_noticed_though_every_digest_is_fixed(site: &Site) {
    let score = site.result()["model"]["holdout"].to_string();
    let in_result = Forgery::of(site).replace(&["result.json"], &score, "0.125").is_caught_by("signature");
    assert!(in_result.contains("model.holdout") && in_result.contains(&score), "{in_result}");
    // These change the draft and the stage's own output too, so only computing the number again can tell.
    let everywhere = ["result.json", "interpret", "model"];
    let in_all = Forgery::of(site).replace(&everywhere, &score, "0.125").is_caught_by("stages");
    assert!(in_all.contains("evaluation.holdout") && in_all.contains(&score), "{in_all}");
    for page in PAGES {
        let on_page = Forgery::of(site).replace(&[page], "500", "900").is_caught_by("stages");
        assert!(on_page.contains(page) && on_page.contains("900"), "{on_page}");
    }
}

fn claiming_another_version_gives_no_plain_pass(site: &Site) {
    let from_the_past = || {
        let mut copy = Forgery::of(site);
        let version = copy.journals()[0].1.assay.clone();
        copy.replace(&["journal"], &version, "0.0.1");
        copy
    };
    let (mut copy, score) = (from_the_past(), site.result()["model"]["holdout"].to_string());
    let toolkit = copy.manifest.files["assaykit.zip"].clone();
    copy.content(&toolkit).splice(..0, *b"another version");
    copy.replace(&["result.json", "interpret", "model"], &score, "0.125").write();
    let found = copy.site.assay(&["verify", "copy", "--json", "--strict"]).fails(1, "only partly").json();
    let unchecked = found["not_recomputed"].to_string();
    assert!(found["verdict"] == "partial" && unchecked.contains("0.125") && unchecked.contains("toolkit"), "{found:#}");

    let mut copy = from_the_past();
    let (_, modeling) = copy.journals().into_iter().rfind(|(_, it)| it.task.stage == Stage::Model).unwrap();
    let fits = modeling.jobs.iter().filter(|job| job.step == FIT_STEP);
    let models = Vec::from_iter(fits.filter_map(|job| job.result.outputs.get("model.bin")));
    let other = copy.content(models.iter().find(|model| **model != models[0]).unwrap()).clone();
    *copy.content(models[0]) = other;
    assert!(copy.is_caught_by("jobs").contains("model.bin, at its predictions"));
}

fn a_replay_has_the_same_results_and_no_signature(site: &Site) {
    let copy = Forgery::of(site);
    copy.write();
    let again = copy.site.assay(&["replay", "copy", "--out", "out", "--json"]).succeeds().json();
    let original = site.result();
    assert_eq!(again["replay"], json!({"of": original["run_id"], "same": true, "differences": []}));
    assert_eq!((&again["status"], &again["signature"]), (&json!("awaiting_approval"), &Value::Null));
    assert!(again["usage"]["llm_calls"] == 0 && original["usage"]["llm_calls"] != 0, "{}", again["usage"]);
    assert_eq!(again["usage"]["executions"], original["usage"]["executions"]);
    assert_eq!(copy.site.attempts(), site.attempts()[..site.attempts().len() - 1]);

    let mut reworded = Forgery::of(site);
    reworded.replace(&["run spec"], "Tell me", "Show me").write();
    reworded.site.assay(&["replay", "copy"]).fails(1, "that the run did not record");
}
