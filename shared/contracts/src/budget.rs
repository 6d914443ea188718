//! Limits on what a language model may use, and what a person is asked when one is reached.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plan::{Answer, Question, Topic};
use crate::wording::thousands;

/// The answer that spends nothing more.
pub const FINISH: &str = "finish";
/// The answer once an operator has raised a limit that is not the run's own.
pub const RETRY: &str = "retry";
const RAISES: [f64; 2] = [2.0, 10.0];
/// Stands in for a limit of zero, which no multiple would raise.
const LEAST: [(Unit, f64); 3] = [(Unit::Usd, 0.5), (Unit::Tokens, 50_000.0), (Unit::Calls, 10.0)];

/// None leaves a limit to the gateway's settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub usd: Option<f64>,
    /// Input and output together.
    pub tokens: Option<u64>,
    /// Requests to a provider, retries included.
    pub calls: Option<u64>,
}

/// The limit that another request could pass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spent {
    pub holder: Holder,
    pub limit: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    Run,
    User,
    Tenant,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Limit {
    pub unit: Unit,
    pub amount: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Usd,
    Tokens,
    Calls,
}

/// What the rest of a run is likely to use. It is a guide, not a limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    pub calls: [u32; 2],
    pub tokens: [u64; 2],
    /// None when the model's price is not configured.
    pub cost_usd: Option<[f64; 2]>,
}

impl Budget {
    /// As the answers so far have changed it. Finishing with the playbooks allows no further request.
    pub fn after(mut self, answers: &[Answer]) -> Self {
        for answer in answers.iter().filter(|answer| answer.topic == Topic::Budget) {
            match Limit::parse(&answer.choice) {
                Some(Limit { unit: Unit::Usd, amount }) => self.usd = Some(amount),
                Some(Limit { unit: Unit::Tokens, amount }) => self.tokens = Some(amount as u64),
                Some(Limit { unit: Unit::Calls, amount }) => self.calls = Some(amount as u64),
                None if answer.choice == FINISH => self.calls = Some(0),
                None => {}
            }
        }
        self
    }
}

impl Spent {
    /// Its first option spends nothing, since `--yes` takes that one.
    pub fn question(&self) -> Question {
        let (ask, more) = match self.holder {
            Holder::Run => ("or raise the limit?", RAISES.map(|times| self.limit.raised(times).to_string()).to_vec()),
            Holder::User | Holder::Tenant => ("or retry once an operator has raised it?", vec![RETRY.to_owned()]),
        };
        Question {
            topic: Topic::Budget,
            text: format!("The language model must stop: {self}. Finish with the built-in playbooks, {ask}"),
            options: [FINISH.to_owned()].into_iter().chain(more).collect(),
        }
    }
}

impl fmt::Display for Spent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whose = match self.holder {
            Holder::Run => "the run's",
            Holder::User => "this user's monthly",
            Holder::Tenant => "this tenant's monthly",
        };
        write!(formatter, "another request could pass {whose} budget of {}", self.limit)
    }
}

impl Limit {
    /// Reads "$2.50", "160 calls" or "500,000 tokens".
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase().replace(',', "");
        let ending = |word, unit| Some((text.strip_suffix(word)?, unit));
        let dollars = text.strip_prefix('$').map(|amount| (amount, Unit::Usd));
        let (amount, unit) = dollars
            .or_else(|| ending("usd", Unit::Usd))
            .or_else(|| ending("tokens", Unit::Tokens))
            .or_else(|| ending("calls", Unit::Calls))?;
        let amount: f64 = amount.trim().parse().ok()?;
        (amount.is_finite() && amount > 0.0).then_some(Self { unit, amount })
    }

    fn raised(self, times: f64) -> Self {
        let least = LEAST.iter().find(|(unit, _)| *unit == self.unit).map_or(0.0, |(_, least)| *least);
        Self { amount: if self.amount > 0.0 { self.amount } else { least } * times, ..self }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cents = self.amount * 100.0;
        match self.unit {
            Unit::Usd if (cents - cents.round()).abs() < 1e-6 => write!(formatter, "${:.2}", self.amount),
            Unit::Usd => write!(formatter, "${}", (self.amount * 1e6).round() / 1e6),
            Unit::Tokens => write!(formatter, "{} tokens", thousands(self.amount as u64)),
            Unit::Calls => write!(formatter, "{} calls", thousands(self.amount as u64)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answered(choices: &[&str]) -> Budget {
        let answer = |choice: &&str| Answer { topic: Topic::Budget, choice: (*choice).to_owned(), automatic: false };
        Budget { usd: Some(1.0), ..Budget::default() }.after(&Vec::from_iter(choices.iter().map(answer)))
    }

    #[test]
    fn every_option_of_the_question_raises_the_limit_or_ends_the_spending() {
        for (unit, amount) in [(Unit::Usd, 0.0), (Unit::Usd, 0.004), (Unit::Tokens, 2e6), (Unit::Calls, 80.0)] {
            let question = Spent { holder: Holder::Run, limit: Limit { unit, amount } }.question();
            assert_eq!(question.options[0], FINISH);
            for option in &question.options[1..] {
                let raised = Limit::parse(option).unwrap();
                assert!(raised.unit == unit && raised.amount > amount, "{option}");
            }
        }
        assert_eq!(answered(&["$2.50", "160 calls"]), Budget { usd: Some(2.5), tokens: None, calls: Some(160) });
        assert_eq!(answered(&[RETRY, FINISH]), Budget { usd: Some(1.0), tokens: None, calls: Some(0) });
    }

    #[test]
    fn a_limit_is_a_positive_amount_with_its_unit() {
        for text in ["", "5", "$", "$-1", "$nan", "$inf", "0 calls", "many tokens"] {
            assert_eq!(Limit::parse(text), None, "{text}");
        }
    }
}
