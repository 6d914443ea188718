//! Numbers, times and messages as a reader sees them.

use std::fmt;

use askama::filters::HtmlSafe;
use assay_contracts::Millis;
use assay_contracts::usage::Resource;
pub use assay_contracts::wording::{counted, thousands as count};
use chrono::DateTime;

/// HTML that holds none of a user's text.
#[derive(Clone)]
pub struct Markup(pub(super) String);

impl HtmlSafe for Markup {}

impl fmt::Display for Markup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// `tone` is `good`, `busy`, `waiting`, `bad` or nothing.
pub fn badge(words: &'static str, tone: &'static str) -> Markup {
    Markup(format!(r#"<span class="badge {tone}">{words}</span>"#))
}

pub fn bytes(bytes: u64) -> String {
    Resource::StorageBytes.amount(bytes as f64)
}

pub fn dollars(amount: f64) -> String {
    Resource::UserUsd.amount(amount)
}

/// Only all is 100%, and only none 0%.
pub fn percent(part: u64, whole: u64) -> String {
    match (100.0 * part as f64 / whole.max(1) as f64).round() {
        100.0 if part < whole => "over 99%".to_owned(),
        0.0 if part > 0 => "under 1%".to_owned(),
        rounded => format!("{rounded}%"),
    }
}

/// To four significant digits, but a large number keeps all of its whole part.
pub fn number(value: f64) -> String {
    if (1000.0..1e18).contains(&value.abs()) {
        return format!("{}{}", if value < 0.0 { "-" } else { "" }, count(value.abs().round() as u64));
    }
    format!("{value:.3e}").parse::<f64>().unwrap_or(value).to_string()
}

pub fn duration(span: Millis) -> String {
    match span.max(0) / 1000 {
        0..10 => format!("{:.1} s", span.max(0) as f64 / 1000.0),
        seconds @ 10..120 => format!("{seconds} s"),
        seconds @ 120..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h", seconds / 3600),
    }
}

/// In UTC. The script turns it into the reader's own time.
pub fn when(time: Millis) -> Markup {
    let time = DateTime::from_timestamp_millis(time).unwrap_or_default();
    let (exact, shown) = (time.format("%Y-%m-%dT%H:%M:%SZ"), time.format("%-d %b %Y, %H:%M UTC"));
    Markup(format!(r#"<time datetime="{exact}">{shown}</time>"#))
}

pub fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A message that was written for the middle of a line.
pub fn sentence(text: &str) -> String {
    let text = text.trim();
    // A first word that is a file's or a column's name keeps its case.
    let is_word = text.split([' ', ',', ':', ';']).next().is_some_and(|word| word.chars().all(char::is_alphabetic));
    let stop = if text.ends_with(['.', '?', '!']) { "" } else { "." };
    format!("{}{stop}", if is_word { capital(text) } else { text.to_owned() })
}

/// For a page that has a form for what the closing flag would do.
pub fn without_override(text: &str) -> String {
    let is_closing = |(_, flag): &(&str, &str)| flag.trim_end_matches('.').ends_with(')') && !flag.contains(". ");
    sentence(text.rsplit_once(" (override: --").filter(is_closing).map_or(text, |(before, _)| before))
}

/// The first `most` characters, with an ellipsis if there were more.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// `path`, with those of the parameters that are not empty.
pub fn address(path: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    match url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish() {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_never_rounded_to_all_or_none() {
        let shares = [0, 1, 500, 999, 1000].map(|part| percent(part, 1000));
        assert_eq!(shares, ["0%", "under 1%", "50%", "over 99%", "100%"]);
    }

    #[test]
    fn numbers_keep_their_leading_digits() {
        assert_eq!([0.000_123_456, 41.256, -12_345.6, 0.0].map(number), ["0.0001235", "41.26", "-12,346", "0"]);
    }

    #[test]
    fn a_sentence_leaves_a_name_as_it_is() {
        assert_eq!(
            ["the goal is empty", "sales.csv is empty."].map(sentence),
            ["The goal is empty.", "sales.csv is empty."]
        );
        assert_eq!([clipped("größer", 4), clipped("groß", 4)], ["größ…", "groß"]);
    }

    #[test]
    fn only_a_closing_override_is_dropped() {
        assert_eq!(without_override("It names rows (override: --include \"a (b)\")."), "It names rows.");
        let longer = "It is a date (override: --time). It has gaps (many).";
        assert_eq!(without_override(longer), longer);
    }

    #[test]
    fn an_address_carries_any_text() {
        assert_eq!(address("/a", &[("column", "a&b #1"), ("rule", "")]), "/a?column=a%26b+%231");
    }
}
