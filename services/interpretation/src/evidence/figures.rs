//! Facts from a language model's descriptive figures. No writer may cite them.

use assay_agent::check_free_text;
use assay_contracts::inquiry::FigureKind;
use assay_contracts::stage::Stage;

use super::{Evidence, Unit, Value};
use crate::format;
use crate::sources::Sources;

pub(super) fn add(evidence: &mut Evidence, sources: &Sources) {
    for (at, figure) in sources.figures.iter().enumerate() {
        let (label, first) = (figure_label(sources, at), &figure.values[0]);
        let (prefix, artifact) = (format!("figure.{}", at + 1), &sources.outputs[&Stage::Explore]);
        let mut entries = evidence.under(&prefix, artifact, first.rows.unwrap_or(figure.rows));
        let about =
            format!("{label} (descriptive: computed by {}'s code, and not tested)", format::author(figure.proposer));
        entries.add("label", Value::words(label), "what this descriptive figure measures");
        entries.add("value", figure_value(figure.kind, first.value), about);
    }
}

/// The model's own words, if they state no number and make no claim.
pub fn figure_label(sources: &Sources, at: usize) -> String {
    let label = &sources.figures[at].label;
    check_free_text(label, &sources.names()).map_or(format!("Figure {}", at + 1), |()| label.clone())
}

pub fn figure_value(kind: FigureKind, value: f64) -> Value {
    match kind {
        FigureKind::Count => Value::number(Unit::Count, value, format::significant(value, 15)),
        FigureKind::Share => Value::share(value),
        FigureKind::Amount => Value::amount(value),
    }
}
