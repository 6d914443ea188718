//! Words for the groups of a finding.

use assay_contracts::exploration::{Finding, GroupStat, Pattern, Shape};

use super::event::past_tense;
use super::{column, columns, quoted, truth, without_prefix};
use crate::format::list;

/// The exploration stage's labels for groups that are not a value of the column.
const MISSING: &str = "missing";
const REST: &str = "all others";
const PRESENT: &str = "filled in";
const OTHER_THAN: &str = "other than ";
/// Whole numbers in here may be years, for which "or more" is wrong.
const YEARS: std::ops::Range<f64> = 1800.0..2100.0;

fn labels(finding: &Finding) -> Vec<&str> {
    finding.groups.iter().map(|group| group.label.as_str()).filter(|label| *label != MISSING).collect()
}

fn are_yes_and_no(labels: &[&str]) -> bool {
    matches!(labels, [one, other] if truth(one).zip(truth(other)).is_some_and(|(one, other)| one != other))
}

fn is_flag(finding: &Finding) -> bool {
    are_yes_and_no(&labels(finding))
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
    // Beside "No phone", the rows marked "No" are not all of those without; and "NO" may be a country.
    let is_lone_answer = label != "NO"
        && is_spelled_out(label)
        && !labels(finding).iter().any(|other| without_prefix(other, &format!("{label} ")).is_some());
    if label != MISSING && is_flag(finding) || is_lone_answer {
        flag(&column(name), label)
    } else if finding.ordered {
        format!("with {}", level(&column(name), &open_ended(finding, label), true))
    } else {
        format!("with {}", level(&column(name), label, false))
    }
}

fn is_spelled_out(label: &str) -> bool {
    label.eq_ignore_ascii_case("yes") || label.eq_ignore_ascii_case("no")
}

fn flag(name: &str, label: &str) -> String {
    let set = truth(label) == Some(true);
    let (having, being) = (without_prefix(name, "has "), without_prefix(name, "is "));
    if having.is_some() || being.is_none() && is_spelled_out(label) && past_tense(name).is_none() {
        format!("{} {}", if set { "with" } else { "without" }, having.unwrap_or(name))
    } else {
        format!("{} {}", if set { "marked" } else { "not marked" }, being.unwrap_or(name))
    }
}

/// The outer end of the first or last range is only the most extreme row, so it is left out: "148 or more".
fn open_ended(finding: &Finding, label: &str) -> String {
    let (all, ends) = (labels(finding), label.split_once(" to ").filter(|_| finding.pattern == Pattern::Groups));
    let Some(((from, to), (low, high))) = ends.and_then(|ends| Some((ends, number(ends.0).zip(number(ends.1))?)))
    else {
        return label.to_owned();
    };
    let are_whole = low.fract() == 0.0 && high.fract() == 0.0;
    if all.len() < 2 || are_whole && YEARS.contains(&low) && YEARS.contains(&high) {
        label.to_owned()
    } else if all.last() == Some(&label) {
        format!("{from} or more")
    } else if all.first() == Some(&label) && low != 0.0 && low != 1.0 {
        format!("{to} or less")
    } else {
        label.to_owned()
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

/// One of the two `halves` of a column in an interaction, to follow the row noun.
pub fn half(name: &str, label: &str, halves: &[String; 2]) -> String {
    if are_yes_and_no(&[&halves[0], &halves[1]]) {
        return flag(&column(name), label);
    }
    format!("with {}", level(&column(name), label, is_numeric(label)))
}

fn number(text: &str) -> Option<f64> {
    text.replace(',', "").replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite())
}

fn is_numeric(label: &str) -> bool {
    label.split(" to ").all(|end| number(end).is_some())
}

fn level(name: &str, label: &str, is_range: bool) -> String {
    match label {
        MISSING => format!("no {name} recorded"),
        REST => format!("a rarer value of {name}"),
        PRESENT => format!("{name} filled in"),
        // "tier 2", but "visits of 2".
        _ if is_range && number(label).is_some() && (name.ends_with("ss") || !name.ends_with('s')) => {
            format!("{name} {label}")
        }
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
        label if finding.ordered => format!("at {}", open_ended(finding, label)),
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
    fn a_group_reads_by_its_kind() {
        for (name, labels, ordered, phrase) in [
            ("plan_type", ["Basic", "Plus"], false, "with plan type “Basic”"),
            ("age", ["18 to 30", "31 to 90"], true, "with age of 30 or less"),
            ("visits", ["0 to 2", "3 to 9"], true, "with visits of 0 to 2"),
            ("built", ["1900 to 1950", "1951 to 2010"], true, "with built of 1900 to 1950"),
            ("tier", ["1", "2"], true, "with tier 1"),
            ("country", ["NO", "SE"], false, "with country “NO”"),
            ("cable", ["No", "Fibre"], false, "without cable"),
            ("backup", ["No", "No cable"], false, "with backup “No”"),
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
