//! The report as every page sees it. All text in it is plain: escaping belongs to the renderers.

mod appendix;
mod table;
mod text;

use serde_json::Value;

pub use appendix::{Appendix, Entry, Listing, Source};
pub use table::{Heading, Row, Table};
pub use text::{Link, Span, Text};

use crate::evidence::Origin;

pub struct Document {
    /// The file, its size and what is being predicted.
    pub subject: Text,
    pub goal: String,
    pub headline: Text,
    /// The answer, trust and next steps, beside `lead_chart`.
    pub summary: Text,
    pub first_screen: Vec<Part>,
    pub lead_chart: Option<Figure>,
    pub sections: Vec<Section>,
    /// Empty until the numbers have been linked.
    pub appendix: Appendix,
}

pub struct Section {
    pub id: &'static str,
    pub title: &'static str,
    pub collapsed: bool,
    /// Where its numbers come from, unless a fact, a caveat, a part or a figure says otherwise.
    pub origin: Origin,
    pub parts: Vec<Part>,
}

#[derive(Default)]
pub struct Part {
    pub heading: Option<Text>,
    pub badge: Option<&'static str>,
    pub blocks: Vec<Block>,
    pub figure: Option<Figure>,
    pub origin: Option<Origin>,
}

pub enum Block {
    Paragraph(Text),
    /// Small print.
    Note(Text),
    Warning(Text),
    Steps(Vec<Text>),
    Bullets(Vec<Text>),
    Table(Table),
    Cards(Vec<Card>),
    /// Collapsed under its title.
    Code {
        title: &'static str,
        source: String,
    },
    /// Small print that starts with the signature's slot.
    Signature(Text),
}

/// One column of the table, at a glance.
pub struct Card {
    pub name: String,
    /// Its type and role.
    pub kind: String,
    pub alerts: Vec<Alert>,
    pub summary: Text,
    /// The commonest values: a label, a count, and a whole percentage for the bar.
    pub levels: Vec<(String, Text, u64)>,
}

pub struct Alert {
    pub title: &'static str,
    pub is_grave: bool,
}

#[derive(Clone)]
pub struct Figure {
    /// The chart's one message.
    pub title: Text,
    /// How to read the marks.
    pub key: &'static str,
    /// The text alternative, which also stands in when there is no drawing.
    pub table: Table,
    pub spec: Value,
    pub svg: Option<String>,
    pub origin: Origin,
    /// The rows that it rests on, if they are not all that its origin read.
    pub rows: Option<u64>,
    /// The id of its [`Entry`], which the drawing's marks link to.
    pub entry: String,
    /// Its own id in the page, for the way back.
    pub place: String,
}

impl Section {
    pub fn new(id: &'static str, title: &'static str, origin: Origin, parts: Vec<Part>) -> Self {
        Self { id, title, collapsed: false, origin, parts }
    }

    pub fn collapsed(self) -> Self {
        Self { collapsed: true, ..self }
    }
}

impl Part {
    pub fn titled(heading: impl Into<Text>, blocks: Vec<Block>) -> Self {
        Self { heading: Some(heading.into()), blocks, ..Self::default() }
    }

    pub fn untitled(blocks: Vec<Block>) -> Self {
        Self { blocks, ..Self::default() }
    }

    pub fn beside(self, figure: Option<&Figure>) -> Self {
        Self { figure: figure.cloned(), ..self }
    }

    pub fn traced_to(self, origin: Origin) -> Self {
        Self { origin: Some(origin), ..self }
    }
}

impl Figure {
    pub fn new(origin: Origin, title: impl Into<Text>, key: &'static str, table: Table, spec: Value) -> Self {
        let (entry, place) = Default::default();
        Self { title: title.into(), key, table, spec, svg: None, origin, rows: None, entry, place }
    }

    pub fn resting_on(self, rows: u64) -> Self {
        Self { rows: Some(rows), ..self }
    }
}
