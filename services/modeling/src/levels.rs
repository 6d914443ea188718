//! Cuts a column into a few levels that a reader can name, without looking at the target.

use std::collections::BTreeMap;

use anyhow::Result;
use assay_contracts::appraisal::Level;
use assay_contracts::modeling::Input;
use assay_contracts::profile::ColumnType;
use assay_table::{Column, Frame};

use crate::study::Study;

/// How finely to cut.
#[derive(Clone, Copy)]
pub struct Grain {
    pub ranges: usize,
    pub categories: usize,
    pub fewest_rows: usize,
}

pub struct Levels {
    pub column: String,
    /// The last two are always [`Level::Other`] and [`Level::Missing`].
    pub names: Vec<Level>,
    cut: Cut,
}

enum Cut {
    /// The upper end of each range but the last.
    Ranges(Vec<f64>),
    Categories(BTreeMap<String, usize>),
}

/// The inputs whose values a report may print: neither free text nor personal data.
pub fn nameable(study: &Study<'_>) -> Vec<Input> {
    let masking = study.cleaned.recipe.masking.as_ref();
    let is_personal = |input: &Input| masking.is_some_and(|masking| masking.columns.contains_key(&input.name));
    study.problem.inputs.iter().filter(|input| input.kind != ColumnType::Text && !is_personal(input)).cloned().collect()
}

/// The cells that have a value, as position and row, in rising order. None if the column has no order.
pub fn in_order(column: &Column, kind: ColumnType) -> Option<Vec<(f64, usize)>> {
    let positions = (!kind.is_text() && kind != ColumnType::Boolean).then(|| column.positions())??;
    let present =
        positions.into_iter().enumerate().filter_map(|(row, at)| Some((at.filter(|at| at.is_finite())?, row)));
    let mut cells = Vec::from_iter(present);
    cells.sort_by(|left, right| left.0.total_cmp(&right.0));
    Some(cells)
}

/// The categories with at least `fewest_rows`, commonest first, each with a row that has it.
pub fn commonest(column: &Column, fewest_rows: usize) -> Result<Vec<(String, usize)>> {
    let mut counts = BTreeMap::new();
    for (row, label) in column.texts()?.into_iter().enumerate().filter_map(|(row, label)| Some((row, label?))) {
        counts.entry(label).or_insert((0, row)).0 += 1;
    }
    let mut counts = Vec::from_iter(counts.into_iter().filter(|(_, (rows, _))| *rows >= fewest_rows));
    counts.sort_by_key(|(_, (rows, _))| std::cmp::Reverse(*rows));
    Ok(counts.into_iter().map(|(label, (_, row))| (label, row)).collect())
}

pub fn category(label: &str, kind: ColumnType) -> Level {
    let label = match (kind, label) {
        (ColumnType::Boolean, "true") => "yes",
        (ColumnType::Boolean, "false") => "no",
        _ => label,
    };
    Level::Category { label: label.to_owned() }
}

/// From the value in one row to that in another.
pub fn between(column: &Column, rows: [usize; 2]) -> Result<Level> {
    let ends = column.take(&rows)?;
    if let Some(&[Some(from), Some(to)]) = ends.numbers().as_deref() {
        return Ok(Level::Numbers { from, to });
    }
    let mut ends = ends.texts()?.into_iter().map(Option::unwrap_or_default);
    Ok(Level::Moments { from: ends.next().unwrap_or_default(), to: ends.next().unwrap_or_default() })
}

impl Levels {
    pub fn learn(table: &Frame, input: &Input, grain: Grain) -> Result<Self> {
        let column = table.column(&input.name)?;
        let (mut names, cut) = match in_order(column, input.kind) {
            Some(cells) => {
                let ranges = ranges(&cells, grain);
                let names = ranges.iter().map(|range| between(column, [range[0].1, range[range.len() - 1].1]));
                let ends = ranges.iter().take(ranges.len().saturating_sub(1)).map(|range| range[range.len() - 1].0);
                (names.collect::<Result<Vec<_>>>()?, Cut::Ranges(ends.collect()))
            }
            None => {
                let mut labels = commonest(column, grain.fewest_rows)?;
                labels.truncate(grain.categories);
                let names = labels.iter().map(|(label, _)| category(label, input.kind)).collect();
                (names, Cut::Categories(labels.into_iter().map(|(label, _)| label).zip(0..).collect()))
            }
        };
        names.extend([Level::Other, Level::Missing]);
        Ok(Self { column: input.name.clone(), names, cut })
    }

    /// Each row's position in `names`. A value beyond the outer ranges joins them.
    pub fn codes(&self, table: &Frame) -> Result<Vec<usize>> {
        let (column, other, missing) = (table.column(&self.column)?, self.names.len() - 2, self.names.len() - 1);
        Ok(match &self.cut {
            Cut::Ranges(ends) => {
                let cells = column.positions().unwrap_or_else(|| vec![None; column.len()]).into_iter();
                cells.map(|cell| cell.map_or(missing, |at| ends.partition_point(|end| *end < at))).collect()
            }
            Cut::Categories(codes) => {
                let code = |label: String| codes.get(&label).copied().unwrap_or(other);
                column.texts()?.into_iter().map(|cell| cell.map_or(missing, code)).collect()
            }
        })
    }
}

/// Ranges of about equal size. A value that would fill one, such as a common zero, is set apart.
fn ranges(cells: &[(f64, usize)], grain: Grain) -> Vec<&[(f64, usize)]> {
    let ties = Vec::from_iter(cells.chunk_by(|left, right| left.0 == right.0).map(<[_]>::len));
    let full = if ties.len() <= grain.ranges { 1 } else { cells.len().div_ceil(grain.ranges) };
    let (mut ranges, mut start, mut end) = (Vec::new(), 0, 0);
    for tie in ties {
        let (size, rest) = (end - start, cells.len() - end);
        if size.min(rest) >= grain.fewest_rows.max(1) && size.max(tie) >= full {
            ranges.push(&cells[start..end]);
            start = end;
        }
        end += tie;
    }
    ranges.extend((start < end).then(|| &cells[start..]));
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learn(column: impl Into<Column>, kind: ColumnType) -> Levels {
        let grain = Grain { ranges: 4, categories: 2, fewest_rows: 2 };
        Levels::learn(&Frame::new().with("x", column).unwrap(), &Input { name: "x".into(), kind }, grain).unwrap()
    }

    #[test]
    fn a_common_value_is_set_apart_and_new_extremes_join_the_outer_ranges() {
        let levels = learn(vec![-2_i64, -1, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4], ColumnType::Integer);
        let ends = [(-2.0, -1.0), (0.0, 0.0), (1.0, 4.0)].map(|(from, to)| Level::Numbers { from, to });
        assert_eq!(levels.names[..3], ends);
        let new = Frame::new().with("x", vec![Some(-9_i64), Some(0), Some(99), None]).unwrap();
        assert_eq!(levels.codes(&new).unwrap(), [0, 1, 2, 4]);
    }

    #[test]
    fn rare_and_unseen_categories_are_not_named() {
        let levels = learn(vec!["b", "a", "a", "lone"], ColumnType::Category);
        assert_eq!(levels.names, [Level::Category { label: "a".into() }, Level::Other, Level::Missing]);
        let new = Frame::new().with("x", vec![Some("a"), Some("new"), None]).unwrap();
        assert_eq!(levels.codes(&new).unwrap(), [0, 1, 2]);
    }
}
