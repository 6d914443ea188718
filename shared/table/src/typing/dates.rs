//! How a column's dates are read: the order of their parts, their century and their zone.

use assay_contracts::profile::Format;
use assay_contracts::reading::DateOrder;
use chrono::{NaiveTime, TimeDelta};

use super::calendar::{CENTURY_PIVOT, Shape};
use super::decision::Question;
use super::lists;
use super::moment::{self, Count, Moment, PAST_PIVOT};
use super::votes::Votes;
use crate::counted;

const DATE_WORDS: &str = "date datum fecha dob datetime timestamp birthdate birthday 日期 日付";
/// A number as large as a Unix time needs less support from the name.
const TIME_WORDS: &str = "time ts at created updated modified epoch";
const BIRTH_WORDS: &str = "birth birthdate birthday born dob geburtsdatum naissance nacimiento";
/// So many valid dates such as `20240305`, with no exception, are no accident.
const TELLING_PACKED: u64 = 30;
/// From 2000 to 2035, as a spreadsheet counts days. Amounts seldom all stay within so narrow a band.
const RECENT_SERIALS: std::ops::Range<f64> = 36_526.0..49_675.0;

/// Which of the numbers below 100 have occurred.
#[derive(Clone, Copy, Debug, Default)]
struct Seen(u128);

impl Seen {
    fn add(&mut self, number: u32) {
        self.0 |= 1 << number;
    }

    fn count(self) -> u32 {
        self.0.count_ones()
    }

