//! What a tenant has used, and how near that is to its limits.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

/// A calendar month in UTC, as `YYYY-MM`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline, extend("pattern" = "^[0-9]{4}-(0[1-9]|1[0-2])$"))]
pub struct Month(NaiveDate);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a month; write it as YYYY-MM")]
pub struct InvalidMonth(String);

impl Month {
    pub fn of(time: Millis) -> Self {
        let day = DateTime::from_timestamp_millis(time).unwrap_or_default().date_naive();
        Self(day.with_day(1).unwrap_or(day))
    }

    pub fn span(self) -> Range<Millis> {
        let start = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp_millis();
        start(self.0)..start(self.0 + Months::new(1))
    }

    pub fn previous(self) -> Self {
        Self::of(self.span().start - 1)
    }

    pub fn next(self) -> Self {
        Self::of(self.span().end)
    }
}

impl FromStr for Month {
    type Err = InvalidMonth;

    fn from_str(text: &str) -> Result<Self, InvalidMonth> {
        let first = text.split_once('-').and_then(|(year, month)| {
            NaiveDate::from_ymd_opt(year.parse::<u16>().ok()?.into(), month.parse().ok()?, 1)
        });
        let is_exact = |month: &Self| text.len() == "YYYY-MM".len() && month.to_string() == text;
        first.map(Self).filter(is_exact).ok_or_else(|| InvalidMonth(text.to_owned()))
    }
}

impl TryFrom<String> for Month {
    type Error = InvalidMonth;

    fn try_from(text: String) -> Result<Self, InvalidMonth> {
        text.parse()
    }
}

impl From<Month> for String {
    fn from(month: Month) -> Self {
        month.to_string()
    }
}

impl fmt::Display for Month {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:04}-{:02}", self.0.year(), self.0.month())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UsageReport {
    pub month: Month,
    pub total: UsageLine,
    /// One for each user, run and model. Runs, jobs and predictions are on the line with no model.
    pub lines: Vec<UsageLine>,
    pub by_user: Vec<UsageLine>,
    pub by_run: Vec<UsageLine>,
    pub by_model: Vec<UsageLine>,
}

/// `user`, `run` and `model` are null where the line sums over them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UsageLine {
    pub user: Option<String>,
    /// A run, or a turn of a conversation. It may since have been erased.
    pub run: Option<String>,
    pub model: Option<String>,
    /// Runs that were started.
    pub runs: u64,
    /// Sandbox jobs of runs' finished attempts.
    pub jobs: u64,
    /// Rows that were scored through the API.
    pub predictions: u64,
    /// Requests to a provider, retries included.
    pub llm_calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Quotas {
    pub meters: Vec<Meter>,
    /// A sentence for each meter that is near its limit, or at it.
    pub warnings: Vec<String>,
    /// How long ended runs and unused datasets are kept. Null is for ever.
    pub retention_days: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Meter {
    pub resource: Resource,
    pub used: f64,
    pub limit: Option<f64>,
    pub level: Level,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    StorageBytes,
    ConcurrentRuns,
    /// This month's spending on language models, as are those that follow.
    TenantUsd,
    TenantTokens,
    TenantCalls,
    UserUsd,
    UserTokens,
    UserCalls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Fine,
    /// At least 80% is used.
    Near,
    Reached,
}

/// Something just created, with what its creator should know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Created{T}")]
pub struct Warned<T> {
    #[serde(flatten)]
    pub created: T,
    /// Quotas that are nearly or wholly used.
    pub warnings: Vec<String>,
}

impl Resource {
    pub fn label(self) -> &'static str {
        match self {
            Self::StorageBytes => "Storage",
            Self::ConcurrentRuns => "Runs at once",
            Self::TenantUsd => "The tenant's spending this month",
            Self::TenantTokens => "The tenant's tokens this month",
            Self::TenantCalls => "The tenant's requests to models this month",
            Self::UserUsd => "Your spending this month",
            Self::UserTokens => "Your tokens this month",
            Self::UserCalls => "Your requests to models this month",
        }
    }

    /// With its unit, if it has one.
    pub fn amount(self, amount: f64) -> String {
        match self {
            Self::StorageBytes => {
                match [("GB", 30), ("MB", 20), ("kB", 10)].iter().find(|(_, bits)| amount >= 2_f64.powi(*bits)) {
                    Some((unit, bits)) => format!("{:.1} {unit}", amount / 2_f64.powi(*bits)),
                    None => format!("{amount} bytes"),
                }
            }
            Self::TenantUsd | Self::UserUsd if amount > 0.0 && amount < 0.01 => format!("${amount:.4}"),
            Self::TenantUsd | Self::UserUsd => format!("${amount:.2}"),
            _ => crate::wording::thousands(amount as u64),
        }
    }
}

impl Meter {
    const NEAR: f64 = 0.8;

    pub fn new(resource: Resource, used: f64, limit: Option<f64>) -> Self {
        let level = match limit {
            Some(limit) if used >= limit => Level::Reached,
            Some(limit) if used >= Self::NEAR * limit => Level::Near,
            _ => Level::Fine,
        };
        Self { resource, used, limit, level }
    }

    pub fn warning(&self) -> Option<String> {
        let limit = self.limit.filter(|_| self.level > Level::Fine)?;
        let consequence = match self.resource {
            Resource::StorageBytes => "uploads and new runs are refused; delete datasets or runs, or",
            Resource::ConcurrentRuns => "new runs are refused; let one finish, or",
            _ => "runs go on without a language model, or wait;",
        };
        let [used, limit] = [self.used, limit].map(|amount| self.resource.amount(amount));
        let label = self.resource.label();
        Some(format!("{label}: {used} of {limit}. At the limit, {consequence} ask the operator to raise it."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_is_read_strictly_and_ends_where_the_next_begins() {
        let december: Month = "2023-12".parse().unwrap();
        assert_eq!(december.span(), 1_701_388_800_000..1_704_067_200_000);
        assert_eq!([december.previous(), december.next()].map(String::from), ["2023-11", "2024-01"]);
        assert_eq!(Month::of(december.span().end - 1), december);
        for text in ["", "2023", "2023-1", "2023-13", "23-12", "2023-12-01", "+202-12", "12023-12"] {
            assert!(text.parse::<Month>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_meter_warns_before_its_limit() {
        let meter = |used, limit| Meter::new(Resource::UserUsd, used, limit);
        let levels = [7.9, 8.0, 10.0].map(|used| meter(used, Some(10.0)).level);
        assert_eq!(levels, [Level::Fine, Level::Near, Level::Reached]);
        assert_eq!([meter(7.9, Some(10.0)).warning(), meter(1e9, None).warning()], [None, None]);
        assert!(meter(8.0, Some(10.0)).warning().unwrap().starts_with("Your spending this month: $8.00 of $10.00."));
    }
}
