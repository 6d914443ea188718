//! Finds where a text holds personal data.

use std::ops::Range;
use std::sync::LazyLock;

use assay_contracts::profile::Personal;
use regex::Regex;

use super::{checksums, names};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Mention {
    pub span: Range<usize>,
    pub kind: Personal,
    /// It has the shape, but not the check digit.
    pub fails_check: bool,
}

struct Pattern {
    kind: Personal,
    regex: Regex,
    check: fn(&str) -> bool,
}

/// ASCII classes keep the search fast, and let a number stand directly between Chinese characters.
fn pattern(kind: Personal, source: &str, check: fn(&str) -> bool) -> Pattern {
    let source = source.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]");
    Pattern { kind, regex: Regex::new(&source).expect("the pattern is valid"), check }
}

static EMAIL: LazyLock<Pattern> = LazyLock::new(|| {
    pattern(Personal::Email, r"[\p{Latin}\d._%+'-]+@[A-Za-z\d-]+(\.[A-Za-z\d-]+)*\.[A-Za-z]{2,}", |_| true)
});

/// The more specific first: an earlier match hides a later one.
static NUMBERS: LazyLock<[Pattern; 8]> = LazyLock::new(|| {
    let phones = [
        r"\+\d([ ().-]{0,2}\d){8,14}\b",
        r"(\(\d{3}\) ?|\b\d{3}[-. ])\d{3}[-.]\d{4}\b",
        r"\b0\d{1,4}[ /-]\d{3,4}[ -]?\d{3,4}\b",
        r"\b0\d([ .]\d\d){4}\b",
        r"\b1[3-9]\d[ -]\d{4}[ -]\d{4}\b",
    ];
    let has_phone_length = |text: &str| text.bytes().filter(u8::is_ascii_digit).count() >= 10;
    [
        pattern(Personal::NationalId, r"\b\d{6}(19|20)\d\d[01]\d[0-3]\d{4}[\dXx]\b", checksums::resident_id),
        pattern(Personal::NationalId, r"\b\d{3}\.\d{3}\.\d{3}-\d\d\b", checksums::cpf),
        pattern(Personal::NationalId, r"\b\d{8}-?[A-Z]\b", checksums::dni),
        pattern(Personal::NationalId, r"\b\d{3}-\d\d-\d{4}\b", checksums::social_security),
        pattern(Personal::NationalId, r"\b[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]\b", |_| true),
        pattern(Personal::Card, r"\b[A-Z]{2}\d\d( ?[A-Z\d]{4}){2,7}( ?[A-Z\d]{1,3})?\b", checksums::iban),
        pattern(Personal::Card, r"\b[2-6]\d{3}([ -]?\d){11,12}\b", checksums::luhn),
        pattern(Personal::Phone, &phones.join("|"), has_phone_length),
    ]
});

static ADDRESS: LazyLock<Pattern> = LazyLock::new(|| {
    let forms = [
        r"\b\d{1,5}[A-Za-z]?,? (([A-Z][A-Za-z'.]*|\d+(st|nd|rd|th)) ){1,4}(?i-u:street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|drive|dr|court|ct|place|way|terrace|highway|hwy|parkway|pkwy|crescent)\b",
        r"\b\d{1,4},? (?i-u:rue|avenue|boulevard|chemin) (de la |de |du |des )?\p{Lu}[\p{Latin}'-]+",
        r"\p{Lu}[\p{Latin}-]+ ?(?i:straße|strasse|str\.|gasse|allee|straat|laan|gatan) \d{1,4}[a-z]?\b",
        r"\b(Calle|Avenida|Rua|Viale|Piazza) (\p{Latin}+ ){0,3}\p{Latin}+,? \d{1,4}\b",
        r"\bP\.? ?O\.? (?i-u:box) \d+",
    ];
    pattern(Personal::Address, &forms.join("|"), |_| true)
});

