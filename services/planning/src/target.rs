//! Ranks the columns that a goal may be about, and settles on one only where the evidence is strong.

use assay_contracts::profile::{ColumnProfile, Hint};
use assay_table::words;

use crate::goal::{Goal, lists, stems};
use crate::intent::Kind;
use crate::mention::{self, Mention, Strength};
use crate::{Situation, measure, task, timing, vocabulary};

/// Names that mark a column as the outcome, whatever that is.
const OUTCOMES: &str = "target label outcome";
/// These do so only at either end of the table.
const MAYBE_OUTCOMES: &str = "class y result response output diagnosis decision";
const COUNTS: &str = "cnt count counts total n qty quantity number num";
const MAX_OPTIONS: usize = 5;

/// The form of answer that the goal expects.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    YesOrNo,
    Amount,
    Class,
    Open,
}

#[derive(Clone, Copy, PartialEq)]
enum Ground {
    Words,
    OutcomeName,
    OnlyMeasure,
}

struct Candidate<'a> {
    column: &'a ColumnProfile,
    mention: Mention,
    usable: bool,
    fits: bool,
    is_last: bool,
    /// Its name says that it is the outcome, but not of what.
    is_generic: bool,
    score: f64,
}

pub(crate) struct Ranking<'a> {
    /// The one column that the goal points to, if there is one.
    pub clear: Option<&'a ColumnProfile>,
    /// Usable targets, best first.
    pub options: Vec<&'a ColumnProfile>,
    /// How likely the best is, to compare with another table's.
    pub lead: f64,
}

pub(crate) fn rank<'a>(situation: &Situation<'a>) -> Ranking<'a> {
    let candidates = candidates(situation);
    let clear = decide(situation, &candidates).map(|(found, _)| found.column);
    let usable = || candidates.iter().filter(|found| found.usable);
    Ranking {
        clear,
        options: usable().map(|found| found.column).take(MAX_OPTIONS).collect(),
        lead: usable().next().map_or(f64::MIN, |found| found.score),
    }
}

/// Why this column was chosen though the goal does not name it, as the end of a sentence.
pub(crate) fn ground(situation: &Situation, column: &ColumnProfile) -> Option<String> {
    let candidates = candidates(situation);
    let (found, ground) = decide(situation, &candidates).filter(|(found, _)| found.column == column)?;
    let cues: Vec<&str> = found.mention.cues.iter().map(|at| situation.goal.terms[*at].word.as_str()).collect();
    match ground {
        Ground::Words if found.mention.strength == Strength::Named => None,
        Ground::Words => Some(format!(", from the words \"{}\"", cues.join(" "))),
        Ground::OutcomeName => Some(": it names no column, and this one is named like an outcome".to_owned()),
        Ground::OnlyMeasure => Some(", the table's only amount".to_owned()),
    }
}

/// Other columns that the goal joins to the target with "and".
pub(crate) fn also_asked<'a>(situation: &Situation<'a>, target: &ColumnProfile) -> Vec<&'a str> {
    let (goal, own) = (&situation.goal, mention::of(&situation.goal, target));
    let joined = |one: &Mention, other: &Mention| {
        one.cues
            .last()
            .zip(other.cues.first())
            .is_some_and(|(end, start)| (end + 2..=end + 3).contains(start) && goal.terms[end + 1].word == "and")
    };
    let is_asked = |found: &Candidate| {
        found.mention.strength == Strength::Named && (joined(&own, &found.mention) || joined(&found.mention, &own))
    };
    candidates(situation).into_iter().filter(is_asked).map(|found| found.column.name.as_str()).collect()
}

