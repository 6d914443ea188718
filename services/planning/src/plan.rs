//! The gates: a design becomes a plan only through here, whoever proposed it.

use assay_agent::check_free_text;
use assay_contracts::plan::{
    Aggregate, Focus, Metric, Plan, PlannedColumn, Policy, Question, Role, SplitKind, Task, TimePart,
};
use assay_contracts::profile::ColumnProfile;
use assay_contracts::record::Proposer;
use assay_contracts::spec::SEGMENTS;
use assay_table::counted;

use crate::cast::Cast;
use crate::design::Design;
use crate::disclosure::Notes;
use crate::intent::Kind;
use crate::overrides::find;
use crate::{Situation, horizon, inputs, measure, playbook, policy, roles, scope, task};

const LONGEST_SENTENCE: usize = 300;
const LONGEST_NOUN: usize = 30;
/// On average; fewer describe nothing.
const ROWS_PER_SEGMENT: u64 = 5;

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
        let own = playbook::design(self);
        let own_kind = own.task.map_or(Kind::Prediction, Kind::of);
        let kind = self.fixed.kind.or(design.task.map(Kind::of)).unwrap_or(own_kind);
        if self.profile.rows < kind.fewest_rows() {
            let (rows, noun, fewest) = (counted(self.profile.rows, "row"), kind.noun(), kind.fewest_rows());
            return Err(format!("The file has only {rows}, and {noun} needs at least {fewest}. Add more rows."));
        }
        let counts = self.counts(kind, design, &own)?;
        let target = match (self.fixed.target, self.column("target", &design.target)?) {
            _ if counts => None,
            (Some(fixed), _) if kind == Kind::Segmentation && own_kind != kind => {
                return Err(format!("the target is settled: {}", fixed.name));
            }
            _ if kind == Kind::Segmentation => None,
            (Some(fixed), Some(other)) if fixed != other => {
                return Err(format!("the target is settled: {}", fixed.name));
            }
            (Some(fixed), _) => Some(fixed),
            (None, Some(column)) if self.fixed.reserves(column) => {
                return Err(format!("the user gave \"{}\" another role", column.name));
            }
            (None, Some(column))
                if own.aggregate.is_none() && own.target.as_ref().is_none_or(|name| *name == column.name) =>
            {
                Some(column)
            }
            // The model is unsure, or reads the goal otherwise than its wording suggests.
            (None, _) => return self.ask_target(kind, design, &own).map(Outcome::Unsure),
        };
        // A model that leaves the task open gets the one that its target allows.
        let kind = if design.task.is_none() { self.possible_kind(target) } else { kind };
        let task = kind.task().or(design.task.filter(|task| task.is_supervised()));
        let choice = target.map(|target| task::choose(self, target, task, design.positive.as_deref())).transpose()?;
        let question = self.ask_task(self.possible_kind(target), kind, target).or_else(|| self.ask_time(kind, target));
        if let Some(question) = question {
            return Ok(Outcome::Unsure(question));
        }

        let mut notes = Notes::default();
        self.disclose_reading(kind, target, proposer, &mut notes);
        let cast = self.cast(kind, target, design, &mut notes)?;
        let columns = self.roles(&cast)?;
        self.disclose_cast(&cast, &columns, &mut notes);
        inputs::warn_of_hindsight(self, &cast, &columns, &mut notes);
        notes.assumptions.extend(target.and_then(|target| self.tables.assumption(target)));
        let (task, positive) = choice.map_or((task.unwrap_or(Task::Segmentation), None), |choice| {
            notes.assumptions.extend(choice.assumptions);
            (choice.task, choice.positive)
        });
        self.disclose_unanswered(&cast, &mut notes);
        let horizon = cast.time.filter(|_| kind == Kind::Forecast).map(|time| {
            let time = self.as_dates(time, &cast.time_parts);
            let cells = time.distinct * cast.group.map_or(1, |group| group.distinct);
            let is_series = !counts && self.profile.rows * 4 <= cells * 5 && horizon::is_scheduled(&time);
            horizon::choose(self, &time, is_series, design.horizon, &mut notes)
        });
        let focus = (kind == Kind::Explain).then(|| self.focus(&cast, design, &mut notes));
        notes.unanswered.extend(scope::unanswered(self, &cast, focus == Some(Focus::Change)));
        let time_parts =
            cast.time_parts.iter().map(|(column, period)| TimePart { column: column.name.clone(), period: *period });
        let is_noun = |text: &str| text.len() <= LONGEST_NOUN && text.chars().all(|c| c.is_lowercase() || c == ' ');
        Ok(Outcome::Planned(Box::new(Plan {
            estimate: None,
            remembered: Vec::new(),
            offers: Vec::new(),
            task,
            target: target.map(|column| column.name.clone()),
            positive,
            metric: match task {
                Task::Binary | Task::Multiclass => Some(Metric::LogLoss),
                Task::Regression | Task::Forecast => Some(Metric::Rmse),
                Task::Segmentation | Task::Explain => None,
            },
            horizon: horizon.transpose()?,
            aggregate: self.aggregate(&cast, design, &mut notes)?,
            focus,
            segments: if kind == Kind::Segmentation { self.segments(design, &mut notes)? } else { None },
            policy: self.policy(task, design, &mut notes)?,
            time: cast.time.map(|column| column.name.clone()),
            time_parts: time_parts.collect(),
            group: cast.group.map(|column| column.name.clone()),
            split: split(&cast, task),
            joining: self.tables.joining.cloned(),
            columns,
            row_noun: match task {
                // The goal's noun is what is counted, not what a row is.
                Task::Forecast if !counts => "rows".to_owned(),
                _ => self.printable(&design.row_noun).filter(|noun| is_noun(noun)).unwrap_or(own.row_noun),
            },
            ranks_rows: kind == Kind::Prediction && (design.ranks_rows || own.ranks_rows),
            unanswered: Some(notes.unanswered.join(" "))
                .filter(|text| !text.is_empty())
                .or_else(|| self.printable(design.unanswered.as_ref()?)),
            assumptions: notes.assumptions,
            caveats: notes.caveats,
        })))
    }

    /// A model's free text, if it is short and claims nothing.
    pub fn printable(&self, text: &str) -> Option<String> {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let names: Vec<&str> = self.profile.columns.iter().map(|column| column.name.as_str()).collect();
        (!text.is_empty() && text.len() <= LONGEST_SENTENCE && check_free_text(&text, &names).is_ok()).then_some(text)
    }

    pub fn column(&self, field: &str, name: &Option<String>) -> Result<Option<&'a ColumnProfile>, String> {
        name.as_ref().map(|name| find(self.profile, field, name)).transpose()
    }

    fn roles(&self, cast: &Cast) -> Result<Vec<PlannedColumn>, String> {
        let columns: Vec<_> = self.profile.columns.iter().map(|column| roles::assign(self, cast, column)).collect();
        let features = columns.iter().filter(|column| column.role == Role::Feature).count();
        let by_model = |column: &&PlannedColumn| {
            let first = cast.left_out.iter().find(|left_out| left_out.column.name == column.name);
            column.role == Role::Excluded
                && !self.fixed.exclude.contains(&&*column.name)
                && first.is_some_and(|left_out| left_out.by == Proposer::Model)
        };
        if columns.iter().filter(by_model).count() > features {
            return Err("the plan excludes more than half of the inputs".to_owned());
        }
        if features == 0 && (cast.time.is_none() || cast.kind == Kind::Segmentation) {
            let purpose = match cast.target {
                Some(target) if cast.kind == Kind::Explain => format!("break \"{}\" down by", target.name),
                Some(target) => format!("predict \"{}\" from", target.name),
                None if cast.kind == Kind::Explain => "count the rows by".to_owned(),
                None => "group the rows by".to_owned(),
            };
            return Err(format!(
                "No column is left to {purpose}: any others are identifiers, constants, personal data or excluded. Add \
                 columns, or bring one back with --include."
            ));
        }
        Ok(columns)
    }

    /// Whether the measure is the number of rows. A model may choose that only where the wording points to no column.
    fn counts(&self, kind: Kind, design: &Design, own: &Design) -> Result<bool, String> {
        let is_measured = matches!(kind, Kind::Forecast | Kind::Explain);
        match self.fixed.aggregate {
            Some(Aggregate::Count) if !is_measured => Err(
                "--aggregate count is for a forecast, which needs a column of dates, or a breakdown. Set --task forecast \
                 or --task explain."
                    .to_owned(),
            ),
            Some(aggregate) => Ok(aggregate == Aggregate::Count),
            None if design.target.is_some() && design.aggregate == Some(Aggregate::Count) => {
                Err("a count of rows has no target".to_owned())
            }
            None => {
                let is_wanted = [design.aggregate, own.aggregate].contains(&Some(Aggregate::Count));
                Ok(is_measured && is_wanted && design.target.is_none() && own.target.is_none())
            }
        }
    }

    fn aggregate(&self, cast: &Cast, design: &Design, notes: &mut Notes) -> Result<Option<Aggregate>, String> {
        match (cast.target.filter(|_| cast.kind != Kind::Prediction), self.fixed.aggregate) {
            (None, flagged) if matches!(cast.kind, Kind::Forecast | Kind::Explain) => {
                let text = "The rows are counted, each as one (to add up a column instead: --target).";
                notes.assumptions.extend(flagged.is_none().then(|| text.to_owned()));
                Ok(Some(Aggregate::Count))
            }
            (None, None) => Ok(None),
            (None, Some(_)) => Err(format!(
                "--aggregate is for a forecast or a breakdown, but this is {}. Drop it, or set --task.",
                cast.kind.noun()
            )),
            (Some(_), Some(aggregate)) => Ok(Some(aggregate)),
            (Some(target), None) => {
                let aggregate = design.aggregate.filter(|aggregate| *aggregate != Aggregate::Count);
                let aggregate = aggregate.unwrap_or_else(|| measure::aggregate(&self.goal, target));
                let verb = if aggregate == Aggregate::Sum { "added up" } else { "averaged" };
                notes
                    .assumptions
                    .push(format!("The values of \"{}\" are {verb} (override: --aggregate).", target.name));
                Ok(Some(aggregate))
            }
        }
    }

    fn focus(&self, cast: &Cast, design: &Design, notes: &mut Notes) -> Focus {
        let focus = design.focus.unwrap_or_else(|| measure::focus(&self.goal, cast.target));
        if focus == Focus::Change && cast.time.is_none() {
            let text = "The goal asks about a change, but no column dates the rows (name one with --time). This shows \
                        where the amount lies instead.";
            notes.unanswered.push(text.to_owned());
            return Focus::High;
        }
        focus
    }

    fn segments(&self, design: &Design, notes: &mut Notes) -> Result<Option<u32>, String> {
        let Some(count) = self.fixed.segments.or(self.goal.segments()).or(design.segments) else { return Ok(None) };
        if !SEGMENTS.contains(&count) || u64::from(count) * ROWS_PER_SEGMENT > self.profile.rows {
            let most = (self.profile.rows / ROWS_PER_SEGMENT).min((*SEGMENTS.end()).into());
            let rows = counted(self.profile.rows, "row");
            return Err(format!("{rows} can make from 2 to {most} segments, not {count}. Set --segments."));
        }
        if self.fixed.segments.is_none() {
            notes.assumptions.push(format!("The goal was read as asking for {count} segments (override: --segments)."));
        }
        Ok(Some(count))
    }

    fn policy(&self, task: Task, design: &Design, notes: &mut Notes) -> Result<Option<Policy>, String> {
        let (text, flagged) = (&self.goal.text, self.fixed.policy);
        if design.policy.is_some_and(|proposed| flagged.is_none() && !policy::is_stated(proposed, text)) {
            return Err("the policy holds a number that the goal does not state".to_owned());
        }
        let Some(policy) = flagged.or(policy::read(text)).or(design.policy) else {
            if task == Task::Binary && policy::mentions_costs(text) {
                notes
                    .unanswered
                    .push("The costs of mistakes could not be read from the goal; give --costs.".to_owned());
            }
            return Ok(None);
        };
        let fault = match policy {
            _ if task != Task::Binary => "a capacity or costs apply only to a yes-or-no prediction".to_owned(),
            Policy::Capacity { rows } if rows >= self.profile.rows => {
                format!("a capacity of {} covers the whole table", counted(rows, "row"))
            }
            _ => {
                notes.assumptions.extend(flagged.is_none().then(|| policy::assumption(policy)));
                return Ok(Some(policy));
            }
        };
        if flagged.is_some() {
            return Err(format!("--capacity or --costs cannot be used: {fault}. Change or drop the flag."));
        }
        notes.assumptions.extend(task.is_supervised().then(|| format!("No cut-off follows from the goal: {fault}.")));
        Ok(None)
    }
}

fn split(cast: &Cast, task: Task) -> SplitKind {
    match (cast.kind, cast.time, cast.group) {
        (Kind::Segmentation | Kind::Explain, ..) => SplitKind::Random,
        (_, Some(_), _) => SplitKind::Time,
        (_, None, Some(_)) => SplitKind::Group,
        _ if task.has_classes() => SplitKind::Stratified,
        _ => SplitKind::Random,
    }
}
