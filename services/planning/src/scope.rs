//! Notices a goal that is about only some of the rows. No row is ever filtered out, so the reader must be told.

use assay_contracts::profile::ColumnProfile;
use assay_table::series::is_year;
use assay_table::words;

use crate::cast::Cast;
use crate::goal::{FILLER, lists, stem, stems};
use crate::intent::Kind;
use crate::{Situation, numbers};

const OPENINGS: &str = "in for among amongst within at from during only excluding except outside since";
const ARTICLES: &str = "the our my";
const COMPARING: &str = "compare compared comparing between versus vs than differ difference";
const BOUNDS: &str = "over under above below aged older younger";
const UNITS: &str = "week month quarter year weeks months quarters years";
const PLAIN: &str = "yes no true false none other unknown all total new next each advance time general detail";

/// `compares_periods`: the periods that the goal names are used, as the two ends of a change.
pub(crate) fn unanswered(situation: &Situation, cast: &Cast, compares_periods: bool) -> Option<String> {
    let mut phrases = values(situation, cast);
    if phrases.is_empty() {
        phrases.extend(proper_name(situation, cast).filter(|_| !compares_periods || !names_a_month(situation)));
    }
    phrases.extend(bound(situation, cast));
    phrases.extend(period(situation, cast).filter(|_| !compares_periods));
    let quoted = Vec::from_iter(phrases.iter().map(|phrase| format!("\"{phrase}\"")));
    (!quoted.is_empty()).then(|| {
        format!(
            "The goal seems to be about only some rows ({}), but this analysis is of all of them. To narrow it, give a \
             file with just those rows.",
            quoted.join(", ")
        )
    })
}

fn opening(said: &[String], at: usize) -> Option<&String> {
    said[..at].iter().rfind(|word| !lists(ARTICLES, word)).filter(|word| lists(OPENINGS, word))
}

fn is_in_a_name(situation: &Situation, word: &str) -> bool {
    situation.profile.columns.iter().any(|column| stems(&words(&column.name)).contains(&stem(word)))
}

fn others<'a>(situation: &Situation<'a>, cast: &Cast) -> Vec<&'a ColumnProfile> {
    situation.profile.columns.iter().filter(|column| Some(*column) != cast.target).collect()
}

/// "In Europe" or "female visitors", for a category; "for smokers", for a yes-or-no column.
fn values(situation: &Situation, cast: &Cast) -> Vec<String> {
    let (said, noun) = (&situation.goal.words, situation.goal.row_noun());
    let mut found = Vec::new();
    for column in others(situation, cast).into_iter().filter(|_| !situation.goal.uses(COMPARING)) {
        let restricts = |value: &[String]| {
            let is_plain = |word: &String| {
                word.len() < 2 || lists(PLAIN, word) || lists(FILLER, word) || numbers::value(word).is_some()
            };
            let is_at = |at: &usize| {
                said[*at..].starts_with(value)
                    && (opening(said, *at).is_some() || said.get(at + value.len()) == Some(&noun))
            };
            !value.iter().all(|word| is_plain(word) || is_in_a_name(situation, word))
                && (0..said.len()).any(|at| is_at(&at))
        };
        let levels = column.levels.iter().filter(|level| column.kind.is_text() && restricts(&words(&level.value)));
        let is_all = column.levels.iter().all(|level| situation.goal.says(&[&words(&level.value).join(" ")]));
        found.extend(levels.filter(|_| !is_all).map(|level| level.value.clone()));

        let flag = stems(&words(&column.name));
        let is_flagged = |pair: &&[String]| {
            lists("for among amongst", &pair[0]) && pair[1].ends_with('s') && flag == [stem(&pair[1])]
        };
        let is_yes_or_no = column.distinct == 2 && !column.kind.is_text();
        found.extend(said.windows(2).find(is_flagged).filter(|_| is_yes_or_no).map(|pair| pair.join(" ")));
    }
    found
}

