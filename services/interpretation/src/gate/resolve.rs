//! Turns what a language model wrote into a template that holds only plain references.

use assay_contracts::Digest;
use assay_contracts::stage::Stage;

use super::formula::{self, DERIVED};
use super::names::Names;
use super::relations::Relations;
use crate::evidence::{Evidence, Fact, Value};
use crate::story::Story;

/// The prefix of a typed name's key.
const NAME: &str = "name";
const ABBREVIATIONS: [&str; 4] = ["e.g.", "i.e.", " vs.", "approx."];

pub struct Resolver {
    names: Names,
    relations: Relations,
    /// What holds the names.
    cleaned: (Digest, u64),
}

/// Whether a fact was added for a writer's formula, or for a name that it typed.
pub fn is_added(fact: &Fact) -> bool {
    is_added_key(&fact.key)
}

fn is_added_key(key: &str) -> bool {
    key.split_once('.').is_some_and(|(prefix, _)| [DERIVED, NAME].contains(&prefix))
}

impl Resolver {
    pub fn new(story: &Story, evidence: &Evidence) -> Self {
        let cleaned = (story.sources.outputs[&Stage::Clean].clone(), story.sources.cleaned.rows_in);
        Self { names: Names::new(story), relations: Relations::new(story, evidence), cleaned }
    }

    /// A full stop in a name or an abbreviation ends nothing.
    pub fn sentences(&self, text: &str, evidence: &Evidence) -> Vec<String> {
        let names = self.names.find(text, evidence);
        let (mut sentences, mut start) = (Vec::new(), 0);
        for (at, _) in text.match_indices(' ') {
            let so_far = &text[start..at];
            if so_far.trim_end_matches(['"', '”', '’', ')']).ends_with(['.', '!', '?'])
                && !ABBREVIATIONS.iter().any(|short| so_far.ends_with(short))
                && !names.iter().any(|(name, _)| name.contains(&at))
            {
                sentences.push(so_far.to_owned());
                start = at + 1;
            }
        }
        sentences.extend((start < text.len() || sentences.is_empty()).then(|| text[start..].to_owned()));
        sentences
    }

    /// Each formula and typed name becomes a fact of `evidence`, and a reference to it.
    pub fn resolve(&self, written: &str, evidence: &mut Evidence) -> Result<String, String> {
        let (mut template, mut from) = (String::new(), 0);
        for (range, printed) in self.names.find(written, evidence) {
            template += &self.with_formulas(&written[from..range.start], evidence)?;
            if !evidence.has(&format!("{NAME}.{printed}")) {
                let mut names = evidence.under(NAME, &self.cleaned.0, self.cleaned.1);
                names.add(printed, Value::words(printed), "a name or a label in the file");
            }
            template += &format!("{{{NAME}.{printed}}}");
            from = range.end;
        }
        Ok(template + &self.with_formulas(&written[from..], evidence)?)
    }

    fn with_formulas(&self, text: &str, evidence: &mut Evidence) -> Result<String, String> {
        let mut parts = text.split('{');
        let mut template = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            template += &match part.split_once('}') {
                // Another sentence may have added it, where it stood rightly.
                Some((key, _)) if is_added_key(key) => return Err(format!("{{{key}}} is not in the evidence")),
                Some((key, after)) if key.contains('(') => {
                    format!("{{{}}}{after}", formula::derive(key, &self.relations, evidence)?)
                }
                _ => format!("{{{part}"),
            };
        }
        Ok(template)
    }
}
