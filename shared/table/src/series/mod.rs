//! Makes rows into a regular series, or several, and says what that took.

mod clock;
mod dates;
mod disclosure;
mod extent;
mod grid;
mod lines;
mod parts;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::forecasting::{Moment, Observed, Past};
use assay_contracts::plan::{Aggregate, Horizon, Plan};
use assay_contracts::wording::counted;

pub use self::clock::{coded_dates, is_year};
pub use self::dates::{part_number, with_whole_dates};
use self::grid::Grid;
use self::lines::Rule;
pub use self::lines::{Values, has_stopped};
use crate::{Error, Frame, Result};

const MOST_PERIODS: i64 = 20_000;
const MOST_AHEAD: usize = 10_000;
const LEAST_PERIODS: usize = 3;
const UNNAMED: &str = "(blank)";

/// What to make of a table.
pub struct Layout<'a> {
    /// For a count it is no column, and only names the rows.
    pub target: &'a str,
    pub time: &'a str,
    pub group: Option<&'a str>,
    pub horizon: Horizon,
    pub aggregate: Aggregate,
}

pub struct Series {
    pub aggregate: Aggregate,
    /// The periods to forecast.
    pub horizon: usize,
    /// All the series together.
    pub total: Values,
    /// Empty for a lone series.
    pub parts: Vec<Part>,
    pub caveats: Vec<Caveat>,
    rows: usize,
    grid: Grid,
    first_slot: i64,
}

pub struct Part {
    pub name: String,
    pub values: Values,
}

#[derive(Clone, Copy)]
struct Row {
    time: f64,
    series: usize,
    value: f64,
}

impl Series {
    pub fn read(path: impl AsRef<Path>, plan: &Plan) -> Result<Self> {
        let (Some(time), Some(horizon)) = (plan.time.as_deref(), plan.horizon) else {
            return Err(Error::Unusable("A forecast needs a time column. Name one with --time.".to_owned()));
        };
        let (target, group) = (plan.subject(), plan.group.as_deref());
        let parts = plan.time_parts.iter().map(|part| part.column.as_str());
        let columns = Vec::from_iter(plan.target.as_deref().into_iter().chain([time]).chain(group).chain(parts));
        let frame = with_whole_dates(Frame::read_columns(path, &columns)?, time, &plan.time_parts)?;
        Self::new(&frame, &Layout { target, time, group, horizon, aggregate: plan.aggregate.unwrap_or(Aggregate::Sum) })
    }

    pub fn new(frame: &Frame, layout: &Layout) -> Result<Self> {
        let times = clock::read(layout.time, frame.column(layout.time)?)?;
        let (all, names) = rows(frame, layout, &times.values)?;
        if all.is_empty() {
            return Err(too_short(layout, 0, "period"));
        }
        let rows = &all[extent::without_strays(&all)];
        let distinct = extent::distinct_times(rows);
        let mut grid = Grid::new(&distinct, times.are_dates, layout.horizon.period);
        let are_events = layout.aggregate == Aggregate::Count || extent::are_events(rows, &grid);
        let partial = extent::partial_ends(&distinct, &grid);
        if !are_events || layout.aggregate == Aggregate::Mean {
            grid.skip_closed(&distinct);
        }
        let start = grid.slot(distinct[0]) + i64::from(partial[0]);
        let end = grid.slot(distinct[distinct.len() - 1]) + 1 - i64::from(partial[1]);
        let first_slot = start.max(end - MOST_PERIODS);
        let mut cells = vec![Vec::new(); names.len()];
        for row in rows {
            let slot = grid.slot(row.time);
            if (first_slot..end).contains(&slot) {
                cells[row.series].push(((slot - first_slot) as usize, row.value));
            }
        }
        let mut series = Self {
            aggregate: layout.aggregate,
            horizon: layout.horizon.periods.max(1) as usize,
            total: Vec::new(),
            parts: Vec::new(),
            caveats: Vec::new(),
            rows: cells.iter().map(Vec::len).sum(),
            grid,
            first_slot,
        };
        let (rule, periods) = (Rule::new(layout.aggregate, are_events), (end - first_slot) as usize);
        series.fill(layout, rule, periods, names.into_iter().zip(&cells).collect());
        let known = series.total.iter().flatten().count();
        if known < LEAST_PERIODS {
            return Err(too_short(layout, known, &series.unit()));
        }
        series.fit_horizon(layout)?;
        series.disclose_rows(layout, frame.len() - all.len(), all.len() - rows.len());
        series.disclose_ends(layout, partial, start);
        let mut occupied = vec![false; periods];
        cells.iter().flatten().for_each(|(period, _)| occupied[*period] = true);
        series.disclose_gaps(layout, rule, &occupied);
        if matches!(rule, Rule::SumOfReadings) {
            series.disclose_short(layout, &cells.iter().flat_map(|cells| lines::short_periods(cells)).collect());
        }
        Ok(series)
    }

