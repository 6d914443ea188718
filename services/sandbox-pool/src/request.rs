//! Checking a request before anything runs.

use std::collections::BTreeSet;

use assay_contracts::job::{JobLimits, JobRequest, Trust};

use crate::Isolation;

const MAX_INPUTS: usize = 256;
const MAX_OUTPUTS: usize = 1024;
const MAX_NAME: usize = 128;

/// Why the pool will not run this request, if it will not.
pub(crate) fn objection(request: &JobRequest, isolation: Isolation) -> Option<String> {
    if request.trust == Trust::Untrusted && isolation == Isolation::None {
        return Some(
            "this code is not Assay's own, and jobs run here with no isolation. Install bubblewrap and allow user \
             namespaces, or use a kernel with Landlock (Linux 5.13 or newer); `assay doctor` says what is missing"
                .to_owned(),
        );
    }
    if request.inputs.len() > MAX_INPUTS || request.outputs.len() > MAX_OUTPUTS {
        return Some(format!("a job may have at most {MAX_INPUTS} inputs and {MAX_OUTPUTS} outputs"));
    }
    if let Some(name) = request.inputs.keys().chain(&request.outputs).find(|name| !is_file_name(name)) {
        let name = &name[..name.floor_char_boundary(MAX_NAME)];
        return Some(format!(
            "{name:?} cannot name a file: use 1 to {MAX_NAME} letters, digits, '-', '_' and '.', with no '.' first"
        ));
    }
    let mut seen = BTreeSet::new();
    if let Some(name) = request.outputs.iter().find(|name| !seen.insert(*name)) {
        return Some(format!("the output {name} is declared twice"));
    }
    let JobLimits { wall_seconds, cpu_seconds, memory_mb, disk_mb, processes, output_mb, log_kb } = request.limits;
    [wall_seconds, cpu_seconds, memory_mb, disk_mb, processes, output_mb, log_kb]
        .contains(&0)
        .then(|| "every limit must be at least 1".to_owned())
}

fn is_file_name(name: &str) -> bool {
    let allowed = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
    (1..=MAX_NAME).contains(&name.len()) && !name.starts_with('.') && name.chars().all(allowed)
}
