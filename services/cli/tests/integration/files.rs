//! How files reach the command, and the flags that override their reading.

use serde_json::json;

use crate::support::{Running, Site, tables};

#[test]
fn a_table_can_be_piped_in() {
    let site = Site::with_table(tables::accounts());
    let piped = |line: &str| {
        let mut command = site.command("bash");
        Running::start(command.args(["-c", line, env!("CARGO_BIN_EXE_assay")])).wait()
    };
    let expected = site.assay(&["profile", "table.csv", "--json"]).succeeds().json()["columns"].take();
    for line in [r#"gzip < table.csv | "$0" profile - --json"#, r#""$0" profile <(cat table.csv) --json"#] {
        assert_eq!(piped(line).succeeds().json()["columns"], expected);
    }
    let plan = piped(r#"cat table.csv | "$0" plan - --goal "Which accounts lapsed?" --json"#).succeeds().json();
    assert_eq!(plan["target"], "lapsed");
    piped(r#"true | "$0" profile -"#).fails(2, "standard input is empty");
}

#[test]
fn flags_settle_what_the_file_leaves_open() {
    let site = Site::with_table("day|size|grade|x=y\n03/04/2024|1,234|n.b.|1\n05/06/2024|2,500|7|2\n");
    let flags = ["--date-order", "dmy", "--decimal", "size=comma", "--missing", "n.b.", "--type", "x=y=category"];
    let profile = site.assay(&[&["profile", "table.csv", "--json"], &flags[..]].concat()).succeeds().json();
    let seen = profile["columns"].as_array().unwrap().iter().map(|it| json!([it["type"], it["range"]["min"]]));
    assert_eq!(
        json!(Vec::from_iter(seen)),
        json!([["date", "2024-04-03"], ["float", "1.234"], ["integer", "7"], ["category", null]])
    );
    site.assay(&["profile", "table.csv", "--type", "sise=float"]).fails(2, "\"size\"");
    site.assay(&["profile", "table.csv", "--encoding", "klingon"]).fails(2, "klingon");
}
