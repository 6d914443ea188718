//! A template as sentences of clauses of words, which is all the grammar that the heuristics know.

use crate::evidence::{Fact, Piece};

const NEGATIONS: [&str; 12] =
    ["no", "not", "nothing", "none", "never", "neither", "nor", "cannot", "t", "failed", "fails", "unable"];
/// Words that begin a new clause.
const JOINTS: [&str; 8] = ["against", "but", "compared", "than", "though", "versus", "whereas", "while"];

pub enum Token<'a> {
    /// In lowercase.
    Word(String),
    Fact(&'a Fact),
    Pause,
}

#[derive(Default)]
pub struct Sentence<'a> {
    pub tokens: Vec<Token<'a>>,
}

impl<'a> Token<'a> {
    pub fn is_any(&self, words: &[&str]) -> bool {
        matches!(self, Self::Word(word) if words.contains(&word.as_str()))
    }

    pub fn fact(&self) -> Option<&'a Fact> {
        if let Self::Fact(fact) = self { Some(fact) } else { None }
    }
}

impl<'a> Sentence<'a> {
    pub fn length(&self) -> usize {
        self.tokens.iter().filter(|token| !matches!(token, Token::Pause)).count()
    }

    /// The earliest of `phrases` in the sentence, with its position.
    pub fn find<'p>(&self, phrases: &[&'p str]) -> Option<(usize, &'p str)> {
        let starts_at = |start: usize, phrase: &str| {
            phrase
                .split(' ')
                .zip(start..)
                .all(|(word, at)| self.tokens.get(at).is_some_and(|token| token.is_any(&[word])))
        };
        (0..self.tokens.len())
            .find_map(|start| phrases.iter().find(|phrase| starts_at(start, phrase)).map(|phrase| (start, *phrase)))
    }

    /// The earliest of `phrases`, unless a negation or a question comes before it.
    pub fn asserts<'p>(&self, phrases: &[&'p str]) -> Option<&'p str> {
        let (at, phrase) = self.find(phrases)?;
        let is_denied = self.tokens[..at].iter().any(|token| token.is_any(&NEGATIONS) || token.is_any(&["whether"]));
        (!is_denied).then_some(phrase)
    }

    pub fn is_negated(&self) -> bool {
        self.tokens.iter().any(|token| token.is_any(&NEGATIONS))
    }

    pub fn clauses(&self) -> impl Iterator<Item = &[Token<'a>]> {
        self.tokens.split(|token| matches!(token, Token::Pause) || token.is_any(&JOINTS))
    }

    pub fn facts(&self) -> impl Iterator<Item = &'a Fact> {
        self.tokens.iter().filter_map(Token::fact)
    }
}

pub fn sentences<'a>(pieces: &[Piece<'a>]) -> Vec<Sentence<'a>> {
    let (mut done, mut open) = (Vec::new(), Sentence::default());
    for piece in pieces {
        let text = match piece {
            Piece::Free(text) => text,
            Piece::Fact { fact, .. } => {
                open.tokens.push(Token::Fact(fact));
                continue;
            }
        };
        for run in text.split_inclusive(|letter: char| !letter.is_alphabetic()) {
            let word = run.trim_end_matches(|letter: char| !letter.is_alphabetic());
            if !word.is_empty() {
                open.tokens.push(Token::Word(word.to_lowercase()));
            }
            match &run[word.len()..] {
                "." | "!" | "?" => done.push(std::mem::take(&mut open)),
                "," | ";" | ":" | "(" | ")" | "–" | "—" => open.tokens.push(Token::Pause),
                _ => {}
            }
        }
    }
    done.push(open);
    done
}
