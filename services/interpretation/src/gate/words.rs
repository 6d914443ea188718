//! A template as sentences of clauses of words, which is all the grammar that the heuristics know.

use super::formula;
use crate::evidence::{Fact, Piece};

/// Words that begin a new clause.
pub const JOINTS: [&str; 8] = ["against", "but", "compared", "than", "though", "versus", "whereas", "while"];

#[derive(Clone)]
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

    pub fn text(&self) -> String {
        text_of(&self.tokens)
    }

    pub fn clauses(&self) -> impl Iterator<Item = &[Token<'a>]> {
        self.tokens.split(|token| matches!(token, Token::Pause) || token.is_any(&JOINTS))
    }

    pub fn facts(&self) -> impl Iterator<Item = &'a Fact> {
        self.tokens.iter().filter_map(Token::fact)
    }

    /// The keys that it cites, itself or through a formula.
    pub fn grounds(&self) -> impl Iterator<Item = &'a str> {
        self.facts().flat_map(formula::grounds)
    }
}

/// The writer's own words, with "it" for each reference.
pub fn text_of(tokens: &[Token]) -> String {
    let words = tokens.iter().map(|token| match token {
        Token::Word(word) => word.as_str(),
        Token::Fact(_) => "it",
        Token::Pause => ",",
    });
    Vec::from_iter(words).join(" ")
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
        let mut rest = *text;
        for run in text.split_inclusive(|letter: char| !letter.is_alphabetic()) {
            rest = &rest[run.len()..];
            let word = run.trim_end_matches(|letter: char| !letter.is_alphabetic());
            if !word.is_empty() {
                open.tokens.push(Token::Word(word.to_lowercase()));
            }
            match &run[word.len()..] {
                // As in a file's name.
                "." if rest.starts_with(char::is_alphabetic) => open.tokens.push(Token::Pause),
                "." | "!" | "?" => done.push(std::mem::take(&mut open)),
                "," | ";" | ":" | "(" | ")" | "–" | "—" => open.tokens.push(Token::Pause),
                "-" if word.is_empty() => open.tokens.push(Token::Pause),
                _ => {}
            }
        }
    }
    done.push(open);
    done.retain(|sentence| sentence.length() > 0);
    done
}
