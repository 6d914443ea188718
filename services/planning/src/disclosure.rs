//! What a plan tells its reader: each guess, each caveat, and what is left unanswered.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::plan::{PlannedColumn, Role, Topic};
use assay_contracts::profile::ColumnProfile;
use assay_contracts::record::Proposer;

use crate::cast::Cast;
use crate::intent::Kind;
use crate::mention::{self, Strength};
use crate::{Situation, measure, target};

const NAMED_COLUMNS: usize = 8;

#[derive(Default)]
pub(crate) struct Notes {
    pub assumptions: Vec<String>,
    pub caveats: Vec<Caveat>,
    pub unanswered: Vec<String>,
}

impl Notes {
    /// An assumption that is grave enough to be a caveat too.
    pub fn warn(&mut self, columns: &[&str], text: String) {
        self.assumptions.push(text.clone());
        self.caveats.push(Caveat::new(CaveatKind::Assumption, columns.iter().copied(), text));
    }
}

pub(crate) fn quoted(names: &[&str]) -> String {
    let shown: Vec<_> = names.iter().take(NAMED_COLUMNS).map(|name| format!("\"{name}\"")).collect();
    let more =
        if names.len() > shown.len() { format!(" and {} more", names.len() - shown.len()) } else { String::new() };
    shown.join(", ") + &more
}

