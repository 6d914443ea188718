//! Which past dates are forecast from, and the baseline that those forecasts must beat.

const LEAST_TO_TEST: usize = 8;
const LEAST_HISTORY: usize = 5;
const BACKTESTS: [usize; 2] = [3, 16];
/// Fitting every method to one series takes about this many milliseconds, and more for each period up to a cap.
const FIT_MILLIS: usize = 60;
const MOST_COSTLY_PERIODS: usize = 400;

#[derive(Debug, PartialEq)]
pub struct Schedule {
    /// The periods that each test forecasts: the horizon, unless that is over a quarter of the series.
    pub window: usize,
    /// Rising. An origin is the position of the first period that is forecast.
    pub backtests: Vec<usize>,
    pub held_back: Option<usize>,
    /// The baseline repeats the value of this many periods before.
    pub lag: usize,
}

impl Schedule {
    pub fn new(periods: usize, horizon: usize, seasons: &[usize], lines: usize, budget_seconds: u32) -> Self {
        let longest_within = |limit: usize| seasons.iter().copied().rfind(|season| *season <= limit);
        let window = horizon.min(periods / 4).max(1);
        if periods < LEAST_TO_TEST {
            return Self { window, backtests: Vec::new(), held_back: None, lag: longest_within(periods).unwrap_or(1) };
        }
        let held_back = periods - window;
        let lag = longest_within(held_back / 2).or(longest_within(held_back)).unwrap_or(1);
        // A backtest that has seen too few seasons would say little about a forecast that has seen enough.
        let cycles = if held_back >= 2 * lag + window { 2 } else { 1 };
        let earliest = (cycles * lag).max(periods / 3).max(LEAST_HISTORY);
        let cost = lines * (FIT_MILLIS + periods.min(MOST_COSTLY_PERIODS) / 2);
        let count = (budget_seconds as usize * 1000 / cost).saturating_sub(2).clamp(BACKTESTS[0], BACKTESTS[1]);
        let latest = held_back - window;
        let stride = (latest.saturating_sub(earliest) / (count - 1)).clamp(window.div_ceil(2), window);
        let mut backtests: Vec<usize> = (earliest..=latest).rev().step_by(stride).take(count).collect();
        backtests.reverse();
        Self { window, backtests, held_back: Some(held_back), lag }
    }
}

/// Seasonal naive: the latest known value at the same point of the cycle, or else the latest of all.
pub fn repeat_last(history: &[Option<f64>], lag: usize, steps: usize) -> Vec<f64> {
    let latest = history.iter().rev().flatten().next().copied().unwrap_or_default();
    let same_point = |step: usize| history.iter().rev().skip(lag - 1 - step % lag).step_by(lag).flatten().next();
    (0..steps).map(|step| same_point(step).copied().unwrap_or(latest)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_backtest_reaches_the_held_back_periods() {
        for periods in 8..200 {
            for horizon in [1, 6, 12, 500] {
                let Schedule { window, backtests, held_back, .. } = Schedule::new(periods, horizon, &[12], 1, 10);
                assert_eq!(held_back, Some(periods - window));
                assert!(backtests.iter().all(|origin| *origin >= LEAST_HISTORY && origin + 2 * window <= periods));
            }
        }
        assert_eq!(Schedule::new(7, 3, &[12], 1, 10).held_back, None);
    }

    #[test]
    fn the_budget_sets_the_number_of_backtests() {
        let count = |budget| Schedule::new(2000, 14, &[7], 5, budget).backtests.len();
        assert_eq!([1, 10, 600].map(count), [3, 5, 16]);
    }

    #[test]
    fn the_baseline_steps_over_gaps() {
        let history = [Some(1.0), Some(2.0), Some(3.0), Some(4.0), None, Some(6.0)];
        assert_eq!(repeat_last(&history, 3, 4), [4.0, 2.0, 6.0, 4.0]);
        assert_eq!(repeat_last(&history[..5], 1, 2), [4.0, 4.0]);
    }
}
