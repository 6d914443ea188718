//! The questions of one round.

use assay_agent::{Brief, Craft, Proposal, StageError, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Field;

pub const PROMPT: &str = include_str!("../../prompts/agenda.md");
const LONGEST_QUESTION: usize = 1000;

pub struct Agenda<'a> {
    pub field: &'a Field<'a>,
    pub round: u32,
    pub most: usize,
    pub context: &'a Value,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Design {
    /// Empty when there is nothing more worth finding out.
    pub inquiries: Vec<Question>,
    /// The labels of earlier figures that the reader should not be shown.
    #[serde(default)]
    pub withdraw: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// What to find out, from which columns, and what to hand back.
    pub question: String,
}

impl Question {
    pub fn example() -> Self {
        Self { question: "How do the amounts differ between the commonest categories?".to_owned() }
    }

    pub fn check(&self) -> Result<(), String> {
        match self.question.trim().chars().count() {
            1..=LONGEST_QUESTION => Ok(()),
            _ => Err(format!("a question has from 1 to {LONGEST_QUESTION} characters")),
        }
    }
}

impl Craft for Agenda<'_> {
    type Design = Design;
    type Product = Design;

    fn step(&self) -> String {
        format!("agenda {}", self.round)
    }

    fn brief(&self) -> Brief {
        self.field.brief(PROMPT, None, self.context)
    }

    fn playbook(&self) -> (Design, Option<String>) {
        let inquiries = Vec::from_iter((self.round == 1).then(Question::example));
        (Design { inquiries, withdraw: Vec::new() }, None)
    }

    fn review(&self, design: &Design) -> Result<(), String> {
        if design.inquiries.len() > self.most {
            return Err(format!("this round takes at most {} inquiries", self.most));
        }
        design.inquiries.iter().try_for_each(Question::check)
    }

    async fn execute(&self, proposal: &Proposal<Design>) -> Result<Verdict<Design>, StageError> {
        Ok(Verdict::Pass(proposal.design.clone()))
    }
}

impl Field<'_> {
    pub(super) fn brief(&self, design: &'static str, code: Option<&'static str>, context: &Value) -> Brief {
        Brief {
            design_instructions: design,
            code_instructions: code,
            context: context.clone(),
            columns: self.columns.clone(),
            probed: Some(self.file.clone()),
        }
    }
}
