//! A forecast's period, and how far it looks.

use assay_contracts::plan::{Horizon, Period};
use assay_contracts::profile::{ColumnProfile, ColumnType};
use assay_contracts::spec::HORIZONS;
use assay_table::{counted, words};
use chrono::{NaiveDate, NaiveTime};

use crate::disclosure::Notes;
use crate::goal::{Goal, lists};
use crate::{Situation, numbers};

/// A forecast needs this many periods behind it.
const FEWEST_PERIODS: u64 = 12;
const YEAR: f64 = 365.25;

struct Unit {
    period: Period,
    noun: &'static str,
    adverbs: &'static str,
    days: f64,
    /// Times that are on average closer than this, in days, are one such period apart.
    widest_gap: f64,
    usual_horizon: u32,
}

static UNITS: [Unit; 6] = [
    Unit {
        period: Period::Hour,
        noun: "hour",
        adverbs: "hourly",
        days: 1.0 / 24.0,
        widest_gap: 0.2,
        usual_horizon: 24,
    },
    Unit { period: Period::Day, noun: "day", adverbs: "daily", days: 1.0, widest_gap: 3.0, usual_horizon: 28 },
    Unit { period: Period::Week, noun: "week", adverbs: "weekly", days: 7.0, widest_gap: 12.0, usual_horizon: 13 },
    Unit {
        period: Period::Month,
        noun: "month",
        adverbs: "monthly",
        days: YEAR / 12.0,
        widest_gap: 60.0,
        usual_horizon: 12,
    },
    Unit {
        period: Period::Quarter,
        noun: "quarter",
        adverbs: "quarterly",
        days: YEAR / 4.0,
        widest_gap: 200.0,
        usual_horizon: 4,
    },
    Unit {
        period: Period::Year,
        noun: "year",
        adverbs: "yearly annual annually",
        days: YEAR,
        widest_gap: f64::MAX,
        usual_horizon: 5,
    },
];

/// A stretch of the future, as the goal puts it.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    count: u32,
    /// None for "periods" or "steps".
    unit: Option<&'static Unit>,
}

fn unit_named(word: &str) -> Option<&'static Unit> {
    UNITS.iter().find(|unit| word.strip_suffix('s').unwrap_or(word) == unit.noun)
}

fn unit_of(period: Period) -> Option<&'static Unit> {
    UNITS.iter().find(|unit| unit.period == period)
}

/// "Next year", "the coming 6 weeks", "3 months ahead", "tomorrow".
pub(crate) fn span(goal: &Goal) -> Option<Span> {
    let tokens = numbers::tokens(&goal.text);
    let stated = (0..tokens.len()).find_map(|at| {
        let (scale, unit) = match tokens[at].trim_end_matches('s') {
            "fortnight" => (2, unit_of(Period::Week)),
            "decade" => (10, unit_of(Period::Year)),
            "period" | "step" => (1, None),
            _ => (1, Some(unit_named(&tokens[at])?)),
        };
        let is_filler =
            |word: &&String| lists("few several couple of calendar fiscal business working trading full", word);
        let mut before = tokens[..at].iter().rev().filter(|word| !is_filler(word)).peekable();
        let count = before.next_if(|word| numbers::whole(word).is_some()).and_then(|word| numbers::whole(word));
        let opens = before.next().is_some_and(|word| {
            lists("next coming following upcoming", word) || (count.is_some() && word == "forecast")
        });
        let closes = tokens.get(at + 1).is_some_and(|word| lists("ahead out forecast", word));
        // "The coming months" gives a period but no number.
        let count = count.or((!tokens[at].ends_with('s')).then_some(1));
        (opens || (closes && count.is_some())).then(|| Span { count: count.unwrap_or(0).saturating_mul(scale), unit })
    });
    stated.or_else(|| goal.uses("tomorrow").then(|| Span { count: 1, unit: unit_of(Period::Day) }))
}

