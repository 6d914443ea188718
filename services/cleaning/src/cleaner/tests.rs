//! Everything in the stage but the sandbox, on a small generated file.

use assay_contracts::caveat::CaveatKind;
use assay_contracts::feedback::{FeedbackKind, Fix};
use assay_contracts::plan::{Metric, Role, Task};
use assay_contracts::profile::{ColumnType, ROW_ID};
use assay_contracts::stage::Stage;
use assay_table::Import;

use super::*;

const ROWS: usize = 100;
const ROLES: [(&str, Role); 6] = [
    ("id", Role::Identifier),
    ("email", Role::Personal),
    ("day", Role::Feature),
    ("fee", Role::Feature),
    ("closed", Role::Feature),
    ("left", Role::Target),
];

fn plan() -> Plan {
    Plan {
        estimate: None,
        remembered: Vec::new(),
        offers: Vec::new(),
        task: Task::Binary,
        target: Some("left".into()),
        positive: Some("Yes".into()),
        metric: Some(Metric::LogLoss),
        horizon: None,
        aggregate: None,
        focus: None,
        segments: None,
        policy: None,
        time: None,
        time_parts: vec![],
        group: None,
        split: SplitKind::Stratified,
        columns: ROLES.map(|(name, role)| PlannedColumn { name: name.into(), role, reason: None }).into(),
        row_noun: "rows".into(),
        joining: None,
        ranks_rows: false,
        unanswered: None,
        assumptions: vec![],
        caveats: vec![],
    }
}

/// One fee in ten is a word. Rows 0 and 1 have no label, row 2 spells its label otherwise, and only late rows say yes.
fn prepare(
    plan: Plan,
    feedback: &[Feedback],
    options: RunOptions,
    previous: Option<&Work>,
) -> Result<Work, StageError> {
    let row = |n: usize| {
        let fee = if n % 10 == 5 { "waived".to_owned() } else { format!("{n}.5") };
        let left = ["", "N/A", " no"].get(n).unwrap_or(if n >= 85 { &"Yes" } else { &"No" });
        format!("{n},m{n}@post.example,{}-01-01,{fee},{},{left}\n", 1900 + n, n % 2)
    };
    let folder = tempfile::tempdir().unwrap();
    let (file, raw) = (folder.path().join("in.csv"), folder.path().join("raw"));
    std::fs::write(&file, format!("id,email,day,fee,closed,left\n{}", (0..ROWS).map(row).collect::<String>())).unwrap();
    let profile = Import { path: &file, name: "in.csv", options: &Default::default(), known: &Default::default() }
        .write_raw(&raw)
        .unwrap();
    let previous = previous.map(|work| (work.split.kind, work.split.assignment.clone()));
    Work::prepare(&Frame::read(raw).unwrap(), profile, plan, feedback, &options, previous)
}

fn plain() -> Work {
    prepare(plan(), &[], RunOptions::default(), None).unwrap()
}

fn conclude(work: Work) -> Cleaned {
    let digest = || Digest::of("");
    let [train, holdout_inputs, holdout_labels, labelled, unlabelled, export] = [(); 6].map(|()| digest());
    let tables =
        Tables { train, train_before_recipe: None, holdout_inputs, holdout_labels, labelled, unlabelled, export };
    work.conclude(digest(), tables, Recipe::new(digest(), digest()), digest()).unwrap()
}

fn feedback(kind: FeedbackKind, column: &str, fix: Fix) -> Feedback {
    Feedback { kind, raised_by: Stage::Explore, columns: vec![column.into()], evidence: "It was seen.".into(), fix }
}

