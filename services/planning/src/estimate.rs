//! What a run is likely to ask of a language model. These are rules of thumb.

use assay_contracts::budget::Estimate;
use assay_contracts::llm::Price;
use assay_contracts::plan::{Plan, Role, Task};

/// A prompt's instructions and schema, then each column that it describes, up to the most that a prompt may hold.
const FIXED_TOKENS: u64 = 2200;
const COLUMN_TOKENS: u64 = 90;
const MOST_TOKENS: u64 = 18_000;
/// The higher figure leaves room for a model that reasons before it answers.
const REPLY_TOKENS: [u64; 2] = [300, 1500];

pub(crate) fn of(plan: &Plan, price: Option<Price>, most_calls: Option<u64>) -> Estimate {
    let calls: [u32; 2] = match plan.task {
        Task::Binary | Task::Multiclass | Task::Regression => [15, 40],
        Task::Forecast => [10, 25],
        Task::Segmentation | Task::Explain => [8, 22],
    };
    let calls = calls.map(|calls| most_calls.map_or(calls, |most| u64::from(calls).min(most) as u32));
    let described =
        plan.columns.iter().filter(|column| !matches!(column.role, Role::Excluded | Role::Personal)).count();
    let prompt = (FIXED_TOKENS + COLUMN_TOKENS * described as u64).min(MOST_TOKENS);
    let read_and_written = [0, 1].map(|end| [prompt, REPLY_TOKENS[end]].map(|tokens| tokens * u64::from(calls[end])));
    let cost = |price: Price| {
        read_and_written.map(|[read, written]| {
            (read as f64 * price.input_usd_per_million + written as f64 * price.output_usd_per_million) / 1e6
        })
    };
    Estimate { calls, tokens: read_and_written.map(|[read, written]| read + written), cost_usd: price.map(cost) }
}
