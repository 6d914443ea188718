//! The claim gate. Every reason that it gives is written for a model to act on.

mod claims;
mod direction;
mod numerals;
mod words;

use assay_agent::is_negated;
use assay_contracts::exploration::FindingStatus;

use crate::document::Text;
use crate::evidence::{Evidence, Piece};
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
            Self::Step => 45,
            Self::Summary | Self::Finding(_) => 70,
        }
    }
}

pub struct Gate<'a> {
    pub story: &'a Story<'a>,
    pub evidence: &'a Evidence,
}

impl Gate<'_> {
    /// The text with its references filled in, or why it may not be printed.
    pub fn check(&self, template: &str, place: Place) -> Result<Text, String> {
        let pieces = self.evidence.parse(template).map_err(|error| error.to_string())?;
        let sentences = words::sentences(&pieces);
        let length = match sentences.iter().map(words::Sentence::length).sum() {
            0 => Err("it is empty".to_owned()),
            length if length > place.max_words() => Err(format!("it has over {} words", place.max_words())),
            _ => Ok(()),
        };
        // A writer has few tries, so it hears from every check at once.
        let checks = [
            numerals::check(&pieces),
            length,
            sentences.iter().try_for_each(|sentence| claims::check(sentence, self.story)),
            sentences.iter().try_for_each(direction::check),
            self.check_place(&pieces, &sentences, place),
        ];
        let reasons: Vec<String> = checks.into_iter().filter_map(Result::err).collect();
        if !reasons.is_empty() {
            return Err(reasons.join(". Also, "));
        }
        self.evidence.fill(template).map_err(|error| error.to_string())
    }

    fn check_place(&self, pieces: &[Piece], sentences: &[words::Sentence], place: Place) -> Result<(), String> {
        let cites = |prefix: &str| {
            pieces.iter().any(|piece| matches!(piece, Piece::Fact { fact, .. } if fact.key.starts_with(prefix)))
        };
        let cites_finding = |numbered: &Numbered| cites(&format!("finding.{}.", numbered.number));
        let is_unconfirmed = |numbered: &Numbered| numbered.finding.status != FindingStatus::Confirmed;
        match place {
            _ if cites("figure.") => Err("it cites an untested figure; those are shown only beside their code".into()),
            Place::Headline | Place::Summary | Place::Step
                if self.story.shown.iter().any(|shown| is_unconfirmed(shown) && cites_finding(shown)) =>
            {
                Err("it rests on a finding that is not confirmed; the first screen may use only confirmed ones".into())
            }
            Place::Headline | Place::Summary | Place::Step
                if self.story.shown.iter().any(|shown| {
                    let is_qualified = cites(&format!("finding.{}.adjusted.", shown.number));
                    !shown.finding.stands() && cites_finding(shown) && !is_qualified
                }) =>
            {
                Err("it rests on a gap that another column undoes; cite that finding's `adjusted` facts, or drop it"
                    .into())
            }
            Place::Headline
                if self.story.found_nothing() && !sentences.iter().any(|sentence| is_negated(&sentence.text())) =>
            {
                Err("no finding was confirmed and no model showed skill, so the headline must say so".into())
            }
            Place::Claim(own) | Place::Finding(own) if !cites_finding(own) => {
                Err(format!("it refers to none of the facts under finding.{}", own.number))
            }
            Place::Claim(own) | Place::Finding(own) if is_unconfirmed(own) => claims::check_hedged(sentences),
            _ => Ok(()),
        }
    }
}
