//! Personal data: finding it, in whole cells and inside free text, and replacing it with tokens. Detection can miss.

mod checksums;
mod identifiers;
mod mask;
mod mentions;
mod names;
mod signs;

pub use identifiers::personal_identifiers;
pub use mask::Tokens;
pub use signs::holds_personal_data;
pub(crate) use signs::{SHORTEST_NUMBER, Signs};

/// Whether `list`, of words separated by spaces, has `word`.
fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}
