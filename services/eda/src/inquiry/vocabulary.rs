//! What a group may be called. Its name reaches the reader, so any number in it must come from the data.

use std::collections::HashSet;
use std::sync::LazyLock;

use assay_agent::check_free_text;
use assay_contracts::cleaning::FOLD;
use assay_contracts::profile::ROW_ID;
use assay_table::Frame;
use regex::Regex;

const LONGEST_NAME: usize = 120;
/// Hours, days, weeks and months are numbered up to here.
const CALENDAR_NUMBERS: u32 = 53;
const RANGE_WORDS: [&str; 12] =
    ["to", "under", "over", "or", "more", "less", "up", "and", "above", "below", "from", "fewer"];

static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^-?\d[\d,]*(?:\.(\d+))?\+?$").expect("a valid pattern"));

pub struct Vocabulary {
    pub rows: u64,
    /// Every cell of text, and each date's year, quarter, month and day.
    texts: HashSet<String>,
    /// For each column, rising.
    numbers: Vec<Vec<f64>>,
}

impl Vocabulary {
    pub fn of(table: &Frame) -> assay_table::Result<Self> {
        let (mut texts, mut numbers) = (HashSet::new(), Vec::new());
        for name in table.names().into_iter().filter(|name| ![ROW_ID, FOLD].contains(name)) {
            let column = table.column(name)?;
            if let Some(cells) = column.numbers() {
                let mut own = Vec::from_iter(cells.into_iter().flatten());
                own.sort_unstable_by(f64::total_cmp);
                own.dedup();
                numbers.push(own);
            } else if column.positions().is_some() {
                texts.extend(column.texts()?.into_iter().flatten().flat_map(|moment| periods(&moment)));
                texts.extend((0..=CALENDAR_NUMBERS).map(|number| number.to_string()));
            } else {
                texts.extend(column.texts()?.into_iter().flatten());
            }
        }
        Ok(Self { rows: table.len() as u64, texts, numbers })
    }

    /// The error is for the code's author to read.
    pub fn check(&self, group: &str, columns: &[&str]) -> Result<(), String> {
        if group.trim().is_empty() || group.chars().count() > LONGEST_NAME || group.contains(char::is_control) {
            return Err(format!("a group's name is one line of at most {LONGEST_NAME} characters"));
        }
        let is_allowed =
            |part: &str| self.texts.contains(part) || self.is_range(part) || check_free_text(part, columns).is_ok();
        if is_allowed(group) || group.split(" / ").all(is_allowed) {
            return Ok(());
        }
        Err(format!(
            "the group {group:?} must be a value of the table, a range from `bands`, or plain words with no number"
        ))
    }

    fn is_range(&self, text: &str) -> bool {
        text.split(' ').all(|word| RANGE_WORDS.contains(&word) || self.holds_number(word) || self.is_period(word))
    }

    fn is_period(&self, word: &str) -> bool {
        word.starts_with(|letter: char| letter.is_ascii_digit()) && self.texts.contains(word)
    }

    /// Some cell rounds to it.
    fn holds_number(&self, word: &str) -> bool {
        let Some(parts) = NUMBER.captures(word) else { return false };
        let Ok(number) = word.replace([',', '+'], "").parse::<f64>() else { return false };
        let slack = 0.500_001 * 0.1_f64.powi(parts.get(1).map_or(0, |decimals| decimals.len() as i32));
        self.numbers.iter().any(|cells| {
            let nearest = cells.partition_point(|cell| *cell < number - slack);
            cells.get(nearest).is_some_and(|cell| *cell <= number + slack)
        })
    }
}

/// As pandas spells them. The first day of a month stands for that month in a resampled table.
fn periods(moment: &str) -> Vec<String> {
    let (Some(year), Some(month), Some(day)) = (moment.get(..4), moment.get(..7), moment.get(..10)) else {
        return Vec::new();
    };
    let quarter = month.get(5..).and_then(|number| number.parse::<u32>().ok()).unwrap_or(1).div_ceil(3);
    vec![year.into(), month.into(), day.into(), format!("{month}-01"), format!("{year}Q{quarter}")]
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn vocabulary() -> Vocabulary {
        let table = Frame::new().with("town", vec!["Leeds", "Area 51", "York"]).unwrap();
        Vocabulary::of(&table.with("pm10", vec![0.204, 31.0, 12_500.0]).unwrap()).unwrap()
    }

    #[test]
    fn a_number_in_a_groups_name_is_one_of_the_tables() {
        let allows = |group| vocabulary().check(group, &["pm10"]).is_ok();
        for group in ["Area 51", "0.2 to 31", "12,500 or more", "York / 31+", "travels alone", "high pm10"] {
            assert!(allows(group), "{group}");
        }
        for group in ["Area 52", "0.21 to 31", "Sales rose 31", "31%", "York / 4217", "proven safe", "nine", ""] {
            assert!(!allows(group), "{group}");
        }
    }

    #[test]
    fn a_date_is_known_by_its_periods() {
        assert_eq!(periods("2024-05-17 08:00:00"), ["2024", "2024-05", "2024-05-17", "2024-05-01", "2024Q2"]);
    }
}
