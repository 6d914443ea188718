//! One column's profile, from its tally and the decision on its type.

use assay_contracts::profile::{ColumnProfile, ColumnType, Hint, Level, Personal};
use assay_contracts::reading::ColumnOptions;

use super::hints;
use super::tally::Tally;
use crate::typing::convert::{group_spellings, label};
use crate::typing::decision::Decision;
use crate::typing::units::Unit;

const MAX_LEVELS: usize = 20;
/// Longer text, on average, is prose even when it repeats.
const CATEGORY_BYTES: u64 = 100;

pub(super) struct Draft {
    /// Where it stands in a row.
    pub position: usize,
    pub name: String,
    pub tally: Tally,
    pub decision: Decision,
    pub own: ColumnOptions,
    pub personal: Option<Personal>,
    pub mentions_people: bool,
}

impl Draft {
    pub fn new(position: usize, name: String, tally: Tally, mut decision: Decision, own: ColumnOptions) -> Self {
        let kind = match decision.kind {
            ColumnType::Category if decision.format.numeric_codes => ColumnType::Integer,
            ColumnType::Category => ColumnType::Text,
            other => other,
        };
        let verdict = tally.signs.verdict(&name, kind).filter(|_| own.personal != Some(false));
        let ordered = own.personal == Some(true);
        let personal = verdict.as_ref().map(|verdict| verdict.kind).or(ordered.then_some(Personal::Other));
        let mentions_people = !ordered && verdict.is_some_and(|verdict| verdict.mentioned);
        if personal.is_some() {
            // A word that follows the numbers is part of the personal data.
            let worded = decision.format.unit.take_if(|unit| Unit::named(unit).is_word()).is_some();
            let are_digits = kind == ColumnType::Integer && personal != Some(Personal::Other);
            if own.kind.is_none() && (worded || are_digits) {
                decision.kind = ColumnType::Text;
            }
            if worded || decision.kind.is_text() {
                decision.assumptions.clear();
            }
            decision.mostly_numbers = false;
        }
        Self { position, name, tally, decision, own, personal, mentions_people }
    }

    pub fn finish(self, rows: u64) -> ColumnProfile {
        let summary = &self.tally.summary;
        let (distinct, present) = (summary.distinct(), summary.present);
        let repeats = distinct * 2 <= present || (distinct < present && distinct <= MAX_LEVELS as u64);
        let is_category = present > 0 && repeats && summary.shape.bytes <= CATEGORY_BYTES * present;
        let kind = match self.decision.kind {
            ColumnType::Text if is_category && self.own.kind.is_none() => ColumnType::Category,
            other => other,
        };
        let has_levels = kind == ColumnType::Category || (kind != ColumnType::Text && distinct <= MAX_LEVELS as u64);
        let shown = self.personal.is_none();
        let mut hints = hints::of(&self, distinct);
        hints.extend(self.mentions_people.then_some(Hint::MentionsPeople));
        hints.extend((distinct == 0 || (distinct == 1 && present == rows)).then_some(Hint::Constant));
        ColumnProfile {
            kind,
            missing: rows - present,
            distinct,
            unreadable: summary.unreadable,
            range: summary.range().filter(|_| shown),
            levels: if has_levels && shown { self.levels() } else { Vec::new() },
            hints,
            personal: self.personal,
            name: self.name,
            unit: self.decision.format.unit.clone().filter(|_| kind.is_number()),
            format: self.decision.format,
            assumptions: self.decision.assumptions,
        }
    }

    fn levels(&self) -> Vec<Level> {
        let reader = &self.tally.reader;
        let counts = self.tally.spellings.iter().flatten().map(|(text, times)| (&**text, *times));
        let level = |group: Vec<(&str, u64)>| Level {
            value: label(group[0].0, reader).to_owned(),
            rows: group.iter().map(|(_, times)| times).sum(),
        };
        let mut levels: Vec<Level> = group_spellings(counts, reader).into_iter().map(level).collect();
        levels.sort_by(|a, b| b.rows.cmp(&a.rows).then_with(|| a.value.cmp(&b.value)));
        levels.truncate(MAX_LEVELS);
        levels
    }
}
