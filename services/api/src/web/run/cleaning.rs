//! What cleaning did: each repair, and every changed cell before and after.

use std::fs::File;

use askama::Template;
use assay_contracts::RunId;
use assay_contracts::cleaning::Cleaned;

use super::changes::{self, Change, Filter, PAGE_SIZE};
use super::{Absence, Heading, Opened};
use crate::web::words::{self, count, counted};
use crate::web::{Asked, Frame, Ids, Page, Visitor, names, render};

#[derive(Template)]
#[template(path = "web/run/cleaning.html")]
struct CleaningPage {
    frame: Frame,
    run: Heading,
    found: Result<Diff, Absence>,
}

struct Diff {
    title: String,
    split: String,
    repairs: Vec<RepairLine>,
    /// Each column, with what was noticed and left as it is.
    remarks: Vec<(String, String)>,
    filter: Filter,
    changes: Vec<Change>,
    range: String,
    earlier: Option<String>,
    later: Option<String>,
    download: String,
}

struct RepairLine {
    column: String,
    rule: String,
    cells: String,
    example: Option<(String, String)>,
    address: String,
}

pub async fn show(visitor: Visitor, Ids(id): Ids<RunId>, Asked(filter): Asked<Filter>) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    let (mut frame, run) = opened.top("Cleaning", "Cleaning").await?;
    let found = match opened.output().await? {
        Some(cleaned) => Ok(diff(&opened, &run.base, cleaned, filter).await?),
        None => Err(opened.absence("The cleaned table", &mut frame)),
    };
    render(&CleaningPage { frame, run, found })
}

async fn diff(opened: &Opened, base: &str, cleaned: Cleaned, filter: Filter) -> Page<Diff> {
    let (log, wanted) = (opened.visitor.caller.artifacts.file(&cleaned.change_log).await?, filter.clone());
    let read = move || anyhow::Ok(changes::page(File::open(&log)?, &wanted)?);
    let (changes, has_more) = tokio::task::spawn_blocking(read).await??;

    let address = |column: &str, rule: &str, from: usize| {
        let from = if from == 0 { String::new() } else { from.to_string() };
        words::address(&format!("{base}/cleaning"), &[("column", column), ("rule", rule), ("from", &from)]) + "#cells"
    };
    let repairs = cleaned.repairs.iter().map(|repair| RepairLine {
        column: repair.column.clone(),
        rule: words::capital(&repair.rule),
        cells: count(repair.cells),
        example: repair.example.clone().map(|one| (one.before.unwrap_or_default(), one.after.unwrap_or_default())),
        address: address(&repair.column, &repair.rule, 0),
    });
    let doubts = cleaned
        .doubts
        .iter()
        .map(|doubt| (doubt.column.clone(), format!("{}: {}", counted(doubt.cells, "doubtful cell"), doubt.reason)));
    let gaps = cleaned.gaps.iter().map(|gaps| {
        (gaps.column.clone(), format!("{}: {}", counted(gaps.cells, "missing cell"), gaps.strategy.words()))
    });
    let (split, from) = (&cleaned.split, filter.from);
    let mut told = format!("All {} were kept.", counted(cleaned.rows_in, "row"));
    if split.holdout_rows > 0 {
        let (held, how) = (count(split.holdout_rows), names::held_back(split.kind));
        told += &format!(" Of those, {held} were held back for testing, {how}, and no repair was learnt from them.");
    }
    Ok(Diff {
        title: match cleaned.repairs.iter().map(|repair| repair.cells).sum() {
            0 => "No cell needed a repair".to_owned(),
            cells => format!("{} to cells", counted(cells, "change")),
        },
        split: told,
        repairs: repairs.collect(),
        remarks: doubts.chain(gaps).collect(),
        range: format!(
            "{} to {}",
            count((from as u64).saturating_add(1)),
            count(from.saturating_add(changes.len()) as u64)
        ),
        earlier: (from > 0).then(|| address(&filter.column, &filter.rule, from.saturating_sub(PAGE_SIZE))),
        later: has_more.then(|| address(&filter.column, &filter.rule, from + PAGE_SIZE)),
        download: format!("{base}/artifacts/{}/download", cleaned.change_log),
        changes,
        filter,
    })
}
