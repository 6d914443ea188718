//! Which columns the goal rules out, and which may not be known at the moment of prediction.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::plan::{PlannedColumn, Role};
use assay_contracts::profile::ColumnProfile;
use assay_contracts::record::Proposer;
use assay_table::words;

use crate::cast::{Cast, LeftOut};
use crate::disclosure::{Notes, quoted};
use crate::goal::{lists, stems};
use crate::intent::Kind;
use crate::vocabulary::implies;
use crate::{Situation, roles};

/// Longest first, so that "without using" is not read as "using".
const CUES: [(&str, Cue); 27] = [
    ("without looking at", Cue::Never),
    ("without relying on", Cue::Never),
    ("without using", Cue::Never),
    ("without knowing", Cue::Never),
    ("not using", Cue::Never),
    ("not use", Cue::Never),
    ("t use", Cue::Never),
    ("never use", Cue::Never),
    ("leave out", Cue::Never),
    ("leaving out", Cue::Never),
    ("ignore", Cue::Never),
    ("ignoring", Cue::Never),
    ("exclude", Cue::Never),
    ("excluding", Cue::Never),
    ("except", Cue::Never),
    ("without", Cue::Without),
    ("based only on", Cue::Only),
    ("using only", Cue::Only),
    ("using just", Cue::Only),
    ("use only", Cue::Only),
    ("only using", Cue::Only),
    ("only use", Cue::Only),
    ("from only", Cue::Only),
    ("only from", Cue::Only),
    ("based on", Cue::From),
    ("using", Cue::From),
    ("from", Cue::From),
];
/// A list of inputs ends where the goal goes on to something else.
const AFTER_LIST: &str = "predict estimate forecast explain tell show find which who what why how can will we to so \
    but before when because";
const PADDING: &str = "column columns field fields variable variables data information alone only just his her any";
/// Subjects that are plain enough for their columns to be known by name.
const THEMES: [(&str, &str); 2] = [
    (
        "weather",
        "weather temp hum humid rh wind rain snow precip cloud pressure visibility dew solar sun radiation fog storm",
    ),
    ("calendar", "date day dow week month mnth year yr season hour hr holiday quarter time working"),
];
/// Events that end a case.
const ENDINGS: &str = "churn cancel cancellation close closure resolve resolution discharge death termination \
    terminate exit refund default settle settlement rejection failure attrition";
const DETAILS: &str = "reason date day time at code category cause";
const EARLIER: &str = "previous prior past last earlier history prev";
const RESULTS: &str = "duration actual final elapsed";

type NameTest<'a> = &'a dyn Fn(&[String]) -> bool;

#[derive(Clone, Copy, PartialEq)]
enum Cue {
    Never,
    /// It may describe the rows instead: "customers without a contract".
    Without,
    Only,
    From,
}

/// Each list of inputs in the goal, as the words of its items.
fn listed(text: &str) -> Vec<(Cue, Vec<Vec<String>>)> {
    let mut found = Vec::new();
    for sentence in text.replace(". ", ";").replace(',', " and ").split([';', '?', '!']).map(words) {
        let cue_at = |at: usize| {
            let opens = |phrase: &str| sentence[at..].iter().take(phrase.split(' ').count()).eq(phrase.split(' '));
            CUES.iter().find(|(phrase, _)| opens(phrase)).map(|(phrase, cue)| (*cue, phrase.split(' ').count()))
        };
        let mut at = 0;
        while at < sentence.len() {
            let Some((cue, length)) = cue_at(at) else {
                at += 1;
                continue;
            };
            let start = at + length;
            let ends = |at: &usize| cue_at(*at).is_some() || lists(AFTER_LIST, &sentence[*at]);
            at = (start..sentence.len()).find(ends).unwrap_or(sentence.len());
            let list = &sentence[start..at];
            let is_only = cue == Cue::From && list.iter().any(|word| lists("alone only just", word));
            let items = list
                .split(|word| lists("and or nor plus", word))
                .map(|item| item.iter().filter(|word| !lists(PADDING, word)).cloned().collect::<Vec<_>>());
            found.push((if is_only { Cue::Only } else { cue }, items.filter(|item| !stems(item).is_empty()).collect()));
        }
    }
    found
}

/// The columns that an item names: exactly, else by synonyms, else (if `loosely`) as a part of their names.
fn named<'a>(columns: &'a [ColumnProfile], item: &[String], loosely: bool) -> Vec<&'a ColumnProfile> {
    let said = stems(item);
    let covers = |one: &[String], other: &[String]| !other.is_empty() && other.iter().all(|stem| implies(one, stem));
    let tests: [NameTest; 3] =
        [&|own| own.concat() == said.concat(), &|own| covers(own, &said) && covers(&said, own), &|own| {
            loosely && said.iter().all(|stem| own.contains(stem))
        }];
    let passing =
        |test: NameTest| -> Vec<_> { columns.iter().filter(|column| test(&stems(&words(&column.name)))).collect() };
    tests.into_iter().map(passing).find(|found| !found.is_empty()).unwrap_or_default()
}

fn themed<'a>(columns: &'a [ColumnProfile], item: &[String]) -> Vec<&'a ColumnProfile> {
    let Some((theme, signs)) = THEMES.iter().find(|(theme, _)| stems(item) == [*theme]) else { return Vec::new() };
    let shows = |word: &String| signs.split(' ').any(|sign| word == sign || (sign.len() > 3 && word.contains(sign)));
    let belongs = |column: &&ColumnProfile| {
        words(&column.name).iter().any(shows) || (*theme == "calendar" && column.kind.is_date())
    };
    columns.iter().filter(belongs).collect()
}

