//! An evaluation as a person reads it: a line for each case, what to look at, and the verdict.

use std::collections::BTreeMap;

use anyhow::Result;
use assay_contracts::answer::amount;
use assay_contracts::wording::counted;
use assay_evaluation::{CaseRecord, Change, Evaluation, Measure, Sample, Shift, Status, Verdict};
use console::{style, truncate_str};

use super::{plain, print_rows, word};

/// Each with its decimals. One that no case has is left out.
const COLUMNS: [(&str, Measure, usize); 7] = [
    ("Error", Measure::Error, 2),
    ("Steps", Measure::Steps, 0),
    ("Rejected", Measure::Rejections, 0),
    ("Fallbacks", Measure::Fallbacks, 0),
    ("Judge", Measure::Judge, 1),
    ("Cost $", Measure::CostUsd, 3),
    ("Seconds", Measure::Seconds, 0),
];
/// The whole of a longer one is in `--json`.
const LONGEST_LINE: usize = 300;
/// A remark on prose that the judge found usable is not worth a line.
const USABLE_PROSE: f64 = 3.0;

pub fn opening(cases: usize, repeat: u32, model: Option<&str>, max_cost: Option<f64>) -> String {
    let times = if repeat > 1 { format!(", {repeat} times each,") } else { String::new() };
    let by = match (model, max_cost) {
        (None, _) => "the built-in playbooks".to_owned(),
        (Some(model), Some(cap)) => format!("{model}, for at most {}", dollars(cap)),
        (Some(model), None) => format!("{model}, and no cap on cost (--max-cost sets one)"),
    };
    format!("Evaluating {}{times} with {by}.", counted(cases as u64, "case"))
}

pub fn print(evaluation: &Evaluation, has_baseline: bool) -> Result<()> {
    let cases = &evaluation.cases;
    let is_measured = |measure| cases.iter().any(|case| case.sample(measure).is_some());
    let columns = Vec::from_iter(COLUMNS.into_iter().filter(|(_, measure, _)| is_measured(*measure)));
    let header = Vec::from_iter(["Case", "Result", "Checks"].into_iter().chain(columns.iter().map(|column| column.0)));
    let row = |case: &CaseRecord| {
        let (passed, all) = (case.checks().filter(|check| check.fault.is_none()).count(), case.checks().count());
        let checks = if all == 0 { String::new() } else { format!("{passed}/{all}") };
        let measures = columns.iter().map(|&(_, measure, decimals)| {
            case.sample(measure).map(|sample| with_spread(sample, decimals)).unwrap_or_default()
        });
        [case.name.clone(), result(case).to_owned(), checks].into_iter().chain(measures).collect()
    };
    super::print("")?;
    print_rows(&header, cases.iter().map(row))?;
    if is_measured(Measure::Error) {
        super::print(style("Error is on held-back rows: 0 is perfect, and 1 is no better than a naive guess.").dim())?;
    }
    for case in cases {
        let lines = remarks(case);
        if !lines.is_empty() {
            let about = if case.about.is_empty() { String::new() } else { format!(" ({})", line(&case.about)) };
            super::print(format_args!("\n{}{about}", style(line(&case.name)).bold()))?;
            lines.iter().try_for_each(|text| super::print(format_args!("  {}", line(text))))?;
        }
    }
    super::print("")?;
    evaluation.notes.iter().try_for_each(|note| super::print(line(note)))?;
    super::print(verdict(evaluation, has_baseline))
}

fn result(case: &CaseRecord) -> &'static str {
    match case.status {
        Status::Failed => "FAILED",
        Status::Regressed => "REGRESSED",
        Status::OutOfMoney if case.trials.is_empty() => "not run",
        Status::OutOfMoney => "partly run",
        Status::NeedsModel => "not run",
        Status::Passed => "passed",
    }
}

