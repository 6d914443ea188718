//! What a column's name and values suggest about its part in the table.

use assay_contracts::profile::{ColumnType, Hint};

use super::column::Draft;
use crate::typing::codes::{IDS, NUMBERINGS};
use crate::typing::lists;
use crate::words;

/// Fewer rows than this say nothing about order or uniqueness.
const TELLING_ROWS: u64 = 20;
const ENTITY_NOUNS: &str = "account client company customer device employee firm household machine member participant \
    patient person respondent student subject subscriber user vehicle";
/// What a counter counts, when it is not time.
const ROW_NOUNS: &str = "unnamed index idx row rownum rowid record obs observation sample specimen serial seq entry";

pub(super) fn of(column: &Draft, distinct: u64) -> Vec<Hint> {
    let (summary, steps) = (&column.tally.summary, &column.tally.steps);
    let (kind, present) = (column.decision.kind, summary.present);
    let is_whole = kind == ColumnType::Integer && column.decision.format.unit.is_none();
    let can_name = kind.is_text() || is_whole;
    let telling = present >= TELLING_ROWS;
    let unique = distinct as f64 >= 0.95 * present as f64;
    let recurs = distinct * 3 <= present * 2;
    let consecutive =
        telling && unique && (is_whole || kind == ColumnType::Date) && summary.span() == Some((present - 1) as f64);

    let words = words(&column.name);
    let is_in = |word: Option<&String>, list| word.is_some_and(|word| lists(list, word));
    let only_noun_is_in = |list| {
        let mut nouns = words.iter().filter(|word| !lists(NUMBERINGS, word) && word.parse::<u32>().is_err());
        is_in(nouns.next(), list) && nouns.next().is_none()
    };
    let named = can_name && (is_in(words.last(), IDS) || is_in(words.first(), IDS));
    let numbered = can_name && is_in(words.last(), NUMBERINGS) && words.len() > 1;
    let tokens = kind.is_text() && summary.shape.with_space == 0 && !column.decision.mostly_numbers;

    // A row number, from which some rows may have been removed.
    let is_dense = summary.span().is_some_and(|span| span < 2.0 * present as f64);
    let steady = telling && unique && (consecutive || (steps.rises + 1 == present && is_dense));
    // It may start again with each batch of rows, or have been shuffled.
    let counts_up = present > 2 && steps.increments * 5 >= (present - 1) * 4;
    let by_name = only_noun_is_in(ROW_NOUNS) && (counts_up || (unique && (telling || words[0] == "unnamed")));
    let counter = is_whole && (steady || by_name);
    // With under three rows for each value, an id tells a model nothing that holds for other rows.
    let few_repeats = !recurs || (distinct >= TELLING_ROWS && distinct * 3 > present);
    let identifier = present > 0 && ((named && few_repeats) || counter || ((tokens || numbered) && telling && unique));

    let by_noun = can_name && only_noun_is_in(ENTITY_NOUNS);
    let entity = recurs && distinct >= TELLING_ROWS && (named || by_noun || (tokens && summary.shape.coded == present));
    let all = [
        (Hint::Identifier, identifier),
        (Hint::Entity, entity),
        (Hint::Sorted, telling && steps.are_sorted()),
        (Hint::Consecutive, consecutive),
        (Hint::MostlyNumbers, column.decision.mostly_numbers),
    ];
    all.into_iter().filter_map(|(hint, holds)| holds.then_some(hint)).collect()
}
