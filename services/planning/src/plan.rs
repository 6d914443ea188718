//! The gates: a design becomes a plan only through here, whoever proposed it.

use assay_agent::check_free_text;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::plan::{Metric, Plan, PlannedColumn, Question, Role, SplitKind, Task, Topic};
use assay_contracts::profile::{ColumnProfile, Hint};
use assay_contracts::record::Proposer;
use assay_table::counted;

use crate::design::Design;
use crate::overrides::find;
use crate::roles::{self, Cast};
use crate::task::{self, MIN_ROWS};
use crate::{Situation, playbook};

const LONGEST_SENTENCE: usize = 300;
const LONGEST_NOUN: usize = 30;

#[derive(Debug)]
pub(crate) enum Outcome {
    Planned(Box<Plan>),
    Unsure(Question),
}

impl<'a> Situation<'a> {
    pub fn by_playbook(&self) -> Result<Outcome, String> {
        self.plan(&playbook::design(self), Proposer::Playbook)
    }

    pub fn plan(&self, design: &Design, proposer: Proposer) -> Result<Outcome, String> {
        if self.profile.rows < MIN_ROWS {
            let rows = counted(self.profile.rows, "row");
            return Err(format!("The file has only {rows}, and an analysis needs at least {MIN_ROWS}. Add more rows."));
        }
        let own = playbook::design(self);
        let proposed = self.column("target", &design.target)?;
        let target = match (self.fixed.target, proposed) {
            (Some(fixed), Some(other)) if fixed != other => {
                return Err(format!("the target is settled: {}", fixed.name));
            }
            (Some(fixed), _) => fixed,
            (None, Some(column)) if self.fixed.reserves(column) => {
                return Err(format!("the user gave \"{}\" another role", column.name));
            }
            (None, Some(column)) if own.target.as_ref().is_none_or(|name| *name == column.name) => column,
            // The model is unsure, or reads the goal otherwise than its wording suggests.
            (None, _) => return self.question(design, &own).map(Outcome::Unsure),
        };
        let cast = self.cast(target, design, &own, proposer)?;
        let choice = task::choose(self, target, design.task, design.positive.as_deref())?;
        let columns = self.roles(&cast, proposer)?;
        let split = match (cast.time, cast.group) {
            (Some(_), _) => SplitKind::Time,
            (None, Some(_)) => SplitKind::Group,
            _ if choice.task == Task::Regression => SplitKind::Random,
            _ => SplitKind::Stratified,
        };
        let (mut assumptions, caveats) = self.disclosures(&cast, &columns, proposer);
        assumptions.extend(self.tables.assumption(target).into_iter().chain(choice.assumptions));
        let is_noun = |text: &str| text.len() <= LONGEST_NOUN && text.chars().all(|c| c.is_lowercase() || c == ' ');
        Ok(Outcome::Planned(Box::new(Plan {
            task: choice.task,
            target: Some(target.name.clone()),
            positive: choice.positive,
            metric: Some(if choice.task.has_classes() { Metric::LogLoss } else { Metric::Rmse }),
            horizon: None,
            aggregate: None,
            focus: None,
            segments: None,
            policy: None,
            time: cast.time.map(|column| column.name.clone()),
            group: cast.group.map(|column| column.name.clone()),
            split,
            joining: self.tables.joining.cloned(),
            columns,
            row_noun: self.printable(&design.row_noun).filter(|noun| is_noun(noun)).unwrap_or(own.row_noun),
            ranks_rows: design.ranks_rows || own.ranks_rows,
            unanswered: self.unanswered(target).or_else(|| self.printable(design.unanswered.as_ref()?)),
            assumptions,
            caveats,
        })))
    }

    /// A model's free text, if it is short and claims nothing.
    fn printable(&self, text: &str) -> Option<String> {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let names: Vec<&str> = self.profile.columns.iter().map(|column| column.name.as_str()).collect();
        (!text.is_empty() && text.len() <= LONGEST_SENTENCE && check_free_text(&text, &names).is_ok()).then_some(text)
    }

