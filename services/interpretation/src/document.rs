//! The report as both pages see it. All text in it is plain: escaping belongs to the renderers.

use serde_json::Value;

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
    pub evidence: Vec<EvidenceRow>,
}

pub struct Section {
    pub id: &'static str,
    pub title: &'static str,
    pub collapsed: bool,
    pub parts: Vec<Part>,
}

#[derive(Default)]
pub struct Part {
    pub heading: Option<Text>,
    pub badge: Option<&'static str>,
    pub blocks: Vec<Block>,
    pub figure: Option<Figure>,
}

pub enum Block {
    Paragraph(Text),
    /// Small print.
    Note(Text),
    Warning(Text),
    Steps(Vec<Text>),
    Bullets(Vec<Text>),
    Table(Table),
    Code(String),
    /// Small print that starts with the signature's slot.
    Signature(Text),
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
}

#[derive(Clone)]
pub struct Table {
    pub columns: Vec<Heading>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone)]
pub struct Heading {
    pub title: String,
    pub numeric: bool,
}

pub struct EvidenceRow {
    pub anchor: usize,
    pub label: String,
    pub value: String,
    pub rows: String,
    pub artifact: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(pub Vec<Span>);

#[derive(Clone, Debug, PartialEq)]
pub enum Span {
    Plain(String),
    Strong(String),
    /// Something to type.
    Command(String),
    /// Links to the [`EvidenceRow`] with this anchor.
    Number {
        text: String,
        label: String,
        anchor: usize,
    },
}

impl Text {
    pub fn strong(text: impl Into<String>) -> Self {
        Self(vec![Span::Strong(text.into())])
    }

    /// Appends after a space.
    pub fn and(mut self, next: impl Into<Text>) -> Self {
        let next = next.into();
        if !self.0.is_empty() && !next.0.is_empty() {
            self.0.push(Span::Plain(" ".to_owned()));
        }
        self.0.extend(next.0);
        self
    }

    pub fn plain(&self) -> String {
        let spans = self
            .0
            .iter()
            .map(|(Span::Plain(text) | Span::Strong(text) | Span::Command(text) | Span::Number { text, .. })| text);
        spans.map(|text| text.replace('\u{2060}', "")).collect()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(vec![Span::Plain(text)])
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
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
}

impl Heading {
    pub fn text(title: impl Into<String>) -> Self {
        Self { title: title.into(), numeric: false }
    }

    pub fn number(title: impl Into<String>) -> Self {
        Self { title: title.into(), numeric: true }
    }
}

impl Table {
    pub fn new<const N: usize>(columns: [Heading; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        Self { columns: columns.into(), rows: rows.into_iter().map(Vec::from).collect() }
    }
}

impl Document {
    /// The anchors that the document's numbers link to.
    pub fn cited(&self) -> std::collections::BTreeSet<usize> {
        let mut texts = vec![&self.subject, &self.headline, &self.summary];
        texts.extend(self.lead_chart.iter().map(|figure| &figure.title));
        for part in self.first_screen.iter().chain(self.sections.iter().flat_map(|section| &section.parts)) {
            texts.extend(part.heading.iter().chain(part.figure.iter().map(|figure| &figure.title)));
            for block in &part.blocks {
                match block {
                    Block::Paragraph(text) | Block::Note(text) | Block::Warning(text) | Block::Signature(text) => {
                        texts.push(text);
                    }
                    Block::Steps(items) | Block::Bullets(items) => texts.extend(items),
                    Block::Table(_) | Block::Code(_) => {}
                }
            }
        }
        let anchor = |span: &Span| if let Span::Number { anchor, .. } = span { Some(*anchor) } else { None };
        texts.into_iter().flat_map(|text| &text.0).filter_map(anchor).collect()
    }
}
