//! The writing loop: draft, gate, editor, and one chance to mend each sentence that failed.

use assay_agent::{Attempt, Message, StageError, Unanswered};
use assay_contracts::llm::Tier;
use assay_contracts::record::{Proposer, StepRecord};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::draft::{Draft, Line};
use super::editor::{self, Review};
use super::{Narrative, Prose, Writing, briefing};
use crate::evidence::Evidence;
use crate::story::Story;
use crate::{gate, playbook};

pub const PROMPT: &str = include_str!("../../prompts/narrative.md");
const NARRATIVE: &str = "narrative";
const EDITOR: &str = "editor";
/// A reply that is no narrative at all is asked for once more.
const FIRST_DRAFTS: u32 = 2;

pub struct Question {
    pub step: String,
    pub tier: Tier,
    pub prompt: &'static str,
    pub context: Value,
    pub task: Value,
}

/// Where questions go, and what is done is noted.
pub trait Desk: Sync {
    /// There is a model, and it may see the data's values, which the evidence holds.
    fn has_writer(&self) -> bool;

    fn put<T: JsonSchema + DeserializeOwned + Send>(
        &self,
        question: Question,
    ) -> impl Future<Output = Result<Result<T, Unanswered>, StageError>> + Send;

    fn note(&self, step: StepRecord);
}

impl Desk for Attempt {
    fn has_writer(&self) -> bool {
        self.spec.model.is_some() && self.shows_values()
    }

    async fn put<T: JsonSchema + DeserializeOwned + Send>(
        &self,
        Question { step, tier, prompt, context, task }: Question,
    ) -> Result<Result<T, Unanswered>, StageError> {
        self.progress(format!("asking the language model: {step}")).await;
        self.ask(&step, tier, prompt, &Message { context: &context, columns: &[], task }).await
    }