    fn column(&self, field: &str, name: &Option<String>) -> Result<Option<&'a ColumnProfile>, String> {
        name.as_ref().map(|name| find(self.profile, field, name)).transpose()
    }

    fn question(&self, design: &Design, own: &Design) -> Result<Question, String> {
        let mut options = Vec::new();
        let proposed = design.target.iter().chain(&own.target).chain(&design.candidates).chain(&own.candidates);
        for name in proposed {
            let column = find(self.profile, "candidates", name)?;
            let usable = !self.fixed.reserves(column) && task::choose(self, column, None, None).is_ok();
            if usable && !options.contains(&column.name) {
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
            return Err(format!(
                "No column holds classes or amounts{fits}, so none can be the target. Name one with --target to see why."
            ));
        }
        let text = match &self.goal.beyond_reach()[..] {
            [] => "The goal does not point to one column. Which should be predicted?".to_owned(),
            parts => format!("Assay cannot give {}, but it can predict a column. Which one?", parts.join(" or ")),
        };
        Ok(Question { topic: Topic::Target, text, options })
    }

    fn cast(
        &self,
        target: &'a ColumnProfile,
        design: &Design,
        own: &Design,
        proposer: Proposer,
    ) -> Result<Cast<'a>, String> {
        let fixed = &self.fixed;
        let guessed = |field, name: &Option<String>| -> Result<_, String> {
            let column = self.column(field, name)?;
            Ok(column.filter(|column| *column != target && !fixed.reserves(column) && !fixed.includes(column)))
        };
        // The tests allow for dependence through these columns, so a model may add one but never replace one.
        let (own_time, own_group) = (guessed("time", &own.time)?, guessed("group", &own.group)?);
        let added_time = guessed("time", &design.time)?
            .filter(|time| fixed.time.or(fixed.group).or(own_time).is_none() && Some(*time) != own_group);
        if let Some(ColumnProfile { name, .. }) = added_time.filter(|time| !self.may_order_rows(time)) {
            return Err(format!("\"{name}\" cannot be the time: it must be a date or sorted, with few gaps"));
        }
        let time = fixed.time.or(own_time).or(added_time);
        let group = fixed.group.or(own_group.or(guessed("group", &design.group)?).filter(|group| Some(*group) != time));
        if let Some(ColumnProfile { name, .. }) =
            group.filter(|group| fixed.group.is_none() && group.personal.is_some())
        {
            return Err(format!("\"{name}\" holds personal data, so only the user can make it the group"));
        }
        time.map(roles::check_time).transpose()?;
        group.map(roles::check_group).transpose()?;

        let mut exclusions = Vec::new();
        for exclusion in &own.exclusions {
            exclusions.push((find(self.profile, "Feedback", &exclusion.column)?, exclusion.reason.clone()));
        }
        for exclusion in design.exclusions.iter().filter(|_| proposer == Proposer::Model) {
            let reason = self.printable(&exclusion.reason).map_or(String::new(), |reason| format!(": {reason}"));
            let column = find(self.profile, "exclusions", &exclusion.column)?;
            exclusions.push((column, format!("The language model left it out{reason}")));
        }
        Ok(Cast { target, time, group, exclusions })
    }

    fn may_order_rows(&self, column: &ColumnProfile) -> bool {
        (column.kind.is_date() || column.has(Hint::Sorted)) && playbook::has_few_gaps(self.profile, column)
    }

    fn roles(&self, cast: &Cast, proposer: Proposer) -> Result<Vec<PlannedColumn>, String> {
        let columns: Vec<_> = self.profile.columns.iter().map(|column| roles::assign(self, cast, column)).collect();
        let features = columns.iter().filter(|column| column.role == Role::Feature).count();
        if proposer == Proposer::Model && self.left_out(&columns).count() > features {
            return Err("the plan excludes more than half of the inputs".to_owned());
        }
        if features == 0 && cast.time.is_none() {
            return Err(format!(
                "No column is left to predict \"{}\" from: any others are identifiers, constants, personal data or \
                 excluded. Add columns, or bring one back with --include.",
                cast.target.name
            ));
        }
        Ok(columns)
    }

    /// Excluded by the design, not by the user.
    fn left_out<'c>(&self, columns: &'c [PlannedColumn]) -> impl Iterator<Item = &'c PlannedColumn> {
        columns.iter().filter(|column| column.role == Role::Excluded && !self.fixed.exclude.contains(&&*column.name))
    }

    fn disclosures(&self, cast: &Cast, columns: &[PlannedColumn], proposer: Proposer) -> (Vec<String>, Vec<Caveat>) {
        let (mut assumptions, mut caveats) = (Vec::new(), Vec::new());
        let (fixed, target) = (&self.fixed, &cast.target.name);
        if fixed.target_is_automatic {
            let text = format!(
                "The goal does not point to one column, and \"{target}\" was taken as the target without asking. If \
                 that is wrong, so is the whole analysis (override: --target)."
            );
            assumptions.push(text.clone());
            caveats.push(Caveat::new(CaveatKind::Assumption, [target], text));
        } else if fixed.target.is_none() {
            let reader = if proposer == Proposer::Model {
                "The language model read the goal as"
            } else {
                "The goal was read as"
            };
            assumptions.push(format!("{reader} being about \"{target}\" (override: --target)."));
        }
        if let Some(ColumnProfile { name, .. }) = cast.time.filter(|_| fixed.time.is_none()) {
            assumptions.push(format!(
                "The rows are a series in \"{name}\", so the latest are held back (override: --time, or --include \"{name}\")."
            ));
        }
        if let Some(ColumnProfile { name, .. }) = cast.group.filter(|_| fixed.group.is_none()) {
            assumptions.push(format!(
                "Rows that share \"{name}\" belong together (override: --group, or --include \"{name}\")."
            ));
        }
        if let (Some(time), Some(group)) = (cast.time, cast.group) {
            let text = format!(
                "The rows are split by \"{}\", so one \"{}\" can be on both sides. The score says how well later rows \
                 are predicted, not new entities.",
                time.name, group.name
            );
            caveats.push(Caveat::new(CaveatKind::Assumption, [&time.name, &group.name], text));
        }
        for column in self.left_out(columns) {
            let text = format!("\"{}\" was not used. {}.", column.name, column.reason.as_deref().unwrap_or_default());
            assumptions.push(text.clone());
            caveats.push(Caveat::new(CaveatKind::Assumption, [&column.name], text));
        }
        for feedback in &self.feedback {
            let text = format!("The plan was reconsidered after a later stage objected: {}", feedback.evidence);
            caveats.push(Caveat::new(CaveatKind::Assumption, &feedback.columns, text));
        }
        (assumptions, caveats)
    }

    fn unanswered(&self, target: &ColumnProfile) -> Option<String> {
        let parts = self.goal.beyond_reach();
        (!parts.is_empty()).then(|| {
            let (parts, name) = (parts.join(" and "), &target.name);
            format!("The goal asks for {parts}, which this analysis does not give. It shows what predicts \"{name}\".")
        })
    }
}