pub(crate) fn rule_out<'a>(situation: &Situation<'a>, cast: &Cast<'a>, notes: &mut Notes) -> Vec<LeftOut<'a>> {
    let columns = &situation.profile.columns[..];
    let is_input = |column: &&ColumnProfile| roles::assign(situation, cast, column).role == Role::Feature;
    let inputs: Vec<_> = columns.iter().filter(is_input).collect();
    let mut left_out = Vec::new();
    let mut leave =
        |column, reason: &str| left_out.push(LeftOut { column, reason: reason.to_owned(), by: Proposer::Playbook });
    let (mut allowed, mut is_strict, mut by_theme, mut unclear) = (Vec::new(), false, false, Vec::new());
    for (cue, items) in listed(&situation.goal.text) {
        for item in items {
            let mut found = themed(columns, &item);
            by_theme |= !found.is_empty();
            if found.is_empty() {
                found = named(columns, &item, matches!(cue, Cue::Never | Cue::Only));
            }
            match cue {
                Cue::Without if lists("a an", &item[0]) => {}
                Cue::Never if found.is_empty() => notes.warn(
                    &[],
                    format!(
                        "The goal rules out \"{}\", but no column is called that, and no row is ever filtered out \
                         (override: --exclude).",
                        item.join(" ")
                    ),
                ),
                Cue::Never | Cue::Without => {
                    found.into_iter().for_each(|column| leave(column, "The goal rules it out"))
                }
                Cue::Only | Cue::From => {
                    is_strict |= cue == Cue::Only;
                    unclear.extend(found.is_empty().then(|| item.join(" ")));
                    allowed.extend(found);
                }
            }
        }
    }
    let others: Vec<_> = inputs.iter().copied().filter(|column| !allowed.contains(column)).collect();
    // A theme that leaves most of the table out has probably missed some of its columns.
    let is_clear = unclear.is_empty()
        && others.len() < inputs.len()
        && (is_strict || !by_theme || others.len() * 2 <= inputs.len());
    let restricts = cast.kind == Kind::Prediction || cast.kind == Kind::Segmentation || is_strict;
    if restricts && is_clear {
        others.into_iter().for_each(|column| leave(column, "It is not among the inputs that the goal lists"));
    } else if restricts && !(allowed.is_empty() && unclear.is_empty()) {
        let text = "The inputs that the goal lists could not all be matched to columns, so every column was kept \
                    (override: --exclude).";
        if is_strict { notes.warn(&[], text.to_owned()) } else { notes.assumptions.push(text.to_owned()) }
    }
    if cast.kind == Kind::Prediction && states_moment(situation) {
        let is_late = |column: &&ColumnProfile| is_sequel(situation, cast, column) || is_result(situation, column);
        let late = inputs.iter().copied().filter(is_late);
        late.for_each(|column| {
            leave(column, "Its name suggests that it is not known yet at the moment that the goal gives")
        });
        notes.assumptions.push(
            "The goal says when the prediction is made. Only names tell which columns are known by then, so check the \
             inputs (override: --exclude)."
                .to_owned(),
        );
    }
    left_out
}

fn states_moment(situation: &Situation) -> bool {
    let phrases =
        ["in advance", "at the time of", "at booking", "at admission", "on admission", "at signup", "up front"];
    situation.goal.uses("before beforehand upfront") || situation.goal.says(&phrases)
}

/// A measure of the event itself: the bare word, or with a noun that the goal uses, as in "call duration".
fn is_result(situation: &Situation, column: &ColumnProfile) -> bool {
    let (name, said) = (words(&column.name), stems(&situation.goal.words));
    let is_marker = |word: &String| lists(RESULTS, word);
    let rest = name.iter().filter(|word| !is_marker(word) && !lists("s sec secs seconds min mins minutes", word));
    name.iter().any(is_marker)
        && (name.iter().any(|word| word == "actual") || stems(rest).iter().all(|stem| said.contains(stem)))
}

/// The name tells how or when a case ended: "cancellation reason", "closed date", "days to resolution".
fn is_sequel(situation: &Situation, cast: &Cast, column: &ColumnProfile) -> bool {
    let name = words(&column.name);
    let (own, endings) = (stems(&name), stems(&words(ENDINGS)));
    let outcome =
        [situation.goal.outcome.clone(), stems(&words(cast.target.map_or("", |target| &target.name)))].concat();
    let has_detail = name.iter().any(|word| lists(DETAILS, word.trim_end_matches('s')));
    let explains_outcome = name.iter().any(|word| word == "reason")
        && cast.target.is_some_and(|target| target.distinct == 2)
        && own.iter().any(|stem| stem != "reason" && implies(&outcome, stem));
    ((has_detail && own.iter().any(|stem| endings.contains(stem))) || explains_outcome)
        && !name.iter().any(|word| lists(EARLIER, word) || word == "since")
}

/// A name proves nothing, so such columns stay, for the tests of leakage to judge.
pub(crate) fn warn_of_hindsight(situation: &Situation, cast: &Cast, planned: &[PlannedColumn], notes: &mut Notes) {
    let columns = situation.profile.columns.iter().zip(planned);
    let suspects = columns.filter(|(column, planned)| {
        planned.role == Role::Feature && !situation.fixed.includes(column) && is_sequel(situation, cast, column)
    });
    let names: Vec<&str> = suspects.map(|(column, _)| column.name.as_str()).collect();
    if cast.kind == Kind::Prediction && !names.is_empty() {
        let text = format!(
            "By name, {} may be recorded only after the outcome. If so, any score that relies on that is too good \
             (to leave a column out: --exclude).",
            quoted(&names)
        );
        notes.caveats.push(Caveat::new(CaveatKind::Leakage, names, text));
    }
}
