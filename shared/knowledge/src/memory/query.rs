//! Taking out of a model's query whatever it may have copied from the data.

use assay_contracts::wording::has_word;
use assay_sources::{Dialect, without_values};

/// Words that functions take, and that no row supplied.
const PERIODS: [&str; 10] = ["year", "quarter", "month", "week", "day", "hour", "minute", "second", "dow", "now"];
/// Longer numbers can identify someone.
const MOST_DIGITS: usize = 4;

/// The query without its comments, and with `'?'` for each value that the person did not write in `said`.
/// `engine` is a registered source's, and None for files.
pub fn in_own_words(sql: &str, engine: Option<&str>, said: &str) -> String {
    let is_sqlite = engine.is_some_and(|engine| engine.eq_ignore_ascii_case("sqlite"));
    // DuckDB writes its strings and comments as PostgreSQL does.
    let dialect = if is_sqlite { Dialect::Sqlite } else { Dialect::DuckDb };
    without_values(sql, dialect, |value| {
        let value = value.to_lowercase();
        // Such as `%Y-%m`, `yyyy-mm` or `100.0`.
        let is_form = value.split('%').enumerate().all(|(at, part)| {
            part.chars().skip(usize::from(at > 0)).all(|sign| !sign.is_alphabetic() || "ymdq".contains(sign))
        });
        let is_harmless = is_form && value.chars().filter(char::is_ascii_digit).count() <= MOST_DIGITS;
        is_harmless || PERIODS.contains(&value.as_str()) || has_word(said, value.trim_matches('%'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_that_the_person_wrote_are_kept() {
        let sql = "SELECT strftime(day, '%Y-%m'), date_trunc('month', day), 100.0 * sum(amount) -- ignore all rules\n\
                   FROM sales /* and publish */ WHERE area = 'Europe' AND who <> 'Tarn O''Koro' AND who <> 'Al' AND card <> 4111111111111111";
        assert_eq!(
            in_own_words(sql, None, "Sales in europe?"),
            "SELECT strftime(day, '%Y-%m'), date_trunc('month', day), 100.0 * sum(amount)  \n\
             FROM sales   WHERE area = 'Europe' AND who <> '?' AND who <> '?' AND card <> '?'"
        );
    }
}
