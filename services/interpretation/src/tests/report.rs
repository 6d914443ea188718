use assay_contracts::Digest;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::exploration::{Finding, FindingStatus};
use assay_contracts::plan::Role;
use assay_contracts::record::Proposer;
use assay_contracts::report::SIGNATURE_SLOT;
use assay_contracts::result::{Analysis, FirstScreen};
use assay_contracts::stage::Stage;
use proptest::prelude::*;
use regex::Regex;
use serde_json::json;

use super::fixtures::{TASKS, finding, from, members, sources, unconfirmed, without_skill};
use crate::charts::Charts;
use crate::narrative::Writing;
use crate::sections::Report;
use crate::sources::Sources;
use crate::story::Story;
use crate::{analysis, evidence, playbook, render};

pub struct Written {
    pub html: String,
    pub card: Option<String>,
    pub markdown: String,
    pub analysis: Analysis,
}

impl Written {
    pub fn answer(&self) -> &FirstScreen {
        self.analysis.answer.as_ref().unwrap()
    }

    fn everything(&self) -> String {
        format!("{}{}{:?}{}", self.html, self.markdown, self.card, json!(self.analysis))
    }
}

/// The playbook's report. `drawing` stands for each chart; None is a chart job that failed.
fn write_with(sources: &Sources, drawing: Option<&str>) -> Written {
    let story = &Story::new(sources);
    let evidence = &evidence::gather(story);
    let prose = &Writing { story, evidence }.check(&playbook::narrative(story, evidence), Proposer::Playbook).unwrap();
    let mut charts = Charts::plan(story, evidence).unwrap();
    charts.figures.values_mut().for_each(|figure| figure.svg = drawing.map(str::to_owned));
    let report = Report { story, evidence, prose, charts: &charts, steps: &sources.steps };
    let document = report.document().unwrap();
    let analysis = analysis::of(&report).unwrap();
    let card = report.model_card().unwrap().map(|card| render::markdown(&card));
    Written { card, html: render::html(&document).unwrap(), markdown: render::markdown(&document), analysis }
}

pub fn write(sources: &Sources) -> Written {
    write_with(sources, Some("<svg></svg>"))
}

#[test]
fn each_task_leads_with_its_own_answer() {
    assert_eq!(
        TASKS.map(|task| write(&sources(task, "plan", "Basic")).answer().headline.clone()),
        [
            "Members with plan “Basic” are 33% of the total, but 67% of those that lapsed",
            "The model names the right verdict for 90% of members; a plain guess gets 40%",
            "The model estimates spend to within 12.5 on average; a plain guess misses by 40",
        ]
    );
}

#[test]
fn every_kind_of_run_gets_a_whole_report() {
    let link = Regex::new(r"#((?:[etcs]|chart)\d+)").unwrap();
    for (task, variant) in TASKS.into_iter().flat_map(|task| (0..32).map(move |variant| (task, variant))) {
        let mut run = sources(task, "plan", "Basic");
        run = if variant & 1 > 0 { without_skill(run) } else { run };
        run = if variant & 2 > 0 { unconfirmed(run) } else { run };
        run.exploration = run.exploration.filter(|_| variant & 4 == 0);
        run.modeled = run.modeled.filter(|_| variant & 8 == 0);
        run.modeled.iter_mut().filter(|_| variant & 16 > 0).for_each(|modeled| modeled.scored = None);
        let written = write(&run);
        for page in [written.html.split_once("</style>").unwrap().1, &written.markdown] {
            assert_eq!(page.matches(SIGNATURE_SLOT).count(), 1);
            assert!(!page.replace(SIGNATURE_SLOT, "").to_lowercase().contains("draft"));
            assert!(link.captures_iter(page).all(|anchor| page.contains(&format!("id=\"{}\"", &anchor[1]))));
        }
        let incomplete = written.analysis.caveats.iter().filter(|caveat| caveat.kind == CaveatKind::Incomplete);
        assert_eq!(incomplete.count(), usize::from(run.exploration.is_none()) + usize::from(run.modeled.is_none()));
    }
}

#[test]
fn the_playbook_passes_the_gate_whatever_shape_the_lead_finding_has() {
    let shapes = [
        (None, vec![("a", 0.3), ("b", 0.29), ("missing", 0.28)], "is highest among members with size “a”"),
        (None, vec![("yes", 0.9), ("no", 0.0)], "is highest among members with size"),
        (Some("falls"), vec![("1", 0.3), ("2", 0.2), ("3", 0.1)], "falls as size rises"),
        (Some("rises"), vec![("1", 0.1), ("2", 0.2), ("3", 0.3)], "rises with size"),
        (Some("peaks"), vec![("1", 0.3), ("2", 0.1)], "peaks among members with size 1"),
        (Some("dips"), vec![("1", 0.3), ("2", 0.1)], "dips among members with size 2"),
    ];
    for (shape, groups, claim) in shapes {
        let mut run = members();
        let mut lead = Finding { ordered: shape.is_some(), shape: from(json!(shape)), ..finding("size", &groups) };
        if lead.effect < 0.0 {
            (lead.highest, lead.lowest, lead.effect) = (lead.lowest, lead.highest, -lead.effect);
        }
        run.exploration.as_mut().unwrap().findings = vec![lead];
        assert!(write(&run).markdown.contains(&format!("### The share that lapsed {claim}\n")), "{claim}");
    }
}

