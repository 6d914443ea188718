//! A run's answer in a few lines, and what to do next.

use std::path::Path;

use assay_contracts::control::RunStatus;
use assay_contracts::memory::Recalled;
use assay_contracts::oversight::{ApprovalRequest, Pause, Pending};
use assay_contracts::plan::Question;
use assay_contracts::result::RunResult;
use console::{Term, measure_text_width, style};

use super::{minute, plain};
use crate::run_folder::REPORT;

const WIDEST: usize = 100;

pub fn answer(result: &RunResult, folder: Option<&Path>) -> String {
    let Some(answer) = &result.analysis.answer else { return String::new() };
    let mut lines = vec![String::new(), style(wrap(&answer.headline, "")).bold().to_string(), wrap(&answer.trust, "")];
    lines.extend(answer.unanswered.iter().map(|unanswered| wrap(&format!("Not answered: {unanswered}"), "")));
    if !answer.next_steps.is_empty() {
        lines.push(String::new());
        lines.extend(answer.next_steps.iter().map(|step| wrap(&format!("→ {step}"), "  ")));
    }
    if let Some(plan) = &result.analysis.plan {
        lines.extend((!plan.remembered.is_empty()).then(String::new));
        lines.extend(plan.remembered.iter().map(|memory| wrap(&format!("Remembered: {}", memory.words()), "  ")));
        if !plan.offers.is_empty() {
            lines.push(format!(
                "{}To correct this run too: assay fork {} --remembered",
                offers(&plan.offers),
                result.run_id
            ));
        }
    }
    if let Some(folder) = folder {
        let kind = if result.status == RunStatus::Published { "Report" } else { "Draft" };
        lines.push(format!("\n{kind}: {}", style(plain(folder.join(REPORT).display())).underlined()));
    }
    lines.join("\n") + "\n"
}

pub fn offers(offers: &[Recalled]) -> String {
    let lines = offers.iter().map(|offer| wrap_after("  -".to_owned(), &offer.words(), "    ") + "\n");
    format!("\nA file with these columns was corrected before:\n{}", String::from_iter(lines))
}

pub fn question(question: &Question) -> String {
    let options = question.options.iter().zip(1..).map(|(option, number)| format!("  {number}. {}\n", plain(option)));
    format!("\n{}\n{}", wrap(&question.text, ""), options.collect::<String>())
}

/// What is being decided.
pub fn request(ApprovalRequest { summary, question, .. }: &ApprovalRequest) -> String {
    if let Some(asked) = question {
        return self::question(asked);
    }
    let width = summary.facts.iter().map(|fact| fact.label.len()).max().unwrap_or_default();
    let mut lines = vec![String::new(), style(wrap(&summary.title, "")).bold().to_string()];
    for (position, fact) in summary.facts.iter().enumerate() {
        let is_repeat = summary.facts[..position].last().is_some_and(|before| before.label == fact.label);
        let label = if is_repeat { "" } else { &fact.label };
        lines.push(wrap_after(format!("  {label:width$} "), &fact.text, &" ".repeat(width + 4)));
    }
    lines.extend((!summary.caveats.is_empty()).then(|| "Caveats".to_owned()));
    lines.extend(summary.caveats.iter().map(|caveat| wrap_after("  -".to_owned(), caveat, "    ")));
    lines.join("\n") + "\n\n"
}

/// The commands that settle a request, and what stands in their way.
pub fn next_step(request: &ApprovalRequest) -> String {
    let Pending { run, pause, subject, expires_at, .. } = &request.pending;
    let approve = format!("assay approve {run} --saw {}", subject.short());
    let mut lines = vec![match pause {
        None | Some(Pause::Overspend) => format!("Run {run} waits for your answer: assay answer {run} 1"),
        Some(Pause::Report) => format!("Run {run} waits for sign-off: {approve}, or assay reject {run}"),
        Some(pause) => format!(
            "Run {run} waits for approval of its {pause}: {approve}, or assay edit {run}, or assay reject {run}"
        ),
    }];
    lines.extend(request.cannot_approve.iter().map(|why| wrap(&format!("You cannot approve it: {why}."), "")));
    let is_overdue = request.pending.escalated_at.is_some();
    lines.extend(expires_at.filter(|_| is_overdue).map(|at| format!("It is overdue, and expires on {}.", minute(at))));
    lines.join("\n")
}

/// Where the run stands, with the command that moves it on.
pub fn standing(result: &RunResult) -> String {
    let run = &result.run_id;
    match (result.status, &result.signature, &result.question) {
        (RunStatus::Published, Some(signature), _) => {
            let how = if signature.automatic { "signed unread in the name of" } else { "signed by" };
            format!("Run {run} is published, {how} {}.", plain(&signature.by))
        }
        (RunStatus::AwaitingAnswer, _, Some(asked)) => {
            format!("{}Run {run} waits for your answer: assay answer {run} 1", question(asked))
        }
        (RunStatus::AwaitingApproval, ..) => {
            format!("Run {run} waits for sign-off: assay approve {run}, or assay reject {run}")
        }
        (RunStatus::Running, ..) => {
            format!("Run {run} is not finished. If nothing is running it, the command that started it continues it.")
        }
        (RunStatus::Expired, ..) => {
            format!("Run {run} expired before anyone decided; assay fork {run} takes it up again.")
        }
        (RunStatus::Failed, ..) => format!("Run {run} failed: {}", plain(result.error.as_deref().unwrap_or_default())),
        (status, ..) => format!("Run {run} is {status}."),
    }
}

pub(super) fn wrap(text: &str, indent: &str) -> String {
    wrap_after(String::new(), text, indent)
}

fn wrap_after(start: String, text: &str, indent: &str) -> String {
    let width = Term::stdout().size_checked().map_or(WIDEST, |(_, columns)| usize::from(columns).min(WIDEST));
    let mut lines = vec![start];
    for word in plain(text).split_whitespace() {
        let line = lines.last_mut().expect("never empty");
        match line.as_str() {
            "" => line.push_str(word),
            _ if measure_text_width(line) + 1 + measure_text_width(word) > width => {
                lines.push(format!("{indent}{word}"))
            }
            _ => *line += &format!(" {word}"),
        }
    }
    lines.join("\n")
}
