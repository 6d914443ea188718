//! What Assay asks when the goal leaves a choice open.

use assay_contracts::plan::{Question, Topic};
use assay_contracts::profile::ColumnProfile;

use crate::design::Design;
use crate::intent::Kind;
use crate::overrides::find;
use crate::{Situation, measure, task, timing};

impl Situation<'_> {
    pub fn ask_target(&self, kind: Kind, design: &Design, own: &Design) -> Result<Question, String> {
        let mut options = Vec::new();
        let proposed = design.target.iter().chain(&own.target).chain(&design.candidates).chain(&own.candidates);
        for name in proposed {
            let column = find(self.profile, "candidates", name)?;
            if !self.fixed.reserves(column) && task::is_usable(self, column) && !options.contains(&column.name) {
                options.push(column.name.clone());
            }
        }
        // A rival that the goal names comes second.
        let at = if self.tables.contested { options.len().min(1) } else { options.len() };
        let (rival, rest) = self.tables.elsewhere.split_at(self.tables.elsewhere.len().min(1));
        options.splice(at..at, rival.iter().cloned());
        options.extend(rest.iter().cloned());
        if options.is_empty() {
            let fits =
                if self.fixed.task.is_some() || self.fixed.positive.is_some() { " that fit the flags" } else { "" };
            let or_count = if kind == Kind::Prediction { "" } else { ", or count the rows with --aggregate count" };
            return Err(format!(
                "No column holds classes or amounts{fits}, so none can be the target. Name one with --target to see \
                 why{or_count}."
            ));
        }
        let doubt = "The goal does not point to one column, and the table may not hold what it asks about.";
        let ask = match kind {
            Kind::Forecast => "To count the rows instead, give --aggregate count. Which should be forecast?",
            Kind::Explain => "To count the rows instead, give --aggregate count. Which should be broken down?",
            _ if self.wanted() == Kind::Forecast => {
                "With no dates there can be no forecast, but a column can be predicted for each row. Which one?"
            }
            _ => "Which should be predicted?",
        };
        Ok(Question { topic: Topic::Target, text: format!("{doubt} {ask}"), options })
    }

    /// Asked if the goal names a measure but not what to do with it, or if a model reads it otherwise than its wording.
    pub fn ask_task(&self, own: Kind, proposed: Kind, target: Option<&ColumnProfile>) -> Option<Question> {
        let is_worded = own != Kind::Prediction || self.goal.asks_to_predict() || self.goal.ranks_rows();
        let kinds = if self.fixed.kind.is_some() {
            return None;
        } else if proposed != own && is_worded {
            vec![own, proposed]
        } else if self.fixed.target.is_none() && self.goal.only_points() && target.is_some_and(measure::is_measure) {
            let is_dated = !timing::for_periods(self, &self.free(target)).is_empty();
            [Kind::Prediction, Kind::Explain].into_iter().chain(is_dated.then_some(Kind::Forecast)).collect()
        } else {
            return None;
        };
        let nouns: Vec<_> = kinds.iter().map(|kind| kind.noun()).collect();
        Some(Question {
            topic: Topic::Task,
            text: format!("The goal could ask for {}. Which is wanted?", nouns.join(", or ")),
            options: kinds.iter().map(|kind| kind.word().to_owned()).collect(),
        })
    }

    pub fn ask_time(&self, kind: Kind, target: Option<&ColumnProfile>) -> Option<Question> {
        let times = timing::for_periods(self, &self.free(target));
        (kind == Kind::Forecast && self.fixed.time.is_none() && times.len() > 1).then(|| Question {
            topic: Topic::Time,
            text: "Several columns hold times. By which should the forecast count its periods?".to_owned(),
            options: times.iter().map(|column| column.name.clone()).collect(),
        })
    }
}
