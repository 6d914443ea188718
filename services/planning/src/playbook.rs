//! The built-in procedure: a design from the goal's wording and the profile alone.

use assay_contracts::feedback::Fix;
use assay_contracts::plan::Aggregate;
use assay_contracts::profile::{ColumnProfile, Hint, Personal, Profile};
use assay_table::words;

use crate::design::Design;
use crate::goal::lists;
use crate::intent::Kind;
use crate::timing::{self, USEFUL_PARTS};
use crate::{Situation, count, measure, target};

/// Codes that classify rows, rather than naming who or what they are about.
const CLASSIFYING: &str = "zip postcode postal category type class diagnosis";

pub(crate) fn design(situation: &Situation) -> Design {
    let Situation { goal, fixed, feedback, tables, .. } = situation;
    let ranking = target::rank(situation);
    let reconsidered = |column: &&ColumnProfile| {
        feedback.iter().any(|feedback| feedback.fix == Fix::Reconsider && feedback.columns == [column.name.as_str()])
    };
    let target = fixed.target.or(ranking.clear.filter(|column| !reconsidered(column) && !tables.contested));
    let counts = situation.counts_rows();
    let target = target.filter(|_| !counts);
    let kind = situation.possible_kind(target);
    let target = target.filter(|_| kind != Kind::Segmentation);
    let [time, group] = situation.time_and_group(kind, target).map(|column| column.map(|column| column.name.clone()));
    Design {
        target: target.map(|column| column.name.clone()),
        candidates: ranking.options.iter().map(|column| column.name.clone()).collect(),
        task: kind.task(),
        time,
        group,
        aggregate: counts.then_some(Aggregate::Count),
        row_noun: count::things(goal).filter(|_| counts).map_or(goal.row_noun(), |things| things.noun.to_owned()),
        ranks_rows: goal.ranks_rows(),
        ..Design::default()
    }
}

/// A person with several rows. The later stages see only tokens, which still tell people apart.
pub(crate) fn names_people(profile: &Profile, column: &ColumnProfile) -> bool {
    column.personal.is_some_and(|personal| personal != Personal::Other)
        && !column.has(Hint::MentionsPeople)
        && column.distinct >= USEFUL_PARTS
        && column.distinct * 3 <= (profile.rows - column.missing) * 2
        // Many people share a first name or a surname.
        && !words(&column.name).iter().any(|word| lists("first last given family surname firstname lastname", word))
}

impl<'a> Situation<'a> {
    /// What is wanted, unless only the wording wants it and the table cannot give it.
    pub fn possible_kind(&self, target: Option<&ColumnProfile>) -> Kind {
        let wanted = self.wanted();
        let has_measure = target.is_none_or(measure::is_measure);
        let has_time = || self.fixed.time.is_some() || !timing::for_periods(self, &self.free(target)).is_empty();
        match wanted {
            _ if self.fixed.kind.is_some() => wanted,
            Kind::Forecast if !has_measure || !has_time() => Kind::Prediction,
            Kind::Explain if !has_measure => Kind::Prediction,
            _ => wanted,
        }
    }

    /// The columns that a guess may make the time or the group.
    pub fn free(&self, target: Option<&ColumnProfile>) -> Vec<&'a ColumnProfile> {
        let is_free = |column: &&ColumnProfile| {
            let claimed = Some(*column) == target || self.fixed.reserves(column) || self.fixed.includes(column);
            let doubted = self.feedback.iter().any(|feedback| feedback.columns.contains(&column.name));
            !claimed
                && !doubted
                && !self.tables.is_summary(column)
                && (column.personal.is_none() || names_people(self.profile, column))
                && timing::has_few_gaps(self.profile, column)
        };
        self.profile.columns.iter().filter(is_free).collect()
    }

    pub fn time_and_group(&self, kind: Kind, target: Option<&ColumnProfile>) -> [Option<&'a ColumnProfile>; 2] {
        let free = self.free(target);
        let period = || self.fixed.time.or(timing::for_periods(self, &free).first().copied());
        let series = |time: &ColumnProfile| {
            let parts = self.time_parts(time);
            let others =
                free.iter().copied().filter(|column| *column != time && parts.iter().all(|part| part.0 != *column));
            measure::series(self, &Vec::from_iter(others), &self.as_dates(time, &parts))
        };
        match kind {
            // A time that was only guessed must not displace a split that was asked for.
            Kind::Prediction => {
                [timing::for_split(self, &free).filter(|_| self.fixed.group.is_none()), self.entity(&free, target)]
            }
            Kind::Forecast => [period(), period().and_then(series)],
            Kind::Explain => [period(), None],
            Kind::Segmentation => [None, None],
        }
    }

    pub fn entity(&self, free: &[&'a ColumnProfile], target: Option<&ColumnProfile>) -> Option<&'a ColumnProfile> {
        let many = || free.iter().copied().filter(|column| column.distinct >= USEFUL_PARTS);
        let target_key = target.and_then(|target| self.tables.key_of(target));
        let shares_target = |column: &&ColumnProfile| {
            Some(column.name.as_str()) == target_key && column.distinct + column.missing < self.profile.rows
        };
        let is_entity = |column: &&ColumnProfile| {
            column.has(Hint::Entity)
                && column.personal.is_none()
                && !words(&column.name).iter().any(|word| lists(CLASSIFYING, word))
                && !timing::counts_periods(column)
        };
        // Holding out the finest entities still separates most rows that are alike, and leaves the most to learn from.
        let finest = many().filter(is_entity).rev().max_by_key(|column| column.distinct);
        let person = || many().filter(|column| column.personal.is_some()).rev().max_by_key(|column| column.distinct);
        many().find(shares_target).or(finest).or_else(person)
    }
}
