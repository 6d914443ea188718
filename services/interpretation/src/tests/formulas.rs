//! Derived numbers.

use assay_contracts::plan::Task;

use super::fixtures::{members, sources, unconfirmed};
use super::gate::{prints, refuses};
use crate::evidence::{self, Unit};
use crate::gate::Resolver;
use crate::story::Story;

#[test]
fn each_operation_prints_in_its_own_unit() {
    let run = members();
    prints(&run, "The gap is {difference(@highest.rate, overall.rate)}.", "The gap is 25 percentage points.");
    prints(&run, "It is { ratio( @highest.rate,@lowest.rate ) } as high.", "It is 5 times as high.");
    prints(&run, "Both hold {sum(@highest.events, @lowest.events)} cases.", "Both hold 240 cases.");
    prints(&run, "Of flags, {share(model.flag.false_alarms, model.flag.rows)} are false.", "Of flags, 44% are false.");
    prints(&run, "The rest are {difference(@rows, @highest.rows)}.", "The rest are 800.");
    let run = sources(Task::Regression, "plan", "Basic");
    prints(&run, "Its miss is {change(model.baseline_miss, model.miss)} lower.", "Its miss is 69% lower.");
    prints(&run, "It gains {difference(model.baseline_miss, model.miss)}.", "It gains 27.5.");
}

#[test]
fn a_result_is_a_fact_that_names_its_operands() {
    let run = members();
    let story = Story::new(&run);
    let mut evidence = evidence::gather(&story);
    let resolver = Resolver::new(&story, &evidence);
    let (written, before) = ("{ratio(finding.1.highest.rate,finding.1.lowest.rate)}", evidence.facts.len());
    let templates = [(); 2].map(|()| resolver.resolve(written, &mut evidence).unwrap());
    assert_eq!((&templates[0], evidence.facts.len()), (&templates[1], before + 1));

    let fact = evidence.get("derived.ratio(finding.1.highest.rate, finding.1.lowest.rate)").unwrap();
    assert_eq!((fact.value.unit, &fact.value.numbers[..], fact.rows), (Unit::Ratio, &[5.0][..], 800));
    assert!(["50% (", "“Basic”) divided by 10% (", "“Family”"].iter().all(|words| fact.label.contains(words)));
    assert_eq!(fact.artifact, evidence.get("finding.1.rows").unwrap().artifact);
}

#[test]
fn a_formula_cannot_build_an_arbitrary_number() {
    let run = members();
    refuses(&run, "bare key", &["It is {sum(@rows, 7)}", "It is {ratio(sum(@highest.rows, @lowest.rows), @rows)}"]);
    refuses(&run, "more than once", &["It is {ratio(@rows, @rows)}", "It is {sum(@highest.rows, @highest.rows)}"]);
    refuses(
        &run,
        "different units",
        &["It is {ratio(@rows, @highest.rate)}", "It is {difference(@gap, overall.rate)}"],
    );
    refuses(&run, "single number", &["It is {ratio(@gap_interval, @gap)}", "It is {sum(@column, @rows)}"]);
    refuses(&run, "goes with no other", &["It is {difference(data.rows, data.columns)}"]);
    refuses(
        &run,
        "these are not",
        &[
            "It is {difference(@highest.rate, finding.2.lowest.rate)}",
            "It is {sum(@highest.rate, @lowest.rate)}",
            "It is {sum(@highest.rows, finding.2.highest.rows)}",
            "It is {sum(@rows, @highest.rows)}",
            "It is {share(@lowest.events, @highest.rows)}",
        ],
    );
    refuses(&run, "write difference(", &["It is {product(@highest.rows, @rows)}", "It is {sum(@highest.rows)}"]);
}

#[test]
fn a_formula_cannot_mislead() {
    let mut run = members();
    refuses(&run, "percentage of a percentage", &["It is up {change(overall.rate, @highest.rate)}"]);
    refuses(&run, "not the larger", &["It is {difference(@lowest.rate, @highest.rate)} higher"]);
    refuses(&unconfirmed(members()), "not confirmed", &["It is {ratio(@highest.rate, @lowest.rate)} as high"]);
    run.exploration.as_mut().unwrap().findings[0].groups[2].value = 0.0;
    refuses(&run, "divides by zero", &["It is {ratio(@highest.rate, @lowest.rate)} as high"]);
    run.exploration.as_mut().unwrap().findings.iter_mut().for_each(|finding| finding.held_back_only = true);
    refuses(&run, "these are not", &["It is {ratio(@highest.rate, overall.rate)} as high"]);

    let fall = "{change(model.baseline_miss, model.miss)}";
    let wrong = [format!("The miss is up {fall}"), format!("The miss is {fall}")];
    refuses(&sources(Task::Regression, "plan", "Basic"), "has no sign", &[&wrong[0], &wrong[1]]);
}
