//! Whether a column can be the target, and of which task.

use assay_contracts::plan::{Task, are_strays};
use assay_contracts::profile::{ColumnProfile, ColumnType, Hint, Level};
use assay_table::{counted, parse_number, text_key, words};

use crate::goal::{lists, stem, stems};
use crate::intent::Kind;
use crate::vocabulary::{self, Sense, implies, opposite};
use crate::{Situation, mention};

const MAX_CLASSES: u64 = 100;
/// Whole numbers with no more values than this may be codes for classes.
const CODE_VALUES: u64 = 10;
const AMOUNTS: &str =
    "count number num total amount quantity qty rating score days years age price visits cnt stars quality";
const YES: &str = "yes y true t 1 positive pos ja oui si sí 是 はい";
const NO: &str = "no n false f 0 negative neg nein non 否 いいえ";

pub(crate) struct Choice {
    pub task: Task,
    pub positive: Option<String>,
    pub assumptions: Vec<String>,
}

/// The user's flags win over `task` and `positive`, which win over the built-in rules.
pub(crate) fn choose(
    situation: &Situation,
    target: &ColumnProfile,
    task: Option<Task>,
    positive: Option<&str>,
) -> Result<Choice, String> {
    let (fixed, name) = (&situation.fixed, &target.name);
    refuse_unusable(situation, target, fixed.task.or(task).map_or(Kind::Prediction, Kind::of))?;
    let by_flag = fixed.positive.as_ref().filter(|_| !target.levels.is_empty()).map(|_| Task::Binary);
    let task = fixed.task.or(by_flag).or(task).unwrap_or_else(|| natural_task(situation, target));
    refuse_misfit(situation, target, task)?;
    let mut assumptions = Vec::new();
    if fixed.task.is_none()
        && matches!(task, Task::Regression | Task::Multiclass)
        && target.kind.is_number()
        && target.distinct <= CODE_VALUES
    {
        assumptions.push(if task == Task::Regression {
            format!("The values of \"{name}\" are treated as amounts (override: --task multiclass).")
        } else {
            format!("The values of \"{name}\" are treated as classes (override: --task regression).")
        });
    }
    if task == Task::Binary && target.distinct > 2 && fixed.task.or(by_flag).is_none() {
        let values = counted(target.distinct, "value");
        assumptions
            .push(format!("\"{name}\" has {values}, but is treated as yes or no (override: --task multiclass)."));
    }
    let positive = match (task, fixed.positive.as_deref().or(positive)) {
        (Task::Binary, Some(wanted)) => Some(find_class(target, wanted)?),
        (Task::Binary, None) if main_pair(situation, target).is_none() => {
            named_class(situation, target).map(|level| level.value.clone())
        }
        (Task::Binary, None) => {
            let [event, other] = likely_event(situation, target)?;
            let flips = asks_for_opposite(situation, target, event);
            if flips {
                assumptions.push(format!(
                    "The goal has a negation or an opposite word, so it is read as asking for the opposite of \"{}\".",
                    event.value
                ));
            }
            Some(if flips { other } else { event }.value.clone())
        }
        (_, Some(_)) => {
            let values = counted(target.distinct, "value");
            return Err(format!(
                "--positive needs a binary task, but \"{name}\" has {values} and another task. Drop it."
            ));
        }
        (_, None) => None,
    };
    if let Some(event) = positive.as_ref().filter(|_| fixed.positive.is_none()) {
        assumptions.push(format!("\"{event}\" in \"{name}\" counts as the event (override: --positive)."));
    }
    Ok(Choice { task, positive, assumptions })
}

/// Whether the column can be the target, of the analysis that is wanted or else of a prediction.
pub(crate) fn is_usable(situation: &Situation, column: &ColumnProfile) -> bool {
    [situation.wanted().task(), None].into_iter().any(|task| choose(situation, column, task, None).is_ok())
}

pub(crate) fn holds_amounts(target: &ColumnProfile) -> bool {
    target.kind.is_number() || target.has(Hint::MostlyNumbers)
}

