//! Prose with references such as `{finding.1.highest.rate}`, and filling them in.

use std::fmt;

use super::{Evidence, Fact, Unit};
use crate::document::{Span, Text};
use crate::format::capitalised;

#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Free(&'a str),
    Fact { fact: &'a Fact, anchor: usize },
}

#[derive(Debug, PartialEq)]
pub enum TemplateError {
    StrayBrace,
    Dangling(String),
}

impl fmt::Display for TemplateError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StrayBrace => formatter.write_str("a brace is not part of a reference; write references as {key}"),
            Self::Dangling(key) => write!(formatter, "{{{key}}} is not in the evidence; copy a key exactly from it"),
        }
    }
}

impl std::error::Error for TemplateError {}

impl Evidence {
    /// Free text and facts alternate, starting and ending with free text, which may be empty.
    pub fn parse<'a>(&'a self, template: &'a str) -> Result<Vec<Piece<'a>>, TemplateError> {
        let free =
            |text: &'a str| if text.contains('}') { Err(TemplateError::StrayBrace) } else { Ok(Piece::Free(text)) };
        let mut parts = template.split('{');
        let mut pieces = vec![free(parts.next().unwrap_or_default())?];
        for part in parts {
            let (key, after) = part.split_once('}').ok_or(TemplateError::StrayBrace)?;
            let anchor = self.facts.iter().position(|fact| fact.key == key);
            let anchor = anchor.ok_or_else(|| TemplateError::Dangling(key.to_owned()))?;
            pieces.extend([Piece::Fact { fact: &self.facts[anchor], anchor }, free(after)?]);
        }
        Ok(pieces)
    }

    /// A fact's text is never parsed again, so braces in a user's names stay text.
    pub fn fill(&self, template: &str) -> Result<Text, TemplateError> {
        let mut spans = Vec::new();
        let mut starts_sentence = true;
        for piece in self.parse(template.trim())? {
            match piece {
                Piece::Free("") => continue,
                Piece::Free(text) => spans.push(Span::Plain(text.to_owned())),
                Piece::Fact { fact, .. } if fact.value.unit == Unit::Words => {
                    let text = &fact.value.text;
                    spans.push(Span::Plain(if starts_sentence { capitalised(text) } else { text.clone() }));
                }
                Piece::Fact { fact, anchor } => {
                    spans.push(Span::Number { text: fact.value.text.clone(), label: fact.label.clone(), anchor });
                }
            }
            starts_sentence = matches!(piece, Piece::Free(text) if text.ends_with(". "));
        }
        Ok(Text(spans))
    }
}
