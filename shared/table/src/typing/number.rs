//! Numbers as people write them: `1,234.5`, `1.234,5`, `$12`, `(7.50)`, `45%`, `12 oz.`, `1.2k`, `1e-3`, `inf`.

use super::lists;
use super::units::Unit;

pub(crate) const CURRENCIES: &str = "$€£¥₹₩₽₺₪₫₦₱฿￥";
/// The most decimal digits that a float64 always keeps.
const EXACT_DIGITS: usize = 15;
const PHONE_DIGITS: usize = 9;
const LONGEST: usize = 400;
const MINUS: [char; 4] = ['-', '−', '–', '‐'];
const GROUPERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
/// The zero of the full-width, Arabic, Persian, Devanagari, Bengali and Thai digits.
const ZEROS: [char; 6] = ['０', '٠', '۰', '०', '০', '๐'];
/// A remark that starts like this changes the amount: `10 years or more`.
const QUALIFIERS: &str = "or and to per plus max min over under less more ago each";

/// A cell under each decimal mark; at least one is set.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Number {
    pub point: Option<f64>,
    pub comma: Option<f64>,
    /// Set when the spelling is all digits, and fits 64 bits.
    pub whole: Option<i64>,
    pub unit: Option<Unit>,
    /// It is already counted in the value.
    pub multiple: Option<Multiple>,
    /// Words follow the unit.
    pub remark: bool,
    pub trailing_minus: bool,
    /// Digits that lose something as a number: a leading zero, a phone number's plus, or more than a float keeps.
    pub code_like: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Multiple {
    /// `k`, `M` or `B`, which may as well be part of a code.
    Letter(u8),
    /// `million`, or a letter beside a currency.
    Certain,
}

impl Number {
    /// Falls back on the other mark, for a cell such as `2,5` that allows only one.
    pub fn value(&self, decimal_comma: bool) -> f64 {
        if decimal_comma { self.comma.or(self.point) } else { self.point.or(self.comma) }.unwrap_or(f64::NAN)
    }

    pub fn is_bare(&self) -> bool {
        self.unit.is_none() && self.multiple.is_none()
    }

    fn scale(&mut self, scale: impl Fn(f64) -> f64) {
        (self.point, self.comma) = (self.point.map(&scale), self.comma.map(&scale));
    }
}

/// A finite number in any usual spelling, bare or with a currency or `%`. A point is the decimal mark where both
/// readings are possible, so `1,234` is 1234 and `1,5` is 1.5. `45%` is 45.
pub fn parse_number(text: &str) -> Option<f64> {
    let number = read(text.trim())?;
    let alone = number.unit.as_ref().map_or(number.is_bare(), |unit| unit.is_money() || unit.is_percent());
    Some(number.value(false)).filter(|value| alone && !number.remark && value.is_finite())
}

/// A product without the noise of binary fractions: 1.1 times 1000 is 1100.
pub(super) fn product(value: f64, factor: f64) -> f64 {
    format!("{:.14e}", value * factor).parse().unwrap_or(value * factor)
}

/// `text` has no space at its ends.
#[inline(always)]
pub(crate) fn read(text: &str) -> Option<Number> {
    match plain(text) {
        None if text.len() > LONGEST => None,
        None if text.is_ascii() => dressed(text),
        None => dressed(&text.chars().filter_map(western).collect::<String>()),
        number => number,
    }
}

/// `-12.5`, as nearly every number is written.
#[inline(always)]
pub(crate) fn plain(text: &str) -> Option<Number> {
    const TENS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let bytes = text.as_bytes();
    let (sign, digits) = if bytes.first() == Some(&b'-') { (-1, &bytes[1..]) } else { (1, bytes) };
    let (mut mantissa, mut point) = (0_i64, None);
    for (at, byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => mantissa = mantissa.wrapping_mul(10).wrapping_add(i64::from(byte - b'0')),
            b'.' if point.is_none() && at > 0 => point = Some(at),
            _ => return None,
        }
    }
    let starts_with_zero = *digits.first()? == b'0';
    let exact = digits.len() <= EXACT_DIGITS;
    let signed = mantissa.wrapping_mul(sign);
    let decimals = point.map_or(0, |at| digits.len() - at - 1);
    // Both sides of the division are exact, so the quotient is correctly rounded.
    let value =
        if exact { signed as f64 / TENS[decimals] } else { text.parse().ok().filter(|v: &f64| v.is_finite())? };
    Some(match point {
        None => Number {
            point: Some(value),
            comma: Some(value),
            whole: if exact { Some(signed) } else { text.parse().ok() },
            code_like: !exact || (starts_with_zero && digits.len() > 1 && sign > 0),
            ..Number::default()
        },
        Some(at) => {
            let groups = decimals == 3 && at <= 3 && !starts_with_zero;
            Number { point: Some(value), comma: groups.then_some(signed as f64), ..Number::default() }
        }
    })
}

