//! The sentences that say what joining did, and what it puts at risk.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::joining::{Join, JoinKind, Joining};
use assay_contracts::profile::{Hint, Profile};

use super::design::MAX_MEASURES;
use super::links::Links;
use super::table::Table;
use super::view::MAX_DEPTH;
use crate::counted;

/// A lower match rate is a caveat.
const GOOD_MATCH: f64 = 0.9;

/// `"a", "b" and 3 more`.
pub(super) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 8;
    let mut items: Vec<String> = names.into_iter().map(|name| format!("\"{name}\"")).collect();
    if items.len() > SHOWN + 1 {
        let more = items.split_off(SHOWN).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, first)) if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

pub(super) fn stacked(table: &Table) -> Option<String> {
    let (column, parts) = (table.part_column()?, listed(table.parts.iter().map(String::as_str)));
    Some(format!(
        "{parts} have the same columns, or nearly, so they are stacked as \"{}\" ({}); \"{column}\" says where each row \
         is from (override: name one file, or one --sheet).",
        table.name,
        counted(table.profile.rows, "row"),
    ))
}

pub(super) fn truncated(join: &Join) -> String {
    format!(
        "\"{}\" allows {} summaries, and the first {MAX_MEASURES} are kept: counts, totals and averages before shares \
         and extremes.",
        join.table,
        join.columns.len()
    )
}

pub(super) fn unlinked(tables: &[Table], links: &Links, used: &[usize], at: usize) -> String {
    let (name, base) = (&tables[at].name, &tables[used[0]].name);
    if links.found.iter().filter_map(|link| link.from(at)).any(|link| used.contains(&link.tables[1])) {
        return format!(
            "\"{name}\" is left out: it is more than {MAX_DEPTH} links from \"{base}\" (override: --rows-of a nearer table)."
        );
    }
    let near = links.declined.iter().filter_map(|(link, why)| Some((link.from(at)?, why)));
    match near.into_iter().find(|(link, _)| used.contains(&link.tables[1])) {
        Some((link, why)) => {
            let (own, other) =
                (&link.keys[0].column, format!("{}.{}", tables[link.tables[1]].name, link.keys[0].other));
            format!(
                "\"{name}\" is left out: no key links it to \"{base}\". {name}.{own} and {other} were not joined, because \
                 {why} (override: --join \"{other}={name}.{own}\")."
            )
        }
        None => format!(
            "\"{name}\" is left out: no key links it to \"{base}\" (override: --join \"{base}.COLUMN={name}.COLUMN\")."
        ),
    }
}

pub(super) fn unused_file(note: &str) -> Caveat {
    Caveat::general(CaveatKind::DataQuality, format!("A file that was named is not in the analysis. {note}"))
}

pub(super) fn conflicts(join: &Join, conflicts: &[(String, u64)]) -> Option<Caveat> {
    let keys = conflicts.iter().map(|(_, keys)| *keys).max()?;
    let names = || conflicts.iter().map(|(name, _)| name.as_str());
    let text = format!(
        "\"{}\" has rows that share a key but disagree on {} (up to {} in a column). Those cells were left missing; \
         keep one row for each key to use them.",
        join.table,
        listed(names()),
        counted(keys, "key"),
    );
    Some(Caveat::new(CaveatKind::DataQuality, names(), text))
}

/// Rows of the analysed side that find nothing, or rows of a list or a history that belong to nothing.
fn poor_match(join: &Join) -> Option<String> {
    let (into, table, key) = (&join.into, &join.table, join.key_text());
    if join.kind == JoinKind::Lookup && join.matched.rate() < GOOD_MATCH {
        Some(format!(
            "Only {} rows of \"{into}\" have a match in \"{table}\" by {key}, so its columns are missing for the rest.",
            join.matched.text()
        ))
    } else if join.kind != JoinKind::Lookup && join.used.rate().max(join.matched.rate()) < GOOD_MATCH {
        Some(format!(
            "Only {} rows of \"{table}\" have a match in \"{into}\" by {key}. If keys are spelled differently, rows of \
             \"{into}\" wrongly count as having none.",
            join.used.text()
        ))
    } else {
        None
    }
}

pub(super) fn risks(joining: &Joining, profile: &Profile) -> Vec<Caveat> {
    let mut caveats = Vec::new();
    for join in &joining.joins {
        let comes_from = |name: &&str| joining.trail(name).iter().any(|(step, _)| std::ptr::eq(*step, join));
        let columns: Vec<&str> = profile.columns.iter().map(|column| column.name.as_str()).filter(comes_from).collect();
        let Join { into, table, .. } = join;
        if let Some(text) = poor_match(join) {
            let text = format!("{text} Check the key (override: --join).");
            caveats.push(Caveat::new(CaveatKind::DataQuality, columns.clone(), text));
        }
        if let (Some(date), None, false) = (&join.dated_by, &join.before, columns.is_empty()) {
            let text = format!(
                "All rows of \"{table}\" are summarised, whatever their \"{date}\". If some came after the outcome, {} \
                 can give it away, and the scores are too good (to count only earlier rows: --join \
                 \"{table}.{date}<{into}.DATE\").",
                listed(columns.iter().copied())
            );
            caveats.push(Caveat::new(CaveatKind::Leakage, columns, text));
        }
        let is_key = |name: &String| *into == joining.rows_of && join.keys.iter().any(|key| key.column == *name);
        let hidden = profile.columns.iter().filter(|column| column.personal.is_some() && column.has(Hint::Entity));
        for name in hidden.map(|column| &column.name).filter(|name| is_key(name)) {
            let text = format!(
                "Rows that share \"{name}\" share the columns of \"{table}\", but it is personal data, so by default the \
                 split does not keep them together and the scores may be too good (override: --group \"{name}\" \
                 --include \"{name}\")."
            );
            caveats.push(Caveat::new(CaveatKind::Sampling, [name], text));
        }
    }
    caveats
}
