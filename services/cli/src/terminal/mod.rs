//! Everything that a person sees. Results go to standard output; progress and warnings to standard error.

pub mod answer;
mod live;
pub mod scores;
pub mod summary;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use assay_contracts::Millis;
use chrono::{DateTime, Local};
use console::{measure_text_width, style};
use serde::Serialize;

pub use assay_contracts::wording::word;
pub use live::{Live, describe};

/// Text from a dataset or a model must not be able to drive the terminal.
pub fn plain(text: impl Display) -> String {
    text.to_string().chars().map(|c| if c.is_control() && c != '\n' { ' ' } else { c }).collect()
}

/// The end of a traceback is what says something.
pub fn gist(reason: &str, width: usize) -> String {
    console::truncate_str(reason.trim_end().lines().last().unwrap_or_default(), width, "…").into_owned()
}

/// In local time.
pub fn minute(at: Millis) -> String {
    DateTime::from_timestamp_millis(at).unwrap_or_default().with_timezone(&Local).format("%Y-%m-%d %H:%M").to_string()
}

/// A closed pipe means that the reader has enough, as with `| head`.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write the output"))
        }
        _ => Ok(()),
    }
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(document)?)
}

/// The document for a program, or else the words for a person.
pub fn report(is_json: bool, document: &impl Serialize, words: impl Display) -> Result<()> {
    if is_json { print_json(document) } else { print(plain(words)) }
}

/// Columns padded to line up; the first row is the header.
pub fn print_table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Result<()> {
    print_rows(&header, rows.into_iter().map(Vec::from))
}

/// The same, where the columns are not known in advance. Each row is as long as the header.
fn print_rows(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Result<()> {
    let cells = |row: Vec<String>| Vec::from_iter(row.iter().map(|text| plain(text).replace('\n', " ")));
    let rows =
        Vec::from_iter([header.iter().map(|name| name.to_string()).collect()].into_iter().chain(rows).map(cells));
    let width = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
    let widths = Vec::from_iter((0..header.len()).map(width));
    for (number, row) in rows.iter().enumerate() {
        let cells: Vec<_> = row
            .iter()
            .zip(&widths)
            .map(|(text, width)| console::pad_str(text, *width, console::Alignment::Left, None))
            .collect();
        let line = cells.join("  ");
        if number == 0 { print(style(line.trim_end()).bold())? } else { print(line.trim_end())? }
    }
    Ok(())
}

/// Writes text that is already [`plain`] to standard error.
pub fn show(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn note(text: impl Display) {
    show(plain(text));
}

pub fn warning(text: impl Display) {
    show(format_args!("{} {}", style("warning:").for_stderr().yellow().bold(), plain(text)));
}

pub fn error(text: impl Display) {
    show(format_args!("{} {}", style("error:").for_stderr().red().bold(), plain(text)));
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// None at the end of input.
pub async fn ask(prompt: &str) -> Result<Option<String>> {
    let _ = write!(io::stderr(), "{} ", style(prompt).for_stderr().bold());
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next().transpose()).await??;
    Ok(line.map(|line| line.trim().to_owned()))
}
