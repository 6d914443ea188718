//! Numbers as people write them: `1,234.5`, `1.234,5`, `$12`, `(7.50)`, `45%`, `1e-3`, `inf`.

/// The character that separates a number's whole part from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Number {
    pub value: f64,
    /// Set when the spelling has no fraction or exponent, and fits 64 bits.
    pub whole: Option<i64>,
    /// A currency sign or `%`.
    pub symbol: Option<char>,
    /// Digits that lose something as a number: a leading zero, a phone number's plus, or more than a float keeps.
    pub code_like: bool,
}

pub(crate) const CURRENCIES: &str = "$€£¥₹₩₽₺₪₫₦₱฿￥";
/// The most decimal digits that a float64 always keeps.
const EXACT_DIGITS: usize = 15;
const PHONE_DIGITS: usize = 9;

/// A finite number in any usual spelling. A point is the decimal mark where both readings are possible, so `1,234` is
/// 1234 and `1,5` is 1.5. `45%` is 45.
pub fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim();
    read(text, Mark::Point).or_else(|| read(text, Mark::Comma)).map(|number| number.value).filter(|v| v.is_finite())
}

/// `text` has no space at its ends.
pub(crate) fn read(text: &str, mark: Mark) -> Option<Number> {
    // Not for every text beyond ASCII: `10²` must not become 102.
    if !text.is_ascii() && text.contains(|character| ('０'..='９').contains(&character)) {
        return read(&crate::plain_form(text), mark);
    }
    let (digits, negative, symbol) = unwrap(text)?;
    let sign = if negative { -1 } else { 1 };
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        let whole = digits.parse::<i64>().ok();
        let size = whole.map(|whole| whole as f64).or_else(|| digits.parse().ok())?;
        let padded = digits.len() > 1 && digits.starts_with('0');
        let dialled = text.starts_with('+') && digits.len() >= PHONE_DIGITS;
        let code_like = (padded && digits.len() == text.len()) || dialled || digits.len() > EXACT_DIGITS;
        return Some(Number { value: size * sign as f64, whole: whole.map(|whole| whole * sign), symbol, code_like });
    }
    if digits == "∞" || digits.eq_ignore_ascii_case("inf") || digits.eq_ignore_ascii_case("infinity") {
        return Some(Number { value: f64::INFINITY * sign as f64, whole: None, symbol, code_like: false });
    }
    let (size, whole) = magnitude(digits, mark)?;
    Some(Number { value: size * sign as f64, whole: whole.map(|whole| whole * sign), symbol, code_like: false })
}

/// Strips the sign and the symbol, in either order.
fn unwrap(text: &str) -> Option<(&str, bool, Option<char>)> {
    let bytes = text.as_bytes();
    if bytes.first()?.is_ascii_digit() && bytes.last()?.is_ascii_digit() {
        return Some((text, false, None));
    }
    let (mut rest, mut negative, mut symbol) = (text, None, None);
    loop {
        let (first, last) = (rest.chars().next()?, rest.chars().next_back()?);
        if negative.is_none() && first == '(' && last == ')' {
            (rest, negative) = (&rest[1..rest.len() - 1], Some(true));
        } else if negative.is_none() && matches!(first, '-' | '−' | '+') {
            (rest, negative) = (&rest[first.len_utf8()..], Some(first != '+'));
        } else if symbol.is_none() && CURRENCIES.contains(first) {
            (rest, symbol) = (rest[first.len_utf8()..].trim_start(), Some(first));
        } else if symbol.is_none() && (last == '%' || CURRENCIES.contains(last)) {
            (rest, symbol) = (rest[..rest.len() - last.len_utf8()].trim_end(), Some(last));
        } else {
            return Some((rest, negative == Some(true), symbol));
        }
    }
}

fn magnitude(text: &str, mark: Mark) -> Option<(f64, Option<i64>)> {
    let (decimal, grouping) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let first = text.chars().next()?;
    if !first.is_ascii_digit() && first != decimal {
        return None;
    }
    if mark == Mark::Point
        && let Ok(value) = text.parse::<f64>()
    {
        // An overflow is more likely a code such as `12e4567` than a number.
        return value.is_finite().then_some((value, None));
    }
    let (whole, fraction) = text.split_at(text.find([decimal, 'e', 'E']).unwrap_or(text.len()));
    let mut plain = ungroup(whole, grouping)?;
    if fraction.is_empty() {
        return Some((plain.parse().ok()?, plain.parse().ok()));
    }
    match fraction.strip_prefix(decimal) {
        Some(rest) => plain.extend([".", rest]),
        None => plain.push_str(fraction),
    }
    plain.parse::<f64>().ok().filter(|value| value.is_finite()).map(|value| (value, None))
}

/// Removes thousands separators, which must all be the same and in the right places (`1,234,567` or `12,34,567`).
fn ungroup(text: &str, grouping: char) -> Option<String> {
    let Some(separator) = text.chars().find(|character| !character.is_ascii_digit()) else {
        return Some(text.to_owned());
    };
    if separator != grouping && !matches!(separator, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’') {
        return None;
    }
    let groups: Vec<&str> = text.split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let all_of = |size| middle.iter().all(|group| group.len() == size);
    let placed = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (all_of(3) || (separator == ',' && first.len() < 3 && all_of(2)));
    let digits = groups.concat();
    (placed && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_are_numbers() {
        let cases = [
            (" 12 ", 12.0),
            ("-.5", -0.5),
            ("1,234", 1234.0),
            ("1,5", 1.5),
            ("0,125", 0.125),
            ("1.234,5", 1234.5),
            ("1 234 567,25 €", 1_234_567.25),
            ("12,34,567", 1_234_567.0),
            ("1'000.5", 1000.5),
            ("-$1,200.50", -1200.5),
            ("$-3", -3.0),
            ("($7.50)", -7.5),
            ("45 %", 45.0),
            ("１２．５", 12.5),
            ("−2e-3", -0.002),
            ("1,5E+03", 1500.0),
        ];
        for (text, value) in cases {
            assert_eq!(parse_number(text), Some(value), "{text}");
        }
    }

    #[test]
    fn near_misses_are_not() {
        let cases =
            ["", "-", ".", ",", "$", "()", "nan", "inf", "1,23,4", "1.2.3", "--1", "12e4567", "1 2", "e5", "3-"];
        for text in cases {
            assert_eq!(parse_number(text), None, "{text}");
        }
    }
}
