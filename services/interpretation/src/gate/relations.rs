//! Which facts have to do with each other. A formula may combine no others, so it can only give a number that means
//! something.

use assay_contracts::plan::{Aggregate, Task};

use crate::evidence::Evidence;
use crate::story::Story;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// One measure, of rows that may overlap.
    Alike,
    /// One measure, of different rows.
    Apart,
    /// The first is a whole, and the rest are parts of it that share no row.
    Parts,
    /// Shares of one whole that share no row.
    Shares,
}

#[derive(Default)]
pub struct Relations(Vec<(Kind, Vec<String>)>);

impl Relations {
    pub fn new(story: &Story, evidence: &Evidence) -> Self {
        let (mut all, plan) = (Self::default(), &story.sources.plan);
        let adds_up = plan.aggregate != Some(Aggregate::Mean);
        let numbered = |prefix: &str, name: &str| {
            let prefixes = (1..).map(|number| format!("{prefix}.{number}"));
            Vec::from_iter(prefixes.take_while(|prefix| evidence.has(&format!("{prefix}.{name}"))))
        };
        match plan.task {
            Task::Forecast => all.add_forecast(adds_up),
            Task::Explain => all.add_breakdown(&numbered("answer", "rows"), adds_up),
            Task::Segmentation => {
                let segments = numbered("answer", "rows");
                let each = |name: &str| Vec::from_iter(segments.iter().map(|segment| format!("{segment}.{name}")));
                all.0.push((Kind::Parts, [vec!["answer.rows".to_owned()], each("rows")].concat()));
                all.0.push((Kind::Shares, each("share")));
                for own in each("trait").iter().flat_map(|traits| numbered(traits, "value")) {
                    all.add(Kind::Alike, &own, ".value .overall");
                }
            }
            Task::Binary | Task::Multiclass | Task::Regression => {
                all.add_findings(story);
                all.add_model(&numbered("model.weak", "error"));
            }
        }
        all.0.iter_mut().for_each(|(kind, keys)| {
            let whole = keys.first().filter(|_| *kind == Kind::Parts).cloned();
            keys.retain(|key| evidence.has(key) || Some(key) == whole.as_ref());
        });
        all
    }

    /// A key that starts with a full stop is under `prefix`.
    fn add(&mut self, kind: Kind, prefix: &str, keys: &str) {
        let whole_key = |key: &str| if key.starts_with('.') { format!("{prefix}{key}") } else { key.to_owned() };
        self.0.push((kind, keys.split(' ').map(whole_key).collect()));
    }

    fn add_findings(&mut self, story: &Story) {
        let class = story.sources.exploration.as_ref().and_then(|exploration| exploration.class.as_ref());
        self.add(Kind::Parts, "overall", ".rows .events");
        for shown in &story.shown {
            let own = &format!("finding.{}", shown.number);
            let measure = if shown.finding.class.is_some() { "rate" } else { "average" };
            self.add(Kind::Apart, own, &format!(".highest.{measure} .lowest.{measure}"));
            self.add(Kind::Parts, own, ".rows .highest.rows .lowest.rows");
            self.add(Kind::Shares, own, ".highest.share_of_rows .lowest.share_of_rows");
            self.add(Kind::Shares, own, ".highest.share_of_cases .lowest.share_of_cases");
            let is_like_overall = shown.finding.class.as_ref() == class && !shown.finding.held_back_only;
            if is_like_overall {
                self.add(Kind::Parts, own, "overall.events .highest.events .lowest.events");
            }
            for end in ["highest", "lowest"] {
                let group = &format!("{own}.{end}");
                self.add(Kind::Parts, group, ".rows .events .non_events");
                self.add(Kind::Alike, group, ".share_of_cases .share_of_rows");
                if is_like_overall {
                    self.add(Kind::Alike, group, &format!(".{measure} overall.{measure}"));
                }
            }
        }
    }

