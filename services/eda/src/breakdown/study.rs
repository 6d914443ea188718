//! The measure and its dimensions, ready to be summed.

use std::ops::Range;

use assay_agent::StageError;
use assay_contracts::breakdown::{Sought, Unused};
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::condition::Test;
use assay_contracts::plan::{Aggregate, Focus};
use assay_contracts::profile::ColumnType;
use assay_contracts::wording::counted;
use assay_table::Frame;

use super::calendar::{self, Unit};
use super::comparison::{self, Comparison};
use super::dimension::Dimension;
use super::lens::{Lens, Tally};
use super::parts;
use crate::goal;

/// Beyond this the squares of the values overflow.
const LARGEST: f64 = 1e100;

pub struct Request {
    /// For a count it is no column, and only names the rows.
    pub measure: String,
    pub aggregate: Aggregate,
    pub focus: Focus,
    pub time: Option<String>,
    pub inputs: Vec<(String, ColumnType)>,
    /// Columns that the user insists on.
    pub included: Vec<String>,
    pub goal: String,
}

/// Some neighbouring levels of one dimension.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub dimension: usize,
    pub levels: Range<usize>,
}

pub struct Study {
    pub values: Vec<f64>,
    pub is_earlier: Vec<bool>,
    pub lens: Lens,
    /// Every value is one.
    pub counts: bool,
    pub periods: Option<[String; 2]>,
    pub dimensions: Vec<Dimension>,
    /// The dimensions that the goal names.
    pub named: Vec<usize>,
    /// The dimension that divides time.
    pub time: Option<usize>,
    /// Its periods, if it holds dates.
    pub unit: Option<Unit>,
    pub unused: Vec<Unused>,
    pub caveats: Vec<Caveat>,
}

impl Study {
    pub fn prepare(table: &Frame, request: &Request) -> Result<Self, StageError> {
        let (measure, mut caveats) = (&request.measure, Vec::new());
        let counts = request.aggregate == Aggregate::Count;
        let cells = if counts { Some(vec![Some(1.0); table.len()]) } else { table.column(measure)?.numbers() };
        let cells = cells.filter(|cells| !cells.is_empty());
        let values =
            cells.and_then(|cells| cells.into_iter().map(|cell| cell.filter(|value| value.abs() < LARGEST)).collect());
        let mut values: Vec<f64> = values.ok_or_else(|| {
            StageError::BadInput(format!(
                "\"{measure}\" does not hold numbers that can be added up. Choose another --target."
            ))
        })?;
        let named = request.inputs.iter().find(|(name, _)| Some(name) == request.time.as_ref());
        let time = named.or_else(|| request.inputs.iter().find(|(_, kind)| kind.is_date()));

        let (mut table, mut is_earlier, mut periods) = (table.clone(), vec![false; values.len()], None);
        match (request.focus == Focus::Change).then(|| compare(&table, time, &request.goal)).transpose()? {
            Some(Ok(Comparison { labels, is_earlier: sides, notes })) => {
                let rows = Vec::from_iter((0..values.len()).filter(|row| sides[*row].is_some()));
                caveats.extend(notes.into_iter().map(|note| Caveat::general(CaveatKind::Assumption, note)));
                if let Some((name, _)) = time
                    && let undated @ 1.. = table.column(name)?.missing()
                {
                    let text = format!(
                        "{name} is missing in {}, which are in neither period.",
                        counted(undated as u64, "row")
                    );
                    caveats.push(Caveat::new(CaveatKind::MissingValues, [name], text));
                }
                values = rows.iter().map(|row| values[*row]).collect();
                (table, is_earlier, periods) =
                    (table.take(&rows)?, sides.into_iter().flatten().collect(), Some(labels));
            }
            Some(Err(why)) => {
                let text = format!(
                    "The change was not measured, because {why}. This report shows where {measure} is highest instead. \
                     --time names the column of dates, and the goal may name two periods."
                );
                caveats.push(Caveat::general(CaveatKind::Incomplete, text));
            }
            None => {}
        }
        let sought = match request.focus {
            _ if periods.is_some() => Sought::Change,
            Focus::Low if request.aggregate == Aggregate::Sum && values.iter().any(|value| *value < 0.0) => {
                Sought::Loss
            }
            Focus::Low => Sought::Low,
            Focus::High | Focus::Change => Sought::High,
        };
        let lens = Lens {
            sought,
            aggregate: if counts { Aggregate::Sum } else { request.aggregate },
            whole: Tally::default(),
        };
        let mut study = Self {
            values,
            is_earlier,
            lens,
            counts,
            named: Vec::new(),
            periods,
            dimensions: Vec::new(),
            time: None,
            unit: None,
            unused: Vec::new(),
            caveats,
        };
        study.lens.whole = study.tally(|_| true);
        study.add_dimensions(&table, request, time.map(|(name, _)| name.as_str()))?;
        Ok(study)
    }

