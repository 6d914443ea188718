//! What an inquiry's code hands back, and the checks on its shape and its words.

use assay_agent::check_free_text;
use assay_contracts::inquiry::{FigureKind, FigureValue};
use assay_contracts::modeling::Problem;
use serde::Deserialize;

use super::vocabulary::Vocabulary;
use crate::hypothesis::Hypothesis;

const MOST_FIGURES: usize = 3;
const MOST_GROUPS: usize = 12;
const MOST_HYPOTHESES: usize = 4;
const MOST_DERIVED: usize = 3;
const MOST_SOURCES: usize = 12;
const LONGEST_LABEL: usize = 120;
const LONGEST_NAME: usize = 40;
const LONGEST_COMPLAINT: usize = 300;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Written {
    pub figures: Vec<WrittenFigure>,
    pub hypotheses: Vec<Hypothesis>,
    pub derived: Vec<Declared>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenFigure {
    pub label: String,
    pub kind: FigureKind,
    pub values: Vec<FigureValue>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    pub name: String,
    pub sources: Vec<String>,
}

impl Written {
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        serde_json::from_slice(bytes).map_err(|error| {
            let complaint: String = error.to_string().chars().take(LONGEST_COMPLAINT).collect();
            format!("the result has the wrong shape; end the script with `run`: {complaint}")
        })
    }

    /// The errors are for the code's author to read.
    pub fn check(&self, problem: &Problem, predicts: bool, vocabulary: &Vocabulary) -> Result<(), String> {
        let Self { figures, hypotheses, derived } = self;
        if figures.len() > MOST_FIGURES || hypotheses.len() > MOST_HYPOTHESES || derived.len() > MOST_DERIVED {
            return Err(format!(
                "give at most {MOST_FIGURES} figures, {MOST_HYPOTHESES} hypotheses and {MOST_DERIVED} derived columns"
            ));
        }
        if !predicts && !hypotheses.is_empty() {
            return Err("this task holds back no rows, so it takes no hypotheses; give figures".to_owned());
        }
        let described = problem.described();
        let names = Vec::from_iter(described.iter().map(|(name, _)| name.as_str()));
        for (figure, number) in figures.iter().zip(1..) {
            figure.check(&names, vocabulary).map_err(|reason| format!("figure {number}: {reason}"))?;
        }
        for (declared, number) in derived.iter().zip(1..) {
            declared.check(problem, &names, predicts).map_err(|reason| format!("derived column {number}: {reason}"))?;
        }
        match (0..hypotheses.len()).find(|position| hypotheses[..*position].contains(&hypotheses[*position])) {
            Some(position) => Err(format!("hypothesis {} repeats an earlier one", position + 1)),
            None => Ok(()),
        }
    }
}

fn check_line(text: &str, longest: usize, names: &[&str]) -> Result<(), String> {
    if text.trim().is_empty() || text.chars().count() > longest || text.contains(char::is_control) {
        return Err(format!("its name is one line of at most {longest} characters"));
    }
    check_free_text(text, names)
}

impl WrittenFigure {
    fn check(&self, names: &[&str], vocabulary: &Vocabulary) -> Result<(), String> {
        check_line(&self.label, LONGEST_LABEL, names)?;
        if self.values.len() > MOST_GROUPS {
            return Err(format!("it has more than {MOST_GROUPS} groups; keep those that matter most"));
        }
        for FigureValue { group, value, rows } in &self.values {
            match group {
                Some(group) => vocabulary.check(group, names)?,
                None if self.values.len() > 1 => return Err("each of several values needs its group".to_owned()),
                None => {}
            }
            match self.kind {
                FigureKind::Share if !(0.0..=1.0).contains(value) => return Err("a share is from 0 to 1".to_owned()),
                FigureKind::Count if *value < 0.0 || value.fract() != 0.0 => {
                    return Err("a count is a whole number".to_owned());
                }
                _ if rows.is_some_and(|rows| rows > vocabulary.rows) => {
                    return Err("`rows` counts more rows than the table has".to_owned());
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Declared {
    fn check(&self, problem: &Problem, names: &[&str], predicts: bool) -> Result<(), String> {
        check_line(&self.name, LONGEST_NAME, names)?;
        if names.iter().any(|name| name.to_lowercase() == self.name.trim().to_lowercase()) {
            return Err("the table has a column of that name".to_owned());
        }
        let is_input = |source: &String| problem.inputs.iter().any(|input| input.name == *source);
        if predicts && !((1..=MOST_SOURCES).contains(&self.sources.len()) && self.sources.iter().all(is_input)) {
            return Err(format!("its sources are from 1 to {MOST_SOURCES} inputs, and never the target"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::hypothesis::tests::problem;
    use crate::inquiry::vocabulary::tests::vocabulary;

    fn accepts(part: &str, value: Value) -> bool {
        let mut written = json!({"figures": [], "hypotheses": [], "derived": []});
        written[part] = value;
        let written = Written::read(written.to_string().as_bytes());
        written.and_then(|written| written.check(&problem(), true, &vocabulary())).is_ok()
    }

    fn figure(label: &str, kind: &str, value: Value) -> Value {
        json!({"label": label, "kind": kind, "values": [value]})
    }

    #[test]
    fn a_label_holds_digits_only_in_a_column_name() {
        let labelled = |label: &str| accepts("figures", json!([figure(label, "amount", json!({"value": 1.5}))]));
        assert!(labelled("Median pm10 in towns"));
        let long = "long ".repeat(30);
        for label in
            ["Up 12% on pm10", "pm100", "77 towns", "Confirmed cases", "Lost because of pm10", "", "a\nb", &long]
        {
            assert!(!labelled(label), "{label}");
        }
    }

    #[test]
    fn a_value_fits_its_kind_and_its_group_is_from_the_data() {
        let valued = |kind, value| accepts("figures", json!([figure("Cases", kind, value)]));
        assert!(valued("share", json!({"group": "Leeds", "value": 0.4, "rows": 2})));
        assert!(!valued("share", json!({"value": 40})) && !valued("count", json!({"value": 0.5})));
        assert!(!valued("count", json!({"value": 1, "rows": 4217})));
        assert!(!valued("count", json!({"group": "Up 4217", "value": 1})));
    }

    #[test]
    fn a_derived_column_is_new_and_never_reads_the_target() {
        let declared = |name: &str, sources| accepts("derived", json!([{"name": name, "sources": sources}]));
        assert!(declared("smoky town", json!(["pm10", "town"])));
        assert!(!declared("smoky town", json!(["ill"])) && !declared("smoky town", json!([])));
        assert!(!declared("Town", json!(["pm10"])) && !declared("proven smoke", json!(["pm10"])));
    }

    #[test]
    fn code_cannot_hand_in_a_verdict_or_flood_the_report() {
        let factors = json!([{"column": "pm10", "cuts": [20]}]);
        assert!(accepts("hypotheses", json!([{"factors": factors}])));
        assert!(!accepts("hypotheses", json!([{"factors": factors, "p_value": 0}])));
        assert!(!accepts("hypotheses", json!([{"factors": factors}, {"factors": factors}])));
        assert!(!accepts("figures", json!(vec![figure("Rows", "count", json!({"value": 1})); 4])));
    }
}
