//! The gate as the `claims` fuzz target drives it: on the tests' made-up runs, with what must hold of its verdicts.

// Most of it serves only the tests.
#[allow(dead_code)]
#[path = "../tests/fixtures.rs"]
mod fixtures;

use assay_contracts::plan::Task;

use super::{Gate, Place, Resolver};
use crate::document::{Span, Text};
use crate::evidence::{self, Evidence, Piece};
use crate::story::Story;

/// Apart from the gate's own list, so that a gap in that one shows.
const NUMBER_WORDS: [&str; 12] =
    ["two", "three", "four", "five", "ten", "twelve", "twenty", "forty", "hundred", "thousand", "million", "twice"];

pub struct GateTrial {
    story: Story<'static>,
    evidence: Evidence,
    resolver: Resolver,
}

impl GateTrial {
    /// A plain run, and runs whose names hold numbers, claims and letters of several bytes.
    pub fn all() -> Vec<Self> {
        let runs = [
            fixtures::members(),
            fixtures::sources(Task::Binary, "plan", "8731"),
            fixtures::sources(Task::Regression, "2019 orders", "Two year"),
            fixtures::unconfirmed(fixtures::sources(Task::Multiclass, "Größe Q3", "北京 drives")),
        ];
        Vec::from(runs.map(|sources| {
            let story = Story::new(Box::leak(Box::new(sources)));
            let evidence = evidence::gather(&story);
            Self { resolver: Resolver::new(&story, &evidence), story, evidence }
        }))
    }

    /// Panics if the gate passes what it must not. `place` may be any number.
    pub fn judge(&mut self, written: &str, place: usize) {
        let Self { story, evidence, resolver } = self;
        let own = &story.shown[0];
        let places = [Place::Summary, Place::Headline, Place::Step, Place::Claim(own), Place::Finding(own)];
        let written = Vec::from_iter(written.split_whitespace()).join(" ");
        assert_eq!(resolver.sentences(&written, evidence).join(" "), written, "cutting sentences lost text");

        let gathered = evidence.facts.len();
        if let Ok(template) = resolver.resolve(&written, evidence)
            && let Ok(text) = (Gate { story, evidence }).check(&template, places[place % places.len()])
        {
            evidence.parse(&template).expect("it passed").iter().for_each(assert_no_typed_number);
            assert_numbers_stand_apart(&text);
        }
        evidence.facts.truncate(gathered);
    }
}

fn assert_no_typed_number(piece: &Piece) {
    match piece {
        Piece::Free(text) => {
            let lowercase = text.to_lowercase();
            let mut words = lowercase.split(|letter: char| !letter.is_alphabetic());
            assert!(!text.contains(char::is_numeric), "a typed numeral passed: {text:?}");
            assert!(!words.any(|word| NUMBER_WORDS.contains(&word)), "a number in words passed: {text:?}");
        }
        Piece::Fact { fact, .. } => {
            assert!(fact.value.numbers.iter().all(|number| number.is_finite()), "{} is not finite", fact.key);
        }
    }
}

/// Nothing that touches a number may make it read as another.
fn assert_numbers_stand_apart(text: &Text) {
    for (at, _) in text.0.iter().enumerate().filter(|(_, span)| matches!(span, Span::Number { .. })) {
        let (before, after) = (Text(text.0[..at].to_vec()).plain(), Text(text.0[at + 1..].to_vec()).plain());
        let is_glued = before.ends_with(|sign: char| sign.is_alphanumeric() || "-–−.,".contains(sign))
            || after.starts_with(char::is_alphanumeric)
            || after.strip_prefix(['.', ',', ' ']).is_some_and(|rest| rest.starts_with(char::is_numeric));
        assert!(!is_glued, "a number runs into what is next to it: {:?}", text.plain());
    }
}
