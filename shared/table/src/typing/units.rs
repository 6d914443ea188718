//! Currencies and units of measure, in their usual spellings.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{lists, month_names};

/// Units of one family convert into each other exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    Mass,
    Length,
    Volume,
    Duration,
    Months,
    /// A currency, by its code.
    Money(&'static str),
    /// Its size depends on who wrote it (ounces, tons, gigabytes), or it has no relatives.
    Alone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Known {
    name: &'static str,
    family: Family,
    size: f64,
}

/// The name, the family, the size within the family, and other spellings without their points and spaces.
#[rustfmt::skip]
const MEASURES: &[(&str, Family, f64, &str)] = {
    use Family::*;
    &[
        ("%", Alone, 1.0, "％ ٪ pct percent"), ("‰", Alone, 1.0, ""),
        ("mg", Mass, 1.0, "milligram milligrams"), ("g", Mass, 1e3, "gram grams gramme grammes"),
        ("kg", Mass, 1e6, "kgs kilo kilos kilogram kilograms"), ("lb", Mass, 453_592.37, "lbs"),
        ("oz", Alone, 1.0, "ozs ounce ounces"), ("fl oz", Alone, 1.0, "floz fluidounce fluidounces"),
        ("mm", Length, 1.0, "millimeter millimeters millimetre millimetres"),
        ("cm", Length, 10.0, "cms centimeter centimeters centimetre centimetres"),
        ("m", Length, 1e3, "meter meters metre metres"),
        ("km", Length, 1e6, "kms kilometer kilometers kilometre kilometres"),
        ("in", Length, 25.4, "inch inches"), ("ft", Length, 304.8, "foot feet"), ("yd", Length, 914.4, "yds yard yards"),
        ("mi", Length, 1_609_344.0, "mile miles"),
        ("ml", Volume, 1.0, "milliliter milliliters millilitre millilitres"), ("cl", Volume, 10.0, ""),
        ("l", Volume, 1e3, "L ltr liter liters litre litres"), ("cc", Volume, 1.0, "cm³"),
        ("gal", Alone, 1.0, "gallon gallons"),
        ("ms", Duration, 1.0, "msec millisecond milliseconds"), ("s", Duration, 1e3, "sec secs second seconds"),
        ("min", Duration, 6e4, "mins minute minutes"), ("h", Duration, 3.6e6, "hr hrs hour hours"),
        ("days", Duration, 8.64e7, "day"), ("weeks", Duration, 6.048e8, "wk wks week"),
        ("months", Months, 1.0, "mo mos month"), ("years", Months, 12.0, "yr yrs year yearsold yearold"),
        ("m²", Alone, 1.0, "m2 sqm ㎡"), ("km²", Alone, 1.0, "km2 sqkm"), ("sq ft", Alone, 1.0, "sqft ft2 ft²"),
        ("m³", Alone, 1.0, "m3"), ("km/h", Alone, 1.0, "kmh kph kmph"), ("mph", Alone, 1.0, ""),
        ("°C", Alone, 1.0, "ºc ℃ degc"), ("°F", Alone, 1.0, "ºf ℉ degf"), ("°", Alone, 1.0, "deg degree degrees"),
        ("kB", Alone, 1.0, ""), ("MB", Alone, 1.0, ""), ("GB", Alone, 1.0, ""), ("TB", Alone, 1.0, ""),
        ("kW", Alone, 1.0, ""), ("kWh", Alone, 1.0, ""), ("mAh", Alone, 1.0, ""), ("hp", Alone, 1.0, ""),
        ("Hz", Alone, 1.0, ""), ("GHz", Alone, 1.0, ""), ("kcal", Alone, 1.0, ""), ("rpm", Alone, 1.0, ""),
        ("mmHg", Alone, 1.0, ""), ("px", Alone, 1.0, ""), ("pcs", Alone, 1.0, "pc piece pieces"),
    ]
};
/// A currency's code, then its signs and names.
#[rustfmt::skip]
const MONEY: &[&str] = &[
    "USD $ US$ ＄ dollar dollars", "EUR € euro euros", "GBP £ ￡", "JPY ¥ ￥ 円 yen", "CNY 元 RMB yuan", "INR ₹ Rs",
    "KRW ₩ 원", "RUB ₽ руб", "TRY ₺", "ILS ₪", "VND ₫", "NGN ₦", "PHP ₱", "THB ฿", "BRL R$", "CAD C$ CA$",
    "AUD A$ AU$", "NZD NZ$", "HKD HK$", "SGD S$", "MXN MX$", "CHF Fr SFr", "PLN zł", "CZK Kč", "UAH ₴", "IDR Rp",
    "MYR RM", "kr", "SEK", "NOK", "DKK", "HUF", "RON", "ZAR", "AED", "SAR", "EGP", "KES", "PKR", "ARS", "CLP", "COP",
];
/// After a number, these make it something other than an amount.
const NO_UNITS: &str = "am pm a.m p.m st nd rd th cr dr bc ad bce ce street road avenue ave uhr plus up";

static KNOWN: LazyLock<HashMap<String, Known>> = LazyLock::new(|| {
    let mut known = HashMap::default();
    for &(name, family, size, others) in MEASURES {
        known.extend(others.split_whitespace().chain([name]).map(|text| (key(text), Known { name, family, size })));
    }
    for &names in MONEY {
        let unit = |name| Known { name, family: Family::Money(names), size: 1.0 };
        known.extend(names.split(' ').map(|name| (key(name), unit(name))));
    }
    known
});

/// The case of a single letter matters: `5 G` is not five grams.
fn key(text: &str) -> String {
    let bare: String = text.chars().filter(|character| *character != '.' && !character.is_whitespace()).collect();
    if bare.len() > 1 { bare.to_lowercase() } else { bare }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Unit {
    Known(&'static Known),
    /// What is counted, such as `patients`, or a unit that is not listed.
    Word(Box<str>),
}

/// How one unit stands to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Relation {
    Same,
    Misspelt,
    /// Multiply by this.
    Scaled(f64),
}

impl Unit {
    pub fn known(text: &str) -> Option<Self> {
        (text.len() <= 16).then(|| KNOWN.get(&key(text)))?.map(Self::Known)
    }

    pub fn word(text: &str) -> Option<Self> {
        let word = text.trim_end_matches('.');
        let shaped = (2..=24).contains(&word.len())
            && word.starts_with(char::is_alphabetic)
            && word.chars().all(|character| character.is_alphabetic() || "/²³".contains(character));
        (shaped && !lists(NO_UNITS, &word.to_lowercase()) && month_names::month(word).is_none())
            .then(|| Self::Word(word.into()))
    }

    /// The inverse of [`Self::name`].
    pub fn named(name: &str) -> Self {
        Self::known(name).unwrap_or_else(|| Self::Word(name.into()))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Known(known) => known.name,
            Self::Word(word) => word,
        }
    }

    pub fn is_word(&self) -> bool {
        matches!(self, Self::Word(_))
    }

    pub fn is_money(&self) -> bool {
        matches!(self, Self::Known(Known { family: Family::Money(_), .. }))
    }

    pub fn is_percent(&self) -> bool {
        self.name() == "%"
    }

    /// None when nothing certain turns this unit into `target`.
    pub(super) fn relation(&self, target: &Self) -> Option<Relation> {
        match (self, target) {
            _ if self.name() == target.name() => Some(Relation::Same),
            (Self::Known(from), Self::Known(to)) if from.family == to.family && from.family != Family::Alone => {
                Some(if from.size == to.size { Relation::Same } else { Relation::Scaled(from.size / to.size) })
            }
            // In a short word every letter counts: `mW` and `MW`.
            (Self::Word(from), Self::Word(to)) if to.len() > 3 || from.len() > 3 => {
                let (from, to) = (from.to_lowercase(), to.to_lowercase());
                let is_plural = |one: &str, many: &str| matches!(many.strip_prefix(one), Some("" | "s" | "es"));
                if is_plural(&from, &to) || is_plural(&to, &from) {
                    return Some(Relation::Same);
                }
                let slips = if from.len() == to.len() && to.len() >= 8 { 2 } else { 1 };
                let is_plain = to.len() >= 6 && to.bytes().all(|byte| byte.is_ascii_alphabetic());
                (is_plain && strsim::osa_distance(&from, &to) <= slips).then_some(Relation::Misspelt)
            }
            _ => None,
        }
    }
}