    /// The question is how the rows themselves are spread, so there is no amount for a segment to exceed.
    pub fn spreads_rows(&self) -> bool {
        self.counts && self.periods.is_none()
    }

    fn add_dimensions(&mut self, table: &Frame, request: &Request, time: Option<&str>) -> assay_table::Result<()> {
        let amounts = request.inputs.iter().filter(|(name, kind)| kind.is_number() && Some(name.as_str()) != time);
        let amounts = Vec::from_iter(amounts.map(|(name, _)| name));
        let numbers = amounts.iter().map(|name| table.numbers(name)).collect::<Result<Vec<_>, _>>()?;
        let reasons = if self.counts {
            vec![None; numbers.len()]
        } else {
            parts::reasons(&self.values, &numbers, request.aggregate)
        };
        drop(numbers);
        for (name, kind) in &request.inputs {
            let (column, is_time) = (table.column(name)?, Some(name.as_str()) == time);
            let is_included = request.included.iter().any(|other| other.trim().to_lowercase() == name.to_lowercase());
            let part =
                amounts.iter().position(|other| *other == name).and_then(|at| reasons[at]).filter(|_| !is_included);
            let dimension = match (kind, part) {
                _ if is_time && self.periods.is_some() => continue,
                (_, Some(reason)) => Err(format!("{reason} (override: --include \"{name}\")")),
                (ColumnType::Integer | ColumnType::Float, _) => Ok(Dimension::of_numbers(name, &table.numbers(name)?)),
                (ColumnType::Date | ColumnType::Datetime, _) if is_time => {
                    let days = calendar::days(column)?;
                    let unit = Unit::dividing(calendar::months_spanned(&days));
                    self.unit = Some(unit);
                    Ok(Dimension::of_periods(
                        name,
                        &Vec::from_iter(days.iter().map(|day| day.map(|day| day.period(unit)))),
                    ))
                }
                (ColumnType::Date | ColumnType::Datetime, _) => {
                    Err("another column sets the periods (override: --time)".into())
                }
                (ColumnType::Time, _) => Err("it holds times of day".into()),
                _ => Ok(Dimension::of_categories(name, column)?),
            };
            let reason = match dimension {
                Ok(dimension) if dimension.levels.len() < 2 => "it has one value in these rows".to_owned(),
                Ok(dimension) if *kind == ColumnType::Text && dimension.levels.len() > (table.len() / 2).max(50) => {
                    "it is free text".to_owned()
                }
                Ok(dimension) if self.spreads_rows() && matches!(dimension.levels[0], Test::Under { .. }) => {
                    "it has many values, and bands of them hold about equal numbers of rows".to_owned()
                }
                Ok(dimension) => {
                    self.named.extend(goal::names(&request.goal, name).then_some(self.dimensions.len()));
                    self.time = self.time.or(is_time.then_some(self.dimensions.len()));
                    self.dimensions.push(dimension);
                    continue;
                }
                Err(reason) => reason,
            };
            self.unused.push(Unused { column: name.clone(), reason });
        }
        Ok(())
    }

    pub fn meets(&self, spans: &[Span], row: usize) -> bool {
        spans.iter().all(|span| span.levels.contains(&(self.dimensions[span.dimension].codes[row] as usize)))
    }

    pub fn tally(&self, counts: impl Fn(usize) -> bool) -> Tally {
        self.tallies(1, |row| counts(row).then_some(0))[0]
    }

    /// `cell` says which of `cells` tallies a row counts in, if any.
    pub fn tallies(&self, cells: usize, cell: impl Fn(usize) -> Option<usize>) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); cells];
        for (row, (value, is_earlier)) in self.values.iter().zip(&self.is_earlier).enumerate() {
            if let Some(cell) = cell(row) {
                tallies[cell].count(*value, *is_earlier);
            }
        }
        tallies
    }

    pub fn by_level(&self, dimension: usize, counts: impl Fn(usize) -> bool) -> Vec<Tally> {
        let Dimension { codes, levels, .. } = &self.dimensions[dimension];
        self.tallies(levels.len(), |row| counts(row).then(|| codes[row] as usize))
    }
}

/// The inner error says why no change can be measured.
fn compare(
    table: &Frame,
    time: Option<&(String, ColumnType)>,
    goal: &str,
) -> assay_table::Result<Result<Comparison, String>> {
    let Some((name, kind)) = time.filter(|(_, kind)| kind.is_date() || kind.is_number()) else {
        return Ok(Err("the table has no column of dates".to_owned()));
    };
    Ok(if kind.is_date() {
        comparison::of_days(&calendar::days(table.column(name)?)?, goal)
    } else {
        comparison::of_numbers(&table.numbers(name)?, name, goal)
    })
}
