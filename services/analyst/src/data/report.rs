//! A run as tables: its cleaned rows, its scores and its findings.

use assay_contracts::caveat::Caveat;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::conversation::RunOutputs;
use assay_contracts::plan::Role;
use assay_contracts::reading::{DecimalMark, ReadOptions};
use assay_contracts::report::Draft;
use assay_contracts::result::{Analysis, FindingLine, ModelLine};
use assay_contracts::spec::{NamedDataset, RunSpec};
use assay_contracts::wording::word;
use assay_table::{Frame, Result};

use super::files::{ColumnNotes, Notes, Shelf, Shelved, read_table};
use crate::work::{Outcome, Work};

const EXPORTS: [(&str, &str); 4] = [
    ("scored", "each row's out-of-fold prediction, and its main reasons"),
    ("forecast", "the forecast for each period, with its interval"),
    ("segments", "each row's segment"),
    ("breakdown", "the amount that each group contributes"),
];
const FINDINGS: &str = "the report's findings. Only those with the status 'confirmed' passed a statistical test";
const SCORES: &str = "how the report's model did on held-back rows, against a baseline that uses no input";
const IMPORTANCE: &str = "the share of the model's skill that each input column carries";
const CAVEATS: &str = "the report's caveats, gravest first";

pub async fn read(work: &Work<'_>, outputs: &RunOutputs) -> Outcome<Shelf> {
    let (spec, cleaned): (RunSpec, Cleaned) =
        (work.artifacts.get_json(&outputs.spec).await?, work.artifacts.get_json(&outputs.cleaned).await?);
    let draft: Option<Draft> = match &outputs.draft {
        Some(draft) => Some(work.artifacts.get_json(draft).await?),
        None => None,
    };
    let columns = draft.as_ref().map_or(&cleaned.columns, |draft| &draft.analysis.columns);
    let mut notes = described("every row of the analysed file, after cleaning", &[]);
    for column in columns {
        let leak = format!("The run found that {:?} gives the outcome away, and left it out.", column.name);
        let own = ColumnNotes {
            about: (column.role != Role::Feature).then(|| format!("its role in the analysis: {}", word(column.role))),
            caveats: Vec::from_iter((column.role == Role::Leak).then_some(leak)),
            is_personal: (column.role == Role::Personal).then_some(true),
        };
        notes.columns.insert(column.name.clone(), own);
    }
    let tables = vec![Shelved { name: "cleaned".to_owned(), parquet: cleaned.tables.export.clone(), notes }];
    let mut shelf = Shelf { tables, caveats: Vec::new(), goal: Some(spec.goal) };
    let Some(Draft { analysis, attachments, .. }) = draft else { return Ok(shelf) };

    for (name, about) in EXPORTS {
        let Some(dataset) = attachments.get(&format!("{name}.csv")).cloned() else { continue };
        let (table, read) = read_table(work, &NamedDataset { dataset, name: name.to_owned() }, own_csv()).await?;
        shelf.add(work, name, table, Notes { columns: read.columns, ..described(about, &analysis.caveats) }).await?;
    }
    for (name, about, table) in summaries(&analysis)? {
        shelf.add(work, name, table, described(about, &analysis.caveats)).await?;
    }
    Ok(shelf)
}

/// Assay wrote these files, so nothing about them need be guessed.
fn own_csv() -> ReadOptions {
    ReadOptions {
        delimiter: Some(",".to_owned()),
        skip_lines: Some(0),
        header_lines: Some(1),
        footer_lines: Some(0),
        decimal: Some(DecimalMark::Point),
        ..ReadOptions::default()
    }
}

/// A result that rests on the analysis carries its gravest caveat.
fn described(about: &str, caveats: &[Caveat]) -> Notes {
    let gravest = caveats.first().map(|caveat| format!("Among the report's caveats: {}", caveat.text));
    Notes { about: Some(about.to_owned()), caveats: Vec::from_iter(gravest), ..Notes::default() }
}

fn each<T, U>(items: &[T], cell: impl Fn(&T) -> U) -> Vec<U> {
    items.iter().map(cell).collect()
}

fn summaries(analysis: &Analysis) -> Result<Vec<(&'static str, &'static str, Frame)>> {
    let caveats = Frame::new()
        .with("kind", each(&analysis.caveats, |caveat| word(caveat.kind)))?
        .with("about_columns", each(&analysis.caveats, |caveat| caveat.columns.join(", ")))?
        .with("caveat", each(&analysis.caveats, |caveat| caveat.text.clone()))?;
    let mut tables = vec![("findings", FINDINGS, findings(&analysis.findings)?), ("caveats", CAVEATS, caveats)];
    if let Some(model) = &analysis.model {
        tables.push(("scores", SCORES, scores(model)?));
        let inputs = model.details.as_ref().map_or(&[][..], |details| &details.importance);
        let importance = Frame::new()
            .with("input", each(inputs, |input| input.column.clone()))?
            .with("share", each(inputs, |input| input.share))?
            .with("prediction_as_it_rises", each(inputs, |input| input.direction.as_ref().map(word)))?;
        tables.push(("importance", IMPORTANCE, importance));
    }
    Ok(tables)
}

fn findings(all: &[FindingLine]) -> Result<Frame> {
    Frame::new()
        .with("finding", each(all, |finding| finding.text.clone()))?
        .with("about_columns", each(all, |finding| finding.columns.join(", ")))?
        .with("status", each(all, |finding| word(finding.status)))?
        .with("effect", each(all, |finding| finding.effect))?
        .with("effect_low", each(all, |finding| finding.interval.map(|[low, _]| low)))?
        .with("effect_high", each(all, |finding| finding.interval.map(|[_, high]| high)))?
        .with("row_count", each(all, |finding| finding.rows as i64))
}

fn scores(model: &ModelLine) -> Result<Frame> {
    Frame::new()
        .with("metric", vec![word(model.metric)])?
        .with("model_score", vec![model.holdout])?
        .with("baseline_score", vec![model.baseline])?
        .with("beats_baseline", vec![model.beats_baseline])?
        .with("split", vec![word(model.split)])?
        .with("inputs", vec![model.inputs.join(", ")])
}
