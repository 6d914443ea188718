//! Finding steps across runs. Their text is in artifacts and in no index, so that erasure has one place to look.

use std::collections::HashMap;

use assay_contracts::api::Page;
use assay_contracts::control::RunView;
use assay_contracts::record::{AttemptRecord, StepRecord};
use assay_contracts::search::{FoundStep, StepQuery};
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId};
use axum::Json;

use crate::auth::Caller;
use crate::extract::{Limit, Parameters};
use crate::openapi::{Operation, Routes};
use crate::problem::{Kind, Reply};

/// Bounds the work of one request.
const RUNS_ON_A_PAGE: u32 = 40;
const LONGEST_EXCERPT: usize = 200;

pub fn routes(routes: Routes) -> Routes {
    let about = "Search the steps of every run, newest run first. A page reads at most 40 runs, so it can be empty and \
                 still have a `next_cursor`. A fork's inherited steps are found there too.";
    routes.add(
        Operation::get(Role::Viewer, "/v1/steps", "searchSteps", about)
            .query::<StepQuery>()
            .gives::<Page<FoundStep>>(200, "One page"),
        async |caller: Caller, Parameters(query): Parameters<StepQuery>| steps(&caller, &query).await.map(Json),
    )
}

/// A cursor is a run, a dot, and how many of that run's matches have been given.
fn read_cursor(cursor: &str) -> Option<(RunId, usize)> {
    let (run, given) = cursor.split_once('.')?;
    Some((run.parse().ok()?, given.parse().ok()?))
}

pub async fn steps(caller: &Caller, query: &StepQuery) -> Reply<Page<FoundStep>> {
    let limit = query.limit.map_or(Ok(Limit::default()), Limit::try_from);
    let limit = limit.map_err(|why| Kind::Malformed.because(format!("limit: {why}")))?.0 as usize;
    let (mut runs, mut seen, mut before) = (Vec::new(), 0, None);
    if let Some(cursor) = &query.cursor {
        let unknown = || Kind::Malformed.because("the cursor is not one that this list gave");
        let (run, given) = read_cursor(cursor).ok_or_else(unknown)?;
        runs.push(caller.nats.runs_before(Some(run.as_str()), None, 1).await?.pop().ok_or_else(unknown)?);
        (seen, before) = (given, Some(run));
    }
    let older = caller.nats.runs_before(None, before, RUNS_ON_A_PAGE + 1).await?;
    let has_more = older.len() > RUNS_ON_A_PAGE as usize;
    runs.extend(older.into_iter().take(RUNS_ON_A_PAGE as usize));

    let mut search = Search { caller, query, text: query.text.as_deref().map(str::to_lowercase), read: HashMap::new() };
    let (mut items, mut next_cursor) = (Vec::new(), None);
    for run in &runs {
        let (found, skipped) = (search.in_run(run).await?, std::mem::take(&mut seen));
        let (count, room) = (found.len(), limit - items.len());
        items.extend(found.into_iter().skip(skipped).take(room));
        if count.saturating_sub(skipped) > room {
            return Ok(Page { items, next_cursor: Some(format!("{}.{}", run.id, skipped + room)) });
        }
        next_cursor = has_more.then(|| format!("{}.{count}", run.id));
    }
    Ok(Page { items, next_cursor })
}

struct Search<'a> {
    caller: &'a Caller,
    query: &'a StepQuery,
    /// In lower case.
    text: Option<String>,
    /// What each piece of code gave. Most runs share most of theirs.
    read: HashMap<Digest, Option<String>>,
}

impl Search<'_> {
    async fn in_run(&mut self, run: &RunView) -> Reply<Vec<FoundStep>> {
        let (query, mut found) = (self.query, Vec::new());
        for done in run.history.iter().filter(|done| query.stage.is_none_or(|stage| stage == done.stage)) {
            let Some(record) = &done.record else { continue };
            let mut steps = self.caller.artifacts.get_json::<AttemptRecord>(record).await?.steps;
            steps.dedup();
            steps.retain(|step| {
                query.proposer.is_none_or(|proposer| proposer == step.proposer)
                    && query.rejected.is_none_or(|rejected| rejected == step.rejection.is_some())
            });
            for step in steps {
                let excerpt = self.excerpt(&step).await?;
                if excerpt.is_some() || self.text.is_none() {
                    let StepRecord { name, proposer, code, rejection } = step;
                    let (run, stage, attempt) = (run.id.clone(), done.stage, done.attempt);
                    found.push(FoundStep { run, stage, attempt, name, proposer, code, rejection, excerpt });
                }
            }
        }
        Ok(found)
    }

    async fn excerpt(&mut self, step: &StepRecord) -> Reply<Option<String>> {
        let Some(text) = &self.text else { return Ok(None) };
        let in_record = line_with(&step.name, text).or_else(|| line_with(step.rejection.as_deref()?, text));
        let (None, Some(code)) = (&in_record, &step.code) else { return Ok(in_record) };
        if !self.read.contains_key(code) {
            self.read.insert(code.clone(), line_with(&self.caller.artifacts.get_text(code).await?, text));
        }
        Ok(self.read[code].clone())
    }
}

fn line_with(text: &str, wanted: &str) -> Option<String> {
    let line = text.lines().find(|line| line.to_lowercase().contains(wanted))?;
    Some(line.trim().chars().take(LONGEST_EXCERPT).collect())
}
