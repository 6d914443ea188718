//! What a language model adds: figures and hypotheses, from code that sees only the training rows.

use assay_agent::{Attempt, Brief, Craft, Job, Proposal, StageError, Verdict, blocking, check_free_text};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::inquiry::{Figure, FigureKind, FigureValue};
use assay_contracts::job::JobLimits;
use assay_contracts::modeling::Problem;
use assay_table::{Frame, summarise};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::RESULT;
use crate::hypothesis::Hypothesis;

pub const PROMPTS: [&str; 2] = [include_str!("../prompts/design.md"), include_str!("../prompts/code.md")];

const MOST_QUESTIONS: usize = 8;
const LONGEST_QUESTION: usize = 500;
const MOST_FIGURES: usize = 12;
const MOST_HYPOTHESES: usize = 8;
const LONGEST_LABEL: usize = 120;
const LONGEST_COMPLAINT: usize = 300;

pub struct Survey<'a> {
    attempt: &'a Attempt,
    cleaned: &'a Cleaned,
    problem: &'a Problem,
    /// Of the training rows. Null when there is no model to read them.
    summaries: Value,
}

impl<'a> Survey<'a> {
    pub async fn new(attempt: &'a Attempt, cleaned: &'a Cleaned, problem: &'a Problem) -> Result<Self, StageError> {
        let mut summaries = Value::Null;
        if attempt.spec.model.is_some() {
            let file = attempt.artifacts.file(&cleaned.tables.train).await?;
            let (cleaned, problem) = (cleaned.clone(), problem.clone());
            summaries = blocking(move || Ok(summarise(&Frame::read(&file)?, &problem.describable(&cleaned))?)).await?;
        }
        Ok(Self { attempt, cleaned, problem, summaries })
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Design {
    /// What the code will find out, a sentence each.
    questions: Vec<String>,
}

pub struct Surveyed {
    pub figures: Vec<Figure>,
    pub hypotheses: Vec<Hypothesis>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    figures: Vec<WrittenFigure>,
    hypotheses: Vec<Hypothesis>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenFigure {
    label: String,
    value: f64,
}

impl Craft for Survey<'_> {
    type Design = Design;
    type Product = Surveyed;

    fn step(&self) -> String {
        "survey".to_owned()
    }

    fn brief(&self) -> Brief {
        let (goal, rows) = (&self.attempt.spec.goal, self.cleaned.split.train_rows);
        let context = json!({"goal": goal, "training_rows": rows, "problem": self.problem, "columns": self.summaries});
        Brief { design_instructions: PROMPTS[0], code_instructions: Some(PROMPTS[1]), context, ..Brief::default() }
    }

    fn playbook(&self) -> (Design, Option<String>) {
        let questions = vec!["Which pairs of the strongest columns say more together than apart?".to_owned()];
        (Design { questions }, Some(include_str!("../jobs/survey.py").to_owned()))
    }

    fn review(&self, Design { questions }: &Design) -> Result<(), String> {
        let short = questions.iter().all(|question| question.chars().count() <= LONGEST_QUESTION);
        if short && (1..=MOST_QUESTIONS).contains(&questions.len()) {
            Ok(())
        } else {
            Err(format!("give 1 to {MOST_QUESTIONS} questions of at most {LONGEST_QUESTION} characters"))
        }
    }

    async fn execute(&self, proposal: &Proposal<Design>) -> Result<Verdict<Surveyed>, StageError> {
        let job = Job::new(proposal.code.clone().unwrap_or_default(), proposal.proposer)
            .json("problem.json", self.problem)
            .input("train.parquet", &self.cleaned.tables.train)
            .output(RESULT)
            .limits(JobLimits { wall_seconds: 120, cpu_seconds: 120, output_mb: 1, ..JobLimits::default() });
        let outputs = match self.attempt.run_job(&self.step(), job).await? {
            Ok(outputs) => outputs,
            Err(error) => return Ok(Verdict::Regenerate(error.to_string())),
        };
        Ok(match read(&self.attempt.artifacts.get(&outputs[RESULT]).await?, self.problem) {
            Ok(Written { figures, hypotheses }) => {
                let figure = |WrittenFigure { label, value }| Figure {
                    label,
                    kind: FigureKind::Amount,
                    values: vec![FigureValue { group: None, value, rows: None }],
                    rows: self.cleaned.split.train_rows,
                    training_only: true,
                    code: outputs.code.clone(),
                };
                Verdict::Pass(Surveyed { figures: figures.into_iter().map(figure).collect(), hypotheses })
            }
            Err(reason) => Verdict::Regenerate(reason),
        })
    }
}

fn read(bytes: &[u8], problem: &Problem) -> Result<Written, String> {
    let written: Written = serde_json::from_slice(bytes).map_err(|error| {
        let complaint: String = error.to_string().chars().take(LONGEST_COMPLAINT).collect();
        format!("{RESULT} has the wrong shape: {complaint}")
    })?;
    if written.figures.len() > MOST_FIGURES || written.hypotheses.len() > MOST_HYPOTHESES {
        return Err(format!("write at most {MOST_FIGURES} figures and {MOST_HYPOTHESES} hypotheses"));
    }
    for (position, figure) in written.figures.iter().enumerate() {
        check_label(&figure.label, problem).map_err(|reason| format!("figures[{position}]: {reason}"))?;
    }
    for (position, hypothesis) in written.hypotheses.iter().enumerate() {
        if written.hypotheses[..position].contains(hypothesis) {
            return Err(format!("hypotheses[{position}] repeats an earlier one"));
        }
        hypothesis.check(problem).map_err(|reason| format!("hypotheses[{position}]: {reason}"))?;
    }
    Ok(written)
}

fn check_label(label: &str, problem: &Problem) -> Result<(), String> {
    if label.trim().is_empty() || label.chars().count() > LONGEST_LABEL || label.contains(char::is_control) {
        return Err(format!("a label is one line of at most {LONGEST_LABEL} characters"));
    }
    let names = problem.inputs.iter().map(|input| &input.name).chain([&problem.target]);
    check_free_text(label, &Vec::from_iter(names.map(String::as_str)))
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn problem() -> Problem {
        let inputs = [("pm10", "float"), ("town", "category"), ("notes", "text"), ("7", "integer")];
        let inputs = inputs.map(|(name, kind)| json!({"name": name, "type": kind}));
        let fields = json!({"target": "ill", "classes": ["no", "yes"], "inputs": inputs, "split": "random", "seed": 0});
        serde_json::from_value(fields).unwrap()
    }

    fn accepts(figures: Value, hypotheses: Value) -> bool {
        read(json!({"figures": figures, "hypotheses": hypotheses}).to_string().as_bytes(), &problem()).is_ok()
    }

    #[test]
    fn a_label_holds_digits_only_in_a_column_name() {
        let labelled = |label: &str| accepts(json!([{"label": label, "value": 1.5}]), json!([]));
        assert!(labelled("Median pm10 in towns"));
        for label in [
            "Up 12% on pm10",
            "pm100",
            "77 towns",
            "Confirmed cases",
            "Lost because of pm10",
            "",
            "two\nlines",
            &"long ".repeat(30),
        ] {
            assert!(!labelled(label), "{label}");
        }
    }

    #[test]
    fn hypotheses_must_be_new_and_testable() {
        let proposed = |factors: Value| accepts(json!([]), json!([{"factors": factors}]));
        assert!(proposed(json!([{"column": "pm10", "cuts": [20, 50]}])));
        assert!(proposed(json!([{"column": "pm10"}, {"column": "town"}])));
        for factors in [
            json!([]),
            json!([{"column": "pm10"}]),
            json!([{"column": "pm10", "cuts": [50, 20]}]),
            json!([{"column": "town", "cuts": [1]}]),
            json!([{"column": "town"}, {"column": "town"}]),
            json!([{"column": "town"}, {"column": "notes"}]),
            json!([{"column": "town"}, {"column": "ill"}]),
        ] {
            assert!(!proposed(factors.clone()), "{factors}");
        }
    }

    #[test]
    fn code_cannot_hand_in_a_verdict_or_flood_the_report() {
        let factors = json!([{"column": "pm10", "cuts": [20]}]);
        assert!(!accepts(json!([]), json!([{"factors": factors, "p_value": 0}])));
        assert!(!accepts(json!([]), json!([{"factors": factors}, {"factors": factors}])));
        assert!(!accepts(json!(vec![json!({"label": "Rows", "value": 1}); 13]), json!([])));
    }
}
