//! Numbers the periods: which one a time falls in, and what each is called.

use std::collections::BTreeSet;

use assay_contracts::forecasting::Moment;
use assay_contracts::plan::Period;

use super::clock::{DAY, HOUR, YEAR, civil, gaps, is_year, month_of, quantile, start_of_month};

/// 1 January 1970 was a Thursday.
const FIRST_MONDAY: i64 = 4;
/// A weekday or an hour counts as closed only if it is absent from this many weeks.
const WEEKS_TO_TELL: f64 = 2.5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tick {
    Hour,
    Day,
    Month,
    Number { origin: f64, step: f64, named: Period },
}

#[derive(Clone, Debug)]
pub struct Grid {
    tick: Tick,
    /// Ticks in a period, and the tick at which one starts.
    width: i64,
    offset: i64,
    /// The ticks of a week that are periods; empty if all are.
    open: Vec<i64>,
    /// The file dates its months by their last day.
    month_ends: bool,
}

pub fn seconds(period: Period) -> Option<f64> {
    match period {
        Period::Hour => Some(HOUR),
        Period::Day => Some(DAY),
        Period::Week => Some(7.0 * DAY),
        Period::Month => Some(YEAR / 12.0),
        Period::Quarter => Some(YEAR / 4.0),
        Period::Year => Some(YEAR),
        Period::Step => None,
    }
}

impl Grid {
    /// `times` are distinct and rising. The periods are those asked for, unless the file's own are longer.
    pub fn new(times: &[f64], are_dates: bool, asked: Period) -> Self {
        let usual = quantile(gaps(times), 0.5);
        let plain = |tick, width, offset| Self { tick, width, offset, open: Vec::new(), month_ends: false };
        if !are_dates {
            let is_yearly = usual == 1.0 && times.iter().all(|time| is_year(*time));
            let least = quantile(gaps(times), 0.1);
            let named = if is_yearly { Period::Year } else { asked };
            return plain(Tick::Number { origin: times[0], step: if least > 0.0 { least } else { 1.0 }, named }, 1, 0);
        }
        let is_monthly = usual >= 27.0 * DAY && times.windows(2).all(|pair| month_of(pair[0]) < month_of(pair[1]));
        let is_daily = gaps(times).all(|gap| gap >= DAY - HOUR);
        let mut grid = match asked {
            Period::Year => plain(Tick::Month, 12, 0),
            Period::Quarter => plain(Tick::Month, 3, 0),
            _ if asked == Period::Month || is_monthly => plain(Tick::Month, 1, 0),
            Period::Week => plain(Tick::Day, 7, FIRST_MONDAY),
            _ if asked == Period::Day || is_daily => plain(Tick::Day, 1, 0),
            _ => plain(Tick::Hour, 1, 0),
        };
        let ticks: Vec<i64> = times.iter().map(|time| grid.tick_of(*time)).collect();
        let stride = ticks.windows(2).fold(0, |stride, pair| gcd(stride, pair[1] - pair[0]));
        if stride >= grid.width && ticks.len() > 2 {
            (grid.width, grid.offset) = (stride, ticks[0]);
            grid.month_ends =
                grid.tick == Tick::Month && times.iter().zip(&ticks).all(|(time, month)| month_of(time + DAY) > *month);
        }
        grid
    }

    /// Leaves out the weekdays and the hours of the day on which nothing is ever recorded.
    pub fn skip_closed(&mut self, times: &[f64]) {
        let Some(week) = self.ticks_a_week().filter(|_| self.width == 1) else { return };
        let day = week / 7;
        let ticks = || times.iter().map(|time| self.tick_of(*time).rem_euclid(week));
        let days: BTreeSet<i64> = ticks().map(|tick| tick / day).collect();
        let hours: BTreeSet<i64> = ticks().map(|tick| tick % day).collect();
        let open: Vec<i64> = days.iter().flat_map(|at| hours.iter().map(move |hour| at * day + hour)).collect();
        let weeks = (times[times.len() - 1] - times[0]) / (7.0 * DAY);
        if weeks >= WEEKS_TO_TELL && (open.len() as i64) < week {
            self.open = open;
        }
    }

    pub fn skips_closed(&self) -> bool {
        !self.open.is_empty()
    }

    fn ticks_a_week(&self) -> Option<i64> {
        match self.tick {
            Tick::Hour => Some(168),
            Tick::Day => Some(7),
            _ => None,
        }
    }

    fn tick_of(&self, time: f64) -> i64 {
        match self.tick {
            Tick::Hour => (time / HOUR).floor() as i64,
            Tick::Day => (time / DAY).floor() as i64,
            Tick::Month => month_of(time),
            Tick::Number { origin, step, .. } => ((time - origin) / step).round().min(1e15) as i64,
        }
    }

