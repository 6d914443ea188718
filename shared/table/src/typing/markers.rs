//! What people and programs write in place of a value.

/// Missing in any column. The case matters: `Nan` and `Na` can be real.
const IN_TEXT: [&str; 12] = ["NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan", "\\N", "?"];
/// Missing, in any case, where a number, a date or a boolean is expected.
#[rustfmt::skip]
const SIGNS: [&str; 48] = [
    "na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "k.a.", "#n/a", "#na", "<na>", "null", "(null)", "<null>", "[null]",
    "nan", "-nan", "nat", "\\n", "?", "??", "???", "-", "--", "---", "–", "—", ".", "..", "...", "…", "*", "empty",
    "(empty)", "blank", "(blank)", "missing", "undefined", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?",
    "#nv", "#wert!", "0000-00-00", "0000-00-00 00:00:00", "00/00/0000",
];
/// Missing among numbers and dates, but beside yes and no they are a third answer.
#[rustfmt::skip]
const ANSWERS: [&str; 12] = [
    "none", "nil", "unknown", "no data", "not available", "not applicable", "not reported", "not recorded",
    "not provided", "not specified", "not known", "unavailable",
];

pub(crate) fn is_text_marker(text: &str) -> bool {
    text.len() <= 4 && IN_TEXT.contains(&text)
}

pub(crate) fn is_typed_marker(text: &str) -> bool {
    text.len() < 20 && (SIGNS.iter().any(|sign| sign.eq_ignore_ascii_case(text)) || is_answer(text))
}

pub(crate) fn is_answer(text: &str) -> bool {
    ANSWERS.iter().any(|answer| answer.eq_ignore_ascii_case(text))
}
