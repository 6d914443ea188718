//! An earlier run's model replies and lookups, standing in for the gateway and the library.

use anyhow::Result;
use assay_artifacts::Artifacts;
use assay_contracts::Digest;
use assay_contracts::journal::{Journal, LookupCall, ModelCall};
use assay_contracts::library::{LookupRequest, LookupResult};
use assay_contracts::llm::{LlmRequest, LlmResult};
use assay_contracts::record::Usage;
use assay_contracts::stage::StageTask;

use crate::StageError;

/// Those of the attempt that is most like this one come first.
pub(crate) struct Replies {
    model_calls: Vec<ModelCall>,
    lookups: Vec<LookupCall>,
}

impl Replies {
    pub async fn load(artifacts: &Artifacts, journals: &[Digest], task: &StageTask) -> Result<Self> {
        let mut attempts = Vec::new();
        for digest in journals.iter().rev() {
            let journal: Journal = artifacts.get_json(digest).await?;
            attempts.extend((journal.task.stage == task.stage).then_some(journal));
        }
        // One prompt can have met a spent budget, and then been answered once a person raised it.
        attempts.sort_by_key(|then| (&then.task.answers, &then.task.feedback) != (&task.answers, &task.feedback));
        let lookups = attempts.iter().flat_map(|journal| journal.lookups.clone()).collect();
        Ok(Self { lookups, model_calls: attempts.into_iter().flat_map(|journal| journal.model_calls).collect() })
    }

    pub fn found(&self, step: &str, request: &LookupRequest) -> Result<LookupResult, StageError> {
        let is_same = |call: &&LookupCall| call.step == step && call.request.lookup == request.lookup;
        let call = self.lookups.iter().find(is_same).ok_or_else(|| {
            StageError::BadInput(format!(
                "the step \"{step}\" asks for memories or tools that the run did not record, and a replay uses only \
                 those. `assay verify` checks the recorded run, and `assay run --again` starts anew"
            ))
        })?;
        Ok(LookupResult { found: call.result.found.clone(), usage: Usage::default() })
    }

    pub fn to(&self, step: &str, request: &LlmRequest) -> Result<LlmResult, StageError> {
        let is_same = |call: &&ModelCall| call.step == step && call.request.prompt == request.prompt;
        let call = self.model_calls.iter().find(is_same).ok_or_else(|| {
            StageError::BadInput(format!(
                "the prompt of the step \"{step}\" differs from any that the run recorded, and a replay calls no \
                 provider. Another version of Assay, or a job with another result, changes the prompts; `assay verify` \
                 checks the recorded run, and `assay run --again` asks the model anew"
            ))
        })?;
        Ok(LlmResult { requests: 0, cost_usd: 0.0, ..call.result.clone() })
    }
}
