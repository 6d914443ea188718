//! The columns that a design singles out, checked against the user's flags and the playbook's own choice.

use assay_contracts::plan::Focus;
use assay_contracts::profile::{ColumnProfile, Hint};
use assay_contracts::record::Proposer;

use crate::calendar::Part;
use crate::design::Design;
use crate::disclosure::Notes;
use crate::intent::Kind;
use crate::overrides::find;
use crate::{Situation, inputs, playbook, roles, timing};

pub(crate) struct Cast<'a> {
    pub kind: Kind,
    pub target: Option<&'a ColumnProfile>,
    pub time: Option<&'a ColumnProfile>,
    pub time_parts: Vec<Part<'a>>,
    pub group: Option<&'a ColumnProfile>,
    pub left_out: Vec<LeftOut<'a>>,
}

pub(crate) struct LeftOut<'a> {
    pub column: &'a ColumnProfile,
    pub reason: String,
    pub by: Proposer,
}

impl<'a> Situation<'a> {
    pub fn cast(
        &self,
        kind: Kind,
        target: Option<&'a ColumnProfile>,
        design: &Design,
        notes: &mut Notes,
    ) -> Result<Cast<'a>, String> {
        let fixed = &self.fixed;
        let guessed = |field, name: &Option<String>| -> Result<_, String> {
            let column = self.column(field, name)?;
            Ok(column.filter(|column| Some(*column) != target && !fixed.reserves(column) && !fixed.includes(column)))
        };
        // The tests allow for dependence through these columns, so a model may add one but never replace one.
        let [own_time, own_group] = self.time_and_group(kind, target);
        let is_open = fixed.time.or(own_time).is_none() && (fixed.group.is_none() || kind != Kind::Prediction);
        let added_time = guessed("time", &design.time)?
            .filter(|time| is_open && kind != Kind::Segmentation && Some(*time) != own_group);
        if let Some(ColumnProfile { name, .. }) = added_time.filter(|time| !self.may_order_rows(time)) {
            return Err(format!("\"{name}\" cannot be the time: it must be a date or sorted, with few gaps"));
        }
        let time = fixed.time.or(own_time).or(added_time);
        let added_group =
            guessed("group", &design.group)?.filter(|_| matches!(kind, Kind::Prediction | Kind::Forecast));
        let group = fixed.group.or(own_group.or(added_group).filter(|group| Some(*group) != time));
        if let Some(group) = group.filter(|group| fixed.group.is_none() && group.personal.is_some())
            && (kind == Kind::Forecast || !playbook::names_people(self.profile, group))
        {
            return Err(format!("\"{}\" holds personal data, so only the user can make it the group", group.name));
        }
        time.filter(|_| kind == Kind::Forecast).map(|time| self.check_runs_on(time)).transpose()?;
        time.map(|time| roles::check_time(time, kind)).transpose()?;
        group.filter(|_| kind == Kind::Prediction).map(roles::check_group).transpose()?;
        if kind == Kind::Forecast && time.is_none() {
            return Err("A forecast needs a column of dates or numbered periods, and none was found. Name one with \
                        --time."
                .to_owned());
        }

        // A plain breakdown is better off with the year and the month as two columns.
        let is_change = kind == Kind::Explain && design.focus.unwrap_or(self.goal.focus()) == Focus::Change;
        let dated = time.filter(|_| kind == Kind::Forecast || is_change);
        let mut time_parts = dated.map(|time| self.time_parts(time)).unwrap_or_default();
        time_parts.retain(|(column, _)| Some(*column) != target);
        let group = group.filter(|group| time_parts.iter().all(|part| part.0 != *group));
        let mut cast = Cast { kind, target, time, time_parts, group, left_out: Vec::new() };
        for feedback in &self.feedback {
            for name in &feedback.columns {
                let column = find(self.profile, "Feedback", name)?;
                cast.left_out.push(LeftOut { column, reason: feedback.evidence.clone(), by: Proposer::Playbook });
            }
        }
        let ruled_out = inputs::rule_out(self, &cast, notes);
        cast.left_out.extend(ruled_out);
        for exclusion in &design.exclusions {
            let reason = self.printable(&exclusion.reason).map_or(String::new(), |reason| format!(": {reason}"));
            let column = find(self.profile, "exclusions", &exclusion.column)?;
            let reason = format!("The language model left it out{reason}");
            cast.left_out.push(LeftOut { column, reason, by: Proposer::Model });
        }
        Ok(cast)
    }

    fn may_order_rows(&self, column: &ColumnProfile) -> bool {
        (column.kind.is_date() || column.has(Hint::Sorted)) && timing::has_few_gaps(self.profile, column)
    }
}
