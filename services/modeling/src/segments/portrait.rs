//! What each segment is like, against all rows, and a name that says so.

use assay_contracts::modeling::Input;
use assay_contracts::profile::ColumnType;
use assay_contracts::segmentation::Trait;
use assay_table::{Coded, Frame};

/// A category with more values is profiled only if the segments were built on it.
const MOST_CATEGORIES: usize = 30;
/// Distances, in standard deviations, from which a trait is worth naming, and is "very" high or low.
const NOTABLE: f64 = 0.5;
const EXTREME: f64 = 1.2;

pub struct Attribute {
    pub name: String,
    pub values: Values,
}

pub enum Values {
    /// NaN for a gap.
    Numbers(Vec<f64>),
    Categories {
        codes: Vec<u32>,
        labels: Vec<String>,
    },
}

impl Attribute {
    pub fn read_all(table: &Frame, inputs: &[Input], used: &[String]) -> assay_table::Result<Vec<Self>> {
        let mut attributes = Vec::new();
        for Input { name, kind } in inputs {
            let values = if kind.is_number() {
                let finite = |cell: Option<f64>| cell.filter(|value| value.is_finite()).unwrap_or(f64::NAN);
                Values::Numbers(table.numbers(name)?.into_iter().map(finite).collect())
            } else if matches!(kind, ColumnType::Category | ColumnType::Boolean) {
                let column = table.column(name)?;
                let Coded { codes, firsts } = column.coded()?;
                if firsts.len() > MOST_CATEGORIES && !used.contains(name) {
                    continue;
                }
                Values::Categories { codes, labels: column.take(&firsts)?.texts()?.into_iter().flatten().collect() }
            } else {
                continue;
            };
            attributes.push(Self { name: name.clone(), values });
        }
        Ok(attributes)
    }
}

/// For each segment, a trait for each attribute that has any value.
pub fn traits(attributes: &[Attribute], segments: &[usize], count: usize) -> Vec<Vec<Trait>> {
    let mut all = vec![Vec::new(); count];
    for Attribute { name, values } in attributes {
        let each = match values {
            Values::Numbers(values) => of_numbers(name, values, segments, count),
            Values::Categories { codes, labels } => of_categories(name, codes, labels, segments, count),
        };
        all.iter_mut().zip(each).for_each(|(traits, one)| traits.push(one));
    }
    all
}

/// Distance is measured on ranks, so that a few huge values neither make a trait nor hide one.
fn of_numbers(column: &str, values: &[f64], segments: &[usize], count: usize) -> Vec<Trait> {
    let mut known = Vec::from_iter(values.iter().copied().zip(segments).filter(|(value, _)| !value.is_nan()));
    if known.is_empty() {
        return Vec::new();
    }
    known.sort_by(|(one, _), (other, _)| one.total_cmp(other));
    let (rows, mut below, mut squares) = (known.len() as f64, 0.0_f64, 0.0_f64);
    let mut sums = vec![[0.0_f64; 3]; count];
    for ties in known.chunk_by(|(one, _), (other, _)| one == other) {
        let rank = (below + ties.len() as f64 / 2.0) / rows - 0.5;
        below += ties.len() as f64;
        for (value, segment) in ties {
            let [size, total, ranks] = &mut sums[**segment];
            (*size, *total, *ranks, squares) = (*size + 1.0, *total + value, *ranks + rank, squares + rank * rank);
        }
    }
    let overall = sums.iter().map(|[_, total, _]| total).sum::<f64>() / rows;
    let one = |[size, total, ranks]: [f64; 3]| {
        let (value, distance) = ((size > 0.0).then(|| total / size), ranks / size / (squares / rows).sqrt());
        let agrees = value.is_some_and(|mean| (mean - overall) * distance > 0.0);
        Trait { column: column.into(), category: None, value, overall, distance: if agrees { distance } else { 0.0 } }
    };
    sums.into_iter().map(one).collect()
}

