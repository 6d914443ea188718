//! What could be done with no model: the best one-column rule, and repeating the recent level.
//!
//! Each is chosen on the model's own folds, and fitted on all training rows.

use anyhow::Result;
use assay_contracts::appraisal::{Entry, Method};
use assay_contracts::modeling::{Input, Problem};
use assay_contracts::plan::SplitKind;
use assay_table::{Coded, Frame};

use super::Training;
use super::drift::time_order;
use crate::levels::{Grain, Levels};
use crate::scores::{Scores, Truth, likeliest, mean};

const GRAINS: [Grain; 4] = [
    Grain { ranges: 2, categories: 4, fewest_rows: 5 },
    Grain { ranges: 5, categories: 12, fewest_rows: 5 },
    Grain { ranges: 12, categories: 50, fewest_rows: 5 },
    // Enough for each hour of the day, or week of the year.
    Grain { ranges: 60, categories: 100, fewest_rows: 5 },
];
/// "Recent" is the last of this many equal parts of the rows.
const WINDOWS: [usize; 4] = [2, 4, 10, 30];
const SHORTEST_WINDOW: usize = 10;

/// A rival, and its predictions for the rows that were asked for.
pub struct Simple {
    pub method: Method,
    pub scores: Scores,
}

/// The average outcome at each level. One average row is added to each, so that none is certain or undefined.
struct Averages {
    rows: Vec<u64>,
    values: Scores,
}

impl Averages {
    fn fit(codes: &[usize], levels: usize, truth: &Truth, known: &[usize], classes: usize) -> Self {
        let usual = truth.take(known).usual(classes);
        let (width, mut values, mut rows) = (usual.len(), usual.repeat(levels), vec![0; levels]);
        for row in known {
            rows[codes[*row]] += 1;
            match truth {
                Truth::Classes(labels) => values[codes[*row] * width + labels[*row]] += 1.0,
                Truth::Numbers(numbers) => values[codes[*row]] += numbers[*row],
            }
        }
        values.iter_mut().enumerate().for_each(|(at, total)| *total /= (rows[at / width] + 1) as f64);
        Self { rows, values: Scores { width, values } }
    }

    fn loss(&self, codes: &[usize], truth: &Truth, asked: &[usize]) -> f64 {
        truth.take(asked).row_losses(asked.iter().map(|row| self.values.row(codes[*row]))).iter().sum()
    }
}

/// Least squares over the rows that have a value.
struct Line {
    intercept: f64,
    slope: f64,
    usual: f64,
}

impl Line {
    fn fit(inputs: &[Option<f64>], actual: &[f64], known: &[usize]) -> Self {
        let (xs, ys): (Vec<f64>, Vec<f64>) = known.iter().filter_map(|row| Some((inputs[*row]?, actual[*row]))).unzip();
        let (x_mean, y_mean) = (mean(&xs), mean(&ys));
        let products: f64 = xs.iter().zip(&ys).map(|(x, y)| (x - x_mean) * (y - y_mean)).sum();
        let slope = products / xs.iter().map(|x| (x - x_mean).powi(2)).sum::<f64>();
        let usual = known.iter().map(|row| actual[*row]).sum::<f64>() / known.len() as f64;
        Self { intercept: y_mean - slope * x_mean, slope, usual }
    }

    fn at(&self, input: Option<f64>) -> f64 {
        input.map(|input| self.intercept + self.slope * input).filter(|value| value.is_finite()).unwrap_or(self.usual)
    }
}

/// The first of the options with the least loss.
fn best<T>(options: Vec<(f64, T)>) -> Option<T> {
    let finite = options.into_iter().filter(|(loss, _)| loss.is_finite());
    finite.min_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, option)| option)
}

pub(super) fn best_rule(training: &Training, asked: &Frame) -> Result<Option<Simple>> {
    let Training { problem, search, folds, .. } = training;
    let is_the_clock = |input: &Input| problem.split == SplitKind::Time && problem.time.as_ref() == Some(&input.name);
    // No grain stands for a straight line.
    let mut options: Vec<(f64, (&Input, Option<Grain>))> = Vec::new();
    for input in training.nameable.iter().filter(|input| !is_the_clock(input)) {
        if let (Truth::Numbers(actual), true) = (&search.truth, input.kind.is_number())
            && let Some(inputs) = search.table.column(&input.name)?.numbers()
            && Line::fit(&inputs, actual, &Vec::from_iter(0..actual.len())).intercept.is_finite()
        {
            let loss = folds.iter().map(|[known, asked]| {
                let line = Line::fit(&inputs, actual, known);
                asked.iter().map(|row| (line.at(inputs[*row]) - actual[*row]).powi(2)).sum::<f64>()
            });
            options.push((loss.sum(), (input, None)));
        }
        let mut coarser = 0;
        for grain in GRAINS {
            let levels = Levels::learn(&search.table, input, grain)?;
            if std::mem::replace(&mut coarser, levels.names.len()) == levels.names.len() {
                continue;
            }
            let codes = levels.codes(&search.table)?;
            let loss = folds.iter().map(|[known, asked]| {
                let averages = Averages::fit(&codes, coarser, &search.truth, known, problem.classes.len());
                averages.loss(&codes, &search.truth, asked)
            });
            options.push((loss.sum(), (input, Some(grain))));
        }
    }
    best(options).map(|(input, grain)| fit_rule(training, input, grain, asked)).transpose()
}

