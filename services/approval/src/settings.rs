//! The operator's settings for notifications.

use serde::Deserialize;

/// Not `Debug`: the SMTP address may hold a password.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalSettings {
    /// Where people reach the API, for links. Until it is set, no notification leaves the machine.
    pub public_url: Option<String>,
    /// Private networks that webhooks may reach, such as `10.1.0.0/16`.
    pub allow_networks: Vec<String>,
    pub smtp_url: Option<String>,
    pub mail_from: Option<String>,
}
