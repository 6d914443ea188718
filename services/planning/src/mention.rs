//! How far a goal's words point to one column.

use std::collections::BTreeSet;

use assay_contracts::profile::{ColumnProfile, Level};
use assay_table::words;

use crate::goal::{FILLER, Goal, lists, stem};
use crate::outcome::Term;
use crate::vocabulary::{self, opposite};

/// In a name these say how something is recorded, not what it is.
const WEAK: &str = "flag ind indicator status total tot num number count cnt amount amt value level score label class \
    yn median mean avg average daily weekly monthly annual yearly hourly usd eur gbp kg g cm mm pct percent event";
/// Values that say nothing by themselves.
const PLAIN_VALUES: &str = "yes no true false none other unknown high low medium new all not one two";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    /// At most a part of the name is in the goal.
    Partial,
    /// The goal has a synonym, an opposite or the long form of each word of the name, or one of the column's values.
    Implied,
    Named,
}

pub(crate) struct Mention {
    pub strength: Strength,
    /// The share of the name that the goal covers.
    pub overlap: f64,
    /// The goal's terms that point to the column, by position.
    pub cues: BTreeSet<usize>,
}

pub(crate) fn of(goal: &Goal, column: &ColumnProfile) -> Mention {
    // A unit in brackets is no part of what people call the column.
    let title = column.name.split(['(', '[']).next().filter(|title| !title.is_empty()).unwrap_or(&column.name);
    let name = words(title);
    let terms = &goal.terms[..];
    let leads = |cues: &BTreeSet<usize>| cues.iter().any(|at| terms[*at].is_head);
    let whole = |strength, cues| Mention { strength, overlap: 1.0, cues };

    let is_unspaced = |character: char| !character.is_lowercase() && !character.is_uppercase() && !character.is_ascii();
    if title.chars().all(is_unspaced) && goal.text.contains(title) {
        return whole(Strength::Named, positions(terms, |term| term.word.contains(title)));
    }
    let meaningful: Vec<usize> = (0..name.len()).filter(|at| !lists(FILLER, &name[*at])).collect();
    let own: Vec<String> = name.iter().map(|word| stem(word)).collect();
    let exact: Vec<_> = meaningful.iter().map(|at| positions(terms, |term| term.stem == own[*at])).collect();
    let spelled =
        if exact.iter().all(|cues| !cues.is_empty()) { exact.into_iter().flatten().collect() } else { BTreeSet::new() };
    if let Some(cues) = [spelled, run_together(terms, &name.concat())].into_iter().find(leads) {
        return whole(Strength::Named, cues);
    }

    let senses = vocabulary::senses(&own);
    let cues_of = |at: usize| {
        let meanings = senses.iter().filter(|sense| sense.at.contains(&at)).flat_map(|sense| sense.meanings);
        let mut cues = meaning(goal, &meanings.copied().collect::<Vec<_>>(), column.distinct == 2);
        cues.extend(positions(terms, |term| term.stem == own[at] || abbreviates(&name[at], term)));
        if cues.is_empty() { compound(goal, &name[at]) } else { cues }
    };
    let covered: Vec<(bool, BTreeSet<usize>)> =
        meaningful.iter().map(|at| (lists(WEAK, &name[*at]), cues_of(*at))).collect();
    let cues: BTreeSet<usize> = covered.iter().flat_map(|(_, cues)| cues).copied().collect();
    let core = || covered.iter().filter(|(is_weak, _)| !is_weak).map(|(_, cues)| cues);
    let is_whole = if core().next().is_some() {
        core().all(|cues| !cues.is_empty()) && core().any(leads)
    } else {
        covered.iter().all(|(_, cues)| !cues.is_empty()) && leads(&cues)
    };
    if is_whole {
        return whole(Strength::Implied, cues);
    }
    let values: BTreeSet<usize> =
        column.levels.iter().filter(|_| column.kind.is_text()).flat_map(|level| of_level(goal, level)).collect();
    if let Some(found) = [initials(terms, &name.concat()), values].into_iter().find(leads) {
        return whole(Strength::Implied, &found | &cues);
    }
    let weight = |cues: &BTreeSet<usize>| {
        if leads(cues) {
            1.0
        } else if cues.is_empty() {
            0.0
        } else {
            0.4
        }
    };
    let overlap = covered.iter().map(|(_, cues)| weight(cues)).sum::<f64>() / covered.len().max(1) as f64;
    Mention { strength: Strength::Partial, overlap, cues }
}

