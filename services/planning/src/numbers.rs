//! The numbers that a goal states.

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen twenty";
const ROUND: [(&str, f64); 8] = [
    ("twice", 2.0),
    ("dozen", 12.0),
    ("thirty", 30.0),
    ("forty", 40.0),
    ("fifty", 50.0),
    ("sixty", 60.0),
    ("ninety", 90.0),
    ("hundred", 100.0),
];

/// Lowercase words, with `1,200` and `2.5` kept whole and `%` as the word `percent`.
pub(crate) fn tokens(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.to_lowercase().chars().collect();
    let is_digit = |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(char::is_ascii_digit);
    let mut spaced = String::new();
    for (at, character) in characters.iter().enumerate() {
        let follows_digit = is_digit(at.checked_sub(1));
        match character {
            '.' if follows_digit && is_digit(Some(at + 1)) => spaced.push('.'),
            ',' if follows_digit && (1..=3).all(|ahead| is_digit(Some(at + ahead))) => {}
            '%' => spaced.push_str(" percent "),
            'x' | '×' if follows_digit => spaced.push_str(" times "),
            _ if character.is_alphanumeric() => spaced.push(*character),
            _ => spaced.push(' '),
        }
    }
    let mut tokens: Vec<String> = Vec::new();
    for token in spaced.replace("per cent", "percent").split_whitespace() {
        // "Two hundred" and "twenty four" are one number each.
        let joined = match (tokens.last().and_then(|last| value(last)), token) {
            (Some(first), "hundred") => Some(first * 100.0),
            (Some(first), "thousand") => Some(first * 1000.0),
            (None, "thousand") => {
                tokens.push(String::new());
                Some(1000.0)
            }
            (Some(tens), _) if tens >= 20.0 && tens % 10.0 == 0.0 => small(token).map(|units| tens + units),
            _ => None,
        };
        if joined.is_some() {
            tokens.pop();
        }
        tokens.push(joined.map_or_else(|| token.to_owned(), |number| number.to_string()));
    }
    tokens
}

fn small(token: &str) -> Option<f64> {
    SMALL.split_whitespace().position(|word| word == token).map(|number| number as f64)
}

pub(crate) fn value(token: &str) -> Option<f64> {
    if token.starts_with(|first: char| first.is_ascii_digit()) {
        let (digits, scale) = token.strip_suffix('k').map_or((token, 1.0), |digits| (digits, 1000.0));
        return digits.parse::<f64>().ok().map(|number| number * scale).filter(|number| number.is_finite());
    }
    small(token).or_else(|| ROUND.iter().find(|(word, _)| *word == token).map(|(_, number)| *number))
}

pub(crate) fn whole(token: &str) -> Option<u32> {
    value(token).filter(|number| number.fract() == 0.0).map(|number| number as u32)
}
