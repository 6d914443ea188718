//! Looks for personal data, in whole cells and inside free text. It can miss.

use std::sync::LazyLock;

use assay_contracts::profile::{ColumnType, Personal};
use regex::Regex;

use crate::words;

/// Words that make `... name` a person's name.
const PEOPLE: &str = "first last full middle given family maiden nick user customer client patient employee contact \
    person passenger student member owner holder cardholder guest applicant author driver buyer manager staff";
const NAME_COLUMNS: &str = "surname firstname lastname fullname forename username nachname vorname apellido 姓名 氏名";
const PHONE_COLUMNS: &str = "phone telephone tel mobile cellphone fax msisdn telefon 电话 手机 手机号 電話番号";
const NATIONAL_COLUMNS: &str = "ssn passport nino aadhaar 身份证 身份证号";
/// Enough to tell a column of names under any header; titles count too.
const GIVEN_NAMES: &str = "mr mrs ms miss dr james john robert michael william david richard joseph thomas charles \
    daniel matthew anthony mark paul steven andrew peter kevin brian george edward jason ryan eric chris tom ben sam \
    alex bob mary patricia jennifer linda elizabeth barbara susan jessica sarah karen lisa nancy sandra emily michelle \
    laura emma olivia anna ana maria sofia julia alice jane jose juan carlos luis pedro pierre jean marie hans marco \
    ivan olga ahmed mohammed muhammad ali omar fatima aisha raj priya amit wei li ming yuki hiroshi";

fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("the pattern is valid")
}

static EMAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}"));
static PHONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(^|[ (:])\+\d([ ()-]{0,2}\d){8,14}\b",
        r"|(\(\d{3}\) ?|\b\d{3}[-.])\d{3}[-.]\d{4}\b",
        r"|(^|[ (:])0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}\b",
    ))
});
static NATIONAL_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b\d{3}-\d{2}-\d{4}\b"));
static CARD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[ (:#])[3-6]\d{3}([ -]?\d){11,12}\b"));

/// What makes a column personal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Verdict {
    pub kind: Personal,
    /// The cells are free text that mentions it.
    pub mentioned: bool,
}

/// Counts of cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signs {
    cells: u64,
    emails: u64,
    phones: u64,
    national_ids: u64,
    card_shaped: u64,
    cards: u64,
    many_digits: u64,
    wordy: u64,
    known_names: u64,
    street_like: u64,
}

impl Signs {
    /// `text` is trimmed and not blank, and stands in `times` cells.
    pub fn observe(&mut self, text: &str, times: u64) {
        self.cells += times;
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        self.emails += times * u64::from(text.contains('@') && EMAIL.is_match(text));
        self.many_digits += times * u64::from(digits >= 7);
        if digits >= 9 && (digits == text.len() || text.starts_with('+') || text.parse::<f64>().is_err()) {
            self.phones += times * u64::from(PHONE.is_match(text));
            self.national_ids += times * u64::from(NATIONAL_ID.is_match(text));
            if let Some(found) = CARD.find(text) {
                self.card_shaped += times;
                self.cards += times * u64::from(passes_luhn(found.as_str()));
            }
        }
        if digits * 2 < text.len() {
            self.wordy += times;
            self.street_like += times * u64::from(digits > 0 && text.contains(' '));
            self.known_names += times * u64::from(digits == 0 && is_known_name(text));
        }
    }

    pub fn verdict(&self, name: &str, kind: ColumnType) -> Option<Verdict> {
        self.kind(name, kind).map(|kind| Verdict { kind, mentioned: false })
    }

    fn kind(&self, name: &str, kind: ColumnType) -> Option<Personal> {
        let words = words(name);
        let named = |list| words.iter().any(|word| lists(list, word));
        let most = |count: u64| count * 2 > self.cells;
        let names_people = named(NAME_COLUMNS) || (named("name") && (words.len() == 1 || named(PEOPLE)));
        if !kind.is_text() {
            // Stray text in a typed column is dropped, so only the digits themselves can be personal.
            let digits = kind == ColumnType::Integer && most(self.many_digits);
            let found = [
                (Personal::Card, most(self.cards)),
                (Personal::Phone, named(PHONE_COLUMNS) || most(self.phones)),
                (Personal::NationalId, named(NATIONAL_COLUMNS)),
            ];
            found.into_iter().find(|(_, holds)| digits && *holds).map(|(personal, _)| personal)
        } else if self.emails > 0 {
            Some(Personal::Email)
        // One long number in ten passes the check by chance.
        } else if self.cards * 2 > self.card_shaped && (most(self.cards) || most(self.wordy)) {
            Some(Personal::Card)
        } else if self.national_ids > 0 || (named(NATIONAL_COLUMNS) && most(self.many_digits)) {
            Some(Personal::NationalId)
        } else if self.phones > 0 || (named(PHONE_COLUMNS) && most(self.many_digits)) {
            Some(Personal::Phone)
        } else if named("address street addr") && most(self.street_like) {
            Some(Personal::Address)
        } else if (names_people && most(self.wordy)) || self.known_names * 5 > self.cells {
            Some(Personal::Name)
        } else {
            None
        }
    }
}

/// Two to four capitalised words, of which the first (or the first after a comma) is a common given name.
fn is_known_name(text: &str) -> bool {
    static KNOWN: LazyLock<std::collections::HashSet<&str>> =
        LazyLock::new(|| GIVEN_NAMES.split_whitespace().collect());
    if text.len() > 60 || !text.contains(' ') || !text.split(' ').all(|word| word.starts_with(char::is_uppercase)) {
        return false;
    }
    let given = text.split_once(", ").map_or(text, |(_, given)| given).split([' ', '.']).next().unwrap_or_default();
    text.split(' ').count() <= 4 && KNOWN.contains(given.to_lowercase().as_str())
}

fn passes_luhn(text: &str) -> bool {
    let digits = text.chars().rev().filter_map(|character| character.to_digit(10));
    let weighted =
        digits.enumerate().map(|(at, digit)| if at % 2 == 1 { digit * 2 / 10 + digit * 2 % 10 } else { digit });
    weighted.sum::<u32>() % 10 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(name: &str, cells: &[&str]) -> Option<Personal> {
        let mut signs = Signs::default();
        cells.iter().for_each(|cell| signs.observe(cell, 1));
        signs.kind(name, ColumnType::Text)
    }

    #[test]
    fn personal_data_is_found_by_value_and_inside_text() {
        assert_eq!(verdict("x", &["fine", "write to kim@mail.example"]), Some(Personal::Email));
        assert_eq!(verdict("x", &["fine", "fine", "call +44 20 7946 0958 today"]), Some(Personal::Phone));
        assert_eq!(verdict("x", &["fine", "paid with card 4111 1111 1111 1111 at the desk"]), Some(Personal::Card));
        assert_eq!(verdict("x", &["Maria Voss", "Tarn Okoro", "Voss, Peter"]), Some(Personal::Name));
        assert_eq!(verdict("clientName", &["Tarn Okoro"]), Some(Personal::Name));
        assert_eq!(verdict("Mobile", &["5550100200"]), Some(Personal::Phone));
    }

    #[test]
    fn lookalikes_are_not_personal() {
        assert_eq!(verdict("product name", &["Desk Lamp"]), None);
        assert_eq!(verdict("has phone", &["yes", "no"]), None);
        assert_eq!(verdict("x", &["2024-01-05 10:30:00 +01:00", "0.4111111111111111", "1234567890"]), None);
        assert_eq!(verdict("x", &["4111111111111111", "4111111111111112", "4111111111111113"]), None);
    }
}
