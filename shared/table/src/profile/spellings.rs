//! Counts how often each spelling occurs in a column.

use foldhash::HashMap;

/// Up to 16 bytes and their number, which compare without a call or a pointer to follow.
type Short = (u64, u64, u8);

#[derive(Default)]
pub(super) struct Spellings {
    short: HashMap<Short, (Box<str>, Spelling)>,
    long: HashMap<Box<str>, Spelling>,
    pub bytes: usize,
}

pub(super) struct Spelling {
    pub times: u64,
    /// Under the guess at the column's type.
    pub position: Option<f64>,
}

/// The two ends overlap, and so cover every byte.
#[inline(always)]
fn short(text: &str) -> Option<Short> {
    let bytes = text.as_bytes();
    let (first, last) = match bytes.len() {
        8..=16 => (u64::from_le_bytes(*bytes.first_chunk()?), u64::from_le_bytes(*bytes.last_chunk()?)),
        4..=7 => (u32::from_le_bytes(*bytes.first_chunk()?).into(), u32::from_le_bytes(*bytes.last_chunk()?).into()),
        length @ 1..=3 => (u16::from_le_bytes([bytes[0], bytes[length / 2]]).into(), bytes[length - 1].into()),
        _ => return None,
    };
    Some((first, last, bytes.len() as u8))
}

impl Spellings {
    #[inline(always)]
    pub fn get_mut(&mut self, text: &str) -> Option<&mut Spelling> {
        match short(text) {
            Some(key) => self.short.get_mut(&key).map(|(_, spelling)| spelling),
            None => self.long.get_mut(text),
        }
    }

    /// For a spelling that is new.
    pub fn add(&mut self, text: &str, position: Option<f64>) {
        let spelling = Spelling { times: 1, position };
        match short(text) {
            Some(key) => self.short.extend([(key, (text.into(), spelling))]),
            None => self.long.extend([(text.into(), spelling)]),
        }
        self.bytes += text.len();
    }

    pub fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    /// Nothing may depend on the order of a hash table.
    pub fn into_sorted(self) -> Vec<(Box<str>, u64)> {
        let all = self.short.into_values().chain(self.long);
        let mut counts: Vec<_> = all.map(|(text, spelling)| (text, spelling.times)).collect();
        counts.sort_unstable();
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_that_differ_in_any_byte_are_told_apart() {
        let mut spellings = Spellings::default();
        for length in 1..20_u8 {
            for odd in 0..=length {
                let text: String = (0..length).map(|at| if at == odd { 'b' } else { 'a' }).collect();
                assert!(spellings.get_mut(&text).is_none(), "{text}");
                spellings.add(&text, Some(odd.into()));
                assert_eq!(spellings.get_mut(&text).unwrap().position, Some(odd.into()));
            }
        }
    }
}
