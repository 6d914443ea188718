//! The three kinds of SQL, and how each quotes.

use std::fmt;

use serde::{Deserialize, Serialize};
use sqlparser::keywords::ALL_KEYWORDS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Sqlite,
    Postgres,
    DuckDb,
}

/// Keywords somewhere, but plain names in all three dialects, and too common to quote.
const PLAIN_KEYWORDS: [&str; 12] =
    ["ID", "NAME", "YEAR", "MONTH", "DAY", "DATE", "TYPE", "VALUE", "STATUS", "STATE", "LEVEL", "LOCATION"];

impl Dialect {
    pub fn quote(self, name: &str) -> String {
        format!("\"{}\"", name.replace('"', "\"\""))
    }

    /// The name as a query must write it: quoted only if it has to be.
    pub fn spell(self, name: &str) -> String {
        let keeps_its_case = |letter: char| self != Self::Postgres || !letter.is_ascii_uppercase();
        let is_word = name.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_')
            && name.chars().all(|letter| (letter.is_ascii_alphanumeric() || letter == '_') && keeps_its_case(letter));
        let upper = name.to_ascii_uppercase();
        let is_keyword = ALL_KEYWORDS.binary_search(&upper.as_str()).is_ok() && !PLAIN_KEYWORDS.contains(&&*upper);
        if is_word && !is_keyword { name.to_owned() } else { self.quote(name) }
    }

    /// A backslash is no escape in any of them: sessions on PostgreSQL set `standard_conforming_strings`.
    pub fn literal(self, text: &str) -> String {
        format!("'{}'", text.replace('\'', "''"))
    }

    /// What goes wrong most often in this dialect, for a prompt.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Sqlite => {
                "Dividing integers drops the fraction: write 1.0 * a / b. Dates are text or numbers: use date(), \
                 strftime() and julianday(); there is no date_trunc, EXTRACT, INTERVAL or ILIKE. `=` minds letter case, \
                 and LIKE does not. Text goes in single quotes. There is no stddev, median or percentile. NULLs sort \
                 first. Numbers that are stored as text need CAST before they are compared or sorted."
            }
            Self::Postgres => {
                "Dividing integers drops the fraction: write a::numeric / b, and guard with NULLIF(b, 0). Write each \
                 name exactly as shown, with its double quotes. `=` and LIKE mind letter case, and ILIKE does not. \
                 round(x, 2) needs x::numeric. NULLs sort first under DESC: add NULLS LAST. The time zone is UTC."
            }
            Self::DuckDb => {
                "`/` keeps the fraction, and `//` drops it. Write each name exactly as shown, with its double quotes. \
                 `=` and LIKE mind letter case, and ILIKE does not. There are date_trunc, strftime, TRY_CAST, median, \
                 quantile_cont, stddev_samp, corr and QUALIFY. A PIVOT must list its values. The time zone is UTC."
            }
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "PostgreSQL",
            Self::DuckDb => "DuckDB",
        })
    }
}