    fn any(self, numbers: std::ops::Range<u32>) -> bool {
        numbers.into_iter().any(|number| self.0 >> number & 1 == 1)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct DateEvidence {
    pub written: u64,
    /// First: the day comes first.
    pub orders: Votes,
    dotted: bool,
    with_time: bool,
    shifted: bool,
    guessed_zone: bool,
    firsts: Seen,
    seconds: Seen,
    short_years: Seen,
    /// Cells such as `24/03/05`, those of them that can start with the year, and those that must.
    all_short: u64,
    may_start_with_year: u64,
    must_start_with_year: u64,
    named_months: Seen,
    periods: bool,
    seasons: u64,
    /// By [`Count`].
    numbers: [u64; 3],
    numbers_with_time: bool,
    recent_serials: u64,
}

/// What the dates come to under the format that was chosen.
#[derive(Default)]
pub(super) struct Dates {
    pub readable: u64,
    pub with_time: bool,
    pub assumptions: Vec<String>,
    /// Worth saying if the cells are read as numbers.
    pub doubt: Option<String>,
}

impl DateEvidence {
    pub fn observe(&mut self, moment: Moment, times: u64) {
        let day = moment.day;
        self.written += times;
        self.orders.cast(day.day_first, day.month_first, times);
        self.with_time |= moment.time != TimeDelta::minutes(moment.zone.minutes);
        self.shifted |= moment.zone.minutes != 0;
        self.guessed_zone |= moment.zone.guessed;
        day.short_year.into_iter().for_each(|year| self.short_years.add(year));
        match day.shape {
            Shape::Numbers { first, second, dotted } => {
                self.firsts.add(first);
                self.seconds.add(second);
                self.dotted |= dotted;
                self.all_short += times * u64::from(day.short_year.is_some());
                self.may_start_with_year += times * u64::from(day.year_first.is_some());
                self.must_start_with_year += times * u64::from(day.day_first.or(day.month_first).is_none());
            }
            Shape::MonthAndNumber { month } => self.named_months.add(month),
            Shape::Period => self.periods = true,
            Shape::Season => self.seasons += times,
            Shape::Certain => {}
        }
    }

    #[inline]
    pub fn observe_number(&mut self, number: f64, times: u64) {
        if let Some((count, moment)) = (number >= 1e4).then(|| moment::counted(number)).flatten() {
            self.numbers[count as usize] += times;
            self.recent_serials += times * u64::from(RECENT_SERIALS.contains(&number));
            self.numbers_with_time |= moment.time() != NaiveTime::MIN;
        }
    }

    /// Fills in the fields of `format` that concern dates.
    pub fn decide(&self, question: &Question, format: &mut Format) -> Dates {
        let (name, undo) = (question.name, question.to_keep_text());
        let mut dates =
            Dates { readable: self.written, with_time: self.with_time, assumptions: Vec::new(), doubt: None };
        self.choose_order(question, format, &mut dates.assumptions);
        if !format.year_first {
            dates.readable -= self.must_start_with_year;
        }
        let are_days = !self.short_years.any(32..100) && self.short_years.count() > 2 * self.named_months.count();
        if (self.named_months.count() > 0 && are_days) || (self.seasons > 1 && self.seasons == self.written) {
            dates.readable = 0;
        }
        self.choose_numbers(question, format, &mut dates);

        let far_years = !format.year_first && self.short_years.any(PAST_PIVOT..CENTURY_PIVOT);
        let past =
            question.words.iter().any(|word| lists(BIRTH_WORDS, word)) || self.short_years.any(CENTURY_PIVOT..99);
        format.past_years = question.known.map_or(far_years && past, |known| known.past_years || (far_years && past));
        let century = if format.past_years { "1900s" } else { "2000s" };
        let liberties = [
            (far_years, format!("the two-digit years from {PAST_PIVOT} to 68 were put in the {century}")),
            (self.named_months.count() > 0, "the number after a month was read as a year, not a day".to_owned()),
            (self.periods, "each quarter or week was read as its first day".to_owned()),
            (self.shifted, "the times that have an offset or a zone were converted to UTC".to_owned()),
            (self.guessed_zone, "CST was taken to be American, IST Indian and BST British".to_owned()),
        ];
        let taken = liberties.into_iter().filter(|(taken, _)| *taken);
        dates.assumptions.extend(taken.map(|(_, what)| format!("In \"{name}\", {what} {undo}.")));
        dates
    }

    fn choose_order(&self, question: &Question, format: &mut Format, assumptions: &mut Vec<String>) {
        let Question { name, habits, known, .. } = question;
        let ordered = question.own.date_order.or(question.options.date_order);
        let told = self.orders.verdict().or(habits.day_first);
        // The first of every month is likelier than the first twelve days of January.
        let monthly = |days: Seen, months: Seen| days.0 == 1 << 1 && months.count() == 12;
        let continental = self.dotted || habits.semicolons || habits.decimal_comma == Some(true);
        let likelier = monthly(self.firsts, self.seconds) || (continental && !monthly(self.seconds, self.firsts));
        format.day_first = match ordered {
            Some(DateOrder::Dmy) => true,
            Some(DateOrder::Mdy) => false,
            _ => told.or(known.map(|known| known.day_first)).unwrap_or(likelier),
        };

        // A column has few years and many days.
        let year_may_lead = self.all_short > 0 && self.may_start_with_year == self.all_short;
        let (firsts, lasts) = (self.firsts.count(), self.short_years.count());
        let ends_in_days = lasts > 2 * firsts && self.short_years.any(28..32) && !self.firsts.any(0..13);
        let starts_with_years = self.must_start_with_year * 20 > self.all_short
            || ends_in_days
            || known.is_some_and(|known| known.year_first);
        format.year_first = ordered.map_or(year_may_lead && starts_with_years, |order| order == DateOrder::Ymd);

        let (first, second, other) = if format.day_first { ("day", "month", "mdy") } else { ("month", "day", "dmy") };
        let against = self.orders.against(format.day_first);
        let flag = |order: &str| format!("(override: --date-order \"{name}={order}\")");
        if format.year_first {
            if ordered.is_none() && self.must_start_with_year == 0 {
                assumptions.push(format!("In \"{name}\", the year was assumed to come first {}.", flag("dmy")));
            }
        } else if against > 0 {
            assumptions.push(format!(
                "\"{name}\" has dates in both orders. In {} the {second} must come first; in the others the {first} \
                 was taken to come first {}.",
                counted(against, "cell"),
                flag(other)
            ));
        } else if ordered.is_none() && told.is_none() && self.orders.open > 0 {
            assumptions.push(format!(
                "Day and month cannot be told apart in \"{name}\"; the {first} was assumed to come first {}.",
                flag(other)
            ));
        } else if ordered.is_none() && year_may_lead && firsts <= 2 * lasts {
            assumptions.push(format!("In \"{name}\", the year was assumed to come last {}.", flag("ymd")));
        }
    }

    fn choose_numbers(&self, question: &Question, format: &mut Format, dates: &mut Dates) {
        let (words, values) = (question.words, question.evidence.values);
        let is_end = |list| [words.first(), words.last()].into_iter().flatten().any(|word| lists(list, word));
        // `sales to date` and `time spent` are amounts.
        let is_amount = words.iter().any(|word| lists("to since per total count amount spent diff id key", word));
        let named = !is_amount && is_end(DATE_WORDS);
        let among_dates = dates.readable * 5 >= values;
        let [serial, packed, unix] = self.numbers;
        let timed = !is_amount && words.last().is_some_and(|word| lists(TIME_WORDS, word));
        let all_packed = packed == values && values >= TELLING_PACKED && !is_amount && !question.is_named_as_code();
        let believed = [
            (Count::Serial, named || among_dates || matches!(words, [only] if lists("day week month period", only))),
            (Count::Packed, named || among_dates || all_packed || is_end("day")),
            (Count::Unix, named || timed),
        ];
        let count = |(count, believed): (Count, bool)| self.numbers[count as usize] * u64::from(believed);
        let numbers: u64 = believed.into_iter().map(count).sum();
        let ordered = question.own.kind.is_some_and(|kind| kind.is_date());
        format.numeric_dates = numbers > 0 || ordered || question.known.is_some_and(|known| known.numeric_dates);
        if !format.numeric_dates {
            let is_measure = is_amount || is_end("price cost salary income revenue sales value balance");
            if self.recent_serials == values && values >= TELLING_PACKED && !is_measure && question.own.kind.is_none() {
                let name = question.name;
                dates.doubt = Some(format!(
                    "The numbers in \"{name}\" could be a spreadsheet's dates, but were kept as numbers (override: \
                     --type \"{name}=date\")."
                ));
            }
            return;
        }
        dates.readable += numbers;
        dates.with_time |= self.numbers_with_time;
        let (name, kind) = (question.name, if self.written > 0 { "text" } else { "float" });
        let readings = [
            (serial, "a spreadsheet's count of days since 1900"),
            (unix, "a Unix time, in UTC"),
            (if named { 0 } else { packed }, "a year, a month and a day"),
        ];
        for (count, reading) in readings.into_iter().filter(|(count, _)| *count > 0) {
            dates.assumptions.push(format!(
                "In {} of \"{name}\", the number was read as {reading} (override: --type \"{name}={kind}\").",
                counted(count, "cell")
            ));
        }
    }
}
