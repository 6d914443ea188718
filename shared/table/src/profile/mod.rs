//! Types and summarises a file: in one pass where the first rows foretell the rest, and otherwise in two.

mod column;
mod distinct;
mod entities;
mod gaps;
mod hints;
mod options;
mod raw;
mod sample;
mod spellings;
mod summary;
mod tally;

use std::collections::BTreeMap;
use std::path::Path;

use assay_contracts::profile::{Format, Profile};
use assay_contracts::reading::{ColumnOptions, ReadOptions};
use rayon::prelude::*;

use self::column::Draft;
pub use self::options::check_columns;
use self::raw::RawWriter;
use self::sample::Sample;
use self::tally::{Allowance, Tally};
use crate::read::{self, Batch, Declared, Naming, Source, unusable};
use crate::typing::cell::Reader;
use crate::typing::decision::{Decision, Habits, Question, chosen_markers};
use crate::typing::evidence::Evidence;
use crate::{Result, words};

/// The rows that a column's type is first guessed from.
const GUESSING_ROWS: usize = 2000;

/// Profiles a user's file, and writes nothing.
pub fn profile_file(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Profile> {
    let path = path.as_ref();
    Import { path, name: &path.display().to_string(), options, known: &BTreeMap::new() }.run(None)
}

/// A user's file on its way to the raw table.
pub struct Import<'a> {
    pub path: &'a Path,
    /// What messages call the file.
    pub name: &'a str,
    pub options: &'a ReadOptions,
    /// How columns of these names were read before. It settles what the file itself leaves open.
    pub known: &'a BTreeMap<String, Format>,
}

