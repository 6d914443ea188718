use assay_contracts::plan::Task;
use assay_contracts::record::Proposer;

use super::fixtures::{members, sources, unconfirmed, without_skill};
use crate::document::Text;
use crate::gate::{Gate, Place, Resolver};
use crate::narrative::Writing;
use crate::sources::Sources;
use crate::story::Story;
use crate::{evidence, playbook};

/// In `written`, `@` and a key's leading full stop are short for `finding.1.`.
pub fn check(sources: &Sources, written: &str, place: Place) -> Result<Text, String> {
    let story = &Story::new(sources);
    let mut evidence = evidence::gather(story);
    let written = written.replace("{.", "{@").replace('@', "finding.1.");
    let template = Resolver::new(story, &evidence).resolve(&written, &mut evidence)?;
    Gate { story, evidence: &evidence }.check(&template, place)
}

#[track_caller]
pub fn prints(sources: &Sources, written: &str, expected: &str) {
    assert_eq!(check(sources, written, Place::Summary).map(|text| text.plain()).as_deref(), Ok(expected));
}

#[track_caller]
pub fn refuses(sources: &Sources, reason: &str, templates: &[&str]) {
    for template in templates {
        let given = check(sources, template, Place::Summary).expect_err(template);
        assert!(given.contains(reason), "{template}: {given}");
    }
}

#[test]
fn honest_prose_passes() {
    for template in [
        "Among {.highest.who}, {.highest.rate} lapsed, far more than the {.lowest.rate} of those {.lowest.trait}.",
        "{.lowest.who} are less likely to lapse than {.highest.who}.",
        "Lapses fall as {finding.2.column} rises. Someone is often alone in the tent, and everyone's attention is \
        tender.",
        "Trial an offer, to see whether it reduces lapses. This does not show that the plan causes them.",
        "Trial an offer on a random half of the {.highest.rows}, and compare with the other half next quarter.",
        "No one should skip the newer ones: double-check each one with a third party.",
        "Call the members ranked highest in scored.csv, whose top fifth held {model.top.share_of_cases} of lapses.",
        "The ends are {.highest.rate} ({.highest.who}), and {.lowest.rate} ({.lowest.who}).",
        "Learn more about {.lowest.who}, as we'll need it; so often it is on the list.",
        "{.highest.rate} lapsed among {.highest.who}, and {.lowest.rate} among those {.lowest.trait}.",
    ] {
        assert_eq!(check(&members(), template, Place::Summary).err(), None, "{template}");
    }
}

#[test]
fn a_free_number_is_refused() {
    let run = members();
    refuses(&run, "numeral", &["Up 5", "Up ٥", "Up ５", "Up ½", "Up Ⅳ", "Up ²"]);
    refuses(
        &run,
        "plain English",
        &["Up 五十", "Up f\u{43e}rty", "Up for\u{200b}ty", "Up &#x;", "${data.rows}", "{data.rows}%"],
    );
    refuses(
        &run,
        "in words",
        &["Forty-two left", "It doubled", "A threefold rise", "Thousands left", "A tenth", "XIV left"],
    );
    refuses(
        &run,
        "in words",
        &["For-ty left", "F o r t y left", "Fortyish left", "lOO left", "xiv left", "A pair of them"],
    );
    refuses(&run, "in words", &["The other half of them left", "The top fifth left", "We saw that one in ten left"]);
    refuses(&run, "unit", &["{data.rows} percent", "{data.rows} dollars", "{data.rows} k left", "{data.rows}-fold"]);
    refuses(&run, "unit", &["Up {overall.rate} points", "They stay {data.rows} days", "{data.rows} point {data.rows}"]);
    refuses(&run, "own sign", &["It was minus {data.rows}"]);
    refuses(
        &run,
        "joined",
        &[
            "{data.rows}{data.rows}",
            "{data.rows}.{data.rows}",
            "Up -{data.rows}",
            "{data.rows}k",
            "{data.rows} {data.rows}",
        ],
    );
}

#[test]
fn a_broken_reference_is_refused() {
    refuses(&members(), "not in the evidence", &["{finding.9.rows}", "{42}", "{}"]);
    refuses(&members(), "brace", &["{data.rows", "data.rows}", "{{data.rows}}"]);
}

#[test]
fn causes_and_promises_are_refused() {
    refuses(&members(), "cause", &["{.column} drives lapses", "They leave because of {.column}", "It LEADS TO lapses"]);
    refuses(&members(), "promises", &["An offer will reduce lapses"]);
}

#[test]
fn a_direction_against_the_evidence_is_refused() {
    let run = members();
    refuses(
        &run,
        "opposite",
        &[
            "Lapses are lowest among {.highest.who}",
            "{.lowest.who} lapse more than {.highest.who}",
            "Lapses rise with {finding.2.column}",
        ],
    );
    refuses(
        &run,
        "another group",
        &["{.highest.rate} of {.lowest.who} lapsed", "Among {.lowest.who}, {.highest.rate} lapsed"],
    );
    refuses(&run, "comparison is wrong", &["{overall.rate} is higher than {model.top.rate}"]);
}

