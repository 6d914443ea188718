//! What the evidence allows the report to say, and which findings it shows.

use assay_contracts::exploration::{Finding, FindingStatus, Standing};
use assay_contracts::feedback::FeedbackKind;
use assay_contracts::modeling::Modeled;
use assay_contracts::plan::Role;
use assay_contracts::profile::ColumnProfile;

use crate::format::counted;
use crate::sources::Sources;
use crate::tasks::{self, Telling};
use crate::wording;

const MAX_SHOWN: usize = 5;
const MAX_EXPLORATORY: usize = 2;
/// Without a final "s".
#[rustfmt::skip]
const WHY: &[&str] = &[
    "why", "drive", "driver", "driving", "matter", "factor", "affect", "influence", "cause", "explain", "reason",
    "depend", "determine", "predictor",
];

pub struct Story<'a> {
    pub sources: &'a Sources,
    /// Confirmed ones first, led by one that stands.
    pub shown: Vec<Numbered<'a>>,
    /// The confirmed findings that were merged or left out.
    pub others: Vec<Numbered<'a>>,
    pub leaks: Vec<Leak<'a>>,
    /// For a task that predicts neither a class nor a number.
    pub telling: Option<Box<dyn Telling + 'a>>,
}

pub struct Numbered<'a> {
    /// From 1, as in the references `finding.N.*`.
    pub number: usize,
    pub finding: &'a Finding,
    /// Weaker confirmed findings that say much the same.
    pub merged: Vec<&'a Finding>,
}

impl Numbered<'_> {
    /// It may be named on the first screen as a sign of the target.
    pub fn is_a_sign(&self) -> bool {
        self.finding.status == FindingStatus::Confirmed && self.finding.stands() && self.finding.crossing.is_none()
    }
}

/// Columns that were removed for one reason.
pub struct Leak<'a> {
    pub columns: Vec<&'a str>,
    pub evidence: Option<&'a str>,
}

