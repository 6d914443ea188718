//! Contributions around zero, or means against the overall one.

use anyhow::Result;
use assay_contracts::breakdown::{Amounts, Line, Slice, Sought};
use assay_contracts::condition::{Condition, Test};

use super::Account;
use super::facts::with_sign;
use crate::charts::spec::{self, Bar, Baseline};
use crate::document::{Figure, Heading, Row, Table, Text};
use crate::evidence::{Evidence, Origin};
use crate::format::{self, capitalised, count};

/// More bands or periods than this are left to the chart's table.
const MOST_BARS: usize = 16;

/// Short enough for a bar: a category that speaks for itself goes without its column.
fn short(slice: &Slice) -> String {
    let words = |Condition { column, test }: &Condition| match test {
        Test::Is { value } if value.len() > 5 => value.clone(),
        Test::During { period } => period.clone(),
        _ => format!("{column} {test}"),
    };
    Vec::from_iter(slice.conditions.iter().map(words)).join(", ")
}

impl Account<'_> {
    /// The first screen's chart, then one for each topic that has a view.
    pub(super) fn charts(&self, evidence: &Evidence) -> Result<Vec<Figure>> {
        let (topics, mut figures) = (self.topics(), Vec::new());
        let what =
            if self.found.sought == Sought::Change { format!("change in {}", self.measure()) } else { self.measure() };
        if topics.first().is_some_and(|lead| lead.view.is_none()) {
            let line = |slice: &Slice| Line { label: short(slice), amounts: slice.amounts.clone(), leads: true };
            let rest = Line { label: "All the rest".to_owned(), amounts: self.found.rest.clone(), leads: false };
            let lines = Vec::from_iter(self.found.leaders.iter().map(line).chain([rest]));
            let title = format!("{} in the leading segments, and in the rest", capitalised(&what));
            figures.push(self.figure(title.into(), "Segment", &lines));
        }
        for (topic, view) in topics.iter().filter_map(|topic| Some((topic, topic.view?))) {
            let figure = match self.found.sought {
                Sought::Change => "{.change}",
                _ if self.is_mean() => "{.value}",
                Sought::Loss => "a loss of {.size}",
                _ => "{.value}",
            };
            let title = Text::from(format!("{} by {}:", capitalised(&what), view.column));
            let title = title
                .and(evidence.fill(&topic.about(figure))?)
                .and("for")
                .and(Text::name(view.lead.conditions[0].test.to_string()));
            figures.push(self.figure(title, &view.column, &view.lines));
        }
        Ok(figures)
    }

    fn figure(&self, title: Text, by: &str, lines: &[Line]) -> Figure {
        let overall = self.found.whole.value.filter(|_| self.compares_means());
        let plotted = |amounts: &Amounts| overall.and(amounts.value).unwrap_or(amounts.contribution);
        let widest =
            lines.iter().map(|line| (plotted(&line.amounts) - overall.unwrap_or_default()).abs()).fold(0.0, f64::max);
        let show = |value: f64| match self.found.sought {
            Sought::Change => with_sign(value, format::amount(value)),
            _ => format::amount_apart(value, widest),
        };
        let first_lead = lines.iter().position(|line| line.leads).unwrap_or_default();
        let start = first_lead.saturating_sub(MOST_BARS / 2).min(lines.len().saturating_sub(MOST_BARS));
        let bars = Vec::from_iter(lines.iter().skip(start).take(MOST_BARS).map(|line| Bar {
            label: line.label.clone(),
            value: plotted(&line.amounts),
            shown: show(plotted(&line.amounts)),
            detail: count(line.amounts.rows),
            accent: line.leads,
            rows: Some(line.amounts.rows),
            ..Bar::default()
        }));
        let baseline = match overall {
            Some(value) => Some(Baseline { value, label: format!("overall: {}", show(value)) }),
            None => bars.iter().any(|bar| bar.value < 0.0).then(|| Baseline { value: 0.0, label: "zero".to_owned() }),
        };
        let key = if lines.len() > MOST_BARS {
            "Grey figures count rows. The table has the rest."
        } else {
            "Grey figures count rows."
        };
        let table = self.table(by, lines.iter().map(|line| (line.label.clone(), &line.amounts)));
        Figure::new(Origin::Breakdown, title, key, table, spec::bars(&bars, baseline))
    }

    /// Ends with the whole. All amounts are rounded at one place, so that they can be seen to add up.
    pub(super) fn table<'l>(&'l self, by: &str, lines: impl Iterator<Item = (String, &'l Amounts)>) -> Table {
        let (whole, noun) = (&self.found.whole, capitalised(&self.sources.plan.row_noun));
        let lines = Vec::from_iter(lines.chain([("All".to_owned(), whole)]));
        let sizes = lines.iter().flat_map(|(_, line)| [line.contribution, line.value.unwrap_or_default()]);
        let largest = sizes.fold(f64::MIN_POSITIVE, |largest, size| largest.max(size.abs()));
        let scale = 10f64.powi((3 - largest.log10().floor() as i32).clamp(0, 12));
        let rounded = |value: f64| format::significant((value * scale).round() / scale, 14);
        let plain = |value: f64| Text::number(value, rounded);
        let known = |value: Option<f64>| value.map_or("–".into(), plain);
        let signed = |value: f64| Text::number(value, |value| with_sign((value * scale).round(), rounded(value)));

        let counts = self.of_counts().is_some();
        let titles = match &self.found.periods {
            Some([earlier, later]) if counts => vec![noun.as_str(), earlier, later, "Contribution"],
            None if counts => vec![noun.as_str(), "Share"],
            Some([earlier, later]) => {
                let mix = if self.is_mean() { "From mix" } else { "From number" };
                vec![noun.as_str(), earlier, later, "Contribution", mix, "From rate"]
            }
            None if self.is_mean() => vec![noun.as_str(), "Average", "Pull on the average"],
            None if whole.losing_rows > 0 => vec![noun.as_str(), "Gains", "Losses", "Net"],
            None => vec![noun.as_str(), "Total", "Each"],
        };
        let row = |(label, line): (String, &Amounts)| {
            let amounts = match &line.shift {
                Some(shift) if counts => {
                    vec![count(shift.rows[0]).into(), count(shift.rows[1]).into(), signed(line.contribution)]
                }
                None if counts => vec![Text::number(line.rows as f64 / whole.rows as f64, format::share)],
                Some(shift) => {
                    vec![
                        known(shift.before),
                        known(line.value),
                        signed(line.contribution),
                        signed(shift.mix),
                        signed(shift.rate),
                    ]
                }
                None if self.is_mean() => vec![known(line.value), signed(line.contribution)],
                None if whole.losing_rows > 0 => {
                    [line.contribution - line.losses, line.losses, line.contribution].map(plain).into()
                }
                None => {
                    vec![plain(line.contribution), Text::number(line.contribution / line.rows as f64, format::amount)]
                }
            };
            amounts.into_iter().fold(Row::named(label).rows(line.rows), Row::cell)
        };
        let columns = [Heading::text(by)].into_iter().chain(titles.into_iter().map(Heading::number)).collect();
        Table { columns, rows: lines.into_iter().map(row).collect() }
    }
}
