//! The flags that override how a file is read.

use assay_contracts::profile::ColumnType;
use assay_contracts::reading::{DateOrder, DecimalMark, Escape, ReadOptions};
use clap::Args;
use serde::de::DeserializeOwned;

use super::word;

#[derive(Args)]
#[command(next_help_heading = "Reading the file (each is worked out unless you set it)")]
pub struct Reading {
    /// Read only this sheet, archive member or JSON key
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// What separates cells; also `tab` or `space`
    #[arg(long, value_name = "TEXT", value_parser = delimiter)]
    delimiter: Option<String>,
    /// What encloses cells, or `none`
    #[arg(long, value_name = "CHAR")]
    quote: Option<String>,
    /// How a quote is written inside a cell: doubled or backslash
    #[arg(long, value_name = "HOW", value_parser = word::<Escape>)]
    escape: Option<Escape>,
    /// Such as utf-8, windows-1252, gbk or shift_jis
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Lines above the header
    #[arg(long, value_name = "N")]
    skip_lines: Option<u32>,
    /// Lines of column names; 0 if there are none
    #[arg(long, value_name = "N")]
    header_lines: Option<u32>,
    /// Lines with text below the last row
    #[arg(long, value_name = "N")]
    footer_lines: Option<u32>,
    /// integer, float, boolean, category, text, date, datetime or time (repeats)
    #[arg(long = "type", value_name = "COL=TYPE", value_parser = for_column::<ColumnType>)]
    types: Vec<(String, ColumnType)>,
    /// The decimal mark: point or comma (repeats)
    #[arg(long, value_name = "[COL=]MARK", value_parser = scoped::<DecimalMark>)]
    decimal: Vec<Scoped<DecimalMark>>,
    /// dmy, mdy or ymd (repeats)
    #[arg(long, value_name = "[COL=]ORDER", value_parser = scoped::<DateOrder>)]
    date_order: Vec<Scoped<DateOrder>>,
    /// A cell that means "missing" (repeats)
    #[arg(long, value_name = "[COL=]TEXT", value_parser = scoped::<String>, allow_hyphen_values = true)]
    missing: Vec<Scoped<String>>,
    /// A usual marker, such as NA, that is a real value (repeats)
    #[arg(long, value_name = "[COL=]TEXT", value_parser = scoped::<String>, allow_hyphen_values = true)]
    not_missing: Vec<Scoped<String>>,
    /// A column that holds personal data (repeats)
    #[arg(long, value_name = "COL")]
    personal: Vec<String>,
    /// A column that only seems to (repeats)
    #[arg(long, value_name = "COL")]
    not_personal: Vec<String>,
}

/// A value for one column, or for all.
type Scoped<T> = (Option<String>, T);

/// The last `=` counts, because a column's name may hold one.
fn scoped<T: DeserializeOwned>(text: &str) -> Result<Scoped<T>, serde_json::Error> {
    match text.rsplit_once('=') {
        Some((column, value)) => Ok((Some(column.trim().to_owned()), word(value)?)),
        None => Ok((None, word(text)?)),
    }
}

pub(super) fn for_column<T: DeserializeOwned>(text: &str) -> Result<(String, T), String> {
    let (column, value) = text.rsplit_once('=').ok_or("name the column first, as in price=float")?;
    Ok((column.trim().to_owned(), word(value).map_err(|error| error.to_string())?))
}

fn delimiter(text: &str) -> Result<String, &'static str> {
    match text {
        "" => Err("it is empty"),
        "tab" | "\\t" => Ok("\t".to_owned()),
        "space" => Ok(" ".to_owned()),
        other => Ok(other.to_owned()),
    }
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions {
            sheet: self.sheet.clone(),
            delimiter: self.delimiter.clone(),
            quote: self.quote.clone().map(|quote| if quote == "none" { String::new() } else { quote }),
            escape: self.escape,
            encoding: self.encoding.clone(),
            skip_lines: self.skip_lines,
            header_lines: self.header_lines,
            footer_lines: self.footer_lines,
            ..ReadOptions::default()
        };
        macro_rules! set {
            ($field:ident . $method:ident) => {
                for (column, value) in self.$field.clone() {
                    let _ = match column {
                        Some(column) => options.columns.entry(column).or_default().$field.$method(value),
                        None => options.$field.$method(value),
                    };
                }
            };
        }
        set!(decimal.replace);
        set!(date_order.replace);
        set!(missing.push);
        set!(not_missing.push);
        for (column, kind) in &self.types {
            options.columns.entry(column.clone()).or_default().kind = Some(*kind);
        }
        for (columns, personal) in [(&self.not_personal, false), (&self.personal, true)] {
            for column in columns {
                options.columns.entry(column.trim().to_owned()).or_default().personal = Some(personal);
            }
        }
        options
    }
}
