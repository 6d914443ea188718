//! Makes every number in a document a link, and builds the appendix that they lead to.
//!
//! A fact gets an entry of its own. Any other number shares the entry of its chart, its table, its caveat or its part.

use std::collections::BTreeSet;
use std::mem;

use assay_contracts::caveat::Caveat;
use assay_contracts::feedback::FeedbackKind;
use assay_contracts::stage::Stage;

use super::numerals::{Numerals, Token, has_digit};
use super::{Evidence, Origin, Unit};
use crate::caveats;
use crate::document::{Appendix, Block, Document, Entry, Figure, Link, Part, Span, Table, Text};
use crate::format::{count, exact};
use crate::sources::Sources;

/// A shorter text could be part of a statement by accident.
const SHORTEST_QUOTATION: usize = 20;

/// What some numbers share. Its entry is made when the first of them is met.
#[derive(Clone)]
struct Topic {
    id: String,
    label: String,
    origin: Origin,
    rows: Option<u64>,
}

struct Linker<'a> {
    sources: &'a Sources,
    evidence: &'a Evidence,
    numerals: Numerals<'a>,
    /// The facts that are words, in lowercase: the digits of a label are not linked.
    labels: BTreeSet<String>,
    /// Sentences of earlier stages, which keep their topic wherever they are quoted.
    statements: Vec<(&'a str, Topic)>,
    appendix: Appendix,
    origins: Vec<Origin>,
    ids: usize,
    has_stop: bool,
}

pub fn link(document: &mut Document, sources: &Sources, evidence: &Evidence, caveats: &[Caveat]) {
    let words = evidence.facts.iter().filter(|fact| fact.value.unit == Unit::Words);
    let mut linker = Linker {
        sources,
        evidence,
        numerals: Numerals::new(sources.names()),
        labels: words.map(|fact| fact.value.text.to_lowercase()).collect(),
        statements: Vec::new(),
        appendix: Appendix::default(),
        origins: Vec::new(),
        ids: 0,
        has_stop: false,
    };
    for caveat in caveats {
        let label = format!("A caveat: {}", caveats::title(caveat.kind).to_lowercase());
        let topic = linker.topic(label, Origin::of_caveat(caveat, sources));
        linker.statements.push((&caveat.text, topic));
    }
    for feedback in sources.feedback.iter().filter(|feedback| feedback.kind != FeedbackKind::ChangesRequested) {
        let topic = linker.topic("Why a check sent the run back".into(), Origin::Gates);
        linker.statements.push((&feedback.evidence, topic));
    }
    linker.document(document);
    document.appendix = linker.appendix;
}

