//! Which columns the goal names.

/// Whether the goal holds the column's words in order, whatever their case, joins and plurals.
pub fn names(goal: &str, column: &str) -> bool {
    let (said, name) = (words(goal), words(column));
    let joined = name.concat();
    if joined.chars().any(|letter| letter.is_alphabetic() && !letter.is_lowercase()) {
        // A script with no case may have no spaces either.
        return joined.chars().count() > 1 && said.concat().contains(&joined);
    }
    // A name of one or two letters is too often just a word.
    joined.chars().count() > 2 && (said.windows(name.len()).any(|run| run == name) || said.contains(&joined))
}

fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for letter in text.chars() {
        spaced.extend((last.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        last = letter;
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_column_is_named_by_its_words() {
        let goal = "Do late fees, or a PaymentMethod, go with leaving? 所在城市重要吗";
        for column in ["late_fee", "LateFees", "payment method", "所在城市"] {
            assert!(names(goal, column), "{column}");
        }
        for column in ["a", "or", "fee_late", "pay", "", "--"] {
            assert!(!names(goal, column), "{column}");
        }
    }
}