fn refuse_unusable(situation: &Situation, target: &ColumnProfile, kind: Kind) -> Result<(), String> {
    let rows = situation.profile.rows - target.missing;
    let fault = if rows == 0 {
        "has no values".to_owned()
    } else if target.distinct == 1 {
        let blanks = if target.missing > 0 { " (if a blank means \"no\", write that in)" } else { "" };
        format!("has only one value, so there is nothing to predict{blanks}")
    } else if let Some(personal) = target.personal.filter(|_| !situation.fixed.includes(target)) {
        format!("seems to hold {}, which a report would show (to allow that, add --include)", personal.noun())
    } else if target.kind.is_date() || target.kind == ColumnType::Time {
        "holds dates or times, not classes or amounts".to_owned()
    } else if rows < kind.fewest_rows() {
        format!("has a value in only {}, and {} needs {}", counted(rows, "row"), kind.noun(), kind.fewest_rows())
    } else if !holds_amounts(target) && (target.kind == ColumnType::Text || target.distinct > MAX_CLASSES) {
        format!(
            "is free text or a code, with {} in {}",
            counted(target.distinct, "different value"),
            counted(rows, "row")
        )
    } else {
        return Ok(());
    };
    Err(format!("The target \"{}\" {fault}. Choose another column with --target.", target.name))
}

fn natural_task(situation: &Situation, target: &ColumnProfile) -> Task {
    let counts = situation.goal.asks_for_amount() || words(&target.name).iter().any(|word| lists(AMOUNTS, word));
    let few = target.distinct <= CODE_VALUES && target.distinct * 2 <= situation.profile.rows - target.missing;
    let codes = few && (target.kind.is_text() || (target.kind == ColumnType::Integer && !counts));
    match target.distinct {
        2 => Task::Binary,
        _ if holds_amounts(target) && !codes => Task::Regression,
        _ if main_pair(situation, target)
            .is_some_and(|[one, other]| situation.goal.ranks_rows() || answers(one, other) || answers(other, one)) =>
        {
            Task::Binary
        }
        _ if named_class(situation, target).is_some() => Task::Binary,
        _ => Task::Multiclass,
    }
}

/// The two commonest values, if any others are strays.
pub(crate) fn main_pair<'a>(situation: &Situation, target: &'a ColumnProfile) -> Option<[&'a Level; 2]> {
    let [commoner, rarer, ..] = &target.levels[..] else { return None };
    let labelled = situation.profile.rows - target.missing;
    let others = labelled.saturating_sub(commoner.rows + rarer.rows);
    (are_strays(others, labelled) && others < rarer.rows).then_some([commoner, rarer])
}

/// The one class, among several, that a yes-or-no goal asks about: "which orders will be cancelled?"
pub(crate) fn named_class<'a>(situation: &Situation, target: &'a ColumnProfile) -> Option<&'a Level> {
    let goal = &situation.goal;
    if !target.kind.is_text() || !goal.asks_for_yes_or_no() || !goal.negated.is_empty() || goal.uses("or") {
        return None;
    }
    let mut named = target.levels.iter().filter(|level| is_named(situation, level));
    named.next().filter(|_| named.next().is_none())
}

fn is_named(situation: &Situation, level: &Level) -> bool {
    mention::of_level(&situation.goal, level).iter().any(|at| situation.goal.terms[*at].is_head)
}

/// Both halves are needed: `F` beside `M`, or `1` beside `2`, answers no question.
fn answers(yes: &Level, no: &Level) -> bool {
    let means = |list, level: &Level| {
        lists(list, &parse_number(&level.value).map_or(level.value.to_lowercase(), |number| number.to_string()))
    };
    means(YES, yes) && means(NO, no)
}

/// The goal negates the event, or has its opposite ("stay" for churn), but not both.
fn asks_for_opposite(situation: &Situation, target: &ColumnProfile, event: &Level) -> bool {
    let goal = &situation.goal;
    // A class that has a meaning of its own, such as "died", outweighs the column's name.
    let is_worded = !vocabulary::all_meanings(&stems(&words(&event.value))).is_empty();
    let own = if is_worded { words(&event.value) } else { [words(&target.name), words(&event.value)].concat() };
    let own_stems: Vec<String> = own.iter().map(|word| stem(word)).collect();
    let meanings = vocabulary::all_meanings(&own_stems);
    let said = |wanted: &dyn Fn(usize) -> usize| {
        goal.senses.iter().find(|sense| sense.meanings.iter().any(|meaning| meanings.contains(&wanted(*meaning))))
    };
    let is_negated = |sense: &Sense| sense.at.clone().any(|at| goal.negated.contains(&goal.terms[at].stem));
    let is_denied = own.iter().any(|word| lists("no not non never", word));
    // "No show" has a meaning as a whole; "not paid" reverses one.
    let is_idiom = !vocabulary::meanings(&own_stems[..own_stems.len().min(2)]).is_empty();
    match (said(&|meaning| meaning), said(&opposite)) {
        (None, Some(sense)) if !is_denied || is_idiom => !is_negated(sense),
        _ if is_denied => false,
        (same, _) => same.is_some_and(is_negated) || stems(&own).iter().any(|stem| implies(&goal.negated, stem)),
    }
}

