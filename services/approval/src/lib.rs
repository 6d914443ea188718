//! Questions, sign-off, the audit trail and publishing.