/// "Monthly", "each week", "per day".
fn grain(goal: &Goal) -> Option<&'static Unit> {
    let each = goal.words.windows(2).filter(|pair| lists("each every per by", &pair[0]));
    each.filter_map(|pair| unit_named(&pair[1])).next().or_else(|| UNITS.iter().find(|unit| goal.uses(unit.adverbs)))
}

pub(crate) fn counts_hours(goal: &Goal) -> bool {
    grain(goal).or_else(|| span(goal)?.unit).is_some_and(|unit| unit.period == Period::Hour)
}

pub(crate) fn days(period: Period) -> f64 {
    unit_of(period).map_or(1.0, |unit| unit.days)
}

/// Readings on a schedule start and end on a round minute, or on the same one. Single events do not.
pub(crate) fn is_scheduled(time: &ColumnProfile) -> bool {
    let Some(range) = time.range.as_ref().filter(|_| time.kind == ColumnType::Datetime) else { return true };
    let [first, last] = [&range.min, &range.max].map(|text| text.get(14..19).unwrap_or("00:00"));
    first == last || [first, last].iter().all(|clock| clock.ends_with("0:00") || clock.ends_with("5:00"))
}

/// From the first time to the last: in days for dates, else in the column's own numbers.
pub(crate) fn extent(time: &ColumnProfile) -> Option<f64> {
    let position = |text: &str| -> Option<f64> {
        if !time.kind.is_date() {
            return text.parse().ok();
        }
        let (date, rest) = NaiveDate::parse_and_remainder(text, "%Y-%m-%d").ok()?;
        let clock = NaiveTime::parse_and_remainder(rest.get(1..).unwrap_or_default(), "%H:%M");
        Some(date.and_time(clock.map_or(NaiveTime::MIN, |(clock, _)| clock)).and_utc().timestamp() as f64 / 86_400.0)
    };
    let range = time.range.as_ref()?;
    Some(position(&range.max)? - position(&range.min)?)
}

/// `is_series`: a row is one period of one series, not one of many events in it. Flags win over `proposed`.
pub(crate) fn choose(
    situation: &Situation,
    time: &ColumnProfile,
    is_series: bool,
    proposed: Option<Horizon>,
    notes: &mut Notes,
) -> Result<Horizon, String> {
    let (fixed, name) = (&situation.fixed, &time.name);
    let extent =
        extent(time).ok_or_else(|| format!("\"{name}\" has no times to forecast from. Choose another --time."))?;
    let gap = extent / (time.distinct.max(2) - 1) as f64;
    let asked = fixed.period.or(proposed.map(|horizon| horizon.period));
    let span = span(&situation.goal);
    let (period, noun, days, history, usual) = if time.kind.is_date() {
        let unit = dated_unit(situation, time, (extent, gap), asked, is_series, notes)?;
        let history = ((extent / unit.days).round() as u64 + 1).min(time.distinct);
        (unit.period, unit.noun, Some(unit.days), history, unit.usual_horizon)
    } else {
        let days = step_days(time, gap);
        let is_own = |unit: &Unit| days.is_some_and(|days| (days / unit.days - 1.0).abs() < 0.2);
        if fixed.period.and_then(unit_of).is_some_and(|unit| !is_own(unit)) {
            return Err(format!("\"{name}\" holds plain numbers, so it is forecast by its own steps. Drop --period."));
        }
        if let Some(unit) = grain(&situation.goal).filter(|unit| !is_own(unit)) {
            notes.unanswered.push(format!(
                "The forecast is by the steps of \"{name}\", not by {}: that needs a column of whole dates.",
                unit.noun
            ));
        }
        let usual = UNITS.iter().find(|unit| is_own(unit)).map_or(10, |unit| unit.usual_horizon);
        (Period::Step, "step", days, time.distinct, usual)
    };
    if history < FEWEST_PERIODS {
        return Err(format!(
            "\"{name}\" covers only {}, and a forecast needs {FEWEST_PERIODS}. Add history, or choose a shorter --period.",
            counted(history, noun)
        ));
    }
    let stated = span.filter(|span| span.count > 0).map(|span| match span.unit.zip(days) {
        Some((unit, days)) => ((f64::from(span.count) * unit.days / days).round() as u32).max(1),
        None => span.count,
    });
    let proposed = proposed.filter(|horizon| horizon.period == period).map(|horizon| horizon.periods);
    let periods = fixed.horizon.or(stated).or(proposed).unwrap_or(usual.min((history / 4) as u32));
    if !HORIZONS.contains(&periods) {
        return Err(format!(
            "A forecast of {} is out of range: the most is {}. Set --horizon, or a longer --period.",
            counted(periods.into(), noun),
            HORIZONS.end()
        ));
    }
    if fixed.horizon.is_none() || fixed.period.is_none() {
        let opening = if fixed.horizon.or(stated).is_some() { "The" } else { "The goal gives no horizon, so the" };
        notes.assumptions.push(format!(
            "{opening} forecast covers {} from the end of \"{name}\" (override: --horizon, --period).",
            counted(periods.into(), noun)
        ));
    }
    Ok(Horizon { periods, period })
}

