//! Bad input gets one clear message, and nothing is lost.

use assay_sandbox_pool::{cache_folder, find_program};

use crate::support::{Done, Running, Site, tables};

#[test]
fn files_that_are_no_table_are_refused() {
    Site::new().analyse(&[]).fails(2, "no such file");
    let binary: Vec<u8> = (0..4096_u32).map(|index| (index * 7919 % 251) as u8).collect();
    for (content, cause) in [(&b""[..], "empty"), (&binary, "binary"), (b"balance,lapsed\n", "a header but no rows")] {
        let site = Site::with_table(content);
        site.analyse(&[]).fails(2, cause);
        site.assay(&["profile", "table.csv"]).fails(2, cause);
        assert!(!site.path("out").exists());
    }
}

#[test]
fn a_target_that_cannot_be_used_is_explained() {
    Site::with_table(tables::accounts()).analyse(&["--target", "lapsd"]).fails(2, "\"lapsed\"");
    Site::with_table(tables::accounts().replace(",yes\n", ",no\n"))
        .analyse(&["--target", "lapsed"])
        .fails(2, "one value");
}

#[test]
fn bad_usage_names_its_cause() {
    let mut site = Site::with_table(tables::accounts());
    site.assay(&["run", "table.csv", "--goal", " "]).fails(2, "the goal is empty");
    site.assay(&["show", "../nothing"]).fails(2, "there is no run");
    site.assay(&["predict", ".", "table.csv"]).fails(2, "not a run folder");
    site.assay(&["clean", "table.csv", "--out", "./table.csv"]).fails(2, "the input itself");
    site.assay(&["serve", "eda"]).fails(2, "ASSAY_NATS_URL");
    site.analyse(&["--model", "mystery"]).fails(2, "openai/NAME");
    site.analyse(&["--model", "openai/some-model"]).fails(2, "OPENAI_API_KEY");
    site.set("OPENAI_BASE_URL", "not a url");
    site.analyse(&["--model", "openai/some-model"]).fails(2, "OPENAI_BASE_URL");
    site.write("assay.toml", "modle = 1");
    assert!(site.assay(&["runs"]).fails(2, "assay.toml").stderr.contains("modle"));
}

#[test]
fn a_users_own_file_is_never_replaced() {
    let site = Site::with_table(tables::accounts());
    std::fs::create_dir(site.path("out")).unwrap();
    site.write("out/report.md", "my notes");
    site.analyse(&["--yes"]).fails(2, "report.md");
    assert_eq!(site.read("out/report.md"), "my notes");
}

/// The home is on a small private disk, which is filled while the run is under way and then freed.
#[test]
fn a_full_disk_stops_the_run_and_loses_nothing_in_namespaces() {
    let script = r#"
        "$@" 2> first.log &
        until grep -qs "✓ plan" first.log; do kill -0 $! || exit 9; sleep 0.01; done
        cat /dev/zero > home/filler
        wait $!; echo $? > first.status
        "$@" 2> second.log; echo $? > second.status
        rm home/filler
        "$@"
    "#;
    let site = Site::without_servers();
    site.write("table.csv", tables::accounts());
    std::fs::create_dir(site.path("home")).unwrap();
    let mut command =
        site.command(find_program("bwrap", &cache_folder()).expect("no bubblewrap: run `assay doctor --fix`"));
    command.args(["--dev-bind", "/", "/", "--die-with-parent", "--size", "33554432", "--tmpfs"]).arg(site.path("home"));
    command.args(["sh", "-c", script, "sh", env!("CARGO_BIN_EXE_assay")]).args(Site::analysis(&["--yes"]));
    let last = Running::start(&mut command).wait().succeeds();

    for name in ["first", "second"] {
        let status = site.read(&format!("{name}.status")).trim().parse().ok();
        Done { status, stdout: String::new(), stderr: site.read(&format!("{name}.log")) }.fails(1, "the disk is full");
    }
    assert!(last.stderr.contains("Continuing run"), "{}", last.stderr);
    assert!(site.attempts().iter().all(|attempt| attempt.ends_with(" 1 passed")), "{:?}", site.attempts());
    assert_eq!(site.result()["status"], "published");
}
