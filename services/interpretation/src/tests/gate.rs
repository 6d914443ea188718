use assay_contracts::plan::Task;
use assay_contracts::record::Proposer;
use proptest::prelude::*;
use proptest::sample::select;

use super::fixtures::{members, sources, unconfirmed, without_skill};
use crate::document::{Span, Text};
use crate::gate::{Gate, Place};
use crate::narrative::Writing;
use crate::sources::Sources;
use crate::story::Story;
use crate::{evidence, playbook};

fn check(sources: &Sources, template: &str, place: Place) -> Result<Text, String> {
    let story = Story::new(sources);
    Gate { story: &story, evidence: &evidence::gather(&story) }.check(&template.replace("{.", "{finding.1."), place)
}

#[track_caller]
fn refuses(sources: &Sources, reason: &str, templates: &[&str]) {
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
    refuses(&run, "unit", &["{data.rows} percent", "{data.rows} dollars"]);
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
    refuses(&run, "another group", &["{.highest.rate} of {.lowest.who} lapsed"]);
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

fn fragment() -> impl Strategy<Value = String> {
    let fixed = select(vec![
        " ",
        " ",
        " and ",
        ".",
        ",",
        "-",
        "(",
        ")",
        "{",
        "}",
        "{data.rows}",
        "{overall.rate}",
        "{data.noun}",
    ]);
    prop_oneof![6 => fixed.prop_map(str::to_owned), 2 => "[a-z]{1,5}", 1 => r"\p{N}", 1 => r"\PC"]
}

fn number() -> impl Strategy<Value = String> {
    let words = "(?i-u:(twenty|ninety|)[- ]?(one|four|nine)|eleven|fifteen|sixty\
        |hundreds?|millions?|half|thirds?|twice|tenfold|tripled)";
    prop_oneof![r"\p{N}{1,3}", "[一二三五十百千万億]", words]
}

proptest! {
    #![proptest_config(super::seeded(400))]

    #[test]
    fn a_number_is_refused_wherever_it_is_put(before in prop::collection::vec(fragment(), 0..3), number in number(),
    edges in "[ (,{-][ ).,}-]", after in prop::collection::vec(fragment(), 0..3)) {
        let template = format!("{}{}{number}{}{}", before.concat(), &edges[..1], &edges[1..], after.concat());
        prop_assert!(check(&members(), &template, Place::Summary).is_err(), "{template}");
    }

    #[test]
    fn every_run_of_digits_that_passes_is_a_fact(fragments in prop::collection::vec(fragment(), 1..6)) {
        if let Ok(text) = check(&members(), &fragments.concat(), Place::Summary) {
            let shown = text.plain();
            let runs = shown.split(|letter: char| !letter.is_numeric() && !",.%-".contains(letter));
            let runs: Vec<_> = runs.map(|run| run.trim_matches([',', '.']).trim_end_matches([',', '.',
            '-'])).filter(|run| run.contains(char::is_numeric)).collect();
            let facts: Vec<_> = text.0.iter().filter_map(|span| if let Span::Number { text,
            .. } = span { Some(text.as_str()) } else { None }).collect();
            prop_assert_eq!(runs, facts);
        }
    }
}
