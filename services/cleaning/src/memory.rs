//! Cleaning holds the table in memory, so one that cannot fit is refused before it is loaded.

use std::fs;

use assay_agent::StageError;
use assay_contracts::job::JobLimits;
use assay_contracts::profile::{ColumnProfile, ColumnType, Profile};
use assay_table::{counted, thousands};

/// Copies of the table that are held at once: the text, the typed columns, and a run's sides of the split.
pub(crate) const COPIES_ALONE: u64 = 3;
pub(crate) const COPIES_IN_A_RUN: u64 = 5;
/// Arrow's, pandas', and the result.
const COPIES_IN_A_JOB: u64 = 3;
const MEGABYTE: u64 = 1 << 20;

/// The estimates are low, so that what is refused could not have worked. `in_job` picks the recipe's columns.
pub(crate) fn check(profile: &Profile, copies: u64, in_job: impl Fn(&ColumnProfile) -> bool) -> Result<(), StageError> {
    check_against(machine_bytes(), profile, copies, in_job).map_err(StageError::BadInput)
}

fn check_against(
    machine: Option<u64>,
    profile: &Profile,
    copies: u64,
    in_job: impl Fn(&ColumnProfile) -> bool,
) -> Result<(), String> {
    let bytes = |column: &ColumnProfile| {
        let width = match column.kind {
            ColumnType::Text => 24,
            ColumnType::Category => 12,
            _ => 8,
        };
        width * profile.rows
    };
    let here = copies * profile.columns.iter().map(bytes).sum::<u64>();
    let there = COPIES_IN_A_JOB * profile.columns.iter().filter(|column| in_job(column)).map(bytes).sum::<u64>();
    let job = u64::from(JobLimits::default().memory_mb) * MEGABYTE;
    let places =
        [(here + there, machine.unwrap_or(u64::MAX), "this machine has"), (there, job, "a sandbox job may use")];
    let worst = places.into_iter().filter(|(needed, limit, _)| needed > limit).max_by_key(|(needed, limit, _)| {
        // In hundredths.
        needed / (limit / 100).max(1)
    });
    let Some((needed, limit, place)) = worst else { return Ok(()) };
    Err(format!(
        "Cleaning {} of {} needs at least {} MB of memory, and {place} {} MB. Use a file with fewer columns, or a \
         sample of under {}. `assay profile` works at any size.",
        counted(profile.rows, "row"),
        counted(profile.columns.len() as u64, "column"),
        thousands(needed / MEGABYTE),
        thousands(limit / MEGABYTE),
        counted((profile.rows as f64 * limit as f64 / needed as f64 / 2.0) as u64, "row"),
    ))
}

/// The least of the machine's memory and its container's limit. None where the system does not say.
fn machine_bytes() -> Option<u64> {
    let number = |text: &str| text.split_whitespace().find_map(|word| word.parse::<u64>().ok());
    // Its first line is the total, in kilobytes.
    let total = fs::read_to_string("/proc/meminfo").ok().and_then(|text| number(&text)).map(|total| total << 10);
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    limits.into_iter().filter_map(|file| number(&fs::read_to_string(file).ok()?)).chain(total).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_refused_by_the_limit_that_it_passes() {
        let verdict = |rows, machine_gb: u64| {
            let columns = vec![ColumnProfile { kind: ColumnType::Float, ..ColumnProfile::default() }; 20];
            check_against(Some(machine_gb << 30), &Profile { rows, columns, ..Profile::default() }, 5, |_| true)
        };
        assert_eq!(verdict(1_000_000, 2), Ok(()));
        assert!(verdict(5_000_000, 2).unwrap_err().contains("this machine has 2,048 MB"));
        assert!(verdict(50_000_000, 512).unwrap_err().contains("a sandbox job may use 4,096 MB"));
    }
}
