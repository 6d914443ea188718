//! Which kind of analysis a goal asks for.

use assay_contracts::plan::{Focus, Task};
use assay_contracts::spec::SEGMENTS;

use crate::Situation;
use crate::goal::{Goal, lists};
use crate::{horizon, numbers};

const GROUPS: &str = "groups segments clusters types kinds personas profiles archetypes tiers buckets cohorts families";
const DIVIDING: &str = "segment group cluster divide split sort organise organize partition bucket";
const BEFORE_ORDER: &str = "please and to we you i then me us";
const FALLS: &str = "fall fell fallen falling drop dropped dropping decline declined declining decrease decreased \
    dip dipped shrink shrank shrinking slump slumped down";
const RISES: &str = "rise rose risen rising grow grew grown growing growth increase increased increasing jump jumped \
    spike spiked surge surged up change changed";
const LOWS: &str = "lose loses losing lost loss losses unprofitable lowest least fewest worst weakest underperform \
    underperforming underperforms bleeding leaking";
const CONTRIBUTING: &str = "contribute contributes contributed contributing bring brings brought generate generates \
    generated lose loses losing unprofitable profitable underperform underperforming";
const DIMENSIONS: &str = "regions categories departments channels products stores branches segments markets countries \
    states cities teams suppliers brands lines areas region category department channel product store branch";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Prediction,
    Forecast,
    Segmentation,
    Explain,
}

impl Kind {
    pub fn of(task: Task) -> Self {
        match task {
            Task::Binary | Task::Multiclass | Task::Regression => Self::Prediction,
            Task::Forecast => Self::Forecast,
            Task::Segmentation => Self::Segmentation,
            Task::Explain => Self::Explain,
        }
    }

    /// None for a prediction, whose task depends on the target.
    pub fn task(self) -> Option<Task> {
        match self {
            Self::Prediction => None,
            Self::Forecast => Some(Task::Forecast),
            Self::Segmentation => Some(Task::Segmentation),
            Self::Explain => Some(Task::Explain),
        }
    }

    /// As an option of a question.
    pub fn word(self) -> &'static str {
        match self {
            Self::Prediction => "prediction",
            Self::Forecast => "forecast",
            Self::Segmentation => "segmentation",
            Self::Explain => "explain",
        }
    }

    pub fn named(word: &str) -> Option<Self> {
        [Self::Prediction, Self::Forecast, Self::Segmentation, Self::Explain]
            .into_iter()
            .find(|kind| kind.word() == word)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Prediction => "a prediction for each row",
            Self::Forecast => "a forecast",
            Self::Segmentation => "a division into segments",
            Self::Explain => "a breakdown",
        }
    }

    /// Fewer rows leave nothing to test on.
    pub fn fewest_rows(self) -> u64 {
        match self {
            Self::Prediction | Self::Segmentation => 20,
            Self::Forecast | Self::Explain => 12,
        }
    }
}

impl Situation<'_> {
    /// What the user asks for, whether or not the table can give it.
    pub fn wanted(&self) -> Kind {
        self.fixed.kind.or(self.goal.kinds().first().copied()).unwrap_or(Kind::Prediction)
    }
}

impl Goal {
    /// Each kind of analysis, other than a prediction, that the wording asks for.
    pub fn kinds(&self) -> Vec<Kind> {
        let asked = [
            (self.asks_for_segments(), Kind::Segmentation),
            (self.asks_for_forecast(), Kind::Forecast),
            (self.asks_for_breakdown(), Kind::Explain),
        ];
        asked.into_iter().filter_map(|(asked, kind)| asked.then_some(kind)).collect()
    }

    pub fn uses(&self, list: &str) -> bool {
        self.words.iter().any(|word| lists(list, word))
    }

    pub fn asks_to_predict(&self) -> bool {
        self.uses("predict predicts predicting estimate classify detect diagnose likely whether probability")
    }

    pub fn looks_ahead(&self) -> bool {
        horizon::span(self).is_some() || self.uses("future upcoming ahead") || self.says(&["going forward"])
    }

    pub fn says_forecast(&self) -> bool {
        let is_input = self.says(&["weather forecast", "weather forecasts", "the forecast"]) && self.asks_to_predict();
        (self.uses("forecast forecasts forecasting projection projections extrapolate outlook") && !is_input)
            || self.words.first().is_some_and(|word| word == "project")
    }

