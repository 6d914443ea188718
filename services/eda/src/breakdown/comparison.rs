//! Which two periods a change is measured between, cut so that like is compared with like.

use std::collections::BTreeSet;

use super::calendar::{Day, MONTHS, Period, Unit, months_spanned};

/// A last period that the table covers less of is passed over, unless the goal names it.
const LEAST_COVERED: f64 = 0.25;

pub struct Comparison {
    pub labels: [String; 2],
    /// For each row, whether it is in the earlier period. None if it is in neither.
    pub is_earlier: Vec<Option<bool>>,
    /// Sentences for the reader.
    pub notes: Vec<String>,
}

/// The periods that the goal names, or else the latest two. The error is a clause that says why there are none.
pub fn of_days(days: &[Option<Day>], goal: &str) -> Result<Comparison, String> {
    let distinct = BTreeSet::from_iter(days.iter().flatten().copied());
    let (Some(&first), Some(&last)) = (distinct.first(), distinct.last()) else {
        return Err("the table has no dates".into());
    };
    let words = Vec::from_iter(goal.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()));
    let named = named_periods(&words, last);
    let unit = named.iter().map(|period| period.unit).min().or_else(|| named_unit(&words));
    let unit = unit.unwrap_or(match months_spanned(days) {
        18.. => Unit::Year,
        2.. => Unit::Month,
        _ => Unit::Day,
    });
    let mut periods = Vec::from_iter(BTreeSet::from_iter(distinct.iter().map(|day| day.period(unit))));
    let named = Vec::from_iter(BTreeSet::from_iter(named.into_iter().filter(|period| period.unit == unit)));
    if let Some(absent) = named.iter().find(|period| !periods.contains(period)) {
        return Err(format!("the table has no rows in {absent}"));
    }

    // Where a month has one date, that date stands for the whole month.
    let is_monthly = distinct.len() == BTreeSet::from_iter(distinct.iter().map(|day| day.period(Unit::Month))).len();
    let is_whole = unit == Unit::Day || periods.len() == distinct.len();
    let place = |day: Day| (day.month % unit.months(), day.day);
    let start = (place(first).0, if is_monthly { 1 } else { first.day });
    let end = (place(last).0, if is_monthly || last.ends_month() { 31 } else { last.day });
    let covered = f64::from(end.0 * 31 + end.1) / f64::from(unit.months() * 31);
    let mut notes = Vec::new();
    if named.is_empty() && !is_whole && covered < LEAST_COVERED && periods.len() > 2 {
        notes.extend(periods.pop().map(|period| format!("The table covers too little of {period} to compare it.")));
    }
    let later = named.last().or(periods.last()).copied().ok_or("the table has no dates")?;
    let previous = periods.iter().rfind(|period| **period < later);
    let earlier = *named
        .first()
        .filter(|period| **period < later)
        .or(previous)
        .ok_or(format!("the table has no rows before {later}"))?;

    let from = if earlier == first.period(unit) && !is_whole { start } else { (0, 1) };
    let to = if later == last.period(unit) && !is_whole { end } else { (11, 31) };
    let is_compared = |day: &Day| [earlier, later].contains(&day.period(unit));
    let is_kept = |day: &Day| is_compared(day) && (from..=to).contains(&place(*day));
    let kept =
        [earlier, later].map(|period| distinct.iter().filter(|day| is_kept(day) && day.period(unit) == period).count());
    if kept.contains(&0) {
        return Err(format!("the table covers no part of both {earlier} and {later}"));
    }
    let mut labels = [earlier, later].map(|period| period.to_string());
    if distinct.iter().any(|day| is_compared(day) && !is_kept(day)) {
        let bound = |word: &str, (month, day): (i32, i32), period: Period| {
            let name = MONTHS[(period.start.month + month) as usize];
            if is_monthly || day == 31 { format!("{word} {name}") } else { format!("{word} {day} {name}") }
        };
        let cuts_start = distinct.iter().any(|day| is_compared(day) && place(*day) < from);
        let cuts_end = distinct.iter().any(|day| is_compared(day) && place(*day) > to);
        labels = [earlier, later].map(|period| {
            let bounds = [cuts_start.then(|| bound("from", from, period)), cuts_end.then(|| bound("to", to, period))];
            format!("{period} ({})", Vec::from_iter(bounds.into_iter().flatten()).join(" "))
        });
        notes.push(format!(
            "The table does not cover both {earlier} and {later} in full, so the same part of each is compared."
        ));
    }
    if kept[0].abs_diff(kept[1]) * 14 > kept[0] && days.len() >= 3 * distinct.len() {
        let [before, after] = kept;
        notes.push(format!("{earlier} has rows on {before} dates and {later} on {after}, which alone moves a total."));
    }
    let is_earlier = days.iter().map(|day| day.filter(is_kept).map(|day| day.period(unit) == earlier)).collect();
    Ok(Comparison { labels, is_earlier, notes })
}

