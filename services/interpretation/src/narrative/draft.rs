//! A language model's text, sentence by sentence, with what the gate and the editor made of each.

use std::fmt;

use super::{FindingText, MAX_STEPS, Narrative};
use crate::evidence::Evidence;
use crate::gate::{Gate, Place, Resolver};
use crate::story::Story;

/// Of one place. More than this cannot be within its limit on words.
const MOST_SENTENCES: usize = 12;
/// A sentence that starts so would mean something else once the one before it is gone.
#[rustfmt::skip]
const LEANING: &[&str] = &[
    "it", "its", "that", "this", "they", "their", "these", "those", "such", "but", "and", "so", "yet", "also", "then",
    "there", "here", "both", "however", "otherwise", "of them", "of these", "of those", "among them", "among these",
    "by contrast", "in contrast", "the rest", "the same", "the other", "the others", "the gap",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Headline,
    Summary,
    Step(usize),
    Claim(usize),
    Text(usize),
}

impl Slot {
    fn place<'a>(self, story: &'a Story<'a>) -> Place<'a> {
        match self {
            Self::Headline => Place::Headline,
            Self::Summary => Place::Summary,
            Self::Step(_) => Place::Step,
            Self::Claim(at) => Place::Claim(&story.shown[at]),
            Self::Text(at) => Place::Finding(&story.shown[at]),
        }
    }

    fn is_heading(self) -> bool {
        matches!(self, Self::Headline | Self::Claim(_))
    }

    pub fn is_answer(self) -> bool {
        matches!(self, Self::Headline | Self::Summary)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Headline => formatter.write_str("headline"),
            Self::Summary => formatter.write_str("summary"),
            Self::Step(at) => write!(formatter, "next step {}", at + 1),
            Self::Claim(at) => write!(formatter, "claim of finding {}", at + 1),
            Self::Text(at) => write!(formatter, "text of finding {}", at + 1),
        }
    }
}

#[derive(Clone)]
pub struct Line {
    pub slot: Slot,
    pub written: String,
    /// The same with plain references only.
    pub template: String,
    pub fault: Option<String>,
    /// It came with the latest reply. One that passed an earlier round is not judged again.
    pub is_new: bool,
    /// A sentence that had passed, and comes back if this one fails.
    earlier: Option<Box<Line>>,
}

impl Line {
    fn new(slot: Slot, written: &str) -> Self {
        let written = match written.trim_end_matches(['"', '”', '’', ')']) {
            _ if slot.is_heading() => written.trim_end_matches('.').to_owned(),
            text if text.is_empty() || text.ends_with(['.', '!', '?']) => written.to_owned(),
            _ => format!("{written}."),
        };
        Self { slot, written, template: String::new(), fault: None, is_new: true, earlier: None }
    }

    pub fn passes(&self) -> bool {
        self.fault.is_none()
    }

    pub fn fail(&mut self, reason: String) {
        match self.earlier.take() {
            Some(earlier) => *self = *earlier,
            None => self.fault = Some(reason),
        }
    }

    fn leans_back(&self) -> bool {
        let start = self.written.to_lowercase();
        LEANING.iter().any(|word| start.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_alphabetic)))
    }
}

pub struct Draft<'a> {
    story: &'a Story<'a>,
    resolver: Resolver,
    /// A model knows each by its position, from 1.
    pub lines: Vec<Line>,
}

/// What would be printed.
pub struct Assembled {
    pub narrative: Narrative,
    /// The places that hold the playbook's text.
    pub filled: Vec<String>,
    /// Why each sentence that is not printed was left out.
    pub dropped: Vec<String>,
    pub holds_own_words: bool,
}

fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

impl<'a> Draft<'a> {
    /// A text that is missing becomes an empty sentence, which fails, and so is asked for.
    pub fn new(narrative: &Narrative, story: &'a Story<'a>, evidence: &mut Evidence) -> Self {
        let mut texts =
            vec![(Slot::Headline, narrative.headline.as_str()), (Slot::Summary, narrative.summary.as_str())];
        for at in 0..narrative.next_steps.len().clamp(1, MAX_STEPS) {
            texts.push((Slot::Step(at), narrative.next_steps.get(at).map_or("", String::as_str)));
        }
        for at in 0..story.shown.len() {
            let finding = narrative.findings.get(at);
            texts.push((Slot::Claim(at), finding.map_or("", |finding| finding.claim.as_str())));
            texts.push((Slot::Text(at), finding.map_or("", |finding| finding.text.as_str())));
        }
        let mut draft = Self { story, resolver: Resolver::new(story, evidence), lines: Vec::new() };
        for (slot, text) in texts {
            let text = single_spaced(text);
            let sentences = if slot.is_heading() { vec![text] } else { draft.resolver.sentences(&text, evidence) };
            draft.lines.extend(sentences.iter().take(MOST_SENTENCES).map(|sentence| Line::new(slot, sentence)));
        }
        draft.judge(evidence);
        draft
    }