fn of_categories(column: &str, codes: &[u32], labels: &[String], segments: &[usize], count: usize) -> Vec<Trait> {
    let (mut counts, mut sizes) = (vec![vec![0.0; labels.len()]; count], vec![0.0; count]);
    for (code, segment) in codes.iter().zip(segments) {
        sizes[*segment] += 1.0;
        if *code != Coded::GAP {
            counts[*segment][*code as usize] += 1.0;
        }
    }
    let overall = |code: usize| counts.iter().map(|own| own[code]).sum::<f64>() / codes.len() as f64;
    let one = |(own, size): (&Vec<f64>, &f64)| {
        let excess = |code: usize| own[code] / size - overall(code);
        let code = (0..labels.len()).max_by(|one, other| excess(*one).total_cmp(&excess(*other)))?;
        let spread = (overall(code) * (1.0 - overall(code))).sqrt();
        Some(Trait {
            column: column.into(),
            category: Some(labels[code].clone()),
            value: Some(own[code] / size),
            overall: overall(code),
            distance: if spread > 0.0 { excess(code) / spread } else { 0.0 },
        })
    };
    counts.iter().zip(&sizes).filter_map(one).collect()
}

/// Each segment's two main traits, and more detail where two names would be the same.
pub fn names(traits: &[Vec<Trait>]) -> Vec<String> {
    let mut names = Vec::from_iter(traits.iter().map(|own| name(own, 2, false)));
    for detail in 0..3 {
        let before = names.clone();
        for (at, own) in traits.iter().enumerate() {
            if before.iter().filter(|other| **other == before[at]).count() > 1 {
                names[at] = if detail < 2 { name(own, 3, detail == 1) } else { format!("{} ({})", before[at], at + 1) };
            }
        }
    }
    names
}

fn name(traits: &[Trait], most: usize, graded: bool) -> String {
    let is_typical = |one: &Trait| one.category.is_none() || one.value.is_some_and(|share| share > 0.5);
    let notable = traits.iter().enumerate().filter(|(_, one)| one.distance.abs() >= NOTABLE && is_typical(one));
    let mut notable = Vec::from_iter(notable);
    notable.sort_by(|(_, one), (_, other)| other.distance.abs().total_cmp(&one.distance.abs()));
    notable.truncate(most);
    // In the table's order, so that names can be compared at a glance.
    notable.sort_by_key(|(at, _)| *at);
    let words = notable.iter().map(|(_, one)| {
        let column = without_unit(&one.column);
        let very = if graded && one.distance.abs() >= EXTREME { "very " } else { "" };
        match &one.category {
            Some(category) if one.value == Some(1.0) => format!("{column} “{category}”"),
            Some(category) => format!("{column} mostly “{category}”"),
            None => format!("{very}{} {column}", if one.distance > 0.0 { "high" } else { "low" }),
        }
    });
    if notable.is_empty() { "near the average".to_owned() } else { Vec::from_iter(words).join(", ") }
}

fn without_unit(column: &str) -> &str {
    column.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).map_or(column, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_are_named_by_what_sets_them_apart() {
        let segments = Vec::from_iter((0..90).map(|row| row / 30));
        let spend = Values::Numbers((0..90).map(|row| if row == 40 { f64::NAN } else { f64::from(row) }).collect());
        let codes = (0..90).map(|row| u32::from(row >= 63)).collect();
        let channel = Values::Categories { codes, labels: vec!["shop".into(), "web".into()] };
        let attributes = [("Spend (k)", spend), ("Channel", channel)];
        let traits = traits(&attributes.map(|(name, values)| Attribute { name: name.into(), values }), &segments, 3);
        assert_eq!((traits[0][0].value, traits[2][1].value, traits[2][1].overall), (Some(14.5), Some(0.9), 0.3));
        assert_eq!(names(&traits), ["low Spend, Channel “shop”", "Channel “shop”", "high Spend, Channel mostly “web”"]);
        assert_eq!(names(&[Vec::new(), Vec::new()]), ["near the average (1)", "near the average (2)"]);
    }
}
