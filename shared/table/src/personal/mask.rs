//! Replaces personal values with numbered tokens, such as `[phone 3]`.

use std::collections::HashMap;
use std::ops::Range;

use assay_contracts::profile::Personal;

use super::mentions::{self, MOST_IN_A_CELL};
use super::names::word_spans;
use crate::{Column, Frame, Result, text_key};

/// The longest name, in words, that is looked for in free text.
const NAME_WORDS: usize = 4;

/// One dataset's tokens. Equal values get equal tokens, in any column, so masked rows still group and join.
#[derive(Debug, Default)]
pub struct Tokens {
    /// The token of each value, by its noun and its key.
    known: HashMap<(String, String), String>,
    issued: HashMap<String, u64>,
}

fn noun(kind: Personal) -> &'static str {
    match kind {
        Personal::Email => "e-mail",
        Personal::Phone => "phone",
        Personal::Name => "name",
        Personal::Address => "address",
        Personal::Card => "card",
        Personal::NationalId => "national id",
        Personal::Other => "private",
    }
}

fn key(kind: Personal, value: &str) -> (String, String) {
    let key = match kind {
        Personal::Phone | Personal::Card | Personal::NationalId => value.replace(|c: char| !c.is_alphanumeric(), ""),
        _ => text_key(value),
    };
    (noun(kind).to_owned(), key)
}

impl Tokens {
    fn token(&mut self, kind: Personal, value: &str) -> &str {
        self.known.entry(key(kind, value)).or_insert_with_key(|(noun, _)| {
            let number = self.issued.entry(noun.clone()).or_default();
            *number += 1;
            format!("[{noun} {number}]")
        })
    }

    /// Each cell becomes a token. Mask columns of names first: free text is then searched for those names too.
    pub fn mask_cells(&mut self, column: &Column, kind: Personal) -> Result<Column> {
        let masked = column.texts()?.into_iter().map(|cell| Some(self.token(kind, &cell?).to_owned()));
        Ok(masked.collect::<Vec<_>>().into())
    }

    /// Each mention becomes a token, and the words around it stay.
    pub fn mask_mentions(&mut self, column: &Column) -> Result<Column> {
        let masked = column.texts()?.into_iter().map(|cell| Some(self.mask_text(&cell?)));
        Ok(masked.collect::<Vec<_>>().into())
    }

    fn mask_text(&mut self, text: &str) -> String {
        // In a column that is known to mention people, a number with a slip in it is still someone's.
        let mut spans: Vec<_> = mentions::find(text).into_iter().map(|found| (found.span, found.kind)).collect();
        if spans.len() >= MOST_IN_A_CELL {
            return self.token(Personal::Other, text).to_owned();
        }
        spans.extend(self.known_names(text).into_iter().map(|span| (span, Personal::Name)));
        spans.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        let (mut masked, mut at) = (String::new(), 0);
        for (span, kind) in spans {
            if span.start >= at {
                masked += &text[at..span.start];
                masked += self.token(kind, &text[span.clone()]);
            }
            at = at.max(span.end);
        }
        masked + &text[at..]
    }

    /// A name of one word may also be an ordinary one, so it needs its capital.
    fn known_names(&self, text: &str) -> Vec<Range<usize>> {
        let words = if self.issued.contains_key(noun(Personal::Name)) { word_spans(text) } else { Vec::new() };
        let longest_from = |first: usize| {
            let shortest = usize::from(!text[words[first].clone()].starts_with(char::is_uppercase));
            let spans = words[first..].iter().take(NAME_WORDS).skip(shortest).map(|last| words[first].start..last.end);
            spans.rev().find(|span| self.known.contains_key(&key(Personal::Name, &text[span.clone()])))
        };
        (0..words.len()).filter_map(longest_from).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// The map as a table of `kind`, `value` and `token`. It holds personal data.
    pub fn to_frame(&self) -> Result<Frame> {
        let mut rows: Vec<[&str; 3]> =
            self.known.iter().map(|((noun, value), token)| [noun.as_str(), value, token]).collect();
        rows.sort_unstable();
        let column = |at: usize| rows.iter().map(|row| row[at]).collect::<Vec<_>>();
        Frame::new().with("kind", column(0))?.with("value", column(1))?.with("token", column(2))
    }

    pub fn from_frame(frame: &Frame) -> Result<Self> {
        let mut tokens = Self::default();
        let cells = |name| frame.texts(name).map(|cells| cells.into_iter().map(Option::unwrap_or_default));
        for ((noun, value), token) in cells("kind")?.zip(cells("value")?).zip(cells("token")?) {
            *tokens.issued.entry(noun.clone()).or_default() += 1;
            tokens.known.insert((noun, value), token);
        }
        Ok(tokens)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn texts(column: Result<Column>) -> Vec<String> {
        column.unwrap().texts().unwrap().into_iter().map(Option::unwrap_or_default).collect()
    }

    #[test]
    fn one_value_has_one_token_in_every_column_and_in_later_files() {
        let mut tokens = Tokens::default();
        let people = vec![Some("Tarn Okoro"), None, Some("Ode Quill"), Some("tarn  okoro")].into();
        assert_eq!(texts(tokens.mask_cells(&people, Personal::Name)), ["[name 1]", "", "[name 2]", "[name 1]"]);
        let notes = vec!["ode quill wants a call on 202-555-0142.", "(202) 555-0142 again", "fine"].into();
        let masked = ["[name 2] wants a call on [phone 1].", "[phone 1] again", "fine"];
        assert_eq!(texts(tokens.mask_mentions(&notes)), masked);

        let mut later = Tokens::from_frame(&tokens.to_frame().unwrap()).unwrap();
        let people = vec!["Bo Wren", "Ode Quill"].into();
        assert_eq!(texts(later.mask_cells(&people, Personal::Name)), ["[name 3]", "[name 2]"]);
    }

    #[test]
    fn a_cell_full_of_mentions_keeps_none() {
        let text = (0..500).map(|number| format!("p{number}@mail.example ")).collect::<String>();
        assert_eq!(Tokens::default().mask_text(&text), "[private 1]");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_surrounding_text_hides_an_address(before in "\\PC{0,30}", after in "\\PC{0,30}") {
            let masked = Tokens::default().mask_text(&format!("{before} zq7@planted.example {after}"));
            prop_assert!(!masked.contains("zq7") && !masked.contains("planted"), "{masked}");
        }
    }
}
