//! The content-addressed artifact store.
//!
//! An artifact's key is `tenant/digest`. It is written atomically, never changed, and checked on every read.

mod folder;
mod recorder;
mod store;

pub use folder::write_atomically;
pub use recorder::Recorder;
pub use store::{Artifacts, Error, LocalFile, Result, Store};