impl Linker<'_> {
    fn document(&mut self, document: &mut Document) {
        let origin = Origin::of_stage(Stage::Model, self.sources.plan.task);
        let answer = self.topic("The answer".into(), origin);
        for text in [&mut document.headline, &mut document.subject, &mut document.summary] {
            self.prose(text, &answer);
        }
        document.first_screen.iter_mut().for_each(|part| self.part(part, "The answer", origin));
        document.lead_chart.iter_mut().for_each(|figure| self.figure(figure));
        for section in &mut document.sections {
            section.parts.iter_mut().for_each(|part| self.part(part, section.title, section.origin));
        }
    }

    fn part(&mut self, part: &mut Part, section: &str, origin: Origin) {
        let label = part.heading.as_ref().map_or_else(|| section.to_owned(), Text::plain);
        let topic = self.topic(label, part.origin.unwrap_or(origin));
        self.has_stop = false;
        part.heading.iter_mut().for_each(|heading| self.prose(heading, &topic));
        for block in &mut part.blocks {
            match block {
                Block::Paragraph(text) | Block::Note(text) | Block::Warning(text) | Block::Signature(text) => {
                    self.prose(text, &topic);
                }
                Block::Steps(items) | Block::Bullets(items) => {
                    items.iter_mut().for_each(|item| self.prose(item, &topic));
                }
                Block::Table(table) => {
                    let own = self.topic(format!("Table: {}", topic.label), topic.origin);
                    self.table(table, &own);
                    self.mark_place(table.rows.iter_mut().flat_map(|row| &mut row.cells));
                }
                Block::Cards(cards) => {
                    for card in cards.iter_mut() {
                        self.text(&mut card.summary, &topic, None, &card.name);
                        card.levels.iter_mut().for_each(|(_, rows, _)| self.text(rows, &topic, None, ""));
                    }
                    self.mark_place(cards.iter_mut().map(|card| &mut card.summary));
                }
                Block::Code { .. } => {}
            }
        }
        part.figure.iter_mut().for_each(|figure| self.figure(figure));
    }

    fn figure(&mut self, figure: &mut Figure) {
        let label = format!("Chart: {}", figure.title.plain());
        let topic = Topic { id: figure.entry.clone(), label, origin: figure.origin, rows: figure.rows };
        figure.place = self.id('c');
        self.entry(&topic).places.push(figure.place.clone());
        self.has_stop = false;
        self.prose(&mut figure.title, &topic);
        self.table(&mut figure.table, &topic);
    }

    fn table(&mut self, table: &mut Table, topic: &Topic) {
        for row in &mut table.rows {
            let name = row.cells.first().map(Text::plain).unwrap_or_default();
            for (cell, column) in row.cells.iter_mut().zip(&table.columns) {
                self.text(cell, topic, row.rests_on, &format!("{name}, {}", column.title));
            }
        }
    }

    /// The appendix links back to every fact in a sentence, and to the first of its other numbers.
    fn prose(&mut self, text: &mut Text, topic: &Topic) {
        self.text(text, topic, None, "");
        let mut marked = BTreeSet::new();
        for link in links(text) {
            if marked.insert(link.entry.clone()) {
                self.mark(link);
            }
        }
    }

    fn mark_place<'t>(&mut self, texts: impl Iterator<Item = &'t mut Text>) {
        texts.flat_map(links).take(1).for_each(|link| self.mark(link));
    }

    fn mark(&mut self, link: &mut Link) {
        let place = self.id('c');
        let entries = self.appendix.entries.iter_mut().filter(|entry| entry.id == link.entry);
        entries.for_each(|entry| entry.places.push(place.clone()));
        link.place = Some(place);
    }

    /// `about` names a rounded number in its entry.
    fn text(&mut self, text: &mut Text, topic: &Topic, rows: Option<u64>, about: &str) {
        for span in mem::take(&mut text.0) {
            match span {
                Span::Number { text: shown, label, anchor } => {
                    let link = self.fact(shown, label, anchor);
                    text.0.push(self.span(link));
                }
                Span::Rounded { text: shown, exact: numbers } => {
                    let (value, name) = (exact(&numbers), if about.is_empty() { &shown } else { about });
                    let (line, lines) = (format!("{name}: {value}"), &mut self.entry(topic).lines);
                    if !lines.contains(&line) {
                        lines.push(line);
                    }
                    let link = Link { exact: Some(value), ..self.shared(shown, topic, rows) };
                    text.0.push(self.span(link));
                }
                Span::Plain(words) if has_digit(&words) => text.0.extend(self.sentence(&words, topic, rows)),
                Span::Strong(words) if has_digit(&words) => {
                    text.0.push(Span::StrongText(Text(self.sentence(&words, topic, rows))));
                }
                other => text.0.push(other),
            }
        }
    }

    fn sentence(&mut self, words: &str, topic: &Topic, rows: Option<u64>) -> Vec<Span> {
        if self.labels.contains(&words.to_lowercase()) && words.parse::<f64>().is_err() {
            return vec![Span::Name(words.to_owned())];
        }
        let quoted = words.trim().trim_end_matches('.');
        let statement =
            self.statements.iter().find(|(whole, _)| quoted.len() >= SHORTEST_QUOTATION && whole.contains(quoted));
        let topic = statement.map_or(topic, |(_, topic)| topic).clone();
        let pieces = self.numerals.split(words).into_iter();
        let span = |(token, piece): (Token, &str)| match token {
            Token::Words => Span::Plain(piece.to_owned()),
            Token::Name => Span::Name(piece.to_owned()),
            Token::Number => {
                let link = self.shared(piece.to_owned(), &topic, rows);
                self.span(link)
            }
        };
        pieces.map(span).collect()
    }

    fn fact(&mut self, text: String, label: String, anchor: usize) -> Link {
        let fact = &self.evidence.facts[anchor];
        let origin = Origin::of_fact(fact, self.sources);
        let topic = Topic { id: format!("e{anchor}"), label, origin, rows: Some(fact.rows) };
        self.entry(&topic).value = Some(exact(&fact.value.numbers));
        Link { text, entry: topic.id, is_fact: true, ..Link::default() }
    }

    fn shared(&mut self, text: String, topic: &Topic, rows: Option<u64>) -> Link {
        Link { text, entry: self.entry(topic).id.clone(), rows: rows.map(count), ..Link::default() }
    }

    fn span(&mut self, link: Link) -> Span {
        Span::Link(Link { is_stop: !mem::replace(&mut self.has_stop, true), ..link })
    }

    fn topic(&mut self, label: String, origin: Origin) -> Topic {
        Topic { id: self.id('t'), label, origin, rows: None }
    }

    fn id(&mut self, kind: char) -> String {
        self.ids += 1;
        format!("{kind}{}", self.ids)
    }

    fn entry(&mut self, topic: &Topic) -> &mut Entry {
        let Appendix { entries, sources } = &mut self.appendix;
        let at = entries.iter().position(|entry| entry.id == topic.id).unwrap_or_else(|| {
            let source = self.origins.iter().position(|origin| *origin == topic.origin).unwrap_or_else(|| {
                self.origins.push(topic.origin);
                sources.push(topic.origin.source(self.sources));
                sources.len() - 1
            });
            let rows = count(topic.rows.unwrap_or_else(|| topic.origin.rows(self.sources)));
            let (id, label) = (topic.id.clone(), topic.label.clone());
            entries.push(Entry { id, label, value: None, lines: Vec::new(), rows, source, places: Vec::new() });
            entries.len() - 1
        });
        &mut entries[at]
    }
}

fn links(text: &mut Text) -> impl Iterator<Item = &mut Link> {
    let spans = text.0.iter_mut().flat_map(|span| match span {
        Span::StrongText(text) => text.0.as_mut_slice(),
        other => std::slice::from_mut(other),
    });
    spans.filter_map(|span| if let Span::Link(link) = span { Some(link) } else { None })
}
