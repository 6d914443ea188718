//! Times of day, and their zones.

use chrono::TimeDelta;

/// Minutes east of UTC.
#[rustfmt::skip]
const ZONES: [(&str, i64); 32] = [
    ("Z", 0), ("UTC", 0), ("GMT", 0), ("UT", 0), ("WET", 0), ("WEST", 60), ("BST", 60), ("CET", 60), ("MEZ", 60),
    ("CEST", 120), ("MESZ", 120), ("EET", 120), ("EEST", 180), ("MSK", 180), ("IST", 330), ("HKT", 480), ("SGT", 480),
    ("JST", 540), ("KST", 540), ("AEST", 600), ("AEDT", 660), ("NZST", 720), ("NZDT", 780), ("EDT", -240),
    ("EST", -300), ("CDT", -300), ("CST", -360), ("MDT", -360), ("MST", -420), ("PDT", -420), ("PST", -480),
    ("HST", -600),
];
/// Other parts of the world use these names for other zones.
const SHARED_NAMES: [&str; 3] = ["BST", "CST", "IST"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Zone {
    pub minutes: i64,
    pub guessed: bool,
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn leading_letters(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count())
}

/// Two digits after the separator.
fn sixtieths(text: &str, separator: char) -> Option<(i64, &str)> {
    let (digits, rest) = leading_digits(text.strip_prefix(separator)?);
    Some((digits.parse().ok().filter(|value| digits.len() == 2 && *value < 60)?, rest))
}

/// The time since midnight at the start of `text`, up to `24:00`, and what follows it.
pub(super) fn take_time(text: &str) -> Option<(TimeDelta, &str)> {
    let (hour, mut rest) = leading_digits(text);
    let mut hour: i64 = hour.parse().ok().filter(|_| hour.len() <= 2)?;
    let (mut minute, mut second, mut micros) = (0, None, 0);
    let separator = rest.chars().next().filter(|next| ":.h".contains(*next));
    if let Some(separator) = separator {
        (minute, rest) = sixtieths(rest, separator)?;
        if let Some((value, after)) = sixtieths(rest, separator) {
            (second, rest) = (Some(value), after);
        }
    }
    if second.is_some()
        && separator == Some(':')
        && let Some((digits, after)) = rest.strip_prefix(['.', ',']).map(leading_digits)
        && !digits.is_empty()
    {
        micros = digits.bytes().chain([b'0'; 6]).take(6).fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
        rest = after;
    }
    match take_half(rest, separator.is_some()) {
        Some((afternoon, after)) if hour <= 12 => (hour, rest) = (hour % 12 + 12 * i64::from(afternoon), after),
        Some(_) => return None,
        // `18` and `18.30` are numbers.
        None if separator.is_none() || (separator == Some('.') && second.is_none()) => return None,
        None => rest = rest.strip_prefix(" Uhr").unwrap_or(rest),
    }
    let time = TimeDelta::microseconds(((hour * 60 + minute) * 60 + second.unwrap_or(0)) * 1_000_000 + micros);
    (time <= TimeDelta::days(1)).then_some((time, rest))
}

/// `am`, `P.M.` or `p. m.`, and after minutes also `a` or `p`. True in the afternoon.
fn take_half(text: &str, after_minutes: bool) -> Option<(bool, &str)> {
    let text = text.trim_start();
    let rest = text.strip_prefix(['a', 'A', 'p', 'P'])?;
    let full = ["", ".", ". "].iter().find_map(|gap| rest.strip_prefix(gap)?.strip_prefix(['m', 'M']));
    let rest = full.or(after_minutes.then_some(rest)).filter(|rest| !rest.starts_with(char::is_alphabetic))?;
    Some((text.starts_with(['p', 'P']), rest.strip_prefix('.').unwrap_or(rest)))
}

/// `Z`, `+01:00`, `CET` or `GMT+0100 (Central European Time)`, and what follows it. With no zone, UTC.
pub(super) fn take_zone(text: &str) -> (Zone, &str) {
    let named = |text| {
        let (name, rest) = leading_letters(text);
        let (_, minutes) = ZONES.iter().find(|(known, _)| *known == name)?;
        Some((Zone { minutes: *minutes, guessed: SHARED_NAMES.contains(&name) }, rest))
    };
    let text = text.trim_start();
    let (zone, rest) = named(text).unwrap_or((Zone::default(), text));
    let Some((minutes, rest)) = take_offset(rest.trim_start()) else { return (zone, rest) };
    // After an offset, a name adds nothing.
    let rest = rest.trim_start();
    let aside = rest.starts_with(['(', '[']) && rest.ends_with([')', ']']);
    (Zone { minutes, guessed: false }, if aside { "" } else { named(rest).map_or(rest, |(_, rest)| rest) })
}

fn take_offset(text: &str) -> Option<(i64, &str)> {
    let (digits, rest) = leading_digits(text.strip_prefix(['+', '-', '−'])?);
    let packed: i64 = digits.parse().ok()?;
    let (hours, (minutes, rest)) = match digits.len() {
        1 | 2 => (packed, sixtieths(rest, ':').unwrap_or((0, rest))),
        4 => (packed / 100, (packed % 100, rest)),
        _ => return None,
    };
    (hours <= 14 && minutes < 60).then(|| ((hours * 60 + minutes) * if text.starts_with('+') { 1 } else { -1 }, rest))
}
