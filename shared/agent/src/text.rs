//! Small helpers for text that a reader will see.

/// Whether `text` holds a digit or numeric sign of any script. A model's free text may reach a report only without.
pub fn has_numeral(text: &str) -> bool {
    text.chars().any(char::is_numeric)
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
}