/// Not NFKC, under which `10²` would become 102.
fn western(character: char) -> Option<char> {
    let digit = ZEROS.iter().find_map(|zero| char::from_digit((character as u32).checked_sub(*zero as u32)?, 10));
    match character {
        '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202c}' | '\u{feff}' => None,
        '．' | '٫' => Some('.'),
        '，' | '٬' => Some(','),
        '－' => Some('-'),
        other => digit.or(Some(other)),
    }
}

fn dressed(text: &str) -> Option<Number> {
    let (mut rest, mut sign, mut currency) = (text, None, None);
    loop {
        let first = rest.chars().next()?;
        if sign.is_none() && (MINUS.contains(&first) || first == '+' || first == '(') {
            (rest, sign) = (rest[first.len_utf8()..].trim_start(), Some(first));
        } else if currency.is_none()
            && let Some((unit, after)) = leading_unit(rest)
        {
            (rest, currency) = (after, Some(unit));
        } else {
            break;
        }
    }
    let (digits, tail) = rest.split_at(digits_end(rest));
    let infinite = rest == "∞" || rest.eq_ignore_ascii_case("inf") || rest.eq_ignore_ascii_case("infinity");
    let mut number = Number { unit: currency, ..Number::default() };
    if infinite && sign != Some('(') {
        number.point = Some(f64::INFINITY);
        number.comma = number.point;
    } else {
        (number.point, number.comma) = (magnitude(digits, '.', ','), magnitude(digits, ',', '.'));
        number.point.or(number.comma)?;
        let tail = strip_closing_sign(tail, sign, &mut number)?;
        read_tail(tail, &mut number)?;
    }
    let count = digits.bytes().filter(u8::is_ascii_digit).count();
    number.code_like = sign == Some('+') && count >= PHONE_DIGITS && number.point == number.comma && tail.is_empty();
    if sign.is_some_and(|sign| sign != '+') || number.trailing_minus {
        number.scale(|value| -value);
    }
    number.code_like |= digits.len() == text.len() && plain(text).is_some_and(|plain| plain.code_like);
    Some(number)
}

/// `$`, `US$`, `EUR ` or `Rs.`. Letters alone need the space or the point, since `CAD101` is a code.
fn leading_unit(text: &str) -> Option<(Unit, &str)> {
    let ends = |next: char| next.is_ascii_digit() || next.is_whitespace() || "-−+(.,".contains(next);
    let (name, mut rest) = text.split_at(text.find(ends).filter(|end| (1..=6).contains(end))?);
    if name.chars().all(char::is_alphabetic) {
        rest = rest.strip_prefix(|next: char| next == '.' || next.is_whitespace())?;
    }
    Some((Unit::known(name).filter(|unit| unit.is_money() || unit.is_percent())?, rest.trim_start()))
}

/// Where the digits, the marks between them and an exponent end.
fn digits_end(text: &str) -> usize {
    let is_digit_at = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    for (at, character) in text.char_indices() {
        let next = at + character.len_utf8();
        let belongs = match character {
            '0'..='9' => true,
            '.' | ',' => is_digit_at(next),
            'e' | 'E' => {
                at > 0 && (is_digit_at(next) || (text[next..].starts_with(['+', '-']) && is_digit_at(next + 1)))
            }
            '+' | '-' => text[..at].ends_with(['e', 'E']),
            other => at > 0 && GROUPERS.contains(&other) && is_digit_at(next),
        };
        if !belongs {
            return at;
        }
    }
    text.len()
}

