//! No number may reach the report except through a reference.

use assay_agent::check_no_number;

use crate::evidence::{Piece, Unit};

pub fn check(pieces: &[Piece]) -> Result<(), String> {
    for piece in pieces {
        if let Piece::Free(text) = piece {
            check_no_number(text)?;
        }
    }
    check_joins(pieces)
}

/// `{a}.{b}`, `-{a}` and `{a}k` would each show a number that the evidence does not hold.
fn check_joins(pieces: &[Piece]) -> Result<(), String> {
    for (at, piece) in pieces.iter().enumerate() {
        let (Piece::Fact { fact, .. }, Some([Piece::Free(before), _, Piece::Free(after)])) =
            (piece, pieces.get(at.saturating_sub(1)..at + 2))
        else {
            continue;
        };
        let is_number = fact.value.unit != Unit::Words;
        let opens = before.is_empty() || before.ends_with([' ', '(', '"', '“', '‘']);
        let closes = !after.starts_with(|letter: char| letter.is_alphabetic());
        let runs_on = match pieces.get(at + 2) {
            Some(Piece::Fact { fact: next, .. }) => {
                !after.contains(' ') || after.trim().is_empty() && is_number && next.value.unit != Unit::Words
            }
            _ => false,
        };
        if !opens || !closes || runs_on {
            let key = &fact.key;
            return Err(format!("{{{key}}} is joined to what is next to it; set each reference apart with words"));
        }
    }
    Ok(())
}
