//! What a reader should know before using the segments.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::plan::Role;
use assay_contracts::segmentation::Segments;
use assay_contracts::wording::{counted, thousands};

use super::choice::SMALLEST_SHARE;
use super::{FIT_ROWS, SEARCH_ROWS};

const FEW_ROWS: u64 = 100;
/// Below this overlap with its closest match, a segment was not found again.
const DISSOLVED: f64 = 0.6;

pub fn about(found: &Segments, cleaned: &Cleaned, asked: Option<u32>) -> Vec<Caveat> {
    let rows: u64 = found.segments.iter().map(|segment| segment.rows).sum();
    let (grouping, mut caveats) = (found.grouping(), Vec::new());
    let mut add = |kind, text: String| caveats.push(Caveat::general(kind, text));
    if !grouping.distinct {
        let other = if asked.is_some() { " Another number of segments may fit better." } else { "" };
        let text = "The segments are no better separated than slices of a table with no groups in it. Rows on either \
            side of a border are much alike, and other borders would serve as well.";
        add(CaveatKind::NoSkill, format!("{text}{other}"));
    }
    if rows < FEW_ROWS {
        add(
            CaveatKind::SmallSample,
            format!("With only {rows} rows, real groups may be missed, and profiles are rough."),
        );
    }
    for (segment, number) in found.segments.iter().zip(1..) {
        let name = &segment.name;
        if grouping.distinct && segment.stability < DISSOLVED {
            let text = "often splits or merges when the rows are resampled. Do not build plans on it alone.";
            add(CaveatKind::SmallSample, format!("Segment {number} ({name}) {text}"));
        } else if (segment.rows as f64) < SMALLEST_SHARE * rows as f64 {
            let size = counted(segment.rows, "row");
            add(
                CaveatKind::SmallSample,
                format!("Segment {number} ({name}) has only {size}, so it may be too small to use."),
            );
        }
    }
    if let Some(count) = asked.filter(|count| *count as usize != found.segments.len()) {
        add(
            CaveatKind::Incomplete,
            format!("Only {} of the {count} segments asked for have rows.", found.segments.len()),
        );
    }
    if cleaned.split.train_rows > SEARCH_ROWS as u64 {
        let fitted = if rows > FIT_ROWS as u64 { thousands(FIT_ROWS as u64) } else { "all".to_owned() };
        let text = format!(
            "The grouping was chosen on {} random rows, and fitted on {fitted} rows. Sizes and profiles count every \
             row, but a very small group may have been missed.",
            thousands(SEARCH_ROWS as u64)
        );
        add(CaveatKind::Sampling, text);
    }
    let text = "Segments describe which rows are alike in these columns. They do not show that the segments respond \
        differently to anything; only a trial can tell.";
    add(CaveatKind::Assumption, text.to_owned());

    let gappy = cleaned.columns.iter().filter(|column| grouping.columns.contains(&column.name));
    let gappy = Vec::from_iter(gappy.filter(|column| column.kind.is_number() && column.missing * 20 > rows));
    if !gappy.is_empty() {
        let text =
            "A missing number counts as its column's median, so rows with gaps lean towards the middle segments.";
        caveats.push(Caveat::new(CaveatKind::MissingValues, gappy.iter().map(|column| &column.name), text));
    }
    if let Some(group) = cleaned.with_role(Role::Group).next() {
        let name = &group.name;
        let text = format!(
            "Rows were grouped one by one, so one {name} can be in several segments. To segment by {name}, give a \
             table with one row for each."
        );
        caveats.push(Caveat::new(CaveatKind::Assumption, [name], text));
    }
    caveats
}
