//! Catches the plain ways of saying the opposite of the evidence.

use std::cmp::Ordering;

use assay_agent::is_negated;

use super::words::{JOINTS, Sentence, Token, text_of};
use crate::evidence::{Fact, Unit};

const HIGH: &[&str] = &["higher", "highest", "more", "most", "greater", "greatest", "larger", "largest", "above"];
const LOW: &[&str] = &["lower", "lowest", "less", "least", "fewer", "fewest", "smaller", "smallest", "below"];
const RISES: &[&str] = &["rise", "rises", "increase", "increases", "grow", "grows", "climb", "climbs"];
const FALLS: &[&str] = &["fall", "falls", "decrease", "decreases", "drop", "drops", "decline", "declines"];
const UP: &[&str] = &["up", "rose", "risen", "rising", "grew", "grown", "growth", "increased", "gain"];
const DOWN: &[&str] = &["down", "fell", "fallen", "falling", "dropped", "declined", "decreased", "shrink"];

pub fn check(sentence: &Sentence) -> Result<(), String> {
    sentence.tokens.split(|token| token.is_any(&JOINTS)).try_for_each(check_pairings)?;
    sentence.clauses().try_for_each(check_changes)?;
    // A negated part may mean either direction, so only the rest is judged.
    let parts = sentence.tokens.split_inclusive(|token| matches!(token, Token::Pause) || token.is_any(&["but"]));
    let affirmed = Sentence { tokens: parts.filter(|part| !is_negated(&text_of(part))).flatten().cloned().collect() };
    affirmed.clauses().try_for_each(check_end)?;
    check_trends(&affirmed.tokens)?;
    check_comparisons(&affirmed.tokens)
}

/// A fact about one end of a finding: the finding, the end, and the fact's own name.
fn end_of(fact: &Fact) -> Option<(&str, Ordering, &str)> {
    fact.key.starts_with("finding.").then_some(())?;
    [(".highest.", Ordering::Greater), (".lowest.", Ordering::Less)]
        .into_iter()
        .find_map(|(end, lean)| fact.key.split_once(end).map(|(finding, name)| (finding, lean, name)))
}

/// Which way the words point, if they agree.
fn lean(tokens: &[Token]) -> Option<Ordering> {
    let has = |words| {
        let is_idiom = |at: usize| {
            at > 0 && tokens[at - 1].is_any(&["at", "learn"])
                || tokens.get(at + 1).is_some_and(|next| next.is_any(&["about"]))
        };
        tokens.iter().enumerate().any(|(at, token)| token.is_any(words) && !is_idiom(at))
    };
    Some(has(HIGH).cmp(&has(LOW))).filter(|lean| lean.is_ne())
}

/// The group of rows, or the period, that a fact is about: `finding.1.highest`, `answer.2` or `answer.peak`.
fn group_of(fact: &Fact) -> Option<&str> {
    let parts = Vec::from_iter(fact.key.split('.'));
    let length = match parts[..] {
        ["finding", _, "highest" | "lowest", ..] => 3,
        ["answer", "peak" | "low" | "first", ..] => 2,
        ["answer", number, ..] if number.parse::<usize>().is_ok() => 2,
        _ => return None,
    };
    Some(&fact.key[..parts[..length].join(".").len()])
}

/// A group must not be given another group's numbers. In "Among {who}, {rate} left", the name of one clause goes
/// with the numbers of the next, unless it has had its own: "{rate} ({who}), and {rate}".
fn check_pairings(tokens: &[Token]) -> Result<(), String> {
    let (mut waiting, mut unnamed): (Vec<&Fact>, Option<&str>) = (Vec::new(), None);
    for clause in tokens.split(|token| matches!(token, Token::Pause)) {
        let facts = clause.iter().filter_map(Token::fact).filter(|fact| group_of(fact).is_some());
        let (names, numbers): (Vec<_>, Vec<_>) = facts.partition(|fact| fact.value.numbers.is_empty());
        if !names.is_empty() {
            waiting = names;
        }
        let Some(last) = numbers.last() else {
            waiting.retain(|name| group_of(name) != unnamed);
            continue;
        };
        let stray = numbers.iter().find(|number| !waiting.iter().any(|name| group_of(name) == group_of(number)));
        if let Some((name, number)) = waiting.first().zip(stray) {
            return Err(format!("{{{}}} stands beside {{{}}}, which is about another group", number.key, name.key));
        }
        unnamed = group_of(last).filter(|_| waiting.is_empty());
        waiting.clear();
    }
    Ok(())
}

