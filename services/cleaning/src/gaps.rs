//! What is done about each column's missing cells.

use assay_contracts::cleaning::{CleanColumn, Gaps, Strategy};
use assay_contracts::plan::Role;
use assay_contracts::profile::{ColumnProfile, ColumnType, Hint};
use assay_table::{Coded, Column, Result};

use crate::changes::Rule;
use crate::spread::Spread;
use crate::typed::Typed;

/// With more gaps, a fill would be most of the column.
const MOSTLY_EMPTY: f64 = 0.5;
/// With more gaps, the commonest value would distort a category.
const FEW_GAPS: f64 = 0.05;
/// Rows follow each other in time when neighbours differ by less than this share of what distant rows do.
const SMOOTH: f64 = 0.5;

/// As modeling treats them: see `assaykit.features`.
pub(crate) fn in_a_run(columns: &[CleanColumn]) -> Vec<Gaps> {
    let strategy = |column: &CleanColumn| match column.role {
        Role::Target => Strategy::RowsUnused,
        Role::Feature | Role::Time if column.kind.is_text() => Strategy::OwnCategory,
        Role::Feature | Role::Time => Strategy::MedianInFolds,
        _ => Strategy::LeftEmpty,
    };
    let gaps =
        |column: &CleanColumn| Gaps { column: column.name.clone(), cells: column.missing, strategy: strategy(column) };
    columns.iter().filter(|column| column.missing > 0).map(gaps).collect()
}

/// The rows in order of time, each with its moment.
struct Timeline(Vec<(usize, f64)>);

impl Timeline {
    /// By the first complete date column that the file is sorted by. Where moments repeat, rows count as evenly spaced.
    fn of(typed: &Typed, columns: &[ColumnProfile]) -> Result<Option<Self>> {
        for column in columns.iter().filter(|column| column.kind.is_date()) {
            let positions = typed.frame.column(&column.name)?.positions();
            let Some(moments) = positions.and_then(|cells| cells.into_iter().collect::<Option<Vec<_>>>()) else {
                continue;
            };
            let mut line: Vec<(usize, f64)> = moments.into_iter().enumerate().collect();
            let moments = |line: &[(usize, f64)]| (line.first().map(|first| first.1), line.last().map(|last| last.1));
            let (first, last) = moments(&line);
            if first > last {
                line.reverse();
            }
            if first != last && line.is_sorted_by(|one, next| one.1 <= next.1) {
                if line.windows(2).any(|pair| pair[0].1 == pair[1].1) {
                    line.iter_mut().enumerate().for_each(|(step, (_, moment))| *moment = step as f64);
                }
                return Ok(Some(Self(line)));
            }
        }
        Ok(None)
    }

    /// Whether a row's neighbour tells more about it than any other row does. Not so for sales sorted by date.
    fn is_smooth(&self, distance: impl Fn(usize, usize) -> Option<f64>) -> bool {
        let mean_at = |lag: usize| {
            let distances = self.0.iter().zip(&self.0[lag..]).filter_map(|(one, other)| distance(one.0, other.0));
            let (sum, pairs) = distances.fold((0.0, 0.0), |(sum, pairs), distance| (sum + distance, pairs + 1.0));
            sum / pairs
        };
        // Several distant lags, since one could be a whole number of seasons.
        let distant = [3, 5, 7].map(|part| mean_at(self.0.len() / part));
        mean_at(1) < SMOOTH * distant.into_iter().fold(0.0, f64::max)
    }

    /// A straight line between the values on either side. Gaps at the ends take the nearest value.
    fn interpolate(&self, numbers: &[Option<f64>]) -> Vec<(usize, f64)> {
        let known: Vec<_> = self.0.iter().filter_map(|(row, moment)| Some((*moment, numbers[*row]?))).collect();
        let estimate = |&(row, moment): &(usize, f64)| {
            let next = known.partition_point(|(other, _)| *other < moment);
            let ((start, from), (end, to)) = (known[next.saturating_sub(1)], known[next.min(known.len() - 1)]);
            (row, if start == end { from } else { from + (to - from) * (moment - start) / (end - start) })
        };
        self.0.iter().filter(|(row, _)| numbers[*row].is_none()).map(estimate).collect()
    }

    /// For each gap, the row of the last value before it. Gaps at the start take the first value.
    fn carry(&self, column: &Column) -> Vec<(usize, usize)> {
        let rows = || self.0.iter().map(|(row, _)| *row);
        let mut last = rows().find(|row| column.has_value(*row)).unwrap_or_default();
        let source = |row| {
            last = if column.has_value(row) { row } else { last };
            (last != row).then_some((row, last))
        };
        rows().filter_map(source).collect()
    }
}

/// States a strategy for each column of a file that is cleaned alone, and with `impute` applies it.
pub(crate) fn in_a_file(
    typed: &mut Typed,
    columns: &[ColumnProfile],
    keep: &[String],
    impute: bool,
) -> Result<Vec<Gaps>> {
    let (timeline, mut all) = (Timeline::of(typed, columns)?, Vec::new());
    for profile in columns {
        let (name, column) = (&profile.name, typed.frame.column(&profile.name)?.clone());
        if column.missing() == 0 {
            continue;
        }
        let strategy =
            if keep.contains(name) { Strategy::LeftEmpty } else { choose(profile, &column, timeline.as_ref())? };
        all.push(Gaps { column: name.clone(), cells: column.missing() as u64, strategy });
        if impute {
            let mut fills = fills(strategy, &column, typed.kinds[name], timeline.as_ref())?;
            fills.sort_by_key(|(row, _)| *row);
            typed.edit(name, fills.iter().map(|(row, value)| (*row, Rule::Imputed(strategy), Some(value.as_str()))))?;
        }
    }
    Ok(all)
}