/// "In Lyon", where the profile lists too few of a column's values to hold it.
fn proper_name(situation: &Situation, cast: &Cast) -> Option<String> {
    let text = situation.goal.text.split(|letter: char| !letter.is_alphanumeric());
    let spelled = Vec::from_iter(text.filter(|word| !word.is_empty()));
    let has_unlisted = |column: &&ColumnProfile| column.kind.is_text() && column.distinct > column.levels.len() as u64;
    let may_be_a_value = others(situation, cast).iter().any(has_unlisted) && !situation.goal.uses(COMPARING);
    let is_name = |pair: &&[&str]| {
        let word = pair[1].to_lowercase();
        lists("in for among within", pair[0])
            && pair[1].starts_with(char::is_uppercase)
            && pair[1].ends_with(char::is_lowercase)
            && !lists(FILLER, &word)
            && !is_in_a_name(situation, &word)
            && (cast.kind != Kind::Forecast || !is_month(&word))
    };
    spelled.windows(2).find(is_name).filter(|_| may_be_a_value).map(|pair| pair.join(" "))
}

fn is_month(word: &str) -> bool {
    lists("january february march april may june july august september october november december", word)
}

fn names_a_month(situation: &Situation) -> bool {
    situation.goal.words.iter().any(|word| is_month(word))
}

/// "Customers over 50". After a verb, as in "who earns over 50", the bound is on the outcome.
fn bound(situation: &Situation, cast: &Cast) -> Option<String> {
    let (tokens, noun) = (numbers::tokens(&situation.goal.text), situation.goal.row_noun());
    let bounded = Vec::from_iter(others(situation, cast).into_iter().filter(|column| column.kind.is_number()));
    let is_subject =
        |word: &String| *word == noun || bounded.iter().any(|column| words(&column.name) == [word.as_str()]);
    (1..tokens.len()).find_map(|at| {
        let length = if tokens.get(at + 1)? == "than" { 3 } else { 2 };
        let phrase = tokens.get(at..at + length)?;
        let is_a_span = tokens.get(at + length).is_some_and(|word| lists(UNITS, word) || word == "days");
        let is_bound = lists(BOUNDS, &phrase[0]) && numbers::value(&phrase[length - 1]).is_some();
        (is_bound && !is_a_span && is_subject(&tokens[at - 1])).then(|| phrase.join(" "))
    })
}

/// "For 2023" or "last quarter", in a table that has dates. A forecast's periods lie ahead, so they restrict nothing.
fn period(situation: &Situation, cast: &Cast) -> Option<String> {
    let said = &situation.goal.words;
    let years = |column: &ColumnProfile| {
        let range = column.range.as_ref().filter(|_| column.kind.is_date() || column.kind.is_number())?;
        let year = |text: &str| text.split('-').next()?.parse().ok().filter(|year| is_year(*year));
        Some([year(&range.min)?, year(&range.max)?])
    };
    let spans: Vec<[f64; 2]> = others(situation, cast).into_iter().filter_map(years).collect();
    let last = spans.iter().map(|span| span[1]).reduce(f64::max)?;
    let is_past_year = |at: &usize| {
        let year = said[*at].parse().ok().filter(|year| is_year(*year));
        let follows = opening(said, *at).is_some() || said[..*at].last().is_some_and(|word| is_month(word));
        let is_whole_table = |year| spans.iter().all(|span| *span == [year, year]) && opening(said, *at).is_some();
        follows
            && year.is_some_and(|year| {
                !is_whole_table(year) && (year < last || (year == last && cast.kind != Kind::Forecast))
            })
    };
    let year = (0..said.len()).find(is_past_year).map(|at| said[at - 1..=at].join(" "));
    let is_recent = |pair: &&[String]| lists("last this", &pair[0]) && lists(UNITS, &pair[1]);
    year.or_else(|| said.windows(2).find(is_recent).filter(|_| cast.kind == Kind::Explain).map(|pair| pair.join(" ")))
}
