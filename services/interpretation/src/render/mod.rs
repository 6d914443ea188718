//! The two pages. Each holds the signature's slot once, and escapes `<` in all other text so that none can forge it.

mod markdown;

use askama::Template;
use assay_contracts::report::SIGNATURE_SLOT;

pub use markdown::markdown;

use crate::document::{Block, Document, Span};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    document: &'a Document,
    signature: &'static str,
}

pub fn html(document: &Document) -> askama::Result<String> {
    Page { document, signature: SIGNATURE_SLOT }.render()
}
