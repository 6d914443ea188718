//! Personal values reach neither a prompt, a job nor the report, and the user's own export keeps them.

use assay_contracts::cleaning::Cleaned;
use assay_contracts::stage::Stage;
use assay_table::Frame;

use crate::support::{Provider, Request, Site, tables};

const SECRETS: [&str; 3] = ["Zorvath", "private.example", "555-01"];

/// The accounts, with a holder's name and a note that mostly tells whether the account lapsed.
fn accounts_with_people() -> String {
    let table = tables::accounts();
    let (header, rows) = table.split_once('\n').unwrap();
    let rows = rows.lines().enumerate().map(|(at, row)| {
        let holder = format!("Ode Zorvath{}", char::from(b'a' + (at % 23) as u8));
        let note = match (row.ends_with("yes") ^ at.is_multiple_of(5), at % 2) {
            (true, 0) => "wants a call on 202-555-0142".to_owned(),
            (true, _) => format!("{} complained", holder.to_lowercase()),
            (false, _) => "content".to_owned(),
        };
        format!("{row},{holder},{note}\n")
    });
    format!("{header},holder name,note\n{}", String::from_iter(rows))
}

#[test]
fn people_become_tokens_everywhere_but_in_the_export() {
    let mut site = Site::with_table(accounts_with_people());
    let provider = Provider::serve(&mut site, Request::agreeable_reply);
    site.analyse(&["--yes", "--include", "contact", "--exclude", "holder name"]).succeeds();
    let roles = ["holder name", "contact", "note"].map(|name| site.column(name)["role"].clone());
    assert_eq!(roles, ["personal", "feature", "feature"]);

    let cleaned: Cleaned =
        serde_json::from_str(&site.read(&format!("out/artifacts/{}", site.manifest("out").outputs[&Stage::Clean])))
            .unwrap();
    let cells = |path: String, name| {
        let cells = Frame::read(site.path(&path)).unwrap().texts(name).unwrap();
        cells.into_iter().flatten().collect::<Vec<_>>().join("\n")
    };
    let analysed = ["contact", "note"].map(|name| cells(format!("out/artifacts/{}", cleaned.tables.labelled), name));
    assert!(analysed[0].starts_with("[e-mail 1]\n[e-mail 2]"), "{}", analysed[0]);
    assert!(analysed[1].contains("wants a call on [phone 1]") && analysed[1].contains("] complained"));
    let prompts = provider.requests().iter().map(|request| request.body.to_string()).collect::<Vec<_>>();
    let shared = ["report.html", "report.md", "result.json"].map(|name| site.read(&format!("out/{name}")));
    for text in analysed.iter().chain(&prompts).chain(&shared) {
        assert!(!SECRETS.iter().any(|secret| text.to_lowercase().contains(&secret.to_lowercase())), "{text}");
    }
    assert!(cells("out/cleaned.parquet".to_owned(), "note").contains("202-555-0142"));

    // The model learnt from a token, so a new file must get the same one. It must not have learnt from the
    // contacts' numbers, which tell every fifth row.
    let rows = ["wants a call on (202) 555-0142", "content"].map(|note| format!("a@b.example,paid,50,0.5,{note}\n"));
    site.write("new.csv", format!("contact,tier,balance,noise,note\n{}", rows.concat()));
    let scores = site.assay(&["predict", "out", "new.csv", "--json"]).succeeds().json();
    let risk = |row: usize| scores["rows"][row].as_array().unwrap().last().unwrap().as_f64().unwrap();
    assert!(risk(0) > risk(1) + 0.2, "{scores}");
}
