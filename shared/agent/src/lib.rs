//! The bounded loop that every stage agent runs.
//!
//! A stage implements [`Agent`]: straight-line async code over an [`Attempt`]. It may be run again from the top at any
//! moment; finished jobs and model calls are then replayed from their records, so it must be deterministic.
//! Whatever a model may propose goes through a [`Craft`].
//!
//! The analyst has no stage and no playbook, so it builds its turns from the parts: a [`Workbench`] for model calls and
//! jobs, the static checks, [`Progress`], and the checks on text.

mod ask;
mod attempt;
mod calls;
mod code;
mod craft;
mod discretion;
mod error;
mod job;
mod library;
mod look;
mod message;
mod progress;
mod prompts;
mod replay;
mod reply;
mod rerun;
mod review;
mod rounds;
mod text;
mod workbench;
mod worker;

pub use ask::{BUDGET_SPENT, Consulted, Terms, Unanswered};
pub use attempt::Attempt;
pub use code::{python_literal, unfenced};
pub use craft::{Accepted, Brief, Craft, Proposal, Verdict};
pub use error::{StageError, blocking};
pub use job::{Job, JobError, Outputs};
pub use library::{MEMORY_PROMPT, ToolUse, told};
pub use message::{Message, keep_ends};
pub use progress::{Course, Progress};
pub use prompts::declare_prompts;
pub use rerun::{Rerun, rerun};
pub use text::{
    asserted, asserted_certainty, check_causes, check_claims, check_free_text, check_no_number, check_reserved,
    is_negated,
};
pub use workbench::Workbench;
pub use worker::{Agent, Conclusion, declare_version, serve, version};