    pub fn slot(&self, time: f64) -> i64 {
        let tick = self.tick_of(time);
        match self.ticks_a_week().filter(|_| self.skips_closed()) {
            Some(week) => {
                let rank = self.open.partition_point(|open| *open < tick.rem_euclid(week));
                tick.div_euclid(week) * self.open.len() as i64 + rank as i64
            }
            None => (tick - self.offset).div_euclid(self.width),
        }
    }

    pub fn start(&self, slot: i64) -> f64 {
        let open = self.open.len() as i64;
        let tick = match self.ticks_a_week().filter(|_| self.skips_closed()) {
            Some(week) => slot.div_euclid(open) * week + self.open[slot.rem_euclid(open) as usize],
            None => slot * self.width + self.offset,
        };
        match self.tick {
            Tick::Hour => tick as f64 * HOUR,
            Tick::Day => tick as f64 * DAY,
            Tick::Month => start_of_month(tick),
            Tick::Number { origin, step, .. } => origin + tick as f64 * step,
        }
    }

    /// A period's nominal length in seconds; None for plain numbers.
    pub fn length(&self) -> Option<f64> {
        let tick = match self.tick {
            Tick::Hour => HOUR,
            Tick::Day => DAY,
            Tick::Month => YEAR / 12.0,
            Tick::Number { .. } => return None,
        };
        Some(tick * self.width as f64)
    }

    pub fn unit(&self) -> String {
        let open_days = || self.open.iter().map(|day| (day - FIRST_MONDAY).rem_euclid(7));
        let name = match (self.tick, self.width) {
            (Tick::Number { named: Period::Step, .. }, _) => "period",
            (Tick::Number { named, .. }, _) => return format!("{named:?}").to_lowercase(),
            (Tick::Hour, 1) if self.skips_closed() => "open hour",
            (Tick::Hour, 1) => "hour",
            (Tick::Day, 1) if self.open.len() == 5 && open_days().all(|day| day < 5) => "business day",
            (Tick::Day, 1) if self.skips_closed() => "open day",
            (Tick::Day, 1) => "day",
            (Tick::Day, 7) => "week",
            (Tick::Month, 1) => "month",
            (Tick::Month, 3) => "quarter",
            (Tick::Month, 12) => "year",
            (tick, width) => return format!("{width}-{tick:?} period").to_lowercase(),
        };
        name.to_owned()
    }

    /// The cycles that the calendar suggests, in periods, shortest first.
    pub fn seasons(&self) -> Vec<usize> {
        let open = self.open.len() as i64;
        let whole = |cycles: &[i64]| -> Vec<i64> {
            cycles.iter().filter(|cycle| *cycle % self.width == 0).map(|cycle| cycle / self.width).collect()
        };
        let mut cycles = match self.tick {
            Tick::Hour if open > 0 => {
                vec![self.open.iter().filter(|hour| *hour / 24 == self.open[0] / 24).count() as i64, open]
            }
            Tick::Hour => whole(&[24, 168]),
            Tick::Day if open > 0 => vec![open],
            Tick::Day if self.width == 1 => vec![7],
            Tick::Day => whole(&[364]),
            Tick::Month | Tick::Number { named: Period::Month, .. } => whole(&[12]),
            Tick::Number { named: Period::Hour, .. } => vec![24],
            Tick::Number { named: Period::Day, .. } => vec![7],
            Tick::Number { named: Period::Week, .. } => vec![52],
            Tick::Number { named: Period::Quarter, .. } => vec![4],
            Tick::Number { .. } => Vec::new(),
        };
        cycles.dedup();
        cycles.into_iter().filter(|cycle| *cycle > 1).map(|cycle| cycle as usize).collect()
    }

    pub fn moment(&self, slot: i64) -> Moment {
        let start = self.start(slot);
        if let Tick::Number { named, .. } = self.tick {
            let time = ((start * 1e6).round() / 1e6).to_string();
            let label = if named == Period::Year { time.clone() } else { format!("{} {time}", self.unit()) };
            return Moment { time, label };
        }
        let month = month_of(start);
        let date = civil(if self.month_ends { start_of_month(month + 1) - DAY } else { start });
        let shown = |pattern: &str| date.format(pattern).to_string();
        let label = match (self.tick, self.width) {
            (Tick::Hour, _) => shown("%-d %b %Y %H:%M"),
            (Tick::Day, 1) => shown("%a %-d %b %Y"),
            (Tick::Day, _) => shown("%-d %b %Y"),
            (_, 3) if month % 3 == 0 || month % 3 == 2 => format!("Q{} {}", month % 12 / 3 + 1, shown("%Y")),
            (_, 12) if month % 12 == 0 || month % 12 == 11 => shown("%Y"),
            _ => shown("%b %Y"),
        };
        Moment { time: shown(if self.tick == Tick::Hour { "%Y-%m-%d %H:%M:%S" } else { "%Y-%m-%d" }), label }
    }
}

fn gcd(left: i64, right: i64) -> i64 {
    if right == 0 { left } else { gcd(right, left % right) }
}