fn choose(profile: &ColumnProfile, column: &Column, timeline: Option<&Timeline>) -> Result<Strategy> {
    let share = column.missing() as f64 / column.len() as f64;
    let names_things = profile.has(Hint::Identifier) || profile.has(Hint::Entity) || profile.personal.is_some();
    let is_label = matches!(profile.kind, ColumnType::Category | ColumnType::Boolean);
    if names_things || share > MOSTLY_EMPTY || !(is_label || profile.kind.is_number()) {
        return Ok(Strategy::LeftEmpty);
    }
    if !is_label {
        let numbers = column.numbers().unwrap_or_default();
        let distance = |one: usize, other: usize| Some((numbers[one]? - numbers[other]?).abs());
        let is_series = timeline.is_some_and(|line| line.is_smooth(distance));
        return Ok(if is_series { Strategy::Interpolated } else { Strategy::Median });
    }
    let codes = column.coded()?.codes;
    let distance = |one: usize, other: usize| {
        (codes[one] != Coded::GAP && codes[other] != Coded::GAP).then(|| f64::from(codes[one] != codes[other]))
    };
    Ok(if timeline.is_some_and(|line| line.is_smooth(distance)) {
        Strategy::CarriedForward
    } else if share <= FEW_GAPS || profile.kind == ColumnType::Boolean {
        Strategy::Commonest
    } else {
        Strategy::OwnCategory
    })
}

fn fills(
    strategy: Strategy,
    column: &Column,
    kind: ColumnType,
    line: Option<&Timeline>,
) -> Result<Vec<(usize, String)>> {
    let everywhere = |value: String| {
        (0..column.len()).filter(|row| !column.has_value(*row)).map(|row| (row, value.clone())).collect()
    };
    let numbers = || column.numbers().unwrap_or_default();
    // Twelve digits hide the noise of the arithmetic.
    let spell = |value: f64| match kind {
        ColumnType::Integer => (value.round() as i64).to_string(),
        _ => format!("{value:.11e}"),
    };
    Ok(match (strategy, line) {
        (Strategy::Median, _) => {
            let [median] = Spread::of(numbers().into_iter().flatten()).quantiles([0.5]);
            everywhere(median.to_string())
        }
        (Strategy::Commonest, _) => {
            let Coded { codes, firsts } = column.coded()?;
            let mut counts = vec![0; firsts.len()];
            codes.iter().filter(|code| **code != Coded::GAP).for_each(|code| counts[*code as usize] += 1);
            let commonest = (0..firsts.len()).rev().max_by_key(|code| counts[*code]).map(|code| firsts[code]);
            everywhere(column.take(commonest.as_slice())?.texts()?.into_iter().flatten().collect())
        }
        (Strategy::OwnCategory, _) => everywhere("missing".to_owned()),
        (Strategy::Interpolated, Some(line)) => {
            line.interpolate(&numbers()).into_iter().map(|(row, value)| (row, spell(value))).collect()
        }
        (Strategy::CarriedForward, Some(line)) => {
            let (rows, sources): (Vec<_>, Vec<_>) = line.carry(column).into_iter().unzip();
            rows.into_iter().zip(column.take(&sources)?.texts()?.into_iter().flatten()).collect()
        }
        _ => Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::typed_csv;

    #[test]
    fn a_series_is_filled_in_time_whichever_way_it_runs_and_other_columns_are_not() {
        let row = |year: usize| {
            let (phase, tier) = (["early", "middle", "late"][year / 20], ["a", "a", "b"][year * year % 7 % 3]);
            let cells = format!("{}.5,{phase},{},{tier}", 2 * year, year * year * 7 % 11);
            format!("{}-06-01,{}\n", 1950 + year, if year == 20 { ",,," } else { &cells })
        };
        let rising: Vec<String> = (0..60).map(row).collect();
        for (rows, gap) in [(rising.concat(), 20), (rising.iter().rev().cloned().collect(), 39)] {
            let (mut typed, profile) = typed_csv(&format!("day,level,phase,noise,tier\n{rows}"));
            let gaps = in_a_file(&mut typed, &profile.columns, &[], true).unwrap();
            let expected = [Strategy::Interpolated, Strategy::CarriedForward, Strategy::Median, Strategy::Commonest];
            assert_eq!(Vec::from_iter(gaps.iter().map(|gaps| gaps.strategy)), expected);
            assert_eq!(typed.frame.numbers("level").unwrap()[gap], Some(40.5));
            let filled = ["phase", "tier"].map(|name| typed.frame.texts(name).unwrap()[gap].clone().unwrap());
            assert_eq!(filled, ["early", "a"]);
            assert_eq!(typed.log.count("noise", Rule::Imputed(Strategy::Median)), 1);
        }
    }
}
