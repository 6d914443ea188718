//! The cleaning stage: type, split, run the recipe, and publish the tables.

use std::collections::BTreeMap;

use assay_agent::{Accepted, Agent, Attempt, Conclusion, Proposal, StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::caveat::Caveat;
use assay_contracts::cleaning::{CleanColumn, Cleaned, Doubt, FOLD, Mask, Masking, Recipe, Split, Tables};
use assay_contracts::feedback::Feedback;
use assay_contracts::joining::Profiled;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::plan::{Plan, PlannedColumn, Role, SplitKind, Task};
use assay_contracts::profile::Profile;
use assay_contracts::record::Proposer;
use assay_contracts::spec::{Privacy, RunOptions};
use assay_contracts::stage::Stage;
use assay_table::{Assignment, Frame, Place, Tokens, counted};

use crate::changes::Rule;
use crate::recipe::store;
use crate::repair::Repairs;
use crate::roles::{self, is_input};
use crate::splitting::{self, Splitting};
use crate::typed::Typed;
use crate::{caveats, craft, gaps, masking, memory, novelty, spread, target};

pub struct Cleaner;

impl Agent for Cleaner {
    type Output = Cleaned;

    const PROMPTS: &'static [&'static str] = &[craft::DESIGN_PROMPT, craft::CODE_PROMPT, craft::RISKS];

    async fn run(&self, attempt: &Attempt) -> Result<Conclusion<Cleaned>, StageError> {
        let plan: Plan = attempt.input().await?;
        let (raw, profile) = attempt.input::<Profiled>().await?.into_table(&plan);
        let is_in_job = |name: &str| plan.columns.iter().any(|column| column.name == name && is_input(column.role));
        memory::check(&profile, memory::COPIES_IN_A_RUN, |column| is_in_job(&column.name))?;
        attempt.learn(plan.columns.iter().map(|column| column.name.clone()).collect()).await?;
        let tests_on_rows = !matches!(plan.task, Task::Forecast | Task::Explain);
        let (feedback, previous) = (attempt.feedback().await?, previous_split(attempt).await?);
        let (file, spec) = (attempt.artifacts.file(&raw).await?, attempt.spec.clone());
        let (mut work, training, others, summaries) = blocking(move || {
            let work = Work::prepare(&Frame::read(&file)?, profile, plan, &feedback, &spec.options, previous)?;
            let (training, others) = work.recipe_tables()?;
            let summaries = spec.model.map(|_| craft::summaries(&training, &work.typed.kinds, spec.options.privacy));
            let summaries = summaries.transpose()?.unwrap_or_default();
            Ok((work, training, others, summaries))
        })
        .await?;

        let sources: Vec<&Digest> = attempt.task.inputs.values().chain([&raw]).collect();
        let assignment = store(attempt, "split", work.split.assignment.to_frame()?, &sources).await?.digest;
        let recipe = craft::Recipe {
            bench: attempt,
            columns: &work.recipe_columns,
            kinds: &work.typed.kinds,
            training: store(attempt, "typed training rows", training, &[&raw, &assignment]).await?,
            others: store(attempt, "other typed rows", others, &[&raw, &assignment]).await?,
            goal: &attempt.spec.goal,
            summaries,
        };
        let Accepted { proposal: Proposal { proposer, .. }, product } =
            match attempt.spec.edits_of(Stage::Clean).first() {
                Some(edit) => attempt.propose_by_person(&recipe, &edit.code).await?,
                None => attempt.propose(&recipe).await?,
            };
        drop(recipe);
        let built_in = serde_json::to_vec(&work.repairs)?;
        let built_in =
            attempt.recorder.bytes(ArtifactKind::Output, "built-in repairs", built_in, &[&raw, &assignment]).await?;
        let craft::Fitted { code, state, outputs, table } = product;
        let (work, frames, before_recipe, seen, change_log) = blocking(move || {
            let before_recipe = work.adopt(&table, proposer)?;
            let (frames, mut change_log) = (work.tables()?, Vec::new());
            work.typed.log.to_frame(&work.profile.columns)?.write_csv(&mut change_log)?;
            let before_recipe = before_recipe.filter(|before| *before != frames.train);
            let seen = novelty::seen(&frames.labelled, &work.recipe_columns, &work.typed.kinds)?;
            Ok((work, frames, before_recipe, seen, change_log))
        })
        .await?;

        let parents = [&raw, &assignment, &built_in, &outputs[0], &outputs[1]];
        let put = async |label, frame| Ok::<_, StageError>(store(attempt, label, frame, &parents).await?.digest);
        let tables = Tables {
            train: put("training rows", frames.train).await?,
            train_before_recipe: match before_recipe {
                Some(rows) => Some(put("training rows before the recipe", rows).await?),
                None => None,
            },
            holdout_inputs: put("held-back inputs", frames.holdout_inputs).await?,
            holdout_labels: put("held-back labels", frames.holdout_labels).await?,
            labelled: put("labelled rows", frames.labelled).await?,
            unlabelled: put("unlabelled rows", frames.unlabelled).await?,
            export: put("cleaned table", frames.export).await?,
        };
        let change_log = attempt.recorder.bytes(ArtifactKind::Output, "change log", change_log, &parents).await?;
        let formats = work.profile.columns.iter().map(|column| (column.name.clone(), column.format.clone())).collect();
        let masking = match frames.tokens {
            Some(map) => Some(Masking { columns: work.masks.clone(), tokens: put("token map", map).await? }),
            None => None,
        };
        let recipe = Recipe {
            built_in: Some(built_in),
            code,
            state,
            columns: work.recipe_columns.clone(),
            formats,
            proposer,
            seen,
            masking,
        };
        let cleaned = work.conclude(assignment, tables, recipe, change_log)?;
        let repaired = counted(cleaned.repairs.iter().map(|repair| repair.cells).sum(), "cell");
        let held_back = format!(", {} held back", counted(cleaned.split.holdout_rows, "row"));
        attempt.progress(format!("{repaired} repaired{}", if tests_on_rows { &held_back } else { "" })).await;
        Ok(Conclusion::Passed(cleaned))
    }
}

