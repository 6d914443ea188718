//! `report.html`: one file, which asks for nothing outside itself and runs only its own script.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use askama::Template;
use askama::filters::{Escaper, Html, HtmlSafe};
use assay_contracts::Digest;
use assay_contracts::report::SIGNATURE_SLOT;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::document::{Block, Document, Link, Span, Text};

const SCRIPT: &str = include_str!("../../templates/report.js");

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    document: &'a Document,
    signature: &'static str,
    script: &'static str,
    script_hash: String,
}

pub fn html(document: &Document) -> Result<String> {
    let script_hash = STANDARD.encode(hex::decode(Digest::of(SCRIPT).as_str())?);
    Ok(Page { document, signature: SIGNATURE_SLOT, script: SCRIPT, script_hash }.render()?)
}

struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Html.write_escaped_str(out, self.0)
    }
}

/// A text as markup.
struct Inline<'a>(&'a Text);

impl HtmlSafe for Inline<'_> {}

impl Text {
    fn markup(&self) -> Inline<'_> {
        Inline(self)
    }
}

impl Display for Inline<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0.0.iter().try_for_each(|span| match span {
            Span::Plain(text) | Span::Number { text, .. } | Span::Rounded { text, .. } => Escaped(text).fmt(out),
            Span::Strong(text) => write!(out, "<strong>{}</strong>", Escaped(text)),
            Span::StrongText(text) => write!(out, "<strong>{}</strong>", text.markup()),
            Span::Command(text) => write!(out, "<code>{}</code>", Escaped(text)),
            Span::Name(text) => write!(out, "<bdi>{}</bdi>", Escaped(text)),
            Span::Link(link) => anchor(out, link),
        })
    }
}

fn anchor(out: &mut Formatter<'_>, link: &Link) -> fmt::Result {
    write!(out, r##"<a class="fact" href="#{}""##, link.entry)?;
    for (name, value) in [("id", &link.place), ("data-exact", &link.exact), ("data-rows", &link.rows)] {
        value.iter().try_for_each(|value| write!(out, r#" {name}="{}""#, Escaped(value)))?;
    }
    write!(out, "{}>{}</a>", if link.is_stop { "" } else { r#" tabindex="-1""# }, Escaped(&link.text))
}
