//! A line of text, in spans that say what each piece is.

use crate::format;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(pub Vec<Span>);

#[derive(Clone, Debug, PartialEq)]
pub enum Span {
    Plain(String),
    Strong(String),
    /// Something to type, or a digest.
    Command(String),
    /// A name, a label or a date: its digits measure nothing.
    Name(String),
    /// The fact at this position in the evidence.
    Number {
        text: String,
        label: String,
        anchor: usize,
    },
    /// A number that is no named fact, with what it was rounded from.
    Rounded {
        text: String,
        exact: Vec<f64>,
    },
    /// What linking makes of every number.
    Link(Link),
    /// What linking makes of strong text that holds digits.
    StrongText(Text),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    pub text: String,
    /// The id of its entry in the appendix.
    pub entry: String,
    /// The entry is about this number alone, and not about a whole table or statement.
    pub is_fact: bool,
    /// Its own id, if the entry links back to it.
    pub place: Option<String>,
    /// At full precision, where the entry is about more than this number.
    pub exact: Option<String>,
    /// The rows that it rests on, where they are fewer than the entry's.
    pub rows: Option<String>,
    /// The Tab key stops at the first link of a part or a chart; the arrow keys reach the others.
    pub is_stop: bool,
}

impl Text {
    pub fn strong(text: impl Into<String>) -> Self {
        Self(vec![Span::Strong(text.into())])
    }

    pub fn name(text: impl Into<String>) -> Self {
        Self(vec![Span::Name(text.into())])
    }

    pub fn command(text: impl Into<String>) -> Self {
        Self(vec![Span::Command(text.into())])
    }

    pub fn number(value: f64, show: impl Fn(f64) -> String) -> Self {
        Self(vec![Span::Rounded { text: show(value), exact: vec![value] }])
    }

    pub fn interval(ends: [f64; 2], show: impl Fn(f64) -> String) -> Self {
        Self(vec![Span::Rounded { text: format::span(&show(ends[0]), &show(ends[1])), exact: ends.into() }])
    }

    /// Appends after a space.
    pub fn and(self, next: impl Into<Text>) -> Self {
        let next = next.into();
        if self.0.is_empty() || next.0.is_empty() { self.then(next) } else { self.then(" ").then(next) }
    }

    /// Appends with no space.
    pub fn then(mut self, next: impl Into<Text>) -> Self {
        self.0.extend(next.into().0);
        self
    }

    pub fn plain(&self) -> String {
        let words = |span: &Span| match span {
            Span::Plain(text)
            | Span::Strong(text)
            | Span::Command(text)
            | Span::Name(text)
            | Span::Number { text, .. }
            | Span::Rounded { text, .. }
            | Span::Link(Link { text, .. }) => text.replace('\u{2060}', ""),
            Span::StrongText(text) => text.plain(),
        };
        self.0.iter().map(words).collect()
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        let spans = self.0.iter().flat_map(|span| match span {
            Span::StrongText(text) => text.0.as_slice(),
            _ => std::slice::from_ref(span),
        });
        spans.filter_map(|span| if let Span::Link(link) = span { Some(link) } else { None })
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
