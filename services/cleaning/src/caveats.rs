//! What a reader should know about the data.

use std::collections::BTreeSet;

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::cleaning::{CleanColumn, Doubt};
use assay_contracts::plan::Role;
use assay_contracts::profile::Profile;
use assay_contracts::record::Proposer;
use assay_table::{counted, thousands};

use crate::changes::{ChangeLog, Rule};
use crate::listed;
use crate::roles::is_input;

/// An input with at least this share of gaps is worth a warning.
const NOTABLE_GAPS: f64 = 0.05;

/// `columns` is in the profile's order.
pub(crate) fn about_data(profile: &Profile, columns: &[CleanColumn], log: &ChangeLog) -> Vec<Caveat> {
    let is_used = |column: &&CleanColumn| is_input(column.role) || column.role == Role::Target;
    let mut caveats = Vec::new();
    caveats.extend(unlabelled(profile.rows, columns));
    caveats.extend(gaps(profile.rows, columns));
    caveats.extend(unreadable(columns.iter().filter(is_used), log));
    if !profile.notes.is_empty() {
        let text = format!("The file was not a plain table. {}", profile.notes.join(" "));
        caveats.push(Caveat::general(CaveatKind::DataQuality, text));
    }
    let personal = |has_role: fn(Role) -> bool| {
        let found = profile.columns.iter().zip(columns).filter(|(_, column)| has_role(column.role));
        found.filter_map(|(found, _)| Some((&found.name, found.personal?.noun()))).collect::<Vec<_>>()
    };
    let outcomes = [
        (
            personal(|role| !is_input(role) && role != Role::Target),
            "It was kept out of the analysis and the report, but the run's data files still hold it.",
        ),
        (personal(is_input), "What was found was replaced by numbered tokens before the analysis; detection can miss."),
        (
            personal(|role| role == Role::Target),
            "It was used because of --include, so the report may show it and a language model may have seen it.",
        ),
    ];
    for (found, outcome) in outcomes.into_iter().filter(|(found, _)| !found.is_empty()) {
        let places = listed(found.iter().map(|(name, noun)| format!("\"{name}\" ({noun})")));
        let text = format!("There seems to be personal data in {places}. {outcome}");
        caveats.push(Caveat::new(CaveatKind::PersonalData, found.iter().map(|(name, _)| *name), text));
    }
    for (found, _) in profile.columns.iter().zip(columns).filter(|(_, column)| is_used(column)) {
        caveats.extend(found.assumptions.iter().map(|text| Caveat::new(CaveatKind::Assumption, [&found.name], text)));
    }
    caveats
}

pub(crate) fn rewritten_by(proposer: Proposer, columns: &[String], log: &ChangeLog) -> Option<Caveat> {
    let counts = columns.iter().map(|name| (name, log.count(name, Rule::Blanked) + log.count(name, Rule::Corrected)));
    let found: Vec<_> = counts.filter(|(_, cells)| *cells > 0).collect();
    let places = listed(found.iter().map(|(name, cells)| format!("{} of \"{name}\"", counted(*cells, "cell"))));
    let whose = if proposer == Proposer::Person { "The edited" } else { "A language model's" };
    let text = format!(
        "{whose} cleaning blanked or rewrote {places}. Nothing checked that those values were wrong, and \
         the findings and the model rest on the result."
    );
    (!found.is_empty()).then(|| Caveat::new(CaveatKind::DataQuality, found.iter().map(|(name, _)| *name), text))
}

/// `doubts` are about numbers and dates that may stand for "missing".
pub(crate) fn possible_placeholders(doubts: &[Doubt]) -> Option<Caveat> {
    let places = listed(doubts.iter().map(|doubt| format!("\"{}\" ({})", doubt.column, counted(doubt.cells, "cell"))));
    let text = format!(
        "A value that stands apart from the rest, such as zero, recurs in {places}. It may mean missing, but could be \
         real, so it was kept. If it means missing, what is said about these columns is distorted: empty those cells \
         and run again."
    );
    let columns = BTreeSet::from_iter(doubts.iter().map(|doubt| &doubt.column));
    (!doubts.is_empty()).then(|| Caveat::new(CaveatKind::DataQuality, columns, text))
}

fn unlabelled(rows: u64, columns: &[CleanColumn]) -> Option<Caveat> {
    let target = columns.iter().find(|column| column.role == Role::Target && column.missing > 0)?;
    let text = format!(
        "\"{}\" has no value in {} of {}. They played no part in the findings or the model's score, which may not \
         hold for them.",
        target.name,
        thousands(target.missing),
        counted(rows, "row")
    );
    Some(Caveat::new(CaveatKind::MissingValues, [&target.name], text))
}

fn gaps(rows: u64, columns: &[CleanColumn]) -> Option<Caveat> {
    let is_notable =
        |column: &&CleanColumn| is_input(column.role) && column.missing as f64 >= NOTABLE_GAPS * rows as f64;
    let mut gappy: Vec<&CleanColumn> = columns.iter().filter(is_notable).collect();
    gappy.sort_by_key(|column| std::cmp::Reverse(column.missing));
    let places = listed(gappy.iter().map(|column| format!("\"{}\" ({})", column.name, thousands(column.missing))));
    let text = format!(
        "Of {}, many have no value in {places}. What is said about such a column rests on the rows that have one, and \
         they may not be typical.",
        counted(rows, "row")
    );
    (!gappy.is_empty()).then(|| Caveat::new(CaveatKind::MissingValues, gappy.iter().map(|column| &column.name), text))
}

fn unreadable<'a>(columns: impl Iterator<Item = &'a CleanColumn>, log: &ChangeLog) -> Option<Caveat> {
    let counts = columns.map(|column| (&column.name, log.count(&column.name, Rule::Unreadable)));
    let found: Vec<_> = counts.filter(|(_, cells)| *cells > 0).collect();
    let places = listed(found.iter().map(|(name, cells)| format!("{} of \"{name}\"", counted(*cells, "cell"))));
    let text =
        format!("Text that does not fit the column's type was read as missing in {places}, so what it said is lost.");
    (!found.is_empty()).then(|| Caveat::new(CaveatKind::DataQuality, found.iter().map(|(name, _)| *name), text))
}
