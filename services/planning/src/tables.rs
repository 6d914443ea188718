//! Among several tables, whose rows are analysed: those of the table that owns the target.

use assay_contracts::caveat::Caveat;
use assay_contracts::joining::{Added, JoinKind, Joining, Measure, View};
use assay_contracts::plan::{Answer, Plan, Role, Topic};
use assay_contracts::profile::ColumnProfile;
use assay_contracts::spec::RunOptions;
use assay_table::join::qualified;
use assay_table::words;

use crate::goal::{Goal, lists, stems};
use crate::overrides::{Overrides, find};
use crate::target::{self, Ranking};
use crate::{Situation, task};

/// Of each other table, in a question.
const OTHER_OPTIONS: usize = 2;
const AGGREGATES: &str = "total sum average avg mean median";

/// What planning knows of the joins. The default is a lone table.
#[derive(Default)]
pub(crate) struct Tables<'a> {
    pub joining: Option<&'a Joining>,
    /// `--rows-of` was given.
    pub settled: bool,
    /// The goal names a column in another table as well.
    pub contested: bool,
    /// Targets in other tables, as `TABLE.COLUMN`.
    pub elsewhere: Vec<String>,
}

/// The view to plan for, and the user's words in the names of its columns.
pub(crate) struct Chosen<'a> {
    pub view: &'a View,
    pub tables: Tables<'a>,
    pub options: RunOptions,
    pub answers: Vec<Answer>,
}

pub(crate) fn choose<'a>(views: &[&'a View], goal: &str, options: &RunOptions, answers: &[Answer]) -> Chosen<'a> {
    let tables = |view: &'a View| Tables {
        joining: view.joining.as_ref(),
        settled: options.joining.rows_of.is_some(),
        ..Tables::default()
    };
    let answer = answers.iter().rfind(|answer| answer.topic == Topic::Target).map(|answer| &answer.choice);
    let (view, tables) = match (views, options.target.as_ref().or(answer)) {
        ([only], _) => (*only, tables(only)),
        (_, Some(target)) => {
            let column = |view: &'a View| find(&view.profile, "", &translate(view, target)).ok();
            let owns = |view: &&&'a View| column(view).is_some_and(|column| tables(view).may_be_target(column));
            let view = views.iter().find(owns).or_else(|| views.iter().find(|view| column(view).is_some()));
            let view = *view.unwrap_or(&views[0]);
            (view, tables(view))
        }
        (_, None) => {
            let situation = |view: &&'a View| Situation {
                profile: &view.profile,
                goal: Goal::read(goal),
                fixed: Overrides::default(),
                feedback: Vec::new(),
                tables: tables(view),
            };
            let (at, tables) = by_goal(views.iter().map(situation).collect());
            (views[at], tables)
        }
    };
    let mut options = options.clone();
    let single = [&mut options.target, &mut options.time, &mut options.group].into_iter().flatten();
    single.chain(&mut options.include).for_each(|name| *name = translate(view, name));
    options.exclude = options.exclude.iter().flat_map(|name| made_from(view, name)).collect();
    let answers = answers.iter().map(|answer| Answer { choice: translate(view, &answer.choice), ..answer.clone() });
    Chosen { view, tables, options, answers: answers.collect() }
}

/// The view's caveats, but for those about columns that the plan does not use.
pub(crate) fn caveats(view: &View, plan: &Plan) -> Vec<Caveat> {
    let is_used = |name: &String| {
        plan.columns.iter().any(|column| column.name == *name && !matches!(column.role, Role::Excluded | Role::Leak))
    };
    let matters = |caveat: &&Caveat| caveat.columns.is_empty() || caveat.columns.iter().any(is_used);
    view.caveats.iter().filter(matters).cloned().collect()
}

/// The one table with a column that the goal names, else the one with the likeliest target.
fn by_goal(mut situations: Vec<Situation>) -> (usize, Tables) {
    let rankings: Vec<Ranking> = situations.iter().map(target::rank).collect();
    let clear = |at: usize| rankings[at].clear.filter(|column| task::is_usable(&situations[at], column));
    let table = |at: usize| situations[at].tables.joining.map_or("", |joining| joining.rows_of.as_str());
    let mut named: Vec<usize> = (0..rankings.len()).filter(|at| clear(*at).is_some()).collect();
    let is_real = |at: &usize| clear(*at).is_some_and(|column| situations[*at].tables.is_own(column));
    let noun = stems(&words(&situations[0].goal.row_noun()));
    let is_subject = |at: &usize| stems(&words(table(*at))).iter().any(|word| noun.contains(word));
    for preferred in [&is_subject as &dyn Fn(&usize) -> bool, &is_real] {
        if named.iter().any(preferred) {
            named.retain(preferred);
        }
    }
    let likeliest =
        (0..rankings.len()).rev().max_by(|left, right| rankings[*left].lead.total_cmp(&rankings[*right].lead));
    let chosen = named.first().copied().or(likeliest).unwrap_or(0);
    let others = named.iter().copied().chain((0..rankings.len()).filter(|at| !named.contains(at)));
    let elsewhere = others.filter(|at| *at != chosen).flat_map(|at| {
        let own = rankings[at].options.iter().take(OTHER_OPTIONS);
        own.map(move |column| format!("{}.{}", table(at), column.name))
    });
    let (elsewhere, contested) = (elsewhere.collect(), named.len() > 1);
    (chosen, Tables { elsewhere, contested, ..situations.swap_remove(chosen).tables })
}

