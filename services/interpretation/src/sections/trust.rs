//! How far to trust the answer. It follows from the held-back scores and the caveats, whoever wrote the prose.

use anyhow::Result;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::modeling::{EvaluationDetail, Modeled};
use assay_contracts::record::Proposer;

use super::{Report, caveat_line};
use crate::caveats;
use crate::document::{Block, Part, Text};
use crate::format::{list_some, sentence};

/// Ranking quality (AUC), or the share of the baseline's errors that the model avoids, needed for each verdict.
const STRONG_AUC: f64 = 0.9;
const USEFUL_AUC: f64 = 0.7;
const STRONG_GAIN: f64 = 0.6;
const USEFUL_GAIN: f64 = 0.2;
const LEAKS_IN_FULL: usize = 2;
/// Milder caveats are not set in amber, so that a leak does not look like routine housekeeping.
const MILDEST_WARNING: CaveatKind = CaveatKind::Imbalance;

impl Report<'_> {
    /// The verdict and all that qualifies it, as `result.json` and the terminal give it.
    pub fn trust(&self) -> Result<Text> {
        let warnings = self.leaks().into_iter().chain(self.main_caveat().map(|(_, text)| text));
        Ok(warnings.chain(self.unused_model()).fold(self.performance()?, Text::and))
    }

    pub(super) fn trust_part(&self) -> Result<Part> {
        let mut blocks = vec![Block::Paragraph(self.performance()?)];
        blocks.extend(self.leaks().into_iter().map(Block::Warning));
        blocks.extend(
            self.main_caveat()
                .map(|(kind, text)| if kind <= MILDEST_WARNING { Block::Warning(text) } else { Block::Note(text) }),
        );
        for note in self.story.sources.approver_notes() {
            blocks.push(Block::Note(Text::strong("The approver's note:").and(format!("“{}”", note.trim()))));
        }
        if self.prose.writer == Proposer::Playbook && self.story.sources.approver_notes().next().is_some() {
            blocks.push(Block::Note("The built-in writer cannot act on a note, so its wording is unchanged.".into()));
        }
        blocks.push(Block::Signature(self.unused_model().unwrap_or_default()));
        Ok(Part::titled("How far to trust it", blocks))
    }

    fn performance(&self) -> Result<Text> {
        if let Some(telling) = &self.story.telling {
            return telling.performance(self.evidence);
        }
        let Some(modeled) = &self.story.sources.modeled else {
            return Ok(
                Text::strong("A partial answer.").and("No model was built, so nothing was tested as a prediction.")
            );
        };
        let evaluation = &modeled.evaluation;
        let (own, plain) = match &evaluation.detail {
            EvaluationDetail::Binary { .. } if self.evidence.has("model.top.rate") => (
                "A model ranked {model.rows} {data.noun} that were held back for testing. In its top fifth, \
                {model.top.rate} {event.did} ({model.top.interval})",
                "{model.baseline_rate} when picking at random",
            ),
            EvaluationDetail::Binary { .. } => {
                let text = "On {model.rows} {data.noun} held back for testing, the best model did not clearly beat \
                    giving each of them the same chance.";
                return Ok(Text::strong(self.verdict(modeled)).and(self.say(text)?));
            }
            EvaluationDetail::Multiclass { .. } => (
                "Of {model.rows} {data.noun} held back for testing, the model named {model.accuracy} correctly \
                ({model.accuracy_interval})",
                "{model.baseline_accuracy} by always guessing the commonest",
            ),
            EvaluationDetail::Regression { .. } => (
                "On {model.rows} {data.noun} held back for testing, the model missed by {model.miss} on average \
                ({model.miss_interval})",
                "{model.baseline_miss} by always guessing the average",
            ),
        };
        // The first screen has room for the toughest rival only.
        let toughest = || evaluation.rivals.iter().min_by(|left, right| left.holdout.total_cmp(&right.holdout));
        let rival = evaluation.unbeaten().or_else(toughest).filter(|_| evaluation.beats_baseline).map(|rival| {
            let key = if rival.method.column().is_some() { "rule" } else { "recent" };
            format!("{{model.{key}.score}} when {{model.{key}.how}}, and ")
        });
        let test = format!("{own}, against {}{plain}.", rival.unwrap_or_default());
        Ok(Text::strong(self.verdict(modeled)).and(self.say(&test)?))
    }

    fn verdict(&self, modeled: &Modeled) -> String {
        let noun = &self.story.sources.plan.row_noun;
        if !modeled.evaluation.beats_baseline {
            return match self.story.lead() {
                Some(_) => format!("The pattern holds for groups, but do not predict single {noun} from it."),
                None => "Do not use this data for predictions.".to_owned(),
            };
        }
        let is_suspect = |caveat: &Caveat| {
            caveat.kind == CaveatKind::Leakage && caveat.columns.iter().any(|name| modeled.inputs.contains(name))
        };
        // Without exploration, nothing looked for leaks.
        if self.story.sources.exploration.is_none() || caveats::gather(self.story).iter().any(is_suspect) {
            return "The score may be too good to be true.".to_owned();
        }
        let (score, bars, [strong, useful]) = match modeled.evaluation.detail {
            EvaluationDetail::Binary { auc, .. } => (
                auc,
                [STRONG_AUC, USEFUL_AUC],
                [format!("Strong at ranking {noun}."), format!("Good enough to prioritise {noun}.")],
            ),
            EvaluationDetail::Multiclass { accuracy, baseline_accuracy, .. } => (
                1.0 - (1.0 - accuracy) / (1.0 - baseline_accuracy),
                [STRONG_GAIN, USEFUL_GAIN],
                [format!("Good enough to sort {noun}, with spot checks."), "Good enough for a first guess.".to_owned()],
            ),
            EvaluationDetail::Regression { typical_miss, baseline_miss, .. } => (
                1.0 - typical_miss / baseline_miss,
                [STRONG_GAIN, USEFUL_GAIN],
                ["Good enough for working estimates.".to_owned(), "Good enough for rough estimates.".to_owned()],
            ),
        };
        let grade = match bars.map(|bar| score >= bar) {
            [true, _] => strong,
            [_, true] => useful,
            _ => "Better than a plain guess, but weak.".to_owned(),
        };
        match modeled.evaluation.unbeaten() {
            Some(rival) if rival.gain[1] < 0.0 => "A simple rule does better than the model.".to_owned(),
            Some(_) => format!("{grade} It does not clearly beat a simple rule."),
            None => grade,
        }
    }

    fn leaks(&self) -> Vec<Text> {
        let leaks = &self.story.leaks;
        let mut lines = Vec::new();
        for leak in leaks.iter().take(LEAKS_IN_FULL) {
            let gives = if leak.columns.len() == 1 { "gives" } else { "give" };
            let title = format!("Leak removed: {} {gives} the answer away.", list_some(&leak.columns, 4));
            lines.push(
                Text::strong(title)
                    .and(leak.evidence.map(|text| sentence(self.first_sentence(text))).unwrap_or_default()),
            );
        }
        if leaks.len() > LEAKS_IN_FULL {
            let rest = leaks[LEAKS_IN_FULL..].iter().flat_map(|leak| &leak.columns);
            lines.push(Text::strong(format!("Also removed as leaks: {}.", list_some(rest, 4))));
        }
        lines
    }

    /// The caveats give the rest. A full stop in a name or a class ends nothing.
    fn first_sentence<'t>(&self, text: &'t str) -> &'t str {
        let cleaned = &self.story.sources.cleaned;
        let names = cleaned.columns.iter().map(|column| &column.name).chain(&cleaned.classes);
        let quoted: Vec<_> =
            names.flat_map(|name| text.match_indices(name.as_str())).map(|(at, name)| at..at + name.len()).collect();
        let end = text.match_indices(". ").find(|(at, _)| !quoted.iter().any(|name| name.contains(at)));
        end.map_or(text, |(at, _)| &text[..=at])
    }

    /// The gravest caveat that neither the verdict nor a removed leak already states.
    fn main_caveat(&self) -> Option<(CaveatKind, Text)> {
        let is_removed = |name: &String| self.story.leaks.iter().any(|leak| leak.columns.contains(&name.as_str()));
        let is_stated = |caveat: &Caveat| match caveat.kind {
            CaveatKind::Leakage => !caveat.columns.is_empty() && caveat.columns.iter().all(is_removed),
            kind => matches!(kind, CaveatKind::NoSkill | CaveatKind::SimpleRule),
        };
        let gravest = caveats::gather(self.story).into_iter().find(|caveat| !is_stated(caveat))?;
        // Housekeeping matters less to a decision than that a pattern is no cause.
        let is_minor = gravest.kind > CaveatKind::MissingValues;
        let caveat = caveats::no_cause(self.story).filter(|_| is_minor).unwrap_or(gravest);
        Some((caveat.kind, caveat_line("Main caveat:", &caveat)))
    }

    fn unused_model(&self) -> Option<Text> {
        let name = self.story.sources.spec.model.as_ref()?;
        let was_used = self.steps.iter().any(|(_, step)| step.proposer == Proposer::Model && step.rejection.is_none());
        let text = format!(
            "None of the proposals of the language model {name} was used: the built-in playbook did all the work."
        );
        (!was_used).then(|| text.into())
    }
}
