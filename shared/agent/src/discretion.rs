//! What a model may learn of a failure when it may see no value.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A fixed list, since code can give an exception any name.
const ERRORS: &str = "Attribute|Import|Index|Key|Memory|ModuleNotFound|Name|NotImplemented|Overflow|Runtime|Syntax\
    |Type|UnboundLocal|Value|ZeroDivision|Assertion|FileNotFound";

/// The line of the script and the kind of error, without the message or anything printed.
pub(crate) fn without_values(log: &str) -> String {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"File "job\.py", line (\d{1,3}),"#).expect("a valid pattern"));
    static KIND: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"(?m)^(?:{ERRORS})Error\b")).expect("a valid pattern"));
    let kind = KIND.find_iter(log).last().map_or("an error", |found| found.as_str());
    let line = LINE.captures_iter(log).last().map(|found| format!(" at line {}", &found[1])).unwrap_or_default();
    format!("{kind}{line} (the run's privacy level hides the rest)")
}

/// A gate quotes the values that it speaks of, so all from the first such quotation on is left out.
pub(crate) fn without_quotations(reason: &str, is_allowed: impl Fn(&str) -> bool) -> String {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""([^"]*)"?|`([^`]*)`?|'.'"#).expect("a valid pattern"));
    let is_hidden = |found: &Captures| !found.get(1).or(found.get(2)).is_some_and(|text| is_allowed(text.as_str()));
    match QUOTED.captures_iter(reason).find(is_hidden).and_then(|found| found.get(0)) {
        Some(found) => format!("{}(the run's privacy level hides the rest)", &reason[..found.start()]),
        None => reason.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_line_and_the_kind_of_error_are_left() {
        let log = "Leeds 41\nTraceback:\n  File \"job.py\", line 7, in <module>\n  File \"pandas/x.py\", line 9, in y\n\
                   KeyError: 'Leeds'\n";
        assert!(without_values(log).starts_with("KeyError at line 7 ("));
        assert!(without_values("LeedsError: x").starts_with("an error ("));
    }

    #[test]
    fn a_reason_stops_before_it_quotes_a_value() {
        let told = |reason| without_quotations(reason, |text| text == "town");
        assert_eq!(told(r#"cells in "town" were filled"#), r#"cells in "town" were filled"#);
        assert!(told(r#""town" has "Le"eds", "York""#).starts_with(r#""town" has (the run"#));
        assert!(!told("it holds the numeral '4'").contains('4'));
    }
}