/// Takes a closing bracket, a trailing minus, or the dash that stands for no cents (`12,-`) off what follows the digits.
fn strip_closing_sign<'a>(tail: &'a str, sign: Option<char>, number: &mut Number) -> Option<&'a str> {
    let tail = tail.strip_prefix(['.', ',']).and_then(|rest| rest.strip_prefix(MINUS)).unwrap_or(tail);
    if sign == Some('(') {
        return tail.trim_start().strip_prefix(')').or_else(|| tail.strip_suffix(')'));
    }
    let before_currency = |rest: &&str| Unit::known(rest).is_some_and(|unit| unit.is_money() || unit.is_percent());
    let signed = tail.strip_suffix(MINUS).or_else(|| tail.strip_prefix(MINUS).filter(before_currency));
    number.trailing_minus = signed.is_some() && sign.is_none();
    Some(signed.filter(|_| sign.is_none()).unwrap_or(tail))
}

/// A multiple, a unit and a remark, each if there is one.
fn read_tail(tail: &str, number: &mut Number) -> Option<()> {
    let mut attached = !tail.starts_with(char::is_whitespace);
    let mut rest = tail.trim();
    let (word, after) = rest.split_at(rest.find(|next: char| !next.is_ascii_alphabetic()).unwrap_or(rest.len()));
    let with_money = || number.unit.clone().or_else(|| Unit::known(after)).is_some_and(|unit| unit.is_money());
    if let Some((factor, multiple)) = multiple(word, with_money) {
        number.scale(|value| product(value, factor));
        (number.multiple, rest, attached) = (Some(multiple), after.trim_start_matches('.').trim_start(), false);
    }
    if rest.is_empty() || rest == "." {
        return Some(());
    }
    let (first, remark) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let unit = if rest.starts_with(['.', ',']) {
        return None;
    } else if let Some(unit) = Unit::known(rest) {
        unit
    } else if remark.is_empty() {
        // Chinese, Japanese and Korean put no space before a unit.
        Unit::word(rest).filter(|_| !attached || rest.starts_with(|first| first >= '\u{3040}'))?
    } else {
        let opening = remark.split_whitespace().next()?.to_lowercase();
        number.remark = true;
        let is_aside = !remark.contains(|next: char| next.is_numeric() || "+/<>".contains(next))
            && !lists(QUALIFIERS, &opening)
            && multiple(&opening, || false).is_none();
        Unit::known(first.trim_end_matches(',')).filter(|_| is_aside)?
    };
    // `1990s` is a decade, and `2L` a seat.
    if attached && ["s", "L"].contains(&first) {
        return None;
    }
    match &number.unit {
        // In `$12 CAD` the code says more than the sign.
        Some(sign) if !(sign.name() == "$" && unit.is_money() && first.is_ascii()) => sign.relation(&unit).map(drop),
        _ => {
            number.unit = Some(unit);
            Some(())
        }
    }
}

fn multiple(word: &str, with_money: impl Fn() -> bool) -> Option<(f64, Multiple)> {
    let factor = match word {
        "k" | "K" | "thousand" | "Thousand" => 1e3,
        "M" | "mn" | "Mio" | "million" | "Million" | "millions" => 1e6,
        "B" | "bn" | "Bn" | "Mrd" | "billion" | "Billion" => 1e9,
        "m" | "MM" if with_money() => 1e6,
        _ => return None,
    };
    let certain = word.len() > 1 || with_money();
    Some((factor, if certain { Multiple::Certain } else { Multiple::Letter(word.as_bytes()[0]) }))
}

fn magnitude(text: &str, decimal: char, grouping: char) -> Option<f64> {
    let (whole, fraction) = text.split_at(text.find([decimal, 'e', 'E']).unwrap_or(text.len()));
    if !is_well_grouped(whole, grouping) || fraction.contains(grouping) {
        return None;
    }
    let digits = whole.chars().filter(char::is_ascii_digit);
    let plain: String = digits.chain(fraction.chars().map(|next| if next == decimal { '.' } else { next })).collect();
    // An overflow is more likely a code such as `12e4567` than a number.
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}

/// Thousands separators must all be the same and in the right places: `1,234,567` or `12,34,567`.
fn is_well_grouped(text: &str, grouping: char) -> bool {
    let Some(separator) = text.chars().find(|character| !character.is_ascii_digit()) else { return true };
    let mut groups = text.split(separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let all_of = |size| groups.clone().all(|group| group.len() == size);
    (separator == grouping || GROUPERS.contains(&separator))
        && text.chars().all(|character| character == separator || character.is_ascii_digit())
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (all_of(3) || (separator == ',' && first.len() < 3 && all_of(2)))
}

#[cfg(test)]
mod tests;
