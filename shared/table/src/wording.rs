//! Small pieces of sentences.

pub use assay_contracts::wording::{counted, thousands};

/// The lowercase words of a name or a sentence: `customerID` and `Customer_id` both give `customer` and `id`.
pub fn words(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for run in text.split(|character: char| !character.is_alphanumeric()) {
        let characters: Vec<char> = run.chars().collect();
        let mut start = 0;
        for at in 1..=characters.len() {
            let ends = characters.get(at).is_none_or(|next| {
                let previous = characters[at - 1];
                let begins_word = previous.is_uppercase() && characters.get(at + 1).is_some_and(|c| c.is_lowercase());
                (next.is_uppercase() && (previous.is_lowercase() || begins_word))
                    || next.is_numeric() != previous.is_numeric()
            });
            if ends {
                found.push(characters[start..at].iter().collect::<String>().to_lowercase());
                start = at;
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_words() {
        assert_eq!(words("accountID, HTTPStatus_code2"), ["account", "id", "http", "status", "code", "2"]);
    }

    #[test]
    fn counts_read_well() {
        assert_eq!([counted(1, "row"), counted(1_234_567, "row")], ["1 row", "1,234,567 rows"]);
    }
}
