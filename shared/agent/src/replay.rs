//! An earlier run's model replies, standing in for the gateway.

use anyhow::Result;
use assay_artifacts::Artifacts;
use assay_contracts::Digest;
use assay_contracts::journal::{Journal, ModelCall};
use assay_contracts::llm::{LlmRequest, LlmResult};
use assay_contracts::stage::StageTask;

use crate::StageError;

/// Those of the attempt that is most like this one come first.
pub(crate) struct Replies(Vec<ModelCall>);

impl Replies {
    pub async fn load(artifacts: &Artifacts, journals: &[Digest], task: &StageTask) -> Result<Self> {
        let mut attempts = Vec::new();
        for digest in journals.iter().rev() {
            let journal: Journal = artifacts.get_json(digest).await?;
            attempts.extend((journal.task.stage == task.stage).then_some(journal));
        }
        // One prompt can have met a spent budget, and then been answered once a person raised it.
        attempts.sort_by_key(|then| (&then.task.answers, &then.task.feedback) != (&task.answers, &task.feedback));
        Ok(Self(attempts.into_iter().flat_map(|journal| journal.model_calls).collect()))
    }

    pub fn to(&self, step: &str, request: &LlmRequest) -> Result<LlmResult, StageError> {
        let is_same = |call: &&ModelCall| call.step == step && call.request.prompt == request.prompt;
        let call = self.0.iter().find(is_same).ok_or_else(|| {
            StageError::BadInput(format!(
                "the prompt of the step \"{step}\" differs from any that the run recorded, and a replay calls no \
                 provider. Another version of Assay, or a job with another result, changes the prompts; `assay verify` \
                 checks the recorded run, and `assay run --again` asks the model anew"
            ))
        })?;
        Ok(LlmResult { requests: 0, cost_usd: 0.0, ..call.result.clone() })
    }
}
