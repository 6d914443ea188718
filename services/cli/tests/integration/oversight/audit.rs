//! The audit trail refuses changes, and its check finds those that are forced.

use serde_json::Value;

use super::sql;
use crate::support::Site;

/// Returns the trail's head too.
fn with_five_entries() -> (Site, String) {
    let site = Site::new();
    site.assay(&["channels", "add", "email", "private@mail.example"]).succeeds();
    for lease in ["1h", "2h", "3h", "4h"] {
        site.assay(&["policy", "--lease", lease]).succeeds();
    }
    let head = site.assay(&["audit", "check", "--json"]).succeeds().json()["head"].take();
    assert_eq!(head["sequence"], 5);
    (site, format!("5:{}", head["hash"].as_str().unwrap()))
}

#[test]
fn the_database_refuses_to_change_the_trail_and_the_check_finds_what_is_forced() {
    let (site, head) = with_five_entries();
    let is_postgres = site.variables.contains_key("ASSAY_DATABASE_URL");
    let wholesale = if is_postgres {
        "TRUNCATE audit_entries"
    } else {
        "INSERT OR REPLACE INTO audit_entries SELECT * FROM audit_entries"
    };
    for statement in [
        "UPDATE audit_entries SET at = 0",
        "DELETE FROM audit_entries",
        "UPDATE audit_heads SET sequence = 1",
        "DELETE FROM audit_heads",
        wholesale,
    ] {
        assert!(sql(&site, statement).unwrap_err().to_string().contains("append-only"), "{statement}");
    }
    let force = |statements: &str| sql(&site, statements).unwrap();
    force("UPDATE audit_actors SET name = 'Someone else'");
    site.assay(&["audit", "check"]).fails(1, "entry 1 is shown under another name");
    // As an erasure does.
    force("DELETE FROM audit_actors");
    site.assay(&["audit", "check", "--head", &head]).succeeds();

    force(if is_postgres {
        "DROP FUNCTION refuse_audit_change CASCADE"
    } else {
        "DROP TRIGGER audit_entries_stay; DROP TRIGGER audit_entries_remain; DROP TRIGGER audit_heads_advance"
    });
    force("DELETE FROM audit_entries WHERE sequence = 5");
    site.assay(&["audit", "check"]).fails(1, "cut short");
    force("UPDATE audit_heads SET sequence = 4, hash = (SELECT hash FROM audit_entries WHERE sequence = 4)");
    site.assay(&["audit", "check", "--head", &head]).fails(1, "it ends at entry 4, but had 5");
    site.assay(&["policy", "--lease", "5h"]).succeeds();
    site.assay(&["audit", "check", "--head", &head]).fails(1, "entry 5 is not the recorded head");
    force("UPDATE audit_entries SET action = 'approved' WHERE sequence = 3");
    site.assay(&["audit", "check"]).fails(1, "entry 3 was edited");
}

#[test]
fn an_export_holds_no_text_and_is_checked_anywhere() {
    let (site, head) = with_five_entries();
    let export = site.assay(&["audit", "export"]).succeeds().stdout;
    assert!(!export.contains("private"));
    let lines = Vec::from_iter(export.lines());
    let elsewhere = Site::without_servers();
    let check = |lines: &[&str]| {
        elsewhere.write("trail.jsonl", lines.join("\n"));
        elsewhere.assay(&["audit", "check", "trail.jsonl", "--head", &head])
    };
    assert!(check(&lines).succeeds().stdout.contains(&head));
    check(&[site.assay(&["audit", "export", "--json"]).succeeds().stdout.as_str()]).succeeds();

    let changed = |field: &str, value: Value| {
        let mut entry: Value = serde_json::from_str(lines[1]).unwrap();
        entry[field] = value;
        entry.to_string()
    };
    check(&[lines[0], &changed("at", 0.into())]).fails(1, "entry 2 was edited");
    check(&[lines[0], &changed("by", "Someone else".into())]).fails(1, "entry 2 is shown under another name");
    check(&[lines[0], lines[2], lines[3], lines[4]]).fails(1, "entry 2 is missing or out of order");
    check(&[lines[0], lines[1], lines[3], lines[2], lines[4]]).fails(1, "entry 3 is missing or out of order");
    check(&[lines[0], "nonsense"]).fails(1, "entry 2 cannot be read");
    check(&lines[..4]).fails(1, "cut short");
}
