//! Reviewing what a model proposed before it runs: static checks first, then another model where the risk warrants.

use assay_contracts::job::JobLimits;
use assay_contracts::llm::Tier;
use assay_contracts::record::Proposer;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::message::keep_ends;
use crate::{Attempt, Job, Message, StageError, Workbench};

pub(crate) const REVIEW_PROMPT: &str = include_str!("../prompts/review.md");
const LONGEST_SOURCE: usize = 60_000;
const LONGEST_OBJECTION: usize = 1500;
const FAULTS: &str = "faults.json";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Review {
    /// Empty when the proposal may run.
    faults: Vec<Fault>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fault {
    /// What is wrong and how to mend it, in a sentence or two.
    problem: String,
    /// True when other code could not mend it, since the design itself is at fault.
    in_design: bool,
}

pub(crate) struct Objection {
    pub reason: String,
    pub in_design: bool,
}

impl Workbench {
    /// Turns down code that cannot work, before any data is given to it. The sandbox is the defence, not this.
    pub async fn check_statically(&self, step: &str, source: &str) -> Result<Result<(), String>, StageError> {
        if source.len() > LONGEST_SOURCE {
            return Ok(Err(format!("the code is longer than {LONGEST_SOURCE} bytes")));
        }
        let limits = JobLimits { wall_seconds: 30, cpu_seconds: 30, ..JobLimits::default() };
        let job = Job::new(include_str!("../jobs/review.py"), Proposer::Playbook).json("source.json", &source);
        let faults: Vec<String> = match self.run_job(step, job.output(FAULTS).limits(limits)).await? {
            Ok(outputs) => self.artifacts.get_json(&outputs[FAULTS]).await?,
            Err(error) => vec![format!("the code could not be parsed: {}", error.failure)],
        };
        Ok(if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) })
    }
}

impl Attempt {
    /// A reviewer only advises: one that gives no usable reply objects to nothing, and the gates still decide.
    pub(crate) async fn ask_reviewer(
        &self,
        step: &str,
        risks: &str,
        message: &Message<'_>,
    ) -> Result<Option<Objection>, StageError> {
        let review = self.ask::<Review>(step, Tier::Cheap, &format!("{REVIEW_PROMPT}\n{risks}"), message).await?;
        let faults = review.map(|review| review.faults).unwrap_or_default();
        let problems = Vec::from_iter(faults.iter().map(|fault| fault.problem.as_str())).join("\n");
        Ok((!faults.is_empty()).then(|| Objection {
            reason: format!(
                "a reviewer objects (if it is mistaken, send the same again): {}",
                keep_ends(&problems, LONGEST_OBJECTION)
            ),
            in_design: faults.iter().any(|fault| fault.in_design),
        }))
    }
}
