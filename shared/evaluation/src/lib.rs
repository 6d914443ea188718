//! Evaluates a model, or a change of prompts, on cases whose truth is known.
//!
//! Each case goes through the `assay` command as a user's work would, so no rule of analysis can know of it. Start at
//! [`Suite`]: `child` runs a trial, `observe` reads what it left, `score` marks that, and `compare` finds regressions.

pub mod built_in;
mod case;
mod child;
mod compare;
mod judge;
mod keep;
mod measure;
mod observe;
mod purse;
mod record;
mod score;
mod suite;

pub use case::{Case, choose, load};
pub use child::Launcher;
pub use compare::{check_comparable, compare};
pub use judge::judge;
pub use keep::keep_failures;
pub use measure::{Measure, Sample};
pub use record::{Aspect, CaseRecord, Change, Check, Evaluation, Shift, Status, Trial, Verdict};
pub use suite::Suite;
