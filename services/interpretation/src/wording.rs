//! Turns column names and labels into phrases that fit a sentence, whatever they are.

mod event;
mod groups;

use std::sync::LazyLock;

use assay_contracts::condition::{Condition, Test};
use assay_contracts::profile::{ColumnProfile, ColumnType};
use regex::Regex;

pub use self::event::{Event, target};
pub use self::groups::{group_label, half, short_trait, subject, trait_of, trend};
use crate::format::list;

/// A longer name is a question or a statement.
const MOST_WORDS: usize = 6;
/// A number with more values than this is compared in bands.
const FEW_VALUES: u64 = 5;

/// A column's name in prose: `unit_price`, `UnitPrice` and `Unit Price` all read "unit price". A word that may be an
/// abbreviation or a code is left as it is, and a name that could pass for a number or a statement is quoted.
pub fn column(name: &str) -> String {
    static CAPITALISED: LazyLock<Regex> = LazyLock::new(|| Regex::new("^([A-Z][a-z]{2,})+$").expect("a valid pattern"));
    static STATEMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\d ?%|[?!“”]|\pL[ _]+\pL+[ _]+\W?\d[\d.,]*( |$)").expect("a valid pattern"));
    let first = name.split([' ', '_']).next().unwrap_or_default();
    let is_number = first.contains(char::is_numeric) && !first.contains(char::is_alphabetic);
    if is_number && first == name {
        return format!("column {}", quoted(name));
    }
    if is_number || name.split(' ').count() > MOST_WORDS || STATEMENT.is_match(name) {
        return quoted(name);
    }
    let name = match name.strip_prefix('#') {
        Some(rest) if rest.starts_with(" of ") => &format!("number{rest}"),
        Some(rest) if rest.starts_with(char::is_alphabetic) => rest,
        _ => name,
    };
    let is_snake_case = name.split('_').all(|part| !part.is_empty() && part.chars().all(char::is_alphanumeric));
    let words = name.split(if is_snake_case { '_' } else { ' ' }).map(|word| {
        let has_vowels =
            word.split(char::is_uppercase).skip(1).all(|part| part.contains(['a', 'e', 'i', 'o', 'u', 'y']));
        if word.contains('-') && word.split('-').all(|part| CAPITALISED.is_match(part)) {
            word.to_lowercase()
        } else if CAPITALISED.is_match(word) && has_vowels {
            let spaced =
                word.chars().flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter]));
            String::from_iter(spaced.skip(1)).to_lowercase()
        } else {
            word.to_owned()
        }
    });
    Vec::from_iter(words).join(" ")
}

pub fn columns<T: AsRef<str>>(names: &[T]) -> String {
    list(names.iter().map(|name| column(name.as_ref())))
}

/// A label cannot close its own quotation.
pub fn quoted(label: &str) -> String {
    format!("“{}”", label.replace('“', "‘").replace('”', "’"))
}

/// A label that stands alone. A code or a number says nothing without its column.
pub fn label(name: &str, label: &str) -> String {
    if speaks_for_itself(label) { quoted(label) } else { format!("{} {}", column(name), quoted(label)) }
}

fn speaks_for_itself(label: &str) -> bool {
    label.len() > 3
        && label.starts_with(|first: char| first.is_ascii_alphabetic())
        && !label.contains(char::is_numeric)
        && truth(label).is_none()
}

/// To follow the row noun, for rows that were compared within the values of a column: "with the same plan".
pub fn alike_in(name: &str, profile: Option<&ColumnProfile>) -> String {
    match profile.map(|profile| (profile.kind, profile.distinct)) {
        Some((ColumnType::Date | ColumnType::Datetime | ColumnType::Time, _)) => format!("close in {}", column(name)),
        Some((ColumnType::Boolean | ColumnType::Category | ColumnType::Text, _) | (_, ..=FEW_VALUES)) => {
            format!("with the same {}", column(name))
        }
        _ => format!("with similar {}", column(name)),
    }
}

/// To follow "where": `plan is “Basic” and autopay is yes`.
pub fn conditions(conditions: &[Condition], columns: &[ColumnProfile]) -> String {
    let clause = |Condition { column: name, test }: &Condition| {
        let is_flag = columns.iter().any(|profile| profile.name == *name && profile.kind == ColumnType::Boolean);
        let set = match test {
            Test::Is { value } => truth(value),
            Test::IsNot { value } => truth(value).map(|set| !set),
            Test::Equals { value } => truth(&value.to_string()),
            _ => None,
        };
        match set.filter(|_| is_flag) {
            Some(set) => format!("{} is {}", column(name), if set { "yes" } else { "no" }),
            None => Condition { column: column(name), test: test.clone() }.to_string(),
        }
    };
    Vec::from_iter(conditions.iter().map(clause)).join(" and ")
}

/// Another stage's text, with `lapsed is "1"` as `lapsed is yes` when the target is a column of 0 and 1.
pub fn without_codes(text: &str, target: &str, classes: &[String]) -> String {
    if classes.len() != 2 || !classes.iter().all(|class| class == "0" || class == "1") {
        return text.to_owned();
    }
    let said = |value: &str| format!("{target} is {value}");
    text.replace(&said("\"1\""), &said("yes")).replace(&said("\"0\""), &said("no"))
}

fn truth(label: &str) -> Option<bool> {
    match label.to_lowercase().as_str() {
        "yes" | "y" | "true" | "t" | "1" | "1.0" => Some(true),
        "no" | "n" | "false" | "f" | "0" | "0.0" => Some(false),
        _ => None,
    }
}

fn without_prefix<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    name.get(..prefix.len()).filter(|start| start.eq_ignore_ascii_case(prefix)).map(|_| &name[prefix.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_becomes_words_unless_it_may_be_a_code() {
        let names = ["unit_price", "UnitPrice", "Unit Price (EUR)", "pH", "NetAmt", "_id", "#Orders"].map(column);
        assert_eq!(names, ["unit price", "unit price", "unit price (EUR)", "pH", "NetAmt", "_id", "orders"]);
    }

    #[test]
    fn a_name_that_could_pass_for_a_number_or_a_statement_is_quoted() {
        let names = ["2019", "87 left", "Sales rose 87", "up 87%", "Happy?", "Sensor 2", "Score (1-10)"].map(column);
        let quoted =
            ["column “2019”", "“87 left”", "“Sales rose 87”", "“up 87%”", "“Happy?”", "sensor 2", "score (1-10)"];
        assert_eq!(names, quoted);
        assert_eq!([label("grade", "5"), label("grade", "a” rose “b")], ["grade “5”", "“a’ rose ‘b”"]);
    }
}
