//! The capacity or the costs that a goal states.

use assay_contracts::plan::Policy;
use assay_table::counted;

use crate::goal::lists;
use crate::numbers::{self, tokens};

const ABLE: &str = "can could able capacity afford budget enough resources";
const ACTIONS: &str = "call phone ring contact reach email mail visit review inspect check audit investigate screen \
    test treat target offer handle follow send chase interview service examine calls visits reviews inspections \
    capacity";
const TIMES: &str = "hour hours day days week weeks month months quarter quarters year years times";
/// "The top 5 reasons" ranks no rows.
const NOT_ROWS: &str = "factors features reasons drivers variables columns predictors causes things important";

/// Whether these words are about acting on a prediction, and so name no outcome.
pub(crate) fn is_about_acting(text: &str) -> bool {
    let tokens = tokens(text);
    let has_number = tokens.iter().any(|token| numbers::value(token).is_some());
    let asks = tokens.iter().any(|token| lists("which who what predict find rank identify", token));
    has_number && !asks && (capacity(&tokens).is_some() || mistakes(&tokens).iter().any(Option::is_some))
}

pub(crate) fn read(goal: &str) -> Option<Policy> {
    let tokens = tokens(goal);
    capacity(&tokens).or_else(|| costs(&tokens))
}

/// The goal speaks of what mistakes cost, whether or not that could be read.
pub(crate) fn mentions_costs(goal: &str) -> bool {
    let tokens = tokens(goal);
    mistakes(&tokens).iter().all(Option::is_some) && tokens.iter().any(|token| lists("cost costs costly worse", token))
}

fn capacity(tokens: &[String]) -> Option<Policy> {
    (0..tokens.len()).find_map(|at| {
        let next = |ahead: usize| tokens.get(at + ahead).map_or("", String::as_str);
        let before = &tokens[at.saturating_sub(7)..at];
        let previous = before.last().map_or("", String::as_str);
        let fraction = [("decile", 0.1), ("tenth", 0.1), ("fifth", 0.2), ("quintile", 0.2), ("quartile", 0.25)];
        if let Some((_, share)) = fraction.into_iter().find(|(word, _)| *word == next(0) && previous == "top") {
            return Some(Policy::Share { share });
        }
        let number = numbers::value(next(0)).filter(|number| *number > 0.0)?;
        let is_ranked = lists("top riskiest likeliest which", previous)
            || (previous == "the" && (1..=2).any(|ahead| lists("most riskiest likeliest highest", next(ahead))));
        let near = &tokens[at.saturating_sub(4)..tokens.len().min(at + 2)];
        let is_limit = before.iter().any(|word| lists(ABLE, word))
            && near.iter().any(|word| lists(ACTIONS, word))
            && !lists("than over above under below aged costs cost", previous);
        let counts_else = lists(TIMES, next(1)) || (1..=2).any(|ahead| lists(NOT_ROWS, next(ahead)));
        if !(is_ranked || is_limit) || counts_else {
            None
        } else if next(1) == "percent" {
            (number < 100.0).then_some(Policy::Share { share: number / 100.0 })
        } else {
            (number.fract() == 0.0).then_some(Policy::Capacity { rows: number as u64 })
        }
    })
}

/// Where a miss is mentioned, and where a false alarm is.
fn mistakes(tokens: &[String]) -> [Option<usize>; 2] {
    let pair = |firsts: &str, seconds: &str| {
        tokens.windows(2).position(|pair| lists(firsts, &pair[0]) && lists(seconds, &pair[1]))
    };
    let word = |list: &str| tokens.iter().position(|token| lists(list, token));
    [
        pair("false", "negative negatives").or_else(|| word("miss misses missed missing")),
        pair("false", "alarm alarms positive positives alert alerts").or_else(|| word("wasted needless unnecessary")),
    ]
}

fn costs(tokens: &[String]) -> Option<Policy> {
    let [miss, alarm] = mistakes(tokens);
    let (miss, alarm) = miss.zip(alarm)?;
    let (first, second) = (miss.min(alarm), miss.max(alarm));
    let number = |at: usize| numbers::value(&tokens[at]).filter(|number| *number > 0.0).map(|number| (at, number));
    let (at, amount) = (first..second).rev().find_map(number)?;
    let (of_first, of_second) = if tokens[at] != "twice" && tokens[at + 1] != "times" {
        (amount, (second..tokens.len().min(second + 7)).find_map(number)?.1)
    } else if tokens[at..second].iter().any(|word| lists("less cheaper", word)) {
        (1.0, amount)
    } else {
        (amount, 1.0)
    };
    let (miss, false_alarm) = if miss < alarm { (of_first, of_second) } else { (of_second, of_first) };
    Some(Policy::Costs { miss, false_alarm })
}

/// Whether the goal states this policy's numbers. A model may spot a policy, but not make one up.
pub(crate) fn is_stated(policy: Policy, goal: &str) -> bool {
    let numbers: Vec<f64> = tokens(goal).iter().filter_map(|token| numbers::value(token)).collect();
    let stated = |number: f64| number > 0.0 && numbers.iter().any(|other| (other - number).abs() < 1e-9);
    match policy {
        Policy::Capacity { rows } => stated(rows as f64),
        Policy::Share { share } => share < 1.0 && stated(share * 100.0),
        Policy::Costs { miss, false_alarm } => [(miss, false_alarm), (false_alarm, miss)]
            .iter()
            .any(|(one, other)| stated(*one) && (*other == 1.0 || stated(*other))),
    }
}

pub(crate) fn assumption(policy: Policy) -> String {
    match policy {
        Policy::Capacity { rows } => {
            format!(
                "The goal was read as allowing action on {} of this table (override: --capacity).",
                counted(rows, "row")
            )
        }
        Policy::Share { share } => {
            let percent = (share * 1e6).round() / 1e4;
            format!("The goal was read as allowing action on {percent}% of the rows (override: --capacity).")
        }
        Policy::Costs { miss, false_alarm } => {
            format!(
                "The goal was read as costing a miss at {miss} and a false alarm at {false_alarm} (override: --costs)."
            )
        }
    }
}
