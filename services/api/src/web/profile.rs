//! A table's profile: how it was read, and a card for each column.

use askama::Template;
use assay_contracts::joining::View;
use assay_contracts::profile::{ColumnProfile, Hint};
use assay_contracts::reading::{Dialect, FileFormat};

use super::names;
use super::words::{self, Markup, badge};

const MOST_CARDS: usize = 300;
const MOST_LEVELS: usize = 4;

#[derive(Template)]
#[template(path = "web/profile.html")]
pub struct ProfileView {
    size: String,
    format: String,
    notes: Vec<String>,
    cards: Vec<Card>,
    /// The names of the columns that got no card.
    more: Vec<String>,
}

#[derive(Template)]
#[template(path = "web/column_card.html")]
pub struct Card {
    name: String,
    kind: &'static str,
    alerts: Vec<Markup>,
    lines: Vec<String>,
    rows: u64,
    /// Each value with its rows, as a number and in words.
    levels: Vec<(String, u64, String)>,
    assumptions: Vec<String>,
}

impl ProfileView {
    pub fn of(View { profile, joining, caveats, .. }: &View) -> Self {
        let mut notes = profile.notes.clone();
        if let Some(joining) = joining {
            notes.extend(joining.joins.iter().map(|join| format!("{} {}", join.action(), join.rates())));
            notes.extend(joining.notes.iter().cloned());
        }
        for caveat in caveats {
            if !notes.contains(&caveat.text) {
                notes.push(caveat.text.clone());
            }
        }
        let columns = &profile.columns;
        Self {
            size: format!(
                "{} and {}",
                words::counted(profile.rows, "row"),
                words::counted(columns.len() as u64, "column")
            ),
            format: format(&profile.dialect),
            notes,
            cards: columns.iter().take(MOST_CARDS).map(|column| Card::of(column, profile.rows)).collect(),
            more: columns.iter().skip(MOST_CARDS).map(|column| column.name.clone()).collect(),
        }
    }
}

fn format(dialect: &Dialect) -> String {
    let kind = match (dialect.format, dialect.delimiter.as_str()) {
        (FileFormat::Delimited, ",") => "comma-separated text".to_owned(),
        (FileFormat::Delimited, ";") => "semicolon-separated text".to_owned(),
        (FileFormat::Delimited, "\t") => "tab-separated text".to_owned(),
        (FileFormat::Delimited, other) => format!("text separated by “{other}”"),
        (FileFormat::Parquet, _) => "Parquet".to_owned(),
        (FileFormat::Json | FileFormat::JsonLines, _) => "JSON".to_owned(),
        (FileFormat::Xlsx | FileFormat::Xls | FileFormat::Xlsb | FileFormat::Ods, _) => "a workbook".to_owned(),
    };
    let encoding = (dialect.format == FileFormat::Delimited).then(|| format!(" in {}", dialect.encoding));
    let sheet = dialect.sheet.as_ref().map(|sheet| format!(", from “{sheet}”"));
    format!("Read as {kind}{}{}.", encoding.unwrap_or_default(), sheet.unwrap_or_default())
}

impl Card {
    pub fn of(column: &ColumnProfile, rows: u64) -> Self {
        let alerts = [
            (column.personal.is_some(), "Personal", "waiting"),
            (column.has(Hint::Identifier), "Identifier", ""),
            (column.has(Hint::Constant), "Constant", ""),
            (column.has(Hint::MostlyNumbers), "Mostly numbers", "waiting"),
        ];
        let mut lines = Vec::new();
        if let Some(range) = column.range.as_ref().filter(|_| !column.kind.is_text()) {
            let unit = column.unit.as_ref().map(|unit| format!(" ({unit})")).unwrap_or_default();
            let mean = range.mean.map(|mean| format!(", average {}", words::number(mean))).unwrap_or_default();
            lines.push(format!("{} to {}{mean}{unit}", words::clipped(&range.min, 24), words::clipped(&range.max, 24)));
        }
        lines.extend(column.personal.map(|kind| format!("Holds {}", kind.noun())));
        let missing = match column.missing {
            0 => "none missing".to_owned(),
            missing => format!("{} missing ({})", words::count(missing), words::percent(missing, rows)),
        };
        lines.push(format!("{}, {missing}", words::counted(column.distinct, "value")));
        if column.unreadable > 0 {
            lines.push(format!("{} could not be read", words::counted(column.unreadable, "cell")));
        }
        let levels = column.levels.iter().filter(|_| column.kind.is_text() || column.range.is_none()).take(MOST_LEVELS);
        Self {
            name: column.name.clone(),
            kind: names::column_type(column.kind),
            alerts: alerts.into_iter().filter(|(is, ..)| *is).map(|(_, words, tone)| badge(words, tone)).collect(),
            lines,
            rows,
            levels: levels.map(|one| (words::clipped(&one.value, 60), one.rows, words::count(one.rows))).collect(),
            assumptions: column.assumptions.clone(),
        }
    }
}