fn shape(situation: &Situation) -> Shape {
    let goal = &situation.goal;
    let opens = goal.words.first().is_some_and(|word| lists("will is does", word));
    let asks_chance = goal.uses("whether probability chance likelihood") || goal.says(&["predict if", "tell if"]);
    if goal.says(&["how much", "how many", "how long"])
        || matches!(situation.wanted(), Kind::Forecast | Kind::Explain) && !opens
    {
        Shape::Amount
    } else if asks_chance {
        Shape::YesOrNo
    } else if goal.uses("classify") || goal.says(&["what kind", "what type", "which kind", "which type", "what sort"]) {
        Shape::Class
    } else if goal.asks_for_amount() {
        Shape::Amount
    } else if (opens || goal.asks_for_yes_or_no()) && !goal.says(&["the most", "the highest", "the lowest"]) {
        Shape::YesOrNo
    } else {
        Shape::Open
    }
}

/// Best first.
fn candidates<'a>(situation: &Situation<'a>) -> Vec<Candidate<'a>> {
    let Situation { profile, goal, fixed, tables, .. } = situation;
    let shape = shape(situation);
    let last = profile.columns.iter().rfind(|column| tables.is_own(column));
    let is_spatial = profile.columns.iter().any(|column| column.name.eq_ignore_ascii_case("z"));
    let assess = |column: &'a ColumnProfile| {
        let mention = mention::of(goal, column);
        let (is_last, is_first) = (last == Some(column), profile.columns.iter().take(2).any(|first| first == column));
        let name = words(&column.name).join("_");
        let is_outcome = name.split('_').all(|word| lists(OUTCOMES, word) || lists("class variable", word))
            && name.split('_').any(|word| lists(OUTCOMES, word));
        let may_be_outcome = lists(MAYBE_OUTCOMES, &name) && (is_last || is_first) && !(name == "y" && is_spatial);
        let is_count = lists(COUNTS, &name) && (goal.says(&["how many", "number of"]) || goal.uses("total demand"));
        let is_binary = task::main_pair(situation, column).is_some();
        let fits = match shape {
            Shape::YesOrNo => is_binary || task::named_class(situation, column).is_some(),
            Shape::Amount => measure::is_measure(column),
            Shape::Class => !task::holds_amounts(column) || !column.levels.is_empty(),
            Shape::Open => true,
        };
        let is_generic = is_outcome || may_be_outcome || is_count;
        let signs = [
            (2.0, mention.strength == Strength::Named),
            (1.0, mention.strength == Strength::Implied),
            (3.0, is_generic),
            (
                1.0,
                !is_generic
                    && name
                        .split('_')
                        .any(|word| lists(MAYBE_OUTCOMES, word) || lists(OUTCOMES, word) || word == "status"),
            ),
            (3.0, fits),
            (1.5, is_last),
            (0.3, is_first),
            (-2.0, column.missing * 2 > profile.rows),
        ];
        let bonus: f64 = signs.iter().filter(|(_, holds)| *holds).map(|(weight, _)| weight).sum();
        let score = 4.0 * mention.overlap + bonus;
        Candidate { column, mention, usable: task::is_usable(situation, column), fits, is_last, is_generic, score }
    };
    let is_period = |column: &ColumnProfile| situation.wanted() != Kind::Prediction && timing::counts_periods(column);
    let mut candidates: Vec<Candidate> = (profile.columns.iter())
        .filter(|column| !fixed.reserves(column) && !column.kind.is_date() && !is_period(column))
        .filter(|column| !column.has(Hint::Entity) && tables.may_be_target(column))
        .map(assess)
        .filter(|found| {
            found.mention.strength == Strength::Named || (found.usable && !found.column.has(Hint::Identifier))
        })
        .collect();
    candidates.sort_by(|left, right| right.score.total_cmp(&left.score));
    candidates
}

