//! Personal identifiers in text that is not a cell, where code, dates and printed figures stand beside them.

use std::collections::BTreeMap;
use std::ops::Range;

use assay_contracts::profile::Personal;

use super::mentions;

/// Where `text` holds an e-mail address or a phone, card, bank or identity number. In order, and never overlapping.
pub fn personal_identifiers(text: &str) -> Vec<(Range<usize>, Personal)> {
    let mut found: BTreeMap<usize, (usize, Personal)> = BTreeMap::new();
    let mut is_code = None;
    for (mut span, kind) in mentions::addresses_and_numbers(text) {
        let is_lookalike = match kind {
            Personal::Email => {
                // An address may hold an apostrophe, but one at its start opens a quotation.
                span.start = span.end - text[span.clone()].trim_start_matches('\'').len();
                *is_code.get_or_insert_with(|| is_python(text)) && is_matrix_product(text, &span)
            }
            Personal::Phone => is_figures(text, &span),
            Personal::Card => is_dates(&text[span.clone()]),
            _ => false,
        };
        let overlaps = found.range(..span.end).next_back().is_some_and(|(_, (end, _))| *end > span.start);
        if !is_lookalike && !overlaps {
            found.insert(span.start, (span.end, kind));
        }
    }
    found.into_iter().map(|(start, (end, kind))| (start..end, kind)).collect()
}

fn is_python(text: &str) -> bool {
    let opens = |line: &str| {
        line.starts_with("import ")
            || (line.starts_with("from ") && line.contains(" import "))
            || (line.starts_with("def ") && line.ends_with(':'))
    };
    text.lines().any(opens)
}

/// As in `scores = rows@model.weights`: in a statement, and before any string or comment on its line.
fn is_matrix_product(text: &str, span: &Range<usize>) -> bool {
    let before = text[..span.start].rsplit('\n').next().unwrap_or_default();
    let is_statement = before.contains(['=', '(']) || before.trim_start().starts_with("return ");
    is_statement && !before.contains(['"', '\'', '#']) && !text[span.clone()].contains('\'')
}

/// Decimals that were printed side by side, or the end of a date or a time.
fn is_figures(text: &str, span: &Range<usize>) -> bool {
    let number = &text[span.clone()];
    let has_decimal = !number.starts_with('(') && number.split(' ').any(|part| part.matches('.').count() == 1);
    let continues = match text.as_bytes()[..span.start] {
        [.., b'0'..=b'9', b'/' | b':'] => number.starts_with('0') && number.contains('/'),
        [.., b'0'..=b'9', b'e' | b'E'] | [.., b':', b'0'..=b'9', b'0'..=b'9'] => number.starts_with('+'),
        _ => false,
    };
    has_decimal || continues
}

/// Two dates, or four years, have a card's sixteen digits, and pass its check one time in ten.
fn is_dates(number: &str) -> bool {
    let groups: Vec<&str> = number.split([' ', '-']).collect();
    let is_year = |group: &&str| group.len() == 4 && (group.starts_with("19") || group.starts_with("20"));
    let is_account = number.starts_with(char::is_alphabetic);
    !is_account && (groups.iter().any(|group| group.len() < 3) || groups.iter().all(is_year))
}
