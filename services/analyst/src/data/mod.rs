//! What a conversation is about, as tables that SQL can read: a database's own, or Parquet files in the sandbox.

mod files;
mod report;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Context as _;
use assay_agent::{Job, StageError};
use assay_client::Refusal;
use assay_contracts::Digest;
use assay_contracts::conversation::{Subject, Utterance};
use assay_contracts::record::Proposer;
use assay_contracts::spec::Privacy;
use assay_contracts::wording::has_word;
use assay_sources::{
    CATALOGUE_JOB, Catalogue, Dialect, Disclosure, Error, ErrorKind, FileReply, FileRequest, Limits, Probe, QUERY_JOB,
    Rows, Source, guard, mentions,
};
use serde_json::json;

use self::files::Shelf;
use crate::work::{Outcome, Work};

/// A database's schema is read again when a turn begins in another such span.
const CATALOGUE_SPAN_MILLIS: i64 = 3_600_000;
const PROBE_SECONDS: u32 = 10;
const MOST_PROBES: usize = 6;

pub struct Data<'a> {
    work: &'a Work<'a>,
    place: Place,
}

enum Place {
    Database(Source),
    Files(Shelf),
}

/// How long a database's statistics may take.
#[derive(Clone, Copy)]
pub enum Effort {
    Brief = 2,
    Full = 20,
}

/// Why a result looks wrong.
pub struct Suspicion {
    pub for_model: String,
    pub for_reader: String,
}

pub fn disclosure(privacy: Privacy) -> Disclosure {
    match privacy {
        Privacy::Schema => Disclosure::Schema,
        Privacy::Masked => Disclosure::Masked,
        Privacy::Full => Disclosure::Full,
    }
}

fn unreachable(error: Error) -> StageError {
    StageError::Rejected(error.to_string())
}

impl<'a> Data<'a> {
    pub async fn open(work: &'a Work<'a>) -> Outcome<Self> {
        let place = match (&work.conversation.request.subject, &work.conversation.run) {
            (Subject::Database { source }, _) => match work.analyst.registry.open(&work.context.tenant, source).await {
                Ok(source) => Place::Database(source),
                Err(error) if error.is::<Refusal>() => return Err(StageError::BadInput(error.to_string())),
                Err(error) => return Err(error.into()),
            },
            (Subject::Files { files }, _) => Place::Files(work.once(json!("tables"), files::read(work, files)).await?),
            (Subject::Run { .. }, outputs) => {
                let outputs = outputs.as_ref().context("the conversation names no output of its run")?;
                Place::Files(work.once(json!("tables"), report::read(work, outputs)).await?)
            }
        };
        Ok(Self { work, place })
    }

    pub fn dialect(&self) -> Dialect {
        match &self.place {
            Place::Database(source) => source.dialect(),
            Place::Files(_) => Dialect::DuckDb,
        }
    }

    pub fn is_database(&self) -> bool {
        matches!(self.place, Place::Database(_))
    }

    /// What the person asked the run for, if the conversation is about one.
    pub fn goal(&self) -> Option<&str> {
        if let Place::Files(shelf) = &self.place { shelf.goal.as_deref() } else { None }
    }

    /// For the end of an error: a person cannot know what a file's table is called.
    pub fn table_names(&self) -> String {
        let Place::Files(shelf) = &self.place else { return String::new() };
        let names = shelf.tables.iter().map(|table| &table.name).chain(self.work.results().map(|turn| &turn.name));
        format!("\nThe tables are: {}", Vec::from_iter(names.map(String::as_str)).join(", "))
    }

    /// The Parquet files of the tables and earlier results that `is_wanted`, by name.
    pub fn stored(&self, is_wanted: impl Fn(&str) -> bool) -> BTreeMap<String, Digest> {
        let mut all = BTreeMap::new();
        if let Place::Files(shelf) = &self.place {
            all.extend(shelf.tables.iter().map(|table| (table.name.clone(), table.parquet.clone())));
        }
        all.extend(
            self.work.results().filter_map(|turn| Some((turn.name.clone(), turn.answer.table.parquet.clone()?))),
        );
        all.retain(|name, _| is_wanted(name));
        all
    }

    /// The inner error is the query's own fault.
    pub async fn query(&self, sql: &str, limits: &Limits) -> Outcome<Result<Rows, Error>> {
        let work = self.work;
        let Place::Database(source) = &self.place else { return self.query_files(sql, limits).await };
        let querying = async {
            let mut earlier = Vec::new();
            for turn in work.results().filter(|turn| mentions(sql, source.dialect(), &turn.name)) {
                let digest = turn.answer.table.json.as_ref().context("an answered turn has no table")?;
                earlier.push((turn.name.as_str(), work.artifacts.get_json::<Rows>(digest).await?));
            }
            let earlier = Vec::from_iter(earlier.iter().map(|(name, rows)| (*name, rows)));
            match source.query(sql, &earlier, limits).await {
                Err(error) if error.kind == ErrorKind::Unreachable => Err(unreachable(error)),
                outcome => Ok(outcome),
            }
        };
        work.once(json!(["query", work.context.attempt, sql, limits]), querying).await
    }

