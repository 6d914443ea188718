//! Chooses a method from backtests, and scores that way of choosing on dates that it had not seen.

use std::collections::BTreeSet;

use assay_contracts::exploration::Interval;
use assay_contracts::forecasting::{Method, Trial, Window};

use super::origin::{BASELINE, COMBINATION, Origin};
use super::paired::{interval, mean};
use super::ranges::{self, Ranges};

/// A lone method replaces the combination only with at most this share of its squared error.
const CLEAR_LEAD: f64 = 0.8;

fn loss(origin: &Origin, method: &str, known: &[Option<f64>]) -> f64 {
    mean(origin.errors(0, method, known).iter().map(|(_, error)| error * error))
}

/// The interval of `rival`'s loss less that of each origin's own method. Overlapping windows count as fewer.
fn gain_across(tests: &[(&Origin, &str)], rival: &str, known: &[Option<f64>]) -> Option<Interval> {
    let (first, last) = (tests.first()?.0, tests.last()?.0);
    let independent = (last.at - first.at) as f64 / first.lines[0].spread.len() as f64 + 1.0;
    let gains = tests.iter().map(|(origin, method)| loss(origin, rival, known) - loss(origin, method, known));
    interval(&Vec::from_iter(gains), independent)
}

/// The combination, unless one method has clearly beaten it in the backtests that lie wholly within `known`.
pub fn choose<'a>(backtests: &'a [Origin], known: &[Option<f64>]) -> &'a str {
    let done =
        &backtests[..backtests.partition_point(|origin| origin.at + origin.lines[0].spread.len() <= known.len())];
    let overall = |method: &str| mean(done.iter().map(|origin| loss(origin, method, known)));
    let names = done.iter().take(1).flat_map(|origin| origin.lines[0].forecasts.keys()).map(String::as_str);
    let complete = names.filter(|name| done.iter().all(|origin| origin.has(name)));
    let is_clear = |best: &&str| {
        let tests: Vec<_> = done.iter().map(|origin| (origin, *best)).collect();
        overall(best) <= CLEAR_LEAD * overall(COMBINATION)
            && gain_across(&tests, COMBINATION, known).is_some_and(|[low, _]| low > 0.0)
    };
    complete.min_by(|left, right| overall(left).total_cmp(&overall(right))).filter(is_clear).unwrap_or(COMBINATION)
}

/// `origins` are the backtests, then the held-back one; each has a known value ahead of it.
pub fn judge(origins: &[Origin], values: &[Option<f64>], label: impl Fn(usize) -> String) -> Option<Trial> {
    let (last, earlier) = origins.split_last()?;
    let tests: Vec<_> = origins.iter().map(|origin| (origin, choose(earlier, &values[..origin.at]))).collect();
    let window = |(number, &(origin, method)): (usize, &(&Origin, &str))| {
        let Ranges { points, sum } = ranges::around(origin, &origins[..number], 0, method, &values[..origin.at]);
        let total: Option<f64> = values[origin.at..].iter().take(points.len()).copied().sum();
        let actual = || values[origin.at..].iter().zip(&points).filter_map(|(value, point)| Some(((*value)?, point)));
        let miss = |method| mean(origin.errors(0, method, values).iter().map(|(_, error)| error.abs()));
        let is_inside =
            |value: f64, [low, high]: Interval| (value - value.clamp(low, high)).abs() <= 1e-9 * value.abs();
        Window {
            from: label(origin.at),
            to: label(origin.at + points.len() - 1),
            periods: actual().count() as u64,
            covered: actual().filter(|(value, point)| is_inside(*value, point.range)).count() as u64,
            total_covered: total.map(|total| is_inside(total, sum.range)),
            rmse: loss(origin, method, values).sqrt(),
            baseline_rmse: loss(origin, BASELINE, values).sqrt(),
            miss: miss(method),
            baseline_miss: miss(BASELINE),
            size: mean(actual().map(|(value, _)| value.abs())),
        }
    };
    let mut backtests: Vec<Window> = tests.iter().enumerate().map(window).collect();
    let held_back = backtests.pop()?;

    let pairs = last.errors(0, BASELINE, values).into_iter().zip(last.errors(0, tests[earlier.len()].1, values));
    let gains: Vec<f64> = pairs.map(|((_, theirs), (_, ours))| theirs * theirs - ours * ours).collect();
    let gain = interval(&gains, gains.len() as f64);
    // All periods of one window share its luck with the level, which no interval within it can see.
    let agreed = mean(backtests.iter().map(|window| window.baseline_rmse.powi(2) - window.rmse.powi(2))) > 0.0;
    Some(Trial {
        backtests,
        held_back,
        gain,
        beats_baseline: agreed && gain.is_some_and(|[low, _]| low > 0.0),
        gain_throughout: gain_across(&tests, BASELINE, values),
    })
}

/// Every method that ran or failed, best first.
pub fn methods(backtests: &[Origin], last: &Origin, values: &[Option<f64>]) -> Vec<Method> {
    let lines = backtests.iter().chain([last]).flat_map(|origin| &origin.lines);
    let failed: BTreeSet<&String> = lines.flat_map(|line| &line.failed).collect();
    let names: BTreeSet<&String> = last.lines[0].forecasts.keys().chain(failed.iter().copied()).collect();
    let method = |name: &String| {
        let is_scored = !backtests.is_empty() && backtests.iter().all(|origin| origin.has(name));
        let rmse = is_scored.then(|| mean(backtests.iter().map(|origin| loss(origin, name, values))).sqrt());
        Method { name: name.clone(), rmse, failed: failed.contains(name) }
    };
    let mut methods: Vec<Method> = names.into_iter().map(method).collect();
    methods.sort_by(|left, right| left.rmse.unwrap_or(f64::MAX).total_cmp(&right.rmse.unwrap_or(f64::MAX)));
    methods
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origins(other: f64) -> Vec<Origin> {
        (1..7).map(|at| Origin::flat(at * 6, 6, &[(COMBINATION, 11.0), (BASELINE, 14.0), ("Other", other)])).collect()
    }

    fn values() -> Vec<Option<f64>> {
        (0..42).map(|at| Some(10.0 + f64::from(at * 7 % 5 - 2) / 10.0)).collect()
    }

    #[test]
    fn the_combination_stays_unless_it_is_clearly_beaten() {
        assert_eq!(choose(&origins(10.95), &values()), COMBINATION);
        assert_eq!(choose(&origins(10.0), &values()), "Other");
        assert_eq!(choose(&origins(10.0), &values()[..18]), COMBINATION);
    }

    #[test]
    fn the_held_back_periods_change_no_backtest() {
        let (origins, mut values) = (origins(10.0), values());
        let before = judge(&origins, &values, |at| at.to_string()).unwrap();
        assert!(before.beats_baseline && before.gains_throughout());
        values[36..].fill(Some(14.0));
        let after = judge(&origins, &values, |at| at.to_string()).unwrap();
        assert_eq!(after.backtests, before.backtests);
        assert_eq!([before.held_back.total_covered, after.held_back.total_covered], [Some(true), Some(false)]);
        assert_eq!((after.held_back.rmse, after.held_back.covered, after.beats_baseline), (4.0, 0, false));
    }
}
