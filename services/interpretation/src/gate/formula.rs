//! Derived numbers, such as `{ratio(finding.1.highest.rate, overall.rate)}`: one operation on related facts.

use super::relations::Relations;
use crate::evidence::{Evidence, Fact, Unit, Value};
use crate::format::{self, list};

/// The prefix of a formula's key.
pub const DERIVED: &str = "derived";
const FORMS: &str = "difference(larger, smaller), ratio(larger, smaller), change(from, to), share(part, whole) or \
    sum(part, part, ...)";

fn parse(formula: &str) -> Option<(&str, Vec<&str>)> {
    let (operation, rest) = formula.split_once('(')?;
    Some((operation.trim(), rest.trim_end().strip_suffix(')')?.split(',').map(str::trim).collect()))
}

/// The keys of what a fact rests on: its operands, or itself.
pub fn grounds(fact: &Fact) -> Vec<&str> {
    let formula = fact.key.strip_prefix(DERIVED).and_then(parse);
    formula.map_or_else(|| vec![fact.key.as_str()], |(_, operands)| operands)
}

/// Adds the formula's result to the evidence, and gives its key.
pub fn derive(formula: &str, relations: &Relations, evidence: &mut Evidence) -> Result<String, String> {
    let refuse = |reason: String| format!("{{{formula}}} cannot be worked out: {reason}");
    let (operation, keys) = parse(formula).ok_or_else(|| refuse(format!("write {FORMS}")))?;
    let operands = operands(&keys, evidence).map_err(refuse)?;
    let (value, meaning) = compute(operation, &operands, relations).map_err(refuse)?;
    let rows = operands.iter().map(|fact| fact.rows);
    let are_apart = relations.rest_on_different_rows(&keys) || operation == "sum" && value.unit == Unit::Count;
    let rows = if are_apart { rows.sum() } else { rows.max().unwrap_or_default() };
    let (artifact, name) = (operands[0].artifact.clone(), format!("{operation}({})", keys.join(", ")));
    let key = format!("{DERIVED}.{name}");
    if !evidence.has(&key) {
        evidence.under(DERIVED, &artifact, rows).add(&name, value, meaning);
    }
    Ok(key)
}

fn operands<'e>(keys: &[&str], evidence: &'e Evidence) -> Result<Vec<&'e Fact>, String> {
    let mut facts: Vec<&Fact> = Vec::new();
    for key in keys {
        let Some(fact) = evidence.get(key) else {
            return Err(format!(
                "{key:?} is not in the evidence; an operand is a bare key, never a number or a formula"
            ));
        };
        if !matches!(fact.value.numbers[..], [number] if number.is_finite()) {
            return Err(format!("{key} is not a single number"));
        }
        if facts.iter().any(|earlier| earlier.key == fact.key) {
            return Err(format!("it uses {key} more than once"));
        }
        if let Some(first) = facts.first().filter(|first| first.value.unit != fact.value.unit) {
            return Err(format!("{} and {key} are in different units", first.key));
        }
        facts.push(fact);
    }
    Ok(facts)
}

fn described(fact: &Fact) -> String {
    format!("{} ({})", fact.value.text, fact.label)
}

/// The result and its meaning.
fn compute(operation: &str, operands: &[&Fact], relations: &Relations) -> Result<(Value, String), String> {
    let keys = Vec::from_iter(operands.iter().map(|fact| fact.key.as_str()));
    let numbers = Vec::from_iter(operands.iter().map(|fact| fact.value.numbers[0]));
    let unit = operands[0].value.unit;
    let require = |is_related: bool, relation: &str| match relations.of(keys[0]) {
        _ if is_related => Ok(()),
        others if others.is_empty() => Err(format!("{} goes with no other fact", keys[0])),
        others => Err(format!("these are not {relation}; {} goes only with {}", keys[0], list(others))),
    };
    let comparable = || require(relations.are_comparable(&keys), "values of the same measure");
    let meaning = |joint: &str| Vec::from_iter(operands.iter().copied().map(described)).join(joint);
    match (operation, &numbers[..]) {
        ("sum", [_, _, ..]) => {
            require(relations.can_be_added(&keys), "separate parts of the same whole")?;
            let total: f64 = numbers.iter().sum();
            // Shares that make up the whole may add up to a hair off it.
            let total = if unit == Unit::Share && (total - 1.0).abs() < 1e-9 { 1.0 } else { total };
            Ok((in_unit(unit, total), meaning(" plus ")))
        }
        ("difference", &[larger, smaller]) => {
            if !relations.is_part_of(keys[1], keys[0]) {
                comparable()?;
            }
            in_order(larger, smaller)?;
            let unit = if unit == Unit::Share { Unit::PercentagePoints } else { unit };
            Ok((in_unit(unit, larger - smaller), meaning(" less ")))
        }
        ("ratio", &[larger, smaller]) => {
            comparable()?;
            in_order(larger, smaller)?;
            Ok((in_unit(Unit::Ratio, divided(larger, smaller)?), meaning(" divided by ")))
        }
        ("share", &[part, whole]) => {
            require(relations.is_part_of(keys[0], keys[1]), "a part and its whole")?;
            match divided(part, whole)? {
                share if share <= 1.0 => Ok((Value::share(share), meaning(" as a share of "))),
                _ => Err("the part is larger than the whole, since other parts are below zero".to_owned()),
            }
        }
        ("change", _) if unit == Unit::Share => {
            Err("a percentage of a percentage misleads; use difference, for percentage points, or ratio".to_owned())
        }
        ("change", &[from, to]) => {
            comparable()?;
            let change = divided(to, from)? - 1.0;
            if change == 0.0 {
                return Err("they are equal; say so in words".to_owned());
            }
            let value = Value { trend: Some(change.total_cmp(&0.0)), ..Value::share(change.abs()) };
            Ok((value, format!("the {} from {}", if change > 0.0 { "rise" } else { "fall" }, meaning(" to "))))
        }
        _ => Err(format!("write {FORMS}")),
    }
}

fn in_order(larger: f64, smaller: f64) -> Result<(), String> {
    if larger > smaller { Ok(()) } else { Err("the first is not the larger; check which way they differ".to_owned()) }
}

fn divided(above: f64, below: f64) -> Result<f64, String> {
    let quotient = above / below;
    let is_sound = above >= 0.0 && below > 0.0 && quotient.is_finite();
    if is_sound {
        Ok(quotient)
    } else {
        Err("it divides by zero, or with a value below zero; use difference".to_owned())
    }
}

fn in_unit(unit: Unit, number: f64) -> Value {
    match unit {
        Unit::Count => Value::count(number.round() as u64),
        Unit::Share => Value::share(number),
        Unit::PercentagePoints => Value::number(unit, number, format!("{} percentage points", format::points(number))),
        Unit::Ratio => {
            let digits =
                if number < 1.1 { format::amount_apart(number, number - 1.0) } else { format::significant(number, 2) };
            Value::number(unit, number, format!("{digits} times"))
        }
        _ => Value::amount(number),
    }
}