/// For a time column of plain numbers, such as years.
pub fn of_numbers(times: &[Option<f64>], column: &str, goal: &str) -> Result<Comparison, String> {
    let mut distinct = Vec::from_iter(times.iter().flatten().copied());
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let numbers: Vec<f64> =
        Vec::from_iter(goal.split(|letter: char| !letter.is_alphanumeric()).filter_map(|word| word.parse().ok()));
    let named = Vec::from_iter(distinct.iter().copied().filter(|time| numbers.contains(time)));
    let later = *named.last().or(distinct.last()).ok_or("the table has no times")?;
    let previous = distinct.iter().rfind(|time| **time < later);
    let earlier = *named
        .first()
        .filter(|time| **time < later)
        .or(previous)
        .ok_or(format!("the table has no rows before {later}"))?;
    let side = |time: &Option<f64>| time.filter(|time| [earlier, later].contains(time)).map(|time| time == earlier);
    Ok(Comparison {
        labels: [earlier, later].map(|time| format!("{column} {time}")),
        is_earlier: times.iter().map(side).collect(),
        notes: vec![format!("{column} holds no dates, so nothing shows whether both periods are complete.")],
    })
}

fn named_unit(words: &[&str]) -> Option<Unit> {
    words.iter().find_map(|word| match word.to_lowercase().as_str() {
        "yesterday" => Some(Unit::Day),
        "month" => Some(Unit::Month),
        "quarter" => Some(Unit::Quarter),
        "year" => Some(Unit::Year),
        _ => None,
    })
}

/// "2023", "March 2024", "Q3". With no year after it, a month or a quarter is its latest occurrence.
fn named_periods(words: &[&str], last: Day) -> Vec<Period> {
    let year = |word: &&str| word.parse::<i32>().ok().filter(|year| (last.year - 50..=last.year + 5).contains(year));
    let part = |at: usize| {
        let word = words[at].to_lowercase();
        let is_verb = word == "may" && (at == 0 || words[at] == "may");
        let names = |month: &&str| [*month, &month[..3]].iter().any(|name| name.to_lowercase() == word);
        let month = MONTHS.iter().position(names).filter(|_| !is_verb).map(|month| (month as i32, Unit::Month));
        month
            .or(["q1", "q2", "q3", "q4"].iter().position(|name| *name == word).map(|at| (at as i32 * 3, Unit::Quarter)))
    };
    let period = |at: usize| {
        let Some((month, unit)) = part(at) else {
            return year(&words[at]).map(|year| Day { year, month: 0, day: 1 }.period(Unit::Year));
        };
        let beside = words.get(at + 1).and_then(year).or_else(|| year(&words[at.checked_sub(1)?]));
        let year =
            beside.or_else(|| words[at..].iter().find_map(year)).unwrap_or(last.year - i32::from(month > last.month));
        Some(Day { year, month, day: 1 }.period(unit))
    };
    (0..words.len()).filter_map(period).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The given days of each month, from January 2022.
    fn compare(months: i32, days: &[i32], last_day: i32, goal: &str) -> Result<([String; 2], [usize; 2]), String> {
        let all = (0..months)
            .flat_map(|at| days.iter().map(move |&day| (at, Day { year: 2022 + at / 12, month: at % 12, day })));
        let days =
            Vec::from_iter(all.filter(|(at, day)| at + 1 < months || day.day <= last_day).map(|(_, day)| Some(day)));
        let found = of_days(&days, goal)?;
        let rows = [true, false].map(|side| found.is_earlier.iter().filter(|own| **own == Some(side)).count());
        Ok((found.labels, rows))
    }

    #[test]
    fn an_unfinished_period_is_set_against_the_same_part_of_the_last() {
        let (labels, rows) = compare(18, &[5, 15, 25], 15, "Why did sales fall?").unwrap();
        assert_eq!((labels, rows), (["2022 (to 15 June)", "2023 (to 15 June)"].map(String::from), [17, 17]));
        assert_eq!(compare(25, &[5, 15, 25], 5, "What changed?").unwrap().0, ["2022", "2023"]);
        assert_eq!(compare(3, &[28], 28, "What changed?").unwrap().0, ["February 2022", "March 2022"]);
    }

    #[test]
    fn the_goal_may_name_the_periods() {
        let labels = |goal| compare(24, &[1, 15], 15, goal).map(|found| found.0);
        assert_eq!(labels("What may explain the drop in March 2022?").unwrap(), ["February 2022", "March 2022"]);
        assert_eq!(labels("Why is Q3 2023 below Q3 2022?").unwrap(), ["Q3 2022", "Q3 2023"]);
        assert_eq!(labels("What changed in 2019?").unwrap_err(), "the table has no rows in 2019");
    }
}