fn refuse_misfit(situation: &Situation, target: &ColumnProfile, task: Task) -> Result<(), String> {
    let (name, values) = (&target.name, counted(target.distinct, "value"));
    let rows = situation.profile.rows - target.missing;
    let has_event = main_pair(situation, target).is_some()
        || named_class(situation, target).is_some()
        || (situation.fixed.positive.is_some() && !target.levels.is_empty());
    let (flag, fault) = match task {
        Task::Regression if !holds_amounts(target) => ("regression", "does not hold numbers".to_owned()),
        Task::Forecast if !holds_amounts(target) => ("forecast", "does not hold numbers".to_owned()),
        Task::Explain if !holds_amounts(target) => ("explain", "does not hold numbers".to_owned()),
        Task::Binary if target.distinct != 2 && !has_event => {
            ("binary", format!("has {values}, not two, and no --positive picks one of them"))
        }
        Task::Multiclass if target.distinct == 2 => ("multiclass", "has only two values".to_owned()),
        Task::Multiclass if target.distinct > MAX_CLASSES || target.distinct * 2 > rows => {
            ("multiclass", format!("has {values} in {}, too many to be classes", counted(rows, "row")))
        }
        _ => return Ok(()),
    };
    Err(if situation.fixed.task.is_some() {
        format!("--task {flag} does not fit: \"{name}\" {fault}. Drop --task, or choose another --target.")
    } else {
        format!("The target \"{name}\" {fault}, so a {flag} task does not fit. Choose another column with --target.")
    })
}

fn find_class(target: &ColumnProfile, wanted: &str) -> Result<String, String> {
    // The profile lists no personal values; cleaning checks the class then.
    if target.levels.is_empty() {
        return Ok(wanted.to_owned());
    }
    let truth = |text: &str| [YES, NO].iter().position(|list| lists(list, &text.trim().to_lowercase()));
    let tests: [&dyn Fn(&str) -> bool; 4] = [
        &|value| text_key(value) == text_key(wanted),
        &|value| value.eq_ignore_ascii_case(wanted.trim()),
        &|value| parse_number(value).is_some() && parse_number(value) == parse_number(wanted),
        &|value| target.kind == ColumnType::Boolean && truth(value) == truth(wanted),
    ];
    let found = tests.iter().find_map(|test| target.levels.iter().find(|level| test(&level.value)));
    found.map(|level| level.value.clone()).ok_or_else(|| {
        let classes: Vec<String> = target.levels.iter().map(|level| format!("\"{}\"", level.value)).collect();
        format!(
            "--positive names \"{wanted}\", but \"{}\" has no such value. Use {}.",
            target.name,
            classes.join(" or ")
        )
    })
}

/// The class that means yes, else the one that the goal names, else the rarer; then the other class.
fn likely_event<'a>(situation: &Situation, target: &'a ColumnProfile) -> Result<[&'a Level; 2], String> {
    let Some([commoner, rarer]) = main_pair(situation, target) else {
        return Err(format!("Say which value of \"{}\" counts as the event, with --positive.", target.name));
    };
    let named = |level: &Level| {
        let own = stems(&words(&level.value));
        is_named(situation, level) || (!own.is_empty() && own.iter().all(|stem| situation.goal.outcome.contains(stem)))
    };
    let is_commoner = answers(commoner, rarer) || (!answers(rarer, commoner) && named(commoner) && !named(rarer));
    Ok(if is_commoner { [commoner, rarer] } else { [rarer, commoner] })
}
