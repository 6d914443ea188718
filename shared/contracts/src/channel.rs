//! Where a tenant's notifications go, and what they say.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::oversight::Pause;
use crate::{Digest, Millis, RunId, TenantId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChannelKind {
    /// A [`Notification`], signed as Standard Webhooks describes.
    Webhook,
    /// A message for one of Slack's incoming webhooks.
    Slack,
    Email,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewChannel {
    pub kind: ChannelKind,
    /// A URL, or an e-mail address. Default for e-mail: the user's own or, with no user, every approver's.
    pub address: Option<String>,
    /// The user in whose name its one-time links decide. An address with no user gets no such link.
    pub user: Option<String>,
    /// It hears only of requests that have escalated or expired.
    #[serde(default)]
    pub escalations_only: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Channel {
    pub id: String,
    pub kind: ChannelKind,
    /// A URL is cut after its host, because its path can be a secret. Null for e-mail to users' own addresses.
    pub address: Option<String>,
    pub user: Option<String>,
    pub escalations_only: bool,
    pub created_at: Millis,
    /// When its receiver answered 410 Gone.
    pub disabled_at: Option<Millis>,
    /// A webhook's signing secret, given only when it is made or rotated.
    pub secret: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Happening {
    #[serde(rename = "request.opened")]
    Opened,
    #[serde(rename = "request.escalated")]
    Escalated,
    #[serde(rename = "request.expired")]
    Expired,
    #[serde(rename = "request.decided")]
    Decided,
    #[serde(rename = "report.published")]
    Published,
    #[serde(rename = "report.withdrawn")]
    Withdrawn,
    #[serde(rename = "report.superseded")]
    Superseded,
    #[serde(rename = "channel.test")]
    Test,
}

/// One message to one channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    /// Its `webhook-id`.
    pub id: String,
    #[serde(rename = "type")]
    pub happening: Happening,
    pub run: Option<RunId>,
    pub created_at: Millis,
    /// `pending`, `delivered`, `failed`, or `dropped` if there was no longer a reason to send it.
    pub state: String,
    pub attempts: u32,
    pub next_attempt_at: Option<Millis>,
    /// Why the last attempt failed.
    pub error: Option<String>,
}

/// A webhook's body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Notification {
    #[serde(rename = "type")]
    pub happening: Happening,
    /// When it happened, as RFC 3339.
    pub timestamp: String,
    pub data: NotificationData,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NotificationData {
    pub tenant: TenantId,
    pub run: Option<RunId>,
    pub goal: Option<String>,
    /// Null for a clarifying question, and for news of a report.
    pub pause: Option<Pause>,
    pub subject: Option<Digest>,
    /// `answered`, `approved`, `rejected`, `changes_requested` or `edited`.
    pub decision: Option<String>,
    /// The run's page, which needs a session.
    pub url: Option<String>,
    /// Decides once, in the name of the channel's user.
    pub link: Option<String>,
}