async fn previous_split(attempt: &Attempt) -> Result<Option<(SplitKind, Assignment)>, StageError> {
    let Some(Cleaned { split, .. }) = attempt.previous().await? else { return Ok(None) };
    let file = attempt.artifacts.file(&split.assignment).await?;
    blocking(move || Ok(Some((split.kind, Assignment::from_frame(&Frame::read(&file)?)?)))).await
}

/// The stage's state between its jobs. Nothing here touches the store or the sandbox.
struct Work {
    profile: Profile,
    target: Option<String>,
    columns: Vec<PlannedColumn>,
    recipe_columns: Vec<String>,
    masks: BTreeMap<String, Mask>,
    classes: Vec<String>,
    typed: Typed,
    repairs: Repairs,
    doubts: Vec<Doubt>,
    split: Splitting,
    caveats: Vec<Caveat>,
}

/// [`Tables`], before they are stored.
struct Frames {
    train: Frame,
    holdout_inputs: Frame,
    holdout_labels: Frame,
    labelled: Frame,
    unlabelled: Frame,
    export: Frame,
    tokens: Option<Frame>,
}

fn is_training(place: Option<Place>) -> bool {
    place.is_some_and(|place| !place.held_back)
}

fn is_held_back(place: Option<Place>) -> bool {
    place.is_some_and(|place| place.held_back)
}

impl Work {
    fn prepare(
        raw: &Frame,
        profile: Profile,
        plan: Plan,
        feedback: &[Feedback],
        options: &RunOptions,
        previous: Option<(SplitKind, Assignment)>,
    ) -> Result<Self, StageError> {
        let (mut typed, keep) = (Typed::new(raw)?, roles::kept(&profile, &options.keep)?);
        let (targets, others): (Vec<_>, Vec<_>) =
            profile.columns.iter().partition(|column| column.name == plan.target_name());
        for column in others {
            typed.convert(&column.name, raw.column(&column.name)?, roles::kind_of(column, feedback), &column.format)?;
        }
        let target = match targets.first() {
            Some(column) => {
                target::normalise(&mut typed, raw.column(&column.name)?, column, &plan, keep.contains(&column.name))?
            }
            None => target::Normalised::default(),
        };
        let split = splitting::split(&typed.frame, &plan, options, previous)?;
        let (columns, mut caveats) = roles::with_leaks(&plan, feedback, &options.include);
        caveats.extend(target.relabelled);

        let subjects = roles::subjects(&columns, &profile, &keep);
        let training =
            typed.excerpt(subjects.iter().map(|subject| &subject.name), &split.assignment.rows(is_training))?;
        let repairs = Repairs::fit(training, &subjects)?;
        let found = repairs.apply(&mut typed)?;
        let placeholders = [target.possible_placeholders, found.placeholders].concat();
        caveats.extend(caveats::possible_placeholders(&placeholders));

        let public =
            || columns.iter().zip(&profile.columns).filter(|(_, found)| found.personal.is_none()).map(|pair| pair.0);
        let amounts = public().filter(|column| matches!(column.role, Role::Feature | Role::Target));
        let outliers = spread::outliers(&typed, &Vec::from_iter(amounts.map(|column| &column.name)), &placeholders)?;
        let doubts = [placeholders, found.others, outliers].concat();
        let recipe_columns = public().filter(|column| is_input(column.role) && !keep.contains(&column.name));
        let recipe_columns = recipe_columns.map(|column| column.name.clone()).collect();
        let (classes, target) = (target.classes, plan.target);
        let masks =
            if options.privacy == Privacy::Full { BTreeMap::new() } else { masking::masks(&profile.columns, &columns) };
        Ok(Self { profile, target, columns, recipe_columns, masks, classes, typed, repairs, doubts, split, caveats })
    }