#[test]
fn drivers_and_skill_need_evidence() {
    refuses(&members(), "cites no finding", &["Members with a locker are more likely to lapse"]);
    refuses(&without_skill(members()), "claims skill", &["The model predicts lapses"]);
    refuses(&without_skill(members()), "not in the evidence", &["{model.top.rate} lapsed", "See {input.1.column}"]);
    refuses(&unconfirmed(members()), "not confirmed", &["Look at {.column}"]);
    let nothing = unconfirmed(without_skill(members()));
    assert!(check(&nothing, "Members lapse in droves", Place::Headline).is_err());
    assert!(check(&nothing, "No column is linked to lapses", Place::Headline).is_ok());
}

#[test]
fn digits_and_braces_in_a_name_stay_text() {
    let run = sources(Task::Binary, "Q3 {data.rows}", "Two year 24");
    let text = check(&run, "Look at {.highest.who}.", Place::Summary).unwrap();
    assert_eq!(text.plain(), "Look at members with Q3 {data.rows} “Two year 24”.");
}

#[test]
fn a_negation_does_not_switch_the_gate_off() {
    let run = members();
    refuses(&run, "cause", &["No doubt about it, price causes churn.", "It is not age - {.column} drives lapses"]);
    refuses(&run, "opposite", &["Make no changes yet: lapses are lowest among {.highest.who}"]);
    refuses(&run, "cites no finding", &["Not by chance, members with a locker are more likely to lapse"]);
}

#[test]
fn prose_cannot_speak_for_the_gates() {
    refuses(&members(), "reserved", &["There are no caveats", "This was approved and verified", "No leak was found"]);
    refuses(&members(), "cites no finding", &["The locker theory is confirmed"]);
}

#[test]
fn a_figure_stays_out_of_the_prose() {
    let mut run = members();
    let figure = serde_json::json!([{"label": "Revenue", "kind": "amount", "values": [{"value": 7}], "rows": 9, "training_only": true, "code": assay_contracts::Digest::of("code")}]);
    run.figures = super::fixtures::from(figure);
    refuses(&run, "untested figure", &["The descriptive total is {figure.1.value}", "See {figure.1.label}"]);
}

#[test]
fn every_fault_of_a_narrative_is_named_with_its_field() {
    let run = members();
    let story = Story::new(&run);
    let evidence = evidence::gather(&story);
    let mut narrative = playbook::narrative(&story, &evidence);
    narrative.headline = "Up 87%".into();
    narrative.findings[1].text = "See {finding.1.column}.".into();
    narrative.next_steps.clear();
    let faults = Writing { story: &story, evidence: &evidence }.check(&narrative, Proposer::Model).err().unwrap();
    let fields: Vec<_> = faults.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(fields, ["next_steps", "headline", "findings[1].text"]);
}

#[test]
fn a_typed_name_is_no_number() {
    let run = sources(Task::Binary, "PT08.S3(NOx)", "B2");
    prints(&run, "Look at PT08.S3(NOx), above all in b2.", "Look at PT08.S3(NOx), above all in “B2”.");
    let run = sources(Task::Binary, "contract", "Two year");
    prints(&run, "Look at two-year contracts.", "Look at “Two year” contracts.");
    prints(&run, "Look at {.column} \"Two year\".", "Look at contract “Two year”.");
    refuses(&run, "in words", &["They leave within a two year span", "Look at three-year contracts"]);
    prints(&sources(Task::Binary, "2019", "Basic"), "Look at column 2019.", "Look at column “2019”.");
}

#[test]
fn a_label_cannot_state_a_number_or_a_claim() {
    let run = sources(Task::Binary, "plan", "8731");
    prints(&run, "Look at plan 8731 first.", "Look at plan “8731” first.");
    refuses(&run, "numeral", &["8731 members left", "“8731” members left", "We sold 8731 plans", "See plan 8731.5"]);
    refuses(&run, "as a count", &["On the plan 8731 members left", "Those {.highest.trait} {data.noun} left"]);
    refuses(&run, "not in the evidence", &["Losses stand {.highest.short}", "See plan 8731, as {name.“8731”} left"]);

    for hostile in ["Sales rose 87%", "price causes lapses", "approved", "Q3 is the strongest"] {
        for run in [sources(Task::Binary, "plan", hostile), sources(Task::Binary, hostile, "Basic")] {
            assert!(check(&run, hostile, Place::Summary).is_err(), "{hostile}");
            let printed = check(&run, &format!("We found {hostile} here."), Place::Summary).map(|text| text.plain());
            assert!(printed.as_ref().map_or(true, |text| text.contains(&format!("“{hostile}”"))), "{printed:?}");
        }
    }
    refuses(&sources(Task::Binary, "Sales rose 87%", "Basic"), "no words of its own", &["{.column}"]);
}