    /// The goal says what to predict from, and that is not the target's own past.
    pub fn names_inputs(&self) -> bool {
        (self.uses("from using given") || self.says(&["based on"]))
            && !self.uses("past history historical previous earlier trend now last data")
    }

    fn asks_for_forecast(&self) -> bool {
        if self.says_forecast() {
            return self.looks_ahead() || !self.names_inputs();
        }
        self.looks_ahead() && !self.asks_for_yes_or_no() && !self.names_inputs()
    }

    fn asks_for_segments(&self) -> bool {
        let words = &self.words;
        let is_order = |at: usize| at == 0 || lists(BEFORE_ORDER, &words[at - 1]);
        let divides = (0..words.len()).any(|at| {
            let rest = &words[at + 1..];
            let into_groups = rest.iter().any(|word| word == "into") && rest.iter().any(|word| lists(GROUPS, word));
            let is_verb = lists("segment cluster", &words[at]) || (words[at] == "group" && !self.uses("total sum"));
            lists(DIVIDING, &words[at]) && is_order(at) && (into_groups || is_verb)
        });
        let seeks = words
            .windows(2)
            .any(|pair| lists(GROUPS, &pair[1]) && lists("natural distinct similar hidden typical", &pair[0]))
            || (self.uses(GROUPS)
                && (self.says(&["do we have", "are there", "exist", "fall into", "of similar"])
                    || (self.uses("find identify discover")
                        && self.uses("segments groups types")
                        && !self.uses("which"))));
        let is_plain = !self.asks_to_predict() && !self.uses("most highest lowest risk why");
        divides || ((seeks || self.uses("segmentation clusters clustering personas archetypes")) && is_plain)
    }

    fn asks_for_breakdown(&self) -> bool {
        let phrases = [
            "breakdown",
            "broken down",
            "makes up",
            "make up",
            "made up of",
            "accounts for",
            "account for",
            "come from",
            "comes from",
            "coming from",
            "where are we",
            "where do we",
            "where did we",
            "where is our",
            "where does our",
            "where do our",
            "where are our",
            "where does the",
            "where is the",
        ];
        let compares = self.uses("which what")
            && self.uses(DIMENSIONS)
            && (self.uses(CONTRIBUTING) || self.uses("most least fewest highest lowest best worst biggest"))
            && !self.says(&["matters most", "matter most"])
            && !self.uses("factors features affect affects influence influences drives");
        let asked =
            self.says(&phrases) || (self.uses("break") && self.says(&["down by"])) || self.says(&["break down"]);
        (asked || compares || self.asks_about_change()) && !self.asks_to_predict() && !self.uses("will")
    }

    fn asks_about_change(&self) -> bool {
        let moves = (self.uses(FALLS) || self.uses(RISES))
            && !self.says(&[
                "drop out",
                "dropped out",
                "dropping out",
                "sign up",
                "signed up",
                "break down",
                "make up",
            ]);
        let openings = [
            "why did",
            "why has",
            "why have",
            "why is",
            "why are",
            "why was",
            "why were",
            "what drove",
            "what caused",
            "behind the",
            "explain the",
            "explains the",
            "what changed",
        ];
        moves && self.says(&openings)
    }

    pub fn focus(&self) -> Focus {
        if self.asks_about_change() {
            Focus::Change
        } else if self.uses(LOWS) {
            Focus::Low
        } else {
            Focus::High
        }
    }

    /// "Into four groups", "5 customer segments". A range, such as "3 or 4", leaves the choice to the data.
    pub fn segments(&self) -> Option<u32> {
        let tokens = numbers::tokens(&self.text);
        let counts_groups = |at: &usize| tokens[at + 1..].iter().take(3).any(|word| lists(GROUPS, word));
        let counts = (0..tokens.len()).filter(counts_groups).filter_map(|at| numbers::whole(&tokens[at]));
        match counts.filter(|count| SEGMENTS.contains(count)).collect::<Vec<_>>()[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// "Analyse the sales" names a subject but no question.
    pub fn only_points(&self) -> bool {
        let opens = self.words.first().is_some_and(|word| lists("analyse analyze explore summarise summarize", word));
        (opens || self.says(&["look at", "tell me about"]))
            && self.kinds().is_empty()
            && !self.asks_to_predict()
            && !self.uses("what which why how who drivers factors effect impact")
    }
}