    fn add_model(&mut self, weak_spots: &[String]) {
        for scores in [".top.rate .baseline_rate", ".accuracy .baseline_accuracy", ".miss .baseline_miss"] {
            self.add(Kind::Alike, "model", &format!("{scores} .rule.score .recent.score"));
        }
        self.add(Kind::Alike, "model", ".flag.precision .baseline_rate");
        self.add(Kind::Alike, "model", ".within_one .baseline_within_one");
        self.add(Kind::Alike, "model.flag", ".cost .cost_of_none .cost_of_all");
        self.add(Kind::Apart, "model", ".miss_when_low .miss_when_high");
        for parts in [
            ".rows .events",
            ".rows .confused.rows",
            ".rows .flag.rows",
            ".events .top.hits .top.missed",
            ".events .flag.hits .flag.missed",
            ".top.rows .top.hits .top.false_alarms",
            ".flag.rows .flag.hits .flag.false_alarms",
        ] {
            self.add(Kind::Parts, "model", parts);
        }
        for spot in weak_spots {
            self.add(Kind::Apart, spot, ".error .elsewhere");
            self.add(Kind::Parts, spot, "model.rows .rows");
        }
    }

    fn add_forecast(&mut self, adds_up: bool) {
        for alike in [".overall .overall.top .before", ".peak .peak.top .low .first", ".test.miss .test.baseline_miss"]
        {
            self.add(Kind::Alike, "answer", alike);
        }
        self.add(Kind::Parts, "answer", ".tests.checked .tests.covered");
        for part in [".overall .part", ".overall .peak .low"] {
            self.add(if adds_up { Kind::Parts } else { Kind::Alike }, "answer", part);
        }
    }

    /// The segments may share rows, so no two of them are added.
    fn add_breakdown(&mut self, segments: &[String], adds_up: bool) {
        for own in segments.iter().map(String::as_str).chain(["answer"]) {
            self.add(Kind::Alike, own, ".before .value");
            self.add(Kind::Alike, own, ".rows_before .rows_after");
            self.add(Kind::Parts, own, ".rows .losing");
        }
        for own in segments {
            self.add(Kind::Apart, own, ".each .others_each");
            self.add(Kind::Apart, own, ".value .others");
            self.add(if adds_up { Kind::Parts } else { Kind::Alike }, own, "answer.value .value");
            for name in ["rows", "losses", "losing"] {
                self.add(Kind::Parts, own, &format!("answer.{name} .{name}"));
            }
        }
    }

    /// Whether a relation of one of `kinds` holds all of `keys`, none as its whole.
    fn holds(&self, kinds: &[Kind], keys: &[&str]) -> bool {
        self.0.iter().filter(|(kind, _)| kinds.contains(kind)).any(|(kind, related)| {
            let peers = &related[usize::from(*kind == Kind::Parts)..];
            keys.iter().all(|key| peers.iter().any(|peer| peer == key))
        })
    }

    pub fn are_comparable(&self, keys: &[&str]) -> bool {
        self.holds(&[Kind::Alike, Kind::Apart, Kind::Parts, Kind::Shares], keys)
    }

    pub fn can_be_added(&self, keys: &[&str]) -> bool {
        self.holds(&[Kind::Parts, Kind::Shares], keys)
    }

    pub fn rest_on_different_rows(&self, keys: &[&str]) -> bool {
        self.holds(&[Kind::Apart], keys)
    }

    pub fn is_part_of(&self, part: &str, whole: &str) -> bool {
        self.0
            .iter()
            .any(|(kind, keys)| *kind == Kind::Parts && keys[0] == whole && keys[1..].iter().any(|key| key == part))
    }

    /// Every key that `key` may be combined with in some way.
    pub fn of(&self, key: &str) -> Vec<&str> {
        let related = self.0.iter().filter(|(_, keys)| keys.iter().any(|own| own == key)).flat_map(|(_, keys)| keys);
        let mut related = Vec::from_iter(related.map(String::as_str).filter(|other| *other != key));
        related.sort_unstable();
        related.dedup();
        related
    }
}
