//! Turns column names and labels into phrases that fit a sentence, whatever they are.

use std::sync::LazyLock;

use assay_contracts::exploration::{Finding, GroupStat, Pattern, Shape};
use regex::Regex;

use crate::format::list;

/// The exploration stage's labels for groups that are not a value of the column.
const MISSING: &str = "missing";
const REST: &str = "all others";
const PRESENT: &str = "filled in";
const OTHER_THAN: &str = "other than ";
/// Names that say nothing about what happened, so "outcome rate" would not either.
const EMPTY_NAMES: [&str; 12] =
    ["answer", "class", "event", "flag", "label", "outcome", "output", "response", "result", "status", "target", "y"];
/// Participles of what is done to a row, not by it.
const PASSIVE: [&str; 24] = [
    "accepted",
    "admitted",
    "approved",
    "awarded",
    "completed",
    "delayed",
    "delivered",
    "denied",
    "diagnosed",
    "employed",
    "escalated",
    "flagged",
    "funded",
    "granted",
    "hired",
    "infected",
    "insured",
    "promoted",
    "readmitted",
    "refunded",
    "rejected",
    "resolved",
    "satisfied",
    "selected",
];
const IRREGULAR_PAST: [&str; 7] = ["bought", "died", "left", "paid", "quit", "sold", "won"];

/// A column's name in prose: `unit_price`, `UnitPrice` and `Unit Price` all read "unit price". A word that may be an
/// abbreviation or a code is left as it is.
pub fn column(name: &str) -> String {
    static CAPITALISED: LazyLock<Regex> = LazyLock::new(|| Regex::new("^([A-Z][a-z]{2,})+$").expect("a valid pattern"));
    let is_snake_case = name.split('_').all(|part| !part.is_empty() && part.chars().all(char::is_alphanumeric));
    let words = name.split(if is_snake_case { '_' } else { ' ' }).map(|word| {
        let has_vowels =
            word.split(char::is_uppercase).skip(1).all(|part| part.contains(['a', 'e', 'i', 'o', 'u', 'y']));
        if CAPITALISED.is_match(word) && has_vowels {
            let spaced =
                word.chars().flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter]));
            String::from_iter(spaced.skip(1)).to_lowercase()
        } else {
            word.to_owned()
        }
    });
    Vec::from_iter(words).join(" ")
}

pub fn columns<T: AsRef<str>>(names: &[T]) -> String {
    list(names.iter().map(|name| column(name.as_ref())))
}

pub fn quoted(label: &str) -> String {
    format!("“{label}”")
}

fn truth(label: &str) -> Option<bool> {
    match label.to_lowercase().as_str() {
        "yes" | "y" | "true" | "t" | "1" | "1.0" => Some(true),
        "no" | "n" | "false" | "f" | "0" | "0.0" => Some(false),
        _ => None,
    }
}

fn without_prefix<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    name.get(..prefix.len()).filter(|start| start.eq_ignore_ascii_case(prefix)).map(|_| &name[prefix.len()..])
}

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
}

