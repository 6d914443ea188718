//! The content-addressed artifact store: a folder, or an S3 bucket behind a bounded local cache.
//!
//! An artifact's key is `tenant/digest`. It is written atomically, never changed, and checked on every read.

mod cache;
mod folder;
mod recorder;
mod removal;
mod s3;
mod store;
mod turns;

pub use folder::{digest_of, write_atomically, write_checked};
pub use recorder::Recorder;
pub use removal::Stored;
pub use s3::S3Options;
pub use store::{Artifacts, Error, LocalFile, Result, Staged, Store, is_outage};
