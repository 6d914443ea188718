//! The report of a task whose one stage failed.

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::result::Analysis;
use assay_contracts::stage::FailureCode;

use super::Telling;
use crate::document::{Figure, Part, Section, Text};
use crate::evidence::Evidence;
use crate::narrative::Narrative;
use crate::sections::Report;

pub struct Unfinished {
    /// "The search for segments".
    pub work: &'static str,
    /// "no segments".
    pub lack: &'static str,
    pub why: Option<FailureCode>,
}

impl Telling for Unfinished {
    fn add_evidence(&self, _: &mut Evidence) {}

    fn narrative(&self, _: &Evidence) -> Narrative {
        Narrative {
            headline: format!("{} did not finish, so the goal is not answered", self.work),
            summary: "All {data.rows} {data.noun} were read and cleaned, and that work is described below.".to_owned(),
            next_steps: vec!["Run the analysis again; if it fails again, try it with fewer columns.".to_owned()],
            findings: Vec::new(),
        }
    }

    fn has_skill(&self) -> bool {
        false
    }

    fn found_nothing(&self) -> bool {
        true
    }

    fn performance(&self, _: &Evidence) -> Result<Text> {
        Ok(Text::strong("Not an answer.").and("Only the cleaning can be relied on."))
    }

    fn figures(&self, _: &Evidence) -> Result<Vec<Figure>> {
        Ok(Vec::new())
    }

    fn sections(&self, _: &Report) -> Result<Vec<Section>> {
        Ok(Vec::new())
    }

    fn use_of_rows(&self, _: &Evidence) -> Result<Text> {
        Ok("No result rests on them.".into())
    }

    fn method(&self) -> Vec<Part> {
        Vec::new()
    }

    fn caveats(&self) -> Vec<Caveat> {
        let why = self.why.map(|code| format!(": {code}")).unwrap_or_default();
        let text = format!("{} did not finish{why}. This report has {}.", self.work, self.lack);
        vec![Caveat::general(CaveatKind::Incomplete, text)]
    }

    fn complete(&self, _: &Report, _: &mut Analysis) -> Result<()> {
        Ok(())
    }

    fn attachments(&self) -> Vec<(&'static str, Digest)> {
        Vec::new()
    }
}
