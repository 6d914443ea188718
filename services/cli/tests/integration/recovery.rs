//! A command can be stopped or killed at any point, and shares its home with others.

use std::fs;

use rustix::process::Signal;

use crate::support::{Done, Provider, Reply, Running, Site, eventually, tables};

/// Every process below `ancestor`, with its start time, so that a reused id is not mistaken for it.
fn descendants(ancestor: u32) -> Vec<(u32, String)> {
    let processes: Vec<_> = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| living(entry.ok()?.file_name().to_str()?.parse().ok()?))
        .collect();
    let mut found = vec![(ancestor, String::new())];
    let mut next = 0;
    while let Some((parent, _)) = found.get(next).cloned() {
        found.extend(
            processes.iter().filter(|process| process.1 == parent).map(|process| (process.0, process.2.clone())),
        );
        next += 1;
    }
    found.split_off(1)
}

/// The id, the parent's id and the start time, unless the process is gone or a zombie.
fn living(id: u32) -> Option<(u32, u32, String)> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    (fields[0] != "Z").then(|| (id, fields[1].parse().unwrap(), fields[19].to_owned()))
}

fn stop(mut command: Running, after: &str, signal: Signal) -> Done {
    command.until_it_says(after);
    let children = descendants(command.id());
    assert!(children.len() >= 2, "the broker and the sandbox should be running");
    command.signal(signal);
    let done = command.wait();
    let is_gone = |(id, started): &(u32, String)| living(*id).is_none_or(|process| process.2 != *started);
    eventually("nothing outlives the command", || children.iter().all(is_gone).then_some(()));
    done
}

#[test]
fn a_run_that_is_interrupted_and_killed_ends_like_an_undisturbed_one() {
    let calm = Site::with_table(tables::accounts());
    calm.analyse(&["--yes"]).succeeds();

    let site = Site::with_table(tables::accounts());
    let start = || site.spawn(&Site::analysis(&["--yes"]));
    let interrupted = stop(start(), "✓ plan", Signal::INT);
    assert_eq!(interrupted.status, Some(130));
    assert!(interrupted.stderr.contains("the same command continues"), "{}", interrupted.stderr);
    stop(start(), "✓ explore", Signal::KILL);
    let last = start().wait().succeeds();

    assert!(last.stderr.contains("Continuing run") && !last.stderr.contains("✓ clean"), "{}", last.stderr);
    assert_eq!((site.attempts(), &site.result()["usage"]), (calm.attempts(), &calm.result()["usage"]));
    assert_eq!(site.analysis_artifacts(), calm.analysis_artifacts());
    assert_eq!(fs::read_dir(site.path("home/scratch")).unwrap().count(), 0);
}

#[test]
fn commands_share_a_home_and_twins_share_a_run() {
    let site = Site::with_table(tables::accounts());
    let start = |target, out| {
        site.spawn(&[
            "run",
            "table.csv",
            "--goal",
            "Predict it.",
            "--target",
            target,
            "--out",
            out,
            "--time-budget",
            "1",
            "--yes",
        ])
    };
    for command in [start("lapsed", "one"), start("lapsed", "twin"), start("tier", "other")] {
        command.wait().succeeds();
    }
    let [one, twin, other] = ["one", "twin", "other"].map(|out| site.json(&format!("{out}/result.json")));
    assert_eq!(one, twin);
    assert_eq!([&one["plan"]["target"], &other["plan"]["target"]], ["lapsed", "tier"]);
}

#[test]
fn another_command_can_cancel_a_run_that_is_under_way() {
    let mut site = Site::with_table(tables::accounts());
    let (_never_sent, silence) = std::sync::mpsc::channel::<()>();
    let silence = std::sync::Mutex::new(silence);
    // The run cannot finish first: its model does not answer until the test ends.
    let provider =
        Provider::serve(&mut site, move |_| Reply::Error(503, format!("{:?}", silence.lock().unwrap().recv())));
    let mut command = site.spawn(&Site::analysis(&["--yes"]));
    let run = command.until_it_says("Run ").split(' ').next().unwrap().to_owned();
    eventually("the model is asked", || provider.requests().pop());

    site.assay(&["cancel", &run]).succeeds();
    command.wait().fails(1, "was cancelled");
    assert_eq!(site.assay(&["runs", "--json"]).succeeds().json()[0]["status"], "cancelled");
}