/// In order, and never overlapping.
pub(super) fn find(text: &str) -> Vec<Mention> {
    let mut found: Vec<Mention> = Vec::new();
    let mut add = |span: Range<usize>, kind, fails_check| {
        let overlaps = |other: &Mention| other.span.start < span.end && span.start < other.span.end;
        if !found.iter().any(|other| overlaps(other) && (fails_check || !other.fails_check)) {
            found.retain(|other| !overlaps(other));
            found.push(Mention { span, kind, fails_check });
        }
    };
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let has_words = text.contains(' ') && digits * 2 < text.len();
    let patterns = (text.contains('@').then(|| &*EMAIL).into_iter())
        .chain(if digits >= 6 && text.len() >= 9 { &NUMBERS[..] } else { &[] })
        .chain((digits > 0 && has_words).then(|| &*ADDRESS));
    for Pattern { kind, regex, check } in patterns {
        for hit in regex.find_iter(text).filter(|hit| !is_inside_a_number(text, hit.range())).take(MOST_IN_A_CELL) {
            add(hit.range(), *kind, !check(hit.as_str()));
        }
    }
    if has_words {
        names::in_prose(text).into_iter().take(MOST_IN_A_CELL).for_each(|span| add(span, Personal::Name, false));
    }
    found.sort_by_key(|mention| mention.span.start);
    found
}

/// Every e-mail address, and every number that passes its check. The more specific come first, and they may overlap.
pub(super) fn addresses_and_numbers(text: &str) -> impl Iterator<Item = (Range<usize>, Personal)> {
    let has_number = text.len() >= 9 && text.bytes().filter(u8::is_ascii_digit).nth(5).is_some();
    let patterns = text.contains('@').then(|| &*EMAIL).into_iter().chain(if has_number { &NUMBERS[..] } else { &[] });
    patterns.flat_map(move |Pattern { kind, regex, check }| {
        let hits =
            regex.find_iter(text).filter(move |hit| !is_inside_a_number(text, hit.range()) && check(hit.as_str()));
        hits.map(move |hit| (hit.range(), *kind))
    })
}

/// Keeps the search linear. A cell with this many is masked whole.
pub(super) const MOST_IN_A_CELL: usize = 200;

/// The digits after a decimal point, or one part of a longer code.
fn is_inside_a_number(text: &str, span: Range<usize>) -> bool {
    let before = matches!(text.as_bytes()[..span.start], [.., b'0'..=b'9', b'.' | b'-']);
    let after = matches!(text.as_bytes()[span.end..], [b'.' | b'-', b'0'..=b'9', ..]);
    let signed_amount = text[span.clone()].starts_with('+') && text[span].matches(['.', ' ', '-', '(']).eq(["."]);
    before || after || signed_amount
}

#[cfg(test)]
mod tests {
    use Personal::*;

    use super::*;

    fn found(text: &str) -> Vec<(&str, Personal)> {
        find(text).into_iter().filter(|it| !it.fails_check).map(|it| (&text[it.span], it.kind)).collect()
    }

    #[test]
    fn each_kind_is_found_inside_a_sentence() {
        for (value, kind) in [
            ("kim.o'hare+x@mail.example", Email),
            ("+44 20 7946 0958", Phone),
            ("(202) 555-0142", Phone),
            ("06 39 98 12 34", Phone),
            ("4111 1111 1111 1111", Card),
            ("GB82 WEST 1234 5698 7654 32", Card),
            ("078-05-1120", NationalId),
            ("11010519491231002X", NationalId),
            ("529.982.247-25", NationalId),
            ("12345678Z", NationalId),
            ("AB 12 34 56 C", NationalId),
            ("14 North Elm Street", Address),
            ("Lindenstraße 12a", Address),
            ("3 rue des Lilas", Address),
            ("Maria van der Voss", Name),
            ("Dr. Okoro-Tarn", Name),
            ("John Q. Okoro", Name),
        ] {
            assert_eq!(found(&format!("we were given {value} at the desk.")), [(value, kind)]);
        }
        assert_eq!(found("called Tarn Okoro on 202-555-0142"), [("Tarn Okoro", Name), ("202-555-0142", Phone)]);
        assert_eq!(found("请致电138 0013 8000联系"), [("138 0013 8000", Phone)]);
    }

    #[test]
    fn lookalikes_are_left() {
        for text in [
            "2024-01-05 10:30:00 +01:00",
            "reading of 0.4111111111111111 today",
            "order 4111111111111112 shipped",
            "a change of +12345678.901 overall",
            "part 12-078-05-1120",
            "Martin Deluxe Letter Opener",
            "the office is near Victor Park now",
            "sold 12 Large Boxes",
        ] {
            assert_eq!(found(text), [], "{text}");
        }
    }
}
