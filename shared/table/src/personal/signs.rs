//! Decides whether a column is personal, from its cells and its name.

use std::collections::BTreeMap;

use assay_contracts::profile::{ColumnType, Personal};

use super::{checksums, lists, mentions, names};
use crate::words;

/// Words that make `... name` a person's name.
const PEOPLE: &str = "first last full middle given family maiden nick user customer client patient employee contact \
    person passenger student member owner holder cardholder guest applicant author driver buyer manager staff";
const NAME_COLUMNS: &str = "surname firstname lastname fullname forename username fname lname nachname vorname \
    apellido apellidos prénom prenom cognome sobrenome 姓名 氏名";
const PHONE_COLUMNS: &str = "phone phonenumber telephone tel mobile cellphone fax msisdn telefon telefono teléfono \
    téléphone telefone 电话 联系电话 手机 手机号 電話番号";
const NATIONAL_COLUMNS: &str = "ssn passport nino aadhaar cpf dni bsn pesel 身份证 身份证号";
const ADDRESS_COLUMNS: &str = "address street addr adresse anschrift straße strasse dirección direccion endereço \
    indirizzo 地址 住址 住所";
/// No pattern fits a shorter cell.
const SHORTEST: usize = 6;
/// Of the numbers that are found by their shape.
pub(crate) const SHORTEST_NUMBER: usize = 9;

/// What makes a column personal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Verdict {
    pub kind: Personal,
    /// Some cells mention it, and the rest of the column is something else.
    pub mentioned: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    /// Cells that are little else.
    whole: u64,
    anywhere: u64,
    /// Cells with the shape but not the check digit.
    lookalikes: u64,
}

/// Counts of cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signs {
    cells: u64,
    kinds: BTreeMap<Personal, Tally>,
    many_digits: u64,
    wordy: u64,
    street_like: u64,
}

impl Signs {
    /// `text` is trimmed and not blank, and stands in `times` cells.
    pub fn observe(&mut self, text: &str, times: u64) {
        self.cells += times;
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        let is_wordy = digits * 2 < text.len();
        self.many_digits += times * u64::from(digits >= 7);
        self.wordy += times * u64::from(is_wordy);
        if text.len() < SHORTEST {
            return;
        }
        if is_wordy {
            self.street_like += times * u64::from(digits > 0 && (text.contains(' ') || !text.is_ascii()));
            if digits == 0 && names::is_full_name(text) {
                return self.count(Personal::Name, true, false, times);
            }
        } else if digits == text.len() && digits != 18 {
            // Most cells of most files are plain numbers, so they are spared the patterns.
            if (15..=16).contains(&digits) && text.starts_with(['2', '3', '4', '5', '6']) {
                self.count(Personal::Card, true, !checksums::luhn(text), times);
            }
            return;
        } else if is_amount_or_date(text, digits) {
            return;
        }
        for mention in mentions::find(text) {
            // A street is followed by its town.
            let share = if mention.kind == Personal::Address && mention.span.start == 0 { 4 } else { 2 };
            let whole = mention.span.len() * share > text.len() && text[..mention.span.start].split(' ').count() < 3;
            self.count(mention.kind, whole, mention.fails_check, times);
        }
    }

    /// A cell that is a short number with a fraction.
    #[inline]
    pub fn observe_amount(&mut self) {
        self.cells += 1;
    }

    fn count(&mut self, kind: Personal, whole: bool, fails_check: bool, times: u64) {
        let tally = self.kinds.entry(kind).or_default();
        if fails_check {
            tally.lookalikes += times;
        } else {
            tally.anywhere += times * u64::from(!whole || kind != Personal::Name);
            tally.whole += times * u64::from(whole);
        }
    }

    pub fn verdict(&self, name: &str, kind: ColumnType) -> Option<Verdict> {
        // One long number in ten passes a check by chance.
        let seen = || self.kinds.iter().filter(|(_, tally)| tally.anywhere.max(tally.whole) * 2 > tally.lookalikes);
        // Few of a column's people have a given name that is on the list.
        let fills =
            |kind: Personal, tally: &Tally| tally.whole * if kind == Personal::Name { 5 } else { 2 } > self.cells;
        let by_value = seen().find(|(kind, tally)| fills(**kind, tally)).map(|(kind, _)| *kind);
        let whole = by_value.or_else(|| self.by_name(name, kind));
        if !kind.is_text() {
            // Stray text in a typed column is dropped, so only the digits themselves can be personal.
            let is_digits = kind == ColumnType::Integer && self.many_digits * 2 > self.cells;
            return whole.filter(|_| is_digits).map(|kind| Verdict { kind, mentioned: false });
        }
        let commonest = seen().filter(|(_, tally)| tally.anywhere > 0).max_by_key(|(_, tally)| tally.anywhere);
        let mentioned = commonest.map(|(kind, _)| Verdict { kind: *kind, mentioned: true });
        whole.map(|kind| Verdict { kind, mentioned: false }).or(mentioned)
    }

