//! Whether a forecast or a breakdown is of the number of rows, rather than of a column.

use assay_contracts::plan::Aggregate;
use assay_contracts::profile::{ColumnProfile, ColumnType, Hint};
use assay_table::words;

use crate::goal::{FILLER, Goal, lists, stem, stems};
use crate::intent::Kind;
use crate::mention::{self, Strength};
use crate::vocabulary::implies;
use crate::{Situation, measure, timing};

const NOT_THINGS: &str = "hours days weeks months quarters years times figures numbers levels results";
const MONEY: &str = "sales revenue cost profit price income";
/// Names that could hold an amount of anything.
const VAGUE: &str = "amount amt value values total sum count cnt n qty quantity number num y";

/// What the goal is about, as a plural.
pub(crate) struct Things<'a> {
    pub noun: &'a str,
    /// "How many orders", as opposed to "forecast orders", which may mean their value.
    are_counted: bool,
}

pub(crate) fn things(goal: &Goal) -> Option<Things<'_>> {
    let is_plural = |word: &&String| {
        let has_ending =
            word.len() > 3 && word.ends_with('s') && !["ss", "us", "is"].iter().any(|end| word.ends_with(end));
        (has_ending || *word == "people") && !lists(NOT_THINGS, word) && !lists(FILLER, word)
    };
    let counts = |pair: &[String]| lists("how_many number_of count_of volume_of", &pair.join("_"));
    if let Some(at) = goal.words.windows(2).position(counts) {
        let noun = goal.words[at + 2..].iter().take_while(|word| !lists(FILLER, word)).take(3).find(is_plural)?;
        return Some(Things { noun, are_counted: true });
    }
    let mut heads = goal.terms.iter().filter(|term| term.is_head && term.is_content()).map(|term| &term.word);
    heads.rfind(is_plural).map(|noun| Things { noun, are_counted: false })
}

fn is_named(column: &ColumnProfile, list: &str) -> bool {
    words(&column.name).iter().any(|word| lists(list, word))
}

fn is_money(text: &str) -> bool {
    let money = stems(&words(MONEY));
    stems(&words(text)).iter().any(|stem| implies(&money, stem))
}

impl<'a> Situation<'a> {
    /// The column that gives each of the things a code.
    fn code_of(&self, things: &Things) -> Option<&'a ColumnProfile> {
        let is_code = |column: &&ColumnProfile| column.has(Hint::Identifier) || column.has(Hint::Entity);
        let mut codes = self.profile.columns.iter().filter(is_code);
        codes.find(|column| implies(&stems(&words(&column.name)), &stem(things.noun)))
    }

    fn is_unique(&self, column: &ColumnProfile) -> bool {
        column.distinct * 100 >= (self.profile.rows - column.missing) * 95
    }

    /// The flag asks for it; or each row is one of the goal's things, and no column is a likelier subject.
    pub fn counts_rows(&self) -> bool {
        if self.fixed.aggregate.is_some() || self.fixed.target.is_some() {
            return self.fixed.aggregate == Some(Aggregate::Count);
        }
        let is_measured = matches!(self.possible_kind(None), Kind::Forecast | Kind::Explain);
        let Some(things) = things(&self.goal).filter(|_| is_measured && !self.goal.uses("average mean")) else {
            return false;
        };
        let code = self.code_of(&things);
        if code.is_some_and(|code| !self.is_unique(code)) {
            return false;
        }
        let describes = |column: &&ColumnProfile| {
            !column.has(Hint::Identifier) && !column.has(Hint::Entity) && !self.fixed.reserves(column)
        };
        let columns = || self.profile.columns.iter().filter(describes);
        let is_amount = |column: &ColumnProfile| {
            measure::is_measure(column) && !timing::counts_periods(column) && column.personal.is_none()
        };
        let is_by_number = things.are_counted || (self.goal.uses("most fewest") && !is_money(things.noun));
        let is_subject = |column: &ColumnProfile| {
            let found = mention::of(&self.goal, column);
            // "Orders" alone points to `order_value` and to `order_status`.
            let is_by_noun = found.cues.iter().all(|at| self.goal.terms[*at].word == things.noun);
            match found.strength {
                Strength::Named => is_amount(column) || (column.distinct == 2 && !column.kind.is_text()),
                Strength::Implied if is_amount(column) => !(is_by_noun && code.is_some() && is_by_number),
                Strength::Implied => !is_by_noun && !column.kind.is_date(),
                Strength::Partial => false,
            }
        };
        let amounts = Vec::from_iter(columns().filter(|column| is_amount(column)));
        let is_value = |column: &&ColumnProfile| is_named(column, VAGUE) || is_money(&column.name);
        let may_be_their_value = is_money(things.noun) || amounts.iter().any(is_value);
        !columns().any(is_subject)
            && match code {
                Some(_) => is_by_number || amounts.is_empty() || !may_be_their_value,
                None => amounts.is_empty() && (things.are_counted || !is_money(things.noun)),
            }
    }

    /// The goal counts things and the rows look like single events, so an amount that it does not name is a poor guess.
    pub fn may_count_instead(&self, amount: &ColumnProfile) -> bool {
        let Some(things) = things(&self.goal).filter(|things| things.are_counted) else { return false };
        let columns = || self.profile.columns.iter();
        let is_series = columns().any(|column| {
            (column.kind == ColumnType::Date || timing::counts_periods(column)) && column.distinct == self.profile.rows
        });
        self.code_of(&things).is_some()
            || (!is_series && !is_named(amount, VAGUE) && columns().any(|column| column.has(Hint::Identifier)))
    }

    /// The goal counts things that each have several rows.
    pub fn uncountable(&self) -> Option<String> {
        let things = things(&self.goal).filter(|things| things.are_counted)?;
        let code = self.code_of(&things).filter(|code| !self.is_unique(code))?;
        Some(format!(
            "The goal counts {}, but one \"{}\" has several rows, and Assay does not count different values. For that, \
             give a table with one row for each.",
            things.noun, code.name
        ))
    }
}
