//! Ranks the columns that a goal may be about.

use assay_contracts::profile::{ColumnProfile, Hint, Profile};
use assay_table::words;

use crate::goal::{Goal, lists, stem, stems};
use crate::{Situation, task};

/// Everyday business synonyms. They only order a question's options.
const SYNONYMS: [&str; 8] = [
    "churn leave left cancel quit attrition",
    "price cost",
    "sales revenue turnover",
    "salary income wage pay earn earnings",
    "buy bought purchase",
    "fraud fraudulent scam",
    "fail failure fault defect",
    "late delay",
];
const USUAL_TARGETS: &str = "target label outcome class y result response";
const MAX_OPTIONS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mention {
    None,
    /// Every word of the name has a synonym in the goal.
    Implied,
    Named,
}

struct Candidate<'a> {
    column: &'a ColumnProfile,
    stems: Vec<String>,
    mention: Mention,
    /// Orders candidates that are mentioned equally.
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
    let Situation { profile, goal, fixed, tables, .. } = situation;
    let usable = |column: &ColumnProfile| task::is_usable(situation, column);
    let last = profile.columns.iter().rfind(|column| tables.is_own(column));
    let mut candidates: Vec<Candidate> = (profile.columns.iter())
        .filter(|column| !fixed.reserves(column) && !column.has(Hint::Entity) && !column.kind.is_date())
        .filter(|column| tables.may_be_target(column))
        .map(|column| assess(goal, profile, column, last == Some(column)))
        .filter(|found| {
            found.mention == Mention::Named || (usable(found.column) && !found.column.has(Hint::Identifier))
        })
        .collect();
    candidates.sort_by(|left, right| right.mention.cmp(&left.mention).then(right.score.total_cmp(&left.score)));

    let best = candidates.first().map_or(Mention::None, |found| found.mention);
    let mut leaders: Vec<&Candidate> = candidates.iter().filter(|found| found.mention == best).collect();
    if leaders.iter().any(|found| usable(found.column)) {
        leaders.retain(|found| usable(found.column));
    }
    // "The sale price" names `sale price`, not also `price`.
    let within = |part: &Candidate, whole: &Candidate| {
        part.stems.len() < whole.stems.len() && part.stems.iter().all(|stem| whole.stems.contains(stem))
    };
    let mut fullest = leaders.iter().filter(|part| !leaders.iter().any(|whole| within(part, whole)));
    let only = fullest.next().filter(|_| best == Mention::Named && fullest.next().is_none());
    let clear = only.map(|found| found.column).filter(|column| !is_category_for_amount(goal, column));
    let options = candidates.iter().map(|found| found.column).filter(|column| usable(column)).take(MAX_OPTIONS);
    let lead = candidates.iter().find(|found| usable(found.column)).map_or(f64::MIN, |found| found.score);
    Ranking { clear, options: options.collect(), lead }
}

fn is_category_for_amount(goal: &Goal, column: &ColumnProfile) -> bool {
    goal.asks_for_amount() && !goal.asks_for_yes_or_no() && !task::holds_amounts(column) && column.distinct > 2
}

/// Whether `stems` hold this stem, or a synonym's.
pub(crate) fn implies(stems: &[String], word: &String) -> bool {
    let mut groups = SYNONYMS.iter().map(|group| group.split(' ').map(stem).collect::<Vec<_>>());
    stems.contains(word) || groups.any(|group| group.contains(word) && group.iter().any(|other| stems.contains(other)))
}

fn assess<'a>(goal: &Goal, profile: &Profile, column: &'a ColumnProfile, is_last: bool) -> Candidate<'a> {
    // A unit in brackets is no part of what people call the column.
    let title = column.name.split(['(', '[']).next().filter(|title| !title.is_empty()).unwrap_or(&column.name);
    let own = stems(&words(title));
    let said = |stem: &String| goal.outcome.contains(stem);
    let implied = |word: &String| implies(&goal.outcome, word);
    let run_together = goal.outcome.contains(&stem(&words(title).concat()))
        // Scripts that put no spaces between words.
        || (!title.chars().any(|character| character.is_lowercase() || character.is_uppercase() || character.is_ascii())
            && goal.text.contains(title));
    let mention = if run_together || (!own.is_empty() && own.iter().all(said)) {
        Mention::Named
    } else if !own.is_empty() && own.iter().all(implied) {
        Mention::Implied
    } else {
        Mention::None
    };
    let names_a_level = column.kind.is_text()
        && column
            .levels
            .iter()
            .map(|level| stems(&words(&level.value)))
            .any(|level| !level.is_empty() && level.iter().all(said));
    let two_valued = column.distinct == 2;
    let signs = [
        (3.0, lists(USUAL_TARGETS, &column.name.to_lowercase())),
        (3.0, names_a_level),
        (1.5, two_valued && goal.asks_for_yes_or_no()),
        (1.5, !two_valued && column.kind.is_number() && goal.asks_for_amount()),
        (1.0, is_last),
        (-1.5, column.missing * 2 > profile.rows),
    ];
    let overlap = own.iter().filter(|word| implied(word)).count() as f64 / own.len().max(1) as f64;
    let score = 5.0 * overlap + signs.iter().filter(|(_, holds)| *holds).map(|(weight, _)| weight).sum::<f64>();
    Candidate { column, stems: own, mention, score }
}
