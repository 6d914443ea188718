//! Running a folder's jobs, and comparing what they write. Every job here is untrusted, whatever its record says.

use std::collections::BTreeMap;

use anyhow::Result;
use assay_artifacts::Artifacts;
use assay_contracts::Digest;
use assay_contracts::job::{JobLimits, JobRequest, Trust};
use serde_json::json;

use crate::{Difference, Engine};

const COMPARE: &str = include_str!("../../jobs/compare_outputs.py");
const PREDICT_WITH: &str = include_str!("../../jobs/predict_with.py");
const WITH_TOOLKIT: &str = include_str!("../../jobs/with_toolkit.py");
const DIFFERENCE: &str = "difference.json";
const PREDICTIONS: &str = "predictions.parquet";
/// This machine may be slower than the one that ran the job.
const TIME_ALLOWANCE: u32 = 3;
const MOST_SECONDS: u32 = 3600;

pub struct Sandbox<'a, E> {
    pub engine: &'a E,
    pub artifacts: &'a Artifacts,
    pub tolerance: f64,
}

/// The job's outputs, or how it failed.
type Ran = Result<BTreeMap<String, Digest>, String>;

impl<E: Engine> Sandbox<'_, E> {
    pub async fn run(&self, mut request: JobRequest, toolkit: Option<&Digest>) -> Result<Ran> {
        if let Some(toolkit) = toolkit {
            let code = std::mem::replace(&mut request.code, self.artifacts.put(WITH_TOOLKIT).await?);
            request.inputs.insert("recorded-job.py".to_owned(), code);
            request.inputs.insert("recorded-toolkit.zip".to_owned(), toolkit.clone());
        }
        let request = JobRequest { limits: capped(request.limits), trust: Trust::Untrusted, ..request };
        let result = self.engine.execute(&request).await?;
        let Some(failure) = result.failure else { return Ok(Ok(result.outputs)) };
        let log = self.artifacts.get_text(&result.log).await?;
        let last_line = log.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        Ok(Err(format!("that {failure} ({last_line:.300})")))
    }

    /// The recorded file comes first. It may be anything, so it is read in the sandbox.
    pub async fn between_files(&self, name: &str, [recorded, found]: [&Digest; 2]) -> Result<Option<Difference>> {
        let asked = self.artifacts.put_json(&json!({"name": name, "tolerance": self.tolerance})).await?;
        let inputs = [("asked.json", &asked), ("recorded", recorded), ("found", found)];
        Ok(match self.run(self.request(COMPARE, inputs, DIFFERENCE).await?, None).await? {
            Ok(outputs) => self.artifacts.get_json(&outputs[DIFFERENCE]).await?,
            Err(why) => Some(Difference::new("its content", "a file that can be read", why)),
        })
    }

    /// Each is opened in a job of its own, so that neither can see the other's answer or write the verdict.
    pub async fn between_models(
        &self,
        fit: &JobRequest,
        models: [&Digest; 2],
        toolkit: Option<&Digest>,
    ) -> Result<Option<Difference>> {
        let mut predicted = Vec::new();
        for model in models {
            let tables = fit.inputs.iter().map(|(name, digest)| (name.as_str(), digest));
            let request = self.request(PREDICT_WITH, tables.chain([("model.bin", model)]), PREDICTIONS).await?;
            match self.run(request, toolkit).await? {
                Ok(outputs) => predicted.push(outputs[PREDICTIONS].clone()),
                Err(why) => return Ok(Some(Difference::new("its predictions", "a model that predicts", why))),
            }
        }
        let difference = self.between_files(PREDICTIONS, [&predicted[0], &predicted[1]]).await?;
        Ok(difference.map(|found| Difference { place: format!("its predictions, {}", found.place), ..found }))
    }

    async fn request(
        &self,
        source: &str,
        inputs: impl IntoIterator<Item = (&str, &Digest)>,
        output: &str,
    ) -> Result<JobRequest> {
        Ok(JobRequest {
            inputs: inputs.into_iter().map(|(name, digest)| (name.to_owned(), digest.clone())).collect(),
            code: self.artifacts.put(source).await?,
            outputs: vec![output.to_owned()],
            limits: JobLimits::default(),
            trust: Trust::Untrusted,
        })
    }
}

/// A folder may ask for less than the usual limits, and for more time, but for no more of anything else.
fn capped(asked: JobLimits) -> JobLimits {
    let (usual, seconds) = (JobLimits::default(), |asked: u32| asked.saturating_mul(TIME_ALLOWANCE).min(MOST_SECONDS));
    JobLimits {
        wall_seconds: seconds(asked.wall_seconds),
        cpu_seconds: seconds(asked.cpu_seconds),
        memory_mb: asked.memory_mb.min(usual.memory_mb),
        disk_mb: asked.disk_mb.min(usual.disk_mb),
        processes: asked.processes.min(usual.processes),
        output_mb: asked.output_mb.min(usual.output_mb),
        log_kb: asked.log_kb.min(usual.log_kb),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_cannot_raise_a_jobs_limits() {
        let [wall_seconds, cpu_seconds, memory_mb, disk_mb, processes, output_mb, log_kb] = [u32::MAX; 7];
        let asked = JobLimits { wall_seconds, cpu_seconds, memory_mb, disk_mb, processes, output_mb, log_kb };
        assert_eq!(capped(asked), JobLimits { wall_seconds: 3600, cpu_seconds: 3600, ..JobLimits::default() });
    }
}