/// The terms that name this value of a column, in its own words or by a synonym.
pub(crate) fn of_level(goal: &Goal, level: &Level) -> BTreeSet<usize> {
    let value = words(&level.value);
    if value
        .iter()
        .all(|word| word.len() < 3 || lists(PLAIN_VALUES, word) || lists(FILLER, word) || word.parse::<f64>().is_ok())
    {
        return BTreeSet::new();
    }
    let own: Vec<String> = value.iter().map(|word| stem(word)).collect();
    let each: Vec<_> = own.iter().map(|stem| positions(&goal.terms, |term| term.stem == *stem)).collect();
    if each.iter().all(|cues| !cues.is_empty()) {
        each.into_iter().flatten().collect()
    } else {
        meaning(goal, vocabulary::meanings(&own), false)
    }
}

fn positions(terms: &[Term], test: impl Fn(&Term) -> bool) -> BTreeSet<usize> {
    (0..terms.len()).filter(|at| !terms[*at].word.is_empty() && test(&terms[*at])).collect()
}

fn meaning(goal: &Goal, wanted: &[usize], or_opposite: bool) -> BTreeSet<usize> {
    let matches = |meaning: &usize| wanted.contains(meaning) || (or_opposite && wanted.contains(&opposite(*meaning)));
    goal.senses.iter().filter(|sense| sense.meanings.iter().any(matches)).flat_map(|sense| sense.at.clone()).collect()
}

/// Neighbouring terms that spell `joined`: "wind speed" for `windspeed`.
fn run_together(terms: &[Term], joined: &str) -> BTreeSet<usize> {
    let wanted = stem(joined);
    let spans = (0..terms.len()).flat_map(|start| (start + 1..=terms.len().min(start + 3)).map(move |end| start..end));
    let mut spans =
        spans.filter(|span| !terms[span.start].word.is_empty() && (span.len() > 1 || !lists(FILLER, joined)));
    let found = spans
        .find(|span| stem(&terms[span.clone()].iter().map(|term| term.word.as_str()).collect::<String>()) == wanted);
    found.into_iter().flatten().collect()
}

/// Two words with no space between them, each of which the goal has or implies.
fn compound(goal: &Goal, word: &str) -> BTreeSet<usize> {
    let cues = |part: &str| {
        let own = [stem(part)];
        &positions(&goal.terms, |term| term.stem == own[0]) | &meaning(goal, vocabulary::meanings(&own), false)
    };
    let cuts = (3..word.len().saturating_sub(2)).filter_map(|at| word.split_at_checked(at));
    let mut halves = cuts.map(|(first, second)| (cues(first), cues(second)));
    halves
        .find(|(first, second)| !first.is_empty() && !second.is_empty())
        .map(|(first, second)| &first | &second)
        .unwrap_or_default()
}

/// The start of a word (`elev`), or its consonants (`wght`).
fn abbreviates(short: &str, term: &Term) -> bool {
    let long = &term.word;
    if !term.is_content() || long.len() < short.len() + 2 || long.ends_with("ly") || !short.is_ascii() {
        return false;
    }
    let mut letters = long.chars();
    let is_skeleton = short.len() >= 3
        && !short[1..].contains(['a', 'e', 'i', 'o', 'u'])
        && long.starts_with(&short[..1])
        && short.chars().all(|letter| letters.any(|other| other == letter));
    vocabulary::meanings(&[stem(short)]).is_empty() && (is_skeleton || (short.len() >= 4 && long.starts_with(short)))
}

/// "Body mass index" for `BMI`. Two letters would match too much by chance.
fn initials(terms: &[Term], name: &str) -> BTreeSet<usize> {
    let length = name.chars().count();
    if !(3..=5).contains(&length) {
        return BTreeSet::new();
    }
    let spells = |run: &[Term]| {
        run[0].is_content()
            && !lists(FILLER, &run[length - 1].word)
            && run.iter().zip(name.chars()).all(|(term, letter)| term.word.starts_with(letter))
    };
    terms.windows(length).position(spells).into_iter().flat_map(|start| start..start + length).collect()
}
