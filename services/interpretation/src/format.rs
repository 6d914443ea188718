//! Numbers and lists as a reader sees them.

use assay_contracts::record::Proposer;
pub use assay_contracts::wording::thousands as count;

const NOT_A_NUMBER: &str = "n/a";

pub fn counted(number: u64, singular: &str, plural: &str) -> String {
    format!("{} {}", count(number), if number == 1 { singular } else { plural })
}

pub fn share(value: f64) -> String {
    share_apart(value, f64::INFINITY)
}

/// Two significant digits, and more where fewer would hide `gap` or show 0% or 100% for a share that is neither.
pub fn share_apart(value: f64, gap: f64) -> String {
    let percent = value * 100.0;
    match percent {
        _ if !percent.is_finite() => NOT_A_NUMBER.to_owned(),
        0.0 => "0%".to_owned(),
        100.0 => "100%".to_owned(),
        0.0..0.001 => "<0.001%".to_owned(),
        99.999..100.0 => ">99.999%".to_owned(),
        _ => {
            let mut decimals = (1 - magnitude(percent)).clamp(0, 4);
            if gap > 0.0 && gap < 0.02 {
                decimals = decimals.max((-1 - magnitude(gap)).min(3));
            }
            while decimals < 4 && percent < 100.0 && rounded(percent, decimals) >= 100.0 {
                decimals += 1;
            }
            format!("{}%", fixed(percent, decimals))
        }
    }
}

/// A difference between two shares, without its unit.
pub fn points(difference: f64) -> String {
    significant(difference * 100.0, 2)
}

pub fn amount(value: f64) -> String {
    significant(value, 3)
}

/// Three significant digits, and more where fewer would hide `gap`.
pub fn amount_apart(value: f64, gap: f64) -> String {
    let visible = gap.is_normal() && value.is_normal();
    significant(value, if visible { (magnitude(value) - magnitude(gap) + 2).clamp(3, 9) } else { 3 })
}

pub fn p_value(value: f64) -> String {
    if value < 0.001 { "<0.001".to_owned() } else { significant(value, 2) }
}

/// A number, or an interval's ends, with every digit that was stored.
pub fn exact(numbers: &[f64]) -> String {
    let digits = |value: &f64| match value.abs() {
        0.0 => "0".to_owned(),
        1e-6..1e15 => value.to_string(),
        _ => format!("{value:e}"),
    };
    Vec::from_iter(numbers.iter().map(digits)).join(" to ")
}

/// The ends of an interval, already formatted.
pub fn span(low: &str, high: &str) -> String {
    if [low, high].iter().all(|end| end.starts_with(|first: char| first.is_ascii_digit())) {
        // Word joiners keep a line from breaking at the dash.
        format!("{}\u{2060}–\u{2060}{high}", low.trim_end_matches('%'))
    } else {
        format!("{low} to {high}")
    }
}

pub fn significant(value: f64, digits: i32) -> String {
    match value.abs() {
        size if !size.is_finite() => NOT_A_NUMBER.to_owned(),
        0.0 => "0".to_owned(),
        1e-6..1e15 => fixed(value, digits - 1 - magnitude(value)),
        _ => format!("{value:.*e}", digits as usize - 1).replace('-', "−"),
    }
}

fn magnitude(value: f64) -> i32 {
    value.abs().log10().floor() as i32
}

fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals.abs());
    if decimals < 0 { (value / scale).round() * scale } else { (value * scale).round() / scale }
}

fn fixed(value: f64, decimals: i32) -> String {
    let text = format!("{:.*}", decimals.max(0) as usize, rounded(value.abs(), decimals));
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let whole = whole.parse().map_or_else(|_| whole.to_owned(), count);
    let sign = if value < 0.0 { "−" } else { "" };
    match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction}"),
    }
}

/// "a, b and c".
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    list_some(items, usize::MAX)
}

/// "a, b and 3 others": names at most `limit`, or one more if that is all of them.
pub fn list_some<T: AsRef<str>>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len().saturating_sub(1) > limit {
        let rest = items.split_off(limit).len();
        items.push(format!("{} others", count(rest as u64)));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

pub fn author(proposer: Proposer) -> &'static str {
    match proposer {
        Proposer::Playbook => "the playbook",
        Proposer::Model => "a language model",
        Proposer::Person => "a person",
    }
}

/// Leaves a first word such as "pH" or "iOS" as it is.
pub fn capitalised(text: &str) -> String {
    let first_word = text.split([' ', '-', ',']).next().unwrap_or_default();
    let mut letters = text.chars();
    match letters.next() {
        Some(first) if first_word.chars().all(char::is_lowercase) => first.to_uppercase().chain(letters).collect(),
        _ => text.to_owned(),
    }
}

/// Another stage's text, ending as a sentence does.
pub fn sentence(text: &str) -> String {
    let text = text.trim();
    if text.ends_with(['.', '!', '?']) { text.to_owned() } else { format!("{text}.") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_never_rounded_to_all_or_none() {
        let shares = [0.0, 1e-9, 0.0004, 0.028, 0.427, 0.996, 0.99996, 0.9999999, 1.0].map(share);
        assert_eq!(shares, ["0%", "<0.001%", "0.04%", "2.8%", "43%", "99.6%", "99.996%", ">99.999%", "100%"]);
    }

    #[test]
    fn amounts_keep_three_digits() {
        let amounts = [180921.2, 189.46, 2.1527, -0.004321, 999.7, 0.0, 1e300, f64::NAN].map(amount);
        assert_eq!(amounts, ["181,000", "189", "2.15", "−0.00432", "1,000", "0", "1.00e300", "n/a"]);
    }

    #[test]
    fn an_exact_value_reads_back_the_same() {
        for value in [1.0 / 3.0, -7043.0, 2.5e-300, 1e300] {
            assert_eq!(exact(&[value]).parse(), Ok(value));
        }
        assert_eq!(exact(&[-0.0, 1e-9]), "0 to 1e-9");
    }

    #[test]
    fn close_values_stay_apart() {
        assert_eq!([1013.2, 1011.7].map(|value| amount_apart(value, 1.5)), ["1,013.2", "1,011.7"]);
        assert_eq!([0.504, 0.497].map(|value| share_apart(value, 0.007)), ["50.4%", "49.7%"]);
    }

    #[test]
    fn a_span_with_a_negative_end_has_no_dash() {
        assert_eq!(span("−3", "4"), "−3 to 4");
        assert_eq!(span("61%", "73%").replace('\u{2060}', ""), "61–73%");
    }

    #[test]
    fn a_long_list_is_cut() {
        assert_eq!(list(["a"]), "a");
        assert_eq!(list_some(["a", "b", "c"], 2), "a, b and c");
        assert_eq!(list_some(["a", "b", "c", "d"], 2), "a, b and 2 others");
    }
}