    /// The rows that the recipe is fitted on, and those that it is then applied to.
    fn recipe_tables(&self) -> assay_table::Result<(Frame, Frame)> {
        let (table, training) = (self.typed.select(&self.recipe_columns)?, self.split.assignment.rows(is_training));
        Ok((table.take(&training)?, table.take(&craft::others_with_probes(table.len(), &training))?))
    }

    /// Takes over the recipe's result. For a model's recipe, returns the training table as it was before.
    fn adopt(&mut self, cleaned: &Frame, proposer: Proposer) -> assay_table::Result<Option<Frame>> {
        let before = (!proposer.is_built_in()).then(|| self.tables()).transpose()?;
        self.typed.adopt(cleaned)?;
        if before.is_some() {
            self.caveats.extend(caveats::rewritten_by(proposer, &self.recipe_columns, &self.typed.log));
        }
        Ok(before.map(|frames| frames.train))
    }

    fn tables(&self) -> assay_table::Result<Frames> {
        let assignment = &self.split.assignment;
        let mut tokens = Tokens::default();
        let inputs = self.columns.iter().filter(|column| is_input(column.role)).map(|column| &column.name);
        let inputs = masking::inputs(self.typed.frame.clone(), inputs, &self.masks, &mut tokens)?;
        let mut whole = inputs.clone();
        if let Some(target) = &self.target {
            whole = whole.with(target, self.typed.frame.column(target)?.clone())?;
        }
        let whole = whole.with(FOLD, assignment.to_frame()?.column(FOLD)?.clone())?;
        let held_back = assignment.rows(is_held_back);
        Ok(Frames {
            train: whole.take(&assignment.rows(is_training))?,
            holdout_inputs: inputs.take(&held_back)?,
            holdout_labels: self.typed.select(&self.target)?.take(&held_back)?,
            labelled: whole.take(&assignment.rows(|place| place.is_some()))?,
            unlabelled: inputs.take(&assignment.rows(|place| place.is_none()))?,
            export: self.typed.frame.select(&self.columns.iter().map(|column| &column.name).collect::<Vec<_>>())?,
            tokens: (!self.masks.is_empty()).then(|| tokens.to_frame()).transpose()?,
        })
    }

    fn conclude(
        self,
        assignment: Digest,
        tables: Tables,
        recipe: Recipe,
        change_log: Digest,
    ) -> Result<Cleaned, StageError> {
        let Self { profile, typed, split, .. } = self;
        let mut columns = Vec::new();
        for PlannedColumn { name, role, reason } in self.columns {
            let (kind, missing) = (typed.kinds[&name], typed.frame.column(&name)?.missing() as u64);
            columns.push(CleanColumn { name, kind, role, missing, reason });
        }
        let count = |test: fn(Option<Place>) -> bool| split.assignment.rows(test).len() as u64;
        // A run needs every column in its type, and the target's labels in one spelling.
        let keep_prevents = |name: &str, rule: Rule| {
            !rule.is_reading() && (Some(name) != self.target.as_deref() || rule == Rule::Placeholder)
        };
        Ok(Cleaned {
            rows_in: profile.rows,
            classes: self.classes,
            split: Split {
                kind: split.kind,
                train_rows: count(is_training),
                holdout_rows: count(is_held_back),
                unlabelled_rows: count(|place| place.is_none()),
                folds: split.assignment.folds(),
                assignment,
            },
            tables,
            recipe,
            repairs: typed.log.repairs(&profile.columns, keep_prevents),
            doubts: self.doubts,
            gaps: gaps::in_a_run(&columns),
            change_log,
            caveats: [self.caveats, split.caveats, caveats::about_data(&profile, &columns, &typed.log)].concat(),
            columns,
        })
    }
}

#[cfg(test)]
mod tests;