    async fn query_files(&self, sql: &str, limits: &Limits) -> Outcome<Result<Rows, Error>> {
        if let Err(refusal) = guard(sql, Dialect::DuckDb) {
            return Ok(Err(refusal));
        }
        let is_own = matches!(self.work.spec.asked, Utterance::Sql(_));
        // All the source's tables are there, so that DuckDB can suggest the one that was meant.
        let tables = self.stored(|name| self.work.results().all(|turn| turn.name != name) || has_word(sql, name));
        let job = Job::new(QUERY_JOB, if is_own { Proposer::Playbook } else { Proposer::Model });
        match self.work.run_job("query", mount(job, &tables, sql, limits).output("result.json")).await? {
            Ok(outputs) => Ok(self.work.artifacts.get_json::<FileReply>(&outputs["result.json"]).await?),
            Err(error) => {
                let message = format!("the query could not finish: {}", error.failure);
                Ok(Err(Error { kind: ErrorKind::Invalid, message, may_quote_data: false }))
            }
        }
    }

    /// With every column screened for personal data.
    pub async fn catalogue(&self, effort: Effort) -> Outcome<Catalogue> {
        let work = self.work;
        match &self.place {
            Place::Database(source) => {
                let reading = async {
                    let patience = Duration::from_secs(effort as u64);
                    let mut catalogue = source.catalogue(patience).await.map_err(unreachable)?;
                    catalogue.screen(assay_table::holds_personal_data);
                    Ok(catalogue)
                };
                work.once(json!(["catalogue", effort as u64, work.asked_at / CATALOGUE_SPAN_MILLIS]), reading).await
            }
            Place::Files(shelf) => work.once(json!("catalogue"), self.describe(shelf)).await,
        }
    }

    async fn describe(&self, shelf: &Shelf) -> Outcome<Catalogue> {
        let tables = shelf.tables.iter().map(|table| (table.name.clone(), table.parquet.clone())).collect();
        let job = mount(Job::new(CATALOGUE_JOB, Proposer::Playbook), &tables, "", &Limits::default());
        let outputs = self.work.run_job("describe", job.output("tables.json")).await?.map_err(|error| error.fatal())?;
        let mut catalogue = Catalogue::of_files(self.work.artifacts.get_json(&outputs["tables.json"]).await?);
        catalogue.screen(assay_table::holds_personal_data);
        shelf.annotate(&mut catalogue);
        Ok(catalogue)
    }

    /// What the probes found. One that fails shows nothing.
    pub async fn probe(&self, probes: Vec<Probe>) -> Outcome<Vec<Suspicion>> {
        let (limits, mut found) = (Limits { seconds: PROBE_SECONDS, ..Limits::default() }, Vec::new());
        for probe in probes.into_iter().take(MOST_PROBES) {
            let Ok(rows) = self.query(&probe.sql, &limits).await? else { continue };
            let [for_model, for_reader] = [disclosure(self.work.conversation.privacy), Disclosure::Full]
                .map(|level| probe.evidence(&rows, level));
            found.extend(for_model.zip(for_reader).map(|(for_model, for_reader)| Suspicion { for_model, for_reader }));
        }
        Ok(found)
    }

    /// False too if the probe fails.
    pub async fn finds_a_row(&self, probe: &str) -> Outcome<bool> {
        let limits = Limits { seconds: PROBE_SECONDS, rows: 1, ..Limits::default() };
        Ok(self.query(probe, &limits).await?.is_ok_and(|found| !found.rows.is_empty()))
    }

    /// What a reader of this code's result must know about the source.
    pub async fn caveats(&self, code: &str) -> Outcome<Vec<String>> {
        match &self.place {
            Place::Database(source) => source.check().await.map_err(unreachable),
            Place::Files(shelf) => Ok(shelf.caveats(code)),
        }
    }
}

/// Gives a job these tables, and the request that names them. File names are numbered, since a table's can be any text.
pub fn mount(mut job: Job, tables: &BTreeMap<String, Digest>, sql: &str, limits: &Limits) -> Job {
    let mut request = FileRequest { tables: BTreeMap::new(), sql: sql.to_owned(), limits: *limits };
    for (position, (name, parquet)) in tables.iter().enumerate() {
        let file = format!("table{position}.parquet");
        job = job.input(&file, parquet);
        request.tables.insert(name.clone(), file);
    }
    job.json("request.json", &request)
}