    fn note(&self, step: StepRecord) {
        self.record_step(step);
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Mends {
    /// One for each sentence that was rejected.
    replacements: Vec<Replacement>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Replacement {
    /// The sentence's number.
    sentence: usize,
    /// What to print in its place. Empty to withdraw it.
    text: String,
}

/// The model's sentences that passed, and the playbook's wherever the report would otherwise have a hole. The facts
/// of the printed formulas are added to `evidence`.
pub async fn write(desk: &impl Desk, story: &Story<'_>, evidence: &mut Evidence) -> Result<Prose, StageError> {
    let playbook = playbook::narrative(story, evidence);
    let context = if desk.has_writer() { briefing::context(story, evidence, &playbook) } else { Value::Null };
    let rounds = Rounds { desk, story, playbook, context };
    let (own, misses_goal) = if desk.has_writer() { rounds.by_model(evidence).await? } else { (None, false) };
    let (narrative, writer) = own.map_or((rounds.playbook.clone(), Proposer::Playbook), |own| (own, Proposer::Model));

    let findings = narrative.findings.iter().flat_map(|finding| [&finding.claim, &finding.text]);
    let printed = Vec::from_iter(
        [&narrative.headline, &narrative.summary].into_iter().chain(&narrative.next_steps).chain(findings),
    );
    evidence
        .facts
        .retain(|fact| !gate::is_added(fact) || printed.iter().any(|text| text.contains(&format!("{{{}}}", fact.key))));

    let prose = Writing { story, evidence }.check(&narrative, writer);
    rounds.note(NARRATIVE, writer, prose.as_ref().err().cloned());
    Ok(Prose { misses_goal, ..prose.map_err(StageError::Rejected)? })
}

struct Rounds<'a, D> {
    desk: &'a D,
    story: &'a Story<'a>,
    playbook: Narrative,
    context: Value,
}

impl<D: Desk> Rounds<'_, D> {
    /// The narrative, unless none of the model's sentences is left; and whether the editor finds the goal unanswered.
    async fn by_model(&self, evidence: &mut Evidence) -> Result<(Option<Narrative>, bool), StageError> {
        let Some(first) = self.first_draft().await? else { return Ok((None, false)) };
        let mut draft = Draft::new(&first, self.story, evidence);
        let (mut unanswered, was_read) = self.edit(1, &mut draft, evidence).await?;
        if unanswered.is_some() || !draft.lines.iter().all(Line::passes) {
            self.mend(&mut draft, unanswered.as_deref(), evidence).await?;
            let (again, _) = self.edit(2, &mut draft, evidence).await?;
            // The verdict on an answer stands until that answer changes.
            if draft.lines.iter().any(|line| line.slot.is_answer() && editor::awaits_review(line)) {
                unanswered = again;
            }
        }

        let page = draft.assemble(&self.playbook, evidence);
        if !page.holds_own_words {
            self.note(NARRATIVE, Proposer::Model, Some(page.dropped.join("\n")));
            return Ok((None, unanswered.is_some()));
        }
        if was_read {
            self.note(EDITOR, Proposer::Model, None);
        }
        for reason in page.dropped {
            self.note(&format!("{NARRATIVE}: dropped sentences"), Proposer::Model, Some(reason));
        }
        for place in page.filled {
            let step = format!("{NARRATIVE}: {place}");
            self.note(&step, Proposer::Model, Some("none of its sentences was left".to_owned()));
            self.note(&step, Proposer::Playbook, None);
        }
        Ok((Some(page.narrative), unanswered.is_some()))
    }

    async fn first_draft(&self) -> Result<Option<Narrative>, StageError> {
        let mut task = json!({"playbook_design": self.playbook});
        for number in 1..=FIRST_DRAFTS {
            match self.ask_writer(format!("design {number}"), task.clone()).await? {
                Ok(narrative) => return Ok(Some(narrative)),
                Err(Unanswered::Malformed(reason)) => task["rejected"] = json!({"reason": reason}),
                Err(Unanswered::Final(_)) => break,
            }
        }
        Ok(None)
    }

    /// What the editor finds unanswered, and whether it gave a usable reply. One that gives none objects to nothing.
    async fn edit(
        &self,
        round: u32,
        draft: &mut Draft<'_>,
        evidence: &Evidence,
    ) -> Result<(Option<String>, bool), StageError> {
        if !draft.lines.iter().any(editor::awaits_review) {
            return Ok((None, false));
        }
        let page = draft.assemble(&self.playbook, evidence).narrative;
        let question = editor::question(round, draft, &page, self.story, evidence);
        Ok(match self.desk.put::<Review>(question).await? {
            Ok(review) => (review.apply(draft), true),
            Err(Unanswered::Malformed(reason) | Unanswered::Final(reason)) => {
                self.note(EDITOR, Proposer::Model, Some(reason));
                (None, false)
            }
        })
    }

    async fn mend(
        &self,
        draft: &mut Draft<'_>,
        unanswered: Option<&str>,
        evidence: &mut Evidence,
    ) -> Result<(), StageError> {
        let numbered = || draft.lines.iter().zip(1..);
        let faults = numbered().filter_map(|(line, number): (_, usize)| {
            Some(format!("sentence {number} ({}): {}", line.slot, line.fault.as_ref()?))
        });
        let goal = unanswered.map(|part| format!("the editor finds the goal unanswered: {part}"));
        let reason = Vec::from_iter(goal.into_iter().chain(faults)).join("\n");
        self.note(NARRATIVE, Proposer::Model, Some(reason.clone()));

        // Only the places with something to mend, so that these are not cut to fit.
        let is_open = |line: &Line| !line.passes() || unanswered.is_some() && line.slot.is_answer();
        let sentences =
            numbered().filter(|(line, _)| draft.lines.iter().any(|other| other.slot == line.slot && is_open(other)));
        let sentences = Vec::from_iter(sentences.map(|(line, number)| {
            json!({"number": number, "place": line.slot.to_string(), "text": line.written, "kept": !is_open(line)})
        }));
        let task = json!({"rejected": {"reason": reason, "sentences": sentences}});
        let mends = self.ask_writer::<Mends>("mend".to_owned(), task).await?;
        let replacements = mends.map(|mends| mends.replacements).unwrap_or_default();
        let replacements = Vec::from_iter(replacements.iter().map(|one| (one.sentence, one.text.as_str())));
        draft.mend(&replacements, unanswered.is_some(), evidence);
        Ok(())
    }

    async fn ask_writer<T: JsonSchema + DeserializeOwned + Send>(
        &self,
        part: String,
        task: Value,
    ) -> Result<Result<T, Unanswered>, StageError> {
        let (step, context) = (format!("{NARRATIVE}: {part}"), self.context.clone());
        let reply = self.desk.put(Question { step, tier: Tier::Strong, prompt: PROMPT, context, task }).await?;
        if let Err(Unanswered::Malformed(reason) | Unanswered::Final(reason)) = &reply {
            self.note(NARRATIVE, Proposer::Model, Some(reason.clone()));
        }
        Ok(reply)
    }

    fn note(&self, name: &str, proposer: Proposer, rejection: Option<String>) {
        self.desk.note(StepRecord { name: name.to_owned(), proposer, code: None, rejection });
    }
}