impl Import<'_> {
    /// Writes the raw table (the row id, then every cell as text) and returns its profile.
    pub fn write_raw(&self, raw: &Path) -> Result<Profile> {
        self.run(Some(raw))
    }

    /// Profiles the file, and writes nothing.
    pub fn describe(&self) -> Result<Profile> {
        self.run(None)
    }

    fn run(&self, raw: Option<&Path>) -> Result<Profile> {
        let profile = read::open(self.path, self.options).and_then(|source| self.profile(&*source, raw));
        profile.map_err(|error| read::about(self.name, error))
    }

    fn profile(&self, source: &dyn Source, raw: Option<&Path>) -> Result<Profile> {
        let Survey { rows, mut tallies, sample, mut writer, mut notes } = self.survey(source, raw)?;
        tallies.par_iter_mut().for_each(Tally::close);
        let filled: Vec<bool> = tallies.iter().map(|tally| tally.evidence.filled > 0).collect();
        let naming = Naming::new(source.header(), &filled);
        if rows == 0 || naming.columns.is_empty() {
            return Err(unusable("has a header but no rows. Export the table again, with its rows."));
        }
        notes.extend(naming.notes.iter().cloned());
        let mut drafts = self.drafts(source, &naming, tallies);
        gaps::judge(&mut drafts, &sample, rows, |draft| self.known.contains_key(&draft.name));

        let settle = |draft: &mut Draft| draft.tally.settle(Reader::new(draft.decision.kind, &draft.decision.format));
        let mut misjudged: Vec<&mut Draft> =
            drafts.par_iter_mut().filter_map(|draft| settle(draft).then_some(draft)).collect();
        let written = writer.take_if(|writer| writer.columns == naming.columns).map(RawWriter::close).transpose()?;
        drop(writer);
        let unwritten = raw.filter(|_| written.is_none());
        let mut writer = unwritten.map(|path| RawWriter::create(path, naming.columns.clone())).transpose()?;
        if !misjudged.is_empty() || writer.is_some() {
            source.scan(&mut |batch| {
                misjudged.par_iter_mut().for_each(|draft| draft.tally.observe_again(batch.column(draft.position)));
                writer.as_mut().map_or(Ok(()), |writer| writer.write(batch))
            })?;
        }
        writer.map(RawWriter::close).transpose()?;

        let mut columns: Vec<_> = drafts.into_par_iter().map(|draft| draft.finish(rows)).collect();
        let sampled: Vec<_> = naming.columns.iter().map_while(|(position, _)| sample.column(*position)).collect();
        entities::mark(&sampled, &mut columns, rows);
        Ok(Profile { rows, dialect: source.dialect(), columns, notes })
    }

    fn survey(&self, source: &dyn Source, raw: Option<&Path>) -> Result<Survey> {
        let mut survey = Survey::default();
        survey.notes = source.scan(&mut |batch| {
            let Survey { rows, tallies, sample, writer, .. } = &mut survey;
            if batch.width().max(source.header().len()) > tallies.len() {
                let naming = self.add_tallies(source, batch, tallies);
                if *rows == 0 {
                    *writer = raw.map(|path| RawWriter::create(path, naming.columns)).transpose()?;
                }
            }
            *rows += batch.len() as u64;
            let write = || {
                sample.observe(batch);
                writer.as_mut().map_or(Ok(()), |writer| writer.write(batch))
            };
            rayon::join(write, || observe(batch, tallies)).0
        })?;
        Ok(survey)
    }

    /// Starts on the columns that this batch is the first to have. Returns the naming that the batch suggests.
    fn add_tallies(&self, source: &dyn Source, batch: &Batch, tallies: &mut Vec<Tally>) -> Naming {
        let width = batch.width().max(source.header().len());
        let names: BTreeMap<usize, String> =
            Naming::new(source.header(), &vec![true; width]).columns.into_iter().collect();
        let preview = |position: usize| {
            let name = names.get(&position).map_or("", String::as_str);
            let missing = chosen_markers(self.options, &self.own(name), self.known.get(name)).missing;
            let mut evidence = Evidence::default();
            for text in batch.column(position).take(GUESSING_ROWS).map(str::trim).filter(|text| !text.is_empty()) {
                evidence.observe(text, 1, &missing);
            }
            (name, missing, evidence)
        };
        let previews: Vec<_> = (tallies.len()..width).into_par_iter().map(preview).collect();
        let habits = Habits::of(previews.iter().map(|(_, _, evidence)| evidence), &source.dialect().delimiter);
        let mut filled = vec![true; tallies.len()];
        for (name, missing, evidence) in previews {
            let guess = self.decide(source, (tallies.len(), name), &evidence, None, habits);
            tallies.push(Tally::new(Reader::new(guess.kind, &guess.format), missing, Allowance::among(width)));
            filled.push(evidence.filled > 0);
        }
        Naming::new(source.header(), &filled)
    }

    fn drafts(&self, source: &dyn Source, naming: &Naming, tallies: Vec<Tally>) -> Vec<Draft> {
        let habits = Habits::of(tallies.iter().map(|tally| &tally.evidence), &source.dialect().delimiter);
        let mut tallies: Vec<_> = tallies.into_iter().map(Some).collect();
        let draft = |(position, name): &(usize, String)| {
            let tally = tallies[*position].take()?;
            let spellings = tally.spellings.as_ref().map(|all| all.len().saturating_sub(tally.evidence.markers.len()));
            let decision = self.decide(source, (*position, name), &tally.evidence, spellings, habits);
            Some(Draft::new(*position, name.clone(), tally, decision, self.own(name)))
        };
        naming.columns.iter().filter_map(draft).collect()
    }

    fn own(&self, name: &str) -> ColumnOptions {
        self.options.columns.get(name).cloned().unwrap_or_default()
    }

    fn decide(
        &self,
        source: &dyn Source,
        (position, name): (usize, &str),
        evidence: &Evidence,
        spellings: Option<usize>,
        habits: Habits,
    ) -> Decision {
        let declared_numbers = position < source.header().len() && source.declared(position) == Some(Declared::Numbers);
        let (words, options, own, known) = (&words(name), self.options, &self.own(name), self.known.get(name));
        Question { name, words, evidence, spellings, habits, options, own, known, declared_numbers }.decide()
    }
}

/// A few columns and rows at a time, so that the text that they share stays in the processor's cache.
fn observe(batch: &Batch, tallies: &mut [Tally]) {
    const TILE_COLUMNS: usize = 4;
    const TILE_ROWS: usize = 256;
    tallies.par_chunks_mut(TILE_COLUMNS).enumerate().for_each(|(tile, tallies)| {
        for first in (0..batch.len()).step_by(TILE_ROWS) {
            for (position, tally) in (tile * TILE_COLUMNS..).zip(&mut *tallies) {
                tally.observe(batch.column_from(position, first).take(TILE_ROWS));
            }
        }
    });
}

/// What the first pass gives.
#[derive(Default)]
struct Survey {
    rows: u64,
    /// By position in a row.
    tallies: Vec<Tally>,
    sample: Sample,
    /// It has the columns that the first rows suggested.
    writer: Option<RawWriter>,
    notes: Vec<String>,
}