impl Event {
    pub fn new(rows: &str, target: &str, class: &str, classes: &[String]) -> Self {
        let name = column(target);
        let is_flag = truth(class) == Some(true) && classes.len() == 2;
        let qualified = |did: String, by: String| Self {
            did,
            cases: format!("{rows} {by}"),
            those: format!("those {by}"),
            rate: format!("share {by}"),
        };
        let by_verb = |did: String| qualified(did.clone(), format!("that {did}"));
        if is_flag && let Some(did) = predicate(&name) {
            by_verb(did)
        } else if is_flag && is_plain_noun(&name) {
            let cases = format!("{name} cases");
            Self { did: format!("were {cases}"), those: cases.clone(), cases, rate: format!("{name} rate") }
        } else if classes.len() == 2
            && !class.contains(' ')
            && let Some(did) = past_tense(class)
        {
            by_verb(did)
        } else if class.len() > 3
            && class.starts_with(|first: char| first.is_ascii_alphabetic())
            && truth(class).is_none()
        {
            Self { rate: format!("share of {}", quoted(class)), ..by_verb(format!("were {}", quoted(class))) }
        } else {
            let value = format!("{name} {}", quoted(class));
            qualified(format!("had {value}"), format!("with {value}"))
        }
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

fn past_tense(words: &str) -> Option<String> {
    let words = words.to_lowercase();
    let verb = words.split(' ').next()?;
    let is_regular = verb.len() > 5 && verb.ends_with("ed") && !verb.ends_with("eed");
    if PASSIVE.contains(&verb) {
        Some(format!("were {words}"))
    } else {
        (IRREGULAR_PAST.contains(&verb) || is_regular && verb.chars().all(char::is_alphabetic)).then_some(words)
    }
}

fn is_flag(finding: &Finding) -> bool {
    let mut truths: Vec<_> =
        finding.groups.iter().filter(|group| group.label != MISSING).map(|group| truth(&group.label)).collect();
    truths.sort();
    truths == [Some(false), Some(true)]
}

/// What sets a group apart, to follow the row noun: `with plan “Basic”`.
pub fn trait_of(finding: &Finding, group: &GroupStat) -> String {
    let label = group.label.as_str();
    if let Some(when) = moment(finding, label) {
        return when;
    }
    let [name] = finding.columns.as_slice() else {
        let parts: Vec<&str> = label.split(" and ").collect();
        if parts.len() != finding.columns.len() {
            return format!("in the group {}", quoted(label));
        }
        let traits = finding.columns.iter().zip(parts).map(|(name, part)| level(&column(name), part, is_numeric(part)));
        return format!("with {}", list(traits));
    };
    let name = column(name);
    if label == MISSING || !is_flag(finding) {
        return format!("with {}", level(&name, label, finding.ordered));
    }
    let set = truth(label) == Some(true);
    let (having, being) = (without_prefix(&name, "has "), without_prefix(&name, "is "));
    let is_spelled_out = label.eq_ignore_ascii_case("yes") || label.eq_ignore_ascii_case("no");
    if having.is_some() || being.is_none() && is_spelled_out && past_tense(&name).is_none() {
        format!("{} {}", if set { "with" } else { "without" }, having.unwrap_or(&name))
    } else {
        format!("{} {}", if set { "marked" } else { "not marked" }, being.unwrap_or(&name))
    }
}

/// For a group of the time column: "on Mondays".
fn moment(finding: &Finding, label: &str) -> Option<String> {
    match finding.pattern {
        Pattern::Weekday => Some(format!("on {label}s")),
        Pattern::Month => Some(format!("in {label}")),
        Pattern::Hour => Some(format!("from {label}")),
        Pattern::Trend | Pattern::Break | Pattern::Groups | Pattern::Interaction => None,
    }
}

/// What forms a finding's groups.
pub fn subject(finding: &Finding) -> String {
    finding.pattern.cycle().map_or_else(|| columns(&finding.columns), str::to_owned)
}

/// One half of a column in an interaction, to follow the row noun.
pub fn half(name: &str, label: &str) -> String {
    format!("with {}", level(&column(name), label, is_numeric(label)))
}

fn is_numeric(label: &str) -> bool {
    label.split(" to ").all(|end| end.replace(',', "").parse::<f64>().is_ok())
}

fn level(name: &str, label: &str, is_range: bool) -> String {
    match label {
        MISSING => format!("no {name} recorded"),
        REST => format!("one of the rarer values of {name}"),
        PRESENT => format!("{name} filled in"),
        _ if is_range => format!("{name} of {label}"),
        _ => match label.strip_prefix(OTHER_THAN) {
            Some(apart) => format!("{name} {OTHER_THAN}{}", quoted(apart)),
            None => format!("{name} {}", quoted(label)),
        },
    }
}

/// The same where the column has just been named, to follow a number: `for “Basic”`, "at 0 to 5".
pub fn short_trait(finding: &Finding, group: &GroupStat) -> String {
    match group.label.as_str() {
        MISSING => "where none is recorded".to_owned(),
        REST => "for the rarer values".to_owned(),
        PRESENT => "where it is filled in".to_owned(),
        _ if finding.pattern.cycle().is_some() => trait_of(finding, group),
        _ if is_flag(finding) || finding.crossing.is_some() => format!("for those {}", trait_of(finding, group)),
        label if finding.ordered => format!("at {label}"),
        label => format!("for {}", quoted(label)),
    }
}

/// A group's label on a chart.
pub fn group_label(finding: &Finding, group: &GroupStat) -> String {
    match truth(&group.label).filter(|_| is_flag(finding)) {
        Some(true) => "Yes".to_owned(),
        Some(false) => "No".to_owned(),
        None => group.label.clone(),
    }
}

/// Whether the groups' values rise or fall all the way along an ordered column.
pub fn trend(finding: &Finding) -> Option<std::cmp::Ordering> {
    match finding.shape? {
        Shape::Rises => Some(std::cmp::Ordering::Greater),
        Shape::Falls => Some(std::cmp::Ordering::Less),
        Shape::Peaks | Shape::Dips => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::fixtures::finding;

    #[test]
    fn an_event_reads_in_the_files_own_words() {
        for (target, class, other, cases) in [
            ("renewed", "1", "0", "members that renewed"),
            ("Approved", "Y", "N", "members that were approved"),
            ("is_active", "True", "False", "members that were active"),
            ("has_claim", "1", "0", "members that had claim"),
            ("fraud", "yes", "no", "fraud cases"),
            ("status", "Cancelled", "Open", "members that cancelled"),
            ("label", "1", "0", "members with label “1”"),
            ("renewed", "0", "1", "members with renewed “0”"),
            ("grade", "Premium", "Basic", "members that were “Premium”"),
            ("是否续约", "是", "否", "members with 是否续约 “是”"),
        ] {
            assert_eq!(Event::new("members", target, class, &[class.into(), other.into()]).cases, cases);
        }
    }

    #[test]
    fn a_name_becomes_words_unless_it_may_be_a_code() {
        let names = ["unit_price", "UnitPrice", "Unit Price (EUR)", "pH", "NetAmt", "_id"].map(column);
        assert_eq!(names, ["unit price", "unit price", "unit price (EUR)", "pH", "NetAmt", "_id"]);
    }

    #[test]
    fn a_group_reads_by_its_kind() {
        for (name, labels, ordered, phrase) in [
            ("plan_type", ["Basic", "Plus"], false, "with plan type “Basic”"),
            ("age", ["18 to 30", "31 to 90"], true, "with age of 18 to 30"),
            ("age", ["missing", "31 to 90"], true, "with no age recorded"),
            ("autopay", ["No", "Yes"], false, "without autopay"),
            ("is_student", ["1", "0"], false, "marked student"),
            ("has_pet", ["false", "true"], false, "without pet"),
            ("sex", ["F", "M"], false, "with sex “F”"),
        ] {
            let finding = Finding { ordered, ..finding(name, &[(labels[0], 0.5), (labels[1], 0.1)]) };
            assert_eq!(trait_of(&finding, &finding.groups[0]), phrase);
        }
    }
}