/// A relative change is printed without its sign, so the nearest word of direction must supply the right one.
fn check_changes(clause: &[Token]) -> Result<(), String> {
    let way = |token: &Token| {
        let is_any = |lists: [&[&str]; 3]| lists.iter().any(|words| token.is_any(words));
        Some(is_any([UP, RISES, HIGH]).cmp(&is_any([DOWN, FALLS, LOW]))).filter(|way| way.is_ne())
    };
    for (at, token) in clause.iter().enumerate() {
        let Some(fact) = token.fact().filter(|fact| fact.value.unit != Unit::Words) else { continue };
        let Some(actual) = fact.value.trend else { continue };
        let ways = clause.iter().enumerate().filter_map(|(other, token)| Some((at.abs_diff(other), way(token)?)));
        if ways.min_by_key(|(distance, _)| *distance).is_none_or(|(_, said)| said != actual) {
            let word = if actual.is_gt() { "“up” or “higher”" } else { "“down” or “lower”" };
            return Err(format!("{{{}}} has no sign; put {word} beside it, and not the opposite", fact.key));
        }
    }
    Ok(())
}

/// A clause about only a finding's highest group must not call it low, nor the reverse.
fn check_end(clause: &[Token]) -> Result<(), String> {
    let ends: Vec<_> = clause.iter().filter_map(Token::fact).filter_map(|fact| Some((fact, end_of(fact)?))).collect();
    let is_about_size = ends.iter().any(|(_, (.., name))| name.contains("rows"));
    match lean(clause) {
        Some(said) if !is_about_size && !ends.is_empty() && ends.iter().all(|(_, (_, end, _))| *end != said) => {
            let (key, actual) = (&ends[0].0.key, if said.is_gt() { "lowest" } else { "highest" });
            Err(format!("{{{key}}} is the group with the {actual} value, but the words beside it say the opposite"))
        }
        _ => Ok(()),
    }
}

/// "rises with {column}".
fn check_trends(tokens: &[Token]) -> Result<(), String> {
    for (at, token) in tokens.iter().enumerate() {
        let Some(fact) = token.fact().filter(|fact| fact.value.unit == Unit::Words) else { continue };
        let (against, actual) = match fact.value.trend {
            Some(trend) if trend.is_gt() => (FALLS.to_vec(), "rises"),
            Some(_) => (RISES.to_vec(), "falls"),
            None if fact.key.starts_with("finding.") && fact.key.ends_with(".column") => {
                ([RISES, FALLS].concat(), "moves both ways, or neither,")
            }
            None => continue,
        };
        let with_column = at > 0 && tokens[at - 1].is_any(&["with"]);
        let as_it_rises =
            at > 0 && tokens[at - 1].is_any(&["as"]) && tokens.get(at + 1).is_some_and(|next| next.is_any(RISES));
        if (with_column || as_it_rises) && tokens[at.saturating_sub(3)..at].iter().any(|token| token.is_any(&against)) {
            return Err(format!("the outcome {actual} as {{{}}} rises, but the sentence says the opposite", fact.key));
        }
    }
    Ok(())
}

/// "{a} is higher than {b}".
fn check_comparisons(tokens: &[Token]) -> Result<(), String> {
    for (at, _) in tokens.iter().enumerate().filter(|(at, token)| *at > 0 && token.is_any(&["than"])) {
        let number = |token| Token::fact(token).filter(|fact| fact.value.numbers.len() == 1);
        let left = tokens[..at].iter().rev().take(4).find_map(number);
        let right = tokens[at..].iter().take(3).find_map(number);
        if let (Some(left), Some(right), Some(said)) = (left, right, lean(&tokens[at - 1..at]))
            && left.value.unit == right.value.unit
            && left.value.numbers[0].total_cmp(&right.value.numbers[0]) != said
        {
            let (one, other) = (&left.value.text, &right.value.text);
            return Err(format!(
                "{{{}}} is {one} and {{{}}} is {other}, so the comparison is wrong",
                left.key, right.key
            ));
        }
    }
    Ok(())
}
