//! Decides a column's type and format from all its cells.

use std::collections::BTreeSet;

use assay_contracts::profile::{ColumnType, Format};
use assay_contracts::reading::{ColumnOptions, ReadOptions};

use super::amounts::Amounts;
use super::evidence::Evidence;
use super::markers;
use crate::counted;

/// Strays with digits in them (`3+`, `A12`) are likelier to be real values, so fewer are allowed.
const STRAY_WITH_DIGITS_SHARE: f64 = 0.01;

/// What the rest of the file says, for a column whose own cells leave a question open.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Habits {
    pub(super) decimal_comma: Option<bool>,
    pub(super) day_first: Option<bool>,
    /// Semicolons are what spreadsheets write where the comma is the decimal mark.
    pub(super) semicolons: bool,
}

impl Habits {
    pub fn of<'a>(columns: impl Iterator<Item = &'a Evidence> + Clone, delimiter: &str) -> Self {
        let agreed = |verdicts: BTreeSet<bool>| verdicts.first().copied().filter(|_| verdicts.len() == 1);
        let numbers = columns.clone().filter(|column| column.fits(column.amounts.cells));
        let dates = columns.filter(|column| column.fits(column.dates.written));
        Self {
            decimal_comma: agreed(numbers.filter_map(|column| column.amounts.marks.verdict()).collect()),
            day_first: agreed(dates.filter_map(|column| column.dates.orders.verdict()).collect()),
            semicolons: delimiter == ";",
        }
    }
}

/// All that bears on one column's type.
pub(crate) struct Question<'a> {
    pub name: &'a str,
    pub words: &'a [String],
    pub evidence: &'a Evidence,
    /// How many ways its values are written, unless there are very many.
    pub spellings: Option<usize>,
    pub habits: Habits,
    pub options: &'a ReadOptions,
    pub own: &'a ColumnOptions,
    /// How the same column was read in another file.
    pub known: Option<&'a Format>,
    /// The file's format guarantees a decimal point.
    pub declared_numbers: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Decision {
    /// Text that repeats is not a `Category` yet: that takes a count of distinct values.
    pub kind: ColumnType,
    pub format: Format,
    pub mostly_numbers: bool,
    pub assumptions: Vec<String>,
}