impl Situation<'_> {
    pub fn disclose_reading(&self, kind: Kind, target: Option<&ColumnProfile>, proposer: Proposer, notes: &mut Notes) {
        let fixed = &self.fixed;
        let reader =
            if proposer == Proposer::Model { "The language model read the goal as" } else { "The goal was read as" };
        match (target, fixed.target) {
            (Some(ColumnProfile { name, .. }), _) if fixed.automatic.contains(&Topic::Target) => notes.warn(
                &[name],
                format!(
                    "The goal does not point to one column, and \"{name}\" was taken as the target without asking. If \
                     that is wrong, so is the whole analysis (override: --target)."
                ),
            ),
            (Some(column), None) => {
                let why = target::ground(self, column).unwrap_or_default();
                notes.assumptions.push(format!("{reader} being about \"{}\"{why} (override: --target).", column.name));
            }
            (None, Some(ColumnProfile { name, .. })) => notes.assumptions.push(format!(
                "Segments have no target, so \"{name}\" is a column like any other (to predict it, set --task)."
            )),
            _ => {}
        }
        if fixed.automatic.contains(&Topic::Task) {
            let text = format!("The goal was taken to want {}, without asking (override: --task).", kind.noun());
            notes.warn(&[], text);
        } else if fixed.kind.is_none() && kind != Kind::Prediction {
            notes.assumptions.push(format!("{reader} asking for {} (override: --task).", kind.noun()));
        }
    }

    pub fn disclose_cast(&self, cast: &Cast, columns: &[PlannedColumn], notes: &mut Notes) {
        let (fixed, predicts) = (&self.fixed, cast.kind == Kind::Prediction);
        if let Some(ColumnProfile { name, .. }) = cast.time {
            if fixed.automatic.contains(&Topic::Time) {
                notes.warn(&[name], format!("\"{name}\" was taken as the time without asking (override: --time)."));
            } else if fixed.time.is_none() && predicts {
                notes.assumptions.push(format!(
                    "The rows are a series in \"{name}\", so the latest are held back (override: --time, or --include \"{name}\")."
                ));
            } else if fixed.time.is_none() {
                notes.assumptions.push(format!("The periods come from \"{name}\" (override: --time)."));
            }
        }
        if let Some(time) = cast.time.filter(|_| !cast.time_parts.is_empty()) {
            let names = [time].into_iter().chain(cast.time_parts.iter().map(|part| part.0));
            let names = quoted(&Vec::from_iter(names.map(|column| column.name.as_str())));
            notes.assumptions.push(format!("{names} are read as one calendar date (to keep one apart: --include)."));
        }
        if let Some(ColumnProfile { name, .. }) = cast.group.filter(|_| fixed.group.is_none()) {
            let meaning = if predicts { "belong together" } else { "form one series" };
            let text = format!("Rows that share \"{name}\" {meaning} (override: --group, or --include \"{name}\").");
            notes.assumptions.push(text);
        }
        if let (Some(time), Some(group), true) = (cast.time, cast.group, predicts) {
            let text = format!(
                "The rows are split by \"{}\", so one \"{}\" can be on both sides. The score says how well later rows \
                 are predicted, not new entities.",
                time.name, group.name
            );
            notes.caveats.push(Caveat::new(CaveatKind::Assumption, [&time.name, &group.name], text));
        }
        self.disclose_left_out(cast, columns, notes);
        for feedback in &self.feedback {
            let text = format!("The plan was reconsidered after a later stage objected: {}", feedback.evidence);
            notes.caveats.push(Caveat::new(CaveatKind::Assumption, &feedback.columns, text));
        }
    }

    /// Columns that were left out for one reason share one caveat.
    fn disclose_left_out(&self, cast: &Cast, columns: &[PlannedColumn], notes: &mut Notes) {
        let mut by_reason: Vec<(&str, Vec<&PlannedColumn>)> = Vec::new();
        let is_guessed =
            |column: &&PlannedColumn| column.role == Role::Excluded && !self.fixed.exclude.contains(&&*column.name);
        for column in columns.iter().filter(is_guessed) {
            let reason = cast.left_out.iter().find(|left_out| left_out.column.name == column.name);
            let reason = reason.map_or("", |left_out| left_out.reason.trim().trim_end_matches('.'));
            match by_reason.iter_mut().find(|(other, _)| *other == reason && !reason.is_empty()) {
                Some((_, alike)) => alike.push(column),
                None => by_reason.push((reason, vec![column])),
            }
        }
        for (reason, alike) in by_reason {
            let names: Vec<&str> = alike.iter().map(|column| column.name.as_str()).collect();
            let text = match alike[..] {
                [only] => format!("\"{}\" was not used. {}.", only.name, only.reason.as_deref().unwrap_or_default()),
                _ => format!("Each of {} was not used. {reason} (override: --include).", quoted(&names)),
            };
            notes.warn(&names, text);
        }
    }

    pub fn disclose_unanswered(&self, cast: &Cast, notes: &mut Notes) {
        let goal = &self.goal;
        let name = cast.target.map_or("", |target| target.name.as_str());
        let has_measure = cast.target.is_some_and(measure::is_measure);
        for kind in goal.kinds().into_iter().filter(|kind| *kind != cast.kind) {
            let fell_back = self.fixed.kind.is_none() && kind == self.wanted() && cast.kind == Kind::Prediction;
            notes.unanswered.extend(match kind {
                // "Will it rain tomorrow?" and "where are we losing customers?" are answered row by row.
                Kind::Forecast | Kind::Explain if fell_back && !has_measure && !goal.says_forecast() => None,
                Kind::Forecast if fell_back => Some(format!(
                    "The goal asks for a forecast, but {}. This shows what predicts \"{name}\" in each row instead.",
                    if has_measure {
                        "no column dates the rows (name one with --time)"
                    } else {
                        "that needs an amount"
                    }
                )),
                _ => Some(format!(
                    "The goal also asks for {}, which takes a run of its own, with --task {}.",
                    kind.noun(),
                    kind.word()
                )),
            });
        }
        if matches!(cast.kind, Kind::Segmentation | Kind::Explain)
            && self.fixed.kind.is_none()
            && goal.asks_to_predict()
        {
            notes.unanswered.push("The goal also asks for a prediction, which takes a run of its own.".to_owned());
        }
        if cast.kind == Kind::Forecast && goal.names_inputs() {
            notes.unanswered.push(match cast.target {
                Some(_) => format!(
                    "The forecast reads only the past of \"{name}\". To predict it from other columns, use --task \
                     regression."
                ),
                None => "The forecast reads only past counts, and no other column.".to_owned(),
            });
        }
        let is_named = cast.target.is_some_and(|target| mention::of(goal, target).strength == Strength::Named);
        if matches!(cast.kind, Kind::Forecast | Kind::Explain) && !is_named {
            notes.unanswered.extend(self.uncountable());
        }
        if cast.kind == Kind::Segmentation
            && let Some(entity) = self.entity(&self.free(None), None)
        {
            notes.unanswered.push(format!(
                "One \"{}\" has several rows, and it is the rows that are grouped. To group those instead, give a table \
                 with one row for each.",
                entity.name
            ));
        }
        let others = cast.target.map(|column| target::also_asked(self, column)).unwrap_or_default();
        if !others.is_empty() {
            notes.unanswered.push(format!("The goal also names {}, but a run has one target.", quoted(&others)));
        }
        let interventions =
            ["what if", "happen if", "happens if", "if we", "effect of", "impact of", "how can we", "how do we"];
        let asks_how_to_tell = goal.asks_to_predict() || goal.uses("tell spot identify know");
        if goal.uses("cause causes caused causal causing") || (goal.says(&interventions) && !asks_how_to_tell) {
            notes.unanswered.push(
                "The goal asks about cause and effect. These rows show only what goes together; what a change would do \
                 takes an experiment."
                    .to_owned(),
            );
        }
    }
}
