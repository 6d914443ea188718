//! The overrides that the pages offer, in an analyst's words.

use super::Control::{self, Amount, Column, Columns, Lines, OneOf, Policy, SomeOf, Text, Whole};
use super::{Setting, Words};

pub const AUTOMATIC: &str = "Let Assay decide";

const fn setting(
    place: &'static str,
    flag: &'static str,
    label: &'static str,
    hint: &'static str,
    control: Control,
) -> Setting {
    Setting { place, label, hint, flag, control }
}

pub const TASKS: Words = &[
    ("", AUTOMATIC),
    ("binary", "Predict yes or no"),
    ("multiclass", "Predict a category"),
    ("regression", "Predict a number"),
    ("forecast", "Forecast over time"),
    ("segmentation", "Find groups"),
    ("explain", "Break a total down"),
];
pub const TYPES: Words = &[
    ("", AUTOMATIC),
    ("integer", "Whole numbers"),
    ("float", "Numbers"),
    ("boolean", "Yes or no"),
    ("category", "Categories"),
    ("text", "Text"),
    ("date", "Dates"),
    ("datetime", "Dates and times"),
    ("time", "Times of day"),
];
const PERIODS: Words = &[
    ("", AUTOMATIC),
    ("hour", "Hours"),
    ("day", "Days"),
    ("week", "Weeks"),
    ("month", "Months"),
    ("quarter", "Quarters"),
    ("year", "Years"),
    ("step", "Numbered steps"),
];
const AGGREGATES: Words = &[("", AUTOMATIC), ("sum", "Total"), ("mean", "Average"), ("count", "Count of rows")];
const PAUSES: Words = &[("plan", "The plan"), ("cleaning", "The cleaning"), ("model", "The model")];
const PRIVACIES: Words = &[("masked", "No personal data"), ("schema", "No values at all"), ("full", "Everything")];
const DELIMITERS: Words =
    &[("", AUTOMATIC), (",", "Commas"), (";", "Semicolons"), ("\t", "Tabs"), ("|", "Bars"), (" ", "Spaces")];
const DECIMALS: Words = &[("", AUTOMATIC), ("point", "1,234.5"), ("comma", "1.234,5")];
const DATE_ORDERS: Words = &[("", AUTOMATIC), ("dmy", "Day first"), ("mdy", "Month first"), ("ymd", "Year first")];

pub const ANALYSIS: &[Setting] = &[
    setting("/task", "--task", "Kind of analysis", "", OneOf(TASKS)),
    setting("/target", "--target", "Outcome column", "What to predict, forecast or break down.", Column),
    setting("/positive", "--positive", "Value that counts as yes", "As the file spells it.", Text),
    setting(
        "/policy",
        "--capacity",
        "How many you can act on",
        "200 or 10%; or 5:1, a miss's cost to a false alarm's.",
        Policy,
    ),
    setting("/time", "--time", "Time column", "The latest rows are held back for testing.", Column),
    setting("/group", "--group", "Group column", "Its rows stay together. In a forecast, it names the series.", Column),
    setting("/horizon", "--horizon", "Periods to forecast", "", Whole),
    setting("/period", "--period", "Forecast in", "", OneOf(PERIODS)),
    setting("/aggregate", "--aggregate", "Combine values as", "In a forecast or a breakdown.", OneOf(AGGREGATES)),
    setting("/segments", "--segments", "Groups to find", "", Whole),
];

pub const COLUMNS: &[Setting] = &[
    setting("/exclude", "--exclude", "Leave out", "", Columns),
    setting("/include", "--include", "Use, even if Assay would not", "", Columns),
    setting("/keep", "--keep", "Repair nothing in", "", Columns),
];

pub const LIMITS: &[Setting] = &[
    setting("/time_budget_seconds", "--time-budget", "Seconds to search for a model", "", Whole),
    setting("/seed", "--seed", "Random seed", "The same seed gives the same results.", Whole),
    setting("/pauses", "--pause", "Also wait for approval of", "", SomeOf(PAUSES)),
];

pub const LANGUAGE_MODEL: &[Setting] = &[
    setting("/privacy", "--privacy", "It may see", "", OneOf(PRIVACIES)),
    setting("/max_cost_usd", "--max-cost", "Most to spend, in dollars", "The run asks before it goes on.", Amount),
    setting("/max_calls", "--max-calls", "Most requests", "", Whole),
];

pub const READING: &[Setting] = &[
    setting("/reading/sheet", "--sheet", "Sheet or table", "In a file that holds several.", Text),
    setting("/reading/delimiter", "--delimiter", "Cells are separated by", "", OneOf(DELIMITERS)),
    setting("/reading/encoding", "--encoding", "Encoding", "Such as utf-8 or windows-1252.", Text),
    setting("/reading/skip_lines", "--skip-lines", "Lines above the header", "", Whole),
    setting("/reading/header_lines", "--header-lines", "Lines of column names", "0 if there are none.", Whole),
    setting("/reading/footer_lines", "--footer-lines", "Lines below the data", "", Whole),
    setting("/reading/decimal", "--decimal", "Numbers look like", "", OneOf(DECIMALS)),
    setting("/reading/date_order", "--date-order", "Dates are written", "", OneOf(DATE_ORDERS)),
    setting("/reading/missing", "--missing", "Values that mean missing", "One on each line.", Lines),
];

pub const JOINING: &[Setting] = &[
    setting("/joining/rows_of", "--rows-of", "Analyse the rows of", "A table's name.", Text),
    setting("/joining/on", "--join", "Join by", "table.column=table.column, one on each line.", Lines),
];

/// Says which field each flag in `message` stands for. Empty if it names none.
pub fn legend(message: &str) -> String {
    let words = Vec::from_iter(message.split(|letter: char| !letter.is_ascii_alphabetic() && letter != '-'));
    let all = [ANALYSIS, COLUMNS, LIMITS, LANGUAGE_MODEL, READING, JOINING].into_iter().flatten();
    let named = all.filter(|setting| words.contains(&setting.flag));
    match Vec::from_iter(named.map(|setting| format!("{} is “{}”", setting.flag, setting.label))) {
        fields if fields.is_empty() => String::new(),
        fields => format!("Among the options, {}.", fields.join("; ")),
    }
}

/// Of one column's reading.
pub const ONE_COLUMN: &[Setting] = &[
    setting("/type", "--type", "Read it as", "", OneOf(TYPES)),
    setting(
        "/personal",
        "--personal",
        "Personal data",
        "",
        OneOf(&[("", AUTOMATIC), ("true", "Yes"), ("false", "No")]),
    ),
    setting("/decimal", "--decimal", "Numbers look like", "", OneOf(DECIMALS)),
    setting("/date_order", "--date-order", "Dates are written", "", OneOf(DATE_ORDERS)),
    setting("/missing", "--missing", "Values that mean missing", "One on each line.", Lines),
    setting("/not_missing", "--not-missing", "Values that do not", "Such as NA, for Namibia.", Lines),
];