#[test]
fn each_table_has_its_own_rows_and_columns() {
    let frames = plain().tables().unwrap();
    assert_eq!(frames.train.names(), [ROW_ID, "day", "fee", "closed", "left", FOLD]);
    assert_eq!(frames.holdout_inputs.names(), [ROW_ID, "day", "fee", "closed"]);
    assert_eq!(frames.holdout_labels.names(), [ROW_ID, "left"]);
    assert_eq!(frames.holdout_labels.row_ids().unwrap(), frames.holdout_inputs.row_ids().unwrap());
    assert_eq!(frames.unlabelled.row_ids().unwrap(), [0, 1]);
    assert_eq!((frames.train.len(), frames.holdout_inputs.len(), frames.labelled.len()), (78, 20, 98));
    assert_eq!((frames.export.names(), frames.export.len()), (ROLES.map(|(name, _)| name).to_vec(), ROWS));
}

#[test]
fn the_recipe_is_fitted_without_the_target_held_back_rows_or_personal_data() {
    let mut plan = plan();
    plan.columns[1].role = Role::Feature;
    let work = prepare(plan, &[], RunOptions::default(), None).unwrap();
    let (training, others) = work.recipe_tables().unwrap();
    assert_eq!(training.names(), [ROW_ID, "day", "fee", "closed"]);
    assert_eq!(training.names(), others.names());
    assert_eq!(training.row_ids().unwrap(), work.tables().unwrap().train.row_ids().unwrap());
}

#[test]
fn the_target_is_normalised_and_the_gaps_are_disclosed() {
    let cleaned = conclude(plain());
    assert_eq!(cleaned.classes, ["No", "Yes"]);
    let repairs: Vec<_> = cleaned.repairs.iter().map(|repair| (repair.column.as_str(), repair.cells)).collect();
    assert_eq!(repairs, [("left", 1), ("left", 1)]);
    let kinds: Vec<_> = cleaned.caveats.iter().map(|caveat| caveat.kind).collect();
    assert_eq!(kinds, [CaveatKind::MissingValues, CaveatKind::PersonalData]);
}

#[test]
fn feedback_retypes_and_removes_leaks_on_the_same_split() {
    let first = plain();
    assert_eq!(first.typed.kinds["fee"], ColumnType::Text);
    let feedback = [
        feedback(FeedbackKind::WrongType, "fee", Fix::Retype { to: ColumnType::Float }),
        feedback(FeedbackKind::Leak, "closed", Fix::Exclude),
    ];
    let second = prepare(plan(), &feedback, RunOptions { seed: 9, ..RunOptions::default() }, Some(&first)).unwrap();
    assert_eq!(second.split.assignment, first.split.assignment);
    assert!(!second.tables().unwrap().train.has("closed"));
    let cleaned = conclude(second);
    assert_eq!(
        (cleaned.columns[3].kind, cleaned.columns[3].missing, cleaned.repairs[0].cells),
        (ColumnType::Float, 10, 10)
    );
    assert_eq!((cleaned.columns[4].role, cleaned.caveats[0].kind), (Role::Leak, CaveatKind::Leakage));
    assert!(cleaned.caveats[0].text.contains("--include \"closed\""));
}

#[test]
fn include_keeps_a_leak_with_a_warning() {
    let options = RunOptions { include: vec!["closed".into()], ..RunOptions::default() };
    let cleaned =
        conclude(prepare(plan(), &[feedback(FeedbackKind::Leak, "closed", Fix::Exclude)], options, None).unwrap());
    assert_eq!((cleaned.columns[4].role, cleaned.caveats[0].kind), (Role::Feature, CaveatKind::Leakage));
}

#[test]
fn a_split_that_cannot_work_is_replaced_if_guessed_and_refused_if_asked_for() {
    let by_time = || Plan { split: SplitKind::Time, time: Some("day".into()), ..plan() };
    let guessed = prepare(by_time(), &[], RunOptions::default(), None).unwrap();
    assert_eq!((guessed.split.kind, guessed.split.caveats[0].kind), (SplitKind::Stratified, CaveatKind::Sampling));
    let asked = prepare(by_time(), &[], RunOptions { time: Some("day".into()), ..RunOptions::default() }, None);
    assert!(matches!(asked, Err(StageError::BadInput(text)) if text.contains("--time")));
}