impl<'a> Story<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let all = sources.exploration.as_ref().map_or(&[][..], |exploration| &exploration.findings);
        let with_status = |status| all.iter().filter(move |finding| finding.status == status && compares(finding));
        let confirmed: Vec<&Finding> = with_status(FindingStatus::Confirmed).collect();

        let mut clusters: Vec<(&Finding, Vec<&Finding>)> = Vec::new();
        // A finding can overlap a weaker one, so every finding that overlaps none takes its place first.
        let (leading, overlapping): (Vec<&Finding>, Vec<_>) =
            confirmed.iter().partition(|finding| finding.overlaps.is_none());
        for finding in leading.into_iter().chain(overlapping) {
            let repeats = |other: &Finding| {
                finding.overlaps.as_ref() == Some(&other.columns) && finding.overlaps_pattern == other.pattern
            };
            match clusters.iter_mut().find(|(lead, merged)| repeats(lead) || merged.iter().copied().any(repeats)) {
                Some((_, merged)) => merged.push(finding),
                None => clusters.push((finding, Vec::new())),
            }
        }
        // A finding on the held-back rows has counts of those rows only, so it leads only when no other can.
        let standing = clusters.iter().enumerate().filter(|(_, (finding, _))| finding.stands());
        if let Some((lead, _)) = standing.min_by_key(|(_, (finding, _))| finding.held_back_only) {
            clusters[..=lead].rotate_right(1);
        }
        // With nothing confirmed and no skill, a near miss is what noise looks like.
        let has_skill = sources.modeled.as_ref().is_some_and(|modeled| modeled.evaluation.beats_baseline);
        if has_skill || !confirmed.is_empty() {
            let unconfirmed = with_status(FindingStatus::Descriptive).chain(with_status(FindingStatus::Exploratory));
            let distinct = unconfirmed.filter(|finding| finding.overlaps.is_none());
            clusters.extend(distinct.take(MAX_EXPLORATORY).map(|finding| (finding, Vec::new())));
        }
        // A reversal or an interaction changes how the others are read, so the first of each is shown however small.
        let (mut rank, mut reversals, mut interactions) = (0, 0, 0);
        clusters.retain(|(finding, _)| {
            let is_confirmed = finding.status == FindingStatus::Confirmed;
            let reverses = finding.adjusted.as_ref().is_some_and(|adjusted| adjusted.standing == Standing::Reverses);
            let interacts = finding.crossing.is_some();
            rank += 1;
            reversals += usize::from(reverses);
            interactions += usize::from(interacts);
            rank <= MAX_SHOWN || is_confirmed && (reverses && reversals == 1 || interacts && interactions == 1)
        });

        let is_shown = |finding: &Finding| clusters.iter().any(|(lead, _)| std::ptr::eq(*lead, finding));
        let others = confirmed.iter().filter(|finding| !is_shown(finding)).zip(clusters.len() + 1..);
        let others = others.map(|(finding, number)| Numbered { number, finding, merged: Vec::new() }).collect();
        let shown =
            clusters.into_iter().zip(1..).map(|((finding, merged), number)| Numbered { number, finding, merged });
        Self { sources, shown: shown.collect(), others, leaks: leaks(sources), telling: tasks::telling(sources) }
    }

    /// The model, if it beat the baseline on the held-back rows.
    pub fn skilled(&self) -> Option<&'a Modeled> {
        self.sources.modeled.as_ref().filter(|modeled| modeled.evaluation.beats_baseline)
    }

    /// The first confirmed finding that no other column reverses or accounts for; its number is 1.
    pub fn lead(&self) -> Option<&'a Finding> {
        let first = self.shown.first().map(|shown| shown.finding);
        first.filter(|finding| finding.status == FindingStatus::Confirmed && finding.stands())
    }

    /// The findings that may be named as signs of the target, strongest first. The goal may have put another first.
    pub fn signs(&self) -> Vec<&Numbered<'a>> {
        let mut signs = Vec::from_iter(self.shown.iter().filter(|shown| shown.is_a_sign()));
        signs.sort_by(|one, other| other.finding.strength.total_cmp(&one.finding.strength));
        signs
    }

    /// Or the target's name is made of whole words, which need no introduction.
    pub fn goal_names_the_target(&self) -> bool {
        let (goal, name) =
            (self.sources.spec.goal.to_lowercase(), wording::column(self.sources.plan.target_name()).to_lowercase());
        goal.contains(&name) || name.split(' ').all(|word| word.len() > 3 && word.chars().all(char::is_alphabetic))
    }

    /// The goal asks what the target goes with, whatever else it asks.
    pub fn asks_why(&self) -> bool {
        let goal = self.sources.spec.goal.to_lowercase();
        goal.split(|letter: char| !letter.is_alphabetic()).any(|word| WHY.contains(&word.trim_end_matches('s')))
    }

    /// None for a column that no table holds.
    pub fn profile_of(&self, column: &str) -> Option<&'a ColumnProfile> {
        self.sources.profile.columns.iter().find(|profile| profile.name == column)
    }

    /// The columns that a language model's code read to make those of a finding. Empty if it made none.
    pub fn derived_from(&self, finding: &Finding) -> Vec<&'a String> {
        let derived = self.sources.exploration.iter().flat_map(|exploration| &exploration.derived);
        derived.filter(|derived| finding.columns.contains(&derived.name)).flat_map(|derived| &derived.sources).collect()
    }

    pub fn found_nothing(&self) -> bool {
        match &self.telling {
            Some(telling) => telling.found_nothing(),
            None => self.skilled().is_none() && self.lead().is_none(),
        }
    }

    pub fn has_skill(&self) -> bool {
        self.skilled().is_some() || self.telling.as_ref().is_some_and(|telling| telling.has_skill())
    }

    pub fn all_findings(&self) -> impl Iterator<Item = &Numbered<'a>> {
        self.shown.iter().chain(&self.others)
    }

    /// The stage's one-line summary.
    pub fn tally(&self) -> String {
        match self.shown.len() {
            _ if self.telling.is_some() => "report written".to_owned(),
            0 => "report written, with no finding to show".to_owned(),
            shown => format!("report written around {}", counted(shown as u64, "finding", "findings")),
        }
    }
}

/// What a model reads, with what it relies on most first.
pub fn inputs_by_weight(modeled: &Modeled) -> Vec<&String> {
    let weight =
        |name: &String| modeled.importance.iter().find(|input| input.column == *name).map_or(0.0, |input| input.share);
    let mut inputs = Vec::from_iter(&modeled.inputs);
    inputs.sort_by(|one, other| weight(other).total_cmp(&weight(one)));
    inputs
}

fn compares(finding: &Finding) -> bool {
    finding.highest.max(finding.lowest) < finding.groups.len()
}

fn leaks(sources: &Sources) -> Vec<Leak<'_>> {
    let mut leaks: Vec<Leak> = Vec::new();
    for column in sources.cleaned.with_role(Role::Leak) {
        let mut raised = sources.feedback.iter().filter(|feedback| feedback.kind == FeedbackKind::Leak);
        let feedback = raised.rfind(|feedback| feedback.columns.contains(&column.name));
        let evidence = feedback.map(|feedback| feedback.evidence.as_str()).or(column.reason.as_deref());
        match leaks.iter_mut().find(|leak| leak.evidence == evidence) {
            Some(leak) => leak.columns.push(&column.name),
            None => leaks.push(Leak { columns: vec![&column.name], evidence }),
        }
    }
    leaks
}
