//! Yes and no.

/// True, then false. The first two pairs are booleans even when only one side occurs.
#[rustfmt::skip]
const PAIRS: [[&str; 2]; 20] = [
    ["true", "false"], ["yes", "no"], ["y", "n"], ["t", "f"], ["on", "off"], ["ja", "nein"], ["oui", "non"],
    ["sí", "no"], ["si", "no"], ["sì", "no"], ["sim", "não"], ["wahr", "falsch"], ["vrai", "faux"],
    ["verdadero", "falso"], ["vero", "falso"], ["ja", "nee"], ["tak", "nie"], ["да", "нет"], ["是", "否"], ["✓", "✗"],
];
const LONGEST: usize = 9;

/// The word's place among the flattened pairs, where the even places are true.
fn place(text: &str) -> Option<usize> {
    if text.len() > LONGEST {
        return None;
    }
    let lower = (!text.is_ascii()).then(|| text.to_lowercase());
    let text = lower.as_deref().unwrap_or(text);
    PAIRS.as_flattened().iter().position(|word| word.eq_ignore_ascii_case(text))
}

pub(super) fn read(text: &str) -> Option<bool> {
    place(text).map(|place| place % 2 == 0)
}

/// The words for yes and no in a column.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Truths {
    pub cells: u64,
    /// A bit for each place.
    seen: u64,
}

impl Truths {
    pub fn observe(&mut self, text: &str, times: u64) {
        if let Some(place) = place(text) {
            self.cells += times;
            self.seen |= 1 << place;
        }
    }

    pub fn has_both(self) -> bool {
        const TRUE_PLACES: u64 = 0x5555_5555_5555_5555;
        self.seen & TRUE_PLACES != 0 && self.seen & !TRUE_PLACES != 0
    }

    /// Any other word counts only beside its opposite, since `F` may mean female and `ON` Ontario.
    pub fn are_convincing(self) -> bool {
        let bits = |pair: &[&str; 2]| pair.iter().filter_map(|word| place(word)).map(|place| 1 << place).sum::<u64>();
        let paired = PAIRS.iter().map(bits).filter(|pair| self.seen & pair == *pair).fold(0, |all, pair| all | pair);
        let (words, initials) = (0x0f, 0xf0);
        let vouched = paired | words | if self.seen & words == 0 { 0 } else { initials };
        self.seen != 0 && self.seen & !vouched == 0
    }
}