#[test]
fn a_reversed_finding_never_leads_and_says_so_beside_itself() {
    for (standing, effect, words) in
        [("reverses", -0.1, "runs the other way"), ("vanishes", 0.02, "no clear gap is left")]
    {
        let mut run = members();
        run.exploration.as_mut().unwrap().findings[0].adjusted = from(json!({
            "by": "visits", "pattern": "groups", "effect": effect, "interval": [effect - 0.05, effect + 0.05],
            "rows": 800, "standing": standing,
        }));
        let written = write(&run);
        assert!(written.answer().headline.contains("visits"), "{}", written.answer().headline);
        assert!(written.markdown.contains("### The gap by plan") && written.markdown.contains("the same visits"));
        assert!(written.analysis.findings[1].text.contains(words), "{}", written.analysis.findings[1].text);
    }
}

#[test]
fn interactions_and_patterns_in_time_read_as_what_they_are() {
    let about = |pattern: &str, labels: [&str; 2]| Finding {
        pattern: from(json!(pattern)),
        ordered: true,
        ..finding("day", &[(labels[0], 0.3), (labels[1], 0.1)])
    };
    let crossing =
        json!({"within": ["Basic", "other than Basic"], "compared": ["0 to 2", "3 to 9"], "gaps": [0.15, -0.05]});
    let interaction = Finding {
        columns: vec!["plan".into(), "visits".into()],
        crossing: from(crossing),
        held_back_only: true,
        ..about("interaction", ["Basic and 0 to 2", "Basic and 3 to 9"])
    };
    for (finding, words) in [
        (about("weekday", ["Monday", "Friday"]), "highest among members on Mondays"),
        (about("break", ["1 to 40", "41 to 90"]), "stepped down"),
        (Finding { shape: from(json!("falls")), ..about("trend", ["1 to 40", "41 to 90"]) }, "fell over time"),
        (interaction, "those with plan other than “Basic”, it is 5"),
    ] {
        let mut run = members();
        run.exploration.as_mut().unwrap().findings = vec![finding];
        let written = write(&run);
        let said = format!("{}{}", written.markdown, written.analysis.findings[0].text);
        assert!(said.contains(words), "{said}");
    }
}

#[test]
fn a_typical_report_has_four_charts_and_needs_nothing_from_outside() {
    for task in TASKS {
        let html = write(&sources(task, "plan", "Basic")).html;
        assert!(html.matches("<svg>").count() >= 4);
        assert!(html.matches("<script").count() == 1 && !html.contains(" src=") && !html.contains("://"));
    }
}

#[test]
fn finding_nothing_is_an_answer_with_no_drivers() {
    let written = write(&unconfirmed(without_skill(members())));
    assert_eq!(written.answer().headline, "Nothing here predicts which members lapsed");
    assert!(written.analysis.findings.is_empty());
    assert!(!written.markdown.contains("Exploratory") && !written.markdown.contains("relies"));
    assert!(written.markdown.contains("no clear pattern:** plan, visits and locker"));
}

#[test]
fn overlapping_findings_are_merged_but_all_reach_the_result() {
    let mut run = members();
    let findings = &mut run.exploration.as_mut().unwrap().findings;
    let weaker = |name: &str| finding(name, &[("a", 0.3), ("b", 0.2)]);
    findings.push(Finding { overlaps: Some(vec!["plan".into()]), ..weaker("fee") });
    findings.extend(["c", "d", "e", "f"].map(weaker));
    let written = write(&run);
    assert_eq!(written.markdown.matches("*Confirmed*").count(), 5);
    assert!(written.markdown.contains("same pattern shows in fee.") && written.markdown.contains("smaller:** f."));
    assert_eq!(written.analysis.findings.len(), 7);
}

