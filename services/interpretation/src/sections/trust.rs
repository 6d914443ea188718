//! How far to trust the answer. It follows from the held-back scores and the caveats, whoever wrote the prose.

use anyhow::Result;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::exploration::{Finding, Standing};
use assay_contracts::modeling::{EvaluationDetail, Modeled};
use assay_contracts::plan::Task;
use assay_contracts::record::Proposer;

use super::{Report, caveat_line};
use crate::document::{Block, Part, Text};
use crate::format::list_some;
use crate::narrative::GOAL_MISSED;
use crate::{caveats, playbook, wording};

/// Ranking quality (AUC), or the share of the baseline's errors that the model avoids, needed for each verdict.
const STRONG_AUC: f64 = 0.9;
const USEFUL_AUC: f64 = 0.7;
const STRONG_GAIN: f64 = 0.6;
const USEFUL_GAIN: f64 = 0.2;
const LEAKS_NAMED: usize = 4;
/// Of the headline, summary, trust and steps together: what a laptop shows beside a chart.
const SCREEN_WORDS: usize = 170;
/// Milder caveats are not set in amber, so that a leak does not look like routine housekeeping.
const MILDEST_WARNING: CaveatKind = CaveatKind::Imbalance;

impl Report<'_> {
    /// The verdict and all that qualifies it, as `result.json` and the terminal give it.
    pub fn trust(&self) -> Result<Text> {
        let warnings = self.warnings().into_iter().chain(self.main_caveat()?.map(|(_, text)| text));
        Ok(warnings.chain(self.unused_model()).fold(self.performance()?, Text::and))
    }

    pub(super) fn trust_part(&self) -> Result<Part> {
        let mut blocks = vec![Block::Paragraph(self.performance()?)];
        blocks.extend(self.warnings().into_iter().map(Block::Warning));
        blocks.extend(
            self.main_caveat()?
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
                "Among {model.rows} {data.noun} held back for testing, {model.top.rate} of the model's top fifth \
                {event.did} ({model.top.interval})",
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
            Some(rival) if playbook::is_well_ahead(&modeled.evaluation, rival) => {
                format!("{grade} Its lead over a simple rule is not yet certain.")
            }
            Some(_) => format!("{grade} It does not clearly beat a simple rule."),
            None => grade,
        }
    }

    /// The caveats give the evidence of each leak.
    fn warnings(&self) -> Vec<Text> {
        let leaks = Vec::from_iter(self.story.leaks.iter().flat_map(|leak| &leak.columns));
        let leaks = (!leaks.is_empty()).then(|| {
            let (noun, rest) = match leaks.len() {
                1 => ("column", "gives the answer away, so it was"),
                _ => ("columns", "give the answer away, so they were"),
            };
            Text::strong("Leak removed:").and(format!("The {noun} {} {rest} left out.", list_some(&leaks, LEAKS_NAMED)))
        });
        let goal = self.prose.misses_goal.then(|| Text::strong("Check the answer.").and(GOAL_MISSED));
        goal.into_iter().chain(leaks).collect()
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

    /// The gravest caveat that bears on the answer, and that neither the verdict nor a removed leak already states.
    fn main_caveat(&self) -> Result<Option<(CaveatKind, Text)>> {
        let is_removed = |name: &String| self.story.leaks.iter().any(|leak| leak.columns.contains(&name.as_str()));
        let is_passed_over = |caveat: &Caveat| match caveat.kind {
            CaveatKind::Leakage => !caveat.columns.is_empty() && caveat.columns.iter().all(is_removed),
            CaveatKind::Confounding => self.is_about_a_side_issue(caveat),
            kind => matches!(kind, CaveatKind::NoSkill | CaveatKind::SimpleRule),
        };
        let Some(gravest) = caveats::gather(self.story).into_iter().find(|caveat| !is_passed_over(caveat)) else {
            return Ok(None);
        };
        // Housekeeping matters less to a decision than that a pattern is no cause.
        let general = match self.story.sources.plan.task {
            Task::Explain => self.story.telling.iter().flat_map(|own| own.caveats()).rfind(is_an_assumption),
            _ => caveats::no_cause(self.story),
        };
        let mut caveat = general.filter(|_| self.is_housekeeping(&gravest)).unwrap_or(gravest);
        let undone = self
            .story
            .shown
            .iter()
            .find(|shown| caveat.kind == CaveatKind::Confounding && undoes(&caveat, shown.finding));
        if let Some(shown) = undone {
            let fate = if reverses(shown.finding) { "reverses" } else { "mostly disappears" };
            let rest = if self.story.lead().is_some() { " The headline does not rest on it." } else { "" };
            let text = format!(
                "Do not act on the pattern in the column {{.column}}: it {fate} among {{data.noun}} {{.adjusted.alike}}.{rest}"
            );
            return Ok(Some((
                caveat.kind,
                Text::strong("Main caveat:").and(self.say(&playbook::about(shown.number, &text))?),
            )));
        }
        if is_an_assumption(&caveat) && self.words_before_the_caveat()? + words(&caveat.text) > SCREEN_WORDS {
            caveat.text = self.first_sentence(&caveat.text).to_owned();
        }
        Ok(Some((caveat.kind, caveat_line("Main caveat:", &caveat))))
    }

    /// Missing values are more than that only in a column that the answer rests on.
    fn is_housekeeping(&self, caveat: &Caveat) -> bool {
        let (target, lead) = (&self.story.sources.plan.target, self.story.lead());
        let mut central = target.iter().chain(lead.iter().flat_map(|lead| &lead.columns));
        match caveat.kind {
            CaveatKind::MissingValues => !central.any(|name| caveat.columns.contains(name)),
            kind => kind > CaveatKind::MissingValues,
        }
    }

    fn words_before_the_caveat(&self) -> Result<usize> {
        let (prose, performance, warnings) = (self.prose, self.performance()?, self.warnings());
        let texts =
            [&prose.headline, &prose.summary, &performance].into_iter().chain(&prose.next_steps).chain(&warnings);
        Ok(texts.map(|text| words(&text.plain())).sum())
    }

    /// That a lesser finding only echoes another column is said beside that finding, and changes no decision.
    fn is_about_a_side_issue(&self, caveat: &Caveat) -> bool {
        let Some(exploration) = &self.story.sources.exploration else {
            let headline = self.prose.headline.plain();
            return caveat
                .columns
                .first()
                .is_some_and(|name| !headline.contains(&format!("{} is", wording::column(name))));
        };
        let Some((rank, undone)) = exploration.findings.iter().enumerate().find(|(_, finding)| undoes(caveat, finding))
        else {
            return false;
        };
        let is_lead = |finding: &Finding| self.story.lead().is_some_and(|lead| std::ptr::eq(lead, finding));
        let follows_the_lead = exploration.findings[..rank].iter().any(is_lead);
        let goal = self.story.sources.spec.goal.to_lowercase();
        let is_asked_about = undone.columns.iter().any(|name| goal.contains(&wording::column(name).to_lowercase()));
        follows_the_lead && !is_asked_about && !reverses(undone)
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

fn is_an_assumption(caveat: &Caveat) -> bool {
    caveat.kind == CaveatKind::Assumption
}

fn words(text: &str) -> usize {
    text.split_whitespace().count()
}

/// Whether the caveat is about another column undoing this finding's gap.
fn undoes(caveat: &Caveat, finding: &Finding) -> bool {
    !finding.stands() && caveat.columns.starts_with(&finding.columns)
}

fn reverses(finding: &Finding) -> bool {
    finding.adjusted.as_ref().is_some_and(|adjusted| adjusted.standing == Standing::Reverses)
}
