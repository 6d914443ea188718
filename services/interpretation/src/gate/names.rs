//! Column names and labels that a writer typed. Their digits are no numbers, but only where they can be nothing but
//! a name: a cell may hold anything, "8731" and "sales doubled" included.

use std::ops::Range;

use assay_agent::check_claims;
use assay_contracts::profile::ColumnType;

use super::{claims, numerals};
use crate::evidence::Evidence;
use crate::story::Story;
use crate::wording;

/// A longer label may be a statement.
const MOST_WORDS: usize = 3;
/// Letters up to here are Latin ones, with or without accents.
const END_OF_LATIN: char = '\u{24f}';
const OPENING_QUOTES: [char; 4] = ['"', '“', '\'', '‘'];
const CLOSING_QUOTES: [char; 4] = ['"', '”', '\'', '’'];

/// Those that the gate would refuse as a writer's own words, longest first.
pub struct Names(Vec<Name>);

struct Name {
    typed: String,
    /// As a reference to it would print it.
    printed: String,
    /// One of these must stand next to it. Empty if it may stand anywhere.
    beside: Vec<String>,
}

fn is_plain(text: &str) -> bool {
    numerals::check_text(text).is_ok() && check_claims(text).is_ok()
}

fn makes_a_claim(text: &str) -> bool {
    check_claims(text).is_err() || claims::speaks_of_evidence(text)
}

/// "12", "$5k" or "twenty", but not "Q3".
fn is_number(word: &str) -> bool {
    let first = word.chars().find(|letter| letter.is_alphanumeric());
    let letters = word.replace(|letter: char| !letter.is_ascii_alphabetic(), " ");
    first.is_some_and(char::is_numeric)
        || word.contains(|letter: char| letter.is_alphabetic() && letter > END_OF_LATIN)
        || numerals::check_text(&letters).is_err()
}

fn is_same(one: &str, other: &str) -> bool {
    let folded = |byte: u8| if byte == b'-' { b' ' } else { byte.to_ascii_lowercase() };
    one.bytes().map(folded).eq(other.bytes().map(folded))
}

impl Name {
    fn column(typed: &str, name: &str) -> Self {
        // "1stFlrSF" and "Delta 15 N" can only be names, but "2019 orders" could be a count.
        let first = typed.split_whitespace().next().unwrap_or_default();
        let is_code = first.contains(char::is_numeric) && first.matches(char::is_uppercase).count() > 1;
        let is_loaded = (is_number(first) || is_number(typed) && !typed.contains(char::is_numeric)) && !is_code
            || makes_a_claim(typed);
        let printed = if is_loaded { wording::quoted(name) } else { wording::column(name) };
        Self { typed: typed.to_owned(), printed, beside: Vec::from_iter(is_loaded.then(|| "column".to_owned())) }
    }

    fn label(label: &str, column: &str) -> Self {
        let words = Vec::from_iter(label.split_whitespace());
        let is_loaded =
            words.len() > MOST_WORDS || words.iter().copied().chain([label]).any(is_number) || makes_a_claim(label);
        let beside = if is_loaded { vec![column.to_owned(), wording::column(column)] } else { Vec::new() };
        Self { typed: label.to_owned(), printed: wording::quoted(label), beside }
    }

    /// Both sides are as the reader would see them.
    fn may_stand_between(&self, before: &str, after: &str) -> bool {
        let (before, after) = (before.trim_end(), after.trim_start());
        // "Two year contracts" names a kind of contract, but "8731 contracts" would count them.
        let may_lead = !self.typed.split_whitespace().next_back().is_none_or(is_number);
        let follows = |word: &String| {
            let start = before.len().checked_sub(word.len()).and_then(|at| before.split_at_checked(at));
            start.is_some_and(|(rest, end)| is_same(end, word) && !rest.ends_with(char::is_alphanumeric))
        };
        let leads = |word: &String| after.get(..word.len()).is_some_and(|start| is_same(start, word));
        self.beside.is_empty() || self.beside.iter().any(|word| follows(word) || may_lead && leads(word))
    }
}

impl Names {
    pub fn new(story: &Story) -> Self {
        let sources = story.sources;
        let mut labels: Vec<(&str, &str)> = Vec::new();
        labels.extend(sources.cleaned.classes.iter().map(|class| (class.as_str(), sources.plan.target_name())));
        // The ranges of a number are quantities, not names.
        for finding in story.shown.iter().map(|shown| shown.finding).filter(|finding| !finding.ordered) {
            if let [column] = finding.columns.as_slice() {
                labels.extend(finding.groups.iter().map(|group| (group.label.as_str(), column.as_str())));
            }
        }
        for column in sources.profile.columns.iter().filter(|column| column.kind == ColumnType::Category) {
            labels.extend(column.levels.iter().map(|level| (level.value.as_str(), column.name.as_str())));
        }
        let labels = labels.into_iter().filter(|(label, _)| !is_plain(label));
        let columns = sources.cleaned.columns.iter().map(|column| &column.name);
        let columns = columns.flat_map(|name| [(name.clone(), name), (wording::column(name), name)]);
        let columns = columns.filter(|(typed, _)| !is_plain(typed)).map(|(typed, name)| Name::column(&typed, name));
        let mut names = Vec::from_iter(columns.chain(labels.map(|(label, column)| Name::label(label, column))));
        names.retain(|name| name.typed.contains(char::is_alphanumeric) && !name.typed.contains(['{', '}']));
        names.sort_by_key(|name| std::cmp::Reverse(name.typed.len()));
        Self(names)
    }

    /// Each name outside the references, with any quotation marks around it, and how it is printed.
    pub fn find(&self, text: &str, evidence: &Evidence) -> Vec<(Range<usize>, &str)> {
        let (mut found, mut from, mut in_reference) = (Vec::new(), 0, false);
        for (at, letter) in text.char_indices() {
            in_reference = letter == '{' || in_reference && letter != '}';
            if at < from || in_reference || text[..at].ends_with(char::is_alphanumeric) {
                continue;
            }
            let fitting = self.0.iter().find_map(|name| {
                let (typed, after) = text[at..].split_at_checked(name.typed.len())?;
                if !is_same(typed, &name.typed) || after.starts_with(char::is_alphanumeric) {
                    return None;
                }
                let unquoted = text[from..at].strip_suffix(OPENING_QUOTES).zip(after.strip_prefix(CLOSING_QUOTES));
                let (start, after) = unquoted.map_or((at, after), |(before, after)| (from + before.len(), after));
                let fits = name.may_stand_between(&as_read(&text[..start], evidence), &as_read(after, evidence));
                fits.then_some((start..text.len() - after.len(), name.printed.as_str()))
            });
            if let Some((range, printed)) = fitting {
                from = range.end;
                found.push((range, printed));
            }
        }
        found
    }
}

/// With each plain reference filled in.
fn as_read(text: &str, evidence: &Evidence) -> String {
    let mut parts = text.split('{');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |read, part| {
        let (key, after) = part.split_once('}').unwrap_or((part, ""));
        read + evidence.get(key).map_or("it", |fact| fact.value.text.as_str()) + after
    })
}