    /// Takes a replacement for each sentence that failed, and with `opens_answer` for those of the answer too.
    pub fn mend(&mut self, replacements: &[(usize, &str)], opens_answer: bool, evidence: &mut Evidence) {
        for (line, number) in self.lines.iter_mut().zip(1..) {
            line.is_new = false;
            let Some((_, text)) = replacements.iter().find(|(own, _)| *own == number) else { continue };
            let new = Line::new(line.slot, &single_spaced(text));
            if !line.passes() {
                *line = new;
            } else if opens_answer && line.slot.is_answer() && new.written != line.written {
                *line = Line { earlier: Some(Box::new(line.clone())), ..new };
            }
        }
        self.judge(evidence);
    }

    fn judge(&mut self, evidence: &mut Evidence) {
        let story = self.story;
        for line in self.lines.iter_mut().filter(|line| line.is_new) {
            let passed = self.resolver.resolve(&line.written, evidence).and_then(|template| {
                Gate { story, evidence }.check_part(&template, line.slot.place(story)).map(|()| template)
            });
            match passed {
                Ok(template) => line.template = template,
                Err(reason) => line.fail(reason),
            }
        }
        // A place that fails only as a whole, as by its length, loses sentences from its end.
        let gate = Gate { story, evidence };
        for lines in self.lines.chunk_by_mut(|one, next| one.slot == next.slot) {
            let (place, is_whole) = (lines[0].slot.place(story), lines.iter().all(Line::passes));
            while is_whole
                && let Err(reason) = gate.check(&joined(lines.iter().filter(|line| line.passes())), place)
                && let Some(last) = lines.iter_mut().rfind(|line| line.is_new && line.passes())
            {
                last.fail(reason);
            }
        }
    }

    /// The sentences that passed, and `playbook`'s text in each place that the report needs and they leave empty.
    pub fn assemble(&self, playbook: &Narrative, evidence: &Evidence) -> Assembled {
        let (gate, mut dropped) = (Gate { story: self.story, evidence }, Vec::new());
        let mut texts: Vec<(Slot, String)> = Vec::new();
        for lines in self.lines.chunk_by(|one, next| one.slot == next.slot) {
            let (slot, mut kept, mut follows_a_gap) = (lines[0].slot, Vec::new(), false);
            // The rest of a step only gives the grounds for its first sentence.
            let has_no_action = matches!(slot, Slot::Step(_)) && !lines[0].passes();
            for line in lines {
                let is_orphaned = has_no_action || follows_a_gap && line.leans_back();
                let fault = line.fault.as_deref().or(is_orphaned.then_some("it leans on a sentence that was dropped"));
                follows_a_gap = fault.is_some();
                match fault {
                    Some(reason) => dropped.push(format!("{slot}: {reason}")),
                    None => kept.push(line),
                }
            }
            let text = joined(kept.iter().copied());
            match gate.check(&text, slot.place(self.story)) {
                Ok(_) => texts.push((slot, text)),
                Err(reason) => dropped.extend(kept.iter().map(|_| format!("{slot}: {reason}"))),
            }
        }

        let mut filled = Vec::new();
        let mut or_playbook = |slot: Slot, fallback: &String| match texts.iter().find(|(own, _)| *own == slot) {
            Some((_, text)) => text.clone(),
            None => {
                filled.push(slot.to_string());
                fallback.clone()
            }
        };
        let headline = or_playbook(Slot::Headline, &playbook.headline);
        let summary = or_playbook(Slot::Summary, &playbook.summary);
        let findings = Vec::from_iter(playbook.findings.iter().enumerate().map(|(at, fallback)| FindingText {
            claim: or_playbook(Slot::Claim(at), &fallback.claim),
            text: or_playbook(Slot::Text(at), &fallback.text),
        }));
        let steps = texts.iter().filter(|(slot, _)| matches!(slot, Slot::Step(_)));
        let mut next_steps = Vec::from_iter(steps.map(|(_, text)| text.clone()));
        if next_steps.is_empty() {
            filled.push("next steps".to_owned());
            next_steps.clone_from(&playbook.next_steps);
        }
        let narrative = Narrative { headline, summary, next_steps, findings };
        Assembled { narrative, filled, dropped, holds_own_words: !texts.is_empty() }
    }
}

fn joined<'l>(lines: impl Iterator<Item = &'l Line>) -> String {
    Vec::from_iter(lines.map(|line| line.template.as_str())).join(" ")
}
