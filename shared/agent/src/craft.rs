//! One piece of a stage's work that either a model or the playbook can propose.

use assay_contracts::Digest;
use assay_contracts::record::Proposer;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::StageError;

pub trait Craft: Sync {
    /// Give it `#[serde(deny_unknown_fields)]` and doc comments, which the model reads. Keep to structs, lists,
    /// options and plain enums: providers refuse open maps and recursion.
    type Design: Serialize + DeserializeOwned + JsonSchema + Clone + Send + Sync;
    type Product: Send;

    /// Names the step in call ids and records: fixed words, and different for each craft of one attempt.
    fn step(&self) -> String;

    fn brief(&self) -> Brief;

    /// The built-in procedure's design and, if this step runs any, its Python.
    fn playbook(&self) -> (Self::Design, Option<String>);

    /// Checks a design before any code is written for it. The error is for the model to read.
    fn review(&self, _design: &Self::Design) -> Result<(), String> {
        Ok(())
    }

    /// What a reviewing model should look for, if this proposal could do harm that no gate would see.
    fn risks(&self, _proposal: &Proposal<Self::Design>) -> Option<&'static str> {
        None
    }

    /// Runs the proposal and applies the gates.
    fn execute(
        &self,
        proposal: &Proposal<Self::Design>,
    ) -> impl Future<Output = Result<Verdict<Self::Product>, StageError>> + Send;
}

/// What a model is told. It must hold no held-back row and nothing that the run's privacy level hides.
#[derive(Default)]
pub struct Brief {
    /// What to design, and what the gates will check.
    pub design_instructions: &'static str,
    /// The job's inputs and outputs and the toolkit's reference; None if this step has no code.
    pub code_instructions: Option<&'static str>,
    pub context: Value,
    /// An object with a `name` and a `type` for each column, the most important first. The prompt holds as much of
    /// them as fits, and the model can ask for the rest. The loop removes their values under `schema` privacy.
    pub columns: Vec<Value>,
    /// The table that a probe may read.
    pub probed: Option<Digest>,
}

#[derive(Clone, Debug)]
pub struct Proposal<D> {
    pub design: D,
    pub code: Option<String>,
    pub proposer: Proposer,
}

/// The reasons go back to the model, so they too must hold no held-back row and no hidden value.
pub enum Verdict<P> {
    Pass(P),
    /// The design may be sound, but the code failed.
    Regenerate(String),
    Redesign(String),
}

pub struct Accepted<C: Craft> {
    pub proposal: Proposal<C::Design>,
    pub product: C::Product,
}