    fn by_name(&self, name: &str, kind: ColumnType) -> Option<Personal> {
        let words = words(name);
        let named = |list| words.iter().any(|word| lists(list, word));
        let most = |count: u64| count * 2 > self.cells;
        let names_people = named(NAME_COLUMNS) || (named("name") && (words.len() == 1 || named(PEOPLE)));
        let is_national = named(NATIONAL_COLUMNS) || (named("national social") && named("id security insurance"));
        [
            (Personal::NationalId, is_national && self.many_digits > 0),
            (Personal::Phone, named(PHONE_COLUMNS) && most(self.many_digits)),
            (Personal::Address, named(ADDRESS_COLUMNS) && most(self.street_like)),
            (Personal::Name, names_people && kind.is_text() && most(self.wordy)),
        ]
        .into_iter()
        .find_map(|(personal, holds)| holds.then_some(personal))
    }
}

/// Whether a column is personal or mentions people, judged by its name and some of its values, each with its count.
pub fn holds_personal_data(name: &str, is_text: bool, values: &[(String, u64)]) -> bool {
    let mut signs = Signs::default();
    for (value, count) in values.iter().filter(|(value, _)| !value.trim().is_empty()) {
        signs.observe(value.trim(), *count);
    }
    signs.verdict(name, if is_text { ColumnType::Text } else { ColumnType::Integer }).is_some()
}

fn is_amount_or_date(text: &str, digits: usize) -> bool {
    match text.as_bytes() {
        [b'1' | b'2', _, _, _, b'-', _, _, b'-', ..] => true,
        [b'+', ..] => false,
        _ => digits < 6 || text.len() < SHORTEST_NUMBER || text.parse::<f64>().is_ok() && digits != text.len(),
    }
}

#[cfg(test)]
mod tests {
    use Personal::*;

    use super::*;

    fn verdict(name: &str, cells: &[&str]) -> Option<(Personal, bool)> {
        let mut signs = Signs::default();
        cells.iter().for_each(|cell| signs.observe(cell, 1));
        signs.verdict(name, ColumnType::Text).map(|verdict| (verdict.kind, verdict.mentioned))
    }

    #[test]
    fn a_column_of_personal_values_is_found_by_value_or_by_name() {
        assert_eq!(verdict("x", &["kim@mail.example", "Ode <ode.okoro@mail.example>", "none"]), Some((Email, false)));
        assert_eq!(verdict("x", &["4111111111111111", "5555555555554444"]), Some((Card, false)));
        assert_eq!(verdict("x", &["14 Elm Street, Northfield, MN 55057"]), Some((Address, false)));
        assert_eq!(verdict("x", &["Maria Voss", "Tarn Okoro", "VOSS, PETER"]), Some((Name, false)));
        assert_eq!(verdict("clientName", &["Tarn Okoro"]), Some((Name, false)));
        assert_eq!(verdict("ssn", &["none", "412", "555010020"]), Some((NationalId, false)));
        assert_eq!(verdict("passport", &["yes", "no"]), None);
        assert_eq!(verdict("Mobile", &["5550100200"]), Some((Phone, false)));
    }

    #[test]
    fn free_text_only_mentions_it() {
        assert_eq!(verdict("x", &["fine", "please write to kim@mail.example"]), Some((Email, true)));
        assert_eq!(verdict("x", &["fine", "fine", "call +44 20 7946 0958 today"]), Some((Phone, true)));
        assert_eq!(verdict("x", &["fine", "paid with card 4111 1111 1111 1111 at the desk"]), Some((Card, true)));
        assert_eq!(verdict("x", &["fine", "the refund went to Maria Voss"]), Some((Name, true)));
    }

    #[test]
    fn lookalikes_are_not_personal() {
        assert_eq!(verdict("product name", &["Desk Lamp"]), None);
        assert_eq!(verdict("has phone", &["yes", "no"]), None);
        assert_eq!(verdict("x", &["2024-01-05 10:30:00 +01:00", "0.4111111111111111", "1234567890"]), None);
        assert_eq!(verdict("x", &["4111111111111111", "4111111111111112", "4111111111111113"]), None);
        assert_eq!(verdict("brand", &["John Harrow", "Acme", "Borealis", "Corvid", "Dunlin", "Egret"]), None);
    }
}
