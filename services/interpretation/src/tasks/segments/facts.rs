//! A segmentation's facts: `answer.*` for the whole, and `answer.N.*` for each segment.

use assay_contracts::segmentation::{Segment, Trait};
use assay_contracts::stage::Stage;

use super::{Portraits, main_traits};
use crate::evidence::{Entries, Evidence, Unit, Value};
use crate::{format, wording};

impl Portraits<'_> {
    pub(super) fn add_facts(&self, evidence: &mut Evidence) {
        let (found, noun) = (self.found, &self.sources.plan.row_noun);
        let artifact = &self.sources.outputs[&Stage::Model];
        let mut all = evidence.under("answer", artifact, self.rows());
        all.add("rows", Value::count(self.rows()), format!("{noun} assigned to a segment"));
        all.add("count", Value::count(found.segments.len() as u64), "segments");
        all.add(
            "columns",
            Value::words(format::list_some(
                self.telling_columns().into_iter().map(|name| wording::column(without_unit(name))),
                3,
            )),
            "what the segments are built on",
        );
        all.add("file", Value::words("segments.csv"), "the file that gives each row's segment");
        all.add(
            "stability",
            Value::share(found.stability),
            "share that stay in their segment when the rows are resampled",
        );
        if let Some(share) = found.replication {
            let mut held_back = evidence.under("answer", artifact, self.sources.cleaned.split.holdout_rows);
            held_back.add(
                "replication",
                Value::share(share),
                "share of held-back rows that a fit on them alone groups alike",
            );
        }
        for (segment, number) in self.numbered() {
            self.add_segment(&mut evidence.under(&format!("answer.{number}"), artifact, segment.rows), segment, number);
        }
    }

    /// The columns that the segments were built on, those that separate them most first.
    pub(super) fn telling_columns(&self) -> Vec<&String> {
        let spread = |column: &String| {
            let of = |segment: &Segment| {
                let own = segment.traits.iter().find(|one| one.column == *column);
                segment.rows as f64 * own.map_or(0.0, |one| one.distance.powi(2))
            };
            self.found.segments.iter().map(of).sum::<f64>()
        };
        let mut columns = Vec::from_iter(&self.found.grouping().columns);
        columns.sort_by(|one, other| spread(other).total_cmp(&spread(one)));
        columns
    }

    fn add_segment(&self, entries: &mut Entries, segment: &Segment, number: usize) {
        let (noun, it) = (&self.sources.plan.row_noun, format!("segment {number}"));
        entries.add("name", Value::words(name_in_prose(segment)), format!("the main traits of {it}"));
        entries.add("rows", Value::count(segment.rows), format!("{noun} in {it}"));
        entries.add("share", Value::fraction(segment.rows, self.rows()), format!("share of all {noun} in {it}"));
        for (one, rank) in main_traits(segment).into_iter().zip(1..) {
            let name = subject(&Trait { column: wording::column(&one.column), ..one.clone() });
            let [own, overall] = values(one);
            let what = if one.category.is_some() { format!("share where {name}") } else { format!("average {name}") };
            entries.add(&format!("trait.{rank}.name"), Value::words(name), format!("a trait of {it}"));
            entries.add(&format!("trait.{rank}.value"), own, format!("{what}, in {it}"));
            entries.add(&format!("trait.{rank}.overall"), overall, format!("{what}, among all {noun}"));
        }
        if let Some(rule) = segment.rule.as_ref().filter(|rule| rule.matched > 0) {
            let conditions = wording::conditions(&rule.conditions, &self.sources.profile.columns);
            entries.add("rule", Value::words(conditions), format!("a simple rule for {it}"));
            entries.add("matched", Value::count(rule.matched), format!("{noun} that meet the rule for {it}"));
            entries.add(
                "precision",
                Value::fraction(rule.members, rule.matched),
                format!("share of those that are in {it}"),
            );
            entries.add(
                "recall",
                Value::fraction(rule.members, segment.rows),
                format!("share of {it} that its rule finds"),
            );
        }
    }
}

fn without_unit(column: &str) -> &str {
    column.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).map_or(column, |(name, _)| name)
}

/// "low Income, high Age" becomes "low income and high age".
fn name_in_prose(segment: &Segment) -> String {
    if segment.name.contains('“') {
        return segment.name.clone();
    }
    let columns = || segment.traits.iter().map(|one| without_unit(&one.column));
    let part_in_prose = |part: &str| {
        let fitting =
            columns().filter_map(|name| Some((part.strip_suffix(name).filter(|level| level.ends_with(' '))?, name)));
        let (level, name) = fitting.max_by_key(|(_, name)| name.len())?;
        Some(format!("{level}{}", wording::column(name)))
    };
    let parts: Option<Vec<String>> = segment.name.split(", ").map(part_in_prose).collect();
    parts.map_or_else(|| segment.name.clone(), format::list)
}

/// A column, or a clause about a category.
pub fn subject(one: &Trait) -> String {
    one.category.as_ref().map_or_else(|| one.column.clone(), |category| format!("{} is “{category}”", one.column))
}

/// In the segment, and among all rows.
pub fn values(one: &Trait) -> [Value; 2] {
    let own = one.value.unwrap_or(f64::NAN);
    // A trait that is no real difference needs no extra digits.
    let gap = if one.distance.abs() >= super::NOTABLE { own - one.overall } else { 0.0 };
    [own, one.overall].map(|value| match one.category {
        Some(_) => Value::share(value),
        None => Value::number(Unit::Amount, value, format::amount_apart(value, gap)),
    })
}