    pub fn unit(&self) -> String {
        self.grid.unit()
    }

    /// The cycles that the calendar suggests, in periods, shortest first.
    pub fn seasons(&self) -> Vec<usize> {
        self.grid.seasons()
    }

    /// Positions past the end are the periods ahead.
    pub fn moment(&self, position: usize) -> Moment {
        self.grid.moment(self.first_slot + position as i64)
    }

    /// When each of the first `count` periods starts, in hours since 1970. None for plain numbers.
    pub fn hours(&self, count: usize) -> Option<Vec<i64>> {
        let hour = |position| (self.grid.start(self.first_slot + position) / clock::HOUR) as i64;
        self.grid.length().map(|_| (0..count as i64).map(hour).collect())
    }

    pub fn past(&self) -> Past {
        let periods = self.total.len();
        let shown = (4 * self.horizon).max(4 * self.seasons().first().unwrap_or(&0)).clamp(60, 400).min(periods);
        let recent = (periods - shown..periods).map(|at| Observed { moment: self.moment(at), value: self.total[at] });
        Past {
            unit: self.unit(),
            aggregate: self.aggregate,
            rows: self.rows as u64,
            periods: periods as u64,
            first: self.moment(0),
            recent: recent.collect(),
        }
    }

    fn note(&mut self, kind: CaveatKind, column: &str, text: String) {
        self.caveats.push(Caveat::new(kind, [column], text));
    }

    fn units(&self, count: usize) -> String {
        counted(count as u64, &self.unit())
    }

    /// Covers the time that was asked for, if the file's periods are longer than those asked for.
    fn fit_horizon(&mut self, layout: &Layout) -> Result<()> {
        if let (Some(asked), Some(length)) = (grid::seconds(layout.horizon.period), self.grid.length())
            && length > 1.01 * asked
        {
            self.horizon = ((self.horizon as f64 * asked / length - 0.1).ceil() as usize).max(1);
            let text = format!(
                "The file has one value each {}, so shorter periods cannot be forecast. The forecast covers {}.",
                self.unit(),
                self.units(self.horizon)
            );
            self.note(CaveatKind::Incomplete, layout.time, text);
        }
        if self.horizon > MOST_AHEAD {
            let most = self.units(MOST_AHEAD);
            return Err(Error::Unusable(format!("At most {most} can be forecast. Give a shorter --horizon.")));
        }
        Ok(())
    }
}

/// The rows that have a time and a value, in order of time, and the name of each series.
fn rows(frame: &Frame, layout: &Layout, times: &[Option<f64>]) -> Result<(Vec<Row>, Vec<String>)> {
    let groups = layout.group.map(|group| frame.texts(group)).transpose()?;
    let (mut rows, mut names, mut numbers) = (Vec::new(), Vec::new(), BTreeMap::new());
    let values = if layout.aggregate == Aggregate::Count {
        vec![Some(1.0); frame.len()]
    } else {
        frame.numbers(layout.target)?
    };
    for (at, (time, value)) in times.iter().zip(values).enumerate() {
        let (Some(time), Some(value)) = (*time, value.filter(|value| value.is_finite())) else { continue };
        let name = groups.as_ref().and_then(|groups| groups[at].as_deref()).unwrap_or(UNNAMED);
        let series = *numbers.entry(name).or_insert_with(|| {
            names.push(name.to_owned());
            names.len() - 1
        });
        rows.push(Row { time, series, value });
    }
    rows.sort_by(|left, right| left.time.total_cmp(&right.time));
    Ok((rows, names))
}

fn too_short(layout: &Layout, known: usize, unit: &str) -> Error {
    Error::Unusable(format!(
        "\"{}\" has a value for only {}, and a forecast needs at least {LEAST_PERIODS}. Add more history, or give \
        --horizon in shorter periods.",
        layout.target,
        counted(known as u64, &format!("whole {unit}"))
    ))
}