fn remarks(case: &CaseRecord) -> Vec<String> {
    let mut faults = BTreeMap::<_, Vec<_>>::new();
    for check in case.checks() {
        check.fault.iter().for_each(|fault| faults.entry((check.name, check.hard)).or_default().push(fault));
    }
    let mut lines = Vec::from_iter(faults.into_iter().map(|((name, is_hard), faults)| {
        let repeats = case.trials.len();
        let times = if repeats > 1 { format!(", in {} of {repeats}", faults.len()) } else { String::new() };
        format!("{} {}{times}: {}", if is_hard { "Failed" } else { "Missed the soft check" }, word(name), faults[0])
    }));
    lines.extend(case.changes.iter().map(|Change { what, before, now, shift }| {
        let shift = match shift {
            Shift::Regression => "Regressed",
            Shift::Worse => "Worse, which decides nothing",
            Shift::Better => "Better",
        };
        format!("{shift}: {what}, from {} to {}", amount(before.mean), amount(now.mean))
    }));
    let poor = case.trials.iter().find(|it| it.measures.get(&Measure::Judge).is_some_and(|it| *it < USABLE_PROSE));
    lines.extend(poor.and_then(|trial| trial.remark.as_ref()).map(|remark| format!("The judge says: {remark}")));
    lines.extend(case.trials.iter().find_map(|it| it.kept.as_ref()).map(|kept| format!("Look in {}", kept.display())));
    lines
}

fn verdict(evaluation: &Evaluation, has_baseline: bool) -> String {
    let count = |status| evaluation.cases.iter().filter(|case| case.status == status).count();
    let counts = [
        (Status::Failed, "failed"),
        (Status::Regressed, "regressed"),
        (Status::Passed, "passed"),
        (Status::OutOfMoney, "stopped by --max-cost"),
        (Status::NeedsModel, "not run without a --model"),
    ];
    let counts = counts.into_iter().filter(|(status, _)| count(*status) > 0);
    let counts = Vec::from_iter(counts.map(|(status, words)| format!("{} {words}", count(status)))).join(", ");
    let name = style(word(evaluation.verdict).to_uppercase()).bold();
    let (name, since) = match evaluation.verdict {
        Verdict::Passed => (name.green(), if has_baseline { "; no regression" } else { "" }),
        Verdict::Incomplete => (name.yellow(), ""),
        Verdict::Failed | Verdict::Regressed => (name.red(), ""),
    };
    let is_paid = evaluation.model.is_some() || evaluation.judge.is_some();
    let cost = if is_paid { format!(" and {}", dollars(evaluation.cost_usd)) } else { String::new() };
    format!("{name}: {counts}{since}. It took {:.0} s{cost}.", evaluation.seconds)
}

/// Why the evaluation did not pass, for the command's error.
pub fn shortfall(evaluation: &Evaluation) -> String {
    let named = |status| {
        let cases = evaluation.cases.iter().filter(|case| case.status == status);
        Vec::from_iter(cases.map(|case| case.name.as_str())).join(", ")
    };
    let [failed, regressed, unpaid] = [Status::Failed, Status::Regressed, Status::OutOfMoney].map(named);
    match evaluation.verdict {
        Verdict::Failed => format!("these cases failed: {failed}"),
        Verdict::Regressed => format!("these cases regressed: {regressed}"),
        _ if !unpaid.is_empty() => format!("the evaluation is incomplete; raise --max-cost to run: {unpaid}"),
        _ => "the evaluation is incomplete: its questions need a language model; name one with --model".to_owned(),
    }
}

fn with_spread(Sample { count, mean, spread }: Sample, decimals: usize) -> String {
    let spread = format!("{spread:.*}", decimals.max(1));
    let is_seen = count > 1 && spread.parse() != Ok(0.0);
    if is_seen { format!("{mean:.*} ±{spread}", decimals.max(1)) } else { format!("{mean:.decimals$}") }
}

fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.1 { format!("${usd:.4}") } else { format!("${usd:.2}") }
}

fn line(text: &str) -> String {
    truncate_str(&plain(text).replace('\n', " "), LONGEST_LINE, "…").into_owned()
}
