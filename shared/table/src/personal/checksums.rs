//! The check digits that tell a card, an account or a national number from any other long number.

fn digits(text: &str) -> Vec<u32> {
    text.chars().filter_map(|character| character.to_digit(10)).collect()
}

/// Payment cards.
pub(super) fn luhn(text: &str) -> bool {
    let doubled = |(at, digit): (usize, u32)| if at % 2 == 1 { digit * 2 / 10 + digit * 2 % 10 } else { digit };
    digits(text).into_iter().rev().enumerate().map(doubled).sum::<u32>() % 10 == 0
}

/// International bank account numbers.
pub(super) fn iban(text: &str) -> bool {
    let values: Vec<u32> = text.chars().filter_map(|character| character.to_digit(36)).collect();
    let rotated = values[4..].iter().chain(&values[..4]);
    values.len() >= 15 && rotated.fold(0, |rest, value| (rest * if *value > 9 { 100 } else { 10 } + value) % 97) == 1
}

/// China's resident identity numbers.
pub(super) fn resident_id(text: &str) -> bool {
    text.chars().fold(0, |rest, character| (rest * 2 + character.to_digit(10).unwrap_or(10)) % 11) == 1
}

/// Brazil's taxpayer numbers.
pub(super) fn cpf(text: &str) -> bool {
    let digits = digits(text);
    let check =
        |length: usize| (digits[..length].iter().rev().zip(2..).map(|(d, weight)| d * weight).sum::<u32>()) * 10;
    [9, 10].into_iter().all(|length| check(length) % 11 % 10 == digits[length])
}

/// Spain's identity numbers.
pub(super) fn dni(text: &str) -> bool {
    let number = digits(text).into_iter().fold(0, |number, digit| number * 10 + digit as usize);
    text.as_bytes().last() == Some(&b"TRWAGMYFPDXBNJZSQVHLCKE"[number % 23])
}

/// US social security numbers have no check digit, but some are never issued.
pub(super) fn social_security(text: &str) -> bool {
    !text.starts_with("000") && !text.starts_with("666") && !text.contains("-00-") && !text.ends_with("0000")
}
