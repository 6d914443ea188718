//! How a column's numbers are read: their decimal mark, their unit and their scale.

use assay_contracts::profile::Format;
use assay_contracts::reading::DecimalMark;

use super::convert::is_whole;
use super::decision::Question;
use super::number::{Multiple, Number};
use super::units::{Relation, Unit};
use super::votes::Votes;
use crate::counted;

const MAX_UNITS: usize = 64;

/// The typical size of some numbers.
#[derive(Clone, Copy, Debug, Default)]
struct Sizes {
    /// The sum of the binary exponents of those that are not zero, and their count.
    exponents: i64,
    count: i64,
    largest: f64,
}

impl Sizes {
    #[inline]
    fn observe(&mut self, value: f64, times: u64) {
        if value != 0.0 {
            self.exponents += (value.abs().to_bits() >> 52) as i64 * times as i64;
            self.count += times as i64;
            self.largest = self.largest.max(value.abs());
        }
    }

    /// Whether these are all within one, and nearer to a hundredth of the others than to their own size.
    fn are_fractions_of(self, others: Self) -> bool {
        let mean = |sizes: Self| sizes.exponents as f64 / sizes.count as f64;
        self.largest <= 1.0 && mean(others) - mean(self) > 10_f64.log2()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct AmountEvidence {
    pub cells: u64,
    /// First: a decimal comma.
    pub marks: Votes,
    open_with_comma: u64,
    /// Cells that are not whole under a decimal point, and under a decimal comma.
    fractions: [u64; 2],
    pub code_like: u64,
    /// Bare zeros and ones.
    pub bits: u64,
    /// Cells of nothing but digits, and perhaps `.0`; and the fewest and the most digits among them.
    pub digits_only: u64,
    pub widths: Option<(usize, usize)>,
    with_unit: u64,
    units: Vec<(Unit, u64)>,
    remarks: u64,
    trailing_minus: u64,
    /// Cells that end in `k` or `K`, in `M` and in `B`.
    letters: [u64; 3],
    /// Some are like `1.2k` or `5k`, and unlike a code.
    telling_thousands: bool,
    bare_sizes: Sizes,
    percent_sizes: Sizes,
}

/// What the numbers come to under the format that was chosen.
#[derive(Default)]
pub(super) struct Amounts {
    /// The cells that can be read.
    pub readable: u64,
    pub fractional: bool,
    /// Why they cannot be one column of numbers.
    pub obstacle: Option<&'static str>,
    pub assumptions: Vec<String>,
}

impl AmountEvidence {
    #[inline(always)]
    pub fn observe(&mut self, text: &str, number: &Number, times: u64) {
        let value = number.value(false);
        self.cells += times;
        let open_before = self.marks.open;
        self.marks.cast(number.comma, number.point, times);
        if self.marks.open > open_before && text.contains(',') {
            self.open_with_comma += times;
        }
        if number.whole.is_none() && !number.code_like {
            self.fractions[0] += times * u64::from(!is_whole(value));
            self.fractions[1] += times * u64::from(!is_whole(number.value(true)));
        }
        self.code_like += times * u64::from(number.code_like);
        self.trailing_minus += times * u64::from(number.trailing_minus);
        let digits = text.strip_suffix(".0").unwrap_or(text);
        if (number.whole.is_some() || digits.len() < text.len()) && digits.bytes().all(|byte| byte.is_ascii_digit()) {
            self.digits_only += times;
            let (least, most) = self.widths.unwrap_or((digits.len(), 0));
            self.widths = Some((least.min(digits.len()), most.max(digits.len())));
        }
        if number.is_bare() {
            self.bits += times * u64::from(value == 0.0 || value == 1.0);
            self.bare_sizes.observe(value, times);
        } else {
            self.observe_dress(text, number.clone(), times);
        }
    }

    fn observe_dress(&mut self, text: &str, number: Number, times: u64) {
        if let Some(Multiple::Letter(letter)) = number.multiple {
            let place = b"MB".iter().position(|other| *other == letter).map_or(0, |place| place + 1);
            self.letters[place] += times;
            self.telling_thousands |= letter == b'k' || (letter == b'K' && !text.contains(' ') && text.contains('.'));
        }
        let value = number.value(false);
        let Some(unit) = number.unit else { return };
        self.with_unit += times;
        self.remarks += times * u64::from(number.remark);
        if unit.is_percent() {
            self.percent_sizes.observe(value, times);
        }
        if let Some((_, count)) = self.units.iter_mut().find(|(seen, _)| seen.name() == unit.name()) {
            *count += times;
        } else if self.units.len() < MAX_UNITS || !unit.is_word() {
            self.units.push((unit, times));
        }
    }

    /// Fills in the fields of `format` that concern numbers.
    pub fn decide(&self, question: &Question, format: &mut Format) -> Amounts {
        let mut amounts = Amounts::default();
        self.choose_unit(question, format, &mut amounts);
        self.choose_mark(question, format, &mut amounts.assumptions);
        self.choose_scale(question, format, &mut amounts);
        amounts.fractional |= self.fractions[usize::from(format.decimal_comma)] > 0;
        amounts
    }

    fn choose_mark(&self, question: &Question, format: &mut Format, assumptions: &mut Vec<String>) {
        if question.declared_numbers {
            return;
        }
        let Question { name, habits, .. } = question;
        let ordered = question.own.decimal.or(question.options.decimal).map(|mark| mark == DecimalMark::Comma);
        let by_currency = matches!(format.unit.as_deref(), Some("$" | "£")) && self.open_with_comma > 0;
        let told = self.marks.verdict().or(habits.decimal_comma).or(by_currency.then_some(false));
        let known = question.known.map(|known| known.decimal_comma);
        let comma = ordered.or(told).or(known).unwrap_or(habits.semicolons && self.open_with_comma > 0);
        format.decimal_comma = comma;

        let (mark, other) = if comma { ("comma", "point") } else { ("point", "comma") };
        let untold = told.is_none() && (comma || self.open_with_comma > 0 || habits.semicolons);
        // Reading `1.234` as a thousand is a large step on little evidence.
        let thinly_told = comma && self.marks.open - self.open_with_comma > 10 * self.marks.first;
        let against = self.marks.against(comma);
        if ordered.is_none() && self.marks.open > 0 && (untold || thinly_told || against > 0) {
            assumptions.push(format!(
                "Some numbers in \"{name}\" can be read with a decimal point or a decimal comma; a {mark} was assumed \
                 (override: --decimal \"{name}={other}\")."
            ));
        } else if against > 0 {
            assumptions.push(format!(
                "\"{name}\" has a decimal {mark}, but {} can only be read with a {other}, and that was done {}.",
                counted(against, "cell"),
                question.to_keep_text()
            ));
        }
    }

    fn choose_unit(&self, question: &Question, format: &mut Format, amounts: &mut Amounts) {
        let (name, undo) = (question.name, question.to_keep_text());
        let related = |target: &Unit, wanted: fn(Relation) -> bool| -> u64 {
            let units = self.units.iter().filter(|(unit, _)| unit.relation(target).is_some_and(wanted));
            units.map(|(_, count)| count).sum()
        };
        // A word after a few of the numbers is not what the column counts.
        let credible = |unit: &Unit| !unit.is_word() || related(unit, |_| true) * 2 > self.cells;
        let own = self.units.iter().rev().filter(|(unit, _)| credible(unit)).max_by_key(|(_, count)| *count);
        let known = question.known.and_then(|known| known.unit.as_deref()).map(Unit::named);
        let bare = self.cells - self.with_unit;
        amounts.readable = bare;
        let Some(unit) = known.clone().or(own.map(|(unit, _)| unit.clone())) else { return };
        let label = unit.name();
        format.unit = Some(label.to_owned());
        let scaled = related(&unit, |relation| matches!(relation, Relation::Scaled(_)));
        let misspelt = related(&unit, |relation| relation == Relation::Misspelt);
        amounts.readable += related(&unit, |_| true);
        amounts.fractional = scaled > 0;

        let foreign = self.units.iter().any(|(other, _)| !other.is_word() && other.relation(&unit).is_none());
        if foreign || (scaled > 0 && bare > 0) || misspelt * 20 > self.cells {
            amounts.obstacle = Some("mixes currencies or units");
        } else if self.remarks * 4 > self.cells {
            amounts.obstacle = Some("has words after many of its numbers");
        }
        let mut say = |count: u64, what: String| {
            let sentence = || format!("In {} of \"{name}\", {what} {undo}.", counted(count, "cell"));
            amounts.assumptions.extend((count > 0).then(sentence));
        };
        say(scaled, format!("the number was converted from another unit to {label}"));
        say(misspelt, format!("the unit was taken for a misspelling of \"{label}\""));
        say(self.remarks, "the words after the unit were dropped".to_owned());
        if self.with_unit > 0 && !unit.is_money() && !unit.is_percent() {
            say(bare, format!("a number with no unit was taken to be in {label}"));
        }
        if question.known.is_some() && known.is_none() {
            say(
                self.with_unit,
                format!("the number is in {label}, which it was not before, and was taken as it stands"),
            );
        }
    }

    fn choose_scale(&self, question: &Question, format: &mut Format, amounts: &mut Amounts) {
        let (name, undo) = (question.name, question.to_keep_text());
        let bare = self.cells - self.with_unit;
        if format.unit.as_deref() == Some("%") {
            let both = self.bare_sizes.count > 0 && self.percent_sizes.count > 0;
            let known = question.known.is_some_and(|known| known.bare_fractions) && self.bare_sizes.largest <= 1.0;
            format.bare_fractions = if both { self.bare_sizes.are_fractions_of(self.percent_sizes) } else { known };
            amounts.fractional |= format.bare_fractions;
            let reading = match (format.bare_fractions, both) {
                (true, _) => "are about a hundredth of the percentages, so they were multiplied by 100",
                (false, true) => "were taken to be percentages too, so none was rescaled",
                (false, false) => "were taken to be percentages, as before",
            };
            if self.bare_sizes.count > 0 {
                amounts.assumptions.push(format!("In \"{name}\", the numbers with no percent sign {reading} {undo}."));
            }
        }

        let lettered: u64 = self.letters.iter().sum();
        let [thousands, millions, _] = self.letters.map(|count| count > 0);
        let measured = format.unit.as_deref().is_some_and(|unit| !Unit::named(unit).is_word());
        let safe = !measured && (self.telling_thousands || (thousands && millions));
        format.multiples = safe || question.own.kind.is_some() || question.known.is_some_and(|known| known.multiples);
        if lettered > 0 && format.multiples {
            amounts.assumptions.push(format!(
                "In \"{name}\", k, M and B after a number were read as thousands, millions and billions {undo}."
            ));
        } else {
            amounts.readable = amounts.readable.saturating_sub(lettered);
        }
        if self.trailing_minus > 0 && bare > 0 && self.fractions == [0, 0] {
            amounts.assumptions.push(format!("In \"{name}\", a dash after a number was read as a minus sign {undo}."));
        }
    }
}
