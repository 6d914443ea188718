//! The pages. Each holds the signature's slot once, and escapes `<` in all other text so that none can forge it.

mod html;
mod markdown;

pub use html::html;
pub use markdown::markdown;