impl Question<'_> {
    pub fn decide(&self) -> Decision {
        let (name, evidence) = (self.name, self.evidence);
        let mut format = chosen_markers(self.options, self.own, self.known);
        let amounts = evidence.amounts.decide(self, &mut format);
        let dates = evidence.dates.decide(self, &mut format);
        let fractional = amounts.fractional;
        let are_codes = self.are_codes(&amounts);

        let mut assumptions = Vec::new();
        let found = if self.own.not_missing.iter().any(|value| evidence.markers.contains_key(value)) {
            ColumnType::Text
        } else if self.is_boolean() {
            ColumnType::Boolean
        } else if evidence.fits(dates.readable) && dates.readable >= evidence.times {
            if dates.with_time { ColumnType::Datetime } else { ColumnType::Date }
        } else if evidence.fits(evidence.times) && evidence.durations == 0 {
            ColumnType::Time
        } else if self.are_numbers(&amounts) && !are_codes {
            if fractional { ColumnType::Float } else { ColumnType::Integer }
        } else {
            assumptions.extend(self.why_not_numbers(&amounts).filter(|_| self.own.kind.is_none()));
            ColumnType::Text
        };
        let mut kind = match self.own.kind {
            Some(ColumnType::Integer) if fractional => {
                assumptions.push(format!("\"{name}\" has fractions, so it was read as float rather than rounded."));
                ColumnType::Float
            }
            ordered => ordered.unwrap_or(found),
        };
        let reason = self.reason_for_category().filter(|_| found == ColumnType::Integer);
        if let Some(reason) = reason.filter(|_| self.own.kind.is_none()) {
            kind = ColumnType::Category;
            assumptions.push(format!(
                "The numbers in \"{name}\" were read as categories, because they seem to be {reason} (override: --type \
                 \"{name}=integer\")."
            ));
        }
        format.numeric_codes |= found == ColumnType::Integer && kind == ColumnType::Category;

        let mostly_numbers = kind == ColumnType::Text
            && !are_codes
            && amounts.obstacle.is_none()
            && amounts.readable * 2 > evidence.values;
        if kind.is_number() {
            assumptions.extend(amounts.assumptions);
            assumptions.extend(self.doubt_about_none().into_iter().chain(dates.doubt));
        } else if kind.is_date() {
            assumptions.extend(dates.assumptions);
        } else if !mostly_numbers && self.known.is_none() {
            // It would be a word from the text.
            format.unit = None;
        }
        Decision { kind, format, mostly_numbers: mostly_numbers && self.own.kind.is_none(), assumptions }
    }

    pub(super) fn to_keep_text(&self) -> String {
        format!("(to keep the cells as they are: --type \"{}=text\")", self.name)
    }

    /// No strays: a third answer makes a category.
    fn is_boolean(&self) -> bool {
        let evidence = self.evidence;
        evidence.truths.cells + evidence.amounts.bits == evidence.values
            && evidence.truths.are_convincing()
            && !evidence.markers.keys().any(|marker| marker != "None" && markers::is_answer(marker))
            // Beside `no`, a one may be a count.
            && (evidence.amounts.bits == 0 || evidence.truths.has_both())
    }

    fn are_numbers(&self, amounts: &Amounts) -> bool {
        let strays_with_digits = self.evidence.with_digits - amounts.readable;
        amounts.obstacle.is_none()
            && self.evidence.fits(amounts.readable)
            && strays_with_digits as f64 <= STRAY_WITH_DIGITS_SHARE * self.evidence.values as f64
    }

    fn are_codes(&self, amounts: &Amounts) -> bool {
        if amounts.fractional {
            return self.has_dotted_codes();
        }
        let strays = if self.is_named_as_code() { self.evidence.values } else { self.evidence.with_digits };
        self.evidence.amounts.code_like > 0 || (self.has_codes() && strays > amounts.readable)
    }

    /// Only where a reader would expect numbers.
    fn why_not_numbers(&self, amounts: &Amounts) -> Option<String> {
        let (name, numbers) = (self.name, &self.evidence.amounts);
        let rare_codes = numbers.code_like > 0 && numbers.code_like * 20 < numbers.cells && !self.has_codes();
        let odd = || format!("has a leading zero or too many digits in {}", counted(numbers.code_like, "cell"));
        let has_strays = self.evidence.fits(amounts.readable) && !self.are_codes(amounts);
        let strays =
            || format!("has {} with more than a number", counted(self.evidence.with_digits - amounts.readable, "cell"));
        let why =
            amounts.obstacle.map(str::to_owned).or_else(|| rare_codes.then(odd)).or_else(|| has_strays.then(strays))?;
        let sentence = format!("\"{name}\" {why}, so it was kept as text (override: --type \"{name}=float\").");
        self.evidence.fits(numbers.cells).then_some(sentence)
    }

    fn doubt_about_none(&self) -> Option<String> {
        let means_zero = |marker: &&String| ["none", "nil"].iter().any(|word| marker.eq_ignore_ascii_case(word));
        let (name, marker) = (self.name, self.evidence.markers.keys().find(means_zero)?);
        Some(format!(
            "In \"{name}\", \"{marker}\" was read as missing, not as zero (to keep it: --not-missing \"{name}={marker}\")."
        ))
    }
}

/// A format with only its markers set. The column's own options win over the file's, and those over what is known.
pub(crate) fn chosen_markers(options: &ReadOptions, own: &ColumnOptions, known: Option<&Format>) -> Format {
    let mut format = Format { numeric_codes: known.is_some_and(|known| known.numeric_codes), ..Format::default() };
    let known = known.map(|known| (&known.missing, &known.not_missing));
    let given = [(&options.missing, &options.not_missing), (&own.missing, &own.not_missing)];
    for (missing, not_missing) in known.into_iter().chain(given) {
        for (texts, is_missing) in [(missing, true), (not_missing, false)] {
            for text in texts.iter().map(|text| text.trim()) {
                format.missing.retain(|other| other != text);
                format.not_missing.retain(|other| other != text);
                if is_missing { &mut format.missing } else { &mut format.not_missing }.push(text.to_owned());
            }
        }
    }
    format
}