/// The view's columns that come from `name`, which may be `TABLE.COLUMN`: the column itself, or its summaries.
fn sources<'a>(view: &'a View, name: &str) -> Vec<&'a ColumnProfile> {
    let Some(joining) = &view.joining else { return Vec::new() };
    let same = |one: &str, other: &str| one.trim().to_lowercase() == other.to_lowercase();
    let is_called = |table: &str, column: &str| {
        let parts = joining.tables.iter().filter(|shape| shape.name == table).flat_map(|shape| &shape.parts);
        let mut names = parts.map(String::as_str).chain([table]);
        same(name, column) || names.any(|table| qualified(name, table).is_some_and(|rest| same(rest, column)))
    };
    let comes_from = |column: &&ColumnProfile| match joining.trail(&column.name).last() {
        None => is_called(&joining.rows_of, &column.name),
        Some((join, added)) => {
            is_called(&join.table, added.source.as_ref().unwrap_or(&added.name))
                || qualified(name, &joining.rows_of).is_some_and(|rest| same(rest, &column.name))
        }
    };
    view.profile.columns.iter().filter(comes_from).collect()
}

/// A name of the view wins. What is not found is left for the error that follows.
fn translate(view: &View, name: &str) -> String {
    let tables = Tables { joining: view.joining.as_ref(), ..Tables::default() };
    let is_that_summary = |column: &ColumnProfile| name.ends_with(&format!(".{}", column.name));
    let source =
        || sources(view, name).into_iter().find(|column| !tables.is_summary(column) || is_that_summary(column));
    find(&view.profile, "", name).ok().or_else(source).map_or(name, |column| &column.name).to_owned()
}

/// Excluding a summarised column excludes its summaries.
fn made_from(view: &View, name: &str) -> Vec<String> {
    let all: Vec<String> = sources(view, name).into_iter().map(|column| column.name.clone()).collect();
    if all.is_empty() || find(&view.profile, "", name).is_ok() { vec![name.to_owned()] } else { all }
}

impl<'a> Tables<'a> {
    pub fn is_own(&self, column: &ColumnProfile) -> bool {
        self.joining.is_none_or(|joining| joining.trail(&column.name).is_empty())
    }

    pub fn is_summary(&self, column: &ColumnProfile) -> bool {
        let trail = self.joining.map(|joining| joining.trail(&column.name)).unwrap_or_default();
        trail.iter().any(|(join, _)| join.kind == JoinKind::Summary)
    }

    fn is_flag(&self, column: &ColumnProfile) -> bool {
        let trail = self.joining.map(|joining| joining.trail(&column.name)).unwrap_or_default();
        matches!(trail[..], [(_, added)] if matches!(added.measure, Measure::Listed { .. }))
    }

    /// Without a flag that names it. A looked-up column is better analysed in its own table, but a list of keys cannot
    /// be: its absent rows are the other class.
    pub fn may_be_target(&self, column: &ColumnProfile) -> bool {
        self.is_own(column) || self.is_flag(column) || (self.settled && !self.is_summary(column))
    }

    /// Rows that share this key have the same joined target, so they must stay on one side of the split.
    pub fn key_of(&self, target: &ColumnProfile) -> Option<&'a str> {
        let (join, _) = *self.joining?.trail(&target.name).first()?;
        Some(&join.keys.first()?.column)
    }

    /// The role that joining gives a column, with the reason.
    pub fn role(&self, column: &ColumnProfile, target: Option<&ColumnProfile>) -> Option<(Role, String)> {
        let joining = self.joining?;
        let trail = joining.trail(&column.name);
        let table = trail.last().map_or(&joining.rows_of, |(join, _)| &join.table);
        let source = trail.last().map_or(Some(&column.name), |(_, added)| added.source.as_ref());
        let mut shapes = joining.tables.iter().filter(|shape| shape.name == *table);
        if source.is_some() && shapes.any(|shape| shape.part_column.as_ref() == source) {
            return Some((Role::Excluded, "It only says which of the stacked tables a row is from".to_owned()));
        }
        let ((join, _), target) = (trail.first()?, target?);
        let is_sibling = joining.trail(&target.name).first().is_some_and(|(other, _)| std::ptr::eq(*other, *join));
        if is_sibling && (self.is_flag(target) || self.is_summary(target)) {
            return Some((Role::Leak, format!("It is made from the same rows of \"{}\" as the target", join.table)));
        }
        // A pivot table beside the data holds the answer for each of its groups.
        let (own, about) = (words(source?), words(&target.name));
        let is_total = own.iter().any(|word| lists(AGGREGATES, word) && !about.contains(word))
            && about.iter().all(|word| own.contains(word));
        (is_total && !self.is_summary(column))
            .then(|| (Role::Leak, format!("In \"{table}\" it seems to be worked out from \"{}\"", target.name)))
    }

    pub fn assumption(&self, target: &ColumnProfile) -> Option<String> {
        let joining = self.joining.filter(|joining| !joining.joins.is_empty() || !joining.left_out.is_empty())?;
        let rows_of = &joining.rows_of;
        match joining.trail(&target.name)[..] {
            [(join, Added { measure: Measure::Listed { absent, .. }, .. })] => Some(format!(
                "The rows are those of \"{rows_of}\". Where \"{}\" does not list one, \"{}\" is taken to be \"{absent}\" \
                 (override: --rows-of).",
                join.table, target.name
            )),
            _ if self.settled => None,
            [] => Some(format!("The rows are those of \"{rows_of}\", which holds the target (override: --rows-of).")),
            _ => Some(format!("The rows are those of \"{rows_of}\" (override: --rows-of).")),
        }
    }
}