fn decide<'c, 'a>(situation: &Situation, candidates: &'c [Candidate<'a>]) -> Option<(&'c Candidate<'a>, Ground)> {
    let (goal, shape) = (&situation.goal, shape(situation));
    let mut full: Vec<&Candidate> =
        candidates.iter().filter(|found| found.mention.strength > Strength::Partial).collect();
    // "The sale price" names `sale price`, not also `price`; and "price" names `price`, not also `cost`.
    let outdoes = |one: &Mention, other: &Mention| {
        one.strength >= other.strength
            && one.cues.is_superset(&other.cues)
            && (one.strength > other.strength || one.cues.len() > other.cues.len())
    };
    if full.iter().any(|found| found.usable) {
        full.retain(|found| found.usable);
    }
    let all = full.clone();
    full.retain(|found| {
        !all.iter().any(|other| outdoes(&other.mention, &found.mention) && (other.fits || !found.fits))
    });
    if full.iter().any(|found| found.fits) {
        // A yes-or-no column that is only implied does not displace a column that the goal names.
        let fits_by_name = full.iter().any(|found| found.fits && found.mention.strength == Strength::Named);
        full.retain(|found| {
            found.fits || (found.mention.strength == Strength::Named && !fits_by_name && shape != Shape::Amount)
        });
    }
    let fitting = || candidates.iter().filter(|found| found.fits && found.usable);
    let generic: Vec<_> = fitting().filter(|found| found.is_generic).collect();
    match full[..] {
        [only] => {
            let has_rival = generic.iter().any(|found| found.column != only.column);
            is_convincing(goal, shape, only, has_rival).then_some((only, Ground::Words))
        }
        [] => {
            let hinted: Vec<_> =
                fitting().filter(|found| found.mention.cues.iter().any(|at| goal.terms[*at].is_head)).collect();
            let is_measured = matches!(situation.wanted(), Kind::Forecast | Kind::Explain);
            let asks = shape != Shape::Open || goal.asks_to_predict();
            match (&generic[..], &hinted[..], &fitting().collect::<Vec<_>>()[..]) {
                ([only], ..) if asks && hinted.iter().all(|found| found.is_generic || found.mention.overlap < 0.5) => {
                    Some((*only, Ground::OutcomeName))
                }
                ([], [only], _)
                    if only.is_last && only.mention.overlap >= 0.5 && is_convincing(goal, shape, only, true) =>
                {
                    Some((*only, Ground::Words))
                }
                (_, _, [only])
                    if is_measured
                        && !is_about_something_else(goal, only.column)
                        && !situation.may_count_instead(only.column) =>
                {
                    Some((*only, Ground::OnlyMeasure))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// `has_rival`: another column may be the outcome, so the goal must leave no word unexplained.
fn is_convincing(goal: &Goal, shape: Shape, found: &Candidate, has_rival: bool) -> bool {
    let Mention { strength, cues, .. } = &found.mention;
    let is_loose =
        |at: usize| !cues.contains(&at) && goal.terms.get(at).is_some_and(|term| term.is_head && term.is_content());
    let is_known = |at: usize| goal.senses.iter().any(|sense| sense.at.contains(&at));
    // In "loan approval", the loan only says which approval.
    let modifies = cues
        .last()
        .is_some_and(|at| is_loose(at + 1) && (*strength != Strength::Named || has_rival || is_known(at + 1)));
    let leaves_subject =
        has_rival && *strength != Strength::Named && (0..goal.terms.len()).any(|at| is_loose(at) && is_known(at));
    let suits = found.fits
        || match shape {
            Shape::Amount if found.column.distinct == 2 => !goal.asks_for_amount(),
            Shape::Amount => !found.usable,
            _ => *strength == Strength::Named && !has_rival,
        };
    suits && !modifies && !leaves_subject
}

/// The goal and the column each have a known meaning, and they share none.
fn is_about_something_else(goal: &Goal, column: &ColumnProfile) -> bool {
    let name = words(&column.name);
    let is_vague = name.iter().all(|word| lists(COUNTS, word) || lists("value values amount", word));
    let own = vocabulary::all_meanings(&stems(&name));
    !is_vague && !own.is_empty() && goal.senses.iter().any(|sense| goal.terms[sense.at.start].is_head)
}
