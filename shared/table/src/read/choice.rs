//! Picks one of a file's tables, and words what was picked and which options had no effect.

use assay_contracts::reading::ReadOptions;

use super::unusable;
use crate::{Error, thousands};

const MAX_LISTED: usize = 12;

/// By exact name, then in any case, then by number from 1.
pub(super) fn find(names: &[String], wanted: &str) -> Option<usize> {
    let folded = |name: &str| name.trim().to_lowercase();
    let numbered = || wanted.trim().parse::<usize>().ok()?.checked_sub(1).filter(|at| *at < names.len());
    (names.iter().position(|name| name == wanted))
        .or_else(|| names.iter().position(|name| folded(name) == folded(wanted)))
        .or_else(numbered)
}

pub(super) fn not_found(noun: &str, names: &[String], wanted: &str) -> Error {
    unusable(format!("has no {noun} \"{wanted}\". Give --sheet one of {}, or its number.", listed(names)))
}

pub(super) fn others(names: &[String], chosen: usize) -> Vec<String> {
    [&names[..chosen], &names[chosen + 1..]].concat()
}

pub(super) fn note(noun: &str, chosen: &str, others: &[String]) -> Option<String> {
    let rest = listed(others);
    (!others.is_empty()).then(|| format!("Read the {noun} \"{chosen}\". The file also has {rest}; --sheet picks one."))
}

pub(super) fn listed(names: &[String]) -> String {
    let mut parts: Vec<String> = names.iter().take(MAX_LISTED).map(|name| format!("\"{name}\"")).collect();
    if names.len() > MAX_LISTED {
        parts.push(format!("{} more", thousands((names.len() - MAX_LISTED) as u64)));
    }
    match parts.split_last() {
        Some((last, first)) if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}

/// Names the options about a file's layout that are set, but are not among the flags that its format `takes`.
pub(super) fn unused(options: &ReadOptions, format: &str, takes: &[&str]) -> Option<String> {
    let set = [
        ("--sheet", options.sheet.is_some()),
        ("--delimiter", options.delimiter.is_some()),
        ("--quote", options.quote.is_some()),
        ("--escape", options.escape.is_some()),
        ("--encoding", options.encoding.is_some()),
        ("--skip-lines", options.skip_lines.is_some()),
        ("--header-lines", options.header_lines.is_some()),
        ("--footer-lines", options.footer_lines.is_some()),
    ];
    let flags: Vec<&str> = set.iter().filter(|(flag, set)| *set && !takes.contains(flag)).map(|set| set.0).collect();
    (!flags.is_empty()).then(|| format!("{} had no effect, because the file is {format}.", flags.join(", ")))
}
