//! A run's answer in a few lines, and what to do next.

use std::path::Path;

use assay_contracts::control::RunStatus;
use assay_contracts::plan::Question;
use assay_contracts::result::RunResult;
use console::{Term, measure_text_width, style};

use super::plain;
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
    if let Some(folder) = folder {
        let kind = if result.status == RunStatus::Published { "Report" } else { "Draft" };
        lines.push(format!("\n{kind}: {}", style(plain(folder.join(REPORT).display())).underlined()));
    }
    lines.join("\n") + "\n"
}

pub fn question(question: &Question) -> String {
    let options = question.options.iter().zip(1..).map(|(option, number)| format!("  {number}. {}\n", plain(option)));
    format!("\n{}\n{}", wrap(&question.text, ""), options.collect::<String>())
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
        (RunStatus::Failed, ..) => format!("Run {run} failed: {}", plain(result.error.as_deref().unwrap_or_default())),
        (status, ..) => format!("Run {run} is {status}."),
    }
}

fn wrap(text: &str, indent: &str) -> String {
    let width = Term::stdout().size_checked().map_or(WIDEST, |(_, columns)| usize::from(columns).min(WIDEST));
    let mut lines = vec![String::new()];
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
