//! Turns column names and labels into phrases that fit a sentence, whatever they are.

use assay_contracts::exploration::{Finding, GroupStat};

use crate::format::list;

/// The exploration stage's labels for groups that are not a value of the column.
const MISSING: &str = "missing";
const REST: &str = "all others";
const PRESENT: &str = "filled in";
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

/// A column's name in prose: `support_calls` reads "support calls".
pub fn column(name: &str) -> String {
    let is_snake_case = name.split('_').all(|part| !part.is_empty() && part.chars().all(char::is_alphanumeric));
    if is_snake_case { name.replace('_', " ") } else { name.to_owned() }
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
    /// Follows "43% of customers": "churned".
    pub did: String,
    /// "customers that churned".
    pub cases: String,
    /// Follows "the": "share that churned".
    pub rate: String,
}

impl Event {
    pub fn new(rows: &str, target: &str, class: &str, classes: &[String]) -> Self {
        let name = column(target);
        let is_flag = truth(class) == Some(true) && classes.len() == 2;
        let by_verb =
            |did: String| Self { cases: format!("{rows} that {did}"), rate: format!("share that {did}"), did };
        if is_flag && let Some(did) = predicate(&name) {
            by_verb(did)
        } else if is_flag && is_plain_noun(&name) {
            Self { did: format!("were {name} cases"), cases: format!("{name} cases"), rate: format!("{name} rate") }
        } else if classes.len() == 2
            && !class.contains(' ')
            && let Some(did) = past_tense(class)
        {
            by_verb(did)
        } else {
            let value = format!("{name} {}", quoted(class));
            Self {
                did: format!("had {value}"),
                cases: format!("{rows} with {value}"),
                rate: format!("share with {value}"),
            }
        }
    }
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

/// What sets a group apart, to follow the row noun: `with Contract “Two year”`.
pub fn trait_of(finding: &Finding, group: &GroupStat) -> String {
    let label = group.label.as_str();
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

fn is_numeric(label: &str) -> bool {
    label.split(" to ").all(|end| end.replace(',', "").parse::<f64>().is_ok())
}

fn level(name: &str, label: &str, is_range: bool) -> String {
    match label {
        MISSING => format!("no {name} recorded"),
        REST => format!("one of the rarer values of {name}"),
        PRESENT => format!("{name} filled in"),
        _ if is_range => format!("{name} of {label}"),
        _ => format!("{name} {}", quoted(label)),
    }
}

/// A group's label where its column is already named, as on a chart.
pub fn group_label(finding: &Finding, group: &GroupStat) -> String {
    match truth(&group.label).filter(|_| is_flag(finding)) {
        Some(true) => "Yes".to_owned(),
        Some(false) => "No".to_owned(),
        None => group.label.clone(),
    }
}

/// Whether the groups' values rise or fall all the way along an ordered column.
pub fn trend(finding: &Finding) -> Option<std::cmp::Ordering> {
    let values: Vec<f64> =
        finding.groups.iter().filter(|group| group.label != MISSING).map(|group| group.value).collect();
    let whole = values.last()?.partial_cmp(values.first()?).filter(|whole| whole.is_ne())?;
    let is_steady = values.windows(2).all(|pair| pair[1].total_cmp(&pair[0]) != whole.reverse());
    (finding.ordered && values.len() > 2 && is_steady).then_some(whole)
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
            ("是否续约", "是", "否", "members with 是否续约 “是”"),
        ] {
            assert_eq!(Event::new("members", target, class, &[class.into(), other.into()]).cases, cases);
        }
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
