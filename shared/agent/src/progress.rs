//! Notices when a model goes in circles.

use std::collections::{BTreeMap, BTreeSet};

use assay_contracts::Digest;
use serde_json::Value;

#[derive(Default)]
pub struct Progress {
    tried: BTreeSet<Digest>,
    faults: BTreeMap<String, u32>,
}

#[derive(Debug, PartialEq)]
pub enum Course {
    Mend,
    /// Mending has failed the same way before, so the design is asked for again.
    Rethink,
}

impl Progress {
    pub fn first_try(&mut self, proposal: &Value) -> Result<(), String> {
        let is_new = self.tried.insert(Digest::of(proposal.to_string()));
        if is_new { Ok(()) } else { Err("the model repeated a proposal that had failed".to_owned()) }
    }

    /// For a proposal that no gate has turned down.
    pub fn forget(&mut self, proposal: &Value) {
        self.tried.remove(&Digest::of(proposal.to_string()));
    }

    /// Two faults are the same when their last lines differ at most in digits, such as a line number.
    pub fn after(&mut self, reason: &str) -> Result<Course, String> {
        let last_line = reason.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        let times = self.faults.entry(last_line.replace(|letter: char| letter.is_ascii_digit(), "")).or_default();
        *times += 1;
        match times {
            1 => Ok(Course::Mend),
            2 => Ok(Course::Rethink),
            _ => Err("the model made no progress: three proposals failed in the same way".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_same_fault_brings_a_redesign_and_then_the_end() {
        let mut progress = Progress::default();
        assert_eq!(progress.after("line 3\nKeyError: 'a' at 7\n"), Ok(Course::Mend));
        assert_eq!(progress.after("line 4\nValueError"), Ok(Course::Mend));
        assert_eq!(progress.after("line 9\nKeyError: 'a' at 12"), Ok(Course::Rethink));
        assert!(progress.after("KeyError: 'a' at 1").unwrap_err().contains("no progress"));
    }

    #[test]
    fn only_a_proposal_that_a_reviewer_stopped_may_come_again() {
        let (mut progress, proposal) = (Progress::default(), json!(["design", "code"]));
        assert!(progress.first_try(&proposal).is_ok());
        progress.forget(&proposal);
        assert!(progress.first_try(&proposal).is_ok() && progress.first_try(&proposal).is_err());
    }
}