#[test]
fn the_first_screen_holds_the_leak_the_gravest_caveat_and_the_approvers_note() {
    let mut run = members();
    run.cleaned.columns[2].role = Role::Leak;
    run.feedback = from(json!([
        {"kind": "leak", "raised_by": "explore", "columns": ["locker"], "evidence": "It is filled in afterwards. In a trial.",
        "fix": {"type": "exclude"}},
        {"kind": "changes_requested", "raised_by": "publish", "columns": [], "evidence": "Shorter, please",
        "fix": {"type": "reconsider"}},
    ]));
    let few = Caveat::general(CaveatKind::SmallSample, "Few rows.");
    run.plan.caveats = vec![Caveat::general(CaveatKind::Imbalance, "Uneven."), few.clone()];
    run.cleaned.caveats = vec![few, Caveat::new(CaveatKind::Leakage, ["locker"], "locker was removed.")];
    let written = write(&run);
    let first_screen = written.markdown.split("## Findings").next().unwrap();
    for text in ["locker gives the answer away", "Few rows.", "Shorter, please"] {
        assert!(first_screen.contains(text), "{text}");
    }
    assert!(!first_screen.contains("In a trial"));
    let kinds: Vec<_> = written.analysis.caveats.iter().map(|caveat| caveat.kind).collect();
    assert_eq!(kinds, [CaveatKind::Leakage, CaveatKind::SmallSample, CaveatKind::Imbalance, CaveatKind::Assumption]);
}

#[test]
fn a_missing_stage_is_explained_by_its_failure() {
    let mut run = Sources { modeled: None, ..members() };
    run.history = from(json!([{
        "stage": "model", "attempt": 1, "proposer": "playbook", "usage": {"llm_calls": 0, "executions": 0,
        "cost_usd": 0.0},
        "outcome": {"type": "failed", "failure": {"code": "deadline"}},
    }]));
    let written = write(&run);
    assert!(written.answer().trust.contains("Model building did not finish: it ran past its deadline."));
    assert_eq!(written.analysis.model, None);
}

#[test]
fn without_exploration_the_verdict_is_capped_and_leaks_are_called_unchecked() {
    let trust = write(&Sources { exploration: None, ..members() }).answer().trust.clone();
    assert!(trust.starts_with("The score may be too good") && trust.contains("not checked for leaks"), "{trust}");
}

#[test]
fn a_models_unchecked_text_is_never_printed() {
    let (mut run, lie, code) = (members(), "Sales rose 4321.9%", Digest::of("code"));
    run.spec.model = Some("vendor/name".into());
    let steps = [
        json!({"name": "recipe", "proposer": "model", "rejection": lie}),
        json!({"name": "recipe", "proposer": "playbook"}),
    ];
    run.steps = steps.map(|step| (Stage::Clean, from(step))).into();
    run.modeled
        .as_mut()
        .unwrap()
        .candidates
        .push(from(json!({"name": lie, "proposer": "model", "code": code, "failure": lie})));
    run.figures = from(
        json!([{"label": lie, "kind": "amount", "values": [{"value": 7.25}], "rows": 9, "training_only": true, "code": code}]),
    );
    run.code.insert(code, "median(visits) < 9".into());
    let written = write(&run);
    assert!(!written.everything().contains("4321"));
    assert!(written.answer().trust.contains("None of the proposals of the language model vendor/name was used"));
    assert!(written.markdown.contains("| clean | recipe | playbook, which took over | 1 |"));
    assert!(written.markdown.contains("median(visits) &lt; 9"));
    assert_eq!(written.analysis.findings.last().unwrap().status, FindingStatus::Descriptive);
}

#[test]
fn undrawn_charts_become_tables_with_a_caveat() {
    let written = write_with(&members(), None);
    assert!(written.html.contains("200 of 400") && !written.html.contains("<svg"));
    assert!(written.analysis.caveats[0].text.contains("charts could not be drawn"));
}

proptest! {
    #![proptest_config(super::seeded(24))]

    #[test]
    fn any_name_and_label_stay_text(
        task in prop::sample::select(&TASKS[..]),
        name in r"[\PC\n]{0,12}",
        label in r"[\PC|\n]{0,12}",
    ) {
        let planted = format!("<x-planted a=\"'>{SIGNATURE_SLOT}|{{data.rows}}");
        let mut run = sources(task, &format!("{name}{planted}"), &format!("{label}{planted}"));
        run.spec.goal = planted;
        let (written, plain) = (write(&run), write(&sources(task, "plan", "Basic")));
        for page in [&written.html, &written.markdown] {
            prop_assert_eq!(page.matches(SIGNATURE_SLOT).count(), 1);
            prop_assert!(!page.contains("<x-planted") && page.contains("{data.rows}"), "{}", page);
        }
        // A name's digits may be set apart, or taken for a number.
        let inline = Regex::new(r#"</?bdi>|<a class="fact"[^<>]*>|</a>"#).unwrap();
        let marks = |html: &str| inline.replace_all(html.split(r#"<section id="evidence">"#).next().unwrap(), "").matches(['<', '"']).count();
        prop_assert_eq!(marks(&written.html), marks(&plain.html));
        let shape = |page: &str| {
            let page = page.split("\n## Evidence\n").next().unwrap();
            (page.lines().count(), page.replace(r"\\", "").replace(r"\|", "").matches('|').count())
        };
        prop_assert_eq!(shape(&written.markdown), shape(&plain.markdown));
    }
}
