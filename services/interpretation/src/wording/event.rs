//! Words for the rows of one class, from the target's name and that class's label.

use super::{column, quoted, speaks_for_itself, truth, without_prefix};

/// Names that say nothing about what happened, so "outcome rate" would not either.
const EMPTY_NAMES: [&str; 12] =
    ["answer", "class", "event", "flag", "label", "outcome", "output", "response", "result", "status", "target", "y"];
/// Participles of what is done to a row, not by it.
#[rustfmt::skip]
const PASSIVE: [&str; 24] = [
    "accepted", "admitted", "approved", "awarded", "completed", "delayed", "delivered", "denied",
    "diagnosed", "employed", "escalated", "flagged", "funded", "granted", "hired", "infected", "insured",
    "promoted", "readmitted", "refunded", "rejected", "resolved", "satisfied", "selected",
];
const IRREGULAR_PAST: [&str; 7] = ["bought", "died", "left", "paid", "quit", "sold", "won"];

/// Ways to speak of the rows of one class.
pub struct Event {
    /// Follows "43% of members": "lapsed".
    pub did: String,
    /// "members that lapsed".
    pub cases: String,
    /// The same, where the rows have just been named: "those that lapsed".
    pub those: String,
    /// Follows "the": "share that lapsed".
    pub rate: String,
    /// What the file says of these rows, where the words above do not tell: `label “1”`.
    pub definition: Option<String>,
}

impl Event {
    pub fn new(rows: &str, target: &str, class: &str, classes: &[String]) -> Self {
        let name = column(target);
        let value = format!("{name} {}", quoted(class));
        let qualified = |did: String, by: String| Self {
            did,
            cases: format!("{rows} {by}"),
            those: format!("those {by}"),
            rate: format!("share {by}"),
            definition: None,
        };
        let by_verb = |did: String| qualified(did.clone(), format!("that {did}"));
        let by_noun = |cases: String, rate: String| Self {
            did: format!("were {cases}"),
            those: cases.clone(),
            cases,
            rate,
            definition: None,
        };
        let is_flag = classes.len() == 2 && classes.iter().all(|class| truth(class).is_some());
        match (truth(class).filter(|_| is_flag), predicate(&name)) {
            (Some(true), Some(did)) => by_verb(did),
            (Some(false), Some(did)) => by_verb(denied(&did)),
            (Some(true), None) if is_plain_noun(&name) => by_noun(format!("{name} cases"), format!("{name} rate")),
            (Some(false), None) if is_plain_noun(&name) => by_verb(format!("were not {name} cases")),
            (Some(set), None) => {
                let cases = if set { "positive cases" } else { "negative cases" };
                Self { definition: Some(value), ..by_noun(cases.to_owned(), format!("share of {cases}")) }
            }
            (None, _) => match past_tense(class).filter(|_| classes.len() == 2 && !class.contains(' ')) {
                Some(did) => by_verb(did),
                None if speaks_for_itself(class) => {
                    Self { rate: format!("share of {}", quoted(class)), ..by_verb(format!("were {}", quoted(class))) }
                }
                None => qualified(format!("had {value}"), format!("with {value}")),
            },
        }
    }
}

/// The past tenses that are known here are participles too.
fn denied(did: &str) -> String {
    match did.split_once(' ') {
        Some(("were", rest)) => format!("were not {rest}"),
        Some(("had", rest)) => format!("had no {rest}"),
        _ => format!("had not {did}"),
    }
}

/// The target as a noun: a name such as `lapsed` is none, so it is quoted.
pub fn target(name: &str) -> String {
    if predicate(&column(name)).is_some() { quoted(name) } else { column(name) }
}

fn is_plain_noun(name: &str) -> bool {
    name.len() > 2
        && name.chars().all(|letter| letter.is_ascii_alphabetic() || letter == ' ')
        && !EMPTY_NAMES.contains(&name.to_lowercase().as_str())
}

/// The name of a flag as something that a row did or was.
fn predicate(name: &str) -> Option<String> {
    let states = [("is ", "were"), ("was ", "were"), ("has ", "had"), ("had ", "had")];
    match states.iter().find_map(|(prefix, verb)| Some((verb, without_prefix(name, prefix)?))) {
        Some((verb, rest)) => past_tense(rest).or_else(|| Some(format!("{verb} {rest}"))),
        None => past_tense(name),
    }
}

pub(super) fn past_tense(words: &str) -> Option<String> {
    let words = words.to_lowercase();
    let verb = words.split(' ').next()?;
    let is_regular = verb.len() > 5 && verb.ends_with("ed") && !verb.ends_with("eed");
    if PASSIVE.contains(&verb) {
        Some(format!("were {words}"))
    } else {
        (IRREGULAR_PAST.contains(&verb) || is_regular && verb.chars().all(char::is_alphabetic)).then_some(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_reads_in_the_files_own_words() {
        for (target, class, other, cases) in [
            ("renewed", "1", "0", "members that renewed"),
            ("Approved", "Y", "N", "members that were approved"),
            ("is_active", "True", "False", "members that were active"),
            ("has_claim", "1", "0", "members that had claim"),
            ("fraud", "yes", "no", "fraud cases"),
            ("status", "Cancelled", "Open", "members that cancelled"),
            ("label", "1", "0", "positive cases"),
            ("renewed", "0", "1", "members that had not renewed"),
            ("is_active", "no", "yes", "members that were not active"),
            ("band", "1", "2", "members with band “1”"),
            ("grade", "Premium", "Basic", "members that were “Premium”"),
            ("是否续约", "是", "否", "members with 是否续约 “是”"),
        ] {
            assert_eq!(Event::new("members", target, class, &[class.into(), other.into()]).cases, cases);
        }
    }
}
