//! The claim gate. Every reason that it gives is written for a model to act on.

mod claims;
mod direction;
mod formula;
#[cfg(fuzzing)]
pub mod fuzzing;
mod names;
mod numerals;
mod relations;
mod resolve;
mod words;

use assay_agent::is_negated;
use assay_contracts::exploration::FindingStatus;

pub use self::resolve::{Resolver, is_added};
use self::words::Sentence;
use crate::document::Text;
use crate::evidence::{Evidence, Fact};
use crate::story::{Numbered, Story};

/// Where in the report a text will stand.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Headline,
    Summary,
    Step,
    Claim(&'a Numbered<'a>),
    Finding(&'a Numbered<'a>),
}

impl Place<'_> {
    /// A reference counts as one word.
    fn max_words(self) -> usize {
        match self {
            Self::Headline | Self::Claim(_) => 25,
            Self::Step => 35,
            Self::Summary => 55,
            Self::Finding(_) => 70,
        }
    }
}

/// A figure is untested. The others print a label without its column ("at 8731"), and serve charts and fixed text.
pub fn may_be_cited(fact: &Fact) -> bool {
    let key = &fact.key;
    let is_on_a_curve = key.starts_with("input.") && !key.ends_with(".column") && !key.ends_with(".share");
    is_added(fact) || !(key.starts_with("figure.") || key.ends_with(".short") || is_on_a_curve)
}

pub struct Gate<'a> {
    pub story: &'a Story<'a>,
    pub evidence: &'a Evidence,
}

impl Gate<'_> {
    /// All the text of one place with its references filled in, or why it may not be printed.
    pub fn check(&self, template: &str, place: Place) -> Result<Text, String> {
        self.check_part(template, place)?;
        let pieces = self.evidence.parse(template).map_err(|error| error.to_string())?;
        let sentences = words::sentences(&pieces);
        match place {
            _ if sentences.iter().map(Sentence::length).sum::<usize>() > place.max_words() => {
                Err(format!("with it, this part has over {} words", place.max_words()))
            }
            Place::Headline
                if self.story.found_nothing() && !sentences.iter().any(|sentence| is_negated(&sentence.text())) =>
            {
                Err("no finding was confirmed and no model showed skill, so the headline must say so".into())
            }
            Place::Claim(own) | Place::Finding(own) if !sentences.iter().any(|sentence| cites(sentence, own, "")) => {
                Err(format!("it refers to none of the facts under finding.{}", own.number))
            }
            _ => self.evidence.fill(template).map_err(|error| error.to_string()),
        }
    }

    /// The rules that hold for a sentence whatever stands beside it.
    pub fn check_part(&self, template: &str, place: Place) -> Result<(), String> {
        let pieces = self.evidence.parse(template).map_err(|error| error.to_string())?;
        let sentences = words::sentences(&pieces);
        if sentences.is_empty() {
            return numerals::check(&pieces, self.story).and(Err("it is empty".to_owned()));
        }
        // A writer has few tries, so it hears from every check at once.
        let checks = [
            numerals::check(&pieces, self.story),
            sentences.iter().try_for_each(|sentence| claims::check(sentence, self.story)),
            sentences.iter().try_for_each(direction::check),
            sentences.iter().try_for_each(|sentence| self.check_grounds(sentence, place)),
        ];
        let reasons: Vec<String> = checks.into_iter().filter_map(Result::err).collect();
        if reasons.is_empty() { Ok(()) } else { Err(reasons.join(". Also, ")) }
    }

    fn check_grounds(&self, sentence: &Sentence, place: Place) -> Result<(), String> {
        match sentence.facts().find(|fact| !may_be_cited(fact)) {
            Some(fact) if fact.key.starts_with("figure.") => {
                return Err("it cites an untested figure; those are shown only beside their code".into());
            }
            Some(fact) => return Err(format!("{{{}}} is not in the evidence; copy a key exactly from it", fact.key)),
            None => {}
        }
        if sentence.facts().count() == sentence.length() {
            return Err("it has no words of its own, only names and references".into());
        }
        let is_unconfirmed = |numbered: &Numbered| numbered.finding.status != FindingStatus::Confirmed;
        let cited = Vec::from_iter(self.story.all_findings().filter(|numbered| cites(sentence, numbered, "")));
        match place {
            Place::Claim(own) | Place::Finding(own) if is_unconfirmed(own) => claims::check_hedged(sentence),
            Place::Claim(_) | Place::Finding(_) => Ok(()),
            _ if cited.iter().copied().any(is_unconfirmed) => {
                Err("it rests on a finding that is not confirmed; the first screen may use only confirmed ones".into())
            }
            _ if cited.iter().any(|own| !own.finding.stands() && !cites(sentence, own, "adjusted.")) => {
                Err("it rests on a gap that another column undoes; cite that finding's `adjusted` facts in the same \
                    sentence, or drop it"
                    .into())
            }
            _ => Ok(()),
        }
    }
}

fn cites(sentence: &Sentence, numbered: &Numbered, under: &str) -> bool {
    let prefix = format!("finding.{}.{under}", numbered.number);
    sentence.grounds().any(|key| key.starts_with(&prefix))
}