fn dated_unit(
    situation: &Situation,
    time: &ColumnProfile,
    (extent, gap): (f64, f64),
    asked: Option<Period>,
    is_series: bool,
    notes: &mut Notes,
) -> Result<&'static Unit, String> {
    let name = &time.name;
    let spacing = UNITS.iter().find(|unit| gap < unit.widest_gap).unwrap_or(&UNITS[5]);
    if let Some(period) = asked {
        return unit_of(period).filter(|unit| unit.period >= spacing.period).ok_or_else(|| {
            format!("The dates in \"{name}\" are about one {0} apart. Use --period {0}, or a longer one.", spacing.noun)
        });
    }
    let has_history = |unit: &Unit| (extent / unit.days).round() as u64 + 1 >= FEWEST_PERIODS;
    match grain(&situation.goal) {
        Some(unit) if unit.period == spacing.period || (unit.period > spacing.period && has_history(unit)) => {
            return Ok(unit);
        }
        Some(unit) => notes.unanswered.push(format!(
            "The dates in \"{name}\" {} for a forecast by {}.",
            if unit.period < spacing.period { "are too far apart" } else { "cover too little time" },
            unit.noun
        )),
        None => {}
    }
    let ahead = span(&situation.goal).and_then(|span| Some((span.count, span.unit?)));
    let suits = |unit: &&Unit| match ahead {
        Some((0, stated)) => is_series || unit.period >= stated.period,
        // Events are totalled by the goal's own unit, or by one that cuts it into a readable number of parts.
        Some((count, stated)) if !is_series && count > 2 => unit.period >= stated.period,
        Some((count, stated)) => f64::from(count) * stated.days / unit.days <= if is_series { 750.0 } else { 31.0 },
        None => is_series || extent / unit.days <= 200.0,
    };
    let mut possible = UNITS.iter().filter(|unit| unit.period >= spacing.period && has_history(unit));
    Ok(possible.clone().find(suits).or(possible.next_back()).unwrap_or(spacing))
}

/// How long one step of a numbered time is, if its name or its values tell.
fn step_days(time: &ColumnProfile, gap: f64) -> Option<f64> {
    let is_year = |text: &String| text.parse::<f64>().is_ok_and(|number| (1500.0..2200.0).contains(&number));
    let in_years = time.range.as_ref().is_some_and(|range| is_year(&range.min) && is_year(&range.max));
    let named = words(&time.name).iter().find_map(|word| unit_named(word)).map(|unit| unit.days);
    // A missing year does not lengthen the others.
    let gap = if gap >= 1.0 { gap.floor() } else { gap };
    in_years.then_some(YEAR).or(named).map(|days| days * gap)
}
