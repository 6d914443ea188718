//! Small helpers for text that a reader will see.

/// Whether `text` holds a digit or numeric sign of any script. A model's free text may reach a report only without.
pub fn has_numeral(text: &str) -> bool {
    text.chars().any(char::is_numeric)
}

/// An exact count with thousands separators.
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numerals_of_any_script_are_found() {
        for text in ["up 5", "٣ rows", "½ of them", "５"] {
            assert!(has_numeral(text), "{text}");
        }
        assert!(!has_numeral("known only after the outcome"));
    }

    #[test]
    fn counts_are_grouped_by_thousands() {
        assert_eq!([0, 999, 1000, 1234567].map(count), ["0", "999", "1,000", "1,234,567"]);
    }
}