fn fit_rule(training: &Training, input: &Input, grain: Option<Grain>, asked: &Frame) -> Result<Simple> {
    let Training { problem, all, .. } = training;
    let (column, known) = (input.name.clone(), Vec::from_iter(0..all.table.len()));
    let Some(grain) = grain else {
        let line = Line::fit(&all.table.numbers(&column)?, &super::outcomes(&all.truth, 0), &known);
        let values = asked.numbers(&column)?.into_iter().map(|input| line.at(input)).collect();
        let method = Method::Line { column, intercept: line.intercept, slope: line.slope };
        return Ok(Simple { method, scores: Scores { width: 1, values } });
    };
    let levels = Levels::learn(&all.table, input, grain)?;
    let averages =
        Averages::fit(&levels.codes(&all.table)?, levels.names.len(), &all.truth, &known, problem.classes.len());
    let entries = entries(&levels, &averages, problem);
    Ok(Simple { method: Method::Lookup { column, entries }, scores: averages.values.take(&levels.codes(asked)?) })
}

fn entries(levels: &Levels, averages: &Averages, problem: &Problem) -> Vec<Entry> {
    let seen = (0..levels.names.len()).filter(|code| averages.rows[*code] > 0);
    Vec::from_iter(seen.map(|code| {
        let values = averages.values.row(code);
        let shown = problem.positive_index().unwrap_or_else(|| likeliest(values));
        let class = problem.classes.get(shown).cloned();
        Entry { level: levels.names[code].clone(), rows: averages.rows[code], class, value: values[shown] }
    }))
}

/// Like the model, it knows no outcome from the held-back period.
pub(super) fn recent_level(training: &Training, asked: &Frame) -> Result<Option<Simple>> {
    let Training { problem, search, all, folds, .. } = training;
    let Some(time) = problem.time.as_ref().filter(|_| problem.split == SplitKind::Time) else { return Ok(None) };
    if !search.table.has(time) {
        return Ok(None);
    }
    let latest = |rows: &[usize], window: usize| {
        rows[rows.len().saturating_sub((rows.len() / window).max(SHORTEST_WINDOW))..].to_vec()
    };
    let mut places = vec![0; search.table.len()];
    time_order(search.table.column(time)?)?.into_iter().enumerate().for_each(|(place, row)| places[row] = place);
    let mut folds = folds.clone();
    folds.iter_mut().for_each(|[known, _]| known.sort_by_key(|row| places[*row]));

    let mut options = Vec::new();
    for by in [None].into_iter().chain(problem.group.as_ref().map(Some)) {
        let (codes, levels) = entities(by, &search.table, None)?;
        for window in WINDOWS {
            let loss = folds.iter().map(|[known, asked]| {
                let averages =
                    Averages::fit(&codes, levels, &search.truth, &latest(known, window), problem.classes.len());
                averages.loss(&codes, &search.truth, asked)
            });
            options.push((loss.sum::<f64>(), (by, window)));
        }
    }
    let Some((by, window)) = best(options) else { return Ok(None) };
    let known = latest(&time_order(all.table.column(time)?)?, window);
    let (codes, levels) = entities(by, &all.table, Some(asked))?;
    let averages = Averages::fit(&codes, levels, &all.truth, &known, problem.classes.len());
    let method = Method::RecentLevel { rows: known.len() as u64, by: by.cloned() };
    Ok(Some(Simple { method, scores: averages.values.take(&codes[all.table.len()..]) }))
}

/// A code for each row of `table` and then of `more`, and how many codes there are. With no column, all share one.
fn entities(by: Option<&String>, table: &Frame, more: Option<&Frame>) -> Result<(Vec<usize>, usize)> {
    let Some(by) = by else { return Ok((vec![0; table.len() + more.map_or(0, Frame::len)], 1)) };
    let mut names = table.texts(by)?;
    if let Some(more) = more {
        names.extend(more.texts(by)?);
    }
    let Coded { codes, firsts } = Coded::of(names.into_iter().map(Some));
    Ok((codes.into_iter().map(|code| code as usize).collect(), firsts.len()))
}
