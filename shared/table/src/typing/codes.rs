//! Whole numbers that name things rather than measure them.

use super::decision::Question;
use super::lists;

const POSTAL: &str = "zip zipcode postcode postal postalcode plz postleitzahl pincode cep fips 邮编 郵便番号";
const KINDS: &str =
    "type subtype class subclass category subcategory kind status region district department zone channel";
pub(crate) const IDS: &str = "id uuid guid key";
pub(crate) const NUMBERINGS: &str = "code no nr num number ref";
const OTHER_CODES: &str = "sku isbn ean upc barcode phone telephone account version";
/// With one of these in its name, a column is an amount: `lines of code`, `pupils per class`.
const AMOUNTS: &str = "of per by in from count n total sum mean avg average median rate size score population income";
/// More values than this are not kinds of something.
const MAX_KINDS: usize = 100;
/// From this many values on, an id names entities, and has a hint of its own.
const MAX_KIND_IDS: usize = 19;

impl Question<'_> {
    fn name_ends_in(&self, list: &str) -> bool {
        self.words.last().is_some_and(|word| lists(list, word)) && !self.words.iter().any(|word| lists(AMOUNTS, word))
    }

    fn is_named_as_postal(&self) -> bool {
        let ends_well = self.name_ends_in(POSTAL) || self.name_ends_in("code 5");
        ends_well && self.words.iter().any(|word| lists(POSTAL, word) || word == "post" || word == "pin")
    }

    pub(super) fn is_named_as_code(&self) -> bool {
        [IDS, NUMBERINGS, OTHER_CODES, POSTAL].iter().any(|list| self.name_ends_in(list))
    }

    /// A stray among such numbers is another code or a typo, and worth keeping.
    pub(super) fn has_codes(&self) -> bool {
        let amounts = &self.evidence.amounts;
        let one_length = amounts.widths.is_some_and(|(least, most)| least == most && least >= 5);
        amounts.digits_only * 2 > amounts.cells && (self.is_named_as_code() || one_length)
    }

    /// Codes such as `250.10` and versions such as `1.10` would lose their last zero.
    pub(super) fn has_dotted_codes(&self) -> bool {
        !self.declared_numbers && self.name_ends_in("code version")
    }

    /// For a column of whole numbers: why they are categories, if that is nearly certain.
    pub(super) fn reason_for_category(&self) -> Option<&'static str> {
        let amounts = &self.evidence.amounts;
        let (least, most) = amounts.widths.filter(|_| amounts.digits_only == amounts.cells)?;
        if self.is_named_as_postal() && (4..=9).contains(&most) {
            let shortened = most == 5 && (3..5).contains(&least);
            return Some(if shortened {
                "postal codes, of which the short ones may have lost a leading zero"
            } else {
                "postal codes"
            });
        }
        // Two values serve as well as numbers, and 0 and 1 are usually no and yes.
        let distinct = self.spellings.filter(|distinct| *distinct > 2 && *distinct as u64 * 4 <= amounts.cells)?;
        let named = self.name_ends_in("code")
            || (self.name_ends_in(KINDS) && distinct <= MAX_KINDS)
            || (self.name_ends_in("id")
                && self.words.iter().any(|word| lists(KINDS, word))
                && distinct <= MAX_KIND_IDS);
        named.then_some("codes")
    }
}
